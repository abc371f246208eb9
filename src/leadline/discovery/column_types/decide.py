"""Decides an untyped column's type from all its values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import is_text
from leadline.discovery.column_types.spellings import CountSpellings, Digits, Form, Spellings
from leadline.engines.base import Values
from leadline.model import vocabulary
from leadline.model.conversions import QUOTED, Conversion
from leadline.model.datasets import ColumnType, Dataset
from leadline.model.findings import Finding, Note
from leadline.model.names import words
from leadline.model.profiles import Share

_FRACTIONS = (Form.POINT, Form.COMMA, Form.POINT_OR_GROUP, Form.COMMA_OR_GROUP)
_NUMBERS = (Form.WHOLE, Form.CODE_OR_NUMBER, *_FRACTIONS)
_DATES = (Form.DATE, Form.DAY_FIRST, Form.MONTH_FIRST, Form.EITHER_FIRST)
_CODE_FRACTION = 3
_FLOAT_DIGITS = 17
_DECIMAL_DIGITS = 38
_SERIAL_DATES = "Read as numbers. They may be a spreadsheet's dates, which count days from 1900."


@dataclass(frozen=True)
class _TypeDecision:
    type: ColumnType = ColumnType.TEXT
    details: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of the `Conversion`."""
    note: str = ""


def decide_type(values: Values, dataset: Dataset) -> Iterator[Finding]:
    """At most one `Conversion`, and notes on what was decided or why the text stays."""
    if not values.distinct or not is_text(values.arrow_type):
        return
    found = values.fold(CountSpellings())
    filled = values.total - found.count(Form.BLANK, Form.MARKER)
    is_quoted = dataset.column(values.name).native_type == QUOTED
    in_quotes = found.count(Form.BOOLEAN, Form.ZERO_LED, *_NUMBERS) if is_quoted else 0
    if not filled or 0 < in_quotes < filled:
        return
    decision = _decide(found, filled, dataset.layout)
    if in_quotes:
        decision = _kept("the file has the values in quotes")
    elif decision.type is ColumnType.DECIMAL and _would_merge_codes(values, found):
        decision = _kept("values that differ in their last zeros, as 1.1 and 1.10, would be one")
    elif decision.type is ColumnType.DECIMAL and _would_respell_ids(values, found):
        decision = _kept("whole numbers as long as ids would gain the others' decimals")
    elif _may_count_days(values.name, found, decision):
        decision = replace(decision, note=f"{decision.note} {_SERIAL_DATES}".lstrip())
    subject: dict[str, Any] = {"dataset": dataset.id, "columns": (values.name,)}
    if decision.note:
        yield Note(**subject, text=decision.note)
    if decision.type is not ColumnType.TEXT:
        yield Conversion(**subject, type=decision.type, **decision.details)
        if markers := found.count(Form.MARKER):
            yield Note(**subject, text=f"Markers such as NA or NULL read as null: {markers:,}.")


def apparent_types(values: Values) -> tuple[Share, ...]:
    """The types that the values of a text column really have, commonest first."""
    found = values.fold(CountSpellings())
    dates = found.count(*_DATES)
    timestamps = found.timed - found.count(Form.TIME)
    fractional = ColumnType.FLOAT if found.digits["."].floating else ColumnType.DECIMAL
    rows = {
        ColumnType.BOOLEAN: found.count(Form.BOOLEAN),
        ColumnType.INTEGER: found.count(Form.WHOLE),
        fractional: found.count(*_FRACTIONS),
        ColumnType.DATE: dates - timestamps,
        ColumnType.TIMESTAMP: timestamps,
        ColumnType.TIME: found.count(Form.TIME),
    }
    rows[ColumnType.TEXT] = values.total - sum(rows.values())
    ranked = sorted(rows.items(), key=lambda item: -item[1])
    return tuple(Share(kind.value, count / values.total) for kind, count in ranked if count)


def _decide(found: Spellings, filled: int, layout: Mapping[str, Any]) -> _TypeDecision:
    if found.count(Form.BOOLEAN) == filled:
        return _TypeDecision(ColumnType.BOOLEAN)
    if found.count(*_NUMBERS) == filled:
        return _decide_numbers(found, layout)
    if found.count(*_DATES) == filled:
        return _decide_dates(found, filled, layout.get("day_first"))
    if found.count(Form.TIME) == filled:
        return _TypeDecision(ColumnType.TIME, {"scale": 9 if found.has_nanos else 0})
    if found.count(Form.ZERO_LED, *_NUMBERS) == filled:
        return _kept("some numbers have leading zeros")
    if found.count(Form.WITH_UNIT, *_NUMBERS) == filled:
        return _kept("the numbers have a currency or percent sign")
    if found.count(Form.SHORT_YEAR, *_DATES) == filled:
        return _kept("years of two digits do not tell their century")
    for name, forms in (("numbers", _NUMBERS), ("dates", _DATES)):
        if (fitting := found.count(*forms)) > filled / 2:
            return _kept(f"{filled - fitting:,} of {filled:,} values are not {name}")
    return _TypeDecision()


def _may_count_days(name: str, found: Spellings, decision: _TypeDecision) -> bool:
    """Such counts have had five digits since 1927."""
    digits = found.digits[decision.details.get("decimal_mark", ".")]
    is_dated = set(words(name)[-1:]) & {"at", "on", "date", "datum", "fecha", "dob"}
    return bool(is_dated) and "decimal_mark" in decision.details and digits.whole == 5


def _would_merge_codes(values: Values, found: Spellings) -> bool:
    """Codes and versions have no sign, exponent, groups of digits or long fractions."""
    digits, name = found.digits["."], words(values.name)
    if digits.misfit or digits.negative or digits.fraction > _CODE_FRACTION:
        return False
    is_code = not vocabulary.DOTTED_CODES.isdisjoint(name)
    if not is_code and not vocabulary.MEASURED.isdisjoint(name):
        return False
    # 5 beside 5.0 is what a column of whole numbers looks like after pandas met a null in it.
    keeps_point = vocabulary.DOTTED_CODES.isdisjoint(name[-1:]) or not found.count(Form.WHOLE)
    if digits.padded <= (digits.shortest_fraction if keeps_point else 0):
        return False
    return values.converted(_WithoutLastZeros(keeps_point)).distinct < values.distinct


def _would_respell_ids(values: Values, found: Spellings) -> bool:
    """No measurement has more digits than a float holds."""
    digits = found.digits["."]
    is_mixed = not digits.misfit and digits.fraction and found.count(Form.WHOLE)
    return (
        bool(is_mixed)
        and digits.integer > 15
        and vocabulary.MEASURED.isdisjoint(words(values.name))
    )


@dataclass(frozen=True)
class _WithoutLastZeros:
    keeps_point: bool

    def __call__(self, text: pa.Array) -> pa.Array:
        bare = pc.replace_substring_regex(text.cast(pa.large_string()), r"(\.\d*?)0+$", r"\1")
        return bare if self.keeps_point else pc.ascii_rtrim(bare, ".")


def _kept(reason: str) -> _TypeDecision:
    return _TypeDecision(note=f"Kept as text: {reason}.")


def _decide_numbers(found: Spellings, layout: Mapping[str, Any]) -> _TypeDecision:
    marks = [mark for mark, digits in found.digits.items() if not digits.misfit]
    if not marks:
        return _kept("some numbers have a decimal point and others a decimal comma")
    mark = marks[0] if len(marks) == 1 else _likely_mark(found, layout)
    if mark is None:
        return _kept(
            "the mark before the last three digits may be a decimal or a thousands separator."
            " Set `decimal_mark` under `files` in a rule"
        )
    digits = found.digits[mark]
    if found.count(Form.CODE_OR_NUMBER) and not (digits.negative or found.count(*_FRACTIONS)):
        return _kept("a plus sign, an E or groups of digits may be part of a code")
    return _number_type(digits, mark)


def _likely_mark(found: Spellings, layout: Mapping[str, Any]) -> str | None:
    """The decimal mark where the column's own values allow either."""
    if not found.count(Form.POINT_OR_GROUP, Form.COMMA_OR_GROUP):
        return "."
    if "decimal_mark" in layout:
        return str(layout["decimal_mark"])
    is_doubtful = found.count(Form.COMMA_OR_GROUP) or layout.get("delimiter") == ";"
    return None if is_doubtful else "."


def _number_type(digits: Digits, mark: str) -> _TypeDecision:
    spelling = {"decimal_mark": mark}
    note = "Read with a decimal comma." if mark == "," else ""
    width = digits.whole + digits.fraction
    if digits.floating or width > _DECIMAL_DIGITS:
        if digits.significant > _FLOAT_DIGITS or min(digits.whole, digits.significant) > 15:
            return _kept("no type of number holds all its digits")
        return _TypeDecision(ColumnType.FLOAT, spelling, note)
    if not digits.fraction and not digits.beyond_64_bits:
        return _TypeDecision(ColumnType.INTEGER, spelling)
    size = {"precision": 18 if width <= 18 else _DECIMAL_DIGITS, "scale": digits.fraction}
    return _TypeDecision(ColumnType.DECIMAL, spelling | size, note)


def _decide_dates(found: Spellings, filled: int, day_first: bool | None) -> _TypeDecision:
    by_day, by_month = found.count(Form.DAY_FIRST), found.count(Form.MONTH_FIRST)
    if by_day and by_month:
        return _kept("some dates have the day first and others the month")
    if by_day or by_month:
        day_first = bool(by_day)
    elif found.count(Form.EITHER_FIRST) and day_first is None:
        return _kept(
            "the dates could have the day or the month first."
            " Set `day_first` under `files` in a rule"
        )
    if 0 < found.zoned < filled:
        return _kept("only some of the times name their time zone")
    if found.has_nanos and found.has_far_dates:
        return _kept("no type of timestamp holds both its years and its nanoseconds")
    details = {
        "day_first": bool(day_first),
        "zoned": bool(found.zoned),
        "scale": 9 if found.has_nanos else 0,
    }
    order = f"Read with the {'day' if day_first else 'month'} first."
    note = order if found.count(Form.DATE) < filled else ""
    return _TypeDecision(ColumnType.TIMESTAMP if found.timed else ColumnType.DATE, details, note)
