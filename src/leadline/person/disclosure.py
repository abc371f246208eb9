"""A person's rows as they may be sent to them: without secrets, and without other people's data."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from leadline.arrays.fields import fields_of
from leadline.arrays.identifiers import NAME, Identifier, identifiers_of, without_others
from leadline.arrays.text import json_values
from leadline.exports.person import Disclosed
from leadline.model import vocabulary
from leadline.model.datasets import DatasetKind
from leadline.model.domains import DomainMatch, Match
from leadline.model.fields import Fields
from leadline.model.names import words
from leadline.model.people import Slot
from leadline.model.person_names import people_in
from leadline.person.ownership import Ownership
from leadline.person.rows import Row, by_dataset
from leadline.person.search import PersonSearch

WITHHELD = "[withheld]"
_SECRET_DOMAINS = ("card_security_code", "card_track")
_NAME_DOMAINS = ("full_name", "first_name", "last_name")
_LONGEST_BINARY = 64


def disclosed(search: PersonSearch) -> Iterator[Disclosed]:
    known, theirs = search.reader.ownership, [*search.who.exclusive, *search.who.shared]
    own = by_dataset(row for row in search.own if row.is_current)
    their_values = {value for row in search.who.rows for value in row.values.values()}
    for id_, rows in sorted(own.items()):
        dataset = known.datasets[id_].report.dataset
        if dataset.kind is not DatasetKind.VIEW:  # It may join their rows to anyone's.
            screen = _Screen(known, id_, theirs, their_values)
            cells = [[screen.cell(row, name) for name in dataset.column_names] for row in rows]
            yield Disclosed(dataset.source, dataset.name, dataset.column_names, cells)


class _Screen:
    def __init__(
        self, known: Ownership, dataset: str, theirs: Sequence[Identifier], values: set[str | None]
    ) -> None:
        self._outline, self._theirs, self._their_values = known.datasets[dataset], theirs, values
        report = self._outline.report
        self._is_listed = dataset in known.people
        self._linking = {name for edge in known.up[dataset] for name in edge.columns}
        self._of_people = {
            name
            for edge in known.up[dataset]
            for name, key in zip(edge.columns, edge.parent_columns, strict=True)
            if edge.parent in known.people and known.datasets[edge.parent].report.is_sensitive(key)
        }
        matches = {Slot(c): list(report.all(DomainMatch, c)) for c in report.dataset.column_names}
        self._layouts = {found.columns[0]: found.layout for found in report.all(Fields)}
        for name, layout in self._layouts.items():
            matches |= {Slot(name, f.name, layout): list(f.domains) for f in report.fields(name)}
        self._matches = matches

    def cell(self, row: Row, name: str) -> object:
        array, text = row.cells[name], row.values[name]
        if not text:
            return text
        if name in self._of_people and text not in self._their_values:
            return WITHHELD
        if (layout := self._layouts.get(name)) and not self._is_secret(Slot(name), by_name=True):

            def screened(path: str, values: pa.Array) -> pa.Array:
                slot = Slot(name, path, layout)
                return pa.array([self._text(slot, v) for v in values.to_pylist()], values.type)

            return fields_of(row.cells, name, layout).rewritten(screened)[0].as_py()
        if pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type):
            is_shown = len(text) <= _LONGEST_BINARY and not self._is_secret(Slot(name))
            return text if is_shown else WITHHELD
        shown = self._text(Slot(name), text)
        return (
            json_values(array)[0] if shown == text and not pa.types.is_nested(array.type) else shown
        )

    def _text(self, slot: Slot, text: str) -> str:
        outline = self._outline
        domain = outline.found.get(slot)
        if self._is_secret(slot):
            return WITHHELD
        if domain == "credit_card":
            return f"ending in {text.strip()[-4:]}"
        if text in self._their_values and not (self._is_listed and outline.is_of_others(slot)):
            return text if domain else self._without_others(text)
        if domain and outline.is_of_others(slot):
            return WITHHELD
        if domain in _NAME_DOMAINS and not self._is_listed:
            return text if self._is_their_name(text) else WITHHELD
        is_their_own = domain and domain not in ("email", "phone")
        return text if is_their_own else self._without_others(text)

    def _without_others(self, text: str) -> str:
        text = without_others(text, self._theirs, WITHHELD)
        for start, end in reversed(list(people_in(text))):
            if not self._is_their_name(text[start:end]):
                text = text[:start] + WITHHELD + text[end:]
        return text

    def _is_their_name(self, text: str) -> bool:
        return any(name.meets(own) for name in identifiers_of(NAME, text) for own in self._theirs)

    def _is_secret(self, slot: Slot, by_name: bool = False) -> bool:
        """By its name too, since a secret that discovery missed must not be sent."""
        named = {vocabulary.ABBREVIATIONS.get(word, word) for word in words(str(slot))}
        is_text = bool(slot.path) or self._outline.report.type_of(slot.column) in ("text", "binary")
        if is_text and slot.column not in self._linking and named & vocabulary.SECRETS:
            return True
        return any(
            "secrets" in each.groups or each.name in _SECRET_DOMAINS
            for each in self._matches.get(slot, ())
            if not (by_name and each.match is Match.CONTAINS)
        )
