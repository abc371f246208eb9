"""Turns the rows of a review workbook into decisions, and says which rows it cannot take."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from leadline.catalog.listings import reviewable
from leadline.model.browsing import ReviewItem, SeenFinding
from leadline.model.errors import LeadlineError, SettingsError, StaleError
from leadline.model.findings import Status
from leadline.model.records import ShortRepr
from leadline.model.reports import Report
from leadline.model.wording import with_columns
from leadline.workspace.curation import Curation
from leadline.workspace.policy import AccessPolicy
from leadline.workspace.review_workbook import VERBS, FilledRow, finding_in_words, in_one_line

_VERBS = {verb: verb for verb in VERBS} | {
    "accepted": "accept",
    "yes": "accept",
    "rejected": "reject",
    "no": "reject",
    "replaced": "replace",
}


@dataclass(frozen=True)
class RowChange(ShortRepr):
    place: str
    """The sheet and the row."""
    dataset: str
    columns: tuple[str, ...]
    change: str


@dataclass(frozen=True)
class RowProblem(ShortRepr):
    place: str
    stale: bool
    """The catalog has changed since the export. Otherwise the row cannot be used as it is."""
    message: str


@dataclass(frozen=True)
class Imported(ShortRepr):
    changes: list[RowChange]
    problems: list[RowProblem]
    """Nothing of these rows is saved."""
    version: int | None = None
    """That of the catalog which the import made, if it saved anything."""


@dataclass(frozen=True)
class _Answer:
    """One thing that a row asks for: a decision on an item, a description or an owner."""

    dataset: str
    columns: tuple[str, ...]
    about: ReviewItem | str
    text: str
    instead: str = ""

    @property
    def subject(self) -> object:
        return self.dataset, self.columns, self.about


class Importer:
    def __init__(self, policy: AccessPolicy, curation: Curation) -> None:
        self._curation = curation
        self._ids = {in_one_line(id_): id_ for id_ in policy.dataset_names()}

    def run(self, rows: Sequence[FilledRow], save: bool) -> Imported:
        named = {in_one_line(line) for row in rows for line in row.dataset.splitlines()}
        ids = [self._ids[name] for name in named & self._ids.keys()]
        with self._curation.remembering(ids) as self._report:
            return self._import(rows, save)

    def _import(self, rows: Sequence[FilledRow], save: bool) -> Imported:
        answers: dict[FilledRow, list[_Answer]] = {}
        errors: dict[FilledRow, LeadlineError] = {}
        for row in rows:
            try:
                answers[row] = list(self._answers(row))
            except LeadlineError as error:
                errors[row] = error
        errors |= _contradictions(answers)
        changes: dict[object, RowChange] = {}
        with self._curation.together(save) as batch:
            for row in (row for row in answers if row not in errors):
                try:
                    with self._curation.together():
                        done = {a.subject: self._apply(a, row) for a in answers[row]}
                    changes |= {k: c for k, c in done.items() if c and k not in changes}
                except LeadlineError as error:
                    errors[row] = error
        order = {row.place: number for number, row in enumerate(rows)}
        problems = (
            RowProblem(row.place, isinstance(errors[row], StaleError), str(errors[row]))
            for row in rows
            if row in errors
        )
        listed = sorted(changes.values(), key=lambda change: order[change.place])
        return Imported(listed, list(problems), batch.version)

    def _answers(self, row: FilledRow) -> Iterator[_Answer]:
        if row.has_error:
            raise SettingsError("A cell holds a formula's error. Type its text instead.")
        verb, instead = _verb(row), row.instead.strip()
        for report, columns in self._places(row):
            if verb:
                item = _item(report, columns, row.finding)
                yield _Answer(report.id, item.columns, item, verb, instead)
            for name, typed in row.edits.items():
                yield _Answer(report.id, _column(report, columns), name, typed.strip())

    def _places(self, row: FilledRow) -> Iterator[tuple[Report, str]]:
        datasets, columns = (
            [in_one_line(line) for line in cell.strip().splitlines()]
            for cell in (row.dataset, row.columns)
        )
        if not datasets or len(datasets) != len(columns or datasets):
            raise SettingsError("`dataset` and `columns` must have a line for each finding.")
        for name, own in zip(datasets, columns or [""] * len(datasets), strict=True):
            if name not in self._ids:
                raise StaleError(f"There is no dataset {name!r}, or you may not see it.")
            yield self._report(self._ids[name]), own

    def _apply(self, answer: _Answer, row: FilledRow) -> RowChange | None:
        """None where the catalog says so already."""
        with self._curation.together() as batch:
            before = len(batch.steps)
            if isinstance(answer.about, ReviewItem):
                verb: Any = answer.text
                seen = SeenFinding.of(answer.about, _status(row))
                self._curation.decide(verb, [seen], answer.instead)
                change = f"{verb.capitalize()}: {finding_in_words(answer.about)}"
                change += f", with {answer.instead}" if answer.instead else ""
            else:
                typed = {"text" if answer.about == "description" else "owner": answer.text}
                shown = self._shown(answer, getattr(row, f"exported_{answer.about}"))
                column = next(iter(answer.columns), None)
                try:
                    self._curation.describe(answer.dataset, column, shown=shown, **typed)
                except SettingsError:
                    raise StaleError(f"Its {answer.about} has changed since the export.") from None
                change = f"{answer.about.capitalize()}: {answer.text or '(removed)'}"
            is_news = len(batch.steps) > before
        return RowChange(row.place, answer.dataset, answer.columns, change) if is_news else None

    def _shown(self, answer: _Answer, exported: str) -> dict[str, str]:
        """A spreadsheet may have changed the spaces in what was exported."""
        current = self._curation.written(answer.dataset, next(iter(answer.columns), None))
        name = str(answer.about)
        is_same = in_one_line(current[name]) == in_one_line(exported)
        return {name: current[name] if is_same else exported}


def _verb(row: FilledRow) -> str | None:
    typed = in_one_line(row.decision)
    verb = _VERBS.get(typed.casefold())
    if typed and not verb:
        raise SettingsError(f"{typed!r} is no decision. Choose one of {', '.join(VERBS)}.")
    if row.instead and verb in ("accept", "undo"):
        raise SettingsError(f"It says both {verb} and what is right instead. Clear one of them.")
    return "replace" if row.instead else verb


def _status(row: FilledRow) -> Status:
    """Without its column, a row overrules no decision."""
    known = {status.value: status for status in Status}
    return known.get(in_one_line(row.status).casefold(), Status.INFERRED)


def _item(report: Report, columns: str, finding: str) -> ReviewItem:
    def claim(text: str) -> str:
        return in_one_line(text).replace("contains ", "holds ", 1)  # A rescan may change which.

    here = (
        ReviewItem.of(f) for f in reviewable(report) if in_one_line(", ".join(f.columns)) == columns
    )
    found = [item for item in here if claim(finding_in_words(item)) == claim(finding)]
    if not finding.strip():
        raise SettingsError("It has a decision, but no finding.")
    if not found:
        place = with_columns(report.id, [columns] if columns else [])
        raise StaleError(f"{place} no longer has the finding {in_one_line(finding)!r}.")
    if found[1:]:
        raise SettingsError("Two columns' names differ only in spaces. Decide in the catalog.")
    return found[0]


def _column(report: Report, listed: str) -> tuple[str, ...]:
    names = [name for name in report.dataset.column_names if in_one_line(name) == listed]
    if not listed:
        return ()
    if not names and ", " not in listed:
        raise StaleError(f"{report.id} has no column {listed!r}.")
    if len(names) != 1:
        raise SettingsError("A description belongs to one column, and this row names several.")
    return (names[0],)


def _contradictions(answers: dict[FilledRow, list[_Answer]]) -> dict[FilledRow, LeadlineError]:
    """Rows may have been sorted, so the later of two has no more right than the earlier."""
    asked: dict[object, list[tuple[FilledRow, _Answer]]] = defaultdict(list)
    for row, own in answers.items():
        for answer in own:
            asked[answer.subject].append((row, answer))
    return {
        row: SettingsError(f"It contradicts {other.place}.")
        for alike in asked.values()
        for row, answer in alike
        for other, theirs in alike
        if answer != theirs
    }
