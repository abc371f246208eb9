"""Turns what a person names or types into a finding, whether or not a scan has found it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from leadline.catalog.listings import REVIEWED_KINDS
from leadline.model.browsing import FindingRef
from leadline.model.curation import Description, DraftDescription, Owner, Term
from leadline.model.domains import SENSITIVE, DomainMatch, Match
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.findings import Finding
from leadline.model.keys import Key, PrimaryKey, Relationship, UniqueKey
from leadline.model.profiles import Profile
from leadline.model.reports import Report
from leadline.workspace.policy import UserContext

_NEEDED = (*REVIEWED_KINDS, Description, Owner, Profile)
"""The findings that decisions are about, or depend on."""


class FindingLookup:
    """Each name is checked against the catalog, the library of domains or the glossary."""

    def __init__(self, context: UserContext) -> None:
        self._context, self._resources = context, context.resources
        self._read: Callable[[str], Report] | None = None

    @contextmanager
    def remembering(self, ids: Collection[str] = ()) -> Iterator[Callable[[str], Report]]:
        """Inside it each dataset is read once, and those of `ids` together. Yields the reader."""
        if self._read:
            yield self._read
            return
        policy = self._context.policy()
        known = {report.id: report for report in policy.reports(ids, _NEEDED)} if ids else {}
        self._read = cache(lambda name: known.get(name) or policy.report(name, _NEEDED))
        try:
            yield self._read
        finally:
            self._read = None

    def domain(self, dataset: str, columns: Sequence[str], name: str) -> DomainMatch:
        report = self._report(dataset, columns)
        for found in report.in_force:
            if isinstance(found, DomainMatch) and found.identity == (*columns, name):
                return found
        if name == SENSITIVE and not columns:
            raise SettingsError("Name the column that is sensitive, after the dataset.")
        sensitive, groups = (True, ()) if name == SENSITIVE else self._definition(name)
        return DomainMatch(
            dataset=report.id,
            columns=_at_most_one(columns, "domain"),
            name=name,
            sensitive=sensitive,
            groups=groups,
            match=Match.CONTAINS if name == SENSITIVE or not columns else Match.VALUES,
        )

    def key(self, dataset: str, columns: Sequence[str], primary: bool = False) -> Finding:
        if not columns:
            raise SettingsError("Name the key's columns after the dataset.")
        kind = PrimaryKey if primary else UniqueKey
        return kind(dataset=self._report(dataset, columns).id, columns=tuple(columns))

    def relationship(
        self, dataset: str, columns: Sequence[str], parent: str, parent_columns: Sequence[str] = ()
    ) -> Relationship:
        """By default to the columns that a scan found, or else to the parent's primary key."""
        report, target = self._report(dataset, columns), self._report(parent, parent_columns)
        found = {
            link.parent_columns: link.when
            for link in report.in_force
            if isinstance(link, Relationship)
            and (link.columns, link.parent) == (tuple(columns), target.id)
        }
        keys = tuple(parent_columns) or next(iter(found), target.primary_key or ())
        if not columns or len(keys) != len(columns):
            raise SettingsError(
                f"Name the columns that refer, and with --to as many columns of {target.id}."
            )
        if (report.id, tuple(columns)) == (target.id, keys):
            raise SettingsError("A column cannot refer to itself. Name another with --to.")
        return Relationship(
            dataset=report.id,
            columns=tuple(columns),
            parent=target.id,
            parent_columns=keys,
            when=found.get(keys),
        )

    def term(self, dataset: str, columns: Sequence[str], name: str) -> Term:
        from leadline.workspace.glossary import terms_in

        report, glossary = self._report(dataset, columns), terms_in(self._resources.settings)
        borne = (term.name for term in report.in_force if isinstance(term, Term))
        names = {each.casefold(): each for each in (*borne, *glossary)}
        if name.casefold() not in names:
            missing = NotFoundError.among("term", name, glossary)
            raise NotFoundError(f"{missing} `leadline glossary add` makes one.")
        about = _at_most_one(columns, "term")
        return Term(dataset=report.id, columns=about, name=names[name.casefold()])

    def finding(self, ref: FindingRef) -> Finding:
        """The finding that a review item stands for."""
        match ref.kind:
            case DomainMatch.kind:
                return self.domain(ref.dataset, ref.columns, ref.name)
            case Term.kind:
                return self.term(ref.dataset, ref.columns, ref.name)
            case PrimaryKey.kind | UniqueKey.kind:
                return self.key(ref.dataset, ref.columns, primary=ref.kind == PrimaryKey.kind)
            case Relationship.kind:
                parent = ref.parent or ""
                return self.relationship(ref.dataset, ref.columns, parent, ref.parent_columns)
            case DraftDescription.kind:
                return self._draft(ref)
        self._report(ref.dataset, ())
        raise SettingsError("The kind is domain, term, primary_key, unique_key or relationship.")

    def _draft(self, ref: FindingRef) -> DraftDescription:
        for found in self._report(ref.dataset, ref.columns).in_force:
            is_here = found.columns == ref.columns
            if is_here and isinstance(found, DraftDescription) and found.text == ref.text:
                return found
        raise NotFoundError("That description is no longer proposed.")

    def _in_place_of(self, old: Finding, typed: str) -> Finding:
        report, typed = self._report(old.dataset, old.columns), typed.strip()
        if not typed:
            raise SettingsError("Say what is right instead.")
        match old:
            case DomainMatch():
                return self.domain(report.id, old.columns, typed)
            case Term():
                return self.term(report.id, old.columns, typed)
            case Key():
                return self.key(report.id, _listed(typed, report), isinstance(old, PrimaryKey))
            case Relationship():
                parent, columns = self._parent(typed)
                new = self.relationship(report.id, old.columns, parent.id, _listed(columns, parent))
                return replace(new, when=old.when)
        return Description(dataset=report.id, columns=old.columns, text=typed)

    def _parent(self, typed: str) -> tuple[Report, str]:
        """With the columns in brackets after it, unless those are part of its name."""
        name, bracket, columns = typed.removesuffix(")").rpartition("(")
        if not (bracket and typed.endswith(")")):
            return self._report(typed, ()), ""
        with suppress(NotFoundError):
            return self._report(typed, ()), ""
        return self._report(name.strip(), ()), columns

    def _definition(self, name: str) -> tuple[bool, tuple[str, ...]]:
        from leadline.discovery.domains.library import load_library

        domain = load_library(self._resources.settings).entry(name).domain
        return domain.is_sensitive, tuple(domain.groups)

    def _report(self, dataset: str, columns: Sequence[str]) -> Report:
        with self.remembering() as read:
            report = read(dataset)
        for name in columns:
            report.dataset.column(name)
            if columns.count(name) > 1:
                raise SettingsError(f"The column {name!r} is named twice.")
        return report


def _listed(text: str, report: Report) -> tuple[str, ...]:
    """Columns as someone typed them: with commas between, and in any case."""
    names = report.dataset.column_names
    spelt = {name.casefold(): name for name in names} | {name: name for name in names}
    typed = [text] if text in spelt else filter(None, map(str.strip, text.split(",")))
    return tuple(spelt.get(name) or spelt.get(name.casefold(), name) for name in typed)


def _at_most_one(columns: Sequence[str], what: str) -> tuple[str, ...]:
    if len(columns) > 1:
        raise SettingsError(f"A {what} belongs to one column, or to the dataset. Name one at most.")
    return tuple(columns)
