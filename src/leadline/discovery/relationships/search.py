"""Decides the keys and references of a whole catalog together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from leadline.discovery.relationships.composite import CompositeCandidates
from leadline.discovery.relationships.forest import Model
from leadline.discovery.relationships.links import LIKELY, Link, stated_links
from leadline.discovery.relationships.primary import KeyCandidates, adopt, revised_keys
from leadline.discovery.relationships.single import Prove, single_links
from leadline.discovery.relationships.subtypes import to_nearest
from leadline.discovery.relationships.tables import SketchedColumn, SketchedTable, is_adjacent
from leadline.model.keys import PrimaryKey

_LIST_REASON = "The parent lists the tables that another column of this row refers to"
_SCOPE_REASON = "The column before it names the scope of the parent's key"


def find_schema(
    tables: Mapping[str, SketchedTable], prove: Prove, model: Model
) -> tuple[list[PrimaryKey], list[Link]]:
    """The primary keys that differ from the tables' own, and all links, stated to doubtful."""
    listed, stated = list(tables.values()), list(stated_links(tables))
    best_keys = KeyCandidates(listed).chooser(model)
    adopt(best_keys(None))
    found = without_cycles([*stated, *single_links(listed, stated, prove, model)])
    found = _with_tags(found, tables)
    singles = [with_scope(link, prove) for link in without_cycles(to_nearest(found, prove))]
    adopt(keys := best_keys(singles))
    likely = [link for link in singles if link.score > LIKELY and not link.when]
    composites = CompositeCandidates(listed, likely)
    by_child: dict[SketchedTable, list[Link]] = defaultdict(list)
    for link in (*singles, *composites.best(model["composites"], prove)):
        by_child[link.child].append(link)
    links = [link for own in by_child.values() for link in _direct(own, composites)]
    return list(revised_keys(keys, [link for link in links if link.score > LIKELY])), links


def _with_tags(links: Sequence[Link], tables: Mapping[str, SketchedTable]) -> list[Link]:
    """With links from the numeric tags, where those have no likely one, to their lists."""
    likely = sorted((link for link in links if link.score > LIKELY), key=lambda link: link.score)
    linked = {link.columns for link in likely}
    of_tags = filter(None, (_of_tag(link, tables) for link in likely))
    added = {k.columns: k for k in of_tags if k.columns not in linked and not k.is_rejected}
    return [*(link for link in links if link.columns not in added), *added.values()]


def _of_tag(link: Link, tables: Mapping[str, SketchedTable]) -> Link | None:
    """A number that has told a reference's table refers to the list in which it was found."""
    when, child = link.when, link.child
    if not (when and when.values and (tag := child.columns.get(when.column))):
        return None
    if not (listed := child.tags.list_for(tag.name, when.values[0])):
        return None
    parent = tables[listed[0]]
    return Link((tag,), parent.key(parent.sketch.primary_key), link.score, (_LIST_REASON,))


def _direct(links: Sequence[Link], composites: CompositeCandidates) -> Iterator[Link]:
    """Drops those of one table's links that merely follow from another of them."""
    by_primary = {link.parent for link in links if link.is_to_primary_key and link.score > LIKELY}
    wider: list[Link] = []
    for link in sorted(
        links, key=lambda link: (-len(link.columns), not link.is_stated, -link.score)
    ):
        is_copied = not link.is_to_primary_key and link.parent in by_primary
        is_implied = any(_implies(other, link, composites) for other in wider)
        if link.is_stated or not (is_copied or is_implied):
            wider += [link] * (len(link.columns) > 1 and link.score > LIKELY)
            yield link


def _implies(wider: Link, link: Link, composites: CompositeCandidates) -> bool:
    """A line's order follows from the line. What an association links is referred to as well."""
    if not set(link.columns) <= set(wider.columns):
        return False
    if wider.child is wider.parent:
        return set(link.columns).isdisjoint(wider.parent_columns)
    if len(link.columns) == len(wider.columns):
        return True
    is_unit = len(link.columns) > 1 or is_adjacent(wider.columns)
    return is_unit and not composites.is_to_association(wider)


def without_cycles(links: Sequence[Link]) -> list[Link]:
    """Columns with the same values contain each other. The weakest link of such a ring goes."""
    parents: dict[tuple[SketchedColumn, ...], tuple[SketchedColumn, ...]] = {}
    kept = []
    for link in sorted(links, key=lambda link: (not link.is_stated, -link.score)):
        ancestor = link.parent_columns
        while ancestor in parents:
            ancestor = parents[ancestor]
        if ancestor != link.columns:
            parents.setdefault(link.columns, link.parent_columns)
        if ancestor != link.columns or link.is_stated:
            kept.append(link)
    return kept


def with_scope(link: Link, prove: Prove) -> Link:
    """A code that is unique only by luck is referred to together with its scope.

    Where `units` begins with `authority` and `code`, and another table has `unit_authority` just
    before `unit_code`, the two are one reference, though no code happens to repeat.
    """
    key = link.parent_columns[0]
    if link.is_stated or link.when or link.columns[0].is_empty or key.place != 1:
        return link
    scope = next(iter(link.parent.columns.values()))
    if scope.facts.filled < scope.facts.rows or scope.facts.is_unique:
        return link
    for columns in link.child.by_role((scope, key)):
        if columns[1:] == link.columns and is_adjacent(columns):
            reasons = (*link.reasons, _SCOPE_REASON)
            wider = replace(link, columns=columns, parent_columns=(scope, key), reasons=reasons)
            alone, whole = prove(link.finding), not wider.is_rejected and prove(wider.finding)
            if alone and whole and whole.found_rows == alone.found_rows:
                return wider
    return link
