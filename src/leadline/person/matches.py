"""Describes the people whom a search has matched, so that a user can tell namesakes apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from leadline.arrays.identifiers import texts_at
from leadline.lake.masking import Masker
from leadline.model.people import PersonMatch, Slot
from leadline.person.ownership import Ownership
from leadline.person.parties import Party
from leadline.person.rows import Row

_LABEL_LENGTH = 10


@dataclass(frozen=True)
class MatchDescriber:
    ownership: Ownership
    masker: Masker

    def match(self, party: Party, is_chosen: bool, is_picked: bool) -> PersonMatch:
        """By their main row, and by other rows for a name, address or number that it lacks."""
        rows = sorted(party.rows, key=self._order)
        main, shown = rows[0], set[str]()
        key = self.ownership.datasets[main.dataset].report.primary_key or ()
        details = {main.dataset: {name: text for name in key if (text := main.values.get(name))}}
        for row in rows:
            if row is main or row.dataset not in details:
                for what, texts in self._details(row).items():
                    if what not in shown:
                        shown.add(what)
                        details.setdefault(row.dataset, {}).update(texts)
        return PersonMatch(
            label=self.label(main),
            dataset=main.dataset,
            details=details.pop(main.dataset),
            details_elsewhere=details,
            is_chosen=is_chosen,
            doubt=None if is_picked else party.doubt,
        )

    def label(self, row: Row) -> str:
        subject = repr((row.dataset, *map(row.values.get, self._naming_columns(row))))
        return str(self.masker(pa.array([subject]))[0].as_py()[:_LABEL_LENGTH])

    def rank(self, party: Party) -> tuple[object, ...]:
        """Its place in a list of matches."""
        return min(map(self._order, party.rows))

    def _details(self, row: Row) -> dict[str, dict[str, str]]:
        """The name, the e-mail address and the phone number that it has, each by column."""
        outline = self.ownership.datasets[row.dataset]

        def texts(slots: Sequence[Slot]) -> dict[str, str]:
            present = (slot for slot in slots if set(slot.columns) <= row.values.keys())
            return {str(s): text for s in present if (text := texts_at(row.cells, s)[0].as_py())}

        found = {"name": texts(next(iter(outline.names), ()))}
        found |= {domain: texts(outline.own(domain)[:1]) for domain in ("email", "phone")}
        return {what: each for what, each in found.items() if each}

    def _order(self, row: Row) -> tuple[object, ...]:
        """A current row with a name, in a table of people, comes first. Key 9 comes before 10."""
        key = [row.values.get(name) or "" for name in self._naming_columns(row)]
        return (
            row.dataset not in self.ownership.people,
            not self.ownership.datasets[row.dataset].names,
            row.dataset,
            not row.is_current,
            [(len(text), text) for text in key],
        )

    def _naming_columns(self, row: Row) -> Sequence[str]:
        outline = self.ownership.datasets[row.dataset]
        return outline.report.primary_key or outline.identity_columns
