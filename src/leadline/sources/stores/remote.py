"""A store on another machine: its walk, and its failures in words that hold no secret."""

import threading
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader
from pkgutil import resolve_name
from typing import Any, BinaryIO, NamedTuple

from leadline.model.errors import DatasetError, LeadlineError, MissingExtraError, SourceError
from leadline.sources.base import Address
from leadline.sources.stores.base import CHANGED, FolderFilter, Store, StoredFile, Unlisted
from leadline.sources.stores.blocks import Blocks, ReadAhead
from leadline.sources.stores.connection import Connection, Entry, cause
from leadline.sources.stores.services import Target
from leadline.storage.ranges import RangeFile


class _Session(NamedTuple):
    connection: Connection
    root: Entry
    blocks: Blocks


class RemoteStore(Store):
    is_local = False

    def __init__(self, address: Address) -> None:
        self._target = Target.of(address)
        self.location = self._target.location
        self.name = self._target.path.rpartition("/")[2] or self._target.host
        self._lock = threading.Lock()
        self._open: _Session | None = None
        self._listed: dict[str, StoredFile] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._target.address,)

    def is_file(self) -> bool:
        return not self._session().root.is_folder

    def walk(self, enters: FolderFilter | None = None) -> Iterator[StoredFile | Unlisted]:
        self._listed = {}
        with _reporting(SourceError, f"{self.location} cannot be listed"):
            connection, root, _ = self._session()
            top = connection.entries(self._full("")) if root.is_folder else [self._stat("")]
            level = [("", list(top))]
        visited: set[Hashable] = {root.identity}
        with ThreadPoolExecutor(self._target.address.connections) as threads:
            while level:
                folders = []
                for path, entry in _in_order(level):
                    if entry.problem:
                        yield Unlisted(path, entry.problem)
                    elif not entry.is_folder:
                        yield self._remember(path, entry)
                    elif (not enters or enters(path)) and _is_new(entry, visited):
                        folders.append(path)
                level = list(zip(folders, threads.map(self._entries, folders), strict=True))

    def open(self, path: str) -> BinaryIO:
        blocks = self._session().blocks
        with _reporting(DatasetError, "The file cannot be opened"):
            file = self._listed.get(path) or self._remember(path, self._stat(path))
        reader = ReadAhead(file, partial(self._fetch, file), blocks)
        return BufferedReader(RangeFile(reader.read_at, file.size))

    def close(self) -> None:
        with self._lock:
            session, self._open, self._listed = self._open, None, {}
        if session:
            session.blocks.close()
            with suppress(Exception):  # All is read, and the server may be gone.
                session.connection.close()

    def _session(self) -> _Session:
        with self._lock, _reporting(SourceError, f"{self.location} cannot be opened"):
            if not self._open:
                connection = _connect(self._target)
                try:
                    self._open = _Session(connection, connection.stat(self._target.path), Blocks())
                except BaseException:
                    connection.close()
                    raise
            return self._open

    def _full(self, path: str) -> str:
        root = self._target.path
        return root if self.is_file() else f"{root}/{path}".strip("/")

    def _stat(self, path: str) -> Entry:
        return self._session().connection.stat(self._full(path))

    def _remember(self, path: str, entry: Entry) -> StoredFile:
        self._listed[path] = file = StoredFile(path, entry.size, entry.version)
        return file

    def _entries(self, path: str) -> list[Entry]:
        try:
            return list(self._session().connection.entries(self._full(path)))
        except Exception as error:
            return [Entry("", problem=f"The folder cannot be listed: {cause(error)}")]

    def _fetch(self, file: StoredFile, start: int, end: int) -> bytes:
        with _reporting(DatasetError, "The file cannot be read"):
            # Ranges of two versions would make a file that never was. A file that comes in one
            # range can only have grown, which one byte more shows without a second request.
            is_whole = end - start == file.size
            content = self._session().connection.read(self._full(file.path), start, end + is_whole)
            is_same = is_whole or self._stat(file.path).version == file.version
        if not is_same or len(content) != end - start:
            raise DatasetError(CHANGED)
        return content


@contextmanager
def _reporting(kind: type[LeadlineError], what: str) -> Iterator[None]:
    try:
        yield
    except LeadlineError:
        raise
    except Exception as error:
        raise kind(f"{what}: {cause(error)}") from None


def _connect(target: Target) -> Connection:
    service = target.service
    try:
        connection: Connection = resolve_name(f"{__package__}.{service.connector}")(target)
    except ImportError:
        raise MissingExtraError(service.title, service.extra) from None
    return connection


def _in_order(level: list[tuple[str, list[Entry]]]) -> list[tuple[str, Entry]]:
    """Links come last, so that a folder is known by its own name where both lie at one depth."""
    found = [(f"{at}/{entry.name}".strip("/"), entry) for at, listed in level for entry in listed]
    return sorted(found, key=lambda pair: (pair[1].is_link, pair[0]))


def _is_new(folder: Entry, visited: set[Hashable]) -> bool:
    is_new = folder.identity is None or folder.identity not in visited
    visited.add(folder.identity)
    return is_new
