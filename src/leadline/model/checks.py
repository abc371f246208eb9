"""What a requested check found: figures, which are stored, and violations, which never are."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from leadline.model.errors import CheckFailedError
from leadline.model.findings import Finding
from leadline.model.listed_checks import ListedKind
from leadline.model.measures import Violation
from leadline.model.records import ShortRepr
from leadline.model.wording import counted, percent

MASK = "***"
"""Stands in a violation for a value of a sensitive column."""
_MOST_NAMED = 5
_CAPTIONS = {
    "inclusion": "Not found",
    "link": "Not found",
    "key": "Repeated",
    "unique": "Repeated",
    "dependency": "With rows that disagree",
    "fresh": "The newest",
}


@dataclass(frozen=True, kw_only=True)
class Figures:
    """One measurement, on all rows. The counts describe `columns`."""

    columns: tuple[str, ...]
    """The subset's, the candidate key's or the determinant's."""
    other_columns: tuple[str, ...] = ()
    """The superset's, or the dependent ones."""
    holds: bool
    strength: float
    rows: int
    null_rows: int = 0
    distinct: int = 0
    violating_rows: int
    distinct_strength: float | None = None
    key_strength: float | None = None
    tolerated_rows: int | None = None

    def in_words(self, kind: str) -> str:
        rows = counted(self.rows, "row")
        if kind == ListedKind.ROWS:
            return f"It has {rows}."
        if kind == ListedKind.FRESH:
            return f"The newest date in {rows} is {'recent' if self.holds else 'too old'}."
        parts = [f"{self.violating_rows:,} of {rows} in violation"]
        if kind not in tuple(ListedKind):
            parts = [f"Strength {percent(self.strength)}", *parts, f"{self.null_rows:,} with nulls"]
        if self.tolerated_rows:
            parts.append(f"{self.tolerated_rows:,} tolerated")
        if kind == "inclusion":
            parts.append(f"{percent(self.distinct_strength)} of distinct values found")
            parts.append(f"superset key strength {percent(self.key_strength)}")
        return f"{', '.join(parts)}."


@dataclass(frozen=True)
class Outcome:
    """What other programs are told of a check or a gate. It holds no data value."""

    dataset: str
    name: str
    holds: bool
    text: str = ""
    gate: bool = True
    ran: bool = True


@dataclass(frozen=True, kw_only=True)
class CheckResult(Finding):
    """A check's figures. A wildcard has one set for each pair that holds."""

    kind = "check"

    name: str = ""
    check: str
    """Its kind: `inclusion`, `key`, `dependency`, a listed check's, or one of a plugin."""
    gate: bool = False
    other_dataset: str | None = None
    figures: tuple[Figures, ...] = ()
    problem: str | None = None
    """Why the check could not run."""
    has_run: bool = field(default=True, repr=False)
    stamp: str = field(default="", repr=False)
    """Stands for a listed check's definition, so that a scan can tell that it is the same."""

    @property
    def holds(self) -> bool:
        return any(figures.holds for figures in self.figures)

    @property
    def verdict(self) -> str:
        if not (self.has_run or self.problem):
            return "not run"
        return "could not run" if self.problem else "holds" if self.holds else "does not hold"

    @property
    def is_listed(self) -> bool:
        """Whether it stands in a dataset's list, of which there may be hundreds."""
        return self.check in tuple(ListedKind)

    @property
    def claim(self) -> str:
        """Its name, without the dataset that a listed check's starts with."""
        return self.name.removeprefix(f"{self.dataset}: ")

    @property
    def summary(self) -> str:
        """Its figures in a sentence, or its problem. Neither holds a data value."""
        return self.problem or " ".join(each.in_words(self.check) for each in self.figures[:1])

    @property
    def outcome(self) -> Outcome:
        return Outcome(
            self.dataset, self.name, self.holds, self.summary, self.gate, not self.problem
        )

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def target(self) -> str | None:
        return self.other_dataset


@dataclass(frozen=True)
class Measurement(ShortRepr):
    """Figures, and the values behind them. A violation has a value for each of `columns`."""

    figures: Figures
    violations: tuple[Violation, ...] = ()
    sensitive: tuple[str, ...] = ()
    """The columns whose values the violations mask, or show only because the user asked."""
    row_columns: tuple[str, ...] = ()
    """Where each violation is one row: its key's columns, and then those that were checked."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.row_columns or self.figures.columns

    def caption(self, kind: str) -> str:
        """What its violations are, for a check of this kind."""
        return "The first rows" if self.row_columns else _CAPTIONS.get(kind, "In violation")

    def counts_rows(self, kind: str) -> bool:
        """Whether a violation is a value, which many rows may hold."""
        return not self.row_columns and kind != ListedKind.FRESH

    def masked(self) -> "Measurement":
        def masked(violation: Violation) -> Violation:
            named = zip(self.columns, violation.values, strict=True)
            values = (MASK if c in self.sensitive and v is not None else v for c, v in named)
            return Violation(tuple(values), violation.rows)

        return replace(self, violations=tuple(map(masked, self.violations)))


@dataclass(frozen=True)
class CheckRun(ShortRepr):
    """A check that has just run: its result, and the violations behind each set of figures."""

    result: CheckResult
    measurements: tuple[Measurement, ...] = ()


@dataclass(frozen=True)
class Learnt(ShortRepr):
    """The checks that were learnt for one dataset."""

    dataset: str
    checks: int = 0
    lines: tuple[dict[str, Any], ...] = ()
    """As they stand in the settings."""
    problem: str | None = None
    """Why none could be learnt."""


def require_gates(results: Iterable[CheckResult]) -> None:
    """Raises `CheckFailedError` unless every gating check ran and holds."""
    failed = [
        f"The {f'check {result.name!r}' if result.name else 'check'} {result.verdict}."
        for result in results
        if result.gate and not result.holds
    ]
    if failed:
        more = [f"And {len(failed) - _MOST_NAMED:,} more."] if len(failed) > _MOST_NAMED else []
        raise CheckFailedError(" ".join([*failed[:_MOST_NAMED], *more]))
