"""The open sources, engine and fetched rows of one piece of work. It is the plugins' toolkit."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeVar

from leadline.catalog.catalog import Catalog
from leadline.discovery.domains.library import load_library
from leadline.discovery.plugin import Check
from leadline.engines.base import Engine, Rows
from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.errors import DatasetError, LeadlineError, SourceError
from leadline.model.hiding import with_comments_hidden
from leadline.model.reading import ReadRequest
from leadline.model.reports import Report
from leadline.model.runs import CancelledScanError
from leadline.pipeline import value_policy
from leadline.pipeline.engines import start_engine
from leadline.pipeline.held_rows import HeldRows
from leadline.pipeline.open_sources import OpenSources, Scope
from leadline.pipeline.settings_layout import SettingsLayout
from leadline.secrets.key import WorkspaceKey
from leadline.secrets.scratch import ScratchFolder
from leadline.settings.sections import ScanOptions
from leadline.settings.settings import Settings
from leadline.sources.base import Source, SqlSource

T = TypeVar("T")


class Session:
    def __init__(self, settings: Settings, catalog: Catalog, engine: str | None = None) -> None:
        self.layout = SettingsLayout(settings)
        self.layout.check()
        self.settings = settings
        self.catalog = catalog
        self.sources = OpenSources(settings, catalog, engine)
        self.held = HeldRows()
        self._lock = threading.RLock()
        self._cancelled = threading.Event()
        self._reachable: dict[str, bool] = {}
        """For each source of this piece of work, whether it could be listed."""
        self._chosen_engine = self._engine_name = engine
        self._engine: Engine | None = self._start_engine() if engine else None
        ScratchFolder().close()  # Sweeps up after killed runs, even if this one reads nothing.

    @property
    def engine(self) -> Engine:
        """Started when first needed, for a rescan may need none."""
        with self._lock:
            self._engine = self._engine or self._start_engine()
            return self._engine

    @cached_property
    def key(self) -> WorkspaceKey:
        return self.catalog.require_key()

    def follow_domains(self) -> None:
        """Brings the findings up to date with the settings, which may make a domain sensitive."""
        value_policy.follow_definitions(self.catalog, load_library(self))

    def section(self, name: str, model: type[T]) -> T:
        return self.settings.section(name, model)

    def named_checks(self) -> dict[str, Check]:
        return self.layout.named_checks

    def options(self, section: str, model: type[T], dataset: Dataset) -> T:
        """A section of the baseline, after the rules that apply to the dataset."""
        return self.settings.resolve(section, model, dataset.source, dataset.schema, dataset.name)

    def crawl(self, given: str) -> tuple[str, list[Dataset]]:
        """Lists a source that is given by name, path or URL, and returns its name too."""
        name = self.sources.identify(given)
        return name, self.list_datasets(name)

    def list_datasets(self, name: str) -> list[Dataset]:
        try:
            self.take_up(name)
            return list(map(with_comments_hidden, self.sources.get(name).crawl(self.scope(name))))
        except BaseException as error:
            self._reachable[name] = False
            self.sources.forget_if_new(name)
            if isinstance(error, SourceError):
                raise self.sources.explained(name, error) from None
            raise

    def take_up(self, name: str) -> None:
        """Makes a source part of this work, on the engine that its settings name."""
        configured = self.settings.sources.get(name)
        wanted = self._chosen_engine or (configured.engine if configured else None)
        if wanted != self._engine_name:
            self._stop_engine()
            self._engine_name = wanted
            self._engine = self._start_engine()
        self._reachable[name] = True

    def scope(self, name: str) -> Scope:
        is_database = isinstance(self.sources.get(name), SqlSource)
        return Scope(
            self.settings, name, self.settings.general.system_schemas if is_database else ()
        )

    def source(self, dataset: Dataset) -> Source:
        self.checkpoint()
        return self.sources.get(dataset.source)

    def may_read(self, dataset: Dataset) -> bool:
        options = self.options("", ScanOptions, dataset)
        allowed = self.settings.rules.includes(dataset.source, dataset.schema, dataset.name)
        if not (allowed and options.profiles(dataset.name, dataset.kind is DatasetKind.VIEW)):
            return False
        if dataset.source in self._reachable:
            return self._reachable[dataset.source]
        with suppress(LeadlineError):
            return options.reread or self.sources.get(dataset.source).is_local
        return False

    def holds(self, dataset: Dataset, columns: Sequence[str]) -> bool:
        return self.held.find(dataset.id, columns) is not None

    def has_room(self, cells: int) -> bool:
        return cells <= self.held.room

    def all_rows(self, report: Report, columns: Sequence[str]) -> Rows:
        dataset, wanted = report.dataset, tuple(dict.fromkeys(columns))
        source = self.source(dataset)
        rows = self.held.find(dataset.id, wanted)
        if rows is None:
            present = source.arrow_schema(dataset).names
            if gone := [name for name in wanted if name not in present]:
                raise DatasetError(
                    f"{dataset.id} no longer has {gone[0]!r}. Scan its source again."
                )
            rows = self.engine.open(source, dataset, ReadRequest(columns=wanted))
            self.held.add(dataset.id, rows)
        return rows.with_plan(report.read_plan)

    def cancel(self) -> None:
        """From any thread. Closing the sources ends the statements that are running."""
        self._cancelled.set()
        self.sources.close()
        if self._engine:
            self._engine.cancel()

    def checkpoint(self) -> None:
        if self._cancelled.is_set():
            raise CancelledScanError

    def _start_engine(self) -> Engine:
        return start_engine(self._engine_name, self.settings)

    def _stop_engine(self) -> None:
        self.held.release_all()
        if self._engine:
            self._engine.close()
        self._engine = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.sources.close()
        finally:
            self._stop_engine()
