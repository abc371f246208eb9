"""How the settings spell a dataset's list of checks, in both directions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from leadline.model.keys import When
from leadline.model.listed_checks import ListedCheck, Tolerance
from leadline.model.listed_checks import ListedKind as Kind
from leadline.model.options import Options
from leadline.model.wording import counted
from leadline.settings.types import listed

_TOLERANCE = re.compile(r"(\d+)(?: of ([1-9]\d*))?|(\d+(?:\.\d+)?) ?%")
_AGE = re.compile(r"([1-9]\d{0,5}) ?(minute|hour|day|week)s?")
_CLAIMS = ("min_rows max_rows", "unique", "not_null", "link", "column", "fresh", "sql")
_COMPANIONS = {
    "link": "to key when",
    "column": "values max_distinct pattern min max",
    "fresh": "within",
}


def _tolerance(given: object) -> Tolerance:
    if not (found := _TOLERANCE.fullmatch(str(given))):
        raise ValueError("give a number of rows, a share such as 2%, or a rate such as 12 of 1000")
    return Tolerance(int(found[1] or 0), int(found[2] or 0), float(found[3] or 0))


def _age(given: str) -> timedelta:
    if not (found := _AGE.fullmatch(given)):
        raise ValueError("give minutes, hours, days or weeks, such as 3 days")
    return timedelta(**{f"{found[2]}s": int(found[1])})


def _pattern(given: str) -> str:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(given, options)
    except re2.error:
        raise ValueError("it is not a regular expression in RE2's syntax") from None
    return given


def _texts(given: Any) -> Any:
    """YAML takes a column named 2024 for a number."""
    return [str(each) if isinstance(each, int | date) else each for each in listed(given)]


def _values(given: Any) -> Any:
    """A null passes in any case."""
    return [str(v) if isinstance(v, date) else v for v in listed(given) if v is not None]


Names = Annotated[tuple[str, ...], BeforeValidator(_texts, json_schema_input_type=list[str] | str)]
Bound = int | float | date | datetime | None


class CheckLine(Options):
    """One item of a dataset's list."""

    min_rows: NonNegativeInt | None = None
    """The fewest rows that the dataset may have."""
    max_rows: NonNegativeInt | None = None
    """The most rows that it may have."""
    unique: Names = ()
    """Columns whose values, taken together, no two rows share."""
    not_null: Names = ()
    """Columns of which each has a value in every row."""
    link: Names = ()
    """Columns whose values are found in the dataset `to`."""
    to: str | None = None
    """The dataset that `link` refers to."""
    key: Names = ()
    """The columns of `to` that `link` refers to. By default, those of the same names."""
    when: Annotated[dict[str, Names], Field(max_length=1)] = {}
    """A column and its values, such as `{owner_type: [Post]}`, in the rows that `link` is about."""
    column: Names = ()
    """Columns of which each must meet `values`, `max_distinct`, `pattern`, `min` and `max`."""
    values: Annotated[tuple[bool | int | float | str, ...], BeforeValidator(_values)] = ()
    """The allowed values."""
    max_distinct: PositiveInt | None = None
    """The most distinct values, for categories that must not stand in the settings."""
    pattern: Annotated[str, AfterValidator(_pattern)] | None = None
    """A regular expression that each whole value fits."""
    min: Bound = None
    """The lowest number or date that is allowed."""
    max: Bound = None
    """The highest number or date that is allowed."""
    fresh: Names = ()
    """A column of dates whose newest lies `within` some time of now."""
    within: str | None = None
    """Such as `90 minutes`, `12 hours`, `3 days` or `2 weeks`."""
    sql: str | None = None
    """A condition in DuckDB's SQL that no row makes false."""
    tolerate: int | str = 0
    """The rows that may break it: a number, a share such as `2%`, or a rate as `12 of 1000`."""
    gate: bool = True
    """Exit with status 3 unless the check holds."""
    name: str = ""
    """What results call it. By default, its claim."""

    @model_validator(mode="after")
    def _makes_one_claim(self) -> Self:
        given = {name for name, value in self if value not in (None, (), "", {})}
        claims = [claim for claim in _CLAIMS if given.intersection(claim.split())]
        if len(claims) != 1:
            raise ValueError(f"give it one of {', '.join(' '.join(_CLAIMS).split())}")
        for claim, companions in _COMPANIONS.items():
            found = given.intersection(companions.split())
            if found and claim not in claims:
                raise ValueError(f"`{min(found)}` goes with `{claim}`")
            if claim in claims and not found - {"key", "when"}:
                raise ValueError(
                    f"`{claim}` needs {companions.removesuffix(' key when').replace(' ', ' or ')}"
                )
        if self.key and len(self.key) != len(self.link):
            raise ValueError("name as many columns in `key` as in `link`")
        list(self.checks(""))
        return self

    def checks(self, dataset: str) -> Iterator[ListedCheck]:
        shared = ListedCheck(
            dataset, Kind.SQL, tolerance=_tolerance(self.tolerate), gate=self.gate, name=self.name
        )

        def each(kind: Kind, columns: tuple[str, ...], **own: Any) -> Iterator[ListedCheck]:
            return (replace(shared, kind=kind, columns=(name,), **own) for name in columns)

        if (self.min_rows, self.max_rows) != (None, None):
            yield replace(shared, kind=Kind.ROWS, min=self.min_rows, max=self.max_rows)
        if self.unique:
            yield replace(shared, kind=Kind.UNIQUE, columns=self.unique)
        if self.link:
            keys, when = self.key or self.link, next((When(*w) for w in self.when.items()), None)
            yield replace(
                shared,
                kind=Kind.LINK,
                columns=self.link,
                parent=self.to,
                parent_columns=keys,
                when=when,
            )
        yield from each(Kind.NOT_NULL, self.not_null)
        if self.values:
            yield from each(Kind.VALUES, self.column, values=self.values)
        if self.max_distinct:
            yield from each(Kind.DISTINCT, self.column, max_distinct=self.max_distinct)
        if self.pattern:
            yield from each(Kind.PATTERN, self.column, pattern=self.pattern)
        if (self.min, self.max) != (None, None):
            yield from each(Kind.RANGE, self.column, min=self.min, max=self.max)
        if self.within:
            yield from each(Kind.FRESH, self.fresh, within=_age(self.within))
        if self.sql:
            yield replace(shared, sql=self.sql)


def as_lines(checks: Iterable[ListedCheck]) -> list[dict[str, Any]]:
    """Learnt checks as the settings hold them. Those that differ only in their column share one."""
    alike: dict[ListedCheck, list[str]] = {}
    for check in checks:
        is_alone = check.kind in (Kind.UNIQUE, Kind.LINK)
        alike.setdefault(check if is_alone else replace(check, columns=()), []).extend(
            check.columns
        )
    return [_line(check, columns) for check, columns in alike.items()]


def _line(check: ListedCheck, columns: list[str]) -> dict[str, Any]:
    names, keys = (c[0] if len(c) == 1 else c for c in (columns, list(check.parent_columns)))
    lines: dict[Kind, dict[str, Any]] = {
        Kind.ROWS: {"min_rows": check.min},
        Kind.UNIQUE: {"unique": names},
        Kind.NOT_NULL: {"not_null": names},
        Kind.LINK: {"link": names, "to": check.parent, "key": None if keys == names else keys},
        Kind.VALUES: {"column": names, "values": list(check.values)},
        Kind.DISTINCT: {"column": names, "max_distinct": check.max_distinct},
        Kind.PATTERN: {"column": names, "pattern": check.pattern},
        Kind.RANGE: {"column": names, "min": check.min, "max": check.max},
        Kind.FRESH: {"fresh": names, "within": counted(check.within.days, "day")},
        Kind.SQL: {"sql": check.sql},
    }
    line = lines[check.kind] | {
        "when": check.when and {check.when.column: list(check.when.values)},
        "tolerate": str(check.tolerance) if check.tolerance else None,
    }
    return {name: value for name, value in line.items() if value is not None}
