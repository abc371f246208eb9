"""An entity-relationship diagram in Mermaid. Declared links are solid, and the others dashed."""

import re
from collections.abc import Iterator, Sequence

from leadline.exports import outline
from leadline.model.findings import Status
from leadline.model.keys import Relationship
from leadline.model.reports import Report

_LONGEST_TEXT = 50_000
"""Mermaid's default `maxTextSize`, past which it draws nothing."""
_SYNTAX = re.compile(r"[^\w ,./()-]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |^\W|\.(?= )", re.I)


def render(reports: Sequence[Report]) -> bytes:
    known = outline.schema_tables(reports)
    whole = "\n".join(_diagram(known, all_columns=True))
    fitting = whole if len(whole) < _LONGEST_TEXT else "\n".join(_diagram(known, all_columns=False))
    return f"{fitting}\n".encode()


def _diagram(known: outline.Tables, all_columns: bool) -> Iterator[str]:
    nodes = {id_: f"t{number}" for number, id_ in enumerate(known, 1)}
    links = {id_: outline.links(report, known) for id_, report in known.items()}
    firm = outline.firm_keys(known)
    yield "erDiagram"
    for id_, label in outline.labels(known).items():
        title = "<br>".join(map(escaped, (label, *outline.stewardship(known[id_]))))
        yield f'  {nodes[id_]}["{title}"] {{'
        yield from _attributes(known[id_], links[id_], firm[id_], all_columns)
        yield "  }"
    for id_, report in known.items():
        for link in links[id_]:
            label = escaped(", ".join(link.columns) + (f" where {link.when}" if link.when else ""))
            yield f'  {nodes[link.parent]} {_line(link, report)} {nodes[id_]} : "{label}"'


def _attributes(
    report: Report, links: list[Relationship], firm: list[tuple[str, ...]], all_columns: bool
) -> Iterator[str]:
    marked = {
        "PK": set(report.primary_key or ()),
        "FK": {name for link in links for name in link.columns},
        "UK": {key[0] for key in firm if len(key) == 1 and key != report.primary_key},
    }
    for name in report.dataset.column_names:
        marks = ", ".join(mark for mark, names in marked.items() if name in names)
        word = _word(name)
        remarks = [name] * (word != name) + outline.stewardship(report, name)
        comment = f'"{escaped(" ".join(remarks))}"' if remarks else ""
        if marks or all_columns:
            yield "    " + " ".join(filter(None, (report.type_of(name), word, marks, comment)))


def _line(link: Relationship, child: Report) -> str:
    is_filled = all(outline.is_filled(child, name) for name in link.columns)
    always = link.inclusion == 1 and is_filled and not link.when
    children, parents = outline.ends(link)
    parent_end = ("|" if parents == "one" else "}") + ("|" if always else "o")
    child_end = "o|" if children == "one" else "o{"
    return parent_end + ("--" if link.status is Status.DECLARED else "..") + child_end


def _word(name: str) -> str:
    """Not taken for a key's mark, nor for Markdown's _italics_."""
    word = outline.word(name).rstrip("_") or "_"
    return re.sub("^(?=[pfu]k(?![A-Za-z0-9_]))", "_", word, flags=re.I)


def escaped(text: str) -> str:
    """Writes as an entity code whatever Mermaid, Markdown or HTML could take for syntax."""
    return _SYNTAX.sub(lambda found: f"#{ord(found[0])};", text)
