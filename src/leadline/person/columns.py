"""What a dataset's name and personal columns say of the people in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from leadline.arrays.identifiers import EMAIL, NUMBER, PHONE
from leadline.model import vocabulary as v
from leadline.model.domains import DomainMatch, Match
from leadline.model.fields import Fields
from leadline.model.keys import Relationship
from leadline.model.names import words
from leadline.model.people import IdentifierKind, Slot
from leadline.model.reports import Report
from leadline.person.options import PersonOptions

_KINDS = {
    "email": EMAIL,
    "phone": PHONE,
    **dict.fromkeys(("national_id", "tax_id", "passport", "driving_licence"), NUMBER),
    **dict.fromkeys(("health_insurance_number", "medical_record_number"), NUMBER),
}
_NAMES = ("full_name", "first_name", "last_name")
_OF_OTHERS = frozenset(
    word for word in v.RELATIVES | v.HANDLING | v.STAFF if not word.endswith(("ed", "valid"))
)
"""A `verified_email` is the person's own, and a `verified_by_email` is not."""
_UNTELLING = v.FILLERS | v.MARKERS | {"data", "info", "list", "export", "base", "main", "all"}
SHORTEST_WORD = 5
"""A shorter word at the end of another is there by chance, as `rep` in `prep`."""


class Standing(IntEnum):
    BELONGING = 0
    STAFF = 1
    USER = 2
    SERVED = 3


def is_among(word: str, listed: frozenset[str]) -> bool:
    """Also as a plural, and as the end of a word that was written together."""
    forms = {word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"}
    endings = (form[start:] for form in forms for start in range(2, len(form) - SHORTEST_WORD + 1))
    return not (listed.isdisjoint(forms) and listed.isdisjoint(endings))


def are_alike(one: str, other: str) -> bool:
    short, long = sorted((one.removesuffix("s"), other.removesuffix("s")), key=len)
    return len(short) >= 3 and long.startswith(short)


@dataclass(frozen=True)
class PersonalColumns:
    """What one dataset's own name and columns say of the people in it."""

    report: Report
    options: PersonOptions

    @cached_property
    def words(self) -> list[str]:
        found = [w for w in words(self.report.dataset.name) if w not in _UNTELLING and w.isalpha()]
        if "".join(found[-2:]) in v.STAFF:
            found[-2:] = ["".join(found[-2:])]
        return found or [""]

    def is_named(self, listed: frozenset[str]) -> bool:
        """By the last word of its name: `customer_orders` lists orders."""
        return is_among(self.words[-1], listed)

    def says(self, name: str, listed: frozenset[str], besides: Iterable[str] = ()) -> bool:
        """Whether a column's name has such a word, which its table's name does not explain."""
        given, known = words(name), [*self.words, *besides]
        glued = (w[:-2] for w in given if w.endswith(("by", "id")) and len(w) > 6)
        return any(
            word in listed or word.removesuffix("s") in listed
            for word in (*given, *glued, *map("".join, pairwise(given)))
            if not any(are_alike(word, each) or each.endswith(word) for each in known)
        )

    @cached_property
    def found(self) -> dict[Slot, str]:
        """The domain of each column and field that has a sensitive one."""
        report = self.report

        def whole(domains: Iterable[DomainMatch]) -> Iterator[str]:
            return (d.name for d in domains if d.sensitive and d.match is not Match.CONTAINS)

        found: dict[Slot, str] = {}
        for name in report.dataset.column_names:
            found |= {Slot(name): domain for domain in whole(report.all(DomainMatch, name))}
            if fields := report.one(Fields, name):
                for each in report.fields(name):
                    slot = Slot(name, each.name, fields.layout)
                    found |= dict.fromkeys([slot], next(whole(each.domains), ""))
        return {slot: domain for slot, domain in found.items() if domain}

    def is_of_others(self, slot: Slot) -> bool:
        """Such as `emergency_phone`, or `manager_name`."""
        if slot.column in self.options.ignore or slot.column in self.options.follow:
            return slot.column in self.options.ignore
        return self.says(str(slot), _OF_OTHERS - v.STAFF if self._is_of_staff else _OF_OTHERS)

    @cached_property
    def _is_of_staff(self) -> bool:
        """A list whose only people are in `employee_name` and `employee_email` is about those."""
        slots = (s for s, domain in self.found.items() if domain in _KINDS or domain in _NAMES)
        stands_alone = not (self.is_named(v.DEALINGS) or self.report.all(Relationship))
        return stands_alone and all(self.says(str(slot), _OF_OTHERS) for slot in slots)

    def own(self, domain: str) -> list[Slot]:
        """The slots of a domain that describe the row's own person."""
        slots = [s for s, d in self.found.items() if d == domain and not self.is_of_others(s)]
        certain = [slot for slot in slots if not self.says(str(slot), v.ADDRESSEES)]
        return certain if certain or domain in _NAMES else slots

    @cached_property
    def slots(self) -> list[tuple[IdentifierKind, Slot]]:
        return [(kind, slot) for domain, kind in _KINDS.items() for slot in self.own(domain)]

    @cached_property
    def names(self) -> list[tuple[Slot, ...]]:
        """Each way in which a row spells its person's name: in one slot, or over several."""
        given, family = self.own("first_name"), self.own("last_name")
        middle = [s for s in (*given, *family) if {"middle", "mid", "initial"} & set(words(str(s)))]
        given, family = ([s for s in some if s not in middle] for some in (given, family))
        whole = self.own("full_name")
        found: list[tuple[Slot, ...]] = [(slot,) for slot in whole]
        # One half may have been taken for a whole name, or for the other half.
        if not family:
            given, family = given[:1], [*given[1:2], *whole[:1]]
        elif not given:
            given, family = (whole[:1], family) if whole else (family[:1], family[1:2])
        found += ((first, last) for first in given for last in family)
        found += ((first, each, last) for first in given[:1] for each in middle for last in family)
        if given and len(self.own("last_name")) > 1 and len(family) > 1:  # As Spanish names have.
            found.append((given[0], *family[:2]))
        return found

    @property
    def identity_columns(self) -> list[str]:
        slots = [*(slot for _, slot in self.slots), *(slot for name in self.names for slot in name)]
        return list(dict.fromkeys(column for slot in slots for column in slot.columns))

    @property
    def standing(self) -> Standing:
        if self.is_named(v.STAFF):
            return Standing.STAFF
        return Standing.USER if self.is_named(v.USERS) else Standing.SERVED

    @property
    def is_named_for_people(self) -> bool:
        return self.is_named(v.SERVED | v.STAFF | v.USERS | v.RELATIVES - {"gift", "referral"})
