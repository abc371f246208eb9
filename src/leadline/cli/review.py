"""The `review` commands: the questions, and the workbook in which others answer them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, YesFlag, command
from leadline.cli.curate import ByOption
from leadline.cli.places import Places, place
from leadline.model.wording import counted

if TYPE_CHECKING:
    from leadline.workspace import Workspace
    from leadline.workspace.review_import import Imported

app = typer.Typer()
review_app = typer.Typer(no_args_is_help=True, help="List the open questions, or send them round.")
app.add_typer(review_app, name="review")

SourceOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")]
OwnerOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only what they own.")]


@command(review_app, "list")
def list_questions(
    workspace: "Workspace",
    source: SourceOption = None,
    owner: OwnerOption = None,
    json: JsonFlag = False,
) -> None:
    """List what is uncertain and matters, the most consequential first."""
    from leadline.cli import terminal

    questions = workspace.review.questions(source, owner)
    if json:
        return terminal.print_json(questions)
    rows = (
        (number, each.text, Places([(i.dataset, i.columns) for i in each.items]))
        for number, each in enumerate(questions, 1)
    )
    terminal.table(("", "Question", "About"), rows, "No question is open.")
    if questions:
        hint = "Answer in `leadline serve`, with `leadline accept` and `reject`, or in a workbook."
        terminal.say(hint, "dim", stderr=True)
    return None


@command(review_app)
def export(
    workspace: "Workspace",
    output: Annotated[Path, typer.Option("--output", "-o", help="The .xlsx file to write.")],
    all: Annotated[
        bool, typer.Option("--all", help="Every finding in a row of its own, decided ones too.")
    ] = False,
    source: SourceOption = None,
    owner: OwnerOption = None,
) -> None:
    """Write the questions to a workbook, with room for descriptions."""
    from leadline.cli import terminal

    workspace.review.export_workbook(output, all, source, owner)
    terminal.say(f"Wrote {output}. `leadline review import` reads the answers.", stderr=True)


@command(review_app, "import")
def import_workbook(
    workspace: "Workspace",
    file: Annotated[Path, typer.Argument(help="The workbook, filled in.")],
    by: ByOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Save a workbook's decisions and descriptions. At a terminal it shows them, and asks first."""
    from leadline.cli import terminal

    rows = workspace.review.read_workbook(file)
    asks = sys.stdin.isatty() and not (yes or dry_run or json)
    result = workspace.review.import_rows(rows, by, dry_run or asks)
    if json:
        terminal.print_json(result)
    else:
        _show(result)
    if asks and result.changes:
        terminal.confirm(f"Save {counted(len(result.changes), 'change')}?", yes)
        result = workspace.review.import_rows(rows, by)
    saved = "Would save" if dry_run else "Saved"
    left_out = f" Left out {counted(len(result.problems), 'row')}." if result.problems else ""
    terminal.say(f"{saved} {counted(len(result.changes), 'change')}.{left_out}", stderr=True)
    if result.version:
        terminal.say(f"`leadline review undo {result.version}` takes them back.", "dim", True)
    if result.problems:
        raise typer.Exit(1)


@command(review_app)
def undo(
    workspace: "Workspace",
    version: Annotated[int, typer.Argument(help="The version that the import or decision made.")],
    by: ByOption = None,
) -> None:
    """Take back all that an import saved, but for what has been changed again since."""
    print(f"Took back {counted(workspace.curation(by).undo_version(version), 'change')}.")


def _show(result: "Imported") -> None:
    from leadline.cli import terminal

    if result.changes:
        rows = ((c.place, place(c.dataset, c.columns), c.change) for c in result.changes)
        terminal.table(("Row", "Of", "Change"), rows)
    for problem in result.problems:
        verdict = "is stale" if problem.stale else "cannot be used"
        terminal.say(f"{problem.place} {verdict}. {problem.message}", stderr=True)
