"""Chooses the columns and fields that `--mask` hides.

The rules judge each by itself, knowing what its table has to do with people. Then relationships
carry the rulings on, so that both ends of a join are masked or neither is.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from leadline.discovery import naming
from leadline.discovery.domains.library import Library
from leadline.discovery.domains.scoring import Support
from leadline.discovery.privacy.rules import (
    AS_KEY,
    PEOPLE,
    THINGS,
    JudgedColumn,
    People,
    Ruling,
    ruling,
    subject_of,
)
from leadline.model.datasets import ColumnType
from leadline.model.domains import DomainMatch, Match, NotSearched
from leadline.model.fields import (
    ANY_KEY,
    ITEMS,
    KEYS,
    SUSPECTS,
    UNPARSED,
    UNSUSPECTED,
    FieldLayout,
    FieldMask,
    Fields,
)
from leadline.model.findings import Stage
from leadline.model.graph import ColumnId, RelationshipGraph, by_dataset
from leadline.model.keys import Relationship
from leadline.model.loads import ColumnMasks
from leadline.model.names import words
from leadline.model.profiles import Appearance, Look, Suspicion
from leadline.model.profiles import LookKind as Kind
from leadline.model.reports import Report

_OF_ACCOUNTS = {"username", "ip_address"}
"""Any table may record who changed a row, and from where."""
_OF_PLACES = {"email", "phone", "street_address", "postal_code"}
"""A shop or a department has these too."""
_FOR_EXCEPTIONS = "for some values that may name someone"


class MaskChooser:
    """Judges the columns that have an `Appearance`. Other reports lend their domains and links."""

    def __init__(self, reports: Iterable[Report], library: Library) -> None:
        self._reports = {report.id: report for report in reports}
        self._library = library
        self._graph = RelationshipGraph.of(self._reports.values(), proposals=True)

    def choose(
        self, hashed: Iterable[ColumnId] = (), kept: Collection[ColumnId] = ()
    ) -> dict[str, ColumnMasks]:
        """By dataset. `hashed` and `kept` are the columns that settings or a lake have decided."""
        graph, reports = self._graph, self._reports
        found = (
            (id_, name) for id_, report in reports.items() for name in report.sensitive_columns
        )
        sensitive = graph.joined_to([*hashed, *found])
        # A column with exceptions counts as masked, so that a join carries its mask on.
        odd = {column: each for column, each in self.rulings.items() if each.has_exceptions}
        rulings = self.rulings | dict.fromkeys(odd, Ruling(False, _FOR_EXCEPTIONS))
        rulings = self._with_references(rulings | dict.fromkeys(kept, Ruling(True)))
        doubted = [c for c, each in rulings.items() if not each.is_harmless and c not in sensitive]
        joined = Ruling(False, "as joined to a masked column")
        rulings |= dict.fromkeys(graph.joined_to(doubted).difference(doubted), joined)

        unexplained: dict[str, dict[str, str]] = {id_: {} for id_ in reports}
        harmless: dict[str, dict[str, str]] = {id_: {} for id_ in reports}
        for (id_, name), each in rulings.items():
            if each.reason and id_ in reports and (id_, name) not in sensitive:
                (harmless if each.is_harmless else unexplained)[id_][name] = each.reason
        names, as_numbers = by_dataset(sensitive), by_dataset(self._joined_to_numbers())
        fields: dict[str, dict[str, FieldMask]] = {id_: {} for id_ in reports}
        by_value = {
            (id_, name): _mask_of_exceptions(each)
            for (id_, name), each in odd.items()
            if name in unexplained[id_] and reports[id_].type_of(name) is ColumnType.TEXT
        }
        for (id_, name), mask in (by_value | self._field_masks).items():
            is_joined = bool(graph.column_pairs((id_, name)))
            if mask.clear and not is_joined and name not in harmless[id_]:
                fields[id_][name] = mask
        return {
            i: ColumnMasks(names[i], unexplained[i], harmless[i], as_numbers[i], fields[i])
            for i in reports
        }

    @cached_property
    def rulings(self) -> dict[ColumnId, Ruling]:
        """Each column by itself, before relationships have their say."""
        rulings = {
            (id_, name): ruling(column)
            for id_, report in self._reports.items()
            for name, column in self._judged_columns(report)
        }
        for (id_, name), mask in self._field_masks.items():
            if len(mask.clear) == len(self._reports[id_].all(Fields, name)[0].fields):
                rulings[id_, name] = Ruling(True, "as fields that are all harmless")
            else:
                rulings[id_, name] = Ruling(False, "for fields that nothing explains")
        return rulings

    @cached_property
    def _field_masks(self) -> dict[ColumnId, FieldMask]:
        """For the columns whose fields account for all that is sensitive in them."""
        masks = {}
        for id_, report in self._reports.items():
            for found in report.all(Fields):
                appearance = report.one(Appearance, column := found.columns[0])
                if appearance and appearance.fields and _is_told_by_fields(report, found):
                    clear = self._harmless_fields(report, found, dict(appearance.fields))
                    masks[id_, column] = FieldMask(found.layout, tuple(clear))
        return masks

    def _harmless_fields(
        self, report: Report, found: Fields, looks: Mapping[str, Look]
    ) -> Iterator[str]:
        """`customer.name` is judged like the column `name` of a table `customer`."""
        for field in report.fields(found.columns[0]):
            is_unnamed = field.name.rpartition(".")[2] in (ANY_KEY, KEYS, UNPARSED)
            if is_unnamed or field.name not in looks or any(d.sensitive for d in field.domains):
                continue
            keys = (report.dataset.name, *found.columns, *field.name.split("."))
            *around, name = (key for key in keys if key not in (ANY_KEY, ITEMS))
            table = around[-1] if len(around) > 2 else around[0]
            is_of_people = subject_of(naming.table_name(table)) in PEOPLE
            facts = JudgedColumn(
                name=naming.column_names([name])[0],
                table=naming.table_name(table),
                type=field.type,
                look=looks[field.name],
                domains=field.domains,
                people=People.HELD if is_of_people else self.people(report.id),
                has_personal_name=self._is_any_sensitive(self._named_domains(name, table)),
            )
            if (judged := ruling(facts)).is_harmless and not judged.has_exceptions:
                yield field.name

    def people(self, dataset: str) -> People:
        if dataset in self._holding_people:
            return People.HELD
        return People.REFERRED_TO if dataset in self._referring_to_people else People.UNRELATED

    @cached_property
    def _holding_people(self) -> set[str]:
        return {id_ for id_, report in self._reports.items() if _holds_people(report)}

    @cached_property
    def _referring_to_people(self) -> set[str]:
        """By a column's name, by a relationship, or through one other table, as order lines do."""
        near = self._holding_people | {i for i, r in self._reports.items() if _mentions_people(r)}
        near |= {edge.dataset for edge in self._graph.edges if edge.parent in self._holding_people}
        return near | {
            edge.dataset
            for edge in self._graph.edges
            if edge.parent in near and not _lists_things(self._reports.get(edge.parent))
        }

    def _judged_columns(self, report: Report) -> Iterator[tuple[str, JudgedColumn]]:
        dataset = report.dataset
        if not report.one(Appearance):
            return
        unsearched = {gap.columns for gap in report.all(NotSearched) if not gap.place}
        names = naming.column_names(dataset.column_names)
        for column, name in zip(dataset.column_names, names, strict=True):
            found = report.one(Appearance, column)
            look = found.look if found else Look(Kind.UNKNOWN)
            is_joined = bool(self._graph.column_pairs((report.id, column)))
            yield (
                column,
                JudgedColumn(
                    name=name,
                    table=naming.table_name(dataset.name),
                    type=report.type_of(column),
                    look=look,
                    domains=report.all(DomainMatch, column),
                    people=self.people(report.id),
                    is_key=is_joined or _is_own_key(report, column, name),
                    is_searched=unsearched.isdisjoint([(), (column,)]),
                    has_personal_name=self._has_personal_name(report, column, look),
                ),
            )

    def _has_personal_name(self, report: Report, column: str, look: Look) -> bool:
        """Among people, so has a code such as `gender_id`. Rejected domains do not count."""
        named = self._named_domains(column, report.dataset.name)
        if look.kind is Kind.CODES:
            name = self._library.names.read(column, report.dataset.name)
            is_coded = look.repeats and words(column)[-1:] in (("id",), ("code",), ("cd",))
            is_alone = not self._graph.column_pairs((report.id, column))
            is_trait = is_coded and is_alone and self.people(report.id) is People.HELD
            named = set(name.mentioned) - _OF_PLACES - _OF_ACCOUNTS if is_trait else set()
        named -= {d.name for d in report.rejected(DomainMatch) if d.columns == (column,)}
        return self._is_any_sensitive(named)

    def _named_domains(self, column: str, table: str) -> set[str]:
        supported = self._library.names.read(column, table).support
        return {domain for domain, support in supported.items() if support is Support.NAME}

    def _is_any_sensitive(self, domains: Iterable[str]) -> bool:
        return any(self._library.entries[name].domain.is_sensitive for name in domains)

    def _with_references(self, rulings: dict[ColumnId, Ruling]) -> dict[ColumnId, Ruling]:
        """A column whose every value is that of a harmless one is harmless too."""
        pairs = [
            ((link.dataset, ours), (link.parent, theirs))
            for report in self._reports.values()
            for link in report.all(Relationship)
            if link.inclusion == 1 and not link.when
            for ours, theirs in zip(link.columns, link.parent_columns, strict=True)
            if not rulings.get((link.dataset, ours), Ruling(True)).is_final
        ]
        harmless = {column for column, each in rulings.items() if each.is_harmless}
        while gained := {child for child, parent in pairs if parent in harmless} - harmless:
            harmless |= gained
            rulings = rulings | dict.fromkeys(gained, Ruling(True, AS_KEY))
        return rulings

    def _joined_to_numbers(self) -> Iterator[ColumnId]:
        types = {
            (id_, name): self._reports[id_].type_of(name)
            for id_, name in self._graph.columns
            if id_ in self._reports and name in self._reports[id_].dataset.column_names
        }
        numeric = self._graph.joined_to(c for c, kind in types.items() if kind.is_number)
        return (column for column in numeric if types.get(column) is ColumnType.TEXT)


def _mask_of_exceptions(harmless: Ruling) -> FieldMask:
    clear = (each.value for each in Suspicion if each not in harmless.exceptions)
    return FieldMask(FieldLayout(SUSPECTS), (UNSUSPECTED, *clear))


def _is_told_by_fields(report: Report, found: Fields) -> bool:
    """Not where a person or a search has found something in the column that no field has."""
    inside = {domain.name for field in found.fields for domain in field.domains}
    own = (d for d in report.all(DomainMatch, found.columns[0]) if d.sensitive)
    is_searched = all(gap.place for gap in report.all(NotSearched))
    return is_searched and all(d.match is Match.CONTAINS and d.name in inside for d in own)


def _is_own_key(report: Report, column: str, name: naming.Name) -> bool:
    """Any column of unique values may be the best key, so an inferred one must be named as one."""
    if column not in (report.primary_key or ()):
        return False
    return column in report.dataset.primary_key or name.marking == 1


def _lists_things(report: Report | None) -> bool:
    return bool(report and subject_of(naming.table_name(report.dataset.name)) in THINGS)


def _holds_people(report: Report) -> bool:
    """Text that nothing explains may be their names, unless the table is known to list things."""
    if subject_of(naming.table_name(report.dataset.name)) in PEOPLE:
        return True
    inside = (d for found in report.all(Fields) for field in found.fields for d in field.domains)
    domains = (*report.all(DomainMatch), *inside)
    own = (d for d in domains if d.sensitive and d.stage is not Stage.CONNECT)
    names = {found.name for found in own if found.match is not Match.CONTAINS} - _OF_ACCOUNTS
    if _lists_things(report):
        names -= _OF_PLACES
    if names:
        return True
    if {found.look.kind for found in report.all(Appearance)} >= {Kind.GENDERS, Kind.BIRTHDAYS}:
        return True
    explained = {found.columns for found in report.all(DomainMatch)}
    return not _lists_things(report) and any(
        found.columns not in explained and (found.look.kind is Kind.NAMES or _is_foreign(found))
        for found in report.all(Appearance)
    )


def _is_foreign(found: Appearance) -> bool:
    """Neither the values nor their heading could be read."""
    return found.look.kind is Kind.UNKNOWN and not "".join(words(found.columns[0])).isascii()


def _mentions_people(report: Report) -> bool:
    names = naming.column_names(report.dataset.column_names)
    return bool(report.sensitive_columns) or any(subject_of(name) in PEOPLE for name in names)
