"""A table of a lake as it stood when it was opened, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from leadline.lake.tables.state import OWN_FOLDER, Content
from leadline.model.loads import FormatCapabilities, LakeError, TableFormat
from leadline.storage.folders import Folder, FolderEntry

FILE_PREFIX = "part-"


class ConflictError(LakeError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "Another load or operation changed this table meanwhile, so this one changed nothing. "
            "Run it again."
        )


class TargetTable(ABC):
    folder: Folder
    format: TableFormat
    content: Content | None
    """None until its first commit."""

    @property
    def capabilities(self) -> FormatCapabilities:
        return self.format.capabilities

    @property
    def data(self) -> Folder:
        """Where the content's files lie."""
        return self.folder

    @property
    def staging(self) -> Folder:
        """Where new files are written, unseen until a commit. The content's files open here too."""
        return self.folder

    @abstractmethod
    def commit(self, content: Content, operation: str) -> Self:
        """Makes `content` the table, or raises ConflictError if another commit came between."""

    @abstractmethod
    def require_current(self) -> None:
        """Raises ConflictError if another commit was made since the table was opened."""

    @abstractmethod
    def reopened(self) -> Self:
        """The table as it stands now."""

    @abstractmethod
    def within(self, name: str) -> Self:
        """A table of the same format, in a folder of this one that readers pass over."""

    @abstractmethod
    def remove_abandoned(self, files: Mapping[str, float]) -> None:
        """Of these staged files, with their times, deletes those that killed runs left behind."""

    @abstractmethod
    def forget_versions(self) -> Self:
        """Erases every trace of earlier versions, and records that no purge is due."""

    @abstractmethod
    def expire_versions(self) -> None:
        """Deletes what the format itself keeps of earlier versions, once that is due."""

    def removed_since(self, moment: float) -> set[str]:
        """The paths of the files that commits have removed since then, and old versions need."""
        return set()

    @property
    def hive_obstacle(self) -> str | None:
        """Why Hive cannot read it."""
        return None

    def foreign_files(self) -> list[str]:
        """The files that readers would take for part of the table, and that are not."""
        return []

    @contextmanager
    def explaining_conflicts(self) -> Iterator[None]:
        """A run that commits first removes this one's files, so it may fail before its commit."""
        try:
            yield
        except LakeError:
            self.require_current()
            raise

    def claim(self) -> None:
        """Marks the folder as Leadline's before any file is written, in case of a kill."""
        if self.content is None:
            self.folder.write(f"{OWN_FOLDER}/claimed", b"Leadline keeps this folder.\n")


def files_under(
    folder: Folder, enters: Callable[[str], bool] = lambda _: True, within: str = ""
) -> Iterator[tuple[str, FolderEntry]]:
    """Each file with its path. `enters` is asked about the name of each folder."""
    for entry in (folder / within.rstrip("/")).entries():
        if not entry.is_folder:
            yield within + entry.name, entry
        elif enters(entry.name):
            yield from files_under(folder, enters, f"{within}{entry.name}/")


def data_files(folder: Folder) -> Iterator[tuple[str, float]]:
    """The path and time of each file that Leadline wrote for a table, committed or not."""
    found = files_under(folder, lambda name: "=" in name or name == OWN_FOLDER)
    return ((path, file.modified) for path, file in found if file.name.startswith(FILE_PREFIX))


def remove_written(folder: Folder, run: str, but: Container[str] = ()) -> dict[str, float]:
    """Removes what one run wrote and did not commit. Returns the files of other runs."""
    others = {}
    for path, modified in list(data_files(folder)):
        if not path.rpartition("/")[2].startswith(FILE_PREFIX + run):
            others[path] = modified
        elif path not in but:
            folder.delete(path)
    return others
