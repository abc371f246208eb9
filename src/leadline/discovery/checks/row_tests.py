"""Tells which rows break a listed check that can be judged from one row alone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cache
from typing import Any

import duckdb
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text, json_values
from leadline.arrays.types import as_numbers, column_type, plain
from leadline.engines.folds import Frequencies, SimpleFold
from leadline.model.errors import DatasetError, SettingsError
from leadline.model.listed_checks import ListedCheck
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.measures import Violation

Mask = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class BrokenValues(SimpleFold[Frequencies, int]):
    """Counts the rows from a column's table of (value, count), which a scan has at hand."""

    check: ListedCheck

    def summarise(self, batch: Frequencies) -> int:
        return int(batch.counts[_breaks(self.check, batch.values)].sum())

    def merge(self, left: int, right: int) -> int:
        return left + right


@dataclass(frozen=True)
class BrokenRows(SimpleFold[pa.RecordBatch, tuple[int, tuple[Violation, ...]]]):
    """How many there are, and the first few with all the columns that are folded over."""

    check: ListedCheck
    shown: int

    def summarise(self, batch: pa.RecordBatch) -> tuple[int, tuple[Violation, ...]]:
        check = self.check
        mask = _fails(check, batch) if check.sql else _breaks(check, batch[check.columns[0]])
        first = np.flatnonzero(mask)[: self.shown]
        values = (json_values(plain(column).take(first)) for column in batch.columns)
        rows = zip(*values, strict=True) if len(first) else ()
        return int(mask.sum()), tuple(Violation(row, 1) for row in rows)

    def merge(
        self, left: tuple[int, tuple[Violation, ...]], right: tuple[int, tuple[Violation, ...]]
    ) -> tuple[int, tuple[Violation, ...]]:
        return left[0] + right[0], (left[1] + right[1])[: self.shown]


def in_days(moment: date) -> float:
    """Since 1970, as `as_numbers` counts. A time without a zone is taken for UTC."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact.replace(tzinfo=exact.tzinfo or UTC).timestamp() / 86_400


def _breaks(check: ListedCheck, array: pa.Array) -> Mask:
    if check.kind is Kind.NOT_NULL:
        return _as_mask(array.is_null())
    if array.null_count == len(array):
        return np.zeros(len(array), np.bool_)
    if check.kind is Kind.RANGE:
        return _as_mask(array.is_valid()) & ~_in_range(check, array)
    text = canonical_text(array)
    if check.kind is Kind.PATTERN:
        return _as_mask(pc.invert(pc.match_substring_regex(text, f"^(?:{check.pattern})$")))
    allowed = pa.concat_arrays([canonical_text(pa.array([value])) for value in check.values])
    return _as_mask(pc.and_not(text.is_valid(), pc.is_in(text, allowed)))


def _in_range(check: ListedCheck, array: pa.Array) -> Mask:
    kind, numbers = column_type(array.type), as_numbers(array)
    inside = np.ones(len(array), np.bool_)
    for bound, compare in ((check.min, np.greater_equal), (check.max, np.less_equal)):
        if bound is None:
            continue
        if not (kind.has_date if isinstance(bound, date) else kind.is_number):
            wanted = "dates" if isinstance(bound, date) else "numbers"
            raise DatasetError(f"{check.columns[0]!r} should hold {wanted}, but is of type {kind}.")
        limit = in_days(bound) if isinstance(bound, date) else bound
        inside &= compare(numbers, np.float32(limit) if array.type == pa.float32() else limit)
    return inside


def _fails(check: ListedCheck, batch: pa.RecordBatch) -> Mask:
    """As in SQL's CHECK, a condition that is null passes."""
    table = pa.table({name: _widened(plain(batch[name])) for name in check.columns})
    with _database().cursor() as cursor:
        cursor.register("t", table)
        try:
            answer = cursor.sql(f"select ({check.sql}) from t").to_arrow_table()[0]
        except duckdb.Error as error:
            if len(batch):  # DuckDB's own message would quote the value.
                raise DatasetError(
                    f"The condition failed on a row's values ({type(error).__name__})."
                ) from None
            raise SettingsError(str(error).splitlines()[0]) from None
    if answer.type != pa.bool_():
        raise SettingsError("The condition should be true or false, as `total >= 0` is.")
    return _as_mask(pc.invert(answer))


def _widened(array: pa.Array) -> pa.Array:
    """DuckDB would refuse the sum of two small integers that does not fit their type."""
    is_narrow = pa.types.is_integer(array.type) and array.type.bit_width < 64
    return array.cast(pa.int64()) if is_narrow else array


def _as_mask(flags: Any) -> Mask:
    return np.asarray(pc.fill_null(flags, False).to_numpy(zero_copy_only=False), np.bool_)


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """It reaches no file and no network, whatever a condition says."""
    off = dict.fromkeys(("autoinstall_known_extensions", "python_enable_replacements"), False)
    database = duckdb.connect(config={"temp_directory": "", **off})
    database.execute(
        "set global timezone = 'UTC'; set enable_external_access = false;"
        "set lock_configuration = true"
    )
    return database
