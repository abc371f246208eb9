"""What a source declares, as findings: keys, relationships, row security and hidden values."""

from collections.abc import Container, Iterator
from typing import Any

from leadline.model.datasets import Dataset, dataset_id
from leadline.model.domains import DomainMatch, Match, NotSearched
from leadline.model.findings import Finding, Stage, Status
from leadline.model.keys import PrimaryKey, Relationship, UniqueKey

CRAWLER = "crawler"


def declared_findings(dataset: Dataset, crawled: Container[str]) -> Iterator[Finding]:
    """`crawled` holds the ids that a relationship may point at."""
    declared: dict[str, Any] = {
        "dataset": dataset.id,
        "score": 1.0,
        "status": Status.DECLARED,
        "evidence": ("Declared in the source",),
        "plugin": CRAWLER,
        "stage": Stage.CRAWL,
    }
    if dataset.hidden_rows:
        yield NotSearched(place="hidden rows", reason=dataset.hidden_rows, **declared)
    for domain in dict.fromkeys(hidden.domain for hidden in dataset.hidden_values):
        own = (hidden for hidden in dataset.hidden_values if hidden.domain == domain)
        evidence = tuple(hidden.sentence for hidden in own)
        found: dict[str, Any] = declared | {"evidence": evidence, "status": Status.INFERRED}
        yield DomainMatch(name=domain, sensitive=True, match=Match.CONTAINS, **found)
    if dataset.primary_key:
        yield PrimaryKey(columns=dataset.primary_key, **declared)
    for columns in filter(None, (dataset.primary_key, *dataset.unique_keys)):
        yield UniqueKey(columns=columns, **declared)
    for key in dataset.foreign_keys:
        parent = dataset_id(dataset.source, key.parent)
        if parent in crawled:
            yield Relationship(
                columns=key.columns, parent=parent, parent_columns=key.parent_columns, **declared
            )
