"""Finds out what a load must mask, from the tables that it loads and those that bear on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from leadline.arrays.text import json_values
from leadline.arrays.types import column_type
from leadline.discovery.domains.library import load_library
from leadline.discovery.gate import Gate
from leadline.discovery.inspection import Inspected, Inspection, RowsRead
from leadline.discovery.privacy.bearing import may_bear_on
from leadline.discovery.privacy.masks import MaskChooser
from leadline.discovery.privacy.rules import AS_KEY
from leadline.discovery.steps import caught
from leadline.engines.base import Rows
from leadline.lake.history import OWN_FIELDS, open_history
from leadline.lake.options import LoadOptions
from leadline.lake.rows.stored import StoredRows
from leadline.lake.tables.state import MaskPolicy, TableState
from leadline.lake.tables.table import TargetTable
from leadline.model.conversions import Conversion
from leadline.model.datasets import Column, ColumnType, Dataset
from leadline.model.domains import DOMAINS, DomainMatch
from leadline.model.findings import Stage
from leadline.model.graph import ColumnId
from leadline.model.keys import Relationship
from leadline.model.loads import ColumnMasks, LakeError, Mode, Treatment
from leadline.model.profiles import Scalar
from leadline.model.reading import ReadRequest, Sample, SampleMethod
from leadline.model.reports import Report
from leadline.model.runs import ScanRequest
from leadline.pipeline.plugin_set import PluginSet
from leadline.pipeline.scan import PartialScan, Scan
from leadline.pipeline.scanner import PREVIEW_ROWS
from leadline.pipeline.session import Session

_OF_ONE_TABLE = ("profile", DOMAINS, "appearance")
MASKING_PLUGINS = (*_OF_ONE_TABLE, "keys", "relationships")
_KEY_TYPES = (ColumnType.TEXT, ColumnType.INTEGER)
_FIRST_ROWS = ReadRequest(sample=Sample(SampleMethod.LIMIT, PREVIEW_ROWS, PREVIEW_ROWS))


def mask_chooser(session: Session, reports: Mapping[str, Report]) -> MaskChooser:
    """For these reports, by id. What earlier scans found in other datasets counts too."""
    known = session.catalog.reports(kinds=(DomainMatch, Relationship, Conversion))
    everything = {report.id: report for report in known} | dict(reports)
    return MaskChooser(everything.values(), load_library(session))


class MaskSearch:
    def __init__(
        self,
        session: Session,
        crawled: Sequence[Dataset],
        options: Callable[[Dataset], LoadOptions],
        state: Callable[[Dataset], TableState | None],
        target: Callable[[Dataset], TargetTable],
    ) -> None:
        self._session, self._crawled = session, crawled
        self._options, self._state, self._target = options, state, target
        self.problems: dict[str, str] = {}
        """Why a dataset cannot be masked, by its id."""

    def is_masked(self, dataset: Dataset) -> bool:
        return self._options(dataset).mask or self._policy(dataset).automatic

    def scan(self, masked: Sequence[Dataset], done: Mapping[str, Report]) -> dict[str, Report]:
        """Reads all their rows, and those of the tables that may bear on their masks.

        The catalog's findings serve for those of them that are `done`.
        """
        reused = {dataset.id for dataset in masked}.intersection(done)
        due = [d for d in self._with_related(masked) if d.id not in reused] if masked else []
        if not due:
            return {}
        related = PartialScan(due, "discovery for a load", "all")
        scan = Scan(self._session, ScanRequest(plugins=MASKING_PLUGINS), partial=related)
        for failure in (each for each in scan.run().failures if each.plugin):
            ids = [failure.subject] if failure.subject else [each.id for each in masked]
            problem = f"It cannot be masked, for {failure.plugin} failed: {failure.message}"
            self.problems |= dict.fromkeys(ids, problem)
        linked = self._session.catalog.reports(reused)  # The scan may have found links from these.
        return {r.id: Report(done[r.id].dataset, r.findings) for r in linked} | scan.reports

    def masks(
        self, reports: Mapping[str, Report], masked: Sequence[Dataset]
    ) -> dict[str, ColumnMasks]:
        """By dataset."""
        chooser = mask_chooser(self._session, reports)
        hashed, kept = self._decided(Treatment.HASH, {}), self._decided(Treatment.KEEP, reports)
        found = chooser.choose(hashed, kept)
        for dataset in masked:
            with caught(partial(self.problems.setdefault, dataset.id)):
                for past in self._past_rows(reports[dataset.id]):
                    found[dataset.id] = self._with_past(found[dataset.id], past)
        return found

    def _decided(self, treatment: Treatment, stored_of: Mapping[str, Report]) -> set[ColumnId]:
        """The columns that the settings so treat, or the lake's tables of these datasets."""
        decided = set()
        for dataset in self._crawled:
            stored = self._policy(dataset).columns if dataset.id in stored_of else {}
            given = {
                n.casefold(): how for n, how in (stored | self._options(dataset).columns).items()
            }
            names = (n for n in dataset.column_names if given.get(n.casefold()) is treatment)
            decided |= {(dataset.id, name) for name in names}
        return decided

    def _policy(self, dataset: Dataset) -> MaskPolicy:
        state = self._state(dataset)
        return state.policy if state else MaskPolicy()

    def _with_related(self, masked: Sequence[Dataset]) -> list[Dataset]:
        """The first rows of every table tell which may be joined to these, directly or not."""
        wanted = {dataset.id for dataset in masked}
        readable = [dataset for dataset in self._crawled if dataset.columns and not dataset.error]
        if not wanted.issuperset(dataset.id for dataset in readable):
            whole: dict[ColumnId, Sequence[Scalar | None]] = {}
            heads = [head for dataset in readable if (head := self._head(dataset, whole))]
            wanted |= may_bear_on(wanted, heads, whole, load_library(self._session))
        return [dataset for dataset in self._crawled if dataset.id in wanted]

    def _head(
        self, dataset: Dataset, whole: dict[ColumnId, Sequence[Scalar | None]]
    ) -> Report | None:
        """A small table's values go into `whole`. None if it cannot be read, in which case a load
        of all tables would learn nothing from it either."""
        with caught(lambda _: None):
            source = self._session.source(dataset)
            known = self._session.catalog.reports([dataset.id], kinds=[DomainMatch, Relationship])
            earlier = tuple(found for report in known for found in report.findings)
            rows = self._session.engine.open(source, dataset, _FIRST_ROWS)
            seen = self.inspect(rows, Report(dataset)).report
            if rows.count < PREVIEW_ROWS:
                table = rows.with_plan(seen.read_plan).head(dataset.column_names, rows.count)
                for name in (n for n in table.column_names if seen.type_of(n) in _KEY_TYPES):
                    whole[dataset.id, name] = json_values(table[name].combine_chunks())
            return Report(dataset, (*earlier, *seen.findings))
        return None

    def _past_rows(self, report: Report) -> Iterator[Report]:
        """What the lake holds and the source may have let go, if no load has judged it yet."""
        dataset, state = report.dataset, self._state(report.dataset)
        if not state or state.policy.is_judged:
            return
        table, mode = self._target(dataset), self._options(dataset).following(state).mode
        outlasting = [open_history(table), *[table] * (mode is Mode.INCREMENTAL)]
        decisions = tuple(found for found in report.findings if found.stage is Stage.DECIDE)
        hidden = {*state.policy.hidden, *OWN_FIELDS.names}
        for each in outlasting:
            if not (each.content and each.content.rows):
                continue
            if not (clear := [f for f in each.content.columns if f.name not in hidden]):
                continue
            held = replace(
                dataset, columns=tuple(Column(f.name, column_type(f.type)) for f in clear)
            )
            stored = StoredRows(each.data, each.content.schema, each.content.files)
            rows = self._session.engine.open(stored, held, ReadRequest(columns=held.column_names))
            inspection = self.inspect(rows, Report(held, decisions))
            if failures := inspection.failures:
                raise LakeError(f"What the lake holds cannot be searched: {failures[0].message}")
            yield inspection.report

    def _with_past(self, masks: ColumnMasks, past: Report) -> ColumnMasks:
        """A key keeps the reason that its relationships gave it."""
        found = MaskChooser([past], load_library(self._session)).choose()[past.id]
        unexplained = {
            name: "for the earlier values that the lake holds"
            for name in found.unexplained
            if masks.harmless.get(name) != AS_KEY
        }
        masked = {*found.sensitive, *unexplained}
        fields = {
            name: narrowed
            for name, mask in masks.fields.items()
            if (narrowed := mask.narrowed(found.fields.get(name)) if name in masked else mask)
        }
        return replace(
            masks,
            fields=fields,
            sensitive={*masks.sensitive, *found.sensitive},
            unexplained=unexplained | dict(masks.unexplained),
        )

    def inspect(self, rows: Rows, report: Report) -> Inspected:
        """Nothing of it is stored."""
        session = self._session
        inspection = Inspection(report, RowsRead(rows.count, rows), session.checkpoint)
        steps = PluginSet(session, _OF_ONE_TABLE, forced=True).inspecting(report.dataset)
        return inspection.run(steps, Gate(session), "all")
