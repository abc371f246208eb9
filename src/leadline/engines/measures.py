"""Keys, inclusion and dependencies, measured by the same SQL on every engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from leadline.arrays.text import canonical_text, json_values
from leadline.arrays.types import plain_type
from leadline.engines.base import Engine, Projection, Rows, Selected, Transform
from leadline.engines.key_order import uniqueness_in_order
from leadline.model.keys import When
from leadline.model.measures import Dependency, Inclusion, Uniqueness, Violation


def uniqueness(
    engine: Engine,
    rows: Rows,
    columns: Sequence[str],
    violations: int = 0,
    comparisons: Sequence[Transform | None] = (),
) -> Uniqueness:
    """Values are counted, and violations spelt, after their column's transform."""
    if not (violations or any(comparisons)):
        if in_order := uniqueness_in_order(rows, columns):
            return in_order
        # Their inclusion in themselves counts them too, and often needs no query.
        if own := engine.quick_inclusion((rows, columns), (rows, columns)):
            return Uniqueness(rows=own.rows, null_rows=own.null_rows, distinct=own.distinct)
    keys = _names("k", len(columns))
    selected = tuple(map(Selected, columns, comparisons or [None] * len(columns)))
    groups = _Groups(
        engine,
        {"t": Projection(rows, selected)},
        f"select {keys}, count(*) as n from t where {_filled(len(columns))} group by {keys}",
    )
    filled, distinct = groups.totals("sum(n)", "count(*)")
    return Uniqueness(
        rows=rows.count,
        null_rows=rows.count - filled,
        distinct=distinct,
        violations=groups.worst(keys, "n", "n > 1", violations if distinct < filled else 0),
    )


def inclusion(
    engine: Engine,
    subset: tuple[Rows, Sequence[str]],
    superset: tuple[Rows, Sequence[str]],
    violations: int = 0,
    comparisons: Sequence[Transform | None] = (),
    when: When | None = None,
) -> Inclusion:
    """A pair of columns is compared after its transform, else as text where its types differ.

    With `when`, only those of the subset's rows count.
    """
    (child, columns), (parent, parent_columns) = subset, superset
    width = len(columns)
    transforms = [
        given or (None if _type(child, ours) == _type(parent, theirs) else canonical_text)
        for ours, theirs, given in zip(
            columns, parent_columns, comparisons or [None] * width, strict=True
        )
    ]
    is_plain = not (violations or any(transforms) or when)
    if is_plain and (quick := engine.quick_inclusion(subset, superset)):
        return quick
    tag = (Selected(when.column, partial(_is_among, when.values)),) if when else ()
    originals = tuple(map(Selected, columns)) if violations and any(transforms) else ()
    keys, shown = _names("k", width), _names("v" if originals else "k", width)
    spelt = ", ".join([keys, shown] if originals else [keys])
    wanted = _filled(width) + f" and v{len(originals)}" * len(tag)
    groups = _Groups(
        engine,
        {
            "child": Projection(child, tuple(map(Selected, columns, transforms)), originals + tag),
            "parent": Projection(parent, tuple(map(Selected, parent_columns, transforms))),
        },
        f"""select c.*, p.k0 is not null as hit
            from (select {spelt}, count(*) as n from child
                  where {wanted} group by {spelt}) as c
            left join (select distinct {keys} from parent) as p
            on {" and ".join(f"c.k{n} = p.k{n}" for n in range(width))}""",
    )
    each_key = f"distinct ({keys})" if originals else "*"
    filled, distinct, found_rows, found_distinct = groups.totals(
        "sum(n)",
        f"count({each_key})",
        "sum(n) filter (where hit)",
        f"count({each_key}) filter (where hit)",
    )
    tagged = _Groups(engine, {"t": Projection(child, tag)}, "select k0 from t where k0")
    [rows] = tagged.totals("count(*)") if when else [child.count]
    return Inclusion(
        rows=rows,
        null_rows=rows - filled,
        distinct=distinct,
        found_rows=found_rows,
        found_distinct=found_distinct,
        violations=groups.worst(shown, "n", "not hit", violations if found_rows < filled else 0),
    )


def _is_among(texts: tuple[str, ...], values: pa.Array) -> pa.Array:
    return pc.is_in(canonical_text(values), pa.array(texts, pa.string()))


def dependency(
    engine: Engine,
    rows: Rows,
    determinant: Sequence[str],
    dependent: Sequence[str],
    violations: int = 0,
) -> Dependency:
    keys, others = _names("k", len(determinant)), _names("v", len(dependent))
    table = Projection(rows, tuple(map(Selected, determinant)), tuple(map(Selected, dependent)))
    groups = _Groups(
        engine,
        {"t": table},
        f"""select {keys}, sum(m) as n, max(m) as agreeing
            from (select {keys}, count(*) as m from t
                  where {_filled(len(determinant))} group by {keys}, {others}) as pairs
            group by {keys}""",
    )
    filled, distinct, agreeing = groups.totals("sum(n)", "count(*)", "sum(agreeing)")
    limit = violations if agreeing < filled else 0
    return Dependency(
        rows=rows.count,
        null_rows=rows.count - filled,
        distinct=distinct,
        agreeing_rows=agreeing,
        violations=groups.worst(keys, "n - agreeing", "n > agreeing", limit),
    )


@dataclass(frozen=True)
class _Groups:
    """A query with one row for each key. Its answers are merged over the engine's parts."""

    engine: Engine
    tables: Mapping[str, Projection]
    sql: str

    def totals(self, *sums: str) -> list[int]:
        figures = ", ".join(f"cast(coalesce({s}, 0) as bigint) as s{n}" for n, s in enumerate(sums))
        parts = self.engine.query(f"select {figures} from ({self.sql}) as g", self.tables)
        return [sum(column.to_pylist()) for column in parts.columns]

    def worst(self, shown: str, rows: str, condition: str, limit: int) -> tuple[Violation, ...]:
        if not limit:
            return ()
        parts = self.engine.query(
            f"""select {shown}, cast({rows} as bigint) as broken from ({self.sql}) as g
                where {condition} order by broken desc, {shown} limit {limit:d}""",
            self.tables,
        )
        *names, _ = parts.column_names
        order = [("broken", "descending"), *((name, "ascending") for name in names)]
        *values, counts = (json_values(c.combine_chunks()) for c in parts.sort_by(order)[:limit])
        return tuple(map(Violation, zip(*values, strict=True), counts))


def _names(prefix: str, count: int) -> str:
    return ", ".join(f"{prefix}{n}" for n in range(count))


def _filled(count: int) -> str:
    return " and ".join(f"k{n} is not null" for n in range(count))


def _type(rows: Rows, column: str) -> pa.DataType:
    kind = plain_type(rows.schema.field(column).type)
    # Engines join signed integers of any width.
    return pa.int64() if pa.types.is_signed_integer(kind) else kind
