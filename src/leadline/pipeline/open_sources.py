"""Finds the source that a name, path or URL means, opens it, and keeps its name in the catalog."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from leadline.catalog import sources as register
from leadline.catalog.catalog import Catalog
from leadline.model.aliases import Aliases
from leadline.model.datasets import SourceRecord
from leadline.model.errors import LeadlineError, NotFoundError, SettingsError, SourceError
from leadline.model.findings import Stage
from leadline.model.loads import Lineage
from leadline.pipeline.engines import engine_settings
from leadline.settings.settings import Settings
from leadline.settings.types import matches_any
from leadline.sources.base import Address, OptionsT, Source
from leadline.sources.registry import open_source

NO_SOURCE = "Name a file, a folder or a database: leadline scan SOURCE."
_PASSWORD_IN_URL = re.compile(r"://[^/@]*:[^/]*@|[?&;](password|pwd)=", re.IGNORECASE)
_WANTS_PASSWORD = re.compile("no password supplied|using password: NO")
"""As PostgreSQL and MySQL say it."""


@dataclass(frozen=True)
class Scope:
    """The rules for one source, as its crawl sees them."""

    settings: Settings
    source: str
    system_schemas: tuple[str, ...] = ()

    def includes(self, schema: str, dataset: str | None = None) -> bool:
        is_system = matches_any(self.system_schemas, schema)
        return not is_system and self.settings.rules.includes(self.source, schema, dataset)

    def options(
        self, section: str, model: type[OptionsT], schema: str, dataset: str | None = None
    ) -> OptionsT:
        return self.settings.resolve(section, model, self.source, schema, dataset)


class OpenSources:
    """Opening a source connects to nothing yet, so it is how a location is made canonical."""

    def __init__(self, settings: Settings, catalog: Catalog, engine: str | None = None) -> None:
        self._settings = settings
        self._catalog = catalog
        self._engine = engine
        self._lock = threading.RLock()
        self._open: dict[str, Source] = {}
        self._reopened: set[str] = set()
        self._with_password: set[str] = set()
        self._known_before = {record.name for record in catalog.sources()}

    def all(self) -> Iterator[str | SourceRecord]:
        """Those of high priority first. Scanning the configured ones may rename the others."""
        configured = self._settings.sources
        yield from sorted(configured, key=lambda name: configured[name].priority != "high")
        for record in self._catalog.sources():
            is_configured = record.name in configured or record.location in self._configured_at
            if not (is_configured or self._is_unscanned_lake(record.name)):
                yield record

    def identify(self, given: str | SourceRecord) -> str:
        """The source's name. A configured name comes first, then a path, then an earlier name."""
        if isinstance(given, SourceRecord):
            return given.name
        if not given.strip():  # As from an unset shell variable, which must not mean this folder.
            raise SourceError("A source is empty text. Name a file, a folder or a database.")
        if given in self._settings.sources:
            return self._register_configured(given, self._open_configured(given))
        given = _literal_unless_home(given)
        known = [record.name for record in self._catalog.sources()]
        if not _is_path(given):
            if given in known:
                return given
            if re.fullmatch(r"[\w-]+", given) and (names := [*self._settings.sources, *known]):
                raise NotFoundError.among("source, file or folder", given, names)
        return self._register(given, self._opened(Address(self._as_before(given))))

    def get(self, name: str) -> Source:
        with self._lock:
            if name not in self._open:
                self._open[name] = self._reopen(name)
            return self._open[name]

    def explained(self, name: str, error: SourceError) -> SourceError:
        """With the ways to give a password, where one may be what is missing."""
        entry = f"enter {name} under `sources` in the settings, with `password: env:NAME`"
        if name in self._reopened and self._catalog.had_password(name):
            return SourceError(
                f"{error} The password in its URL was not stored: give the whole URL again, or "
                f"{entry}."
            )
        has_one = name in self._with_password or name in self._settings.sources
        if has_one or not _WANTS_PASSWORD.search(str(error)):
            return error
        return SourceError(
            f"{error} Put the password in the URL, where it is not stored, or {entry}."
        )

    def forget_if_new(self, name: str) -> None:
        """A mistyped path should not come back in every scan of all sources."""
        if name not in self._known_before:
            with self._catalog.change("forget a source").commit() as commit:
                register.forget_if_unused(commit, name)

    def close(self) -> None:
        for source in list(self._open.values()):
            source.close()

    def _is_unscanned_lake(self, name: str) -> bool:
        """A load enters its lake as a source, which is no request to scan it every night."""
        authors = (
            author for stored in self._catalog.fingerprints(name).values() for author in stored
        )
        if any(stage is Stage.CRAWL for _, stage in authors):
            return False
        return any(r.findings for r in self._catalog.reports(kinds=[Lineage], source=name))

    def _as_before(self, given: str) -> str:
        """A database file that is damaged or gone must fail as one, and not pass for a new file."""
        if "://" not in given:
            ending = f":///{Path(given).expanduser().resolve()}"
            for record in self._catalog.sources():
                if record.location in (f"sqlite{ending}", f"duckdb{ending}"):
                    return record.location
        return given

    def _register(self, url: str, source: Source) -> str:
        configured = self._settings.sources
        has_password = bool(_PASSWORD_IN_URL.search(url))
        if name := self._configured_at.get(source.location):
            return self._register_configured(
                name, source if has_password else self._open_configured(name)
            )
        with self._catalog.change("register a source").commit() as commit:
            name = register.register(commit, source.location, source.default_name, configured)
            if has_password:
                register.note_password(commit, name)
                self._with_password.add(name)
        self._keep(name, source)
        return name

    def _register_configured(self, name: str, source: Source) -> str:
        if (first := self._configured_at.get(source.location, name)) != name:
            raise SettingsError(f"The sources {first} and {name} are the same place. Keep one.")
        with self._catalog.change("register a source").commit() as commit:
            register.register_configured(commit, source.location, name, self._settings.sources)
        self._keep(name, source)
        return name

    def _keep(self, name: str, source: Source) -> None:
        with self._lock:
            self._open.setdefault(name, source)

    def _reopen(self, name: str) -> Source:
        locations = {record.name: record.location for record in self._catalog.sources()}
        if name not in locations:
            raise NotFoundError.among("source", name, locations)
        if configured := self._configured_at.get(locations[name]):
            return self._open_configured(configured)
        self._reopened.add(name)
        return self._opened(Address(locations[name]))

    def _open_configured(self, name: str) -> Source:
        given = self._settings.sources[name]
        limits = given.connections, given.statement_timeout
        return self._opened(
            Address(given.url, given.password, given.options, *limits), given.engine
        )

    def _opened(self, address: Address, engine: str | None = None) -> Source:
        memory = engine_settings(self._engine or engine, self._settings).memory
        return open_source(replace(address, aliases=self._aliases, memory=memory))

    @cached_property
    def _aliases(self) -> Aliases:
        return self._catalog.aliases()

    @cached_property
    def _configured_at(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for name in self._settings.sources:
            # One that cannot be opened says so when it is scanned itself.
            with suppress(LeadlineError), self._open_configured(name) as source:
                names.setdefault(source.location, name)
        return names


def _literal_unless_home(given: str) -> str:
    """A name such as `~old.csv` starts with no user's home folder."""
    try:
        Path(given).expanduser()
    except RuntimeError:
        return str(Path(given).absolute())
    return given


def _is_path(given: str) -> bool:
    with suppress(OSError):
        return "://" not in given and Path(given).expanduser().exists()
    return False
