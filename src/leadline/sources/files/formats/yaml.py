"""YAML whose content is records. Settings and other YAML are documents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import yaml

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.encodings import TextEncoding
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import KEYS
from leadline.sources.files.formats.records import RecordTable, is_keyed
from leadline.sources.files.names import is_data_key
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import OUTSIDE_RECORDS, DocumentText, Found, text_rows

_NULLS = ("", "~", "null", "Null", "NULL")
_COMMENT = re.compile(r"(?m)(?:^|\s)#(.*)")
_VALUE_BYTES = 64
"""What any value takes in memory, beyond its text."""


@dataclass(frozen=True, kw_only=True)
class YamlTable(RecordTable):
    title = "YAML"
    is_quoted = False

    key: str | None
    """The one at the top that holds the records."""

    def records(self, log: ReadLog) -> Iterator[Any]:
        top = _load(_text(self.file, self.encoding), self.file.size)
        return iter(_records(top if self.key is None else top[self.key]))


def inspect(file: File, options: FileOptions) -> list[Found]:
    if not (encoding := options.text_encoding(file.blocks())):
        return [DocumentText(file)]
    try:
        text = _text(file, encoding)
        top = _load(text, file.size)
    except (yaml.YAMLError, DatasetError, KeyError, TypeError) as error:  # As a template does.
        if options.format:
            raise
        return [DocumentText(file, notes=(f"It is searched as text. {_explain(error)}",))]
    keys: list[str | None] = [None] if _records(top) else []
    rest = {} if keys or not isinstance(top, dict) else top
    keys += [
        k for k, v in rest.items() if isinstance(v, list) and _records(v) and not is_data_key(k)
    ]
    rest = {key: value for key, value in rest.items() if key not in keys}
    if not keys or (not options.format and 4 * len(str(rest)) > len(text)):
        return [DocumentText(file)]
    found: list[Found] = [
        YamlTable(
            file=file, encoding=encoding, key=key, sheet=key if keys[1:] else None
        ).with_head()
        for key in keys
    ]
    if rest or any(map(may_be_personal, _COMMENT.findall(text))):
        found.append(DocumentText(file, partial(_outside, file, encoding, list(rest))))
    return found


def _explain(error: Exception) -> str:
    """In words that quote nothing."""
    if isinstance(error, DatasetError):
        return str(error)
    mark = getattr(error, "problem_mark", None)
    return f"It is not valid YAML{f', at line {mark.line + 1:,}' if mark else ''}."


def _outside(file: File, encoding: TextEncoding, keys: list[str]) -> Iterator[pa.RecordBatch]:
    top = _load(text := _text(file, encoding), file.size)
    rest = yaml.safe_dump({key: top[key] for key in keys}, allow_unicode=True) if keys else ""
    return text_rows(OUTSIDE_RECORDS, [rest, *_COMMENT.findall(text)])


def _records(value: Any) -> list[Any]:
    """Those of a list or of a mapping, if they have mostly the same fields."""
    members = dict(enumerate(value)) if isinstance(value, list) else value
    if not isinstance(members, dict) or not all(isinstance(m, dict) for m in members.values()):
        return []
    some = {f"key {n}": member for n, member in zip(range(20), members.values(), strict=False)}
    if not is_keyed(some, 2 if isinstance(value, list) else 3):
        return []
    return value if isinstance(value, list) else [{KEYS: k} | own for k, own in value.items()]


def _text(file: File, encoding: TextEncoding) -> str:
    return b"".join(encoding.to_utf8(limits.YAML.capped(file.blocks()))).decode(errors="replace")


def _load(text: str, size: int) -> Any:
    """Its one document, or the list of them. Values stay as they are spelt, and no tag is run."""
    events, meter = yaml.parse(text, yaml.CSafeLoader), limits.Meter(limits.unpacked(size))
    anchors: dict[str, tuple[Any, int]] = {}

    def inside(depth: int) -> Iterator[Any]:
        limits.NESTING.check(depth)
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            if isinstance(event, yaml.AliasEvent):
                value, cost = anchors[str(event.anchor)]
                meter.charge(cost)
                yield value
            elif isinstance(event, yaml.NodeEvent):
                before, value = meter.total, built(event, depth)
                if event.anchor:
                    anchors[event.anchor] = value, meter.total - before
                yield value

    def built(event: Any, depth: int) -> Any:
        meter.charge(_VALUE_BYTES + len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            return None if not event.style and event.value in _NULLS else event.value
        items = list(inside(depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        own = {key or "": value for key, value in zip(items[::2], items[1::2], strict=True)}
        if 2 * len(own) < len(items):
            line = event.start_mark.line + 1
            raise DatasetError(f"The mapping at line {line:,} repeats a key.")
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            own = other | own
        return own

    documents = [document for document in inside(0) if document is not None]
    return documents[0] if len(documents) == 1 else documents
