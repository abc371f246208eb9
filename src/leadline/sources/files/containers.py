"""The files inside archives and mail. Each is read where it lies, and none is written to disk."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, BinaryIO, NamedTuple

from leadline.model.errors import DatasetError
from leadline.model.names import numbered
from leadline.sources import limits
from leadline.sources.documents import limits as document_limits
from leadline.sources.documents.archives import is_litter, require_readable
from leadline.sources.documents.formats import extension, reader_for
from leadline.sources.documents.pieces import Inner, Part, Piece
from leadline.sources.files.file import File
from leadline.sources.files.formats import registry
from leadline.sources.files.spool import BLOCK_BYTES, Spool, open_range
from leadline.sources.signatures import identify
from leadline.sources.stores.base import FolderFilter, Store, StoredFile
from leadline.storage.ranges import ReadAt

_TARS = ("tar", "tgz", "tbz", "tbz2", "txz", "tzst")
_MAILS = ("eml", "emlx", "mbox", "msg")
_ARCHIVE_SUFFIX = re.compile(rf"(?i)\.(?:zip|{'|'.join(_TARS)})(?:\.(?:gz|bz2|xz|zst|lz4))?$")
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml", "Index/Document.iwa"}
_NESTING = limits.Limit(document_limits.MAX_NESTING, document_limits.TOO_DEEP)
_FILES = limits.Limit(document_limits.MAX_INNER_FILES, document_limits.TOO_MANY)
_BROKEN_TAR = "The archive is cut short or damaged, so its later files are missing."
_SPARSE = "It is stored as a sparse file. Unpack the archive."


def without_archive_suffix(name: str) -> str:
    return _ARCHIVE_SUFFIX.sub("", name) or name


def is_attached(file: File) -> bool:
    """A mail's document has searched it already, as text."""
    return any(outer.extension in _MAILS for outer in file.containers)


@dataclass
class Contents:
    """What a file of a store comes to: itself, or the files inside it at any depth."""

    is_hidden: Callable[[str], object]
    files: list[File] = field(default_factory=list)
    failures: list[tuple[File, str]] = field(default_factory=list)

    def add(self, file: File) -> "Contents":
        self._bytes = limits.Meter(limits.unpacked(file.size))
        self._count = limits.Meter(_FILES)
        self._add(file)
        return self

    def _add(self, file: File) -> None:
        try:
            if file.extension in _MAILS:
                self.files.append(file)
                self._add_members(file, _attachments(file))
            elif file.extension == "zip":
                self._add_zip(file)
            elif file.extension in _TARS and (tar := _as_tar(file)):
                self._add_members(file, _tar_members(tar))
            else:
                self.files.append(file)
        except DatasetError as error:
            self.failures.append((file, str(error)))

    def _add_zip(self, file: File) -> None:
        """One that cannot be opened stays a document, which says why it is not searched."""
        archive = _Zip(file)
        try:
            with file.reading():
                listed = [entry for entry in archive.opened.infolist() if not entry.is_dir()]
        except DatasetError:
            listed = []
        entries = [entry for entry in listed if not is_litter(entry.filename)]
        is_locked = all(entry.flag_bits & 1 for entry in entries)
        if is_locked or _OFFICE_MEMBERS.intersection(entry.filename for entry in entries):
            self.files.append(file)
        elif len(entries) == 1 and (alone := _as_compressed(file, entries[0])):
            self.files.append(alone)
        else:
            limits.unpacked(file.stored_size).check(sum(entry.file_size for entry in entries))
            spools = ((e, Spool(partial(archive.blocks, e))) for e in entries)
            members = (_Member(e.filename, spool.read_at, 0, e.file_size) for e, spool in spools)
            self._add_members(file, members)

    def _add_members(self, container: File, members: Iterable["_Member"]) -> None:
        _NESTING.check(len(container.containers) + 1)
        is_root = not container.container and container.store.is_file()
        prefix = "" if is_root and container.extension not in _MAILS else f"{container.path}/"
        taken: set[str] = set()
        for member in members:
            self._count.charge(1)
            self._bytes.charge(member.size)
            parts = [p for p in re.split(r"[/\\]", member.name) if p not in ("", ".", "..")]
            if not any(map(self.is_hidden, parts)):
                path = prefix + _free_name("/".join(parts) or "file", taken)
                store = _MemberStore(member, container.store.is_local)
                self._add(File(store, path, member.size, container.version, container=container))


class _Member(NamedTuple):
    name: str
    read_at: ReadAt
    start: int
    size: int


class _MemberStore(Store):
    """Holds one file, so that a split carries no other."""

    def __init__(self, member: _Member, is_local: bool) -> None:
        self._member, self.is_local = member, is_local
        self.location = self.name = ""

    def is_file(self) -> bool:
        return True

    def walk(self, enters: FolderFilter | None = None) -> Iterator[StoredFile]:
        return iter(())

    def open(self, path: str) -> BinaryIO:
        _, read_at, start, size = self._member
        return open_range(partial(_read_exactly, read_at), start, size)


def _read_exactly(read_at: ReadAt, start: int, size: int) -> bytes:
    content = read_at(start, size)
    if len(content) < size:
        raise DatasetError("The archive is cut short or damaged within this file.")
    return content


def _free_name(name: str, taken: set[str]) -> str:
    """An archive may hold two files of one name."""
    stem, suffix = re.split(r"(?=(?:\.\w+)*$)", name, maxsplit=1)
    free = next(each + suffix for each in numbered(stem) if each + suffix not in taken)
    taken.add(free)
    return free


# Zip


class _Zip:
    """Picklable. Its directory is read once."""

    def __init__(self, file: File) -> None:
        self._file = file

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._file,)

    @cached_property
    def opened(self) -> zipfile.ZipFile:
        if self._file.compression:
            return zipfile.ZipFile(self._file.open())
        return zipfile.ZipFile(open_range(self._file.read_at, 0, self._file.size))

    def blocks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        require_readable(entry)
        with self.opened.open(entry) as stream:
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")


def _as_compressed(file: File, entry: zipfile.ZipInfo) -> File | None:
    """A zip archive of one data file is that file, compressed."""
    inner = replace(file, entry=entry.filename)
    if file.compression or not registry.is_named_as_table(inner.extension):
        return None
    require_readable(entry)
    return inner


# Tar


def _as_tar(file: File) -> File | None:
    """pg_dump's tar archive is one dump."""
    try:
        with file.reading():
            if not file.compression:
                file = file.with_detected_compression(file.first_bytes())
            head = file.head()
    except DatasetError:
        return None
    return file if identify(head, ["pg archive", "tar"]) == "tar" else None


def _tar_members(file: File) -> Iterator[_Member]:
    read_at = Spool(file.blocks).read_at if file.compression else file.read_at
    with file.reading(), tarfile.open(fileobj=open_range(read_at), mode="r:") as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            own = _refuse_sparse if entry.issparse() else read_at
            yield _Member(entry.name, own, entry.offset_data, entry.size)
        # A header that cannot be parsed ends the listing as quietly as the true end does.
        if read_at(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise DatasetError(_BROKEN_TAR)


def _refuse_sparse(start: int, size: int) -> bytes:
    raise DatasetError(_SPARSE)


# Mail


def _attachments(file: File) -> Iterator[_Member]:
    spool, start = Spool(partial(_attached_bytes, file)), 0
    for name, content in _attached(file):
        yield _Member(name, spool.read_at, start, len(content))
        start += len(content)


def _attached_bytes(file: File) -> Iterator[bytes]:
    return (content for _, content in _attached(file))


def _attached(file: File) -> Iterator[tuple[str, bytes]]:
    """Those that may be or hold tables. The mail's document reports what cannot be read."""
    if file.size > document_limits.MAX_FILE_BYTES:
        return
    try:
        with file.reading():
            content = file.content()
            read = reader_for(file.unpacked_name, content, False)
            yield from _named_files(read(content, document_limits.Budget(len(content))), "")
    except DatasetError:
        return


def _named_files(pieces: Iterable[Piece], folder: str) -> Iterator[tuple[str, bytes]]:
    for piece in pieces:
        if isinstance(piece, Part):
            yield from _named_files(piece.pieces, f"{folder}{piece.place}/")
        elif isinstance(piece, Inner) and piece.name and piece.place.startswith("attachment"):
            kind = extension(piece.name)
            if kind in ("zip", "gz", *_TARS, *_MAILS) or registry.may_be_table(kind):
                yield folder + piece.name.replace("/", "_"), piece.unpack()
