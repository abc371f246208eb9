"""The `brief` and `problems` commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, command
from leadline.cli.places import place
from leadline.model.errors import SettingsError

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()

_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json"}
_HINTS = {"The worst problems": ", which `leadline problems` lists"}

OptionalSource = Annotated[
    str | None, typer.Argument(help="A scanned source. By default, all of them together.")
]


@command(app)
def brief(
    workspace: "Workspace",
    source: OptionalSource = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write a page with a picture: FILE.html or FILE.md."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Tell what a database is: the tables that matter, its areas, personal data and problems."""
    from leadline.cli import terminal
    from leadline.model.brief_sections import ON_A_SCREEN, sections

    if output:
        if (format := "json" if json else _FORMATS.get(output.suffix.lower())) is None:
            raise SettingsError(f"The name of {output} must end in .html, .md or .json.")
        workspace.brief_page(source, format, output)
        terminal.say(f"Wrote {output}.", stderr=True)
        return
    if json:
        sys.stdout.buffer.write(workspace.brief_page(source, "json"))
        return
    found = workspace.brief(source)
    terminal.say(found.title, "bold")
    for sentence in found.summary:
        terminal.say(sentence)
    for section in sections(found, ON_A_SCREEN, terminal.console().width):
        more = f" (and {section.more:,} more{_HINTS.get(section.title, '')})" * bool(section.more)
        terminal.heading(section.title + more)
        terminal.table(section.headers, section.rows, f"  {section.if_empty}")


@command(app)
def problems(
    workspace: "Workspace",
    source: OptionalSource = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="Only this dataset.")] = None,
    json: JsonFlag = False,
) -> None:
    """List the rows that are probably wrong, the worst first."""
    from leadline.cli import terminal

    found = workspace.problems(source, dataset)
    if json:
        terminal.print_json(list(found))
    else:
        rows = [(place(p.dataset), ", ".join(p.columns), p.text) for p in found]
        terminal.table(("Dataset", "Column", "Problem"), rows, "No problem was found.")
