"""A query's result as JSON rows, as CSV or as Parquet."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from leadline.arrays.types import is_binary, is_text, plain
from leadline.exports.spreadsheets import FORMULA_STARTS
from leadline.lake.query import json_rows
from leadline.model.errors import SettingsError
from leadline.storage.drafts import replacing

__all__ = ["json_rows", "write_result"]

_FORMULA = rf"^([\s\p{{Z}}]*[{re.escape(''.join(FORMULA_STARTS))}])"


def write_result(parts: Iterator[pa.Table], path: Path) -> int:
    """Returns the number of rows. If the query fails midway, the file stays as it was."""
    if path.suffix.lower() not in _FORMATS:
        raise SettingsError(f"The name of {path} should end in .csv or .parquet.")
    open_writer, stored = _FORMATS[path.suffix.lower()]
    schema, rows = stored(next(parts)).schema, 0
    with replacing(path.resolve()) as draft, open_writer(str(draft), schema) as writer:
        for part in parts:
            writer.write_table(stored(part))
            rows += len(part)
    return rows


def _for_csv(found: pa.Table) -> pa.Table:
    """Arrow quotes text, so that an empty one differs from a null."""

    def cells(column: pa.ChunkedArray) -> pa.Array:
        kind = column.type
        if pa.types.is_nested(kind) or pa.types.is_interval(kind) or is_binary(kind):
            return _as_json_text(column)
        values = plain(column.combine_chunks())
        return _without_formulas(values) if is_text(values.type) else values

    names = _without_formulas(pa.array(_names(found))).to_pylist()
    return pa.table(list(map(cells, found.columns)), names)


def _for_parquet(found: pa.Table) -> pa.Table:
    columns = [_as_json_text(c) if pa.types.is_interval(c.type) else c for c in found.columns]
    return pa.table(columns, _names(found))


_FORMATS = {
    ".csv": (pyarrow.csv.CSVWriter, _for_csv),
    ".parquet": (partial(pyarrow.parquet.ParquetWriter, compression="zstd"), _for_parquet),
}


def _names(found: pa.Table) -> list[str]:
    """As in JSON, where none is used twice."""
    [row] = json_rows(pa.table([[None]] * found.num_columns, found.column_names))
    return list(row)


def _as_json_text(column: pa.ChunkedArray) -> pa.Array:
    values = (row["value"] for row in json_rows(pa.table({"value": column})))
    texts = (
        v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False, default=str)
        for v in values
    )
    return pa.array(texts, pa.string())


def _without_formulas(texts: pa.Array) -> pa.Array:
    """With an apostrophe before each that a spreadsheet would run."""
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1")
