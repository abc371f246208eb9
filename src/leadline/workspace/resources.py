"""What all the users of one workspace share: its catalog, its settings and its background scan."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.catalog.catalog import Catalog
from leadline.model.errors import SettingsError
from leadline.model.runs import RunState, ScanRequest, ScanResult
from leadline.pipeline import value_policy
from leadline.secrets.key import WorkspaceKey
from leadline.settings.file import editing, read_document

# Reading the catalog should not wait for Arrow, DuckDB and pydantic, so they load when needed.
if TYPE_CHECKING:
    from leadline.pipeline.scan import Scan
    from leadline.pipeline.session import Session
    from leadline.pipeline.settings_layout import SettingsLayout
    from leadline.settings.settings import Settings

PathLike = str | os.PathLike[str]


class Resources:
    """Nothing here asks who wants it. The workspace's parts ask the access policy first."""

    def __init__(self, catalog_location: str, config: Path) -> None:
        self.catalog_location, self.config = catalog_location, config
        self.background_sources: dict[int, tuple[str, ...]] = {}
        """The sources of each background run. Its record lists only those that it has reached."""
        self._catalog: Catalog | None = None
        self._file_state: tuple[int, int] | None = None
        self._lock = threading.Lock()
        self._background: tuple[threading.Thread, Session, int] | None = None

    @property
    def catalog(self) -> Catalog:
        return self.open_catalog(create=False)

    def open_catalog(self, create: bool) -> Catalog:
        if self._catalog is None:
            self._catalog = Catalog(
                self.catalog_location, value_policy.enforce, lambda: self._key, create
            )
        return self._catalog

    @cached_property
    def _document(self) -> Mapping[str, Any]:
        self._file_state = _state_of(self.config)
        return read_document(self.config)

    @cached_property
    def settings(self) -> Settings:
        from leadline.settings.settings import Settings

        return Settings(self._document, self.config)

    @cached_property
    def layout(self) -> SettingsLayout:
        from leadline.pipeline.settings_layout import SettingsLayout

        return SettingsLayout(self.settings)

    def has_setting(self, name: str) -> bool:
        """Tells without checking the settings. That takes pydantic, which loads slowly."""
        return self.config.exists() and bool(self._document.get(name))

    def reload_settings(self) -> None:
        for name in ("_document", "settings", "layout", "_key"):
            vars(self).pop(name, None)

    def follow_settings(self) -> None:
        """Reloads them if their file has changed. A server calls this for each request."""
        if _state_of(self.config) != self._file_state:
            self.reload_settings()

    @cached_property
    def _key(self) -> WorkspaceKey:
        return WorkspaceKey.load(self.settings.secret if self.has_setting("secret") else None)

    @contextmanager
    def editing_settings(self) -> Iterator[dict[str, Any]]:
        """Yields the file's content to change in place. Comments stay, and a mistake is refused."""
        from leadline.pipeline.settings_layout import SettingsLayout
        from leadline.settings.settings import Settings

        def check(document: Mapping[str, Any]) -> None:
            SettingsLayout(Settings(document, self.config)).check()

        with editing(self.config, check) as document:
            yield document
        self.reload_settings()

    def session(self, engine: str | None = None) -> Session:
        from leadline.pipeline.session import Session

        return Session(self.settings, self.open_catalog(create=True), engine)

    def start_scan(
        self, request: ScanRequest, names: Sequence[str], then: Callable[[ScanResult], object]
    ) -> int:
        """Runs it in a thread, one at a time. Returns the run's number."""
        from leadline.pipeline.scan import Scan

        with self._lock, ExitStack() as unless_started:
            if self._background and self._background[0].is_alive():
                last, _, number = self._background
                if self.catalog.runs.get(number).state is RunState.RUNNING:
                    raise SettingsError("This server is scanning already. Wait, or cancel that.")
                last.join()  # Its page says that it has ended, and it is closing its sources.
            session = unless_started.enter_context(self.session())
            scan = Scan(session, request)
            self.background_sources[scan.number] = tuple(names)
            thread = threading.Thread(target=_run, args=(scan, session, then), name="scan")
            thread.start()
            self._background = (thread, session, scan.number)
            unless_started.pop_all()
        return scan.number

    def close(self) -> None:
        if self._background and self._background[0].is_alive():
            thread, session, _ = self._background
            session.cancel()
            thread.join()
        if self._catalog:
            self._catalog.close()


def _state_of(file: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _run(scan: Scan, session: Session, then: Callable[[ScanResult], object]) -> None:
    with session, suppress(Exception):  # The run's record says how it ended.
        then(scan.run())
