"""TPC-H `lineitem` from PostgreSQL to Delta, beside a bare COPY and dlt; then 1% more rows.

Bars: a full load, planning included, at most 1.3 times the COPY and under 1 GB; the incremental
load at most half the full one.
"""

import os
import tempfile
from pathlib import Path

from benchmarks import tpch
from benchmarks.harness import LEADLINE, Cost, arguments, compare, measure, peer_python, python
from tests.support.postgres import run_postgres

_COPY = """
import os, sys, psycopg2
with open(os.devnull, "wb") as nowhere:
    cursor = psycopg2.connect(sys.argv[1]).cursor()
    cursor.copy_expert("copy lineitem to stdout (format binary)", nowhere)
"""
_DLT = """
import os, sys, dlt
from dlt.sources.sql_database import sql_table
lake = dlt.destinations.filesystem(os.path.abspath("lake"))
rows = sql_table(sys.argv[1], table="lineitem", backend="connectorx")
dlt.pipeline("tpch", pipelines_dir="work", destination=lake).run(rows, table_format="delta")
"""
_DLT_PACKAGES = (
    "dlt[deltalake,filesystem]",
    "sqlalchemy",
    "connectorx",
    "psycopg[binary]",
    "pyarrow",
)
_ONE_PERCENT = """
    create temporary table new as
        select * from lineitem order by l_orderkey limit (select count(*) / 100 from lineitem);
    update new set
        l_orderkey = l_orderkey + (select max(l_orderkey) from lineitem),
        l_receiptdate = '1999-01-01';
    insert into lineitem select * from new
"""


def incremental(url: str) -> Cost:
    """The second load, after new orders. They are taken out again for the next turn."""
    load = (*LEADLINE, "load", url, "--to", "lake", "--mode", "incremental")
    command = (*load, "--watermark", "l_receiptdate")
    with tempfile.TemporaryDirectory() as folder:
        measure(command, Path(folder))
        run_postgres(url, _ONE_PERCENT)
        cost = measure(command, Path(folder))
    run_postgres(url, "delete from lineitem where l_receiptdate = '1999-01-01'")
    run_postgres(url, "vacuum lineitem")
    return cost


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave dlt out")
    parser.add_argument("--full-only", action="store_true", help="leave the incremental load out")
    given = parser.parse_args()
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    with tpch.postgres(given.scale, ["lineitem"]) as url:
        run_postgres(url, "alter table lineitem add primary key (l_orderkey, l_linenumber)")
        full = (*LEADLINE, "load", url, "--to", "lake")
        contenders = {"COPY to nowhere": python(_COPY, url), "leadline load": full}
        if not given.no_peer:
            dlt = peer_python("dlt", *_DLT_PACKAGES)
            contenders["dlt with connectorx"] = python(_DLT, url, interpreter=dlt)
        compare(contenders, given.repeats)
        if not given.full_only:
            second = {"leadline load": full, "incremental, 1% new rows": lambda: incremental(url)}
            compare(second, given.repeats)


if __name__ == "__main__":
    main()
