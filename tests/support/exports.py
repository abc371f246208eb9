"""Reports built by hand, with names that try every export's quoting."""

import subprocess
from dataclasses import replace

from leadline.model.curation import Description, Owner, Term
from leadline.model.datasets import Column, ColumnType, Dataset, DatasetKind
from leadline.model.domains import DomainMatch, Match
from leadline.model.findings import RowCount
from leadline.model.keys import PrimaryKey, Relationship, UniqueKey
from leadline.model.profiles import Profile
from leadline.model.reports import Report

AWKWARD = [
    "no",
    "pk",
    "=1+1",
    "<r>a&b</r>",
    "<img src=x onerror=alert(1)>",
    "{{ 7 * 7 }} {% if %} {{{# x",
    'say "it\'s"; -- a\\b',
    "two\nlines",
    "_größe_ **(%), 名前",
    "direction LR %% #1;",
]
PARENT = "pa\"rent's {{ x }}\n(1), <b>"


def table(name, columns, *findings, source="shop", schema=("public",), **about):
    """Three rows of whole numbers, none of them null. Findings are given their dataset's id."""
    dataset = Dataset(
        source=source,
        path=(*schema, name),
        name=name,
        columns=tuple(Column(c, ColumnType.INTEGER, "integer", comment=c) for c in columns),
        **{"kind": DatasetKind.TABLE} | about,
    )
    counts = {"type": ColumnType.INTEGER, "rows": 3, "nulls": 0, "distinct": 3, "non_distinct": 0}
    profiles = (Profile(dataset=dataset.id, columns=(c,), **counts) for c in columns)
    own = (make(dataset=dataset.id) for make in findings)
    return Report(dataset, (RowCount(dataset=dataset.id, rows=3), *profiles, *own))


def finding(kind, *columns, **fields):
    return lambda dataset: kind(dataset=dataset, columns=columns, **fields)


def link(columns, parent, parent_columns, orphans=0, **fields):
    found = {"inclusion": 1 - orphans / 3, "orphans": orphans} | fields
    return finding(
        Relationship, *columns, parent=parent.id, parent_columns=tuple(parent_columns), **found
    )


def awkward_reports(schema=("public",)):
    """A child that refers to its parent by each awkward name, by a pair, and with an orphan."""
    parent = table(
        PARENT,
        ["a", "b", *AWKWARD],
        finding(PrimaryKey, "a", "b"),
        *(finding(UniqueKey, name) for name in AWKWARD),
        *(finding(DomainMatch, c, name=c, sensitive=True, match=Match.NAME) for c in AWKWARD),
        schema=schema,
        comment=PARENT,
    )
    child = table(
        "child",
        ["id", "lost", *AWKWARD],
        finding(PrimaryKey, "id"),
        link(["id", "no"], parent, ["a", "b"]),
        link(["lost"], parent, ["no"], orphans=1),
        *(link([name], parent, [name]) for name in AWKWARD),
        schema=schema,
    )
    return [child, parent]


def owned_table(**about):
    """With an owner, a description and a term. Only its column `note` has a comment."""
    report = table(
        "orders",
        ["id", "note"],
        finding(Owner, name="O'Neil <b>\\"),
        finding(Description, text="One sale.\n-- Or two."),
        *(finding(Term, name, name="Order number") for name in ("id", "note")),
        **about,
    )
    columns = (Column("id", ColumnType.INTEGER, "integer"), report.dataset.column("note"))
    return replace(report, dataset=replace(report.dataset, columns=columns))


def create_tables(reports, quote='"'):
    """SQL for tables whose rows agree with those reports."""

    def quoted(name):
        return quote + name.replace(quote, quote * 2) + quote

    statements = []
    for report in reports:
        name, columns = quoted(report.dataset.name), report.dataset.column_names
        rows = [[str(n + (column == "lost")) for column in columns] for n in range(3)]
        statements += [
            f"create table {name} ({', '.join(f'{quoted(c)} integer' for c in columns)});",
            *(f"insert into {name} values ({', '.join(row)});" for row in rows),
        ]
    return "\n".join(statements)


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
