"""Commands that record people's decisions."""

from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import DatasetArgument, JsonFlag, command
from leadline.cli.places import place
from leadline.model.domains import SENSITIVE
from leadline.model.errors import SettingsError
from leadline.model.findings import Finding
from leadline.model.keys import Relationship
from leadline.model.wording import when, with_columns

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()
glossary_app = typer.Typer(no_args_is_help=True, help="List and change the business terms.")
app.add_typer(glossary_app, name="glossary")

_ONLY_FOR = {"instead": "reject", "broken": "assign"}
"""The options that only one of the four verbs takes."""

TermArgument = Annotated[str, typer.Argument(help="The term.")]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who decides. By default, your login.")
]


def _deciding(name: str, done: str, help: str) -> None:
    """The four verbs name a finding in the same way."""

    def decide(
        workspace: "Workspace",
        dataset: DatasetArgument,
        columns: Annotated[list[str] | None, typer.Argument(help="Its columns.")] = None,
        domain: Annotated[str | None, typer.Option(metavar="NAME", help="A data domain.")] = None,
        sensitive: Annotated[
            bool, typer.Option("--sensitive", help="Sensitive data of no named domain.")
        ] = False,
        key: Annotated[bool, typer.Option("--key", help="A unique key.")] = False,
        primary_key: Annotated[
            bool, typer.Option("--primary-key", help="The primary key.")
        ] = False,
        refers_to: Annotated[
            str | None, typer.Option(metavar="DATASET", help="A relationship to that dataset.")
        ] = None,
        to: Annotated[
            list[str] | None, typer.Option(metavar="COLUMN", help="Its columns, if not its key.")
        ] = None,
        term: Annotated[str | None, typer.Option(metavar="NAME", help="A business term.")] = None,
        instead: Annotated[
            str | None,
            typer.Option(metavar="TEXT", help="The right domain, term, parent or key columns."),
        ] = None,
        broken: Annotated[
            bool, typer.Option("--broken", help="It should be a key, although its values repeat.")
        ] = False,
        by: ByOption = None,
    ) -> None:
        from leadline.cli.terminal import say

        if sum(map(bool, (domain, sensitive, key, primary_key, refers_to, term))) != 1:
            raise SettingsError(
                "Give one of --domain, --sensitive, --key, --primary-key, --refers-to and --term."
            )
        if to and not refers_to:
            raise SettingsError("--to names the columns of the dataset that --refers-to names.")
        curation, named = workspace.curation(by), columns or []
        if domain or sensitive:
            finding: Finding = curation.domain(dataset, named, domain or SENSITIVE)
        elif refers_to:
            finding = curation.relationship(dataset, named, refers_to, to or ())
        elif term:
            finding = curation.term(dataset, named, term)
        else:
            finding = curation.key(dataset, named, primary=primary_key)
        if name != "assign":
            curation.require_found(finding)
        with curation.together() as batch:
            if instead is not None:
                curation.replace(finding, instead)
            elif name == "assign":
                curation.accept(finding, broken=broken)
            else:
                getattr(curation, name)(finding)
        for step in batch.steps:
            said = done if name == "undo" or step.finding is finding else f"{step.verb.title()}ed"
            say(f"{said} {_what(step.finding)} for {_where(step.finding)}.")

    decide.__doc__ = help
    own = (p for p in signature(decide).parameters.values() if _ONLY_FOR.get(p.name, name) == name)
    vars(decide)["__signature__"] = Signature(list(own))
    command(app, name)(decide)


_deciding("accept", "Accepted", "Confirm a finding.")
_deciding("reject", "Rejected", "Strike out a finding, so that no scan brings it back.")
_deciding("assign", "Assigned", "Add a domain, key, relationship or term.")
_deciding("undo", "Withdrew the decision on", "Withdraw a decision.")


@command(app)
def describe(
    workspace: "Workspace",
    dataset: DatasetArgument,
    column: Annotated[str | None, typer.Argument(help="A column of that dataset.")] = None,
    text: Annotated[str | None, typer.Option(help="The description. Empty removes it.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who owns it. Empty removes them.")] = None,
    by: ByOption = None,
) -> None:
    """Give a dataset or a column a description or an owner."""
    if text is None and owner is None:
        raise SettingsError("Give --text or --owner.")
    workspace.curation(by).describe(dataset, column, text, owner)
    print("Saved.")


@command(app)
def decisions(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List what people have decided, who and when."""
    from leadline.cli import terminal

    found = workspace.curation().decisions()
    if json:
        return terminal.print_json([{"kind": each.kind, **vars(each)} for each in found])
    rows = (
        (place(d.dataset, d.columns), _what(d), d.status, d.decided.by, when(d.decided.at))
        for d in found
        if d.decided
    )
    return terminal.table(
        ("Of", "Finding", "Status", "By", "When"), rows, "Nobody has decided yet."
    )


@command(glossary_app, "list")
def list_terms(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List the business terms."""
    from leadline.cli import terminal

    terms = workspace.glossary.all()
    if json:
        return terminal.print_json([{"name": n, **term.model_dump()} for n, term in terms.items()])
    rows = ((name, ", ".join(term.domains), term.definition) for name, term in terms.items())
    none = "There are no terms yet. `leadline glossary add NAME` makes one."
    return terminal.table(("Term", "Domains", "Definition"), rows, none)


@command(glossary_app)
def add(
    workspace: "Workspace",
    name: TermArgument,
    definition: Annotated[str | None, typer.Option(help="What it means.")] = None,
    domain: Annotated[
        list[str] | None, typer.Option(help="Suggest it for the columns of this domain.")
    ] = None,
) -> None:
    """Add a term to the glossary in the settings file, or change what is given of it."""
    workspace.glossary.define(name, definition, domain or None)
    print(f"Saved in {workspace.config}.")


@command(glossary_app)
def rename(
    workspace: "Workspace",
    name: TermArgument,
    new_name: Annotated[str, typer.Argument(help="Its new name.")],
) -> None:
    """Rename a term, in the glossary and on the columns that bear it."""
    workspace.glossary.edit(name, {"name": new_name})
    print(f"Renamed in {workspace.config}.")


@command(glossary_app)
def remove(workspace: "Workspace", name: TermArgument) -> None:
    """Take a term out of the glossary, and off the columns that bear it."""
    workspace.glossary.delete(name)
    print(f"Removed from {workspace.config}.")


def _where(finding: Finding) -> str:
    return with_columns(finding.dataset, finding.columns)


def _what(finding: Finding) -> str:
    if isinstance(finding, Relationship):
        return f"relationship to {finding.parent} ({', '.join(finding.parent_columns)})"
    return f"{finding.kind.replace('_', ' ')} {getattr(finding, 'name', '')}".strip()
