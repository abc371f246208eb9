"""The `show` command."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import JsonFlag, VersionOption, command
from leadline.model.keys import Relationship

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()


@command(app)
def show(
    workspace: "Workspace",
    dataset: Annotated[str | None, typer.Argument(help="Its id, name, or end of its id.")] = None,
    column: Annotated[str | None, typer.Argument(help="A column of that dataset.")] = None,
    version: VersionOption = None,
    json: JsonFlag = False,
    real_names: Annotated[
        bool, typer.Option("--real-names", help="Ask the source for the names that are hidden.")
    ] = False,
) -> None:
    """Show the catalog, a dataset or a column."""
    from leadline.cli import column_view, dataset_view, views

    if real_names:
        _print_real_names(workspace, dataset)
    elif json:
        _print_json(workspace, dataset, column, version)
    elif dataset is None:
        views.overview(workspace.datasets(version, views.OVERVIEW_KINDS))
    elif column is None:
        report = workspace.dataset(dataset, version)
        dataset_view.show(report, workspace.references_to(report.id, version))
    else:
        report = workspace.dataset(dataset, version)
        meaning = workspace.meaning(report.id, column, version)
        column_view.show(report, report.dataset.column(column), meaning)


def _print_real_names(workspace: "Workspace", dataset: str | None) -> None:
    from leadline.cli.terminal import table

    reports = [workspace.dataset(dataset)] if dataset else workspace.datasets(kinds=())
    ids = (report.id for report in reports if dataset or report.dataset.hidden_values)
    rows = [(id_, *names) for id_ in ids for names in workspace.real_names(id_)]
    table(["Dataset", "Shown as", "Real name"], rows, "No name is hidden.")


def _print_json(
    workspace: "Workspace", dataset: str | None, column: str | None, version: int | None
) -> None:
    """As in the JSON export. A dataset adds its relationships, and a column its meaning."""
    from leadline.cli.terminal import print_json
    from leadline.workspace.exports import as_json, links_as_json

    if dataset is None:
        sys.stdout.buffer.write(workspace.export("json", version))
        return
    report = workspace.dataset(dataset, version)
    found = as_json(report, column)
    if column is None:
        inward = (k for k in workspace.references_to(report.id, version) if k.dataset != report.id)
        found["relationships"] = links_as_json([*report.all(Relationship), *inward])
    else:
        found["meaning"] = workspace.meaning(report.id, column, version)
    print_json(found)
