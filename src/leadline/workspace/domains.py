"""The library of domains: view it, try a domain out, and add to it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from leadline.discovery.domains.definitions import DomainsSection
from leadline.discovery.domains.library import (
    Library,
    NamedDomain,
    built_in,
    library_of,
    load_library,
)
from leadline.model.access import Privilege
from leadline.model.browsing import ReviewFilter
from leadline.model.domains import DomainMatch
from leadline.model.errors import NoCatalogError, NotFoundError, SettingsError
from leadline.model.records import Records
from leadline.model.reports import Report
from leadline.pipeline import value_policy
from leadline.workspace import edits
from leadline.workspace.policy import UserContext
from leadline.workspace.relabelling import relabel

if TYPE_CHECKING:
    from leadline.engines.base import Values

T = TypeVar("T")

UsersChecksum = Literal["luhn", "verhoeff", "iban"]
_USERS_FIELDS = {
    *("label", "names", "pattern", "values", "checksum"),
    *("groups", "min_percent", "sensitive", "search", "needs"),
}


@dataclass(frozen=True)
class ValueTrial:
    value: str
    conforms: bool
    contains: bool
    """It holds one among other text."""


@dataclass(frozen=True)
class ColumnTrial:
    """What a scan would make of a column if it looked for one domain."""

    dataset: str
    column: str
    found: DomainMatch | None
    conforming_rows: int
    filled_rows: int


@dataclass(frozen=True, kw_only=True)
class DomainSummary:
    name: str
    label: str
    sensitive: bool
    groups: tuple[str, ...]
    built_in: bool
    found: int
    """In how many of the columns and documents that the user sees."""
    definition: dict[str, Any]


@dataclass(frozen=True)
class GroupSummary:
    name: str
    domains: list[str]
    built_in: bool


class Domains:
    """The kinds of data that scans look for: the built-in ones, and those of the settings.

    >>> _ = workspace.domains.create("badge", {"pattern": r"EMP-\\d{4}"})
    >>> [trial.conforms for trial in workspace.domains.try_values("badge", ["EMP-0042", "42"])]
    [True, False]
    """

    def __init__(self, context: UserContext) -> None:
        context.policy().require(Privilege.READ_DOMAINS)
        self._context, self._resources = context, context.resources

    def all(self, group: str | None = None) -> list[NamedDomain]:
        library = self._library
        names = library.entries if group is None else library.members(group)
        return [library.entries[name] for name in sorted(names)]

    def get(self, name: str) -> NamedDomain:
        return self._library.entry(name)

    def groups(self) -> dict[str, list[str]]:
        """Each group's domains."""
        groups = sorted(self._library.groups.items(), key=lambda item: item[0].casefold())
        return {group: sorted(names) for group, names in groups}

    def summaries(self, group: str | None = None) -> Records[DomainSummary]:
        """Each domain, with how often it was found."""
        return self._summaries(self.all(group))

    def summary(self, name: str) -> DomainSummary:
        return self._summaries([self.get(name)])[0]

    def group_summaries(self) -> Records[GroupSummary]:
        fixed = {group for domain in built_in().values() for group in domain.groups}
        return Records(GroupSummary(g, names, g in fixed) for g, names in self.groups().items())

    def found(self, name: str) -> list[DomainMatch]:
        """The columns and documents in which the catalog has a domain."""
        reports = self._context.policy().reports(kinds=[DomainMatch])
        return [each for report in reports for each in report.all(DomainMatch) if each.name == name]

    def create(
        self, name: str, definition: Mapping[str, Any], replace: bool = False
    ) -> NamedDomain:
        """Saves a domain in the settings file. Scans look for it from then on."""
        self._require_editor(opens_values=replace)
        self._require_fields(definition)
        if not name.strip() or not name.isprintable():
            raise SettingsError("A domain needs a name, such as staff_badge.")
        alike = (each for each in self._library.entries if each.casefold() == name.casefold())
        taken = name if name in self._library.entries else next(alike, None)
        if taken and not replace:
            raise SettingsError(
                f"There is a domain named {taken!r}. Choose another, or replace it."
            )
        self._save({taken or name: definition})
        return self.get(taken or name)

    def fields(self, name: str) -> dict[str, Any]:
        """The part of a domain's definition that `edit` changes."""
        domain = self.get(name).domain
        written = {f: value for f, value in domain.written().items() if f in _USERS_FIELDS}
        return written | {"sensitive": domain.is_sensitive}

    def edit(self, name: str, typed: edits.Values, shown: edits.Values | None = None) -> None:
        """Changes some fields, and keeps the others. An empty value takes a field away.

        With the values that a form has `shown`, only those that were changed in it are saved.
        """
        self._require_editor(opens_values=self.get(name).domain.is_sensitive)
        self._save({name: self._edited(name, typed, shown) or None})

    def draft(self, dataset: str, column: str) -> dict[str, Any]:
        """A definition for `create` that fits an example column, whose rows it reads."""
        from leadline.discovery.domains.examples import draft

        policy = self._context.policy()
        report = policy.find(dataset)
        sensitive = report.is_sensitive(column)
        if not policy.is_owner:
            sensitive = column in policy.sensitive_columns(report)
        return self._visit(report, [column], lambda values: draft(values, sensitive))[0]

    def delete(self, name: str) -> None:
        """Removes a user's domain, or their changes to a built-in one.

        Columns lose it at once. A sensitive one keeps their values hidden until the next scan.
        """
        self._require_editor()
        self._require_editor(opens_values=self.get(name).domain.is_sensitive)
        if name not in self._resources.settings.section("domains", DomainsSection):
            where = "in a domain file" if name in self._library.given else "built in"
            raise SettingsError(
                f"The domain {name} is {where}, so it cannot be deleted here. "
                "To leave it out of scans, choose others with the plugin's `domains` or `groups`."
            )
        was_sensitive = self.get(name).domain.is_sensitive
        self._save({name: None})
        if not (was_sensitive or name in self._library.entries):
            relabel(self._resources, DomainMatch, name, None)

    def add_to_group(self, group: str, names: Sequence[str]) -> None:
        """A group exists while it has a domain, so this also creates one."""
        self._require_editor()
        if not (group.strip() and names):
            raise SettingsError("A group needs a name, and at least one domain.")
        members = self._library.groups.get(self._library.spelling(group), ())
        outside = (entry for entry in map(self.get, names) if entry.name not in members)
        self._save({e.name: self._with_groups(e, [*e.domain.groups, group]) for e in outside})

    def delete_group(self, group: str) -> None:
        """Its domains stay."""
        self._require_editor()
        members = self.all(group)
        self._require_editor(opens_values=any(each.domain.is_sensitive for each in members))
        spelling = self._library.spelling
        group = spelling(group)
        if any(group in domain.groups for domain in built_in().values()):
            raise SettingsError(f"The group {group} is built in, so it cannot be deleted.")
        kept = {e.name: [g for g in e.domain.groups if spelling(g) != group] for e in members}
        self._save({e.name: self._with_groups(e, kept[e.name]) for e in members})

    def try_values(
        self, name: str, values: Sequence[str], unsaved: edits.Values | None = None
    ) -> list[ValueTrial]:
        """`unsaved` are the fields of a new domain, or changes to one, as `edit` takes them."""
        from leadline.discovery.domains.detector import conforms, contains

        library = self._library_with(name, unsaved)
        entry = library.entry(name)
        return [ValueTrial(v, conforms(entry, v), contains(library, entry, v)) for v in values]

    def try_dataset(
        self,
        name: str,
        dataset: str,
        columns: Sequence[str] = (),
        unsaved: edits.Values | None = None,
    ) -> list[ColumnTrial]:
        """Reads these columns, or all whose values the user may see, and stores nothing."""
        from leadline.discovery.domains.criteria import DomainsParameters
        from leadline.discovery.domains.detector import Trial

        policy, library = self._context.policy(), self._library_with(name, unsaved)
        report = policy.find(dataset)
        about = report.dataset
        parameters = self._resources.settings.resolve(
            "plugins.domains", DomainsParameters, about.source, about.schema, about.name
        )
        trial = Trial(library, library.entry(name), parameters, report)

        def attempt(values: Values) -> ColumnTrial:
            found, rows = trial.finding(values), trial.conforming_rows(values)
            return ColumnTrial(report.id, values.name, found, rows, values.total)

        sees_all = policy.sees_sensitive_values(about.source)
        hidden = () if sees_all else policy.sensitive_columns(report)
        chosen = columns or [c for c in about.column_names if c not in hidden] or about.column_names
        return self._visit(report, chosen, attempt)

    @property
    def _library(self) -> Library:
        return load_library(self._resources.settings)

    def _library_with(self, name: str, unsaved: edits.Values | None) -> Library:
        if unsaved is None:
            return self._library
        given = {name: self._edited(name, unsaved)}
        tried = self._resources.settings.validated(given, DomainsSection, "domains")
        return library_of({**self._library.given, **tried})

    def _edited(
        self, name: str, typed: edits.Values, shown: edits.Values | None = None
    ) -> dict[str, Any]:
        """The user's definition with these changes. An empty list overrides a built-in's."""
        current = self.fields(name) if name in self._library.entries else {}
        changed = edits.changes(typed, current, shown)
        self._require_fields(changed)
        if "groups" in changed and current.get("sensitive") and typed.get("sensitive"):
            changed["sensitive"] = True  # It may have been so only by a group.
        given = self._library.given.get(name)
        definition = (given.written() if given else {}) | changed
        kept = {"sensitive", *(("names", "groups") if name in built_in() else ())}
        return {f: v for f, v in definition.items() if v or f in kept or f not in changed}

    def _require_editor(self, opens_values: bool = False) -> None:
        """Without a sensitive domain, the next scan would store the values of its columns."""
        self._context.policy().require(Privilege.CURATE, *[Privilege.VIEW_SENSITIVE] * opens_values)

    def _require_fields(self, definition: Mapping[str, Any]) -> None:
        """Other fields can name a file, and other checksums a module to import."""
        checksums = (None, *get_args(UsersChecksum))
        if not (definition.keys() <= _USERS_FIELDS and definition.get("checksum") in checksums):
            self._context.policy().require_owner()

    def _summaries(self, entries: Iterable[NamedDomain]) -> Records[DomainSummary]:
        only, library = ReviewFilter(kind=DomainMatch.kind), self._library
        found = self._context.policy().queries.review_counts("name", only)
        return Records(
            DomainSummary(
                name=entry.name,
                label=entry.domain.label,
                sensitive=entry.domain.is_sensitive,
                groups=tuple(dict.fromkeys(map(library.spelling, entry.domain.groups))),
                built_in=entry.name in built_in(),
                found=found.get(entry.name, 0),
                definition=entry.domain.written(),
            )
            for entry in entries
        )

    def _visit(
        self, report: Report, columns: Sequence[str], visit: Callable[[Values], T]
    ) -> list[T]:
        names = [report.dataset.column(column).name for column in columns]
        if not names:
            raise NotFoundError(f"{report.id} has no columns. Name a table or a file of rows.")
        policy = self._context.policy()
        sensitive = [name for name in policy.sensitive_columns(report) if name in names]
        policy.require_values(report.dataset.source, bool(sensitive))
        with policy.masking_errors(), self._resources.session() as session:
            found = session.all_rows(report, names).each_column(names, visit)
        policy.log("domain trial", report.id, sensitive)  # A pattern can spell a value out.
        return found

    def _with_groups(self, entry: NamedDomain, groups: list[str]) -> dict[str, Any] | None:
        given = self._library.given.get(entry.name)
        definition = given.written() if given else {}
        definition.pop("groups", None)
        base = built_in().get(entry.name)
        is_default = tuple(groups) == (base.groups if base else ())
        return (definition if is_default else definition | {"groups": groups}) or None

    def _with_known_spellings(self, definition: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(groups := definition.get("groups"), list | tuple):
            return dict(definition)
        spelt = {group.casefold(): self._library.spelling(group) for group in map(str, groups)}
        return {**definition, "groups": list(spelt.values())}

    def _save(self, definitions: Mapping[str, Mapping[str, Any] | None]) -> None:
        """None removes one. Nothing is saved unless the library still holds together."""
        from leadline.settings.settings import Settings

        with self._resources.editing_settings() as document:
            section = document["domains"] = document.get("domains") or {}
            for name, definition in definitions.items():
                if definition is None:
                    section.pop(name, None)
                else:
                    section[name] = self._with_known_spellings(definition)
            library = load_library(Settings(document, self._resources.config))
            _forget_in_terms(document.get("glossary") or {}, definitions.keys() - library.entries)
            if not section:
                del document["domains"]
        with suppress(NoCatalogError):
            value_policy.follow_definitions(self._resources.catalog, self._library)


def as_settings(entry: NamedDomain) -> str:
    """Its entry in the `domains` section, as YAML, with the defaults that decide a match."""
    from leadline.settings.yaml_syntax import dumped, inline

    domain = entry.domain
    criteria = domain.model_dump(include=set() if domain.parts else {"min_percent", "min_rows"})
    fields = domain.written() | {"sensitive": domain.is_sensitive} | criteria
    return dumped({entry.name: {n: v if n == "formats" else inline(v) for n, v in fields.items()}})


def _forget_in_terms(glossary: Mapping[str, Any], deleted: Container[str]) -> None:
    for term in glossary.values():
        if term and term.get("domains"):
            term["domains"] = [name for name in term["domains"] if name not in deleted]
