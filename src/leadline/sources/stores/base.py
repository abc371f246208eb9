"""What every file store can do. A store never writes to what it reads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

CHANGED = "The file changed while it was read. Try again when nothing is writing to it."


@dataclass(frozen=True)
class StoredFile:
    path: str
    """From the store's root, with forward slashes. Where the root is a file, that file's name."""
    size: int
    version: str
    """Changes when the content does."""


@dataclass(frozen=True)
class Unlisted:
    """A folder that could not be listed, or a link that leads nowhere."""

    path: str
    reason: str


FolderFilter = Callable[[str], bool]


class Store(ABC):
    """Picklable and safe to share among threads. It connects when first used, not when built."""

    location: str
    """Canonical and without secrets."""
    name: str
    """The last part of the location: a file, a folder, a bucket or a share."""
    is_local: bool

    @abstractmethod
    def is_file(self) -> bool:
        """Whether the root is a single file."""

    @abstractmethod
    def walk(self, enters: FolderFilter | None = None) -> Iterator[StoredFile | Unlisted]:
        """Every file, in a fixed order, from the folders whose paths `enters` accepts.

        A root that cannot be listed is a `SourceError`.
        """

    @abstractmethod
    def open(self, path: str) -> BinaryIO:
        """A seekable file. A failure is an `OSError` or a `LeadlineError` that is safe to show."""

    def local_path(self, path: str) -> Path | None:
        """For libraries that read faster from a path than from a Python file."""
        return None

    def close(self) -> None:  # noqa: B027
        """Releases connections and whatever was fetched."""
