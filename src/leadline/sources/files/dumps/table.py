"""One table of a dump, in the types that its database would give it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa

from leadline.arrays.types import column_type
from leadline.model.datasets import Column, Dataset
from leadline.model.hiding import without_personal
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.databases.readings import Reading
from leadline.sources.databases.sink import misfit_error
from leadline.sources.files.dumps.cells import Cells, Notation, RawColumns, changed
from leadline.sources.files.dumps.copy import copy_cells, split_copy
from leadline.sources.files.dumps.declarations import RowRun
from leadline.sources.files.dumps.flavor import MISFITS, Flavor, ValueLog
from leadline.sources.files.dumps.inserts import split_inserts
from leadline.sources.files.dumps.literals import literal_cells
from leadline.sources.files.dumps.script import DumpScript
from leadline.sources.files.table import SPLIT_BYTES, UNPARSED_ROWS, Field, Table, placed

_MOST_THREADS = 4
_UNFIT = "values that its declared type does not allow"


@dataclass(frozen=True, kw_only=True)
class DumpTable(Table):
    title = "a SQL dump"
    is_collectable = False
    declares_types = True

    script: DumpScript = field(repr=False)
    flavor: Flavor
    inner: Dataset
    """As its database would list it."""
    runs: Sequence[RowRun]
    defaults: Mapping[str, bytes]
    """In SQL, for the rows that leave a column out."""
    losses: Sequence[tuple[str, int]]
    passed_over: Mapping[str, int] = field(default_factory=dict)
    """How many of a column's readings do not suit its values."""

    @cached_property
    def _readings(self) -> dict[str, list[Reading]]:
        return {c.name: self.flavor.readings(c.native_type) for c in self.inner.columns}

    def _reading(self, column: str) -> Reading:
        return self._readings[column][self.passed_over.get(column, 0)]

    def typed(self, passed_over: Mapping[str, int]) -> "DumpTable":
        table = replace(self, passed_over=passed_over)
        readings = ((column, table._reading(column.name)) for column in self.inner.columns)
        fields = (Field(c.name, r.arrow, c.native_type, r.untyped) for c, r in readings)
        return replace(table, fields=tuple(fields))

    def complete(self, room: int) -> Table:
        """Takes for each column the first reading that suits every run."""
        table, doubtful = self, list(self._readings)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            while doubtful := [n for n in doubtful if self.flavor.may_misfit(table._reading(n))]:
                doubtful = table._unfit(doubtful, pool)
                counts = {name: table.passed_over.get(name, 0) + 1 for name in doubtful}
                table = table.typed({**table.passed_over, **counts})
        return table

    def _unfit(self, columns: Sequence[str], pool: ThreadPoolExecutor) -> list[str]:
        unfit: set[str] = set()

        def check(run: RowRun) -> None:
            if not (left := set(columns) - unfit):
                return
            raw = self._split(run, left)
            for name in left:
                try:
                    self._array(name, run, raw, ReadLog())
                except MISFITS:
                    unfit.add(name)

        list(pool.map(check, self.runs))
        return [name for name in columns if name in unfit]

    @property
    def sql_dialect(self) -> str:
        return self.flavor.dialect.sqlglot

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)

    def guess_rows(self) -> int:
        """All rows are taken to be as long as the first few megabytes of them."""
        return sum(self._split(run, ()).rows * self.size // run.size for run in self.runs[:1])

    def parts(self) -> Sequence[range]:
        """The numbers of runs."""
        found, start, size = [], 0, 0
        for number, run in enumerate(self.runs):
            if size >= SPLIT_BYTES:
                found.append(range(start, number))
                start, size = number, 0
            size += run.size
        return [*found, range(start, len(self.runs))]

    def read(self, part: range, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        for what, line in self.losses if part.start == 0 else ():
            log.add(what, 1, f"line {line}", lost_rows=True)
        wanted = columns or self.inner.column_names[:1]
        batches = (self._batch(self.runs[number], wanted, log) for number in part)
        yield from limits.metered(batches, self.file.stored_size)

    def _batch(self, run: RowRun, columns: Sequence[str], log: ReadLog) -> pa.RecordBatch:
        raw, arrays = self._split(run, columns), {}
        if raw.bad_rows:
            log.add(UNPARSED_ROWS, raw.bad_rows, f"from line {run.line}", lost_rows=True)
        for name in columns:
            try:
                arrays[name] = self._array(name, run, raw, log)
            except MISFITS:
                raise misfit_error(without_personal(name)) from None
        return pa.record_batch(arrays)

    def _split(self, run: RowRun, columns: Iterable[str]) -> RawColumns:
        blocks = [self.script.read(*span) for span in run.spans]
        width, syntax = len(run.columns), self.flavor.syntax
        given = (name for name in columns if name in run.columns)
        wanted = {run.columns.index(name): self._reading(name).arrow for name in given}
        if run.is_copy:
            return split_copy(b"".join(blocks), width, wanted)
        return split_inserts(b",".join(blocks), run.head, width, wanted, syntax)

    def _array(self, column: str, run: RowRun, raw: RawColumns, log: ReadLog) -> pa.Array:
        syntax = self.flavor.syntax
        if column not in run.columns:
            default = pa.scalar(self.defaults.get(column, b"NULL"), pa.binary())
            return self._decoded(column, literal_cells(pa.repeat(default, raw.rows), syntax), log)
        values = raw.columns[run.columns.index(column)]
        if values.type != pa.binary():
            return values
        cells = copy_cells(values) if run.is_copy else literal_cells(values, syntax)
        return self._decoded(column, cells, log)

    def _decoded(self, column: str, cells: Cells, log: ReadLog) -> pa.Array:
        reading, native_type = self._reading(column), self.inner.column(column).native_type
        if reading.arrow == pa.binary() and self.script.is_recoded:
            values = changed(cells.values, cells.filled(Notation.TEXT), self.script.original)
            cells = Cells(values, cells.kinds)
        shown = self._shown_names[column]
        if count := cells.count(Notation.EXPRESSION):
            log.add(f"Values of {shown} that a database would compute, kept as SQL", count)
        return self.flavor.decode(cells, native_type, reading, ValueLog(shown, log))

    @cached_property
    def _shown_names(self) -> dict[str, str]:
        return {name: without_personal(name) for name in self.inner.column_names}

    def declare(self, dataset: Dataset) -> Dataset:
        columns = tuple(map(self._column, self.inner.columns))
        notes = (*dataset.notes, *filter(None, map(self._type_note, columns)))
        return replace(placed(self.inner, dataset), columns=columns, notes=notes)

    def _column(self, declared: Column) -> Column:
        reading = self._reading(declared.name)
        return replace(declared, type=column_type(reading.arrow), untyped=reading.untyped)

    def _type_note(self, column: Column) -> str | None:
        if not (count := self.passed_over.get(column.name)):
            return None
        last = self._readings[column.name][count - 1]
        reason = last.reason if last.misfit else _UNFIT
        return reason and f"{column.name} is read as {column.type}, for it holds {reason}."
