"""Dates and times as people spell them."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.number_text import as_mask

Integers = npt.NDArray[np.int64]

NANOS_PER_DAY = 86_400 * 10**9
_MONTHS = (
    "jan january januar janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar févr février febrero febbraio februari fev fevereiro",
    "mar march mär mrz märz mars marzo mrt maart março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTH_NUMBERS = {
    name: number
    for number, names in enumerate(_MONTHS, 1)
    for name in (*names.split(), str(number), f"{number:02}")
}

LETTER = "[A-Za-zÀ-ÿ]"
"""Enough for the names of months. A class of all letters takes milliseconds to compile."""
_YEAR = "(?P<year>[0-9]{4})"
_DAY = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = "(?P<month>[0-9]{1,2})"
_NAME = rf"(?P<month>{LETTER}{{3,10}})\.?"
_WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
CLOCK = (
    "(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    "(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,9}))?)?"
    "(?:[ \u202f]?(?P<half>[AaPp])[Mm])?"
)
_ZONE = (
    " ?(?P<zone>Z|UTC|GMT|"
    "(?P<sign>[-+])(?P<zone_hours>[01][0-9])(?::?(?P<zone_minutes>[0-5][0-9]))?)"
)
_TIME = f"(?:(?:T|,? +|:){CLOCK}(?:{_ZONE})?)?"

CLEAR_DATES = (
    f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_TIME}",
    f"{_WEEKDAY}{_DAY}(?:[-/]|[.]? ){_NAME}(?:[-/]|,? ){_YEAR}{_TIME}",
    f"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:[-/]|,? ){_YEAR}{_TIME}",
)
"""The spellings that can be read in only one way."""
DAY_FIRST = f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_TIME}"
MONTH_FIRST = f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}{_TIME}"
SHORT_YEAR = (
    rf"[0-9]{{1,2}}(?:/[0-9]{{1,2}}/|[-.][0-9]{{2}}[-.]|[- ]{LETTER}{{3}}[- ])[0-9]{{2}}{_TIME}"
)


@dataclass(frozen=True)
class Moments:
    """The texts that fit a pattern, taken apart."""

    places: npt.NDArray[np.intp]
    """Where they are among the texts. Those that name no real day or time are left out."""
    days: Integers
    nanos: Integers
    """Since that day's midnight, in UTC where there is a zone."""
    timed: npt.NDArray[np.bool_]
    zoned: npt.NDArray[np.bool_]


def read_moments(text: pa.Array, pattern: str) -> Moments:
    places = np.flatnonzero(as_mask(pc.match_substring_regex(text, f"^{pattern}$")))
    if not len(places):
        return Moments(places, *np.zeros((2, 0), np.int64), *np.zeros((2, 0), np.bool_))
    parts = _Parts(pc.extract_regex(text.take(places), f"^{pattern}$"))
    days, is_day = _days(parts)
    nanos, is_time = _nanos(parts)
    real = is_day & is_time
    timed, zoned = parts.has("hour"), parts.has("zone")
    return Moments(places[real], days[real], nanos[real], timed[real], zoned[real])


@dataclass(frozen=True)
class _Parts:
    groups: pa.StructArray

    def text(self, name: str) -> pa.Array:
        if self.groups.type.get_field_index(name) < 0:
            return pa.repeat("", len(self.groups))
        return self.groups.field(name)

    def has(self, name: str) -> npt.NDArray[np.bool_]:
        return as_mask(pc.not_equal(self.text(name), ""))

    def number(self, name: str) -> Integers:
        return _integers(pc.ascii_lpad(self.text(name), 1, "0"))


def _days(parts: _Parts) -> tuple[Integers, npt.NDArray[np.bool_]]:
    known = pc.index_in(pc.utf8_lower(parts.text("month")), pa.array(_MONTH_NUMBERS))
    month = _integers(pa.array(_MONTH_NUMBERS.values()).take(known).fill_null(0))
    year, day = parts.number("year"), parts.number("day")
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year > 0) & (month > 0) & (dates.astype("datetime64[M]") == months)
    return dates.astype(np.int64) * real, real | ~parts.has("year")


def _nanos(parts: _Parts) -> tuple[Integers, npt.NDArray[np.bool_]]:
    hour, minute, second = map(parts.number, ("hour", "minute", "second"))
    halved = parts.has("half")
    real = (hour < np.where(halved, 13, 24)) & (minute < 60) & (second < 60)
    afternoon = as_mask(pc.equal(pc.ascii_lower(parts.text("half")), "p"))
    hour = np.where(halved, hour % 12 + 12 * afternoon, hour)
    offset = parts.number("zone_hours") * 60 + parts.number("zone_minutes")
    minutes = (
        hour * 60 + minute + np.where(as_mask(pc.equal(parts.text("sign"), "-")), 1, -1) * offset
    )
    fraction = _integers(pc.ascii_rpad(parts.text("fraction"), 9, "0"))
    return (minutes * 60 + second) * 10**9 + fraction, real


def _integers(array: pa.Array) -> Integers:
    return np.asarray(array.cast(pa.int64()).to_numpy())
