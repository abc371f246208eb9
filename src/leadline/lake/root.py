"""A lake: a folder of tables, each at `source/[schema or folder/]name`, and which goes where."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from leadline.lake.tables.delta import LOG, DeltaTable
from leadline.lake.tables.hive_layout import RECORD, HiveTable, finish_switch, switching
from leadline.lake.tables.state import OWN_FOLDER, Content
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import Dataset, DatasetKind, find_dataset
from leadline.model.errors import NotFoundError
from leadline.model.loads import LakeError, TableFormat
from leadline.storage.folders import Folder, open_folder

_UNSAFE = re.compile(r"[/\\%#?=\x00-\x1f]|^\.|^_(?=(leadline|delta_log)$)")


class LakeRoot:
    def __init__(self, location: str) -> None:
        self.folder = open_folder(location)

    def paths(self, under: str = "") -> list[str]:
        """The paths of all tables, also those whose first load has not committed yet."""
        return sorted(_tables_under(self.folder, under))

    def loaded(self) -> dict[str, TargetTable]:
        tables = {path: self.open(path) for path in self.paths()}
        return {path: table for path, table in tables.items() if table.content}

    def find(self, given: str) -> str:
        """The path of a table that is given by its name, its path or the last parts of that."""
        if given in _tables_under(self.folder, "", towards=given):  # That spares listing them all.
            return given
        return find_dataset(given, {path: table_name(path) for path in self.require_tables()})

    def require_tables(self) -> list[str]:
        if paths := self.paths():
            return paths
        raise NotFoundError(f"{self.folder.location} holds no table that Leadline loaded.")

    def content(self, path: str) -> Content | None:
        """A table's current version. None, and no error, for a folder that is not Leadline's."""
        finish_switch(folder := self.folder / path)
        is_ours = any(entry.name == OWN_FOLDER for entry in folder.entries())
        return self.open(path).content if is_ours else None

    def open(self, path: str, format: TableFormat | None = None) -> TargetTable:
        """Opens a table. `format` counts only if the table does not exist yet."""
        folder = self.folder / path
        finish_switch(folder)
        names = {entry.name for entry in folder.entries()}
        if OWN_FOLDER not in names:
            self._require_free(path, names)
        is_plain = format not in (None, TableFormat.DELTA)
        if LOG not in names and (is_plain or folder.size(RECORD)):
            return HiveTable(folder, format or TableFormat.PARQUET)
        return DeltaTable(folder)

    def _require_free(self, path: str, names: set[str]) -> None:
        parts = path.split("/")
        above = (self.folder / "/".join(parts[:end]) for end in range(1, len(parts)))
        if names:
            problem = "holds files that Leadline did not write for this table"
        elif any((folder / OWN_FOLDER).entries() for folder in above):
            problem = "would lie inside another table"
        else:
            return
        raise LakeError(
            f"{(self.folder / path).location} {problem}. Choose another lake, or another name "
            "with --as."
        )


class CachingLakeRoot(LakeRoot):
    """Serves one load, which opens each table several times. It reads a Delta log only once."""

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._opened: dict[str, TargetTable] = {}

    def open(self, path: str, format: TableFormat | None = None) -> TargetTable:
        known = self._opened.get(path)
        if not (isinstance(known, DeltaTable) and known.is_unchanged):
            self._opened[path] = super().open(path, format)
        return self._opened[path]


def table_path(dataset: Dataset, *last_parts: str) -> str:
    parts = (dataset.source, *dataset.schema.split("/"), *last_parts)
    return "/".join(_UNSAFE.sub("-", part) for part in parts if part)


def table_name(path: str) -> str:
    return path.rpartition("/")[2]


def _tables_under(folder: Folder, path: str, towards: str | None = None) -> Iterator[str]:
    """It enters only the folders on the way `towards` a path, if one is given."""
    entries = {entry.name for entry in (folder / path).entries() if entry.is_folder}
    if path and OWN_FOLDER in entries:
        yield path
        return
    for name in set(map(switching, entries)):
        inner = f"{path}/{name}".lstrip("/")
        if (towards is None or f"{towards}/".startswith(f"{inner}/")) and not _UNSAFE.search(name):
            finish_switch(folder / inner)
            yield from _tables_under(folder, inner, towards)


class TablePaths:
    """Chooses each dataset's path, so that two never share one: `x.csv` becomes `x_csv`.

    A table stays where it first landed, whatever files come and go beside it.
    """

    def __init__(self, lake: LakeRoot, datasets: Iterable[Dataset]) -> None:
        self._lake = lake
        paths = [table_path(each, each.name) for each in datasets]
        self._uses = Counter(map(str.casefold, paths))
        folders = {str(above) for path in paths for above in PurePosixPath(path).parents}
        self._uses.update(map(str.casefold, folders))

    def of(self, dataset: Dataset, given_name: str | None) -> str:
        plain = table_path(dataset, given_name or dataset.name)
        if given_name or not (others := _other_paths(dataset)):
            return plain
        for path in (plain, *others):
            if self._holds(path, dataset):
                return path
        if self._uses[plain.casefold()] <= 1:
            return plain
        return next((path for path in others if path.casefold() not in self._uses), others[-1])

    def _holds(self, path: str, dataset: Dataset) -> bool:
        content = self._lake.content(path)
        return content is not None and content.state.dataset == dataset.id


def _other_paths(dataset: Dataset) -> list[str]:
    """The paths to try if a dataset's plain one is taken: `book.xlsx/sheet`, or `x_csv`."""
    *enclosing, own = dataset.path
    for part in PurePosixPath(dataset.schema).parts:  # A dump lies between its folder and schema.
        if part in enclosing:
            enclosing.remove(part)
    if dataset.kind is DatasetKind.COLLECTION:
        name = "_".join([dataset.name, *own.split(".")[1:], "files"])
        return [table_path(dataset, name)]
    if enclosing:
        return [table_path(dataset, enclosing[0], dataset.name)]
    if own == dataset.name:
        return []
    return [table_path(dataset, own.replace(".", "_")), table_path(dataset, own)]
