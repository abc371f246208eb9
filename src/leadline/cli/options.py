"""Arguments and options that several commands take."""

from typing import Annotated

import typer

DatasetArgument = Annotated[str, typer.Argument(help="Its id, name, or end of its id.")]
EngineOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="duckdb, spark, or one from the settings.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SourceArgument = Annotated[str, typer.Argument(help="A file, a folder, a URL or a source's name.")]
VersionOption = Annotated[
    int | None, typer.Option("--version", metavar="N", help="An earlier version of the catalog.")
]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
