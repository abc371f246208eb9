"""The `export` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import VersionOption, command
from leadline.model.errors import SettingsError
from leadline.model.export_formats import FORMATS, find_format

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()


@command(app)
def export(
    workspace: "Workspace",
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(FORMATS)}. By default, the output file's, else json.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file. By default, standard output.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
    domain: Annotated[
        str | None, typer.Option(metavar="NAME", help="In an inventory, only this domain.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="In an inventory, only this group's domains.")
    ] = None,
    version: VersionOption = None,
) -> None:
    """Write the catalog in a form that other tools read."""
    from leadline.cli import terminal

    format = format or _format_of(output)
    if find_format(format).is_binary and not output and sys.stdout.isatty():
        raise SettingsError(f"A terminal cannot show {format}. Name a file with --output.")
    content = workspace.export(format, version, source, output, domain=domain, group=group)
    if output:
        terminal.say(f"Wrote {output}.", stderr=True)
    else:
        sys.stdout.buffer.write(content)


def _format_of(output: Path | None) -> str:
    """The longest ending decides, as `.odcs.yaml` does over `.yaml`."""
    if output is None or not output.suffix:
        return "json"
    given = output.suffix.lower()
    ending = _spelt("".join(output.suffixes[-2:]).lower())
    if fitting := [name for name in FORMATS if ending.endswith(_spelt(FORMATS[name].suffix))]:
        return max(fitting, key=lambda name: len(FORMATS[name].suffix))
    known = ", ".join(dict.fromkeys(format.suffix for format in FORMATS.values()))
    raise SettingsError(f"No format ends in {given}. Use one of {known}, or give --format.")


def _spelt(ending: str) -> str:
    return ending.replace(".yaml", ".yml").replace(".html", ".htm")
