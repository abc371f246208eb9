"""Folders that are one table, of which only a log knows the live files: Delta and Iceberg."""

import re
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from leadline.sources.files.file import File, Folder
from leadline.sources.files.members import MemberTable

_LOGS = {
    "delta": re.compile(r"_delta_log/.*"),
    "iceberg": re.compile(r"metadata/v?\d+[-\da-f]*(?:\.gz)?\.metadata\.json(?:\.gz)?"),
}
"""The last folder and the name of a file that shows the format. A table may have both logs."""
_OWN_EXTENSIONS = {"delta": ("parquet", "bin"), "iceberg": ("parquet", "orc", "avro", "puffin")}


class TableFolder(NamedTuple):
    folder: Folder
    format: str
    files: Sequence[File]

    def inspect(self) -> tuple[list[MemberTable], list[File]]:
        """The table's members, and the files of its log that decide them."""
        module = import_module(f"{__package__}.{self.format}")
        found: tuple[list[MemberTable], list[File]] = module.inspect(self.folder, self.files)
        return found


def separate(files: Sequence[File]) -> tuple[list[TableFolder], list[File]]:
    """The tables, and the files that are part of none."""
    logs = {
        file.folders: name
        for name, log in reversed(_LOGS.items())
        for file in files
        if file.folders and log.fullmatch(f"{file.folders[-1]}/{file.name}")
    }
    formats = {folders[:-1]: name for folders, name in logs.items()}
    tables: dict[Folder, list[File]] = defaultdict(list)
    others: list[File] = []
    for file in files:
        folders = (file.folders[:depth] for depth in range(len(file.folders), -1, -1))
        root = next((folder for folder in folders if folder in formats), None)
        is_own = root is not None and (
            file.folders[: len(root) + 1] in logs
            or file.extension in _OWN_EXTENSIONS[formats[root]]
            or "manifest" in file.name
        )
        (tables[root] if is_own and root is not None else others).append(file)
    return [TableFolder(root, formats[root], own) for root, own in tables.items()], others
