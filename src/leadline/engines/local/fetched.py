"""Rows that were fetched already, as a source from which either engine can read them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from leadline.engines.local.store import Chunk, read_chunks
from leadline.model.datasets import Dataset
from leadline.model.reading import ReadLog, ReadRequest
from leadline.sources.base import CrawlScope, Source, Split


@dataclass(frozen=True)
class _Columns(Split):
    names: Sequence[str]


class FetchedSource(Source):
    location = default_name = "fetched rows"
    is_local = True

    def __init__(self, schema: pa.Schema, chunks: Sequence[Chunk], log: ReadLog) -> None:
        self._schema, self._chunks, self.log = schema, chunks, log

    def crawl(self, scope: CrawlScope) -> Iterator[Dataset]:
        return iter(())

    def arrow_schema(self, dataset: Dataset) -> pa.Schema:
        return self._schema

    def splits(self, dataset: Dataset, request: ReadRequest) -> Sequence[Split]:
        return [_Columns(request.columns or self._schema.names)]

    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        assert isinstance(split, _Columns)
        return read_chunks(self._chunks, split.names)

    def count_rows(self, dataset: Dataset) -> int:
        return sum(chunk.rows for chunk in self._chunks)

    def rereads_columns(self, dataset: Dataset) -> bool:
        return True
