"""What the model sees of a column and a possible parent: their roles, names and values."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from math import log, log1p

from leadline.discovery import naming
from leadline.discovery.naming import Name, Words, mention, word_similarity
from leadline.discovery.relationships.forest import Features, Row, of_each, stacked
from leadline.discovery.relationships.overlap import Overlap
from leadline.discovery.relationships.tables import SketchedColumn, SketchedTable
from leadline.discovery.sketches import ValueKind
from leadline.model.datasets import ColumnType

_SPARSE = 0.5


def role(column: SketchedColumn) -> Row:
    """What its name and place make it: an identifier, reference, flag, ordinal, measure or tag."""
    name, table, conventions = column.name, column.table, column.table.conventions
    last = column.about[-1:]
    return {
        "is_named": table.is_named,
        "marking": name.marking,
        "is_measure": name.is_measure,
        "is_ordinal": name.is_ordinal,
        "is_state": not (name.marking or naming.STATES.isdisjoint(column.about[:1] + last)),
        "usual_marking": conventions.share_marked if name.marking else 1 - conventions.share_marked,
        "is_tag": not naming.TAGS.isdisjoint(last),
        "is_any_row": not naming.ANY_ROW.isdisjoint(last),
        "is_role": _is_role(name, column.about),
        "is_hierarchy": name.has(naming.HIERARCHY),
        "words": len(column.about),
        "names_own_table": column.names_own_table,
        "names_a_table": conventions.names_a_table(column.about),
        "is_in_copy": table.is_copy,
        "is_primary": column.is_primary,
        "is_in_key": column.label in table.primary_key and not column.is_primary,
        "place": column.place,
        "table_columns": len(table.columns),
        "is_person": name.has(naming.PEOPLE),
        "has_own_prefix": column.about != name.subject,
        "letters": len("".join(column.about)),
        "is_text": column.type is ColumnType.TEXT,
        "is_time": column.type.is_temporal,
    }


def key_role(key: SketchedColumn) -> Row:
    """Whether it is where an id is at home, or only repeats it."""
    table, conventions = key.table, key.table.conventions
    others = [column for column in table.columns.values() if column is not key]
    return {
        "key_is_primary": key.is_primary,
        "key_place": key.place,
        "key_marking": key.name.marking,
        "key_names_own_table": key.names_own_table,
        "key_names_other_table": key.names_own_table < 1 and conventions.names_a_table(key.alias),
        "key_is_kin": not naming.KIN.isdisjoint(key.name.words[:1]) and key.names_own_table < 1,
        "key_words": len(key.alias),
        "key_namesakes": conventions.tables_led_by[key.name.words] * bool(key.name.subject),
        "parent_words": len(table.title),
        "parent_columns": len(others),
        "parent_ids": sum(column.name.marking == 1 for column in others) / max(len(others), 1),
        "parent_is_people": _lists_people(table.title),
        "parent_is_calendar": not naming.CALENDARS.isdisjoint(table.title),
    }


def by_names(children: Sequence[SketchedColumn], parents: Sequence[SketchedColumn]) -> Features:
    """Of each pair. Names and pairs of tables recur, so each is worked out only once."""
    ours, theirs = [c.table for c in children], [p.table for p in parents]
    names = _first_alike(children, lambda c: (c.name.prefix, c.name.words, c.about))
    return {
        **of_each(_by_words, names, parents),
        **of_each(_by_tables, ours, theirs),
        **stacked(map(_by_both, children, parents)),
    }


def _first_alike(
    columns: Sequence[SketchedColumn], trait: Callable[[SketchedColumn], Hashable]
) -> Iterator[SketchedColumn]:
    """In each column's place, the first that has the same trait."""
    firsts: dict[Hashable, SketchedColumn] = {}
    alike = {c: firsts.setdefault(trait(c), c) for c in dict.fromkeys(columns)}
    return map(alike.__getitem__, columns)


def _by_both(child: SketchedColumn, parent: SketchedColumn) -> Row:
    ours, about, title = child.table.title, child.about, parent.table.title
    is_self = child.table is parent.table
    return {
        "names_table_with_own": 0 if is_self else mention(ours + about, title),
        "is_own_sort": bool(about) and about[0] in title and _is_own_sort(ours, about, title),
        "hierarchy": is_self and child.name.has(naming.HIERARCHY),
        "same_type": child.type is parent.type,
    }


def _by_tables(ours: SketchedTable, theirs: SketchedTable) -> Row:
    is_other, shared = ours is not theirs, len(ours.spellings & theirs.spellings)
    return {
        "same_title": is_other and ours.title == theirs.title,
        "same_table": not is_other,
        "same_module": is_other and ours.name.words[:1] == theirs.name.words[:1],
        "table_names_parent": is_other and mention(ours.title, theirs.title),
        "parent_names_table": is_other and mention(theirs.title, ours.title),
        "same_columns": is_other and shared / max(len(ours.spellings), len(theirs.spellings), 3),
    }


def _by_words(child: SketchedColumn, parent: SketchedColumn) -> Row:
    """It knows only the child's name, and nothing of its table."""
    name, about, title, alias = child.name, child.about, parent.table.title, parent.alias
    spelt = tuple(word for word in about if not word.isdigit())
    key_name = _spelling(parent.name)
    return {
        "names_table": mention(about, title),
        "names_table_in_full": mention(name.subject, title),
        "within_table": mention(title, spelt),
        "begins_as_table": _alike(spelt[:1], title[:1]),
        "ends_as_table": _alike(spelt[-1:], title[-1:]),
        "ends_as_table_begins": _alike(spelt[-1:], title[:1]),
        "is_initials": spelt[-1:] == ("".join([word[0] for word in title]),),
        "names_key": mention(about, alias),
        "within_key": mention(alias, spelt),
        "is_title": bool(spelt) and "".join(spelt) in ("".join(title), "".join(alias)),
        "like_table": _shared_trigrams(spelt, title),
        "unexplained": sum([not mention(title + alias, (word,)) for word in spelt]),
        "same_name": bool(name.subject) and name.subject == alias,
        "holds_key_name": key_name in _spelling(name) and len(key_name.split()),
        "role_of_people": _is_role(name, about) and _lists_people(title),
        "same_marker": name.words[-1:] == parent.name.words[-1:],
    }


def _spelling(name: Name) -> str:
    """The whole name, with a space on either side of each word."""
    return f" {' '.join((name.prefix, *name.words) if name.prefix else name.words)} "


def contents(column: SketchedColumn, holders: int) -> Row:
    """`holders` is the number of keys that have even the rarest of its values."""
    facts = column.facts
    is_whole = facts.kind is ValueKind.WHOLE
    return {
        "holders": holders,
        "distinct": facts.distinct,
        "rows_per_value": facts.filled / max(facts.distinct, 1),
        "filled": facts.filled / max(facts.rows, 1),
        "is_number": is_whole,
        "is_flag": is_whole and 0 <= facts.low <= facts.high <= 1,
        "is_counter": facts.filled > 0 and column.is_counter,
        "density": facts.density if is_whole else 0.0,
        "length": facts.length,
        "rows": facts.rows,
        "lowest": facts.low,
        "highest": facts.high,
    }


def by_values(child: SketchedColumn, parent: SketchedColumn, overlap: Overlap) -> Row:
    ours, theirs = child.facts, parent.facts
    # A lone 0 or -1 is how many tables say "none", so its rows are no orphans.
    strays = overlap.distinct - overlap.found
    says_none = ours.kind is ValueKind.WHOLE and ours.low <= 0 < theirs.low and strays > 0.5
    is_whole = says_none and strays < 1.5
    return {
        "found": overlap.found,
        "share": 1.0 if is_whole else overlap.share,
        "row_share": 1.0 if is_whole else max(overlap.row_share, overlap.share),
        "says_none": says_none,
        "coverage": min(overlap.found / max(parent.size, 1), 1.0),
        "same_native_type": child.native_type == parent.native_type,
        "more_rows": log((child.table.rows + 1) / (parent.table.rows + 1)),
        "is_telling": overlap.found
        * (theirs.kind is ValueKind.TEXT and ours.length > 2 and not parent.is_counter),
        "both_count_rows": child.is_primary
        and not child.is_empty
        and child.is_counter
        and parent.is_counter,
        "key_size": parent.size,
        "key_is_counter": parent.is_counter,
        **_spread(child, parent, overlap),
    }


def _spread(child: SketchedColumn, parent: SketchedColumn, overlap: Overlap) -> Row:
    """How its values lie among the parent's. `surprise` is how unlikely that is by chance."""
    ours, theirs = child.facts, parent.facts
    if not overlap.found or not ours.kind is theirs.kind is ValueKind.WHOLE:
        is_chance = theirs.kind is not ValueKind.TEXT or (
            parent.numbering.counts_rows and not _has_prefix_of_parent(child, parent)
        )
        surprise = 0.0 if is_chance else overlap.found * min(ours.length, 6)
        return {"surprise": surprise, "reach": 0, "stops_short": 0, "same_end": 0, "leans_low": 0}
    span = max(theirs.span, parent.size)
    reach = min((overlap.high - overlap.low + 1) / span, 1.0)
    fit = min(max((overlap.high - theirs.low + 1) / span, 1e-9), 1.0)
    density = parent.size / span
    if density < _SPARSE and overlap.found:
        # Sparse ids come in clumps, so the parent's own numbers are the yardstick.
        within = _share_between(parent, overlap.low, overlap.high)
        reach = max(reach, within)
        fit = max(fit, _share_between(parent, theirs.low, overlap.high))
        density = min(max(density, within * parent.size / (overlap.high - overlap.low + 1)), 1.0)
    starts_late = log1p(max(theirs.low - 1, 0) / span)
    gap = max(abs(theirs.high - ours.high) + 1, span / max(overlap.found, 1))
    return {
        "surprise": overlap.found * _divergence(overlap.share, density) + starts_late,
        "reach": reach,
        "stops_short": -overlap.found * log(fit),
        "same_end": max(log(span / gap), 0.0),
        "leans_low": overlap.lean,
    }


_REASONS = (
    ("names_table", 0.65, "Its name points at the parent table"),
    ("same_name", 0.5, "It has the name of the parent's key"),
    ("by_name", 0.4, "Columns of the same name elsewhere refer to this parent"),
    ("by_stated", 0.5, "Links that are declared or accepted follow the same convention"),
    ("surprise", 10, "Its values would seldom be the parent's by chance"),
    ("reach", 0.65, "Its numbers spread over the parent's whole range"),
    ("children", 3, "Many other columns refer to this parent"),
    ("may_be_coincidence", 0, "It leads into another source, which may share these by chance"),
)


def reasons(feature: Callable[[str], float]) -> tuple[str, ...]:
    """The features that speak for a candidate, as sentences."""
    found = [sentence for name, least, sentence in _REASONS if feature(name) > least]
    if feature("role_of_people"):
        found.insert(0, "Its name is a role, and the parent lists people")
    elif feature("hierarchy"):
        found.insert(0, "Its name points at another row of the same table")
    elif (
        feature("named_log_odds") > 0 and max(feature("names_table"), feature("same_name")) <= 0.65
    ):
        found.insert(0, "Its name is like the parent's")
    if share := feature("coverage"):
        found.append(
            f"It uses {f'{share:.0%}' if share >= 0.01 else 'under 1%'} of the parent's keys"
        )
    return tuple(found)


def _shared_trigrams(one: Words, other: Words) -> float:
    """The share of runs of three letters that they have in common, in whatever language."""
    ours, theirs = _trigrams(one), _trigrams(other)
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


@lru_cache(maxsize=16384)
def _trigrams(words: Words) -> frozenset[str]:
    return frozenset(f" {word}"[at : at + 3] for word in words for at in range(len(word) - 1))


def _lists_people(title: Words) -> int:
    """More for an application's users than for other people, and for a title of one word."""
    last = title[-1:]
    kind = (not naming.ANY_PEOPLE.isdisjoint(last)) + (not naming.USERS.isdisjoint(last))
    return kind * (1 + (len(title) == 1))


def _is_own_sort(table: Words, about: Words, title: Words) -> bool:
    """As `role` in `racks` is to `rack_roles`, and `status` in `orders` to `order_status_types`."""
    if title[-1:] != about[-1:] and not naming.LOOKUPS.isdisjoint(title[-1:]):
        title = title[:-1]
    rest = title[: -len(about)] if title[-len(about) :] == about else title[len(about) :]
    return bool(rest) and {*about} <= {*title} and {*rest} <= {*table}


def _alike(one: Words, other: Words) -> float:
    return word_similarity(*one, *other) if one and other else 0.0


def _is_role(name: Name, about: Words) -> bool:
    """It names what a person is to the row, as `owner` and `created_by` do."""
    return not (naming.ROLES.isdisjoint(about) or name.is_measure)


def _has_prefix_of_parent(child: SketchedColumn, parent: SketchedColumn) -> bool:
    """As `CUST001` has in `ratings`, but not `C001` in `categories` beside `customers`."""
    ours = child.about + child.table.title * child.is_primary
    stands_for = parent.numbering.stands_for
    is_other = stands_for(ours) and not mention(ours, parent.table.title)
    return stands_for(parent.table.title) and not is_other


def _share_between(column: SketchedColumn, low: float, high: float) -> float:
    numbers = column.sample.numbers
    return sum([low <= number <= high for number in numbers]) / max(len(numbers), 1)


def _divergence(share: float, density: float) -> float:
    """What each value tells, where the share found exceeds what the parent's density gives."""
    if share <= density:
        return 0.0
    missed = (1 - share) * log((1 - share) / (1 - density)) if share < 1 else 0.0
    return max(share * log(share / density) + missed, 0.0)
