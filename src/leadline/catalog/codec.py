"""Datasets and findings as the rows that store them."""

from typing import Any

from leadline.model.datasets import Dataset
from leadline.model.encoding import decoded, encoded
from leadline.model.findings import Author, Finding, Stage
from leadline.model.keys import InclusionProof, Sketch
from leadline.model.profiles import PendingValues

Row = dict[str, Any]

INTERNAL_KINDS = (Sketch.kind, InclusionProof.kind, PendingValues.kind)
"""Scans keep these for themselves. They have no history, and make no version."""
SAVE_VALUES: Author = ("save_values", Stage.DECIDE)
"""A dataset's `save_values` setting lies among its fingerprints, under this author. Like a
decision, it outlives the dataset."""


def dataset_row(dataset: Dataset) -> Row:
    return {
        "dataset": dataset.id,
        "source": dataset.source,
        "name": dataset.name,
        "body": encoded(dataset),
    }


def finding_row(finding: Finding, body: str | None = None) -> Row:
    return {
        "dataset": finding.dataset,
        "kind": finding.kind,
        "plugin": finding.plugin,
        "stage": int(finding.stage),
        "column_name": finding.columns[0] if len(finding.columns) == 1 else None,
        "target": finding.target,
        "body": body or encoded(finding),
    }


def read_dataset(body: str) -> Dataset:
    return decoded(body, Dataset)
