"""SQL with which DuckDB reads a dataset's files where they lie, if it reads them as a scan does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from leadline.discovery.joins.sql import SqlTable
from leadline.model.datasets import ColumnType, Dataset
from leadline.model.names import HIDDEN_VALUE
from leadline.model.profiles import Profile
from leadline.model.quoting import literal
from leadline.model.reports import Report
from leadline.sources.files.names import name_pattern

_CSV = "read_csv"
_READERS = {
    "Parquet": "read_parquet",
    "delimited text": _CSV,
    "JSON": "read_json",
    "JSON Lines": "read_json",
}
_USUAL = {"format", "encoding", "compression", "delimiter", "header", "skip_rows", "decimal_mark"}
_MOST_LISTED = 4
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}


def in_place(
    report: Report, location: Path, shows_location: bool, real_name: Callable[[str], str]
) -> SqlTable | None:
    """None for a file that needs Leadline's own reader. Only the head of a file is read here.

    Unless it `shows_location`, the SQL has paths from the source's folder.
    """
    dataset, folder = report.dataset, location.parent if location.is_file() else location
    reader = _READERS.get(dataset.layout.get("format", ""))
    is_plain = dataset.layout.get("encoding", "ascii") in ("ascii", "utf-8", "utf-8-sig")
    is_tidy = reader == "read_parquet" or not report.notes()
    if not (reader and is_plain and is_tidy and dataset.layout.keys() <= _USUAL):
        return None
    if not (globs := _globs(dataset, folder, real_name)):
        return None
    options = _csv_options(dataset) if reader == _CSV else []
    options += ["union_by_name = true"] * bool(dataset.members)

    def call(folder: Path, *more: str) -> str:
        paths = [literal((Path(_escaped(str(folder))) / each).as_posix()) for each in globs]
        files = f"[{', '.join(paths)}]" if paths[1:] else paths[0]
        return f"{reader}({', '.join([files, *options, *more])})"

    with (
        suppress(duckdb.Error),
        duckdb.connect(config=_OFFLINE) as database,
    ):
        found = database.sql(f"from {call(folder)}")
        guessed = dict(zip(found.columns, map(str, found.types), strict=True))
        columns = {
            c.name: replace(c, name=real_name(c.name), type=report.type_of(c.name))
            for c in dataset.columns
            if real_name(c.name) in guessed
        }
        more = [] if reader == "read_parquet" else ["sample_size = -1"]
        texts = [c.name for c in columns.values() if c.type is ColumnType.TEXT]
        if reader == _CSV and (misread := [n for n in texts if guessed[n] != "VARCHAR"]):
            more.append("types = {" + ", ".join(f"{literal(n)}: 'varchar'" for n in misread) + "}")
        # `NA` or `null` far down in a file turns its column into text.
        doubtful = [
            name
            for name, column in columns.items()
            if name in report.read_plan and column.type is not ColumnType.TEXT
            if guessed[column.name] == "VARCHAR" or any(p.nulls for p in report.all(Profile, name))
        ]
        return SqlTable(call(folder if shows_location else Path(), *more), columns, doubtful)
    return None


def _csv_options(dataset: Dataset) -> list[str]:
    layout = dataset.layout
    options = [f"delim = {literal(layout['delimiter'])}"] if "delimiter" in layout else []
    options.append(f"header = {str(layout.get('header', True)).lower()}")
    if layout.get("decimal_mark", ".") != ".":
        options.append(f"decimal_separator = {literal(layout['decimal_mark'])}")
    return options


def _globs(dataset: Dataset, folder: Path, real_name: Callable[[str], str]) -> list[str]:
    """Patterns that match the dataset's files and no others. A hidden name is one already."""
    paths = [_escaped(member.path, HIDDEN_VALUE) for member in dataset.members]
    paths = paths or [_escaped(real_name("/".join(dataset.path)))]
    listed, patterns = sorted(set(paths)), sorted(set(map(name_pattern, paths)))
    for globs in (patterns, listed) if len(listed) > _MOST_LISTED else (listed,):
        with suppress(ValueError):  # Two hidden values in a row are no pattern.
            if sum(file.is_file() for each in globs for file in folder.glob(each)) == len(paths):
                return globs
    return []


def _escaped(path: str, but: str = "") -> str:
    return "".join(f"[{c}]" if c in "*?[" and c not in but else c for c in path)
