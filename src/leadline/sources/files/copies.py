"""Finds the files that are second copies of others, so that no row counts twice in a collection."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from leadline.model.errors import DatasetError
from leadline.sources.files.file import File
from leadline.sources.files.grouping import group_by

_COPY_MARKS = re.compile(
    r"(?i)^copy of |(?: ?\(\d+\)| (?:- )?(?:copy|kopie|copie|copia)(?: \d+)?| ?\(copy\))+$"
)


def find_copies(files: Iterable[File]) -> dict[str, File]:
    """By a copy's path, the file beside it that has the same content and the plainer name."""
    copies: dict[str, File] = {}
    files = list({file.path: file for file in files}.values())
    for namesakes in [*_duplicates_by(files, _plain_name), *_with_unpacked(files)]:
        are_plain = not any(file.compression for file in namesakes)
        alike = _duplicates_by(namesakes, lambda file: file.size) if are_plain else [namesakes]
        for is_whole in (False, True):
            digest = partial(_digest, is_whole=is_whole)
            alike = [equal for own in alike for equal in _duplicates_by(own, digest)]
        for equal in alike:
            original, *others = sorted(
                equal, key=lambda f: (len(f.containers), len(f.name), f.name)
            )
            copies |= {other.path: original for other in others}
    return copies


def _with_unpacked(files: Sequence[File]) -> Iterator[list[File]]:
    """People keep an archive beside what they unpacked from it."""
    for namesakes in _duplicates_by(files, lambda file: (file.name, file.size)):
        for member in (file for file in namesakes if file.container):
            beside = member.containers[0].folders
            inside = member.path.removeprefix(f"{member.containers[0].path}/")
            unpacked = (
                file
                for file in namesakes
                if not file.container
                and file.folders[: len(beside)] == beside
                and f"/{file.path}".endswith(f"/{inside}")
            )
            if first := next(unpacked, None):
                yield [first, member]


def _duplicates_by(files: Iterable[File], trait: Callable[[File], object]) -> list[list[File]]:
    return [group for group in group_by(files, trait).values() if len(group) > 1]


def _plain_name(file: File) -> object:
    return file.folders, _COPY_MARKS.sub("", file.real_stem), file.extension


def _digest(file: File, is_whole: bool) -> bytes | str:
    """A file that cannot be read equals no other."""
    digest = hashlib.sha256()
    try:
        with file.reading():
            for block in file.blocks() if is_whole else [file.head()]:
                digest.update(block)
    except DatasetError:
        return file.path
    return digest.digest()
