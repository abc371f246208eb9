"""Files that only make sense together, and a path for the libraries that need one."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from leadline.model.errors import DatasetError
from leadline.sources import limits
from leadline.sources.files.file import File
from leadline.sources.signatures import identify

_OF_DBASE = ("dbt", "fpt", "cpg")
"""Its long texts, and the name of its encoding."""
_OF_PG_DUMP = re.compile(r"(?:\d+\.dat|blobs?_\d+\.(?:dat|toc)|blobs\.toc)(?:\.(?:gz|lz4|zst))?")


def with_companions(files: Sequence[File]) -> list[File]:
    """A companion is no longer listed by itself."""
    by_name = {(file.folders, file.name.lower()): file for file in files if _has_companions(file)}
    companions: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if main := by_name.get((file.folders, _main_name(file))):
            companions[main.path].append(file)
    taken = {file.path for own in companions.values() for file in own}
    return [_joined(f, companions.get(f.path, [])) for f in files if f.path not in taken]


def _has_companions(file: File) -> bool:
    if file.name == "toc.dat":
        with suppress(DatasetError), file.reading():
            return bool(identify(file.first_bytes(), ["pg archive"]))
    return file.extension == "dbf"


def _main_name(file: File) -> str:
    if file.extension in _OF_DBASE:
        return f"{file.real_stem.lower()}.dbf"
    return "toc.dat" if _OF_PG_DUMP.fullmatch(file.name) else ""


def _joined(file: File, companions: Sequence[File]) -> File:
    if not companions:
        return file
    versions = [each.version for each in (file, *companions)]
    return replace(file, companions=tuple(companions), version=" ".join(versions) * all(versions))


@contextmanager
def local_path(file: File) -> Iterator[Path]:
    """The unpacked file, beside its companions. A copy lies in memory, behind a link."""
    if not file.compression and file.local_path:
        yield file.local_path
        return
    if not hasattr(os, "memfd_create"):
        raise DatasetError("A file of this format must lie unpacked on local disk. Copy it there.")
    meter = limits.Meter(limits.WHOLE_FILE)
    name = Path(file.unpacked_name).name
    beside = {each.unpacked_name: each for each in file.companions}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for own_name, each in {name: file, **beside}.items():
            copy = stack.enter_context(os.fdopen(os.memfd_create("leadline"), "wb"))
            for block in each.blocks():
                meter.charge(len(block))
                copy.write(block)
            copy.flush()
            Path(folder, own_name).symlink_to(f"/proc/{os.getpid()}/fd/{copy.fileno()}")
        yield Path(folder, name)
