"""The `domains` commands."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from leadline.cli.commands import JsonFlag, command

if TYPE_CHECKING:
    from leadline import NamedDomain
    from leadline.workspace import Workspace

app = typer.Typer()
domains = typer.Typer(no_args_is_help=True, help="List, show, try, create and delete data domains.")
app.add_typer(domains, name="domains")

Name = Annotated[str, typer.Argument(help="The domain's name.")]


def _many(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} Repeat for more.")


@command(domains, "list")
def list_domains(
    workspace: "Workspace",
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Only this group's.")] = None,
    json: JsonFlag = False,
) -> None:
    """List the domains that a scan looks for."""
    from leadline.cli import terminal

    entries = workspace.domains.all(group)
    if json:
        terminal.print_json([_as_json(entry) for entry in entries])
        return
    rows = (
        [e.name, e.domain.label, "yes" if e.domain.is_sensitive else "", ", ".join(e.domain.groups)]
        for e in entries
    )
    terminal.table(["Domain", "Its values are", "Sensitive", "Groups"], rows)


@command(domains)
def show(workspace: "Workspace", name: Name, json: JsonFlag = False) -> None:
    """Show a domain's definition, in the form that the settings take."""
    from leadline.cli import terminal

    entry = workspace.domains.get(name)
    if json:
        terminal.print_json(_as_json(entry))
    else:
        _print_definition(entry)


@command(domains, "try")
def try_out(
    workspace: "Workspace",
    name: Name,
    values: Annotated[list[str] | None, typer.Argument(help="Values to try it on.")] = None,
    dataset: Annotated[
        str | None, typer.Option("--on", metavar="DATASET", help="Try it on a dataset's columns.")
    ] = None,
    columns: Annotated[list[str] | None, _many("--column", "NAME", "Only this column.")] = None,
    json: JsonFlag = False,
) -> None:
    """Try a domain on some values, or on a dataset. Nothing is stored."""
    from leadline.cli import terminal

    if bool(values) == bool(dataset):
        raise typer.BadParameter("Give either some values or --on DATASET.")
    if not dataset:
        tried = workspace.domains.try_values(name, values or ())
        said = ("conforms" if t.conforms else "contains one" if t.contains else "no" for t in tried)
        lines = [[trial.value, verdict] for trial, verdict in zip(tried, said, strict=True)]
        terminal.print_json(tried) if json else terminal.table(["Value", name], lines)
        return
    trials = workspace.domains.try_dataset(name, dataset, columns or ())
    rows = (
        [t.column, t.conforming_rows, t.filled_rows]
        + ([t.found.match, "; ".join(t.found.evidence)] if t.found else ["no", ""])
        for t in trials
    )
    headers = ["Column", "Conforming", "Of", "Match", "Evidence"]
    terminal.print_json(trials) if json else terminal.table(headers, rows)


@command(domains)
def create(
    workspace: "Workspace",
    name: Name,
    like: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="DATASET COLUMN", help="Learn its rules from an example column."),
    ] = None,
    pattern: Annotated[str | None, typer.Option(help="A regular expression for a value.")] = None,
    values: Annotated[list[str] | None, _many("--value", "TEXT", "A value that it has.")] = None,
    checksum: Annotated[str | None, typer.Option(help="Such as luhn, iban or nl.bsn.")] = None,
    names: Annotated[list[str] | None, _many("--column-name", "WORDS", "A column name.")] = None,
    all_of: Annotated[list[str] | None, _many("--all-of", "DOMAIN", "A part, with AND.")] = None,
    any_of: Annotated[list[str] | None, _many("--any-of", "DOMAIN", "A part, with OR.")] = None,
    groups: Annotated[list[str] | None, _many("--group", "NAME", "A group it is in.")] = None,
    sensitive: Annotated[
        bool | None, typer.Option(help="Whether to keep its values out of the catalog.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="What its values are, in the plural.")] = None,
    min_percent: Annotated[float | None, typer.Option(help="The share that must conform.")] = None,
    min_rows: Annotated[int | None, typer.Option(help="The rows that must conform.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace one of this name.")] = False,
) -> None:
    """Add a domain to the settings file."""
    from leadline.cli import terminal

    library = workspace.domains
    rules = {"label": label, "pattern": pattern, "values": values, "checksum": checksum}
    rules |= {"names": names, "all_of": all_of, "any_of": any_of, "groups": groups}
    given = rules | {"sensitive": sensitive, "min_percent": min_percent, "min_rows": min_rows}
    definition = library.draft(*like) if like else {}
    definition |= {field: value for field, value in given.items() if value not in (None, [])}
    _print_definition(library.create(name, definition, replace))
    terminal.say(f"Saved in {workspace.config}. The next scan looks for it.", stderr=True)


@command(domains)
def delete(workspace: "Workspace", name: Name) -> None:
    """Remove one of your domains, or your changes to a built-in one."""
    workspace.domains.delete(name)
    print(f"Removed from {workspace.config}.")


@command(domains, "groups")
def list_groups(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List the groups of domains."""
    from leadline.cli import terminal

    groups = workspace.domains.groups()
    rows = ([group, ", ".join(names)] for group, names in groups.items())
    terminal.print_json(groups) if json else terminal.table(["Group", "Domains"], rows)


@command(domains)
def add_to_group(
    workspace: "Workspace",
    group: Annotated[str, typer.Argument(help="A group, new or not.")],
    names: Annotated[list[str], typer.Argument(help="The domains to put in it.")],
) -> None:
    """Put domains in a group."""
    workspace.domains.add_to_group(group, names)
    print(f"Saved in {workspace.config}.")


@command(domains)
def delete_group(
    workspace: "Workspace", group: Annotated[str, typer.Argument(help="One of your groups.")]
) -> None:
    """Remove one of your groups. Its domains stay."""
    workspace.domains.delete_group(group)
    print(f"Removed from {workspace.config}.")


def _as_json(entry: "NamedDomain") -> dict[str, Any]:
    domain = entry.domain
    always = {"sensitive": domain.is_sensitive, "groups": domain.groups}
    return {"name": entry.name, "built_in": not entry.is_own, **domain.written(), **always}


def _print_definition(entry: "NamedDomain") -> None:
    from leadline.cli import terminal
    from leadline.workspace.domains import as_settings

    for line in as_settings(entry).splitlines():
        terminal.say(line)
