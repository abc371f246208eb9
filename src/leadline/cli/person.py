"""The `person` commands: find one person everywhere, and erase them from a lake."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, YesFlag, command
from leadline.model.errors import CheckFailedError

if TYPE_CHECKING:
    from leadline.model.people import ErasurePlan, PersonRequest
    from leadline.workspace import Workspace

app = typer.Typer()
person = typer.Typer(no_args_is_help=True, help="Find one person everywhere, or erase them.")
app.add_typer(person, name="person")

ValuesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="VALUE...",
        help="E-mail addresses, phone numbers, ids or names. With none or -, the lines of standard "
        "input.",
    ),
]
DatasetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Start from a row of this dataset.")
]
KeyOption = Annotated[
    list[str] | None, typer.Option(metavar="VALUE", help="That row's key, once for each column.")
]
PickOption = Annotated[
    list[str] | None, typer.Option(metavar="LABEL", help="A match that is this person.")
]
LakeOption = Annotated[
    str, typer.Option("--lake", metavar="LAKE", help="A folder, or an s3:// or az:// URL.")
]


def _request(
    values: list[str] | None, dataset: str | None, key: list[str] | None, pick: list[str] | None
) -> "PersonRequest":
    from leadline.model.people import PersonRequest

    given = [value for value in values or () if value != "-"]
    if "-" in (values or ()) or not (given or dataset or sys.stdin.isatty()):
        given += sys.stdin.read().lstrip("\ufeff").splitlines()
    return PersonRequest(
        values=tuple(given), dataset=dataset, key=tuple(key or ()), pick=tuple(pick or ())
    )


@command(person)
def find(
    workspace: "Workspace",
    values: ValuesArgument = None,
    dataset: DatasetOption = None,
    key: KeyOption = None,
    pick: PickOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write their rows: .xlsx, .json or .html."
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List what the sources hold of one person. It reads them as they are now."""
    from leadline.cli import person_views, terminal

    request = _request(values, dataset, key, pick)
    with terminal.progress_display() as progress:
        found = workspace.people.find(request, output, progress)
    (terminal.print_json if json else person_views.report)(found)
    if output:
        terminal.say(f"Wrote {output}. Read its free text before you send it.", stderr=True)


@command(person)
def erase(
    workspace: "Workspace",
    lake: LakeOption,
    values: ValuesArgument = None,
    dataset: DatasetOption = None,
    key: KeyOption = None,
    pick: PickOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and stop.")] = False,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Erase one person from a lake for good. Sources are only read."""
    from contextlib import redirect_stdout

    from leadline.cli import person_views, terminal

    def confirm(plan: "ErasurePlan") -> None:
        if not (json and yes):
            with redirect_stdout(sys.stderr if json else sys.stdout):
                person_views.plan(plan)
        terminal.confirm(f"Erase this person from {lake}? It cannot be undone.", yes)

    request = _request(values, dataset, key, pick)
    if dry_run:
        plan = workspace.people.plan(request, lake)
        if json:
            terminal.print_json(plan)
        else:
            person_views.plan(plan)
            person_views.statements(plan)
        return
    result = workspace.people.erase(request, lake, confirm)
    if json:
        terminal.print_json(result)
    else:
        person_views.receipt(result.receipt, result.plan)
        person_views.statements(result.plan)
    if result.receipt.remains:
        raise CheckFailedError("The lake still holds traces of the person. See the receipt.")


@command(person)
def receipts(
    workspace: "Workspace",
    lake: LakeOption,
    id: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    json: JsonFlag = False,
) -> None:
    """List a lake's erasures. A receipt holds none of the person's values."""
    from leadline.cli import person_views, terminal
    from leadline.model.errors import NotFoundError

    found = {each.id: each for each in workspace.people.receipts(lake)}
    if id is None:
        (terminal.print_json if json else person_views.receipts)(list(found.values()))
    elif id in found:
        (terminal.print_json if json else person_views.receipt)(found[id])
    else:
        raise NotFoundError.among("receipt", id, found)


@command(person)
def lift(
    workspace: "Workspace",
    lake: LakeOption,
    id: Annotated[str, typer.Argument(help="The id of its receipt.")],
    yes: YesFlag = False,
) -> None:
    """Lift an erasure, so that loads bring the person back."""
    from leadline.cli import terminal

    terminal.confirm(f"Let loads bring back the person of receipt {id}?", yes)
    workspace.people.lift(lake, id)
    terminal.say("Lifted. `leadline load --mode full` brings back all that the sources still have.")
