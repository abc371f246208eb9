"""The `show` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from leadline.cli.commands import command
from leadline.cli.options import VersionOption

if TYPE_CHECKING:
    from leadline.workspace import Workspace

app = typer.Typer()


@command(app)
def show(
    workspace: "Workspace",
    dataset: Annotated[str | None, typer.Argument(help="Its id, name, or end of its id.")] = None,
    column: Annotated[str | None, typer.Argument(help="A column of that dataset.")] = None,
    version: VersionOption = None,
) -> None:
    """Show the catalog, a dataset or a column."""
    from leadline.cli import column_view, dataset_view, views

    if dataset is None:
        views.overview(workspace.catalog.reports(version=version, kinds=views.OVERVIEW_KINDS))
        return
    report = workspace.dataset(dataset, version)
    if column is None:
        dataset_view.show(report, workspace.references_to(report.id, version))
    else:
        column_view.show(report, report.dataset.column(column))
