"""Where one id runs along a chain of tables, a reference goes to the nearest of them.

An employee is a person, and a person is a party. All three have the party's id, and a pay slip that
holds it refers to the employee.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import log

from leadline.discovery.naming import ANY_PEOPLE, Words, mention
from leadline.discovery.relationships.links import LIKELY, Link
from leadline.discovery.relationships.overlap import estimate
from leadline.discovery.relationships.single import Prove
from leadline.discovery.relationships.tables import SketchedColumn

_MOST_SUBTYPES = 24
_MOST_PROOFS = 2
_MOST_SCORE = 0.7
"""Which table of a chain is meant is never as sure as that one of them is."""
_BEYOND_CHANCE = 7
_DIVIDED = 0.5
"""The share of a table's rows that its subtypes must hold, for values alone to choose one."""
_NEAREST_REASON = (
    "Its id runs along a chain of tables, and the parent is the nearest that has all of it"
)

Subtypes = dict[SketchedColumn, list[SketchedColumn]]


def to_nearest(links: Sequence[Link], prove: Prove) -> list[Link]:
    subtypes = _subtypes(links)
    nearer = [_nearest(link, subtypes, prove) for link in links]
    # Only now is `employee` known to lie below `person`, so `sales_person` may move on to it.
    chains = _subtypes(nearer)
    return [_nearest(link, chains, prove) if _is_subtype(link) else link for link in nearer]


def _is_subtype(link: Link) -> bool:
    return link.columns[0].is_primary and not _belongs(link.child.title, link.parent.title)


def _belongs(title: Words, parent: Words) -> bool:
    """A `sales_person` is a kind of person, whereas a `person_photo` belongs to one."""
    return mention(title, parent) > 0.9 and mention(title[-len(parent) :], parent) <= 0.9


def _subtypes(links: Sequence[Link]) -> Subtypes:
    subtypes: Subtypes = defaultdict(list)
    for link in links:
        [first, *others] = link.columns
        if not others and first.is_primary and first.is_target and link.score > LIKELY:
            subtypes[link.parent_columns[0]].append(first)
    return subtypes


def _nearest(link: Link, subtypes: Subtypes, prove: Prove) -> Link:
    if link.is_stated or link.when or link.columns[0].is_empty:
        return link
    [child], [root] = link.columns, link.parent_columns
    is_divided = sum(each.size for each in subtypes[root]) > _DIVIDED * root.size
    possible = [
        each for each in _below(root, subtypes) if _is_nearer(child, each, root, is_divided)
    ]
    possible.sort(key=lambda each: (-_is_named(child, each), each.size, -len(each.table.columns)))
    for subtype in possible[:_MOST_PROOFS]:
        nearer = replace(link, parent_columns=(subtype,), reasons=(_NEAREST_REASON,))
        proof = None if nearer.is_rejected else prove(nearer.finding)
        if proof and proof.found_rows == proof.rows:
            return replace(nearer, score=min(link.score, _MOST_SCORE))
    return link


def _below(root: SketchedColumn, subtypes: Subtypes) -> Iterator[SketchedColumn]:
    """Its subtypes and theirs, the nearest first."""
    found = list(subtypes[root])
    for subtype in islice(found, _MOST_SUBTYPES):
        found += [each for each in subtypes[subtype] if each not in found]
        yield subtype


def _is_nearer(
    child: SketchedColumn, subtype: SketchedColumn, root: SketchedColumn, is_divided: bool
) -> bool:
    if subtype.table is child.table or (child.is_primary and subtype.table.rank < child.table.rank):
        return False
    if _belongs(subtype.table.title, root.table.title):
        return False
    # `user_stats` only adds to `users`, so holding the same users makes it no parent.
    adds_to_root = mention(subtype.table.title, root.table.title) > 0.75
    is_telling = child.facts.distinct * log(root.size / subtype.size) > _BEYOND_CHANCE
    # An employee is a kind of something, but the few `regions` that have a `map` are not.
    is_kind = is_divided or not ANY_PEOPLE.isdisjoint(subtype.table.title[-1:])
    is_likely = _is_named(child, subtype) > 0 or (is_kind and is_telling and not adds_to_root)
    return is_likely and estimate(child, subtype).share == 1


def _is_named(child: SketchedColumn, subtype: SketchedColumn) -> int:
    """How many words of the subtype's name stand in the child's, if all of them do."""
    title = subtype.table.title
    found = max(mention(child.table.title, title), mention(child.name.subject, title))
    return len(title) * (found > 0.9)
