"""The reasons for which a column, or a field, may be seen in the clear.

The rules are plain functions, tried in order, and the first that has a ruling decides. A reason
describes most of a column's values, so it does not cover the odd one that may name someone.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from leadline.discovery import naming
from leadline.model import vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.dictionaries import is_english
from leadline.model.domains import DomainMatch, Match
from leadline.model.findings import Status
from leadline.model.profiles import Look, Suspicion
from leadline.model.profiles import LookKind as Kind


def _stems(listed: frozenset[str]) -> frozenset[str]:
    return frozenset(map(naming.stem, listed))


PEOPLE = _stems(vocabulary.PEOPLE - vocabulary.ALSO_THINGS)
_CATEGORIES = _stems(vocabulary.CATEGORIES)
FREE_TEXT = _stems(vocabulary.FREE_TEXT)
_NAMES = _stems(vocabulary.NAMES)
_CAPTIONS = _stems(vocabulary.CAPTIONS)
THINGS = _stems(vocabulary.NAMED_THINGS)
_RECORDS = _stems(vocabulary.RECORDS)
AS_KEY = "as a key"
_COORDINATES = ("latitude", "longitude")
_PERSONAL_BESIDE_PEOPLE = (*_COORDINATES, "url", "digest", "host_name")
"""Beside a name, these are a home, a profile and a password."""
_ROWS_PER_MARK = 20
_NOT_TEXT = (ColumnType.BOOLEAN, *(t for t in ColumnType if t.is_number or t.is_temporal))


class People(Enum):
    """What a table has to do with them."""

    UNRELATED = auto()
    REFERRED_TO = auto()
    HELD = auto()


@dataclass(frozen=True)
class Ruling:
    is_harmless: bool
    reason: str = ""
    """It follows "In the clear" or "Masked" in the plan. Numbers and dates need none to stay."""
    is_final: bool = False
    """It holds even where the column refers to a harmless one."""
    is_by_domain: bool = False
    explains_proper_names: bool = False
    """Its reason holds for words that no dictionary has, such as the names of towns or brands."""
    exceptions: tuple[Suspicion, ...] = ()
    """In a harmless column, a value that raises one of these is not harmless."""
    has_exceptions: bool = False
    """Some value does."""


@dataclass(frozen=True, kw_only=True)
class JudgedColumn:
    """All that the rules know of a column."""

    name: naming.Name
    table: naming.Name
    type: ColumnType
    look: Look
    domains: Collection[DomainMatch] = ()
    people: People = People.UNRELATED
    is_key: bool = False
    is_searched: bool = True
    has_personal_name: bool = False
    """It is called like a sensitive domain, though its values were not found to be of it."""

    @cached_property
    def subject(self) -> str:
        """`product` in `product_name` and in `nome_produto`, or else what its table lists."""
        return subject_of(self.name) or subject_of(self.table)

    @cached_property
    def is_understood(self) -> bool:
        """Whether its name is plain English, so that the detector has had its chance."""
        telling = [
            w for w in self.name.words if not w.isdigit() and w not in vocabulary.MEANINGLESS
        ]
        return bool(telling) and all(
            len(word) > 1 and (is_english(word) or is_english(f"{word}e")) for word in telling
        )

    @property
    def is_plain_key(self) -> bool:
        """A phone number can be a key too, so among people its name must say that it is one."""
        is_named = self.name.marking > 0 or self.is_understood
        return self.is_key and (is_named or self.people is not People.HELD)

    @property
    def is_of_things(self) -> bool:
        return subject_of(self.table) in THINGS

    @property
    def is_free_text(self) -> bool:
        return subject_of(self.name) in FREE_TEXT


Rule = Callable[[JudgedColumn], Ruling | None]


def _unsearched(column: JudgedColumn) -> Ruling | None:
    return None if column.is_searched else Ruling(False, "as not searched for personal data")


def _harmless_domain(column: JudgedColumn) -> Ruling | None:
    for found in column.domains:
        if found.match is Match.VALUES or found.status is Status.ACCEPTED:
            is_doubtful = found.name in _PERSONAL_BESIDE_PEOPLE and not column.is_key
            if is_doubtful and column.people is People.HELD:
                return Ruling(False, f"as {found.name} in a table of people")
            is_of_people = column.people is People.REFERRED_TO and not column.is_of_things
            if is_doubtful and is_of_people and found.name in _COORDINATES:
                return Ruling(False, "as coordinates in a table that refers to people")
            reason = "" if column.type in _NOT_TEXT else f"as {found.name}"
            return Ruling(True, reason, is_by_domain=True, explains_proper_names=True)
    return None


def _named_like_personal_data(column: JudgedColumn) -> Ruling | None:
    return Ruling(False, "as named like personal data") if column.has_personal_name else None


def _numbers_and_dates(column: JudgedColumn) -> Ruling | None:
    """They stay, unless a name that tells nothing stands over birthdays or long numbers."""
    if column.type not in _NOT_TEXT and column.look.kind is not Kind.BIRTHDAYS:
        return None
    # `number` says nothing, and the detector reads no date in 19660408.
    is_bare = 0 < column.name.marking < 1 and all(map(str.isdigit, column.name.subject))
    is_day = column.type.is_number and column.look.kind is Kind.BIRTHDAYS
    is_judged = column.is_understood and not (is_bare or is_day)
    is_open = not (is_judged or column.is_plain_key or column.name.is_measure)
    if is_open and column.people is People.HELD and column.look.kind is Kind.BIRTHDAYS:
        return Ruling(False, "as what may be dates of birth")
    if is_open and column.people is People.HELD and column.look.kind is Kind.NUMBERS:
        return Ruling(False, "as long numbers in a table of people")
    return Ruling(True, "" if column.type in _NOT_TEXT else "as dates")


def _blank(column: JudgedColumn) -> Ruling | None:
    if column.look.kind is not Kind.BLANK:
        return None
    return Ruling(True, "" if column.type in _NOT_TEXT else "as empty")


def _like_personal_data(column: JudgedColumn) -> Ruling | None:
    if column.look.kind is Kind.NAMES:
        return Ruling(False, "as what may be people's names", is_final=True)
    if column.look.kind is Kind.GENDERS and column.people is not People.UNRELATED:
        return Ruling(False, "as what may be genders", is_final=True)
    return None


def _keys(column: JudgedColumn) -> Ruling | None:
    """A person's key that is no number may be their login."""
    kinds = [Kind.IDENTIFIERS, Kind.NUMBERS]
    if column.subject not in PEOPLE and not column.name.has(naming.PEOPLE):
        is_named, is_of_people = column.name.marking == 1, column.people is People.HELD
        if is_named or not is_of_people:
            kinds.append(Kind.WORDS)
        if is_named and not is_of_people:
            kinds.append(Kind.UNKNOWN)
    is_harmless = column.is_plain_key and column.look.kind in kinds
    return Ruling(True, AS_KEY, explains_proper_names=True) if is_harmless else None


def _codes(column: JudgedColumn) -> Ruling | None:
    kind, name = column.look.kind, column.name
    if kind in (Kind.CODES, Kind.GENDERS):
        return Ruling(True, "as short codes")
    is_of_things = column.subject in THINGS or subject_of(name) in _RECORDS or name.is_measure
    if kind is Kind.NUMBERS:
        is_harmless = is_of_things or (column.is_understood and column.people is People.UNRELATED)
    elif column.people is People.HELD:
        is_harmless = is_of_things and name.marking > 0
    else:
        is_harmless = is_of_things or column.is_understood or name.marking > 0
    is_code = kind in (Kind.NUMBERS, Kind.IDENTIFIERS) and is_harmless
    return Ruling(True, "as codes") if is_code else None


def _marks(column: JudgedColumn) -> Ruling | None:
    """Such as `x`, `ok` and `done`. Nobody writes freely in such a column, whatever its name."""
    is_harmless = column.look.has_only_marks and column.look.fewest_rows >= _ROWS_PER_MARK
    return Ruling(True, "as a few marks that many rows share") if is_harmless else None


def _options(column: JudgedColumn) -> Ruling | None:
    """Such as statuses. Under a name that says so, they may be in any language."""
    is_named = subject_of(column.name) in _CATEGORIES
    is_worded = column.look.kind is Kind.WORDS and column.subject not in PEOPLE
    if is_named and (column.look.repeats or column.look.kind is Kind.WORDS):
        return Ruling(True, "as options", explains_proper_names=True)
    if is_worded and column.look.repeats and not column.is_free_text:
        return Ruling(True, "as options")
    return None


def _ordinary_words(column: JudgedColumn) -> Ruling | None:
    if column.look.kind in (Kind.WORDS, Kind.PROSE) and column.people is People.UNRELATED:
        reason = "as ordinary words, in a table that has nothing to do with people"
        return Ruling(True, reason, explains_proper_names=column.subject in THINGS)
    return None


def _names_of_things(column: JudgedColumn) -> Ruling | None:
    is_caption = column.name.has(_NAMES) and column.subject not in PEOPLE | _RECORDS | FREE_TEXT
    if is_caption and column.look.kind is Kind.WORDS and column.people is not People.HELD:
        return Ruling(True, "as names of things", explains_proper_names=column.subject in THINGS)
    if column.subject not in THINGS or column.look.kind is Kind.NUMBERS:
        return None
    is_label = column.look.kind is not Kind.PROSE or column.people is People.UNRELATED
    is_plain = column.look.kind is Kind.WORDS or column.people is not People.HELD
    harmless = Ruling(True, "as names of things", explains_proper_names=True)
    return harmless if is_label and is_plain else None


RULES: tuple[Rule, ...] = (
    _unsearched,
    _harmless_domain,
    _blank,
    _named_like_personal_data,
    _numbers_and_dates,
    _like_personal_data,
    _keys,
    _codes,
    _marks,
    _options,
    _ordinary_words,
    _names_of_things,
)


def ruling(column: JudgedColumn) -> Ruling:
    """For a column in which nothing sensitive was found."""
    if found := next(filter(None, (rule(column) for rule in RULES)), None):
        return _with_exceptions(found, column) if found.is_harmless else found
    if column.look.kind in (Kind.WORDS, Kind.PROSE):
        return Ruling(False, "as free text in a table that holds or refers to people")
    return Ruling(False, "as text that nothing explains")


def _with_exceptions(found: Ruling, column: JudgedColumn) -> Ruling:
    """Among many towns or brands, one more strange name is no sign of a person."""
    are_expected = found.explains_proper_names and column.look.has_many_proper_names
    is_of_people = column.people is not People.UNRELATED
    names_things = column.subject in THINGS and subject_of(column.name) not in _CATEGORIES
    are_places = any("places" in domain.groups for domain in column.domains)
    counts = {
        Suspicion.LOGIN: True,
        Suspicion.NAME: not are_expected or (column.people is People.HELD and not are_places),
        Suspicion.UNLISTED_NAME: not are_expected,
        Suspicion.LONE_WORD: is_of_people and not (are_expected or names_things or column.is_key),
    }
    exceptions = tuple(each for each in Suspicion if counts[each])
    has_any = not set(exceptions).isdisjoint(column.look.suspicions)
    return replace(found, exceptions=exceptions, has_exceptions=has_any)


def subject_of(name: naming.Name) -> str:
    telling = (word for word in reversed(name.subject) if word not in _CAPTIONS)
    return next((word for word in telling if not word.isdigit()), "")
