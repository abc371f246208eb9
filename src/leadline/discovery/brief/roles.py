"""What each table is for, what one of its rows is, and how much it matters."""

from collections.abc import Callable
from math import log2, log10

from leadline.discovery import naming
from leadline.discovery.brief.periods import dates_of_events
from leadline.discovery.brief.tables import BriefedTable
from leadline.discovery.naming import stems
from leadline.model import vocabulary
from leadline.model.brief import TableRole as Role
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.domains import DomainMatch, Match
from leadline.model.wording import listed

_LOGS, _EVENTS = stems(vocabulary.LOGS), stems(vocabulary.EVENTS)
_DETAILS, _CODE_LISTS = stems(vocabulary.DETAILS), stems(vocabulary.CODE_LISTS)
_PEOPLE = naming.ANY_PEOPLE | stems(vocabulary.INDIVIDUALS)
_CAPTIONS, _NAMES = stems(vocabulary.CAPTIONS), stems(vocabulary.NAMES)
_OUTDATED = stems(vocabulary.OUTDATED)
_RANKS = stems(("weight", "rank", "order", "sort", "position"))
"""In a list of choices, they give the order."""
_OF_A_PERSON = {"first_name", "last_name", "full_name", "birth_date", "national_id", "email"}
_MOST_CODES, _MOST_UNNAMED_CODES = 10_000, 300
_WEIGHTS = {Role.ENTITY: 1.0, Role.EVENT: 1.0, Role.OTHER: 0.7, Role.LINK: 0.55, Role.LOG: 0.5}
_OF_A_LOOKUP = 0.45


def _unusable(table: BriefedTable) -> Role | None:
    if table.original:
        return Role.COPY
    if table.set_aside:
        return Role.OTHER if table.rows else Role.EMPTY
    is_table = table.report.dataset.kind not in (DatasetKind.DOCUMENT, DatasetKind.VIEW)
    return None if is_table and table.rows else Role.OTHER


def _log(table: BriefedTable) -> Role | None:
    is_named = _head(table) in _LOGS or table.stems[:1] in (("log",), ("audit",), ("hist",))
    return Role.LOG if is_named and _head(table) not in _CODE_LISTS else None


def _link(table: BriefedTable) -> Role | None:
    """Two references, and next to nothing of its own."""
    own = table.own_columns
    is_bare = len(own) <= 1 + (set(table.report.primary_key or ()) <= table.referring)
    is_told = _measures(table) or _labels(table) or _head(table) in _EVENTS | _PEOPLE
    is_pair = len(_paired(table)) > 1 and len(table.children) < 2
    return Role.LINK if is_pair and is_bare and not (own and is_told) else None


def _named(table: BriefedTable) -> Role | None:
    head = _head(table)
    if head in _CODE_LISTS and table.rows <= _MOST_CODES and not _is_dependent(table):
        return Role.LOOKUP
    if head in _PEOPLE:
        return Role.ENTITY
    is_part = head in _DETAILS and not _EVENTS.isdisjoint(table.stems)
    has_substance = table.parents or _measures(table) or dates_of_events(table)
    return Role.EVENT if (head in _EVENTS or is_part) and has_substance else None


def _people(table: BriefedTable) -> Role | None:
    """A dated row that only names someone may be their visit."""
    found = {d.name for d in table.report.all(DomainMatch) if d.match is not Match.CONTAINS}
    is_identified = len(found & _OF_A_PERSON) > 1 or "email" in found
    is_named = bool(found & _OF_A_PERSON) and not dates_of_events(table)
    return Role.ENTITY if is_identified or is_named else None


def _translations(table: BriefedTable) -> Role | None:
    """Another table's labels, once for each language."""
    key = table.report.primary_key or ()
    by_language = any(table.names[column].has(naming.LANGUAGES) for column in key)
    is_worded = bool(table.own_columns) and not _measures(table)
    return Role.LOOKUP if len(key) > 1 and by_language and is_worded else None


def _lookup(table: BriefedTable) -> Role | None:
    """A few rows that are little more than their labels."""
    plain = [c for c in table.own_columns if not _is_setting(table, c)]
    is_small = table.rows <= _MOST_UNNAMED_CODES and len(plain) <= 4 and len(table.parents) <= 1
    is_worded = any(table.type_of(column) is ColumnType.TEXT for column in plain)
    is_still = not (_measures(table) or dates_of_events(table) or table.report.sensitive_columns)
    is_listed = is_small and is_worded and is_still and not _is_dependent(table)
    is_plain = table.children or _labels(table) or len(plain) <= 2
    return Role.LOOKUP if is_listed and is_plain else None


def _event(table: BriefedTable) -> Role | None:
    """Dated or counted, about other things, and without a name of its own."""
    is_dated, is_counted = bool(dates_of_events(table)), bool(_measures(table))
    if _is_extension(table) or any(table.names[c].has(_NAMES) for c in _labels(table)):
        return None
    if is_dated and (table.parents or (is_counted and not table.children)):
        return Role.EVENT
    is_part = any(not _EVENTS.isdisjoint(parent.stems[-1:]) for parent in table.parents)
    is_fact = len(table.parents) > 1 and 2 * len(_measures(table)) >= len(table.own_columns)
    return Role.EVENT if is_counted and (is_part or (is_fact and not table.children)) else None


def _entity(table: BriefedTable) -> Role:
    is_known = table.children or table.empty_children or _labels(table) or _is_extension(table)
    return Role.ENTITY if is_known and table.report.primary_key else Role.OTHER


_RULES: tuple[Callable[[BriefedTable], Role | None], ...] = (
    *(_unusable, _log, _translations, _link, _named, _people, _lookup, _event, _entity),
)


def role_of(table: BriefedTable) -> Role:
    """The first rule that has an answer decides."""
    return next(filter(None, (rule(table) for rule in _RULES)))


def importance(table: BriefedTable, role: Role) -> float:
    """Grows with the tables that depend on it, with its rows, and with what it says of each."""
    if table.set_aside or not table.rows:
        return 0.0
    related = 1.3 * log2(1 + len(table.children)) + 0.5 * log2(1 + len(table.parents))
    related += 0.4 * log2(1 + table.empty_children)
    size = 1.7 * log10(table.rows) + log2(1 + len(table.own_columns))
    return _WEIGHTS.get(role, _OF_A_LOOKUP) * (1 + related + size)


def one_row(table: BriefedTable, roles: dict[str, Role]) -> str:
    role, key = roles[table.id], table.report.primary_key or ()
    if table.set_aside or not table.rows:
        return ""
    if role is Role.LINK:
        ends = [parent.noun for parent in _paired(table)][:3]
        if len(set(ends)) == 1:
            return f"a link between two rows of {_paired(table)[0].name}"
        return f"a link between {listed(list(dict.fromkeys(ends)))}"
    parts = {c: p.noun for link, p in reversed(table.links) for c in link.columns if p is not table}
    if len(key) > 1 or _is_extension(table):
        each = list(dict.fromkeys(parts.get(column, column) for column in key))
        each = each if len(each) == len(key) else list(key)
        return f"one {table.noun} per {listed(each)}"
    main = (p for k, p in table.links if p is not table and table.filled(k.columns[0]) > 0.9)
    nouns = list(dict.fromkeys(p.noun for p in main if roles[p.id] is not Role.LOOKUP))
    noun = f"{table.noun} entry" if role is Role.LOG else table.noun
    return f"one {noun}" + (f", with its {listed(nouns[:2])}" if nouns else "")


def _head(table: BriefedTable) -> str:
    """The word that says what it lists: `type` in `order_types`, and in `tipo_pedido`."""
    own = [stem for stem in table.stems if not stem.isdigit() and stem not in _OUTDATED] or [""]
    return own[0] if own[0] in ("tipo", "lkp", "lookup", "lu") else own[-1]


def _paired(table: BriefedTable) -> list[BriefedTable]:
    """A parent for each set of columns that nearly all rows fill."""
    filled = ((k, p) for k, p in table.links if p is not table and table.filled(k.columns[0]) > 0.9)
    return list({link.columns: parent for link, parent in filled}.values())


def _measures(table: BriefedTable) -> list[str]:
    return [
        column
        for column in table.own_columns
        if (kind := table.type_of(column)).is_number
        if kind is not ColumnType.INTEGER or table.names[column].is_measure
        if not table.names[column].has(_RANKS)
    ]


def _is_setting(table: BriefedTable, column: str) -> bool:
    """A switch, or a place in a list."""
    is_switch = table.type_of(column) is not ColumnType.TEXT and table.distinct(column) <= 2
    return is_switch or table.names[column].has(_RANKS)


def _labels(table: BriefedTable) -> list[str]:
    """Columns that name a row, and are nearly unique. A person's name is seldom the row's."""
    return [
        column
        for column in table.own_columns
        if table.type_of(column) is ColumnType.TEXT and table.names[column].has(_CAPTIONS)
        if table.distinct(column) > table.rows / 2 and not table.report.is_sensitive(column)
    ]


def _is_extension(table: BriefedTable) -> bool:
    """Its key is another table's key."""
    key = table.report.primary_key
    return any(link.columns == key and parent is not table for link, parent in table.links)


def _is_dependent(table: BriefedTable) -> bool:
    """It has rows for those of another table, as `order_status` may for each order."""
    return not table.children and any(
        parent.stems == table.stems[: len(parent.stems)] and parent.rows <= table.rows * 2
        for parent in table.parents
    )
