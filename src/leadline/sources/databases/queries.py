"""The SQL of reads and proofs."""

from collections.abc import Sequence
from math import sqrt

from leadline.model.datasets import Column, ColumnType, Dataset
from leadline.model.reading import ReadRequest, Sample, SampleMethod
from leadline.sources.databases.columns import reading_of
from leadline.sources.databases.dialect import Dialect


def select(
    dialect: Dialect, dataset: Dataset, columns: Sequence[Column], request: ReadRequest
) -> str:
    # With its own name, a column that is cast would be sorted as cast.
    values = ", ".join(f"{value(dialect, c)} as leadline_{n}" for n, c in enumerate(columns))
    query = request.query and request.query.rstrip("; \t\r\n")
    sql = f"select {values} from " + (f"(\n{query}\n) q" if query else dialect.table(dataset))
    if request.where is not None:
        sql += f" where {dialect.render(request.where)}"
    sample = request.sample
    if sample is None:
        return sql
    if sample.method is not SampleMethod.RANDOM:
        order = _key_order(dialect, dataset) if sample.method is SampleMethod.FIRST else ""
        return dialect.limited(sql + order, sample.rows)
    if query or request.where is not None:
        return dialect.shuffled(sql, sample.rows)
    return dialect.random_rows(values, dataset, _generous_share(sample), sample.rows)


def _generous_share(sample: Sample) -> float:
    """So far above the wanted share that falling short is rarer than one in a billion."""
    return min((sample.rows + 7 * sqrt(sample.rows) + 30) / max(sample.total, 1), 1.0)


def _key_order(dialect: Dialect, dataset: Dataset) -> str:
    key = dataset.primary_key or next(iter(dataset.unique_keys), ())
    return f" order by {', '.join(map(dialect.quote, key))}" if key else ""


def uniqueness(dialect: Dialect, dataset: Dataset, names: Sequence[str]) -> str:
    """Gives the rows, those without a null, and the distinct values among these."""
    values = [_comparable(dialect, dataset.column(name)) for name in names]
    return f"select {_totals(dialect, len(names))} from ({_groups(dialect, dataset, values)}) c"


def inclusion(
    dialect: Dialect, child: Dataset, names: Sequence[str], parent: Dataset, keys: Sequence[str]
) -> str:
    """Gives the child's figures as `uniqueness` does, then its found rows and found values."""
    pairs = [
        _alike(dialect, child.column(name), parent.column(key))
        for name, key in zip(names, keys, strict=True)
    ]
    ours, theirs = zip(*pairs, strict=True)
    equal = " and ".join(f"p.k{n} = g.k{n}" for n in range(len(names)))
    group = ", ".join(f"g.k{n}" for n in range(len(names)))
    # Under the child's collation a value may match several of the parent's, so it groups again.
    matched = (
        f"select {group}, max(g.n) as n, max(p.n) as hit from ({_groups(dialect, child, ours)}) g "
        f"left join ({_groups(dialect, parent, theirs)}) p on {equal} group by {group}"
    )
    found = _rows_and_values(dialect, "c.hit is not null")
    return f"select {_totals(dialect, len(names))}, {found} from ({matched}) c"


def _groups(dialect: Dialect, dataset: Dataset, values: Sequence[str]) -> str:
    named = ", ".join(f"{sql} as k{n}" for n, sql in enumerate(values))
    keys = ", ".join(f"k{n}" for n in range(len(values)))
    rows = f"select {named} from {dialect.table(dataset)}"
    return f"select {keys}, {dialect.count.format('*')} as n from ({rows}) t group by {keys}"


def _totals(dialect: Dialect, width: int) -> str:
    filled = " and ".join(f"c.k{n} is not null" for n in range(width))
    return f"sum(c.n), {_rows_and_values(dialect, filled)}"


def _rows_and_values(dialect: Dialect, condition: str) -> str:
    rows = f"case when {condition} then c.n end"
    return f"sum({rows}), {dialect.count.format(rows)}"


def value(dialect: Dialect, column: Column) -> str:
    """The column as it is read."""
    return reading_of(dialect, column).select.format(dialect.quote(column.name))


def _comparable(dialect: Dialect, column: Column) -> str:
    """What is cast to text may have no equality of its own, as JSON has none."""
    is_text = column.type is ColumnType.TEXT
    return value(dialect, column) if is_text else dialect.quote(column.name)


def _alike(dialect: Dialect, ours: Column, theirs: Column) -> tuple[str, str]:
    left, right = _comparable(dialect, ours), _comparable(dialect, theirs)
    if dialect.comparable(ours, theirs):
        return left, right
    return dialect.text_cast.format(left), dialect.text_cast.format(right)
