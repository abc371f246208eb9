"""Counts how a text column's values are spelt: as numbers, dates, or anything else."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays import date_text
from leadline.arrays.conversion import NULL_MARKERS
from leadline.arrays.number_text import (
    EXPONENT,
    INFINITY,
    SIGN,
    SPACES,
    WHOLE,
    as_mask,
    byte_at,
    byte_set,
    grouped,
    has_leading_zero,
    matches,
    minus_first,
    number_pattern,
    plain_numbers,
)
from leadline.arrays.utf8 import bytes_of
from leadline.engines.folds import Frequencies, SimpleFold

_NO_FRACTION = 999


class Form(Enum):
    """A value has at most one form."""

    BLANK = auto()
    MARKER = auto()
    BOOLEAN = auto()
    WHOLE = auto()
    ZERO_LED = auto()
    WITH_UNIT = auto()
    POINT = auto()
    """A number whose decimal mark can only be a point."""
    COMMA = auto()
    POINT_OR_GROUP = auto()
    """1.234, which is near one or over a thousand."""
    COMMA_OR_GROUP = auto()
    CODE_OR_NUMBER = auto()
    """+4930123, 12E10, 123 456 789 and 192.168.100.200 are numbers only among clearer ones."""
    DATE = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_FIRST = auto()
    SHORT_YEAR = auto()
    TIME = auto()


@dataclass
class Digits:
    """The most that any number needs, when read with one decimal mark."""

    whole: int = 0
    fraction: int = 0
    significant: int = 0
    """Counted only where it could be too many for a float."""
    beyond_64_bits: bool = False
    floating: bool = False
    negative: bool = False
    misfit: bool = False
    """Some number cannot be read with this mark."""
    padded: int = 0
    """The longest fraction that ends in a zero."""
    shortest_fraction: int = _NO_FRACTION
    integer: int = 0
    """The longest number that has no fraction."""

    def __or__(self, other: "Digits") -> "Digits":
        most = Digits(*map(max, vars(self).values(), vars(other).values()))
        most.shortest_fraction = min(self.shortest_fraction, other.shortest_fraction)
        return most


@dataclass
class Spellings:
    rows: Counter[Form] = field(default_factory=Counter)
    digits: dict[str, Digits] = field(default_factory=lambda: {".": Digits(), ",": Digits()})
    timed: int = 0
    """How many rows hold a date with a time."""
    zoned: int = 0
    has_nanos: bool = False
    has_far_dates: bool = False
    """Dates outside the years that 64 bits of nanoseconds span."""

    def count(self, *forms: Form) -> int:
        return sum(self.rows[form] for form in forms)


@dataclass(frozen=True)
class CountSpellings(SimpleFold[Frequencies, Spellings]):
    def summarise(self, batch: Frequencies) -> Spellings:
        found = Spellings()
        rest = batch.where(_may_have_form(batch.values))
        if re.search(b"[0-9]", bytes_of(rest.values)[0].data):
            steps = [_take_plain_numbers, _take_iso, _take_words, _take_numbers, _take_moments]
        else:
            steps = [_take_words, _take_numbers]  # Infinity is a number.
        for take in steps:
            rest = take(rest, found) if len(rest) else rest
        return found

    def merge(self, left: Spellings, right: Spellings) -> Spellings:
        return Spellings(
            left.rows + right.rows,
            {mark: digits | right.digits[mark] for mark, digits in left.digits.items()},
            left.timed + right.timed,
            left.zoned + right.zoned,
            left.has_nanos or right.has_nanos,
            left.has_far_dates or right.has_far_dates,
        )


_DIGITS = byte_set(b"0123456789")
_OPENERS = _DIGITS | byte_set(b" \t(+-.\xc2\xe2ADFJMNOSTW")
_CLOSERS = byte_set(b" \t\r%)-\xa0\xacCMTZm")
_LONGEST_WORD = len("-infinity")
_UUID_LENGTH, _UUID_DASHES = 36, (8, 13, 18, 23)
_CURRENCY = "$€£¥₹"
_NAME = f"{date_text.LETTER}{{3,10}}[.,]?[-/ ]"
_NUMBER_OR_MOMENT = f"(?:[-+−(.{_CURRENCY} ]*|(?:{_NAME}){{1,2}})[0-9].*|{SIGN}{INFINITY}"
_FLOAT_DIGITS = 15
_FAR_DAYS = 106_000


def _may_have_form(text: pa.Array) -> npt.NDArray[np.bool_]:
    """Refutes prose by its first and last byte, and UUIDs by their dashes. That costs little."""
    last, length = byte_at(text, -1), pc.binary_length(text).to_numpy()
    is_likely = (length <= _LONGEST_WORD) | _DIGITS.take(last)
    if (is_closed := _CLOSERS.take(last)).any():
        is_likely |= is_closed & _OPENERS.take(byte_at(text, 0))
    is_uuid = is_likely & (length == _UUID_LENGTH)
    for place in _UUID_DASHES:
        is_uuid &= is_uuid.any() and byte_at(text, place) == ord("-")
    return np.asarray(is_likely & ~is_uuid)


def _take(
    batch: Frequencies, found: Spellings, form: Form, mask: npt.NDArray[np.bool_]
) -> Frequencies:
    """Counts the masked values under a form, and returns the others."""
    found.rows[form] += int(batch.counts[mask].sum())
    return batch.where(~mask)


def _take_plain_numbers(batch: Frequencies, found: Spellings) -> Frequencies:
    """The commonest case, without a regular expression: digits, perhaps around a point."""
    text = batch.values
    point = pc.find_substring(text, ".").to_numpy()
    pointed, length = point >= 0, pc.binary_length(text).to_numpy()
    bare = pc.replace_substring(text, ".", "", max_replacements=1) if pointed.any() else text
    if not (plain := as_mask(pc.ascii_is_decimal(bare))).any():
        return batch
    fraction = length - point - 1
    plain &= ~has_leading_zero(text) & (
        ~pointed | ((point > 0) & (fraction != 0) & (fraction != 3))
    )
    if not plain.any():
        return batch
    digits = _digits(batch.where(plain).values, point[plain])
    found.digits["."] |= digits
    found.digits[","] |= Digits(misfit=True) if digits.fraction else digits
    found.rows[Form.POINT] += int(batch.counts[plain & pointed].sum())
    found.rows[Form.WHOLE] += int(batch.counts[plain & ~pointed].sum())
    return batch.where(~plain)


_WORDS = {"": Form.BLANK, "true": Form.BOOLEAN, "false": Form.BOOLEAN} | dict.fromkeys(
    NULL_MARKERS, Form.MARKER
)


@cache
def _word_spellings() -> pa.Array:
    return pa.array(_WORDS, pa.large_string())


def _take_words(batch: Frequencies, found: Spellings) -> Frequencies:
    """Returns, trimmed, only the values that may be numbers or moments."""
    batch = Frequencies(pc.utf8_trim_whitespace(batch.values), batch.counts)
    places = pc.index_in(pc.ascii_lower(batch.values), _word_spellings())
    if places.null_count < len(places):
        forms, counts = list(_WORDS.values()), batch.where(places.is_valid()).counts
        for place, rows in zip(places.drop_null().to_pylist(), counts.tolist(), strict=True):
            found.rows[forms[place]] += rows
    return batch.where(matches(batch.values, _NUMBER_OR_MOMENT))


_WITH_UNIT = f"-?[{_CURRENCY}].?-?[0-9][0-9.,]*|-?[0-9][0-9.,]*[ \xa0]?[%{_CURRENCY}]"
_NUMBER_FORMS = (
    (Form.CODE_OR_NUMBER, "[0-9]+E[0-9]+"),
    (Form.WHOLE, f"[-−]?(?:{WHOLE}|{INFINITY})|{SIGN}{WHOLE}{EXPONENT}"),
    (Form.CODE_OR_NUMBER, rf"[+]{WHOLE}|{grouped(' ')}|[1-9][0-9]*(?:[.][0-9]{{3}}){{3}}"),
    (Form.WHOLE, f"{SIGN}(?:{grouped(SPACES)}|{INFINITY})"),
    (Form.POINT_OR_GROUP, f"{SIGN}[1-9][0-9]{{0,2}}[.][0-9]{{3}}"),
    (Form.COMMA_OR_GROUP, f"{SIGN}[1-9][0-9]{{0,2}},[0-9]{{3}}"),
    (Form.POINT, number_pattern(".")),
    (Form.COMMA, number_pattern(",")),
)


def _take_numbers(batch: Frequencies, found: Spellings) -> Frequencies:
    batch = Frequencies(minus_first(batch.values), batch.counts)
    fits = {mark: matches(batch.values, number_pattern(mark)) for mark in found.digits}
    is_number = fits["."] | fits[","]
    numbers, rest = batch.where(is_number), batch.where(~is_number)
    if len(numbers):
        for mark, fitting in fits.items():
            found.digits[mark] |= _spelt_digits(batch.where(fitting).values, mark)
            found.digits[mark].misfit |= bool((is_number & ~fitting).any())
        for form, pattern in _NUMBER_FORMS:
            if len(numbers):
                numbers = _take(numbers, found, form, matches(numbers.values, pattern))
    rest = _take(rest, found, Form.ZERO_LED, matches(rest.values, "-?0[0-9]+(?:[.,][0-9]+)?"))
    return _take(rest, found, Form.WITH_UNIT, matches(rest.values, _WITH_UNIT))


def _spelt_digits(text: pa.Array, mark: str) -> Digits:
    plain = plain_numbers(text, mark)
    unsigned = pc.ascii_ltrim(plain, "-")
    mantissas = pc.replace_substring_regex(unsigned, "[eEiI].*", "")
    digits = _digits(mantissas, pc.find_substring(mantissas, ".").to_numpy())
    digits.floating, digits.negative = mantissas != unsigned, unsigned != plain
    digits.beyond_64_bits = digits.beyond_64_bits and not _fit_64_bits(plain)
    return digits


def _digits(unsigned: pa.Array, point: npt.NDArray[np.int64]) -> Digits:
    length = pc.binary_length(unsigned).to_numpy()
    whole = int(np.where(point < 0, length, point).max(initial=0))
    fractions = np.where(point < 0, 0, length - point - 1)
    fraction = int(fractions.max(initial=0))
    long = pc.ascii_trim(
        pc.replace_substring(unsigned.filter(length > _FLOAT_DIGITS), ".", ""), "0"
    )
    significant = pc.max(pc.binary_length(long)).as_py() or 0
    digits = Digits(whole, fraction, significant, whole > 18 and not _fit_64_bits(unsigned))
    digits.integer = whole
    if fraction:
        digits.integer = int(length.max(initial=0, where=fractions == 0))
        digits.padded = int((fractions * (byte_at(unsigned, -1) == ord("0"))).max())
        digits.shortest_fraction = int(fractions.min(initial=fraction, where=fractions > 0))
    return digits


def _fit_64_bits(text: pa.Array) -> bool:
    with suppress(pa.ArrowInvalid):
        text.cast(pa.int64())
        return True
    return False


def _take_moments(batch: Frequencies, found: Spellings) -> Frequencies:
    batch = batch.where(~byte_set(b"+(").take(byte_at(batch.values, 0)))  # Such as phone numbers.
    batch = batch.where(matches(batch.values, r".{0,30}[0-9]:[0-9]{2}.*|.{1,30}[-/. ][0-9]{1,4}"))
    for pattern in date_text.CLEAR_DATES:
        batch = _take(batch, found, Form.DATE, _note_moments(batch, found, pattern))
    if not len(batch):
        return batch
    by_day = _note_moments(batch, found, date_text.DAY_FIRST)
    either = _mask(batch, date_text.read_moments(batch.values, date_text.MONTH_FIRST)) & by_day
    found.rows[Form.EITHER_FIRST] += int(batch.counts[either].sum())
    found.rows[Form.DAY_FIRST] += int(batch.counts[by_day & ~either].sum())
    batch = batch.where(~by_day)
    for form, pattern in ((Form.MONTH_FIRST, date_text.MONTH_FIRST), (Form.TIME, date_text.CLOCK)):
        batch = _take(batch, found, form, _note_moments(batch, found, pattern))
    return _take(batch, found, Form.SHORT_YEAR, matches(batch.values, date_text.SHORT_YEAR))


def _take_iso(batch: Frequencies, found: Spellings) -> Frequencies:
    """The values in the first ISO spelling that is met, which Arrow reads sooner than we do."""
    dashed = batch.where(byte_at(batch.values, 4) == ord("-"))
    clock = r"[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.][0-9]{1,6})?"
    for ending, zone in (("", None), (clock, None), (f"{clock}Z", "UTC")):
        pattern = f"[12][0-9]{{3}}-[0-9]{{2}}-[0-9]{{2}}{ending}"
        if len(dashed) and re.fullmatch(pattern, dashed.values[0].as_py()):
            fits = matches(batch.values, pattern)
            iso = batch.where(fits)
            with suppress(pa.ArrowInvalid):
                micros = iso.values.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()
                found.has_far_dates |= bool(np.abs(micros).max() > _FAR_DAYS * 86_400 * 10**6)
                found.rows[Form.DATE] += iso.rows
                found.timed += iso.rows if ending else 0
                found.zoned += iso.rows if zone else 0
                return batch.where(~fits)
    return batch


def _note_moments(batch: Frequencies, found: Spellings, pattern: str) -> npt.NDArray[np.bool_]:
    if not len(batch):
        return np.zeros(0, np.bool_)
    moments = date_text.read_moments(batch.values, pattern)
    counts = batch.counts[moments.places]
    found.timed += int(counts[moments.timed].sum())
    found.zoned += int(counts[moments.zoned].sum())
    found.has_nanos |= bool((moments.nanos % 1000).any())
    found.has_far_dates |= bool((np.abs(moments.days) > _FAR_DAYS).any())
    return _mask(batch, moments)


def _mask(batch: Frequencies, moments: date_text.Moments) -> npt.NDArray[np.bool_]:
    mask = np.zeros(len(batch), np.bool_)
    mask[moments.places] = True
    return mask
