"""The brief in titled tables, the same in the terminal, on a page and in Markdown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leadline.model.brief import SourceBrief, TableBrief, TableRole
from leadline.model.wording import counted, some


@dataclass(frozen=True)
class NamedPlace:
    """A dataset's name, which a page may link to it or to its column."""

    text: str
    dataset: str
    column: str | None = None

    def __str__(self) -> str:
        return self.text


Cell = str | int | NamedPlace | None


@dataclass(frozen=True)
class BriefSection:
    title: str
    headers: tuple[str, ...]
    rows: Sequence[tuple[Cell, ...]]
    if_empty: str = ""
    """What to say where there is no row. With nothing to say, the section is left out."""
    more: int = 0
    """Rows that did not fit."""

    def is_count(self, place: int) -> bool:
        return any(isinstance(row[place], int) for row in self.rows)

    @property
    def width(self) -> int:
        """In a terminal."""
        texts = [[f"{c:,}" if isinstance(c, int) else str(c or "") for c in r] for r in self.rows]
        return sum(
            _GAP + max(map(len, column)) for column in zip(self.headers, *texts, strict=True)
        )


ON_A_SCREEN = (10, 5, 5, 6, 4)
ON_A_PAGE = (10, 12, 12, 20, 20)
"""The most rows of each section."""
_GAP = 2
"""Before each column in a terminal."""
_NARROWEST_ROW = 12


def sections(
    brief: SourceBrief, limits: Sequence[int] = ON_A_PAGE, width: int | None = None
) -> list[BriefSection]:
    """With a terminal's `width`, each of the tables that matter fits on one line."""
    tables, is_short = brief.tables, limits is ON_A_SCREEN
    important = [tables[id_] for id_ in brief.important]
    first = _important(important, is_short)
    whole = (
        _narrowed(important, width) if width and first.width > width else first,
        _areas(brief, tables, 3 if is_short else 8),
        _personal(brief, tables, 7 if is_short else 12),
        _problems(brief, tables),
        BriefSection("Set aside", ("Table", "Why"), list(_set_aside(brief.datasets, is_short))),
    )
    return [
        replace(each, rows=each.rows[:most], more=max(len(each.rows) - most, 0))
        for each, most in zip(whole, limits, strict=True)
        if each.rows or each.if_empty
    ]


def by_role(brief: SourceBrief) -> dict[TableRole, list[NamedPlace]]:
    """Every dataset, the most important first."""
    found: dict[TableRole, list[NamedPlace]] = {role: [] for role in TableRole}
    for table in brief.datasets:
        found[table.role].append(_named(table))
    return {role: tables for role, tables in found.items() if tables}


def _important(tables: Sequence[TableBrief], is_short: bool) -> BriefSection:
    headers = ("Table", "Role", "Rows", "One row is", "Key", "Period", "Written to", "Description")
    rows = [
        (
            *(_named(t), t.role.value, t.rows, t.one_row),
            "" if is_short else ", ".join(t.key) or "none",
            *(_period(t, is_short), _written(t), "" if is_short else t.description),
        )
        for t in tables
    ]
    return _without_blank_columns(headers, rows)


def _narrowed(tables: Sequence[TableBrief], width: int) -> BriefSection:
    """The period is in years, and ends in `now` where a table is still written to."""

    def with_rows(texts: Sequence[str]) -> BriefSection:
        pairs = zip(tables, texts, strict=True)
        rows = [(_named(t), t.role.value, t.rows, text, _years(t)) for t, text in pairs]
        return _without_blank_columns(("Table", "Role", "Rows", "One row is", "Period"), rows)

    room = max(width - with_rows([""] * len(tables)).width - _GAP, _NARROWEST_ROW)
    texts = (t.one_row if len(t.one_row) <= room else t.one_row.partition(",")[0] for t in tables)
    return with_rows([text if len(text) <= room else f"{text[: room - 1]}…" for text in texts])


def _years(table: TableBrief) -> str:
    first, last = (table.period.first[:4], table.period.last[:4]) if table.period else ("", "")
    return "-".join(dict.fromkeys(filter(None, (first, "now" if table.is_written_to else last))))


def _without_blank_columns(headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> BriefSection:
    told = [n for n in range(len(headers)) if any(row[n] for row in rows)]
    cells = [tuple(row[n] for n in told) for row in rows]
    return BriefSection("The tables that matter", tuple(headers[n] for n in told), cells)


def _period(table: TableBrief, is_short: bool) -> str:
    if not (period := table.period):
        return ""
    span = " to ".join(dict.fromkeys((period.first[:7], period.last[:7])))
    return span if is_short else f"{span}, by {period.column}"


def _written(table: TableBrief) -> str:
    if not table.last_written:
        return ""
    return "still" if table.is_written_to else f"until {table.last_written[:7]}"


def _areas(brief: SourceBrief, tables: dict[str, TableBrief], most: int) -> BriefSection:
    rows = [
        (
            NamedPlace(area.name, area.datasets[0]),
            len(area.datasets),
            area.rows,
            some([tables[id_].name for id_ in area.datasets[2:]], most),
        )
        for area in brief.areas
    ]
    return BriefSection("Subject areas", ("Area", "Tables", "Rows", "Also in it"), rows)


def _personal(brief: SourceBrief, tables: dict[str, TableBrief], most: int) -> BriefSection:
    rows = []
    for found in brief.personal:
        table = tables[found.dataset]
        aside = " (in a table that is set aside)" if table.set_aside else ""
        rows.append((_named(table), table.rows, some(found.domains, most) + aside))
    return BriefSection("Personal data", ("In", "Rows", "Holds"), rows, "None was found.")


def _problems(brief: SourceBrief, tables: dict[str, TableBrief]) -> BriefSection:
    rows = [
        (NamedPlace(f"{tables[p.dataset].name}.{p.columns[0]}", p.dataset, p.columns[0]), p.text)
        for p in brief.problems
    ]
    return BriefSection("The worst problems", ("In", "Problem"), rows, "None was found.")


def _set_aside(tables: Sequence[TableBrief], is_short: bool) -> Iterator[tuple[Cell, ...]]:
    """Those with the same reason share a row, and the largest such group comes first."""
    alike: dict[str, list[TableBrief]] = defaultdict(list)
    for table in tables:
        if table.set_aside:
            alike[table.set_aside].append(table)
    for reason, group in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        if len(group) == 1:
            yield _named(group[0]), reason
        else:
            names = some([table.name for table in group], 2 if is_short else 8)
            yield counted(len(group), "table"), f"{reason}: {names}"


def _named(table: TableBrief) -> NamedPlace:
    return NamedPlace(table.name, table.id)
