"""A second download or a packed twin of a file, which a collection must not count twice."""

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import partial

from leadline.model.errors import DatasetError
from leadline.sources.files.buckets import by_key
from leadline.sources.files.file import File

_COPY_MARKS = re.compile(
    r"(?i)^copy of |(?: ?\(\d+\)| (?:- )?(?:copy|kopie|copie|copia)(?: \d+)?| ?\(copy\))+$"
)


def find_copies(files: Iterable[File]) -> dict[str, File]:
    """By a copy's path, the file beside it that has the same content and the plainer name."""
    copies: dict[str, File] = {}
    for namesakes in _sharing({file.path: file for file in files}.values(), _plain_name):
        are_plain = not any(file.compression for file in namesakes)
        alike = _sharing(namesakes, lambda file: file.size) if are_plain else [namesakes]
        for is_whole in (False, True):
            digest = partial(_digest, is_whole=is_whole)
            alike = [equal for own in alike for equal in _sharing(own, digest)]
        for equal in alike:
            original, *others = sorted(equal, key=lambda file: (len(file.name), file.name))
            copies |= {other.path: original for other in others}
    return copies


def _sharing(files: Iterable[File], trait: Callable[[File], object]) -> list[list[File]]:
    return [group for group in by_key(files, trait).values() if len(group) > 1]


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
