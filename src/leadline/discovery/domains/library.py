"""The domains in force: the built-in ones, and those from the user's settings and files."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Protocol, TypeVar

from pydantic import BeforeValidator

from leadline.discovery.domains.column_names import NameReader
from leadline.discovery.domains.definitions import BUILT_IN, Domain, DomainsSection, ValueFormat
from leadline.discovery.domains.regex import PatternSet
from leadline.model import vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.errors import NotFoundError, SettingsError, suggestion
from leadline.settings.file import read_document
from leadline.settings.types import SettingsPath
from leadline.settings.validation import validated

_DATA = Path(__file__).with_name("data")
_ANY_TEXT = "(?s).*"
_SHORT = 40


@dataclass(frozen=True)
class NamedDomain:
    name: str
    domain: Domain
    is_own: bool
    """Whether the user wrote its rule. If so, its criteria alone decide, with no scoring."""

    @property
    def label(self) -> str:
        return self.domain.label or f"{self.name} values"


class Library:
    def __init__(self, given: Mapping[str, Domain]) -> None:
        self.given = given
        """The user's definitions, as written."""
        entries = {name: NamedDomain(name, domain, False) for name, domain in built_in().items()}
        self.entries = entries | {name: _entry(name, domain) for name, domain in given.items()}
        self.composites = _composites_in_order(self.entries)
        """The composite domains, each after those that it is made of."""
        self.formats_for = cache(self._formats_for)

    @cached_property
    def names(self) -> NameReader:
        return NameReader({name: entry.domain for name, entry in self.entries.items()})

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        spellings = {g.casefold(): g for domain in built_in().values() for g in domain.groups}
        for entry in self.entries.values():
            for group in {spellings.setdefault(g.casefold(), g) for g in entry.domain.groups}:
                groups.setdefault(group, []).append(entry.name)
        return groups

    def spelling(self, group: str) -> str:
        """Names that differ only in case are one group."""
        return next((each for each in self.groups if each.casefold() == group.casefold()), group)

    def entry(self, name: str) -> NamedDomain:
        if name not in self.entries:
            raise NotFoundError.among("domain", name, self.entries)
        return self.entries[name]

    def members(self, group: str) -> list[str]:
        if not (members := self.groups.get(self.spelling(group))):
            raise NotFoundError.among("group of domains", group, self.groups)
        return members

    def fitting(self, texts: Iterable[str], among: frozenset[int]) -> dict[int, list[int]]:
        """For some of the places in `formats`, the places of the texts that fit that format."""
        fitting: dict[int, list[int]] = {}
        for place, patterns in enumerate(map(self._patterns_fitting, texts if among else ())):
            for pattern in among.intersection(patterns):
                fitting.setdefault(pattern, []).append(place)
        return fitting

    def _formats_for(self, types: frozenset[ColumnType], has_support: bool) -> frozenset[int]:
        """The places in `formats` that a column of these types may have. Most formats need the
        support of its name or its table."""
        return frozenset(
            place
            for place, (entry, each) in enumerate(self.formats)
            if not entry.domain.types or not types.isdisjoint(entry.domain.types)
            if has_support or each.needs == "nothing"
        )

    @cached_property
    def formats(self) -> list[tuple[NamedDomain, ValueFormat]]:
        built_in = (entry for entry in self.entries.values() if not entry.is_own)
        return [(e, each) for e in built_in for each in e.domain.rules]

    @cached_property
    def _patterns_fitting(self) -> Callable[[str], list[int]]:
        """It remembers short texts, since many columns hold the same small numbers."""
        matching = PatternSet(each.pattern or _ANY_TEXT for _, each in self.formats).matching
        remembered = lru_cache(maxsize=4096)(matching)
        return lambda text: remembered(text) if len(text) <= _SHORT else matching(text)

    def fingerprint(self) -> str:
        word_lists = Path(vocabulary.__file__)
        files = b"".join(file.read_bytes() for file in (*_built_in_files(), word_lists))
        given = [(n, d.model_dump_json(exclude_unset=True)) for n, d in sorted(self.given.items())]
        return sha256(files + repr(given).encode()).hexdigest()


def library_of(given: Mapping[str, Domain]) -> Library:
    """One library serves the plugin and the gate, so that it is compiled once."""
    return _library(tuple((n, d, frozenset(d.model_fields_set)) for n, d in given.items()))


@lru_cache(maxsize=4)
def _library(given: tuple[tuple[str, Domain, frozenset[str]], ...]) -> Library:
    return Library({name: domain for name, domain, _ in given})


@cache
def built_in() -> dict[str, Domain]:
    documents = (tomllib.loads(file.read_text(encoding="utf-8")) for file in _built_in_files())
    written = (item for document in documents for item in document.items())
    return {name: Domain.model_validate(fields, context=BUILT_IN) for name, fields in written}


def _built_in_files() -> list[Path]:
    return sorted(_DATA.glob("*.toml"))


def _entry(name: str, given: Domain) -> NamedDomain:
    """Under a built-in name, a rule on values replaces that one, and other fields adjust it."""
    if base := built_in().get(name):
        fields = {field: getattr(given, field) for field in given.model_fields_set}
        if not given.all_formats:
            return NamedDomain(name, base.model_copy(update=fields), False)
        kept = ("label", "names", "groups", "sensitive", "min_percent", "min_rows")
        given = Domain(**{field: getattr(base, field) for field in kept} | fields)
    if not (given.all_formats or given.names or given.name_pattern or given.parts):
        raise SettingsError(
            f"The domain {name} has no rule. Give it a pattern, values, a checksum, names, "
            f"all_of or any_of.{suggestion(name, built_in())}"
        )
    return NamedDomain(name, given, True)


def _composites_in_order(entries: Mapping[str, NamedDomain]) -> list[NamedDomain]:
    made_of = {
        name: [member for part in entry.domain.parts for member in part]
        for name, entry in entries.items()
    }
    for name, members in made_of.items():
        for member in (*members, *entries[name].domain.beside):
            if member not in entries:
                raise SettingsError(
                    f"The domain {name} names {member!r}, which is not a domain."
                    f"{suggestion(member, entries)}"
                )
    try:
        return [entries[n] for n in TopologicalSorter(made_of).static_order() if made_of[n]]
    except CycleError as error:
        loop = " → ".join(error.args[1])
        raise SettingsError(f"A composite domain cannot be made of itself: {loop}.") from None


T = TypeVar("T")

DomainFiles = Annotated[tuple[SettingsPath, ...], BeforeValidator(lambda given: given or ())]
"""The `domain_files` setting: YAML or TOML files in the form of the `domains` section."""


class Sections(Protocol):
    def section(self, name: str, model: type[T]) -> T: ...


def load_library(settings: Sections) -> Library:
    """A later file overrides an earlier one, and the `domains` section overrides them all."""
    given: dict[str, Domain] = {}
    for path in settings.section("domain_files", DomainFiles):
        given |= _read(path)
    return library_of(given | settings.section("domains", DomainsSection))


def _read(path: Path) -> DomainsSection:
    if not path.is_file():
        raise SettingsError(f"The domain file {path} does not exist. Correct `domain_files`.")
    try:
        is_toml = path.suffix.lower() == ".toml"
        document = tomllib.loads(path.read_text("utf-8-sig")) if is_toml else read_document(path)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"The domain file {path} is not TOML in UTF-8: {error}.") from None
    return validated(document, DomainsSection, path.name, path.parent)
