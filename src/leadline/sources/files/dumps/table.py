"""One table of a dump, in the types that its database would give it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa

from leadline.arrays.types import column_type
from leadline.model.datasets import Column, Dataset
from leadline.model.hiding import without_personal
from leadline.model.reading import ReadLog
from leadline.sources.databases.readings import Reading
from leadline.sources.databases.sink import misfit_error
from leadline.sources.files import limits
from leadline.sources.files.dumps.cells import Cells, Notation, changed, changed_where_found
from leadline.sources.files.dumps.declarations import RowRun
from leadline.sources.files.dumps.flavor import MISFITS, Flavor, ValueLog
from leadline.sources.files.dumps.literals import literal_cells
from leadline.sources.files.dumps.rows import RawRows, split_copy, split_inserts
from leadline.sources.files.dumps.script import DumpScript
from leadline.sources.files.dumps.tokens import without_copy_escapes
from leadline.sources.files.table import SPLIT_BYTES, UNPARSED_ROWS, Field, Table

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
            left = [name for name in columns if name not in unfit]
            for name, own in self._cells(run, left, ReadLog()) if left else ():
                try:
                    self._decoded(name, own, ReadLog())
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
        return sum(len(self._rows(run)) * self.size // run.size for run in self.runs[:1])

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
        arrays = {}
        for name, own in self._cells(run, columns, log):
            if count := own.count(Notation.EXPRESSION):
                shown = without_personal(name)
                log.add(f"Values of {shown} that a database would compute, kept as SQL", count)
            try:
                arrays[name] = self._decoded(name, own, log)
            except MISFITS:
                raise misfit_error(without_personal(name)) from None
        return pa.record_batch(arrays)

    def _rows(self, run: RowRun) -> RawRows:
        texts = [self.script.read(*span) for span in run.spans]
        if run.is_copy:
            return split_copy(b"".join(texts), len(run.columns))
        return split_inserts(b",".join(texts), run.head, len(run.columns), self.flavor.syntax)

    def _cells(
        self, run: RowRun, columns: Sequence[str], log: ReadLog
    ) -> Iterator[tuple[str, Cells]]:
        rows, syntax = self._rows(run), self.flavor.syntax
        if rows.bad_rows:
            log.add(UNPARSED_ROWS, rows.bad_rows, f"from line {run.line}", lost_rows=True)
        places = {name: number for number, name in enumerate(run.columns)}
        for name in columns:
            if name not in places:
                default = pa.scalar(self.defaults.get(name, b"NULL"), pa.binary())
                yield name, literal_cells(pa.repeat(default, len(rows)), syntax)
            elif run.is_copy:
                values = changed_where_found(rows.column(places[name]), "\\", without_copy_escapes)
                yield name, Cells.of(values, Notation.TEXT)
            else:
                yield name, literal_cells(rows.column(places[name]), syntax)

    def _decoded(self, column: str, own: Cells, log: ReadLog) -> pa.Array:
        reading, native_type = self._reading(column), self.inner.column(column).native_type
        if reading.arrow == pa.binary() and self.script.is_recoded:
            values = changed(own.values, own.filled(Notation.TEXT), self.script.original)
            own = Cells(values, own.kinds)
        return self.flavor.decode(
            own, native_type, reading, ValueLog(without_personal(column), log)
        )

    def declare(self, dataset: Dataset) -> Dataset:
        inner = self.inner
        columns = tuple(map(self._column, inner.columns))
        return replace(
            inner,
            source=dataset.source,
            path=dataset.path,
            name=dataset.name,
            schema=dataset.schema,
            layout=dataset.layout,
            hidden_values=dataset.hidden_values,
            columns=columns,
            notes=(*dataset.notes, *filter(None, map(self._type_note, columns))),
        )

    def _column(self, declared: Column) -> Column:
        reading = self._reading(declared.name)
        return replace(declared, type=column_type(reading.arrow), untyped=reading.untyped)

    def _type_note(self, column: Column) -> str | None:
        if not (count := self.passed_over.get(column.name)):
            return None
        last = self._readings[column.name][count - 1]
        reason = last.reason if last.misfit else _UNFIT
        return reason and f"{column.name} is read as {column.type}, for it holds {reason}."
