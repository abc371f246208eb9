"""Reads files as a scan does, as far as typed rows, without a catalog."""

from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from leadline.discovery.column_types.decide import decide_type
from leadline.engines.local.engine import LocalEngine
from leadline.model.conversions import Conversion
from leadline.model.datasets import Dataset
from leadline.model.findings import Note
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import Address
from leadline.sources.files.dataset import FixedScope
from leadline.sources.files.source import FileSource


@dataclass
class Read:
    dataset: Dataset
    table: pa.Table | None = None
    notes: str = ""
    lost_rows: int = 0

    @property
    def columns(self):
        return self.table.to_pydict()


engine = cache(LocalEngine)


def crawl(path, **settings):
    source = FileSource(Address(str(path)))
    return source, list(source.crawl(FixedScope(frozenset(settings.items()), source="s")))


def read_batches(path):
    """As the source gives them, with no types decided."""
    source, datasets = crawl(path)
    for dataset in datasets:
        for split in source.splits(dataset, ReadRequest()):
            yield from source.read(split, ReadLog())


def read_all(path, **settings):
    source, datasets = crawl(path, **settings)
    return {d.name: Read(d) if d.error else read_dataset(source, d) for d in datasets}


def read_one(path, **settings):
    [found] = read_all(path, **settings).values()
    return found


def read_dataset(source, dataset):
    dataset = source.describe(dataset)
    rows = engine().open(source, dataset, ReadRequest())
    untyped = [column.name for column in dataset.columns if column.untyped]
    decided = rows.each_column(untyped, lambda values: list(decide_type(values, dataset)))
    findings = [finding for own in decided for finding in own]
    plan = {f.columns[0]: f for f in findings if isinstance(f, Conversion)}
    table = rows.with_plan(plan).head(rows.schema.names, rows.count)
    texts = (f.text for f in findings if isinstance(f, Note))
    notes = " ".join([*dataset.notes, *rows.log.sentences(), *texts])
    return Read(dataset, table, notes, rows.log.lost_rows)
