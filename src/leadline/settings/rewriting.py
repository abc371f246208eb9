"""Writes changes into YAML text, and leaves every other line as it is.

A YAML library that loads and dumps ties each comment to the value above it, so a deletion takes
the next entry's comment along. Here a comment belongs to the entry that it stands directly above.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from yaml import CSafeLoader, events, parse, scan

from leadline.settings.yaml_syntax import dumped, inline

_ABSENT: Any = object()


@dataclass(eq=False)
class _Entry:
    """A key with its value, or an item of a list. It fills the lines from `start` to `stop`."""

    key: str | None
    start: int
    stop: int
    column: int
    """Of its key or its dash."""
    is_flow: bool = False
    """Its value is written in brackets, which are not empty."""
    entries: list["_Entry"] = field(default_factory=list)
    """Those of a value that is written as a block."""


class Draft:
    """A text's content as `document`, to change in place.

    >>> draft = Draft("a: 1  # one\\n# two\\nb: 2\\n", {"a": 1, "b": 2})
    >>> draft.document["a"] = 3
    >>> draft.text()
    'a: 3  # one\\n# two\\nb: 2\\n'
    """

    def __init__(self, text: str, content: Any) -> None:
        self._lines = text.removesuffix("\n").split("\n") if text else []
        self._content = content
        self._origins: dict[int, tuple[Any, Any]] = {}
        self.document: dict[str, Any] = self._copy(content)
        self._ends = _ends_of_content(text, self._lines)
        stream = parse(text, CSafeLoader)
        first = next((e for e in stream if isinstance(e, events.CollectionStartEvent)), None)
        end = len(self._lines)
        self._root = self._entry(first, stream) if first else _Entry(None, end, end, 0)

    def text(self) -> str:
        root, lines = self._root, self._lines
        if self.document == self._content:
            body = lines[root.start :]
        elif root.entries:
            body = self._block(root.entries, self._content, self.document, root.start, len(lines))
        else:
            body = [*self._replaced(root, self.document), *lines[root.stop :]]
        return "".join(f"{line}\n" for line in (*lines[: root.start], *body))

    def _copy(self, value: Any) -> Any:
        """Aliases come apart, and each copy remembers its original: two rules may be equal."""
        if isinstance(value, dict):
            copy: Any = {key: self._copy(inner) for key, inner in value.items()}
        elif isinstance(value, list):
            copy = list(map(self._copy, value))
        else:
            return value
        self._origins[id(copy)] = (value, copy)
        return copy

    def _original(self, value: Any) -> Any:
        return self._origins.get(id(value), [value])[0]

    def _entry(self, event: Any, stream: Iterator[Any]) -> _Entry:
        """The value that starts with this event."""
        mark = event.start_mark
        entry = _Entry(None, mark.line, mark.line + 1, mark.column)
        if not isinstance(event, events.CollectionStartEvent):
            is_blank = event.end_mark.index == mark.index  # Its mark may lie at the next token.
            entry.stop = 0 if is_blank else _stop(event.end_mark)
            return entry
        while not isinstance(inner := next(stream), events.CollectionEndEvent):
            child = self._entry(inner, stream)
            if isinstance(event, events.MappingStartEvent):
                name, child = child, self._entry(next(stream), stream)
                child.key = str(getattr(inner, "value", ""))
                child.start, child.column = name.start, name.column
            elif not event.flow_style:
                while not self._lines[child.start].lstrip().startswith("-"):
                    child.start -= 1
                child.column = _indent(self._lines[child.start])
            entry.stop = child.stop = max(child.stop, child.start + 1)
            entry.entries.append(child)
        if event.flow_style:
            entry.is_flow, entry.stop = bool(entry.entries), _stop(inner.end_mark)
            entry.entries = []
        return entry

    def _block(self, entries: list[_Entry], old: Any, new: Any, start: int, stop: int) -> list[str]:
        """The lines from `start` to `stop`, among which lie the entries of `old`."""
        lines: list[str] = []
        column = entries[0].column
        for entry, was, now in self._pairs(entries, old, new):
            if entry is None:
                while start < stop and self._is_comment(start, deeper_than=column):
                    lines.append(self._lines[start])  # It ends the entry before.
                    start += 1
                lines += _dumped(now, column)
                continue
            own = self._heading(entry, start) if now is _ABSENT else entry.start
            lines += self._lines[start:own]
            lines += self._changed(entry, was, now)
            start = entry.stop
        return lines + self._lines[start:stop]

    def _pairs(
        self, entries: list[_Entry], old: Any, new: Any
    ) -> Iterator[tuple[_Entry | None, Any, Any]]:
        """Each entry with its old and new value. What is added comes with its key or its dash."""
        if isinstance(old, dict):
            keys = {str(key): key for key in old}
            written = {entry.key for entry in entries}
            moved = {id(self._original(new[key])): key for key in new.keys() - old.keys()}
            for entry in entries:
                key = keys.get(entry.key or "", _ABSENT)  # `<<` is no key of the content.
                if key not in new and isinstance(old.get(key), dict) and id(old[key]) in moved:
                    written.add(name := moved[id(old[key])])
                    yield replace(entry, key=name, entries=[]), _ABSENT, new[name]
                else:
                    yield entry, old.get(key), None if key is _ABSENT else new.get(key, _ABSENT)
            for key, value in new.items():
                if str(key) not in written and old.get(key, _ABSENT) != value:
                    yield None, None, {key: value}
            return
        originals = list(map(self._original, new))
        matcher = SequenceMatcher(None, _identities(old), _identities(originals), autojunk=False)
        for _, a, b, c, d in matcher.get_opcodes():
            for place, now in zip_longest(range(a, b), new[c:d], fillvalue=_ABSENT):
                yield (None, None, [now]) if place is _ABSENT else (entries[place], old[place], now)

    def _changed(self, entry: _Entry, old: Any, new: Any) -> list[str]:
        is_section = entry in self._root.entries
        if repr(old) == repr(new):
            return self._lines[entry.start : entry.stop]
        if new is _ABSENT and not (is_section and entry.entries):
            return []
        new_value = type(old)() if new is _ABSENT else new
        if not (entry.entries and isinstance(new_value, type(old))):
            return self._replaced(entry, new)
        if entry.entries[0].start == entry.start:
            return self._beside_dash(entry, old, new) if new else self._replaced(entry, new)
        below = self._block(entry.entries, old, new_value, entry.start + 1, entry.stop)
        if new_value:
            return [self._lines[entry.start], *below]
        head = _Entry(entry.key, entry.start, entry.start + 1, entry.column)
        return below if new is _ABSENT else [*self._replaced(head, new), *below]

    def _beside_dash(self, item: _Entry, old: Any, new: Any) -> list[str]:
        """The dash moves to whichever key comes first now."""
        first = self._lines[item.start]
        self._lines[item.start] = first.replace("-", " ", 1)
        lines = self._block(item.entries, old, new, item.start, item.stop)
        self._lines[item.start] = first
        at = next(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        lines[at] = f"{lines[at][: item.column]}-{lines[at][item.column + 1 :]}"
        return lines

    def _replaced(self, entry: _Entry, value: Any) -> list[str]:
        """With the comments that stood beside the old value, and in its style."""
        rests = (self._lines[n][self._ends.get(n, 0) :] for n in range(entry.start, entry.stop))
        beside, *others = [rest for rest in rests if "#" in rest] or [""]
        value = inline(value) if entry.is_flow else value
        if entry is not self._root:
            value = [value] if entry.key is None else {entry.key: value}
        first, *rest = _dumped(value, entry.column)
        return [first + beside, *(f"{' ' * entry.column}{c.strip()}" for c in others), *rest]

    def _heading(self, entry: _Entry, limit: int) -> int:
        """Where the comment directly above an entry starts. One above a section is the file's."""
        start = entry.start
        while entry not in self._root.entries and start > limit and self._is_comment(start - 1):
            if _indent(self._lines[start - 1]) != entry.column:
                break
            start -= 1
        return start

    def _is_comment(self, number: int, deeper_than: int = -1) -> bool:
        line = self._lines[number]
        return number not in self._ends and "#" in line and _indent(line) > deeper_than


def _dumped(value: Any, column: int) -> list[str]:
    lines = dumped(value).removesuffix("\n").split("\n")
    return [" " * column + line for line in lines]


def _ends_of_content(text: str, lines: list[str]) -> dict[int, int]:
    """For each line that holds more than a comment, the column at which that ends."""
    ends: dict[int, int] = {}
    for token in scan(text, CSafeLoader):
        start, end = token.start_mark, token.end_mark
        if end.index > start.index:
            ends |= {number: len(lines[number]) for number in range(start.line, end.line)}
            ends |= {end.line: end.column} if end.column else {}
    return ends


def _stop(end: Any) -> int:
    return int(end.line + (end.column > 0))


def _identities(items: list[Any]) -> list[object]:
    return [id(item) if isinstance(item, dict | list) else repr(item) for item in items]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
