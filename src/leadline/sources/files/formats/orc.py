"""ORC files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import orc

from leadline.model.reading import ReadLog
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Found, Table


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
        positions = self.flattening.needed(columns)
        with self.file.open_native() as stream:
            file = orc.ORCFile(stream)
            names = file.schema.names
            if len(set(names)) == len(names) and not any("." in name for name in names):
                batch = file.read_stripe(part, [names[n] for n in positions])
            else:
                batch = file.read_stripe(part).select(positions)
        yield self.flattening.apply(batch, positions, log)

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
