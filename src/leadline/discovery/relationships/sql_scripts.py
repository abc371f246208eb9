"""Reads the SQL in views and in the user's files, and finds the columns that it joins."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from leadline.model.datasets import Dataset
from leadline.model.errors import SettingsError
from leadline.model.keys import Relationship
from leadline.sources.encodings import TextEncoding

FindTable = Callable[[exp.Table], Dataset | None]
Origin = tuple[Dataset, str]
"""The dataset and column that a name in a query stands for."""

_BATCH_END = re.compile(r"^\s*(?:GO|/)\s*$", re.IGNORECASE | re.MULTILINE)
_PLACES_SHOWN = 3

# It would log statements that it cannot parse, with the values in them.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Join:
    left: Dataset
    left_columns: tuple[str, ...]
    right: Dataset
    right_columns: tuple[str, ...]


def queries(script: str, dialect: str | None) -> Iterator[exp.Expr]:
    """The statements of a script. One that cannot be parsed costs no other."""
    grammar = sqlglot.Dialect.get_or_raise(dialect)
    for batch in _BATCH_END.split(script):
        with suppress(SqlglotError):
            tokens = grammar.tokenize(batch)
            ends = [
                n
                for n, token in enumerate(tokens)
                if token.token_type is sqlglot.TokenType.SEMICOLON
            ]
            for start, end in zip([-1, *ends], [*ends, len(tokens)], strict=True):
                with suppress(SqlglotError, RecursionError):
                    yield from filter(None, grammar.parser().parse(tokens[start + 1 : end], batch))


def joins(statement: exp.Expr, find: FindTable) -> Iterator[Join]:
    """The equalities between two tables of one SELECT make one join."""
    with suppress(SqlglotError):
        for scope in traverse_scope(statement):
            paired: dict[tuple[object, ...], list[tuple[Origin, Origin]]] = defaultdict(list)
            for one, other in _equalities(scope, find):
                sides = sorted([_locate(scope, one, find), _locate(scope, other, find)], key=_alias)
                (left_alias, left), (right_alias, right) = sides
                if left and right and left_alias != right_alias:
                    paired[left_alias, right_alias, left[0].id, right[0].id].append((left, right))
            yield from map(_join, paired.values())


def _alias(located: tuple[str, Origin | None]) -> str:
    return located[0]


def _join(pairs: list[tuple[Origin, Origin]]) -> Join:
    (left, _), (right, _) = pairs[0]
    columns = {ours: theirs for (_, ours), (_, theirs) in pairs}
    return Join(left, tuple(columns), right, tuple(columns.values()))


def _equalities(scope: Scope, find: FindTable) -> Iterator[tuple[exp.Column, exp.Column]]:
    for equality in scope.find_all(exp.EQ):
        one, other = equality.left.unnest(), equality.right.unnest()
        is_condition = isinstance(
            equality.find_ancestor(exp.Join, exp.Where, exp.Select), exp.Join | exp.Where
        )
        if isinstance(one, exp.Column) and isinstance(other, exp.Column) and is_condition:
            yield one, other
    for join in scope.expression.args.get("joins") or ():
        for name in (used.name for used in join.args.get("using") or ()):
            holders = (
                alias for alias in scope.selected_sources if _origin(scope, alias, name, find)
            )
            if first := next(holders, None):
                yield exp.column(name, first), exp.column(name, join.alias_or_name)


def _locate(scope: Scope, column: exp.Column, find: FindTable) -> tuple[str, Origin | None]:
    """The alias that holds a column, in this query or one around it, and the column's origin."""
    table = column.table.casefold()
    aliases = [alias for alias in scope.selected_sources if table in ("", alias.casefold())]
    for alias in aliases:
        if origin := _origin(scope, alias, column.name, find):
            return alias, origin
    if scope.parent and scope.is_subquery and not (table and aliases):
        return _locate(scope.parent, column, find)
    return "", None


def _origin(scope: Scope, alias: str, name: str, find: FindTable) -> Origin | None:
    """Follows a column that subqueries and common tables hand on unchanged."""
    source = scope.sources[alias]
    if isinstance(source, exp.Table):
        dataset = find(source)
        columns = dataset.column_names if dataset else ()
        column = next((each for each in columns if each.casefold() == name.casefold()), None)
        return (dataset, column) if dataset and column else None
    if not isinstance(source.expression, exp.Select):
        return None
    for selected in source.expression.selects:
        inner = selected.unalias()
        if selected.is_star:
            if origin := _locate(source, exp.column(name, inner.text("table") or None), find)[1]:
                return origin
        elif selected.alias_or_name.casefold() == name.casefold():
            return _locate(source, inner, find)[1] if isinstance(inner, exp.Column) else None
    return None


@dataclass(frozen=True)
class Script:
    place: str
    statements: list[exp.Expr]
    scope: Sequence[Dataset]
    """The datasets that its names may mean."""
    schema: str = ""


def view_scripts(
    views: Iterable[Dataset], datasets: Iterable[Dataset], dialect: Callable[[Dataset], str | None]
) -> Iterator[Script]:
    by_source: dict[str, list[Dataset]] = defaultdict(list)
    for dataset in datasets:
        by_source[dataset.source].append(dataset)
    for view in views:
        if view.definition:
            statements = list(queries(view.definition, dialect(view)))
            yield Script(f"the view {view.name}", statements, by_source[view.source], view.schema)


def file_scripts(
    settings: Iterable[tuple[Dataset, Sequence[Path], str | None]],
) -> Iterator[Script]:
    """`settings` gives each dataset with the files and the dialect that its rules name."""
    by_file: dict[tuple[Path, str | None], list[Dataset]] = defaultdict(list)
    for dataset, paths, dialect in settings:
        for path in paths:
            by_file[path, dialect].append(dataset)
    for (path, dialect), datasets in by_file.items():
        for file in sorted(path.rglob("*.[sS][qQ][lL]")) if path.is_dir() else [path]:
            yield Script(file.name, _read(file, dialect), datasets)


def _read(file: Path, dialect: str | None) -> list[exp.Expr]:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise SettingsError(f"The SQL file {file} cannot be read: {error.strerror}.") from None
    script = (TextEncoding.detect([content]) or TextEncoding("utf-8")).decode(content)
    statements = list(queries(script, dialect))
    if not statements and "select" in script.casefold():
        raise SettingsError(f"No statement in {file} can be parsed. Set `dialect` for sql_joins.")
    return statements


def joined(scripts: Iterable[Script]) -> Iterator[Relationship]:
    """Each join once, with the places where it stands."""
    found: dict[tuple[str, ...], tuple[Relationship, dict[str, None]]] = {}
    for script in scripts:
        for statement in script.statements:
            for link in map(_as_link, joins(statement, partial(_find, script))):
                link = min(link, link.reversed(), key=lambda way: way.full_identity)
                if (link.dataset, link.columns) != (link.parent, link.parent_columns):
                    found.setdefault(link.full_identity, (link, {}))[1][script.place] = None
    for link, places in found.values():
        shown = list(places)[:_PLACES_SHOWN]
        yield replace(link, evidence=tuple(f"Joined in {place}" for place in shown))


def _find(script: Script, table: exp.Table) -> Dataset | None:
    """None where the name is unknown or ambiguous."""
    named = [d for d in script.scope if d.name.casefold() == table.name.casefold()]
    schema = (table.db or script.schema).casefold()
    found = [dataset for dataset in named if dataset.schema.casefold() == schema] or named
    return found[0] if len(found) == 1 else None


def _as_link(join: Join) -> Relationship:
    return Relationship(
        dataset=join.left.id,
        columns=join.left_columns,
        parent=join.right.id,
        parent_columns=join.right_columns,
        score=0.9,
    )
