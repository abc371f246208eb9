"""The one place that decides what a user may see and do, and that logs sensitive values."""

import getpass
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from leadline.catalog.queries import CatalogQueries, lake_origins
from leadline.model.access import EVERY_SOURCE, Access, ForbiddenError, Level, Privilege, Rights
from leadline.model.browsing import Page, ReviewFilter, ReviewItem, Window
from leadline.model.checks import CheckResult
from leadline.model.datasets import SourceRecord, dataset_id, find_dataset, source_of
from leadline.model.encoding import encoded
from leadline.model.errors import AmbiguousNameError, DatasetError, NotFoundError
from leadline.model.findings import Finding, Note
from leadline.model.kinds import BUILT_IN_KINDS
from leadline.model.loads import Lineage
from leadline.model.profiles import ValueSummary
from leadline.model.reports import Report
from leadline.model.versions import now
from leadline.workspace.redaction import NEEDED_KINDS, LakeCopy, masked_collection, masked_paths
from leadline.workspace.resources import Resources

Explained = TypeVar("Explained", bound=Finding | ReviewItem)
Kinds = Collection[type[Finding]] | None
"""The kinds of finding to read. None is all, which takes longest."""
_FOR_VALUES = (Privilege.VIEW_DATA, Privilege.READ_DOMAINS)


class AccessPolicy:
    """What one user may see and do. What is hidden gets the same answer as what does not exist.

    It remembers which sources there are, so each call to the workspace takes a new one.
    """

    is_owner = False
    sends_values_out = False
    """What this user is given goes on to another program, as an assistant's answers do."""

    def __init__(self, resources: Resources, rights: Rights) -> None:
        self.resources, self.rights = resources, rights
        self.user = rights.user.name

    @property
    def author(self) -> str:
        """The name that a decision or a receipt records."""
        return self.user

    @cached_property
    def sources(self) -> dict[str, SourceRecord]:
        """Those whose metadata the user may see."""
        return {record.name: record for record in self._records if self.sees_source(record.name)}

    @cached_property
    def queries(self) -> CatalogQueries:
        return CatalogQueries(self.resources.catalog.database, self.sources)

    @cached_property
    def lakes(self) -> dict[str, list[str]]:
        """Every lake, with the sources that it is loaded from."""
        return lake_origins(self.resources.catalog.database)

    @cached_property
    def sees_everything(self) -> bool:
        """Also sources that the catalog does not list now, and which old records may name."""
        accounts = (self.rights.user, *self.rights.groups)
        named = (source for account in accounts for source in account.levels)
        return all(map(self.sees_source, (EVERY_SOURCE, *named)))

    def level(self, source: str) -> Level:
        """A lake as a whole is no more open than any source that it is loaded from."""
        levels = map(self.rights.level, (source, *self.lakes.get(source, ())))
        return min(levels, key=lambda level: level.rank)

    def reaches(self, source: str, level: Level) -> bool:
        return self.level(source).rank >= level.rank

    def sees_source(self, name: str) -> bool:
        return self.reaches(name, Level.METADATA)

    def sees(self, dataset: str) -> bool:
        return source_of(dataset) in self.sources

    def sees_values(self, source: str) -> bool:
        return self.reaches(source, Level.DATA) and all(map(self.rights.has, _FOR_VALUES))

    def sees_sensitive_values(self, source: str) -> bool:
        return self.sees_values(source) and self.rights.has(Privilege.VIEW_SENSITIVE)

    def table_by_table(self) -> "AccessPolicy":
        """Takes a lake's level as granted, for a caller that asks about each table's origin."""
        policy = type(self)(self.resources, self.rights)
        policy.lakes = {}
        return policy

    def require(self, *privileges: Privilege) -> None:
        if lacking := [privilege for privilege in privileges if not self.rights.has(privilege)]:
            raise ForbiddenError(f"That needs the privilege {lacking[0]}. Ask an administrator.")

    def require_owner(self) -> None:
        """For what reaches past the catalog's sources: paths, URLs and the settings file."""
        if not self.is_owner:
            raise ForbiddenError("Only whoever opens the catalog itself can do that.")

    def require_source(self, name: str | None, level: Level = Level.METADATA) -> None:
        """None stands for all that the user sees."""
        if name is None:
            return
        if not (self.sees_source(name) and (name in self.sources or self._is_configured(name))):
            raise NotFoundError.among("source", name, self.sources)
        if not self.reaches(name, level):
            raise ForbiddenError(f"That needs the {level} level on {name}. Ask an administrator.")

    def require_values(self, source: str, sensitive: bool = False) -> None:
        self.require_source(source, Level.DATA)
        self.require(*_FOR_VALUES, *[Privilege.VIEW_SENSITIVE] * sensitive)

    def address(self, source: str) -> str:
        """What a scan or a load is given for a source. A bare name could also be a path."""
        self.require_source(source, Level.FULL)
        return source if self._is_configured(source) else self.sources[source].location

    @contextmanager
    def concealing(self, what: str) -> Iterator[None]:
        """Around a look-up, whose own error might tell what is hidden from what is missing."""
        try:
            yield
        except AmbiguousNameError:
            raise
        except NotFoundError:
            raise NotFoundError(f"There is no {what}, or you may not see it.") from None

    @contextmanager
    def masking_errors(self) -> Iterator[None]:
        """For work that reads a collection, and names the file on which it fails."""
        try:
            yield
        except DatasetError as error:
            raise DatasetError(masked_paths(str(error))) from error

    def find(self, name: str, version: int | None = None, kinds: Kinds = None) -> Report:
        """A dataset that the user sees, with nothing taken out. `report` is what they are given."""
        catalog = self.resources.catalog
        if self.sees(name) and (found := catalog.reports([name], version, kinds)):
            return found[0]
        names = self.dataset_names(version)
        copies = {id_ for id_ in names if source_of(id_) in self.lakes}
        with self.concealing(f"dataset {name!r}"):
            return catalog.reports([find_dataset(name, names, copies)], version, kinds)[0]

    def dataset_names(self, version: int | None = None) -> dict[str, str]:
        """Of those that the user sees, by id."""
        names = self.resources.catalog.dataset_names(version)
        return {id_: name for id_, name in names.items() if self.sees(id_)}

    def report(self, name: str, kinds: Kinds = None) -> Report:
        return self.redacted(self.find(name, kinds=kinds))

    def reports(
        self,
        ids: Iterable[str] | None = None,
        kinds: Kinds = None,
        version: int | None = None,
        source: str | None = None,
    ) -> list[Report]:
        """Those that the user sees, as they may see them."""
        chosen = None if ids is None else list(ids)
        found = self.resources.catalog.reports(chosen, version, kinds, source)
        return [self.redacted(report) for report in found if self.sees(report.id)]

    def redacted(self, report: Report, reveal: Collection[str] = (), action: str = "") -> Report:
        """Without forbidden values, and without a trace of hidden sources.

        A sensitive column keeps its values only if it is in `reveal`, and the user may see them.
        That is logged under `action`.
        """
        dataset, harmless = report.dataset, set[str]()
        stored = [found.columns[0] for found in report.all(ValueSummary)]
        if (stored or dataset.members) and self.sees_values(dataset.source):
            harmless = set(dataset.column_names).difference(self.sensitive_columns(report))
        shown = set(harmless)
        if reveal and self.sees_sensitive_values(dataset.source):
            revealed = [column for column in stored if column in reveal and column not in harmless]
            self.log(action, report.id, revealed)
            shown.update(revealed)
        kept = [
            (self.screened(finding), time)
            for finding, time in zip(report.findings, report.found_at, strict=True)
            if self._admits(finding, shown)
        ]
        findings, times = zip(*kept, strict=True) if kept else ((), ())
        visible = Report(dataset, findings, report.inspected_by, times)
        return masked_collection(visible, harmless) if dataset.members else visible

    def sensitive_columns(self, report: Report) -> Collection[str]:
        """With those that were not searched. In a lake, all but those of harmless origin."""
        if report.dataset.source not in self.lakes:
            return [name for name in report.dataset.column_names if not report.is_cleared(name)]
        origins = [lineage.origin for lineage in report.about(Lineage)]
        for origin in self.resources.catalog.reports(origins, kinds=NEEDED_KINDS):
            return LakeCopy(report, origin).sensitive
        return report.dataset.column_names

    def screened(self, found: Explained) -> Explained:
        """Without the evidence that names a dataset of a hidden source."""
        if isinstance(found, CheckResult) and found.problem:  # It may name a collection's file.
            found = replace(found, problem=masked_paths(found.problem))
        evidence = tuple(text for text in found.evidence if not self.names_a_hidden_dataset(text))
        return found if evidence == found.evidence else replace(found, evidence=evidence)

    def review_items(self, only: ReviewFilter, window: Window) -> Page[ReviewItem]:
        page = self.queries.review_items(self.by_ids(only), window)
        return replace(page, items=list(map(self.screened, page.items)))

    def by_ids(self, only: ReviewFilter) -> ReviewFilter:
        """A filter may give its datasets by name."""
        dataset, parent = (
            name if not name or self.queries.named([name]) else self.find(name, kinds=()).id
            for name in (only.dataset, only.parent)
        )
        return replace(only, dataset=dataset, parent=parent)

    def names_a_hidden_dataset(self, text: str) -> bool:
        return bool(self._hidden_ids and self._hidden_ids.search(text))

    def log(self, action: str, dataset: str, columns: Iterable[str]) -> None:
        """Comes before the values are handed over, so that a failure shows none."""
        accesses = (Access(now(), self.user, action, dataset, column) for column in columns)
        self.resources.catalog.accounts.record(accesses)

    def _admits(self, finding: Finding, with_values: Collection[str]) -> bool:
        if isinstance(finding, ValueSummary):
            return finding.columns[0] in with_values
        if isinstance(finding, CheckResult) and finding.problem:  # It may name any dataset.
            return self.sees_everything
        if isinstance(finding, Note):
            return not self.names_a_hidden_dataset(finding.text)
        if finding.kind not in BUILT_IN_KINDS:  # Any of its fields may name a dataset.
            return not self.names_a_hidden_dataset(encoded(finding))
        return finding.target is None or self.sees(finding.target)

    def _is_configured(self, name: str) -> bool:
        return name in self.resources.settings.sources

    @cached_property
    def _records(self) -> list[SourceRecord]:
        return self.resources.catalog.sources()

    @cached_property
    def _hidden_ids(self) -> re.Pattern[str] | None:
        hidden = [r.name for r in self._records if r.name not in self.sources]
        starts = "|".join(re.escape(dataset_id(name, ())) for name in hidden)
        return re.compile(rf"(?<![\w/-])(?:{starts})/") if hidden else None


class OwnerPolicy(AccessPolicy):
    """For whoever opens the catalog itself. Hiding or logging anything would protect nothing.

    The account `owner`, which signs in to the web catalog, is a user with every right instead.
    """

    is_owner = True

    @property
    def author(self) -> str:
        try:
            return os.environ.get("LEADLINE_USER") or getpass.getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            return "unknown"

    def level(self, source: str) -> Level:
        return Level.FULL

    def sees(self, dataset: str) -> bool:
        return True

    @contextmanager
    def concealing(self, what: str) -> Iterator[None]:
        yield

    @contextmanager
    def masking_errors(self) -> Iterator[None]:
        yield

    def redacted(self, report: Report, reveal: Collection[str] = (), action: str = "") -> Report:
        return report

    def log(self, action: str, dataset: str, columns: Iterable[str]) -> None:
        pass


@dataclass(frozen=True)
class UserContext:
    """Whom a workspace is open for. Each of its parts holds this, and nothing else of it."""

    resources: Resources
    rights: Rights
    kind: type[AccessPolicy] = AccessPolicy

    def policy(self) -> AccessPolicy:
        return self.kind(self.resources, self.rights)
