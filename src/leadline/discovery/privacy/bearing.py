"""Tells which other tables a masked load must read, from the first rows of each.

A table's masks depend on what it refers to, and on the columns that are joined to its own. Both
take all rows to prove, so this asks only which joins are possible, and errs towards yes.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from leadline.discovery import naming
from leadline.discovery.domains.library import Library
from leadline.discovery.privacy.masks import MaskChooser
from leadline.discovery.privacy.rules import FREE_TEXT, People, subject_of
from leadline.model.graph import ColumnId, RelationshipGraph
from leadline.model.profiles import Appearance, LookKind, Profile, Scalar, ValueSummary
from leadline.model.reports import Report

_NEARLY_UNIQUE = 0.95
_MENTIONED = 0.7
_UNTELLING = (LookKind.CODES, LookKind.PROSE, LookKind.GENDERS, LookKind.BIRTHDAYS)
"""Small numbers fit any key, and sentences none."""

WholeColumns = Mapping[ColumnId, Sequence[Scalar | None]]
"""All the values of the small tables' columns."""


@dataclass(frozen=True, eq=False)
class _Head:
    """A column, as its first rows show it."""

    id: ColumnId
    name: naming.Name
    table: naming.Name
    may_be_key: bool
    shapes: frozenset[str]
    """Empty where its values alone could not show what it refers to."""
    commonest: frozenset[str]
    all_values: frozenset[str] | None
    """Known only of a small table, which its first rows show whole."""

    def may_refer_to(self, key: "_Head") -> bool:
        if not key.may_be_key or key.id[0] == self.id[0]:
            return False
        if key.all_values is not None and self.commonest and not self.commonest & key.all_values:
            return False
        if not self.shapes.isdisjoint(key.shapes):
            return True
        subject = self.name.subject
        if not subject:
            return not self.name.words
        if not subject_of(self.name):  # Many tables have a `name`, and only its values could tell.
            return False
        is_role = self.name.has(naming.ROLES | naming.PEOPLE) and key.table.has(naming.ANY_PEOPLE)
        is_named = naming.mention(subject, key.table.subject[-1:]) >= _MENTIONED
        is_key = key.name.marking > 0 or subject == key.name.subject
        return is_key and (is_role or is_named or subject == key.name.subject)


def may_bear_on(
    wanted: Collection[str], heads: Sequence[Report], whole: WholeColumns, library: Library
) -> set[str]:
    """The ids of the datasets that may change the masks of the `wanted` ones."""
    chooser, joins = MaskChooser(heads, library), _PossibleJoins(heads, whole)
    parents = joins.parents_of(wanted)
    # Whether a parent refers to people counts too.
    needed = parents | {i for i in joins.parents_of(parents) if chooser.people(i) is People.HELD}
    suspect = {c for c, r in chooser.rulings.items() if not r.is_harmless or r.has_exceptions}
    suspect |= {(head.id, name) for head in heads for name in head.sensitive_columns}
    for group in joins.groups(wanted):
        if not suspect.isdisjoint(group):
            needed |= {dataset for dataset, _ in group}
    return needed


class _PossibleJoins:
    """Worked out column by column, since few of all the pairs are ever asked about."""

    def __init__(self, heads: Sequence[Report], whole: WholeColumns) -> None:
        self._columns = {column.id: column for head in heads for column in _columns(head, whole)}
        self._keys = [column for column in self._columns.values() if column.may_be_key]
        declared = RelationshipGraph.declared(head.dataset for head in heads)
        found = RelationshipGraph.of(heads, proposals=True)
        self._known = RelationshipGraph([*declared.edges, *found.edges])

    def parents_of(self, datasets: Collection[str]) -> set[str]:
        known = {edge.parent for edge in self._known.edges if edge.dataset in datasets}
        own = [column for column in self._columns.values() if column.id[0] in datasets]
        return known | {key.id[0] for key in self._keys if any(c.may_refer_to(key) for c in own)}

    def groups(self, datasets: Collection[str]) -> Iterator[set[ColumnId]]:
        """Each of their columns, with all that may be joined to it, directly or not."""
        seen: set[ColumnId] = set()
        for start in (id_ for id_ in self._columns if id_[0] in datasets and id_ not in seen):
            group, waiting = {start}, [start]
            while waiting:
                new = set(self._joined(waiting.pop())) - group
                group |= new
                waiting += new
            seen |= group
            yield group

    def _joined(self, id_: ColumnId) -> Iterable[ColumnId]:
        yield from (end for pair in self._known.column_pairs(id_) for end in pair)
        if column := self._columns.get(id_):
            yield from (key.id for key in self._keys if column.may_refer_to(key))
            children = self._columns.values() if column.may_be_key else ()
            yield from (child.id for child in children if child.may_refer_to(column))


def _columns(head: Report, whole: WholeColumns) -> Iterator[_Head]:
    dataset = head.dataset
    table, names = naming.table_name(dataset.name), naming.column_names(dataset.column_names)
    for column, name in zip(dataset.column_names, names, strict=True):
        profile, appearance = head.one(Profile, column), head.one(Appearance, column)
        if profile and appearance:
            id_, summary = (head.id, column), head.one(ValueSummary, column)
            is_unique = profile.distinct >= max(_NEARLY_UNIQUE * profile.rows, 1)
            is_prose = appearance.look.kind is LookKind.PROSE or subject_of(name) in FREE_TEXT
            # A part of a composite key repeats, but is named after its table, as `job_code` is.
            is_part = name.marking > 0 and name.subject == table.subject[-1:]
            is_key = (is_unique or is_part) and not is_prose
            commonest = _loosely(summary.held if summary else ())
            values = _loosely(whole[id_]) if is_key and id_ in whole else None
            yield _Head(id_, name, table, is_key, _shapes(profile, appearance), commonest, values)


def _loosely(values: Iterable[Scalar | None]) -> frozenset[str]:
    """Spelt alike wherever a relationship might take them for equal, as `007` and 7.0."""
    texts = (str(value).strip().casefold() for value in values if value is not None)
    return frozenset(re.sub(r"^0+|\.0*$", "", text) for text in texts) - {""}


def _shapes(profile: Profile, appearance: Appearance) -> frozenset[str]:
    if appearance.look.kind in _UNTELLING:
        return frozenset()
    long_numbers = ["numbers"] if appearance.look.kind is LookKind.NUMBERS else []
    return frozenset([*long_numbers, *(share.label for share in profile.patterns[:1])])
