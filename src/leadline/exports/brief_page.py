"""The brief as one page to send around, in HTML or Markdown, or as JSON for a program."""

import re
from collections.abc import Iterator

from leadline.exports import html_report, mermaid
from leadline.model.brief import SourceBrief, TableBrief
from leadline.model.brief_sections import by_role, sections
from leadline.model.diagram import Box, Line, placed
from leadline.model.encoding import indented
from leadline.model.errors import NotFoundError
from leadline.model.wording import number, rough

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_COLOURS = 6


def render(brief: SourceBrief, format: str) -> bytes:
    renderers = {"html": _html, "markdown": _markdown, "json": _json}
    if format not in renderers:
        raise NotFoundError.among("format of a brief", format, renderers)
    return renderers[format](brief).encode()


def _json(brief: SourceBrief) -> str:
    return indented(brief).decode()


def _html(brief: SourceBrief) -> str:
    tables, personal = brief.tables, {found.dataset for found in brief.personal}
    areas = [area for area in brief.areas if {*area.datasets} & {*brief.pictured}][:_COLOURS]
    styles = {id_: f"area{n}" for n, area in enumerate(areas) for id_ in area.datasets}
    boxes = [
        Box(id_, tables[id_].name, _caption(tables[id_]), "", styles.get(id_, ""), id_ in personal)
        for id_ in brief.pictured
    ]
    lines = [Line(child, parent, "", "") for child, parent in brief.links]
    return (
        html_report.templates()
        .get_template("brief.html")
        .render(
            brief=brief,
            sections=sections(brief),
            roles=by_role(brief),
            areas=areas,
            diagram=placed(boxes, lines) if lines else None,
        )
    )


def _markdown(brief: SourceBrief) -> str:
    blocks = [f"# {_text(brief.title)}", _text(" ".join(brief.summary))]
    blocks += ["\n".join(_flowchart(brief))] if brief.links else []
    for section in sections(brief):
        rule = ["--:" if section.is_count(n) else "---" for n in range(len(section.headers))]
        rows = (section.headers, rule, *(map(_text, row) for row in section.rows))
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks += [f"## {section.title}", table if section.rows else section.if_empty]
        blocks += [f"And {section.more:,} more."] if section.more else []
    roles = (
        f"- **{role}**: {', '.join(map(_text, tables))}" for role, tables in by_role(brief).items()
    )
    blocks += ["## Every table's role", "\n".join(roles)] if brief.datasets else []
    return "\n\n".join(blocks) + "\n"


def _flowchart(brief: SourceBrief) -> Iterator[str]:
    tables, nodes = brief.tables, {id_: f"t{n}" for n, id_ in enumerate(brief.pictured)}
    yield from ("```mermaid", "flowchart LR")
    for id_, node in nodes.items():
        label = "<br>".join(map(mermaid.escaped, (tables[id_].name, _caption(tables[id_]))))
        yield f'  {node}["{label}"]'
    yield from (f"  {nodes[child]} --> {nodes[parent]}" for child, parent in brief.links)
    yield "```"


def _caption(table: TableBrief) -> str:
    return f"{table.role}, {rough(table.rows or 0)} row{'s' * (table.rows != 1)}"


def _text(cell: object) -> str:
    """On one line, and with nothing that Markdown takes for syntax or a link."""
    text = number(cell) if cell is None or isinstance(cell, int) else str(cell)
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", re.sub(r"\s", " ", text))
