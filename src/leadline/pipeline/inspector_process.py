"""A process that inspects the small datasets that a scan sends it.

It reads no source and writes nothing, so it need not wait for the catalog's imports.
"""

import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import IO, TypeVar

import pyarrow as pa

from leadline.discovery.gate import Gate, SaveValues
from leadline.discovery.inspection import Inspection, RowsRead
from leadline.discovery.plugin import Check, Parameters
from leadline.discovery.registry import BUILT_IN
from leadline.engines.base import Engine, Rows
from leadline.engines.local.engine import LocalEngine
from leadline.engines.local.fetched import FetchedSource
from leadline.engines.local.store import InMemory
from leadline.model.datasets import Dataset
from leadline.model.reading import ReadLog, ReadRequest
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey
from leadline.settings.settings import Settings
from leadline.sources.base import Source, Split

T = TypeVar("T")

PROGRAM = f"import leadline.__main__ as m; m.tune(); import {__name__} as i; i.serve()"


@dataclass(frozen=True)
class InspectionJob:
    report: Report
    table: pa.Table
    log: ReadLog
    steps: Sequence[tuple[str, Parameters]]
    policy: SaveValues


def send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """It ends when its input does, so also when the scan is killed."""
    questions, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    document, path, key = pickle.load(questions)
    toolkit = _JobToolkit(Settings(document, path), key)
    gate = Gate(toolkit)
    plugin = cache(lambda name: resolve_name(BUILT_IN[name])(toolkit))
    send(None, answers)
    while True:
        job: InspectionJob = pickle.load(questions)
        read = RowsRead(len(job.table), toolkit.take(job))
        steps = [(plugin(name), parameters) for name, parameters in job.steps]
        send(Inspection(job.report, read, lambda: None).run(steps, gate, job.policy), answers)


class _SentRows(FetchedSource):
    """They are read once, and tell what their first reader noticed."""

    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        log.absorb(self.log)
        return super().read(split, log)

    def rereads_columns(self, dataset: Dataset) -> bool:
        return False


class _JobToolkit:
    """The plugins' toolkit in a process that knows of one dataset, and holds all its rows."""

    def __init__(self, settings: Settings, key: WorkspaceKey) -> None:
        self.engine: Engine = LocalEngine()
        self.key = key
        self._settings = settings

    def take(self, job: InspectionJob) -> Rows:
        self._source = _SentRows(job.table.schema, [InMemory(job.table)], job.log)
        self._rows = self.engine.open(self._source, job.report.dataset, ReadRequest())
        return self._rows

    def section(self, name: str, model: type[T]) -> T:
        return self._settings.section(name, model)

    def named_checks(self) -> Mapping[str, Check]:
        return {}

    def source(self, dataset: Dataset) -> Source:
        return self._source

    def may_read(self, dataset: Dataset) -> bool:
        return True

    def holds(self, dataset: Dataset, columns: Sequence[str]) -> bool:
        return True

    def has_room(self, cells: int) -> bool:
        return True

    def all_rows(self, report: Report, columns: Sequence[str]) -> Rows:
        return self._rows.with_plan(report.read_plan)
