"""XML: the elements that repeat are the records. Entities are never expanded."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from lxml import etree

from leadline.model.errors import DatasetError
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.documents.markup import local
from leadline.sources.documents.pieces import may_be_personal
from leadline.sources.files.file import HEAD_BYTES, File
from leadline.sources.files.formats.records import (
    ID_FIELD,
    LONGEST_INNER_LIST,
    OWN_TEXT,
    RecordTable,
)
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import OUTSIDE_RECORDS, DocumentText, Found, text_rows

Tags = tuple[str, ...]
Element = Any

_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_MISDECLARED = re.compile(rb"(?i)(?:\xef\xbb\xbf)?<\?xml[^>]*encoding=.utf-16")
""".NET declares its strings as UTF-16, and saves them as UTF-8."""
_FIELD_TAGS = frozenset({"field", "Field", "column", "Column", "col", "property", "Property"})
_DEEPEST_RECORDS = 4
_HEAD_BLOCKS = 2
_PROLOG_BYTES = 4096
_CAUSES = {
    "It has a `&` or a `<` that is not escaped, or an entity that is not declared.": (23, 26, 68),
    "It has a control character, or is not in UTF-8 and does not declare its encoding.": (9, 81),
    "It has more than one element at its top.": (5,),
    "An element does not end, as when a file is cut short.": (76, 77),
}
"""By libxml2's error codes. Its own messages quote data."""
_OTHER_CAUSE = "Or it is past the limit of 10 MB a text, or of 256 levels."
_OTHER_ELEMENTS = "Elements outside the records, left out (set `records` to search them)"


@dataclass(frozen=True, kw_only=True)
class XmlTable(RecordTable):
    title = "XML"
    is_quoted = False

    tags: Tags
    """From the root to a record."""
    outside_is_read: bool

    def records(self, log: ReadLog) -> Iterator[Any]:
        for tags, element in _finished(self.file, [self.tags]):
            if tags == self.tags:
                value = _value(element)
                fields = value if isinstance(value, dict) else {OWN_TEXT: value}
                if OWN_TEXT in fields:
                    fields["#text" if tags[-1] in fields else tags[-1]] = fields.pop(OWN_TEXT)
                yield fields
            elif self.outside_is_read or tags == self.tags[: len(tags)]:
                continue
            elif element.attrib or (element.text or "").strip():
                log.add(_OTHER_ELEMENTS, 1, f"line {element.sourceline}", lost_rows=True)


def inspect(file: File, options: FileOptions) -> list[Found]:
    head, is_whole = _head(file)
    root = _root(head, is_whole)
    if root is None or (options.records is None and _is_prose(root)):
        return [DocumentText(file)]
    if options.records is None:
        places = list(_record_places(root, (_name(root),))) or [(_name(root),)]
    else:
        places = [(_name(root), *filter(None, options.records.split(".")))]
    if not is_whole and places == [(_name(root),)] and len(root) == 1:
        places = [(_name(root), _name(root[0]))]
    may_follow = not is_whole and (len(places) > 1 or options.records is not None)
    remarks = _comments(head)
    has_outside = (
        may_follow or any(_texts_outside(root, (), places)) or any(map(may_be_personal, remarks))
    )
    found: list[Found] = [
        XmlTable(
            file=file,
            tags=tags,
            outside_is_read=has_outside or is_whole,
            sheet=".".join(tags[1:]) if len(places) > 1 else None,
            layout={"records": ".".join(tags[1:])},
        ).with_head()
        for tags in places
    ]
    return [*found, DocumentText(file, partial(_outside, file, places))] if has_outside else found


def _growing_tree(blocks: Iterable[bytes], is_whole: bool = True) -> Iterator[tuple[Element, int]]:
    """The root as it grows, with how many bytes were added to it. Zero once it is whole."""
    blocks = iter(blocks)
    first, root = next(blocks, b"").lstrip(), None
    new_parser = partial(
        etree.XMLPullParser,
        ("start",),
        encoding="utf-8" if _MISDECLARED.match(first) else None,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        # An event for every element would cost more than all the parsing.
        (parser := new_parser()).feed(first[:_PROLOG_BYTES])
        parser = new_parser(tag=next((own.tag for _, own in parser.read_events()), None))
        for block in chain([first], blocks):
            for start in range(0, len(block), HEAD_BYTES):
                parser.feed(piece := block[start : start + HEAD_BYTES])
                for fatal in parser.feed_error_log.filter_from_fatals():  # Not all are raised.
                    raise _not_well_formed(fatal.type, fatal.line)
                for _, element in parser.read_events():
                    root = element if root is None else root
                if root is not None:
                    yield root, len(piece)
        if is_whole:
            yield parser.close(), 0
    except etree.XMLSyntaxError as error:
        raise _not_well_formed(error.code, error.lineno or 1) from None


def _not_well_formed(code: int, line: int) -> DatasetError:
    cause = next((cause for cause, codes in _CAUSES.items() if code in codes), _OTHER_CAUSE)
    return DatasetError(f"The file is not well-formed XML, at line {line:,}. {cause}")


def _head(file: File) -> tuple[list[bytes], bool]:
    """The first blocks, and whether they are all."""
    blocks = list(islice(file.blocks(), _HEAD_BLOCKS + 1))
    return blocks[:_HEAD_BLOCKS], len(blocks) <= _HEAD_BLOCKS


def _root(head: list[bytes], is_whole: bool) -> Element:
    """With what the blocks hold of its tree."""
    last = deque(_growing_tree(head, is_whole) if head else (), maxlen=1)
    return last[0][0] if last else None


def _finished(file: File, places: list[Tags]) -> Iterator[tuple[Tags, Element]]:
    """Each record, and each element outside them, as it ends. It is forgotten afterwards."""
    held = 0
    for root, added in _growing_tree(file.blocks()):
        limits.RECORD.check(held)
        held += added
        for found in _take_finished(root, (_name(root),), places, has_ended=not added):
            held = 0
            yield found


def _take_finished(
    element: Element, tags: Tags, places: list[Tags], has_ended: bool
) -> Iterator[tuple[Tags, Element]]:
    """Only an element's last child can still be open."""
    if tags not in places and (count := len(element)):
        for number, child in enumerate(element, 1):
            own = (*tags, _name(child))
            yield from _take_finished(child, own, places, has_ended or number < count)
        del element[:-1]
    if has_ended:
        yield tags, element


def _name(element: Element) -> str:
    return _local(element.tag)


@lru_cache(4096)
def _local(tag: object) -> str:
    """An entity has no name."""
    return local(tag) if isinstance(tag, str) else ""


def _children(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child.tag, str)]


def _attributes(element: Element) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in element.items():
        if not key.startswith(_SCHEMA_INSTANCE):
            _add(found, _local(key), value or None)
    return found


def _add(fields: dict[str, Any], name: str, value: Any) -> None:
    """A name that repeats, perhaps in another namespace, holds the list of its values."""
    if name not in fields:
        fields[name] = value
    elif type(fields[name]) is list:
        fields[name].append(value)
    else:
        fields[name] = [fields[name], value]


def _own_text(element: Element) -> str:
    """Around the children, with each entity as it is written."""
    later = (("" if isinstance(c.tag, str) else c.text) + (c.tail or "") for c in element)
    return ((element.text or "") + "".join(later)).strip()


def _is_prose(root: Element) -> bool:
    """Marked-up text has elements in the midst of its sentences."""
    parents = [element for element in islice(root.iter("*"), 2000) if _children(element)]
    mixed = sum(bool(_own_text(element)) for element in parents)
    return _name(root) in ("html", "svg", "Workbook") or 2 * mixed > len(parents)


def _record_places(element: Element, tags: Tags) -> Iterator[Tags]:
    """The highest elements that repeat and have parts, or that are alone in their wrapper."""
    children = _children(element)
    counts = Counter(map(_name, children))
    own = [*_attributes(element), *(_name(c) for c in children if not len(c) and not c.attrib)]
    has_id = any(ID_FIELD.fullmatch(name) and counts[name] < 2 for name in own)
    is_record = has_id and len(counts) > 1 and max(counts.values()) <= LONGEST_INNER_LIST
    if is_record or len(tags) > _DEEPEST_RECORDS:
        return
    for name, count in counts.items():
        alike = [child for child in children if _name(child) == name]
        has_parts = any(len(child) or child.attrib for child in alike)
        if count > 1 and (has_parts or (len(counts) == 1 and len(tags) == 1)):
            yield (*tags, name)
        elif count == 1 and has_parts:
            below = list(_record_places(alike[0], (*tags, name)))
            yield from below or ([(*tags, name)] if len(counts) == 1 else [])


def _value(element: Element) -> Any:
    """It runs for most elements of a file, so it does not recur for those that hold only text."""
    children: dict[str, Any] = {}
    text = element.text or ""
    for child in element:
        if not (name := _local(child.tag)):
            text += child.text
        else:
            has_parts = len(child) or child.keys()
            value: Any = _value(child) if has_parts else (child.text or "").strip() or None
            if name in _FIELD_TAGS and _is_named_field(value):
                name, value = value["name"], value.get(OWN_TEXT, value.get("value"))
            if name in children:
                _add(children, name, value)
            else:
                children[name] = value
        if tail := child.tail:
            text += tail
    fields = children
    if element.keys():
        attributes = _attributes(element).items()
        fields = {f"@{k}" if k in children else k: value for k, value in attributes} | children
    if not fields:
        return text.strip() or None
    return fields | {OWN_TEXT: text.strip()} if text and not text.isspace() else fields


def _is_named_field(value: Any) -> bool:
    """`<field name="id">7</field>`, as MySQL writes, is the column `id`."""
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return False
    return value.keys() <= {"name", OWN_TEXT} or value.keys() == {"name", "value"}


def _texts_outside(element: Element, tags: Tags, places: list[Tags]) -> Iterator[str]:
    tags = (*tags, _name(element))
    if tags not in places:
        yield _own_text(element)
        is_wrapper = any(place[: len(tags)] == tags for place in places)
        texts = (v for k, v in element.items() if v and not k.startswith(_SCHEMA_INSTANCE))
        yield from filter(may_be_personal, texts) if is_wrapper else texts
        for child in _children(element):
            yield from _texts_outside(child, tags, places)


def _outside(file: File, places: list[Tags]) -> Iterator[pa.RecordBatch]:
    texts = (
        text
        for tags, element in _finished(file, places)
        for text in (*(() if tags in places else (element.text, *element.values())), element.tail)
    )
    yield from text_rows(OUTSIDE_RECORDS, (text for text in texts if text and text.strip()))
    yield from text_rows("comments", _comments(file.blocks()))


def _comments(blocks: Iterable[bytes]) -> Iterator[str]:
    """The parser drops them, and a record may have been commented out."""
    unended = b""
    for block in blocks:
        *ended, rest = (unended + block).split(b"-->")
        yield from (part.partition(b"<!--")[2].decode(errors="replace") for part in ended)
        start = rest.find(b"<!--")
        unended = rest[start:][: limits.RECORD.most] if start >= 0 else rest[-3:]
