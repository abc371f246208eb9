"""The `users` commands: who may sign in to `leadline serve`, and what they may see."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, command
from leadline.model.access import OWNER, Level, Privilege
from leadline.model.errors import SettingsError
from leadline.model.wording import when

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()
users = typer.Typer(no_args_is_help=True, help="Manage users, groups, permissions and API tokens.")
app.add_typer(users, name="users")

Name = Annotated[str, typer.Argument(help="A user or a group.")]
User = Annotated[str, typer.Argument(help="A user, or `owner`.")]
TokenName = Annotated[str, typer.Argument(help="What the token is for.")]
Sources = Annotated[
    list[str] | None, typer.Option("--source", help="A source's name, or * for every other.")
]
Privileges = Annotated[list[Privilege] | None, typer.Option("--privilege", help="Repeat for more.")]
Groups = Annotated[list[str] | None, typer.Option("--group", help="Membership of this group.")]


@command(users, "list")
def list_accounts(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List users and groups, with what each was granted."""
    from leadline.cli import terminal

    accounts = workspace.accounts.all()
    if json:
        return terminal.print_json(accounts)
    rows = (
        (
            account.name,
            "group" if account.is_group else "user",
            ", ".join(account.groups),
            ", ".join(f"{source}: {level}" for source, level in account.levels.items()),
            ", ".join(account.privileges),
        )
        for account in accounts
    )
    none = "Only the owner can sign in. `leadline users add NAME` adds a user."
    return terminal.table(("Name", "Kind", "Groups", "Levels", "Privileges"), rows, none)


@command(users)
def add(
    workspace: "Workspace",
    name: Annotated[str, typer.Argument(help="The name to sign in with.")],
    no_password: Annotated[
        bool, typer.Option("--no-password", help="For a program, which will use a token.")
    ] = False,
) -> None:
    """Add a user, who sees nothing yet. The password is asked for, or read from a pipe."""
    workspace.accounts.add_user(name, None if no_password else _new_password())
    print("Added. They see nothing until `leadline users grant` gives them a level.")


@command(users)
def add_group(
    workspace: "Workspace", name: Annotated[str, typer.Argument(help="Its name.")]
) -> None:
    """Add a group."""
    workspace.accounts.add_group(name)
    print("Added.")


@command(users)
def remove(workspace: "Workspace", name: Name) -> None:
    """Remove a group, or a user with their sessions and tokens."""
    workspace.accounts.remove(name)
    print("Removed.")


@command(users)
def password(workspace: "Workspace", user: Annotated[str, typer.Argument(help="A user.")]) -> None:
    """Set a user's password, and end their sessions."""
    workspace.accounts.set_password(user, _new_password())
    print("Set. Their sessions have ended.")


@command(users)
def grant(
    workspace: "Workspace",
    name: Name,
    sources: Sources = None,
    level: Annotated[Level | None, typer.Option(help="The level on those sources.")] = None,
    privileges: Privileges = None,
    groups: Groups = None,
) -> None:
    """Give a level on sources, privileges, or membership of groups."""
    if bool(sources) != bool(level) or not (sources or privileges or groups):
        raise SettingsError("Give --source with --level, or --privilege, or --group.")
    levels = dict.fromkeys(sources or (), level or Level.NONE)
    workspace.accounts.grant(name, levels, privileges or (), groups or ())
    print("Saved.")


@command(users)
def revoke(
    workspace: "Workspace",
    name: Name,
    sources: Sources = None,
    privileges: Privileges = None,
    groups: Groups = None,
) -> None:
    """Take back what `grant` gave."""
    if not (sources or privileges or groups):
        raise SettingsError("Give --source, --privilege or --group.")
    workspace.accounts.revoke(name, sources or (), privileges or (), groups or ())
    print("Saved.")


@command(users)
def link(
    workspace: "Workspace",
    user: User = OWNER.name,
    url: Annotated[str, typer.Option(help="The server's address.")] = "http://127.0.0.1:8420",
) -> None:
    """Print a sign-in link, which works once and for an hour."""
    print(f"{url.rstrip('/')}/signin?link={workspace.accounts.make_link(user)}")


@command(users)
def token(
    workspace: "Workspace",
    user: User,
    name: TokenName,
    days: Annotated[int, typer.Option(help="How long it lasts.")] = 365,
) -> None:
    """Print a new API token. It cannot be shown again."""
    print(workspace.accounts.make_token(user, name, days))


@command(users)
def tokens(workspace: "Workspace", json: JsonFlag = False) -> None:
    """List the API tokens."""
    from leadline.cli import terminal

    found = workspace.accounts.tokens()
    if json:
        return terminal.print_json(found)
    rows = ((t.user, t.name, when(t.made_at), when(t.expires_at)) for t in found)
    return terminal.table(("User", "Name", "Made", "Expires"), rows, "There are no tokens.")


@command(users)
def revoke_token(workspace: "Workspace", user: User, name: TokenName) -> None:
    """Withdraw an API token."""
    workspace.accounts.revoke_token(user, name)
    print("Revoked.")


@command(users)
def log(
    workspace: "Workspace",
    limit: Annotated[int, typer.Option(min=1, help="The most entries to list.")] = 100,
    json: JsonFlag = False,
) -> None:
    """List who was shown sensitive values, the newest first."""
    from leadline.cli import terminal
    from leadline.model.browsing import Window

    accesses = workspace.accounts.accesses(Window(limit=limit)).items
    if json:
        return terminal.print_json(accesses)
    rows = ((when(a.at), a.user, a.action, a.dataset, a.column) for a in accesses)
    none = "Nobody has been shown a sensitive value."
    return terminal.table(("When", "User", "Through", "Dataset", "Column"), rows, none)


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
