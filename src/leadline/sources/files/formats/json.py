"""JSON: a record on each line, an array of records, or records inside an envelope."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any, Literal

import pyarrow as pa

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources.encodings import NOT_TEXT, TextEncoding
from leadline.sources.files.file import File
from leadline.sources.files.formats import json_lines
from leadline.sources.files.formats.json_frames import frame_rows, has_header, under_header
from leadline.sources.files.formats.json_stream import (
    Block,
    JsonStream,
    is_array_of_objects,
    members,
    whole,
)
from leadline.sources.files.formats.nesting import KEYS, Keys
from leadline.sources.files.formats.records import (
    ID_FIELD,
    LONGEST_INNER_LIST,
    Columns,
    RecordSchema,
    RecordTable,
    is_keyed,
)
from leadline.sources.files.names import is_data_key
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import OUTSIDE_RECORDS, DocumentText, Found, text_rows

_LINE_EXTENSIONS = ("jsonl", "ndjson", "jsonlines")
_OTHER_LINE = re.compile(r'\n(?![ \t\x1e\ufeff]*[{\["])[^\n]*[ :@]\w')
_PAGING = re.compile(
    r"(?i)_?(?:(?:next|prev|pag(?:e|ing|ination)|cursor|total|@odata).*|first|last|self|links?"
    r"|status|count|version|type|kind|object|request_?id|\$schema)"
)
_ADDRESS = re.compile(r"\w(?:@|%40)\w")
_DEEPEST_ENVELOPE = 3
_LONG_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class JsonTable(RecordTable):
    title = "JSON"
    is_quoted = True

    form: Literal["lines", "values", "envelope"]
    """A line or a value is a record, and an envelope holds them."""
    inside: Keys = ()
    """The keys that lead from a value of the file to its records."""

    def complete(self, room: int) -> "JsonTable":
        return RecordTable.complete(self.with_whole_encoding(), room)

    def with_whole_encoding(self) -> "JsonTable":
        return replace(self, encoding=self.file.whole_encoding(self.encoding))

    def records(self, log: ReadLog) -> Iterator[Any]:
        if self.form == "lines":
            blocks = json_lines.line_blocks(_utf8(self.file, self.encoding))
            return under_header(record for block in blocks for record in block.walk(log))
        values = _values(self.file, self.encoding, JsonStream.value)
        if self.form == "values":
            return under_header(values)
        top, is_alone = _outline(self.file, self.encoding)
        return (
            r for value in ([top] if is_alone else values) for r in _records_in(value, self.inside)
        )

    def batches(self, shape: RecordSchema, log: ReadLog) -> Iterator[Columns]:
        is_long = self.file.size > _LONG_BYTES or self.file.compression
        if is_long and (blocks := self._blocks()):
            from leadline.sources.files.formats.json_blocks import block_batches

            return block_batches(blocks, shape, log)
        return RecordTable.batches(self, shape, log)

    def _blocks(self) -> Iterator[Block] | None:
        """Of records that are objects, and lie one after another."""
        if self.form == "envelope":
            top, is_alone = _outline(self.file, self.encoding)
            if not (is_alone and is_array_of_objects(array := _value_at(top, self.inside))):
                return None
            stream: JsonStream = array.reopen()
            return stream.members(stream.block)
        if self.form == "lines":
            blocks = json_lines.line_blocks(_utf8(self.file, self.encoding))
        else:
            blocks = _values(self.file, self.encoding, JsonStream.block)
        first = next(blocks, None)
        is_object = first and isinstance(next(first.walk(ReadLog()), None), dict)
        return chain([first], blocks) if first and is_object else None


def inspect(file: File, options: FileOptions) -> list[Found]:
    head = file.head()
    if not (encoding := options.text_encoding([head])):
        return [DocumentText(file, notes=(NOT_TEXT,))]
    text = encoding.decode_head(head).lstrip("\ufeff \t\r\n")
    table = JsonTable(file=file, encoding=encoding, form="values")
    if not text:
        return [replace(table, notes=("The file is empty.",))]
    is_named_so = file.extension in _LINE_EXTENSIONS and not text.startswith("[{")
    if json_lines.has_record_lines(text) or (is_named_so and json_lines.starts_with_value(text)):
        table = replace(table, form="lines", layout={"format": "JSON Lines"}).with_head()
        has_others = _OTHER_LINE.search(f"\n{text}")
        return [table, DocumentText(file, partial(_other_lines, table))] if has_others else [table]
    if text.startswith("[") and not options.records:
        return [table.with_head()]
    return _in_envelope(table, options)


def _in_envelope(table: JsonTable, options: FileOptions) -> list[Found]:
    table = table.with_whole_encoding()
    top, is_alone = _outline(table.file, table.encoding)
    if is_alone or options.records:
        table = replace(table, form="envelope")
    if options.records is not None:
        places = [tuple(filter(None, options.records.split(".")))]
    else:
        is_envelope = is_alone and not _is_record(top) and frame_rows(top) is None
        places = list(_record_places(top, ())) if is_envelope else []
    if not places:
        return [table.with_head()]
    found: list[Found] = [
        replace(
            table,
            inside=keys,
            sheet=_dotted(keys) if len(places) > 1 else None,
            layout={"records": _dotted(keys)},
        ).with_head()
        for keys in places
    ]
    if any(_strings_outside(top, (), places)):
        found.append(
            DocumentText(table.file, partial(_outside, table.file, table.encoding, places))
        )
    return found


def _dotted(keys: Keys) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return ".".join(keys).encode(errors="replace").decode()


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict):
        return True
    longest = max((len(inner) for inner in value.values() if isinstance(inner, list)), default=0)
    return longest <= LONGEST_INNER_LIST and any(map(ID_FIELD.fullmatch, value))


def _record_places(value: Any, keys: Keys) -> Iterator[Keys]:
    if isinstance(value, list):
        if value and (all(isinstance(item, dict) for item in value) or has_header(value)):
            yield keys
    elif isinstance(value, dict):
        if _is_keyed(value):
            yield keys
        elif len(keys) < _DEEPEST_ENVELOPE and not any(map(is_data_key, value)):
            for key, inner in value.items():
                if key.lstrip("_") != "links" or len(value) == 1:
                    yield from _record_places(inner, (*keys, key))


def _is_keyed(value: Mapping[str, Any]) -> bool:
    if all(map(is_data_key, value)):
        return is_keyed(value, 1)
    return is_keyed(value, 3 if any(isinstance(inner, list) for inner in value.values()) else 2)


def _value_at(value: Any, keys: Keys) -> Any:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            raise DatasetError("There is nothing at the path that the `records` setting names.")
        value = value[key]
    return value


def _records_in(top: Any, keys: Keys) -> Iterator[Any]:
    value = _value_at(top, keys)
    if isinstance(value, list) and keys:
        yield from under_header(members(value))
    elif (rows := frame_rows(value)) is not None:
        yield from rows
    elif isinstance(value, dict) and _is_keyed(value):
        for key, inner in members(value, outlined=True):
            for record in members(inner) if isinstance(inner, list) else [whole(inner)]:
                yield {KEYS: key} | (record if isinstance(record, dict) else {"value": record})
    else:
        yield whole(value)


def _strings_outside(value: Any, keys: Keys, places: list[Keys]) -> Iterator[str]:
    if keys in places:
        return
    if keys and _PAGING.fullmatch(keys[-1]):  # A link to the next page repeats the query.
        yield from filter(_ADDRESS.search, _strings_outside(value, (), []))
    elif type(value) is str:
        yield value
    elif isinstance(value, list):
        for item in members(value, outlined=True):
            yield from _strings_outside(item, keys, places)
    elif isinstance(value, dict):
        for key, inner in members(value, outlined=True):
            yield from filter(is_data_key, [key])
            yield from _strings_outside(inner, (*keys, key), places)


def _outside(file: File, encoding: TextEncoding, places: list[Keys]) -> Iterator[pa.RecordBatch]:
    return text_rows(OUTSIDE_RECORDS, _strings_outside(_outline(file, encoding)[0], (), places))


def _other_lines(table: JsonTable) -> Iterator[pa.RecordBatch]:
    utf8 = _utf8(table.file, table.with_whole_encoding().encoding)
    return text_rows(OUTSIDE_RECORDS, json_lines.other_lines(utf8))


def _utf8(file: File, encoding: TextEncoding) -> Iterator[bytes]:
    return encoding.to_utf8(file.blocks())


def _values(file: File, encoding: TextEncoding, read: Callable[[JsonStream], Any]) -> Iterator[Any]:
    """The elements of the file's array as they come, or else its values."""
    stream = JsonStream(partial(_utf8, file, encoding))
    is_array, own = stream.peek() == "[", partial(read, stream)
    while sign := stream.peek():
        yield from stream.members(own) if is_array and sign == "[" else [own()]


@lru_cache(1)
def _outline(file: File, encoding: TextEncoding) -> tuple[Any, bool]:
    """Of the file's first value, and whether it is the only one. Finding out takes a pass."""
    stream = JsonStream(partial(_utf8, file, encoding))
    if stream.peek() == "[":
        return next(_values(file, encoding, JsonStream.value), None), False
    return stream.outline(), not stream.peek()
