"""Checks on request and by name, the learning of checks, and what a scan found for them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from leadline.discovery.checks.checker import Checker, unmeasured
from leadline.discovery.checks.inclusion import known_condition
from leadline.discovery.checks.plugin import ChecksPlugin
from leadline.discovery.plugin import Check, Parameters
from leadline.discovery.steps import caught
from leadline.model.access import Privilege
from leadline.model.checks import CheckResult, CheckRun, Learnt, Measurement
from leadline.model.datasets import DatasetKind, find_dataset
from leadline.model.domains import DomainMatch
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.findings import Stage
from leadline.model.keys import Leftover, Relationship
from leadline.model.listed_checks import ListedCheck
from leadline.model.loads import Lineage
from leadline.model.profiles import Profile
from leadline.model.records import Records
from leadline.model.reports import Report
from leadline.model.runs import ScanRequest, ScanResult
from leadline.pipeline.fetching import ALL_ROWS_UP_TO
from leadline.pipeline.session import Session
from leadline.pipeline.value_policy import fit_to_leave
from leadline.workspace.outcomes import junit, post
from leadline.workspace.policy import AccessPolicy, Kinds, UserContext
from leadline.workspace.resources import PathLike

_MOST_VIOLATIONS = 1000
_TOO_LARGE = "Scans take a sample of it, and checks would read all its rows. Name it to learn them."


class Checks:
    """The checks that the settings name.

    >>> workspace.checks.learn("orders", save=False)[0].lines[:2]
    ({'min_rows': 30}, {'unique': 'order_id'})
    """

    def __init__(self, context: UserContext) -> None:
        self._context, self._resources = context, context.resources

    def results(self) -> Records[CheckResult]:
        """What the last scan found for each. One that no scan has run has no figures."""
        policy = self._context.policy()
        find = _finder(policy, [CheckResult])
        visible = _visible(policy, find).items()
        return Records(_stored(policy, find, request, name) for name, request in visible)

    def learn(self, *names: str, save: bool = True, engine: str | None = None) -> Records[Learnt]:
        """Adds checks to the settings for these sources or datasets, or for all that have none.

        A check that is there already is never changed. A user must be an administrator who may
        see the datasets' values.
        """
        from leadline.discovery.checks.learning import Learner
        from leadline.discovery.checks.lines import as_lines

        policy = self._context.policy()
        policy.require(Privilege.ADMINISTER)
        reports = {r.id: r for r in self._resources.catalog.reports() if policy.sees(r.id)}
        lists, stated = self._listed(policy)
        chosen = [r for name in names for r in _named(policy, name, reports, lists)]
        learnt = []
        with self._resources.session(engine) as session:
            learner = Learner(session, reports, fit_to_leave)
            for report in chosen if names else _without_checks(policy, reports.values(), lists):
                policy.require_values(report.dataset.source)
                if report.sampled_rows and (report.rows or 0) > ALL_ROWS_UP_TO and not names:
                    learnt.append(Learnt(report.id, problem=_TOO_LARGE))
                    continue
                problems: list[str] = []
                with caught(problems.append), policy.masking_errors():
                    new = [c for c in learner.learn(report) if _subject(c) not in stated]
                    stated.update(map(_subject, new))
                    learnt += [Learnt(report.id, len(new), tuple(as_lines(new)))] if new else []
                learnt += [Learnt(report.id, problem=problem) for problem in problems]
        if save and any(each.lines for each in learnt):
            self._save(learnt, lists)
        return Records(learnt)

    def as_junit(self, results: Iterable[CheckResult], output: PathLike | None = None) -> bytes:
        """JUnit XML, with no data values. The owner may have it written to `output`."""
        outcomes = [result.outcome for result in results]
        return junit(self._context.policy(), outcomes, output)

    def _listed(self, policy: AccessPolicy) -> tuple[dict[str, str], set[object]]:
        """What the settings call each dataset that has a list, and what the lists are about."""
        find, stated = _finder(policy, ()), set()
        section = self._resources.settings.document.get("checks") or {}
        lists = {}
        for name in (name for name, given in section.items() if isinstance(given, list)):
            with suppress(NotFoundError):
                lists[find(name).id] = name
        for check in filter(None, (r.as_listed for r in _requests(policy).values())):
            with suppress(NotFoundError):
                stated.add(_subject(replace(check, dataset=find(check.dataset).id)))
        return lists, stated

    def _save(self, learnt: Sequence[Learnt], lists: dict[str, str]) -> None:
        from leadline.settings.yaml_syntax import compact

        with self._resources.editing_settings() as document:
            section = document["checks"] = document.get("checks") or {}
            for each in learnt:
                if each.lines:
                    name = lists.get(each.dataset, each.dataset)
                    section.setdefault(name, []).extend(map(compact, each.lines))


def as_settings(learnt: Iterable[Learnt]) -> str:
    """The `checks` section that holds them, as YAML."""
    from leadline.settings.yaml_syntax import compact, dumped

    return dumped({"checks": {each.dataset: list(map(compact, each.lines)) for each in learnt}})


def check(
    policy: AccessPolicy, request: Check, show_sensitive: bool, engine: str | None
) -> CheckRun:
    """A user needs the right to see the values on each of its sides."""
    sides = _sides(policy.find, request)
    for side in sides:
        policy.require_values(side.dataset.source, show_sensitive)
    if request.max_violations > _MOST_VIOLATIONS and not policy.is_owner:
        raise SettingsError(f"At most {_MOST_VIOLATIONS:,} violations can be listed here.")
    with policy.masking_errors(), policy.resources.session(engine) as session:
        run = Checker(session, policy.find).run(request, show_sensitive=show_sensitive)
    return _as_seen(policy, run, sides, show_sensitive)


def run_named(
    policy: AccessPolicy, names: Sequence[str], show_sensitive: bool, engine: str | None
) -> list[CheckRun]:
    """A user runs those whose datasets they see, and needs the right to see their values."""
    find = _finder(policy)
    requests = _visible(policy, find)
    if not requests:
        where = policy.resources.config if policy.is_owner else "The settings file"
        raise SettingsError(f"{where} names no checks. `leadline check --learn` writes some.")
    if names:
        requests = {n: r for name in names for n, r in _called(name, requests, find).items()}
    sides = {} if policy.is_owner else {name: _sides(find, r) for name, r in requests.items()}
    for source in {side.dataset.source for pair in sides.values() for side in pair}:
        policy.require_values(source, show_sensitive)
    with policy.resources.session(engine) as session:
        checker = Checker(session, _with_present_files(session, find))
        runs = checker.attempt_all(requests, show_sensitive)
    if policy.is_owner:
        post(policy.resources.settings, "check", [run.result.outcome for run in runs])
        return runs
    return [_as_seen(policy, run, sides[run.result.name], show_sensitive) for run in runs]


def after_scan(policy: AccessPolicy, request: ScanRequest, scan: ScanResult) -> ScanResult:
    """Adds what the scan found for each named check, or why it found nothing, and posts that."""
    if request.crawl_only or (request.plugins is not None and "checks" not in request.plugins):
        return scan
    stopped = next((f.message for f in scan.failures if f.plugin == ChecksPlugin.name), None)
    find, results = _finder(policy, [CheckResult]), []
    for name, each in _requests(policy).items():
        found = unmeasured(each, name, stopped) if stopped else _stored(policy, find, each, name)
        unrun = f"The checks plugin did not run on {found.dataset}."
        results.append(replace(found, problem=unrun) if found.verdict == "not run" else found)
    post(policy.resources.settings, "scan", [result.outcome for result in results])
    return replace(scan, checks=tuple(results))


def for_export(policy: AccessPolicy) -> list[ListedCheck]:
    """By their datasets' ids. None tells a value of a sensitive column, or one the user lacks."""
    find, found = _finder(policy, [DomainMatch, Relationship]), []
    for request in _visible(policy, find).values():
        with suppress(NotFoundError):
            report, *parents = _sides(find, request)
            if not (listed := request.exported):
                continue
            parent = parents[0].id if parents else None
            when = listed.when
            if parent and not request.as_listed:
                when = known_condition(report, listed.columns, parent, listed.parent_columns)
            about = listed.columns or [
                c for c in report.sensitive_columns if c.lower() in listed.sql.lower()
            ]
            is_secret = listed.has_literals and any(map(report.is_sensitive, about))
            is_secret |= bool(when and (not when.values or report.is_sensitive(when.column)))
            is_quoting = listed.quotes_values or when is not None
            is_closed = is_quoting and not policy.sees_values(report.dataset.source)
            if not (is_secret or is_closed):
                found.append(replace(listed, dataset=report.id, parent=parent, when=when))
    return found


def _finder(policy: AccessPolicy, kinds: Kinds = None) -> Callable[[str], Report]:
    """Many checks name one dataset, so it is looked for once, whether or not it is found.

    With `kinds`, those that the checks give by their ids are read together.
    """
    named = {name for request in _requests(policy).values() for name in _datasets(request)}
    ids = [] if kinds is None else list(filter(policy.sees, named))
    known = {report.id: report for report in policy.resources.catalog.reports(ids, kinds=kinds)}

    @cache
    def look_up(name: str) -> Report | NotFoundError:
        try:
            return known.get(name) or policy.find(name, kinds=kinds)
        except NotFoundError as error:
            return error

    def find(name: str) -> Report:
        if isinstance(found := look_up(name), NotFoundError):
            raise found
        return found

    return find


def _requests(policy: AccessPolicy) -> dict[str, Check]:
    return policy.resources.layout.named_checks


def _visible(policy: AccessPolicy, find: Callable[[str], Report]) -> dict[str, Check]:
    def is_seen(request: Check) -> bool:
        with suppress(NotFoundError):
            return bool(_sides(find, request))
        return False

    return {n: r for n, r in _requests(policy).items() if policy.is_owner or is_seen(r)}


def _sides(find: Callable[[str], Report], request: Check) -> list[Report]:
    return list(map(find, _datasets(request)))


def _datasets(request: Check) -> list[str]:
    return [name for name in (request.dataset, request.other_dataset) if name is not None]


def _called(
    name: str, requests: dict[str, Check], find: Callable[[str], Report]
) -> dict[str, Check]:
    """The check of that name, else all those of that dataset."""
    if name in requests:
        return {name: requests[name]}
    ids = {}
    for given in {name, *(request.dataset for request in requests.values())}:
        with suppress(NotFoundError):
            ids[given] = find(given).id
    wanted = ids.get(name, name)
    if own := {n: r for n, r in requests.items() if ids.get(r.dataset, r.dataset) == wanted}:
        return own
    raise NotFoundError.among("check", name, requests)


def _with_present_files(session: Session, find: Callable[[str], Report]) -> Callable[[str], Report]:
    """A collection may have gained or lost files since it was scanned."""
    listed = cache(lambda source: {each.id: each for each in session.list_datasets(source)})

    def present(name: str) -> Report:
        report = find(name)
        dataset = report.dataset
        if not (dataset.members and (now := listed(dataset.source).get(report.id))):
            return report
        return replace(report, dataset=replace(dataset, members=now.members, layout=now.layout))

    return present


def _named(
    policy: AccessPolicy, name: str, reports: dict[str, Report], lists: Collection[str]
) -> list[Report]:
    if name in policy.sources:
        own = (report for report in reports.values() if report.dataset.source == name)
        return _without_checks(policy, own, lists)
    return [reports[find_dataset(name, {id_: r.dataset.name for id_, r in reports.items()})]]


def _without_checks(
    policy: AccessPolicy, reports: Iterable[Report], lists: Collection[str]
) -> list[Report]:
    """Views, copies, scratch tables and a lake's tables get checks only by name."""
    return [
        report
        for report in reports
        if report.id not in lists
        and report.rows
        and report.one(Profile)
        and report.dataset.kind not in (DatasetKind.VIEW, DatasetKind.DOCUMENT)
        and not (report.one(Lineage) or report.one(Leftover))
        and policy.sees_values(report.dataset.source)
    ]


def _subject(check: ListedCheck) -> object:
    return check.dataset, check.kind, check.columns, check.sql, check.when


def _as_seen(
    policy: AccessPolicy, run: CheckRun, sides: Sequence[Report], show_sensitive: bool
) -> CheckRun:
    if policy.is_owner:
        return run
    found = [_marked(each, *map(policy.sensitive_columns, sides)) for each in run.measurements]
    if show_sensitive:
        shown = (column for each in found for column in each.sensitive)
        policy.log(f"{run.result.check} check", sides[0].id, dict.fromkeys(shown))
    measurements = tuple(each if show_sensitive else each.masked() for each in found)
    return CheckRun(policy.screened(run.result), measurements)


def _marked(found: Measurement, ours: Collection[str], theirs: Collection[str] = ()) -> Measurement:
    """The check itself does not know what a lake's columns owe to their origins."""
    figures = found.figures
    paired = {
        a for a, b in zip(figures.columns, figures.other_columns, strict=False) if b in theirs
    }
    sensitive = (c for c in found.columns if c in found.sensitive or c in ours or c in paired)
    return replace(found, sensitive=tuple(sensitive)) if found.violations else found


def _stored(
    policy: AccessPolicy, find: Callable[[str], Report], request: Check, name: str
) -> CheckResult:
    try:
        report = find(request.dataset)
    except NotFoundError as error:
        return unmeasured(request, name, str(error))
    about = report.dataset
    plugin = policy.resources.settings.resolve(
        f"plugins.{ChecksPlugin.name}", Parameters, about.source, about.schema, about.name
    )
    made = (found for found in report.all(CheckResult) if found.stage is Stage.CONNECT)
    found = next((result for result in made if result.name == name), None)
    if not (found and plugin.active) or found.stamp != request.stamp:
        return replace(unmeasured(request, name), dataset=report.id, has_run=False)
    if found.problem and not policy.sees_everything:  # It may name any dataset.
        return replace(found, problem="Run the check to see why.")
    return policy.screened(found)
