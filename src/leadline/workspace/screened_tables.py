"""SQL on a lake for an assistant, which may get only the values that are fit to leave.

A query can compute anything from what it reads, so its result is not what is screened. DuckDB is
given only the columns that are harmless for a reason, with a mask for each text that is not.
"""

import secrets
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.types import column_type, plain
from leadline.lake.masking import Masker
from leadline.lake.mentions import Mentions
from leadline.model.access import ForbiddenError
from leadline.model.datasets import ColumnType
from leadline.model.loads import LakeError, Lineage
from leadline.model.profiles import ValueSummary
from leadline.model.quoting import quoted
from leadline.model.value_kinds import is_harmless_text
from leadline.pipeline.value_policy import columns_fit_to_leave
from leadline.workspace.lake_tables import LakeTables, QueryResult
from leadline.workspace.redaction import LakeCopy

MASKED = "masked:"
_MASK_LENGTH = 16
_JUDGED_ROWS = 2000
_masker = Masker(secrets.token_bytes())
"""Equal texts get equal masks, so they still join. No other process knows the key."""


class ScreenedTables(LakeTables):
    def open_columns(self, id_: str) -> list[str]:
        return self._fit_columns(self._one(id_))

    def query(self, lake: str, sql: str, show_sensitive: bool = False) -> QueryResult:
        if not self._web.sql:
            raise ForbiddenError("SQL is switched off, by the setting `web.sql`.")
        tables, named = self._queryable(lake, False), Mentions.of(sql)
        visible: dict[str, list[str]] = {each.path: [] for each in tables}
        withheld, masked = list[str](), set[str]()
        for each in (each for each in tables if named.has_table(each.path)):
            fit = self._fit_columns(each)
            withheld += (name for name in each.report.dataset.column_names if name not in fit)
            # Unused text need not be screened. One column stays, so that rows can be counted.
            plainest = sorted(fit, key=lambda name: each.report.type_of(name) is ColumnType.TEXT)
            visible[each.path] = list(filter(named.may_use, fit)) or plainest[:1]

        def screen(name: str, values: pa.Array) -> pa.Array:
            if (screened := _screened(values)) is not values:
                masked.add(name)
            return screened

        web, withheld = self._web, list(dict.fromkeys(filter(named.may_use, withheld)))
        limits = web.sql_rows + 1, web.sql_seconds, web.sql_memory
        try:
            found = self._lake(tables[0]).query(sql, visible, *limits, screen=screen)
        except LakeError as error:
            if closed := [path for path in visible if named.has_table(path) and not visible[path]]:
                why = "It may be sensitive, or its source may not have been scanned."
                raise LakeError(f"Every column of {closed[0]} is withheld. {why}") from error
            if asked := ", ".join(filter(named.has_column, withheld)):
                raise LakeError(f"Withheld as sensitive or unexplained: {asked}.") from error
            raise
        return replace(self._result(found, withheld), masked=tuple(sorted(masked)))

    def _fit_columns(self, loaded: LakeCopy) -> list[str]:
        """The origin's findings and the table's own first rows have the say."""
        [origin] = self._policy.resources.catalog.reports([loaded.origin.id])
        theirs = {
            found.columns[0]: found.origin_column
            for found in loaded.report.all(Lineage)
            if found.origin_column and loaded.is_open(found.columns[0])
            if origin.one(ValueSummary, found.origin_column)  # Else the gate let none pass.
        }
        if not theirs:
            return []
        sql, visible = f"from {quoted(loaded.path)}", {loaded.path: theirs}
        rows = self._lake(loaded).query(sql, visible, _JUDGED_ROWS, self._web.sql_seconds)
        own = [name for name in rows.column_names if name in theirs and _is_plain(rows[name])]
        # A partition's column has the origin of the column before it that it is derived from.
        samples = {theirs[name]: rows[name].combine_chunks() for name in reversed(own)}
        fit = columns_fit_to_leave(origin, samples)
        return [name for name in own if theirs[name] in fit]


def _is_plain(values: pa.Array | pa.ChunkedArray) -> bool:
    return column_type(values.type) not in (ColumnType.BINARY, ColumnType.LIST, ColumnType.OTHER)


def _screened(values: pa.Array) -> pa.Array:
    """The same array, if it needs no mask. A history may have a column in another type."""
    if not _is_plain(values):
        return pa.nulls(len(values), values.type)
    if column_type(values.type) is not ColumnType.TEXT:
        return values
    encoded = plain(values).dictionary_encode()
    texts = encoded.dictionary
    may_leave = pa.array(map(is_harmless_text, texts.to_pylist()), pa.bool_(), size=len(texts))
    if not may_leave.false_count:
        return values
    masks = pc.utf8_slice_codeunits(_masker(texts), 0, _MASK_LENGTH)
    marked = pc.binary_join_element_wise(MASKED, masks, "").cast(texts.type)
    return pc.if_else(may_leave, texts, marked).take(encoded.indices).cast(values.type)
