"""Answers as short plain text, since an assistant pays for each word that it reads."""

import json
from collections.abc import Iterable, Iterator, Sequence

from leadline.model.brief import ColumnMeaning, Problem, SourceBrief
from leadline.model.brief_sections import ON_A_SCREEN, sections
from leadline.model.browsing import Hit
from leadline.model.joins import JoinPath
from leadline.model.keys import Relationship, UniqueKey
from leadline.model.profiles import Profile, ValueSummary
from leadline.model.reports import Report
from leadline.model.wording import counted, percent, some
from leadline.workspace.lake_tables import QueryResult

MOST_LINES = 25
_MOST_ROWS = _MOST_COLUMNS = 50
_FEW = 5
_LONGEST_CELL, _LONGEST_ANSWER = 200, 12_000


def fitted(answer: str) -> str:
    """Short enough, and without the lone surrogates that UTF-8 cannot carry."""
    if len(answer) > _LONGEST_ANSWER:
        answer = f"{answer[:_LONGEST_ANSWER]}\n(Cut off here. Ask for less.)"
    return answer.encode(errors="replace").decode()


def brief(found: SourceBrief, lakes: Sequence[str]) -> str:
    lines = [f"{found.title}: {' '.join(found.summary)}"]
    for section in sections(found, ON_A_SCREEN):
        table = (_row(row) for row in (section.headers, *section.rows))
        lines += ["", f"{section.title}:", *(table if section.rows else [section.if_empty])]
        lines += [f"and {section.more:,} more"] * bool(section.more)
    return "\n".join([*lines, "", f"Lakes that can be queried: {', '.join(lakes) or 'none'}."])


def hits(found: Sequence[Hit]) -> str:
    lines = [
        _parts(hit.dataset, hit.column, ", ".join(hit.labels), hit.description, between=" | ")
        for hit in found[:MOST_LINES]
    ]
    more = ["There are more. Add a word."] * (len(found) > MOST_LINES)
    return "\n".join(lines + more) or "Nothing found."


def dataset(report: Report, references: Sequence[Relationship]) -> str:
    names = report.dataset.column_names
    size = None if report.rows is None else counted(report.rows, "row")
    unique = ["+".join(k.columns) for k in report.all(UniqueKey) if k.columns != report.primary_key]
    lines = [
        f"{report.id}: {_parts(report.dataset.kind, size)}",
        _described(report, None),
        *_first(report.notes(), _FEW),
        "It could not be read." * bool(report.dataset.error),
        report.primary_key and f"Primary key: {'+'.join(report.primary_key)}",
        unique and f"Also unique: {some(unique, _FEW)}",
        *_first([f"Refers by {_link(link)}" for link in report.all(Relationship)]),
        references
        and "Referred to by "
        + some([f"{k.dataset} ({', '.join(k.columns)})" for k in references], MOST_LINES),
        names and "Columns:",
        *(_column_line(report, name, _FEW) for name in names[:_MOST_COLUMNS]),
        names[_MOST_COLUMNS:] and f"And {some(names[_MOST_COLUMNS:], 4 * _MOST_COLUMNS)}",
    ]
    return "\n".join(str(line) for line in lines if line)


def column(report: Report, name: str, meaning: ColumnMeaning) -> str:
    profile = report.one(Profile, name)
    patterns = [f"{p.label} {percent(p.share)}" for p in profile.patterns] if profile else []
    codes = [f"{_value(each.code)} = {_value(each.label)}" for each in meaning.codes]
    fields = [each.name for each in report.fields(name)]
    lines = [
        f"{report.id}, {_column_line(report, name, MOST_LINES)}",
        patterns and not report.is_sensitive(name) and f"Patterns: {some(patterns, _FEW)}",
        fields and f"Fields: {some(fields, MOST_LINES)}",
        codes and f"Codes, from {meaning.lookup}: {some(codes, MOST_LINES)}",
        *meaning.rules,
        *(f"Refers by {_link(k)}" for k in report.all(Relationship) if name in k.columns),
        *report.notes(name),
    ]
    return "\n".join(str(line) for line in lines if line)


def joins(paths: Sequence[JoinPath]) -> str:
    best, *others = paths
    lines = [*(step.text for step in best.steps), *best.warnings, best.runs_on]
    lines += [f"```sql\n-- {best.dialect or 'standard SQL'}\n{best.sql}\n```"]
    lines += ["Other ways, which `via` chooses:"] * bool(others)
    lines += (f"- {'; '.join(step.text for step in path.steps)}" for path in others)
    return "\n".join(lines)


def problems(found: Sequence[Problem]) -> str:
    lines = [f"{each.dataset} ({', '.join(each.columns)}): {each.text}" for each in found]
    return "\n".join(_first(lines)) or "None was found."


def rows(result: QueryResult) -> str:
    lines = [_row(result.columns), *(_row(map(_value, row)) for row in result.rows[:_MOST_ROWS])]
    if result.is_cut or result.rows[_MOST_ROWS:]:
        lines.append("There are more rows.")
    lines += ["No rows."] * (not result.rows)
    if result.withheld:
        lines.append(f"Withheld columns: {', '.join(result.withheld)}.")
    if result.masked:
        lines.append(
            f"Texts in {', '.join(result.masked)} that nothing explains were replaced by "
            "`masked:...` before the query ran. They still join and group, but match no filter."
        )
    return "\n".join(lines)


def _column_line(report: Report, name: str, most: int) -> str:
    [found] = (each for each in report.columns if each.name == name)
    figures = _parts(
        found.type,
        found.nulls and counted(found.nulls, "null"),
        found.distinct and f"{found.distinct:,} distinct",
        *found.domains,
        "sensitive" * found.sensitive,
        *report.terms(name),
    )
    values = _values(report, name, most)
    return f"{name}: {_parts(figures, values, _described(report, name), between='; ')}"


def _values(report: Report, name: str, most: int) -> str:
    summary, kind = report.one(ValueSummary, name), report.type_of(name)
    if summary is None:
        return ""
    is_ranged = (kind.is_number or kind.is_temporal) and summary.min is not None
    common = [f"{_value(value)} ({rows:,})" for value, rows in summary.top if rows > 1]
    shows_common = most > _FEW or not is_ranged
    return _parts(
        is_ranged and f"{summary.min} to {summary.max}",
        shows_common and common and f"often {', '.join(common[:most])}",
    )


def _described(report: Report, name: str | None) -> str:
    return " ".join((report.description(name) or report.comment(name)).split())


def _link(link: Relationship) -> str:
    return _parts(
        f"{', '.join(link.columns)} to {link.parent} ({', '.join(link.parent_columns)})",
        link.when and f"where {link.when}",
        link.status,
        link.orphans and counted(link.orphans, "orphan"),
    )


def _first(lines: Sequence[str], most: int = MOST_LINES) -> Iterator[str]:
    yield from lines[:most]
    yield from [f"and {len(lines) - most:,} more"] * (len(lines) > most)


def _parts(*parts: object, between: str = ", ") -> str:
    return between.join(str(part) for part in parts if part)


def _row(cells: Iterable[object]) -> str:
    return " | ".join("" if cell is None else str(cell) for cell in cells)


def _value(value: object) -> str:
    """As JSON, so that a text cannot pass for a part of the answer."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
