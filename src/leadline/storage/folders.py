"""A folder that Leadline writes to, on a disk or in an object store."""

import io
import os
import secrets
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow as pa

from leadline.model.errors import MissingExtraError
from leadline.model.loads import LakeError
from leadline.storage.clouds import CLOUDS, CloudClient, cloud_client
from leadline.storage.ranges import RangeFile


@dataclass(frozen=True)
class FolderEntry:
    name: str
    is_folder: bool
    modified: float = 0


@dataclass(frozen=True)
class Folder(ABC):
    """Picklable, and without credentials. Paths are relative to it, with `/` between parts."""

    location: str
    fallback: str | None = None
    """The location at which `open` and `size` look for a file that is not in this one."""
    is_local: ClassVar[bool] = False
    """It lies on this machine, out of a cluster's reach."""

    def __truediv__(self, path: str) -> Self:
        if not path:
            return self
        return type(self)(f"{self.location}/{path}", self.fallback and f"{self.fallback}/{path}")

    def sibling(self, name: str) -> Self:
        return type(self)(f"{self.location.rpartition('/')[0]}/{name}")

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def delta_options(self) -> dict[str, str]:
        """What delta-rs needs to reach it."""
        return {}

    @abstractmethod
    def entries(self) -> list[FolderEntry]:
        """Nothing if the folder does not exist."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """None if the file does not exist."""

    @abstractmethod
    def write(self, path: str, content: bytes, overwrite: bool = True) -> None:
        """The file appears whole or not at all. Without `overwrite`: FileExistsError."""

    def open(self, path: str) -> Any:
        """A file that Arrow can read."""
        try:
            return self._open(path)
        except FileNotFoundError:
            if not self.fallback:
                raise
            return type(self)(self.fallback).open(path)

    def size(self, path: str) -> int | None:
        """None if the file does not exist."""
        size = self._size(path)
        return type(self)(self.fallback).size(path) if size is None and self.fallback else size

    @abstractmethod
    def create(self, path: str) -> AbstractContextManager[Any]:
        """A file that Arrow can write, durable once the block has ended."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """It need not exist."""

    @abstractmethod
    def move(self, path: str, to: Self) -> None:
        """To the same path in another folder of the same store."""

    @abstractmethod
    def copy(self, path: str, to: Self) -> None:
        """The same for a file that stays, and is never changed in place."""

    @abstractmethod
    def _open(self, path: str) -> Any: ...

    @abstractmethod
    def _size(self, path: str) -> int | None: ...


class DiskFolder(Folder):
    is_local = True

    @property
    def path(self) -> Path:
        return Path(self.location)

    def entries(self) -> list[FolderEntry]:
        entries = []
        with suppress(FileNotFoundError), os.scandir(self.location) as found:
            for entry in found:
                with suppress(FileNotFoundError):
                    is_folder = entry.is_dir(follow_symlinks=False)
                    entries.append(FolderEntry(entry.name, is_folder, entry.stat().st_mtime))
        return entries

    def read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self.path / path).read_bytes()
        return None

    def write(self, path: str, content: bytes, overwrite: bool = True) -> None:
        target = self.path / path
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with self.create(str(draft)) as file:
                file.write(content)
            (os.replace if overwrite else os.link)(draft, target)
        finally:
            draft.unlink(missing_ok=True)

    def _open(self, path: str) -> Any:
        return pa.OSFile(str(self.path / path))

    @contextmanager
    def create(self, path: str) -> Iterator[Any]:
        (self.path / path).parent.mkdir(parents=True, exist_ok=True)
        with pa.OSFile(str(self.path / path), "w") as file:
            yield file
            os.fsync(file.fileno())

    def _size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return (self.path / path).stat().st_size
        return None

    def delete(self, path: str) -> None:
        (self.path / path).unlink(missing_ok=True)
        with suppress(OSError):  # The name of an emptied partition still shows a value.
            for parent in Path(path).parents[:-1]:
                (self.path / parent).rmdir()

    def move(self, path: str, to: Self) -> None:
        (to.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.path / path).rename(to.path / path)

    def copy(self, path: str, to: Self) -> None:
        (to.path / path).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(self.path / path, to.path / path)
        except OSError:  # Some file systems have no hard links.
            with (self.path / path).open("rb") as ours, to.create(path) as theirs:
                shutil.copyfileobj(ours, theirs)


class ObjectFolder(Folder):
    """In S3 or Azure. Each machine that uses it finds its own credentials."""

    @property
    def delta_options(self) -> dict[str, str]:
        with self._client() as client:
            return client.delta_options()

    def entries(self) -> list[FolderEntry]:
        with self._store() as store:
            found = store.list_with_delimiter(self._key("").rstrip("/") or None)
        files = ((each["path"], each["last_modified"].timestamp()) for each in found["objects"])
        return [
            *(FolderEntry(path.rpartition("/")[2], True) for path in found["common_prefixes"]),
            *(FolderEntry(path.rpartition("/")[2], False, modified) for path, modified in files),
        ]

    def read(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError), self._store() as store:
            return bytes(store.get(self._key(path)).bytes())
        return None

    def write(self, path: str, content: bytes, overwrite: bool = True) -> None:
        with self._store() as store:
            store.put(self._key(path), content, mode="overwrite" if overwrite else "create")

    def replace(self, path: str, old: bytes | None, new: bytes) -> None:
        """Raises FileExistsError unless the file holds `old`, or for None does not exist."""
        if old is None:
            self.write(path, new, overwrite=False)
            return
        with self._store() as store:
            found = store.get(self._key(path))
            version = {name: found.meta[name] for name in ("e_tag", "version") if found.meta[name]}
            if found.bytes() != old:
                raise FileExistsError
            store.put(self._key(path), new, mode=version)

    def _open(self, path: str) -> Any:
        with self._store() as store:
            key = self._key(path)
            return RangeFile(partial(_download, store, key), int(store.head(key)["size"]))

    @contextmanager
    def create(self, path: str) -> Iterator[Any]:
        with self._store() as store:
            from obstore import open_writer

            writer = open_writer(store, self._key(path), max_concurrency=2)
            yield _Upload(writer)
            writer.close()

    def _size(self, path: str) -> int | None:
        with suppress(FileNotFoundError), self._store() as store:
            return int(store.head(self._key(path))["size"])
        return None

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError), self._store() as store:
            store.delete(self._key(path))

    def move(self, path: str, to: Self) -> None:
        self.copy(path, to)
        self.delete(path)

    def copy(self, path: str, to: Self) -> None:
        with self._store() as store:
            store.copy(self._key(path), to._key(path))

    def _key(self, path: str) -> str:
        return "/".join([*self.location.split("/")[3:], path])

    @property
    def _root(self) -> str:
        return "/".join(self.location.split("/")[:3])

    @contextmanager
    def _client(self) -> Iterator[CloudClient]:
        client = cloud_client(self.location.partition(":")[0])
        try:
            yield client
        except ImportError:
            raise MissingExtraError("A lake in an object store", client.extra) from None
        except Exception as error:  # Each way to sign in has errors of its own.
            raise self._unusable(error) from error

    @contextmanager
    def _store(self) -> Iterator[Any]:
        with self._client() as client:
            from obstore import exceptions

            store = client.store(self._root)
        try:
            yield store
        except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
            raise FileExistsError from None
        except exceptions.BaseError as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> LakeError:
        return LakeError(
            f"Cannot use {self._root} ({type(error).__name__}). Check that it exists, and the "
            "credentials and endpoint in the environment."
        )


def open_folder(location: str) -> Folder:
    scheme, is_url, rest = location.partition("://")
    if not is_url or scheme == "file":
        path = Path(rest if is_url else location).expanduser().resolve()
        if path.is_file():
            raise LakeError(f"{path} is a file. A lake is a folder.")
        return DiskFolder(str(path))
    if scheme not in CLOUDS:
        raise LakeError(f"A lake cannot lie at {scheme}://. Give a folder, s3:// or az://.")
    return ObjectFolder(f"{scheme}://{rest.rstrip('/')}")


def _download(store: Any, key: str, start: int, size: int) -> bytes:
    return bytes(store.get_range(key, start=start, end=start + size))


class _Upload(io.RawIOBase):
    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        return int(self._writer.write(bytes(content)))
