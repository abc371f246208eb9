"""One person's data: finding it, writing it out for them, and erasing it from a lake."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.model.access import EVERY_SOURCE, ForbiddenError, Level, Privilege
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.people import (
    ErasurePlan,
    ErasureResult,
    PersonReport,
    PersonRequest,
    Receipt,
    SearchGap,
)
from leadline.model.records import Records
from leadline.model.runs import Progress
from leadline.workspace.policy import UserContext
from leadline.workspace.redaction import masked_paths
from leadline.workspace.resources import PathLike

if TYPE_CHECKING:
    from leadline.lake.root import LakeRoot
    from leadline.person.search import PersonSearch
    from leadline.pipeline.person import PersonTask

Listener = Callable[[Progress], None]
_HIDDEN = SearchGap(EVERY_SOURCE, "Sources whose sensitive values you may not see were left out.")


class DataSubjects:
    """Requests of the kind "what do you hold on me?" and "delete me".

    A person is given by a value, by several, or by a `PersonRequest`. A user needs the privilege
    `view-sensitive`, and each search is in the access log, without its values.
    """

    def __init__(self, context: UserContext) -> None:
        self._policy = context.policy()
        self._policy.require(Privilege.VIEW_SENSITIVE)

    def find(
        self,
        person: str | Sequence[str] | PersonRequest,
        output: PathLike | None = None,
        progress: Listener = lambda _: None,
    ) -> PersonReport:
        """Reads the sources as they are now. `output` is a .xlsx, .json or .html file to write."""
        from leadline.exports.person import renderer
        from leadline.workspace.output_files import saved

        if output is not None:
            self._policy.require_owner()
            renderer(format := Path(output).suffix.lower().removeprefix("."))
        with self._task(progress) as task:
            search = task.find(self._request(person))
        if output is not None:
            saved(self._policy, output, lambda: self._rendered(search, format))
        return self._shown(search.report, "person search")

    def export(self, person: str | Sequence[str] | PersonRequest, format: str = "xlsx") -> bytes:
        """Their rows as `xlsx`, `json` or `html`, without secrets and other people's details."""
        from leadline.exports.person import renderer

        renderer(format)
        with self._task() as task:
            search = task.find(self._request(person))
        self._shown(search.report, "person export")
        return self._rendered(search, format)

    def plan(self, person: str | Sequence[str] | PersonRequest, lake: PathLike) -> ErasurePlan:
        """What `erase` would do. It changes nothing."""
        root = self._lake(lake)
        with self._task() as task:
            plan, _ = task.plan(self._request(person), root, self._policy.author)
        return replace(plan, found=self._shown(plan.found, "person search"))

    def erase(
        self,
        person: str | Sequence[str] | PersonRequest,
        lake: PathLike,
        confirm: Callable[[ErasurePlan], object] = lambda _: None,
        progress: Listener = lambda _: None,
    ) -> ErasureResult:
        """Erases them from a lake for good. `confirm` is shown the plan first, and may raise.

        The owner gives a lake's location, and a user its name in the catalog.
        """
        root = self._lake(lake)
        with self._task(progress) as task:
            plan, eraser = task.plan(self._request(person), root, self._policy.author)
            plan = replace(plan, found=self._shown(plan.found, "person erasure"))
            confirm(plan)
            receipt = self._screened(task.erase(eraser))
        # The result is likely to be filed, so it no longer says who they were.
        matches = tuple(replace(m, details={}, details_elsewhere={}) for m in plan.found.matches)
        return ErasureResult(
            plan=replace(plan, found=replace(plan.found, matches=matches)), receipt=receipt
        )

    def lakes(self) -> list[str]:
        """The names of those that the user may erase people from."""
        policy = self._policy
        return sorted(n for n in policy.lakes if n in policy.sources and self._may_erase(n))

    def receipts(self, lake: PathLike) -> Records[Receipt]:
        """The latest first."""
        from leadline.lake.erasures import ErasureList

        root = self._lake(lake)
        return Records(self._screened(each.receipt) for each in ErasureList(root.folder).all())

    def lift(self, lake: PathLike, receipt: str) -> Receipt:
        """Forgets an erasure's hashes, so that a full load brings the person back."""
        from leadline.lake.erasures import ErasureList

        lifted = ErasureList(self._lake(lake).folder).lift(receipt, self._policy.author)
        self._policy.log("erasure lifted", str(lake), [receipt])
        return self._screened(lifted)

    @property
    def _searchable(self) -> list[str] | None:
        policy = self._policy
        return (
            None if policy.is_owner else list(filter(policy.sees_sensitive_values, policy.sources))
        )

    @contextmanager
    def _task(self, progress: Listener = lambda _: None) -> Iterator[PersonTask]:
        from leadline.pipeline.person import PersonTask

        policy, sources = self._policy, self._searchable
        policy.resources.open_catalog(create=False)
        if sources == []:
            raise ForbiddenError("That needs the data level on a source. Ask an administrator.")
        policy.log("person search", EVERY_SOURCE, ["*"])  # Even finding nobody tells something.
        may_scan = all(policy.reaches(name, Level.FULL) for name in sources or ())
        with policy.resources.session() as session, policy.masking_errors():
            yield PersonTask(session, sources, may_scan, progress)

    def _request(self, person: str | Sequence[str] | PersonRequest) -> PersonRequest:
        if not isinstance(person, PersonRequest):
            person = PersonRequest(values=(person,) if isinstance(person, str) else tuple(person))
        if bool(person.dataset) != bool(person.key):
            raise SettingsError("A row is given by its dataset and its key. Give both.")
        if not (values := tuple(filter(str.strip, person.values))) and not person.dataset:
            raise SettingsError("Give an e-mail address, a phone number, an id or a name.")
        dataset = self._policy.find(person.dataset).dataset if person.dataset else None
        if dataset:
            self._policy.require_values(dataset.source, sensitive=True)
        key = tuple(map(str, person.key))
        return replace(person, values=values, dataset=dataset.id if dataset else None, key=key)

    def _may_erase(self, lake: str) -> bool:
        policy = self._policy
        return policy.reaches(lake, Level.FULL) and policy.sees_sensitive_values(lake)

    def _lake(self, given: PathLike) -> LakeRoot:
        from leadline.lake.root import LakeRoot

        policy, name = self._policy, str(given)
        if policy.is_owner:
            return LakeRoot(name)
        if name not in policy.lakes or name not in policy.sources:
            raise NotFoundError(f"There is no lake named {name!r}, or you may not see it.")
        policy.require_source(name, Level.FULL)
        policy.require_values(name, sensitive=True)
        return LakeRoot(policy.sources[name].location)

    def _rendered(self, search: PersonSearch, format: str) -> bytes:
        from leadline.exports.person import renderer
        from leadline.person.disclosure import disclosed

        search.require_one()
        if not search.own:
            raise NotFoundError("Nobody matches, so there are no rows to write.")
        return renderer(format)(list(disclosed(search)))

    def _shown(self, report: PersonReport, action: str) -> PersonReport:
        """Logs it first."""
        policy = self._policy
        shown = {*(m.dataset for m in report.matches), *(d.id for d in report.datasets if d.rows)}
        shown.update(*(match.details_elsewhere for match in report.matches))
        for each in policy.resources.catalog.reports(shown) if not policy.is_owner else ():
            policy.log(action, each.id, each.sensitive_columns or ["*"])
        searched = self._searchable
        is_whole = searched is None or (
            policy.sees_everything and set(searched) >= policy.sources.keys() - policy.lakes.keys()
        )
        gaps = (*self._gaps(report.not_searched), *[_HIDDEN] * (not is_whole))
        return replace(report, not_searched=gaps)

    def _screened(self, receipt: Receipt) -> Receipt:
        return replace(receipt, not_searched=self._gaps(receipt.not_searched))

    def _gaps(self, gaps: Sequence[SearchGap]) -> tuple[SearchGap, ...]:
        policy = self._policy
        if policy.is_owner:
            return tuple(gaps)
        seen = (
            g
            for g in gaps
            if policy.sees(g.dataset) and not policy.names_a_hidden_dataset(g.reason)
        )
        return tuple(replace(gap, reason=masked_paths(gap.reason)) for gap in seen)
