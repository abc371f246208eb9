"""The `search` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, command
from leadline.cli.places import place
from leadline.model.datasets import source_of
from leadline.model.domains import SENSITIVE

if TYPE_CHECKING:
    from leadline.model.browsing import Hit
    from leadline.workspace import Workspace

app = typer.Typer()


@command(app)
def search(
    workspace: "Workspace",
    words: Annotated[list[str] | None, typer.Argument(help="Words, or their beginnings.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Only in this source.")] = None,
    domain: Annotated[str | None, typer.Option(help="Only what holds this domain.")] = None,
    personal: Annotated[bool, typer.Option("--personal", help="Only personal data.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="The most hits to list.")] = 50,
    json: JsonFlag = False,
) -> None:
    """Find datasets and columns by name, description, owner, term or domain."""
    from leadline.cli import terminal
    from leadline.model.browsing import SearchFilter

    for name in source or ():
        workspace.source(name)
    only = SearchFilter(sources=source, domain=domain, sensitive=personal or None)
    hits = workspace.search(" ".join(words or ()), only, limit + 1)
    if json:
        terminal.print_json(hits[:limit])
    elif not hits:
        if domain and domain != SENSITIVE:
            workspace.domains.get(domain)  # A misspelt one gets the nearest.
        terminal.say("Nothing found.")
    else:
        headers = ("Dataset", "Column", "Holds", "Description", "Owner", "Copied to")
        terminal.table(headers, map(_row, hits[:limit]), sparse=True)
    if len(hits) > limit:
        terminal.say("There are more. Add a word, or raise --limit.", "dim", stderr=True)


def _row(hit: "Hit") -> tuple[object, ...]:
    lakes = ", ".join(dict.fromkeys(map(source_of, hit.copies)))
    return place(hit.dataset), hit.column, ", ".join(hit.labels), hit.description, hit.owner, lakes
