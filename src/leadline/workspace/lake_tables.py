"""The lakes that the catalog knows. A table is as open as the dataset that it is loaded from."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from textwrap import shorten
from typing import Any, Literal, TypeVar

import pyarrow as pa
from pydantic_core import to_jsonable_python

from leadline.lake.mentions import Mentions
from leadline.lake.query import json_rows
from leadline.lake.root import table_name
from leadline.model.access import ForbiddenError, Level, Privilege
from leadline.model.browsing import Page, Window
from leadline.model.checks import MASK
from leadline.model.datasets import source_of
from leadline.model.errors import NotFoundError
from leadline.model.findings import RowCount
from leadline.model.loads import (
    DifferingKey,
    LakeError,
    Lineage,
    LoadRecord,
    LoadResult,
    Segment,
    TableStatus,
    Verification,
)
from leadline.model.wording import counted
from leadline.workspace.lake import Lake
from leadline.workspace.policy import AccessPolicy, UserContext
from leadline.workspace.redaction import NEEDED_KINDS, LakeCopy, masked_paths

Operation = Literal["load", "compact", "vacuum", "restructure", "truncate", "delete"]
Outcome = TypeVar("Outcome", LoadRecord, Verification)
_FIRST_PAGE = Window()
_LOADS_SHOWN = 20
_LONGEST_OUTCOME = 400
_FOR_THE_FILE_ONLY = {"query", "boundary_query", "audit", "hive", "hive_password"}
_QUOTING_VALUES = {"start", "end", "segment_by"}


@dataclass(frozen=True)
class LakeTable:
    id: str
    """Its dataset in the catalog."""
    lake: str
    path: str
    origin: str
    rows: int | None


@dataclass(frozen=True, kw_only=True)
class TableDetails:
    table: LakeTable
    status: TableStatus
    sensitive: tuple[str, ...]
    settings: dict[str, Any]
    """The load settings that the baseline and the rules make."""
    segments: tuple[Segment, ...]
    loads: tuple[LoadRecord, ...]
    """The latest few, the latest first."""
    may_query: bool
    may_operate: bool


@dataclass(frozen=True, kw_only=True)
class QueryResult:
    columns: list[str]
    rows: list[list[Any]]
    is_cut: bool
    """The query gave more rows than the viewer returns."""
    withheld: list[str]
    """The sensitive columns that the query could not see."""
    masked: tuple[str, ...] = ()
    """Those in which an assistant's query saw masks in place of some texts."""


@dataclass(frozen=True)
class Viewer:
    is_on: bool
    superset: str | None


class LakeTables:
    """The tables that loads have entered in the catalog when this is made, by their ids there.

    A table is open at the lower of the user's levels on its lake and on its origin.
    """

    def __init__(self, context: UserContext) -> None:
        self._context, self._web = context, context.resources.settings.web

    @cached_property
    def _policy(self) -> AccessPolicy:
        return self._context.policy().table_by_table()

    def viewer(self) -> Viewer:
        return Viewer(self._web.sql, self._web.superset)

    def lakes(self) -> list[str]:
        """The names of those of which the user sees a table."""
        return sorted(set(map(source_of, self._policy.queries.loaded_tables(None))))

    def all(self, window: Window = _FIRST_PAGE, lake: str | None = None) -> Page[LakeTable]:
        page = window.cut(self._policy.queries.loaded_tables(lake))
        tables = list(map(_listed, self._loaded(page.items)))
        return Page(tables, page.offset, page.next_offset)

    def details(self, id_: str) -> TableDetails:
        policy, loaded = self._policy, self._one(id_)
        lake, path = self._lake(loaded), loaded.path
        status, has_values = lake.status(path), self._has_values(loaded)
        if not (has_values and all(map(loaded.is_open, status.watermarks))):
            status = replace(status, high_watermark=None)
        # A segment's label holds values, of a column that its record does not name.
        shows_values = has_values and not loaded.sensitive
        hidden = _FOR_THE_FILE_ONLY | (set() if shows_values else _QUOTING_VALUES)
        settings = lake.settings(path).model_dump(exclude_unset=True, exclude=hidden)
        return TableDetails(
            table=_listed(loaded),
            status=status,
            sensitive=loaded.sensitive,
            settings=to_jsonable_python(settings),
            segments=tuple(
                s if shows_values else replace(s, label="") for s in lake.segments(path)
            ),
            loads=tuple(map(_screened, lake.loads(path, limit=_LOADS_SHOWN))),
            may_query=has_values and self._web.sql,
            may_operate=all(policy.reaches(s, Level.FULL) for s in loaded.sources),
        )

    def open_columns(self, id_: str) -> list[str]:
        """Those of a table that a query sees without asking for sensitive ones."""
        loaded = self._one(id_)
        return list(filter(loaded.is_open, loaded.report.dataset.column_names))

    def query(self, lake: str, sql: str, show_sensitive: bool = False) -> QueryResult:
        """One SELECT. Sensitive columns do not exist for it, unless they are asked for."""
        found, withheld, opened = self._select(lake, sql, show_sensitive, self._web.sql_rows + 1)
        for table, columns in opened.items():
            self._policy.log("SQL", table, columns)
        return self._result(found, withheld)

    def operate(self, id_: str, operation: Operation, sql: str = "") -> str:
        """Returns what came of it. `delete` takes a query for the keys of the records."""
        loaded = self._one(id_)
        address = self._policy.address(loaded.origin.dataset.source)
        self._policy.require_source(loaded.lake, Level.FULL)
        lake, path = self._lake(loaded), loaded.path
        match operation:
            case "load":
                [result] = lake.load(address, [loaded.origin.id], table=table_name(path))
                if result.error:
                    raise LakeError(masked_paths(result.error))
                return shorten(masked_paths(_outcome(result, loaded.report.rows)), _LONGEST_OUTCOME)
            case "compact":
                return f"Compacted. Files saved: {lake.compact(path):,}."
            case "vacuum":
                return f"Vacuumed. Files deleted: {lake.vacuum(path):,}."
            case "restructure":
                return "Restructured." if lake.restructure(path) else "It has that layout already."
            case "truncate":
                lake.truncate(path)
                return "Truncated."
            case "delete":
                sensitive = self._policy.sees_sensitive_values(loaded.origin.dataset.source)
                records, *_ = self._select(loaded.lake, sql, sensitive, None)
                return f"Records deleted: {lake.delete(path, records):,}."

    def verify(self, id_: str) -> Verification:
        """Compares a table with its source. A key's sensitive columns are never shown.

        It reads all of the source, so it takes the rights that a load does.
        """
        loaded = self._one(id_)
        address = self._policy.address(loaded.origin.dataset.source)
        self._policy.require_source(loaded.lake, Level.FULL)
        [found] = self._lake(loaded).verify(loaded.path, source=address)
        has_values = self._has_values(loaded)
        shown = [has_values and loaded.is_open(c) and c not in found.concealed for c in found.key]

        def screened(key: DifferingKey) -> DifferingKey:
            pairs = zip(key.values, shown, strict=True)
            return replace(key, values=tuple(value if may else MASK for value, may in pairs))

        return replace(
            _screened(found),
            concealed=tuple(c for c, may in zip(found.key, shown, strict=True) if not may),
            keys=tuple(map(screened, found.keys)) if any(shown) else (),
        )

    def _result(self, found: pa.Table, withheld: list[str]) -> QueryResult:
        most = self._web.sql_rows
        rows = to_jsonable_python(json_rows(found[:most]), fallback=str, bytes_mode="hex")
        return QueryResult(
            columns=found.column_names,
            rows=[list(row.values()) for row in rows],
            is_cut=len(found) > most,
            withheld=withheld,
        )

    def _select(
        self, lake: str, sql: str, show_sensitive: bool, limit: int | None
    ) -> tuple[pa.Table, list[str], dict[str, list[str]]]:
        """The answer, the sensitive columns that were withheld, and each table's that were not."""
        if not self._web.sql:
            raise ForbiddenError("The data viewer is switched off, by the setting `web.sql`.")
        tables, named = self._queryable(lake, show_sensitive), Mentions.of(sql)
        used = {
            each.report.id: list(filter(named.may_use, each.sensitive))
            for each in tables
            if named.has_table(each.path)
        }
        opened = used if show_sensitive else {}
        withheld = [] if show_sensitive else list(dict.fromkeys(chain(*used.values())))
        visible = {
            each.path: [
                *filter(each.is_open, each.report.dataset.column_names),
                *opened.get(each.report.id, ()),
            ]
            for each in tables
        }
        seconds, memory = self._web.sql_seconds, self._web.sql_memory
        try:
            found = self._lake(tables[0]).query(sql, visible, limit, seconds, memory)
        except LakeError as error:
            is_closed = any(named.has_table(path) and not visible[path] for path in visible)
            if asked := [name for name in withheld if is_closed or named.has_column(name)]:
                raise LakeError(self._why_withheld(asked)) from error
            raise
        return found, withheld, opened

    def _why_withheld(self, columns: list[str]) -> str:
        may = self._policy.rights.has(Privilege.VIEW_SENSITIVE)
        fix = "Ask for sensitive columns to see" if may else "The privilege view-sensitive shows"
        return f"Withheld as sensitive: {', '.join(columns)}. {fix} them."

    def _queryable(self, lake: str, show_sensitive: bool) -> list[LakeCopy]:
        policy = self._policy
        tables = list(self._loaded(policy.queries.loaded_tables(lake)))
        if not tables:
            raise NotFoundError(f"There is no lake named {lake!r}, or you may see none of it.")
        allowed = [each for each in tables if self._has_values(each)]
        for source in (allowed or tables)[0].sources:
            policy.require_values(source, show_sensitive)
        return allowed

    def _has_values(self, loaded: LakeCopy) -> bool:
        return all(map(self._policy.sees_values, loaded.sources))

    def _loaded(self, ids: list[str]) -> Iterator[LakeCopy]:
        copies = self._policy.reports(ids, (*NEEDED_KINDS, RowCount))
        wanted = {copy.id: found.origin for copy in copies for found in copy.about(Lineage)}
        origins = {each.id: each for each in self._policy.reports(wanted.values(), NEEDED_KINDS)}
        for copy in copies:
            with suppress(KeyError):
                yield LakeCopy(copy, origins[wanted[copy.id]])

    def _one(self, id_: str) -> LakeCopy:
        for loaded in self._loaded([id_]):
            return loaded
        raise NotFoundError(f"There is no loaded table {id_!r}, or you may not see it.")

    def _lake(self, loaded: LakeCopy) -> Lake:
        return Lake(self._policy.resources, self._policy.sources[loaded.lake].location)


def _outcome(load: LoadResult, rows_before: int | None) -> str:
    counts = {"read": load.rows_read, "written": load.rows_written, "deleted": load.rows_deleted}
    done = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count is not None)
    had = "" if rows_before in (None, load.rows) else f", and had {rows_before:,}"
    has = f"The table has {counted(load.rows or 0, 'row')}{had}."
    return " ".join(("Loaded.", has, f"Rows: {done}.", *load.notes))


def _screened(record: Outcome) -> Outcome:
    notes = tuple(map(masked_paths, record.notes))
    return replace(record, notes=notes, error=record.error and masked_paths(record.error))


def _listed(copy: LakeCopy) -> LakeTable:
    return LakeTable(copy.report.id, copy.lake, copy.path, copy.origin.id, copy.report.rows)
