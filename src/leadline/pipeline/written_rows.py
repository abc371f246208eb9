"""Spares a large masked table a search of all its rows, where those written since show nothing new.

These rows never decide a mask, because a few rows are easily misjudged. They only decide whether
all rows are searched again, and any doubt about a column in the clear says yes.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from leadline.arrays.text import json_values
from leadline.discovery.domains.library import load_library
from leadline.discovery.privacy.masks import MaskChooser
from leadline.engines.base import Rows
from leadline.lake.tables.state import LastSearch, MaskPolicy, TableState
from leadline.model.datasets import ColumnType
from leadline.model.domains import DomainMatch, NotSearched
from leadline.model.errors import DatasetError
from leadline.model.fields import Fields
from leadline.model.findings import Finding, Stage
from leadline.model.loads import ColumnMasks, Treatment
from leadline.model.profiles import Appearance, Profile, ValueSummary
from leadline.model.reading import ReadRequest, Sample, SampleMethod
from leadline.model.reports import Report
from leadline.pipeline.masks import MaskSearch
from leadline.pipeline.session import Session
from leadline.sources.base import Transactions

LEAST_ROWS = 10_000
"""A smaller table is searched whole about as quickly."""
_SPARE_SHARE = 0.1
"""Once this share of a table has been written, the rest no longer speaks for it."""
_FEW_VALUES = 1000
"""In a column with fewer, a handful of new values can change what it is found to hold."""


def spare_rows(report: Report) -> int:
    """How many written rows may be searched by themselves, after this search of all rows."""
    rows = report.rows or 0
    return int(rows * _SPARE_SHARE) if rows >= LEAST_ROWS else 0


class EarlierSearch(NamedTuple):
    report: Report
    state: TableState
    search: LastSearch


@dataclass(frozen=True)
class _Written:
    """The rows of one table that were written since its last search."""

    known: Report
    """What the catalog has found in the table."""
    policy: MaskPolicy
    rows: Rows
    seen: Report
    """What a search finds in these rows."""

    @property
    def shown(self) -> list[str]:
        """The columns that the lake shows in the clear, in whole or in part."""
        covered = self.policy.hidden - self.policy.fields.keys()
        return [name for name in self.known.dataset.column_names if name not in covered]

    @property
    def in_context(self) -> Report:
        """The table as it is known, but with these rows' values in the columns that are shown."""
        shown = {(name,) for name in self.shown}

        def is_of_values(found: Finding) -> bool:
            is_harmless_domain = isinstance(found, DomainMatch) and not found.sensitive
            is_such = is_harmless_domain or isinstance(found, Appearance | Fields)
            return is_such and found.stage is Stage.INSPECT and found.columns in shown

        kept = (found for found in self.known.findings if not is_of_values(found))
        return Report(self.known.dataset, (*kept, *filter(is_of_values, self.seen.findings)))


@dataclass(frozen=True)
class WrittenRows:
    session: Session
    masking: MaskSearch
    now: Mapping[str, Transactions]

    def harmless(self, tables: Sequence[EarlierSearch]) -> dict[str, LastSearch]:
        """For each table that needs no search of all rows, what it is to remember."""
        found: dict[str, LastSearch] = {}
        written: dict[str, _Written] = {}
        for known, state, last in tables:
            with suppress(DatasetError):  # A value no longer fits its column's type.
                rows = self._read(known, last)
                if not rows.count:
                    found[known.id] = last
                elif rows.count < last.spare_rows and (seen := self._search(known, rows)):
                    written[known.id] = _Written(known, state.policy, rows, seen)
                    spare = last.spare_rows - rows.count
                    found[known.id] = LastSearch(self.now[known.id].horizon, spare_rows=spare)
        doubtful = set(self._doubtful(written)) if written else set()
        return {id_: search for id_, search in found.items() if id_ not in doubtful}

    def _read(self, known: Report, last: LastSearch) -> Rows:
        dataset, most = known.dataset, last.spare_rows
        request = ReadRequest(
            where=exp.Var(this=self.now[known.id].written_since(last.horizon)),
            sample=Sample(SampleMethod.LIMIT, most, most),
            checked=True,
        )
        return self.session.engine.open(self.session.source(dataset), dataset, request)

    def _search(self, known: Report, rows: Rows) -> Report | None:
        """None if it fails, or finds personal data that the table was not known to hold."""
        if plan := known.read_plan:
            rows.with_plan(plan).head(list(plan), rows.count)
        decisions = tuple(found for found in known.findings if found.stage is Stage.DECIDE)
        inspected = self.masking.inspect(rows, Report(known.dataset, decisions))
        seen = inspected.report
        is_new = _sensitive(seen) - _sensitive(known)
        return None if inspected.failures or seen.one(NotSearched) or is_new else seen

    def _doubtful(self, written: Mapping[str, _Written]) -> Iterator[str]:
        library = load_library(self.session)
        known = {report.id: report for report in self.session.catalog.reports()}
        revised = known | {id_: each.in_context for id_, each in written.items()}
        before, after = (MaskChooser(reports.values(), library) for reports in (known, revised))
        masks = after.choose()
        for id_, each in written.items():
            kept = each.policy.treated(Treatment.KEEP)
            unsure = (
                name
                for name in each.shown
                if name not in kept and not _is_explained(each, name, after, masks[id_])
            )
            suspect = (name for name in each.shown if _has_new_suspects(each, name, before))
            is_known = all(_has_only_known_values(each, n) for n in {*unsure, *suspect} - kept)
            if not is_known or after.people(id_) is not before.people(id_):
                yield id_


def _sensitive(report: Report) -> set[tuple[str, ...]]:
    return {found.identity for found in report.all(DomainMatch) if found.sensitive}


def _is_explained(written: _Written, name: str, chooser: MaskChooser, masks: ColumnMasks) -> bool:
    """Whether the column's new values would be left in the clear on their own merits."""
    known, seen = written.known, written.seen
    profile = known.one(Profile, name)
    if not profile or profile.rows - profile.nulls < _FEW_VALUES:
        return False
    if not (mask := written.policy.fields.get(name)) or mask.is_by_value:
        ruling = chooser.rulings.get((known.id, name))
        return bool(ruling and ruling.is_harmless)
    fields, now = seen.one(Fields, name), masks.fields.get(name)
    shown = {field.name for field in fields.fields}.intersection(mask.clear) if fields else ()
    narrowed = mask.narrowed(now)
    return bool(narrowed and set(narrowed.clear).issuperset(shown))


def _has_new_suspects(written: _Written, name: str, before: MaskChooser) -> bool:
    """Whether a new value may name someone, by the ruling on all rows, and no mask covers it."""
    ruling, seen = before.rulings.get((written.known.id, name)), written.seen.one(Appearance, name)
    raised = set(ruling.exceptions).intersection(seen.look.suspicions) if ruling and seen else set()
    mask = written.policy.fields.get(name)
    return bool(raised.intersection(mask.clear) if mask else raised)


def _has_only_known_values(written: _Written, name: str) -> bool:
    """Such as the options of a status, which a few rows are too few to show as options."""
    summary = written.known.one(ValueSummary, name)
    is_text = written.known.type_of(name) is ColumnType.TEXT
    known = {None, *(summary.held if summary and is_text else ())}
    values = written.rows.head([name], written.rows.count)[name].combine_chunks()
    return len(values) == values.null_count or (is_text and known.issuperset(json_values(values)))
