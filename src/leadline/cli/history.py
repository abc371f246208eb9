"""Commands for runs, versions and sources."""

from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, JunitOption, YesFlag, command
from leadline.cli.places import place
from leadline.model.errors import CheckFailedError, NotFoundError, SettingsError
from leadline.model.runs import Run, RunState
from leadline.model.versions import COUNT_SHIFT, NULL_SHIFT, DifferenceKind
from leadline.model.wording import counted, when

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()
sources_app = typer.Typer(no_args_is_help=True, help="List, purge and delete sources.")
app.add_typer(sources_app, name="sources")

_GATES = ("any", *map(str, DifferenceKind))

SourceName = Annotated[str, typer.Argument(help="The source's name.")]


@command(app)
def runs(
    workspace: "Workspace",
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 20,
    json: JsonFlag = False,
) -> None:
    """List the latest scans, with the progress of those that are running."""
    from leadline.cli import terminal

    found = workspace.history.runs(limit)
    if json:
        return terminal.print_json(found)
    headers = ("Run", "Started", "Seconds", "State", "Sources", "Version", "Failures", "Found")
    return terminal.table(headers, map(_run_row, found), "No scan has run.", sparse=True)


@command(app)
def cancel(
    workspace: "Workspace",
    run: Annotated[int | None, typer.Argument(help="Its number. By default, the newest.")] = None,
) -> None:
    """Stop a running scan. What it has finished stays."""
    running = (r.number for r in workspace.history.runs() if r.state is RunState.RUNNING)
    if (number := run or next(running, None)) is None:
        raise NotFoundError("No scan is running.")
    workspace.history.cancel(number)
    print(f"Asked run {number} to stop.")


@command(app)
def versions(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List the catalog's versions."""
    from leadline.cli import terminal

    found = workspace.history.versions()
    if json:
        return terminal.print_json(found)
    rows = ((version.number, when(version.made_at), version.reason) for version in found)
    return terminal.table(("Version", "When", "Made by"), rows)


@command(app)
def diff(
    workspace: "Workspace",
    old: Annotated[
        int | None, typer.Argument(help="A version. By default, that of the scan before the last.")
    ] = None,
    new: Annotated[int | None, typer.Argument(help="A version. By default, the latest.")] = None,
    fail_on: Annotated[
        str | None,
        typer.Option(metavar="KIND,...", help=f"Exit with 3 for: {', '.join(_GATES)}."),
    ] = None,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Let --fail-on compare with the latest version from now."),
    ] = False,
    junit: JunitOption = None,
    null_shift: Annotated[
        float, typer.Option(min=0, max=1, help="The least change in a column's share of nulls.")
    ] = NULL_SHIFT,
    count_shift: Annotated[
        float, typer.Option(min=0, help="The least change in rows, as a share of the old count.")
    ] = COUNT_SHIFT,
    json: JsonFlag = False,
) -> None:
    """Compare two versions: schemas, personal data, keys, orphans, nulls and counts."""
    from leadline.cli import terminal

    gated = [kind.strip() for kind in fail_on.split(",")] if fail_on else []
    gates = workspace.gates
    if accept:
        if gated or old is not None:
            raise SettingsError("--accept takes no versions and no --fail-on: it accepts all.")
        failing, version = list(gates.failing()), gates.accept()
        if json:
            return terminal.print_json({"version": version, "accepted": failing})
        cleared = f" That clears the failure for {', '.join(failing)}." if failing else ""
        return terminal.say(f"Accepted version {version}.{cleared}")
    found = gates.compare(gated, old, new, null_shift=null_shift, count_shift=count_shift)
    if json:
        terminal.print_json(found.differences)
    elif found.differences:
        rows = ((d.kind, place(d.dataset), ", ".join(d.columns), d.text) for d in found.differences)
        terminal.table(("Kind", "Dataset", "Column", "Difference"), rows)
        terminal.say(found.scope, "dim")
    else:
        terminal.say(f"No differences. {found.scope}")
        terminal.say("Values are not compared. `leadline check --learn` writes checks for them.")
    if new is None and any(run.failures for run in workspace.history.runs(1)):
        warning = "The last scan had failures, so what it could not read may have changed unseen."
        terminal.say(warning, "yellow", stderr=True)
    if junit:
        gates.as_junit(found, junit)
    if found.failing:
        way_out = " Mend them, or run `leadline diff --accept`." if old is None else ""
        raise CheckFailedError(f"Failing for {counted(len(found.failing), 'difference')}.{way_out}")
    return None


@command(sources_app, "list")
def list_sources(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List the sources that were scanned."""
    from leadline.cli import terminal

    found = workspace.sources()
    if json:
        return terminal.print_json(found)
    rows = ((source.name, source.location) for source in found)
    return terminal.table(("Source", "Location"), rows, "No source has been scanned.")


@command(sources_app)
def purge(workspace: "Workspace", name: SourceName, yes: YesFlag = False) -> None:
    """Erase all that was found in a source, from every version. Decisions stay."""
    from leadline.cli.terminal import confirm, say

    workspace.source(name)
    confirm(f"Erase all that was found in {name}?", yes)
    workspace.history.purge_source(name)
    say(f"Purged {name}.")


@command(sources_app)
def delete(workspace: "Workspace", name: SourceName, yes: YesFlag = False) -> None:
    """Purge a source, and forget it and the decisions on it."""
    from leadline.cli.terminal import confirm, say

    workspace.source(name)
    confirm(f"Forget {name}, with all decisions on it?", yes)
    workspace.history.delete_source(name)
    say(f"Deleted {name}.")
    if name in workspace.settings.sources:
        say(f"Take it out of {workspace.config} too, or the next scan brings it back.")


def _run_row(run: Run) -> tuple[object, ...]:
    progress, state = run.progress, str(run.state)
    if run.state is RunState.RUNNING:
        done = f" ({progress.done:,} of {progress.total:,})" if progress.total else ""
        state += f": {progress.activity}{done}"
    found = " · ".join(f"{label}: {count:,}" for label, count in progress.counts.items() if count)
    facts = (run.number, when(run.started_at), f"{run.seconds:.1f}", state, ", ".join(run.sources))
    return (*facts, run.version, len(run.failures) or None, found)
