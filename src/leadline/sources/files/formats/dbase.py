"""dBase and FoxPro tables, with their memo files. A shapefile keeps its attributes in one too."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import dbfread
import pyarrow as pa
from dbfread.codepages import guess_encoding

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.databases import readings
from leadline.sources.encodings import TextEncoding
from leadline.sources.files.companions import local_path
from leadline.sources.files.file import File
from leadline.sources.files.formats.decoded import MISSING_ROWS, DecodedTable, by_column
from leadline.sources.files.names import column_names
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import DocumentText, Field, Found

_VISUAL_FOXPRO = (0x30, 0x31, 0x32)
_DBASE_7 = (b"\x04", b"\x8c")
_FLAGS = "0"
"""The type of the hidden field in which Visual FoxPro marks nulls and short texts."""
_NULLABLE = 2
_INTEGER_DIGITS = 18
_TYPES = {
    **dict.fromkeys("CVM", pa.string()),
    **dict.fromkeys("I+", pa.int64()),
    **dict.fromkeys("FO", pa.float64()),
    **dict.fromkeys("T@", pa.timestamp("us")),
    "D": pa.date32(),
    "L": pa.bool_(),
    "Y": pa.decimal128(19, 4),
}
_DELETED = "Rows marked as deleted, which the file still holds, skipped"
_TOO_NEW = "It is from dBase 7, which is not read. Save it as dBase IV or as CSV."
_NO_MEMOS = "Its memo file (.dbt or .fpt) is missing, so its long texts are not read"
_NOT_DECODED = "Its text is not all in {}. Set `encoding` under `files` in a rule."


class _Parser(dbfread.FieldParser):  # type: ignore[misc]
    """Leaves texts as bytes, and numbers and dates as their digits, so that none is changed."""

    def decode_text(self, text: bytes) -> bytes:
        return bytes(text)

    def parseN(self, field: Any, data: bytes) -> bytes | None:
        return data.strip(b"\0 ").replace(b",", b".") if data.strip(b"\0 *.") else None

    def parseD(self, field: Any, data: bytes) -> bytes | None:
        spelt = b"-".join((data[:4], data[4:6], data[6:])) if data.isdigit() else data
        return spelt if data.strip(b"\0 0") else None

    def parseL(self, field: Any, data: bytes) -> bool | None:
        return data in b"TtYy1" if data in b"TtYy1FfNn0" else None

    def parseV(self, field: Any, data: bytes) -> bytes:
        return data

    parseF = parseN
    parseQ = parseV


@dataclass(frozen=True, kw_only=True)
class DbaseTable(DecodedTable):
    title = "dBase"

    def decode(self, log: ReadLog) -> Iterator[Sequence[pa.Array]]:
        with _opened(self.file) as table:
            own, live = _visible(table), 0
            for columns in by_column(_rows(table, self.file)):
                live += len(columns[0])
                kinds = (_type(field, table) for field in own)
                yield list(map(self._array, columns, kinds))
            if table.memofilename is None and any(field.type in "MGP" for field in own):
                log.add(_NO_MEMOS, live, lost_rows=True)
            if deleted := len(table.deleted):
                log.add(_DELETED, deleted)
            if (missing := table.header.numrecords - live - deleted) > 0:
                log.add(MISSING_ROWS, missing, lost_rows=True)

    def _array(self, values: Sequence[Any], kind: pa.DataType) -> pa.Array:
        if kind == pa.binary():
            return pa.array([value and bytes(value) for value in values], kind)
        if not any(isinstance(value, bytes) for value in values):
            return pa.array(values, kind)
        try:
            texts = [value.decode(self.encoding.name) if value else None for value in values]
        except UnicodeError:
            raise DatasetError(_NOT_DECODED.format(self.encoding.name)) from None
        array = pa.array(texts, pa.string())
        with suppress(pa.ArrowInvalid):
            return array.cast(kind)
        return array


def inspect(file: File, options: FileOptions) -> list[Found]:
    """Oracle's data files have the same extension."""
    version = file.head()[:1]
    if version in b"\0":
        return [DocumentText(file)]
    if version in _DBASE_7:
        return [DocumentText.unread(file, _TOO_NEW)]
    with _opened(file) as table:
        own = _visible(table)
        if not own or sum(field.length for field in table.fields) + 1 != table.header.recordlen:
            raise DatasetError("The file is damaged, or is not of dBase III to 5 or of FoxPro.")
        limits.COLUMNS.check(len(own))
        encoding = TextEncoding(options.encoding) if options.encoding else _encoding(table, file)
        names = column_names(f.name.encode("latin-1").decode(encoding.name, "replace") for f in own)
        fields = (
            Field(name, _type(f, table), f"{f.type}({f.length},{f.decimal_count})", untyped=False)
            for name, f in zip(names, own, strict=True)
        )
        layout = {"encoding": encoding.name}
        return [DbaseTable(file=file, fields=tuple(fields), encoding=encoding, layout=layout)]


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    with local_path(file) as path:
        yield dbfread.DBF(
            str(path),
            "latin-1",
            ignorecase=False,
            parserclass=_Parser,
            recfactory=None,
            ignore_missing_memofile=True,
        )


def _visible(table: Any) -> list[Any]:
    return [field for field in table.fields if field.type != _FLAGS]


def _type(field: Any, table: Any) -> pa.DataType:
    if field.type == "N":
        is_integer = not field.decimal_count and field.length <= _INTEGER_DIGITS
        return (
            pa.int64() if is_integer else readings.decimal(field.length, field.decimal_count).arrow
        )
    if field.type == "B" and table.header.dbversion in _VISUAL_FOXPRO:
        return pa.float64()
    return _TYPES.get(field.type, pa.binary())


def _rows(table: Any, file: File) -> Iterator[list[Any]]:
    """Only whole records."""
    size = file.size if not file.compression else len(file.content())
    whole = max(size - table.header.headerlen, 0) // table.header.recordlen
    has_flags = len(_visible(table)) < len(table.fields)
    is_cut = whole < table.header.numrecords
    for record in islice(table, max(whole - len(table.deleted), 0) if is_cut else None):
        values = [value for _, value in record]
        yield _with_flags(values, table.fields) if has_flags else values


def _with_flags(values: list[Any], fields: Sequence[Any]) -> list[Any]:
    """Each varying field has a bit for being short, and then each nullable one for being null."""
    pairs = list(zip(values, fields, strict=True))
    bits = int.from_bytes(next(value for value, field in pairs if field.type == _FLAGS), "little")
    row = []
    for value, field in pairs:
        if field.type in "VQ":
            bits, is_short = divmod(bits, 2)
            value = value[: value[-1]] if is_short else value
        if field.reserved1 & _NULLABLE:
            bits, is_null = divmod(bits, 2)
            value = None if is_null else value
        row += [value] * (field.type != _FLAGS)
    return row


def _encoding(table: Any, file: File) -> TextEncoding:
    """As a `.cpg` file or the header names it. Many writers leave the header's code at zero."""
    for named in (each for each in file.companions if each.extension == "cpg"):
        name = named.head().decode("latin-1").strip().removeprefix("ANSI ").removeprefix("OEM ")
        with suppress(LookupError):
            "".encode(name := f"cp{name}" if name.isdigit() else name)
            return TextEncoding(codecs.lookup(name).name)
    with suppress(LookupError):
        if table.header.language_driver:
            return TextEncoding(codecs.lookup(guess_encoding(table.header.language_driver)).name)
    places = [n for n, field in enumerate(_visible(table)) if field.type in "CVM"]
    batches = ((text for n in places for text in own[n]) for own in by_column(_rows(table, file)))
    blocks = (b"\n".join(t for t in texts if t and not t.isascii()) for texts in batches)
    return TextEncoding.detect(blocks) or TextEncoding("cp1252", is_sure=False)
