"""TPC-H data, as files and in a PostgreSQL server, and DuckDB's `SUMMARIZE` of it."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import psycopg2

from benchmarks.harness import Command, cached, python
from tests.support.postgres import running_postgres

GENERATOR = Path(sys.executable).with_name("tpchgen-cli")
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")

_SUMMARIZE = """
import duckdb, pathlib, sys
for file in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    duckdb.sql(f"summarize select * from '{file}'").fetchall()
"""


def files(scale: float, format: str = "parquet") -> Path:
    command = [GENERATOR, format, "--scale-factor", str(scale), "--output-dir"]
    return cached(f"tpch-{scale:g}-{format}", lambda to: subprocess.run([*command, to], check=True))


def summarize(folder: Path) -> Command:
    return python(_SUMMARIZE, folder)


@contextmanager
def postgres(scale: float, tables: Sequence[str] = TABLES) -> Iterator[str]:
    """The URL of a database with these tables, frozen and analysed, with no keys declared."""
    with running_postgres("shared_buffers=1GB", "max_wal_size=4GB") as server:
        url = f"{server}/postgres"
        with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
            for table in tables:
                typed = duckdb.read_parquet(str(files(scale) / f"{table}.parquet"))
                columns = ", ".join(map("{} {}".format, typed.columns, typed.types))
                cursor.execute(f"create table {table} ({columns})")
                with (files(scale, "csv") / f"{table}.csv").open("rb") as rows:
                    cursor.copy_expert(
                        f"copy {table} from stdin (format csv, header, freeze)", rows
                    )
                cursor.execute(f"analyze {table}")
            connection.commit()
        yield url
