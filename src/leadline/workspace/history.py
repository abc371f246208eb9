"""A catalog's runs and versions, and the erasing of a source from all of them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from leadline.catalog import sources
from leadline.catalog.changes import Commit
from leadline.catalog.differences import COMPARED_KINDS, differences
from leadline.model.access import EVERY_SOURCE, ForbiddenError, Level
from leadline.model.errors import NotFoundError
from leadline.model.records import Records
from leadline.model.runs import Run, RunState
from leadline.model.versions import COUNT_SHIFT, NULL_SHIFT, Difference, Version
from leadline.workspace.policy import AccessPolicy, UserContext
from leadline.workspace.redaction import masked_paths

_ALL_RUNS = 1000
_COMPARED_AT_ONCE = 200
_NAMES_A_SOURCE = ("purge", "delete")
_SOURCE_OF_A_RULE = re.compile(r"rule \d+ \(source (.*?)(?:, schema |, dataset |\): )")
_NAMES_NOTHING = ("Starting", "Finding", "Done")


class History:
    """The scans that have run, and the versions of the catalog that they and people have made.

    >>> workspace.history.runs()[0].sources
    ('shop',)
    >>> workspace.history.diff()[0].text
    'The dataset was added'
    """

    def __init__(self, context: UserContext) -> None:
        self._context, self._catalog = context, context.resources.catalog

    def runs(self, limit: int = 20, offset: int = 0) -> Records[Run]:
        """The newest first. One that is running shows its progress of a second ago."""
        policy = self._context.policy()
        latest = self._catalog.runs.latest(offset + limit if policy.is_owner else _ALL_RUNS)
        visible = filter(None, (_as_seen(run, policy) for run in latest))
        return Records(islice(visible, offset, offset + limit))

    def run(self, number: int) -> Run:
        policy = self._context.policy()
        with policy.concealing(f"run {number}"):
            if run := _as_seen(self._catalog.runs.get(number), policy):
                return run
            raise NotFoundError

    def may_cancel(self, run: Run) -> bool:
        policy = self._context.policy()
        return all(policy.reaches(name, Level.FULL) for name in run.sources or [EVERY_SOURCE])

    def cancel(self, number: int) -> None:
        """Asks a scan to stop, in whichever process it runs. What it has finished stays."""
        if not self.may_cancel(self.run(number)):
            raise ForbiddenError("Cancelling a scan needs the full level on all of its sources.")
        self._catalog.runs.cancel(number)

    def versions(self) -> Records[Version]:
        """The oldest first."""
        policy = self._context.policy()
        versions = self._catalog.versions() if policy.is_owner or policy.sources else []
        return Records(_anonymous(version, policy) for version in versions)

    def diff(
        self,
        old: int | None = None,
        new: int | None = None,
        *,
        null_shift: float = NULL_SHIFT,
        count_shift: float = COUNT_SHIFT,
        limit: int | None = None,
        offset: int = 0,
    ) -> Records[Difference]:
        """How two versions differ, by default from the scan before the last one to now.

        The shifts are the least changes that count: in a column's share of nulls, and in a
        dataset's rows as a share of their old number.
        """
        policy = self._context.policy()
        versions = (
            self.before_last_scan() if old is None else old,
            self._catalog.latest_version() if new is None else new,
        )
        ids = sorted(policy.queries.changed_between(*versions))

        def found() -> Iterator[Difference]:
            """A few datasets at a time, so that a page reads no more than it shows."""
            for start in range(0, len(ids) or 1, _COMPARED_AT_ONCE):
                some = ids[start : start + _COMPARED_AT_ONCE]
                before, after = (policy.reports(some, COMPARED_KINDS, v) for v in versions)
                yield from differences(before, after, null_shift, count_shift)

        return Records(islice(found(), offset, None if limit is None else offset + limit))

    def purge_source(self, name: str) -> None:
        """Erases all that was found in it, from every version. People's decisions stay."""
        self._erase(name, "purge", sources.purge)

    def delete_source(self, name: str) -> None:
        """Purges it, and forgets it and the decisions on it."""
        self._erase(name, "delete", sources.delete)

    def _erase(self, name: str, verb: str, erase: Callable[[Commit, str], None]) -> None:
        self._context.policy().require_owner()
        self._catalog.require_source(name)
        with self._catalog.change(f"{verb} {name}").commit() as commit:
            erase(commit, name)

    def before_last_scan(self) -> int:
        """The version that the last finished scan before the latest one left.

        A load or a search may meet a change first, and a scan may break off after it has met one.
        All that they saved since that version therefore counts as the latest scan's news.
        """
        runs = self._catalog.runs.latest(_ALL_RUNS)
        earlier = next((run for run in runs[1:] if run.state is RunState.FINISHED), None)
        return min(earlier.version or earlier.from_version, runs[0].from_version) if earlier else 0


def _as_seen(run: Run, policy: AccessPolicy) -> Run | None:
    """None where the user may not see it. A scan may go on to a hidden source, and fail there."""
    run = replace(run, sources=policy.resources.background_sources.get(run.number, run.sources))
    if policy.is_owner:
        return run
    masked = (replace(each, message=masked_paths(each.message)) for each in run.failures)
    run = replace(run, failures=tuple(masked), warnings=tuple(map(masked_paths, run.warnings)))
    if policy.sees_everything:
        return run
    if not (run.sources and all(map(policy.sees_source, run.sources))):
        return None
    activity = run.progress.activity
    own = (f"{verb} {name}" for name in run.sources for verb in ("Listing", "Scanning"))
    is_safe = activity.startswith(_NAMES_NOTHING) or activity in own or policy.sees(activity)
    failures = (
        failure
        for failure in run.failures
        if (failure.subject in run.sources or policy.sees(failure.subject))
        and not policy.names_a_hidden_dataset(failure.message)
    )
    progress = replace(run.progress, activity=activity if is_safe else "Working")
    warnings = (text for text in run.warnings if not _may_name_what_is_hidden(text, policy))
    return replace(run, progress=progress, failures=tuple(failures), warnings=tuple(warnings))


def _may_name_what_is_hidden(warning: str, policy: AccessPolicy) -> bool:
    """A rule's name holds that of its source, which need not be among the scanned."""
    named = _SOURCE_OF_A_RULE.search(warning)
    return policy.names_a_hidden_dataset(warning) or bool(named and named[1] not in policy.sources)


def _anonymous(version: Version, policy: AccessPolicy) -> Version:
    verb, _, source = version.reason.partition(" ")
    is_hidden = verb in _NAMES_A_SOURCE and not policy.sees_source(source)
    return replace(version, reason=f"{verb} a source") if is_hidden else version
