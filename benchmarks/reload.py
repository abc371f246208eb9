"""Second loads from PostgreSQL, each beside its first.

Bars: 0.15 for 2,000 unchanged tables, and 0.4 for two million masked rows with a UUID key, of
which one in a thousand has changed. Name `tables` or `masked` to run only that one.
"""

import tempfile
from pathlib import Path

from benchmarks.harness import LEADLINE, Cost, arguments, compare, measure
from tests.support.postgres import run_postgres, running_postgres

_TABLE = """
    create table t{0} (id int primary key, label text, amount numeric(10, 2), updated_at timestamp);
    insert into t{0} select n, 'item ' || n, n * 1.5, timestamp '2024-01-01' + n * interval '1 hour'
    from generate_series(1, 50) n"""
_PEOPLE = """
    create table people as
    select md5(n::text)::uuid as id, 'user' || n || '@example.com' as email,
        '+1 415 ' || 200 + n / 10000 % 800 || ' ' || lpad((n % 10000)::text, 4, '0') as phone,
        n % 1000 as visits, (n % 9973 / 7.0)::numeric(10, 2) as balance,
        timestamp '2024-01-01' + n * interval '1 second' as updated_at
    from generate_series(1, {0}) n;
    alter table people add primary key (id);
    analyze people"""
CHANGE = "update people set balance = balance + 1, updated_at = now() where visits = 7"


def _database(server: str, name: str) -> str:
    run_postgres(f"{server}/postgres", f"create database {name}")
    return f"{server}/{name}"


def many_tables(server: str, count: int) -> str:
    url = _database(server, "many")
    for start in range(0, count, 100):
        run_postgres(url, ";".join(map(_TABLE.format, range(count)[start : start + 100])))
    return url


def people(server: str, rows: int) -> str:
    run_postgres(url := _database(server, "people"), _PEOPLE.format(rows))
    return url


def twice(label: str, url: str, repeats: int, *options: str, change: str = "select") -> None:
    command = (*LEADLINE, "load", url, "--to", "lake", "--mode", "incremental", *options)
    with tempfile.TemporaryDirectory() as home:
        folders: list[Path] = []

        def first() -> Cost:
            folders.append(Path(tempfile.mkdtemp(dir=home)))
            return measure(command, folders[-1])

        def second() -> Cost:
            run_postgres(url, change)
            return measure(command, folders[-1])

        compare({"first load": first, label: second}, repeats)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("only", nargs="?", choices=("masked", "tables"))
    given = parser.parse_args()
    with running_postgres("shared_buffers=1GB") as server:
        if given.only != "tables":
            url = people(server, int(2_000_000 * given.scale))
            twice("masked rows, 0.1% changed", url, given.repeats, "--mask", change=CHANGE)
        if given.only != "masked":
            twice("unchanged tables", many_tables(server, int(2000 * given.scale)), given.repeats)


if __name__ == "__main__":
    main()
