"""What lists need of each dataset, kept current so that no page has to read every report."""

from collections.abc import Sequence

import sqlalchemy as sa

from leadline.catalog.codec import Row
from leadline.catalog.database import insert_rows
from leadline.catalog.reading import reports_in_batches
from leadline.catalog.tables import metadata
from leadline.model.browsing import ReviewItem
from leadline.model.curation import DraftDescription, Term
from leadline.model.datasets import source_of
from leadline.model.domains import DomainMatch, NotSearched
from leadline.model.encoding import encoded
from leadline.model.findings import Finding, RowCount, Stage, Status
from leadline.model.keys import PrimaryKey, Relationship, UniqueKey
from leadline.model.loads import Lineage
from leadline.model.reports import Report

REVIEWED_KINDS = (DomainMatch, Relationship, PrimaryKey, UniqueKey, Term, DraftDescription)
NEEDED_KINDS = (*REVIEWED_KINDS, RowCount, NotSearched, Lineage)

outlines = sa.Table(
    "outlines",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, nullable=False, index=True),
    sa.Column("folder", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("rows", sa.BigInteger),
    sa.Column("columns", sa.Integer, nullable=False),
    sa.Column("members", sa.Integer, nullable=False),
    sa.Column("personal", sa.Integer, nullable=False),
    sa.Column("failed", sa.Boolean, nullable=False),
    sa.Column("has_gaps", sa.Boolean, nullable=False),
    sa.Column("loaded_from", sa.Text, index=True),
)
review_items = sa.Table(
    "claims",
    metadata,
    sa.Column("row", sa.Integer, primary_key=True),
    sa.Column("dataset", sa.Text, nullable=False, index=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("parent", sa.Text, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("sensitive", sa.Boolean, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)


def refresh(connection: sa.Connection, datasets: Sequence[str]) -> None:
    """Runs in the transaction that changed, or removed, these datasets."""
    for ids, reports in reports_in_batches(connection, datasets, NEEDED_KINDS):
        _refresh(connection, ids, reports)


def _refresh(connection: sa.Connection, ids: Sequence[str], reports: list[Report]) -> None:
    # Purging a source erases its lineage, and must not lay its copies in a lake open.
    known = sa.select(outlines.c.id, outlines.c.loaded_from).where(outlines.c.id.in_(ids))
    loaded_from = {row.id: row.loaded_from for row in connection.execute(known)}
    connection.execute(outlines.delete().where(outlines.c.id.in_(ids)))
    connection.execute(review_items.delete().where(review_items.c.dataset.in_(ids)))
    insert_rows(connection, outlines, [_outline(r, loaded_from.get(r.id)) for r in reports])
    rows = [_review_row(report, finding) for report in reports for finding in reviewable(report)]
    insert_rows(connection, review_items, rows)


def reviewable(report: Report) -> list[Finding]:
    """Rejections too. A primary key stands for the unique key on its columns."""
    found = [finding for finding in report.in_force if isinstance(finding, REVIEWED_KINDS)]
    primary = set(report.primary_key or ())
    return [f for f in found if not (isinstance(f, UniqueKey) and set(f.columns) == primary)]


def _outline(report: Report, loaded_from: str | None) -> Row:
    dataset = report.dataset
    return {
        "id": dataset.id,
        "source": dataset.source,
        "folder": dataset.schema,
        "name": dataset.name,
        "kind": dataset.kind.value,
        "rows": report.rows,
        "columns": len(dataset.columns),
        "members": len(dataset.members),
        "personal": report.personal_places,
        "failed": bool(dataset.error),
        "has_gaps": bool(dataset.error or report.sampled_rows or report.all(NotSearched)),
        "loaded_from": next(
            (source_of(each.origin) for each in report.about(Lineage)), loaded_from
        ),
    }


def _review_row(report: Report, finding: Finding) -> Row:
    item = ReviewItem.of(finding)
    # What a lake's table took over from its origin is reviewed there, and not a second time.
    is_inherited = finding.stage is Stage.CRAWL and finding.status is Status.INFERRED
    return {
        "dataset": item.dataset,
        "source": report.dataset.source,
        "parent": item.parent,
        "kind": item.kind,
        "name": item.name,
        "status": "inherited" if is_inherited else item.status.value,
        "score": 1.0 if item.score is None else item.score,
        "sensitive": item.sensitive,
        "body": encoded(item),
    }
