"""ORC files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pyarrow as pa
from pyarrow import orc

from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.batches.orc import stripe_batches
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Found, Table

_JOINED_BATCHES = 32


@dataclass(frozen=True, kw_only=True)
class OrcTable(Table):
    title = "ORC"
    is_columnar = True

    flattening: Flattening
    rows: int
    stripes: int

    def parts(self) -> Sequence[int]:
        return range(self.stripes)

    def read(self, part: int, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        with self.file.open_native() as stream:
            read = partial(stripe_batches, orc.ORCFile(stream), part)
            measured = limits.metered(self.flattening.selected(read, columns, log), self.file.size)
            while batches := list(islice(measured, _JOINED_BATCHES)):
                yield pa.concat_batches(batches)

    def count_rows(self) -> int:
        return self.rows


def inspect(file: File, options: FileOptions) -> list[Found]:
    with file.open_native() as stream:
        footer = orc.ORCFile(stream)
        flattening, rows, stripes = Flattening(footer.schema), footer.nrows, footer.nstripes
    return [
        OrcTable(
            file=file, fields=flattening.fields, flattening=flattening, rows=rows, stripes=stripes
        )
    ]
