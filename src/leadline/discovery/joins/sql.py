"""Writes a route as one SELECT."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from leadline.discovery.joins.routes import Hop, Route
from leadline.model.datasets import Column, ColumnType
from leadline.model.keys import AS_NUMBERS, When
from leadline.model.names import free_name
from leadline.model.reports import Report
from leadline.sources.databases.dialect import Dialect

_CHARACTERS = re.compile(r"char|text|string|clob", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_LONGEST_NAME = 56
"""In bytes. PostgreSQL cuts names at 63, and one may still get a number."""
_WIDTH = 98
_READ_AS = {
    ColumnType.INTEGER: "bigint",
    ColumnType.DECIMAL: "decimal(38, 10)",
    ColumnType.FLOAT: "double",
    ColumnType.DATE: "date",
    ColumnType.TIMESTAMP: "timestamp",
}


@dataclass(frozen=True)
class SqlTable:
    """A dataset as a query reaches it."""

    sql: str
    """What follows `from`."""
    columns: Mapping[str, Column]
    """Those that the query can use, as it finds them, by their names in the catalog."""
    may_be_text: Collection[str] = field(default_factory=tuple)
    """Those whose type the query's reader guesses, and may get wrong."""

    @classmethod
    def in_database(cls, report: Report, sql: str, real_name: Callable[[str], str]) -> "SqlTable":
        """Text stays text there, whatever discovery has read in it."""
        columns = {}
        for column in report.dataset.columns:
            kind = column.type if _is_characters(column) else report.type_of(column.name)
            columns[column.name] = replace(column, name=real_name(column.name), type=kind)
        return cls(sql, columns)


@dataclass(frozen=True)
class _Place:
    report: Report
    table: SqlTable
    alias: str


class Select:
    """All columns of the `named` datasets. The datasets between them only lead the way."""

    def __init__(
        self, route: Route, named: Collection[str], tables: Mapping[str, SqlTable], dialect: Dialect
    ) -> None:
        self._route, self._named, self._dialect = route, named, dialect
        first = route.hops[0].start
        self._places = [_Place(first, tables[first.id], _short(first.dataset.name))]
        for hop in route.hops:
            wanted = hop.role if hop.goes_up and hop.role else hop.end.dataset.name
            alias = free_name(_short(wanted), (place.alias for place in self._places))
            self._places.append(_Place(hop.end, tables[hop.end.id], alias))

    def is_outer(self, place: int) -> bool:
        """After an outer join, an inner one would drop the rows that it kept."""
        return any(hop.loses_rows for hop in self._route.leading_to(place))

    def __str__(self) -> str:
        lines = ["select", _wrapped(list(self._selected())), f"from {self._from(0)}"]
        for place, (hop, origin) in enumerate(self._steps, 1):
            conditions = self._conditions(hop, self._places[origin], self._places[place])
            lines.append(f"{'left ' * self.is_outer(place)}join {self._from(place)}")
            lines.append("  on " + "\n  and ".join(conditions))
        return "\n".join(lines)

    @property
    def _steps(self) -> list[tuple[Hop, int]]:
        return list(zip(self._route.hops, self._route.origins, strict=True))

    def _from(self, number: int) -> str:
        """Oracle takes no `as` before a table's alias."""
        place = self._places[number]
        alias = self._dialect.quote(place.alias)
        return alias if alias == place.table.sql else f"{place.table.sql} {alias}"

    def _selected(self) -> Iterator[str]:
        """No two columns get one name, or the result could not become a view."""
        quote, taken = self._dialect.quote, set[str]()
        for place in (each for each in self._places if each.report.id in self._named):
            names = [column.name for column in place.table.columns.values()]
            if taken.isdisjoint(map(str.casefold, names)):
                yield f"{quote(place.alias)}.*"
                taken.update(map(str.casefold, names))
                continue
            for name in names:
                wanted = _short(f"{place.alias}_{name}") if name.casefold() in taken else name
                taken.add((own := free_name(wanted, taken)).casefold())
                yield f"{quote(place.alias)}.{quote(name)}" + f" as {quote(own)}" * (own != name)

    def _conditions(self, hop: Hop, start: _Place, end: _Place) -> Iterator[str]:
        for ours, theirs in hop.pairs:
            one, other = start.table.columns[ours], end.table.columns[theirs]
            is_padded = AS_NUMBERS in hop.link.evidence
            left = self._comparable(self._column(end, theirs), other, one, is_padded)
            right = self._comparable(self._column(start, ours), one, other, is_padded)
            yield f"{left} = {right}"
        if hop.link.when:
            yield self._tag(start if hop.goes_up else end, hop.link.when)

    def _column(self, place: _Place, name: str) -> str:
        column, quote = place.table.columns[name], self._dialect.quote
        sql = f"{quote(place.alias)}.{quote(column.name)}"
        return self._read_as(sql, column.type) if name in place.table.may_be_text else sql

    def _comparable(self, sql: str, own: Column, other: Column, is_padded: bool) -> str:
        """One side of an equation. A cast to text is preferred, since it cannot fail."""
        are_alike = all(map(_is_characters, (own, other))) or (
            own.type.is_temporal and other.type.is_temporal
        )
        if are_alike or self._dialect.comparable(own, other):
            return sql
        kinds = {own.type, other.type}
        if ColumnType.TEXT in kinds and kinds & {ColumnType.DECIMAL, ColumnType.FLOAT}:
            return self._read_as(sql, other.type) if own.type is ColumnType.TEXT else sql
        text = sql if _is_characters(own) else self._dialect.text_cast.format(sql)
        if is_padded and ColumnType.INTEGER in kinds:
            zero = exp.Literal.string("0")
            return self._render(
                exp.Trim(this=exp.Var(this=text), expression=zero, position="LEADING")
            )
        return text

    def _read_as(self, sql: str, kind: ColumnType) -> str:
        if kind not in _READ_AS:
            return self._dialect.text_cast.format(sql)
        to = exp.DataType.build(_READ_AS[kind])
        return self._render(exp.TryCast(this=exp.Var(this=sql), to=to))

    def _render(self, expression: exp.Expression) -> str:
        return expression.sql(self._dialect.sqlglot)

    def _tag(self, place: _Place, when: When) -> str:
        column, sql = place.table.columns[when.column], self._column(place, when.column)
        values = list(when.values)
        if not (column.type.is_number and all(map(_NUMBER.fullmatch, values))):
            sql = sql if column.type is ColumnType.TEXT else self._dialect.text_cast.format(sql)
            values = list(map(self._dialect.literal, values))
        return f"{sql} in ({', '.join(values)})" if values[1:] else f"{sql} = {values[0]}"


def _is_characters(column: Column) -> bool:
    """Unlike a UUID or an enumeration, which also arrive as text."""
    native = column.native_type
    return column.type is ColumnType.TEXT and (not native or bool(_CHARACTERS.search(native)))


def _short(name: str) -> str:
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def _wrapped(items: Sequence[str]) -> str:
    """Lines break only between items, for a name may hold spaces."""
    lines = [items[0]]
    for item in items[1:]:
        fits = len(lines[-1]) + len(item) + 3 <= _WIDTH
        lines[-1:] = [f"{lines[-1]}, {item}"] if fits else [f"{lines[-1]},", item]
    return "\n".join(f"  {line}" for line in lines)
