"""A default scan of TPC-H as a plain pg_dump, beside its restore; and ten times the dump.

The dump declares no keys, so the restore builds no index. The server does not sync to disk.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks import tpch
from benchmarks.harness import LEADLINE, Cost, arguments, cached, compare, measure
from tests.support.postgres import run_postgres, running_postgres

MEMORY = "256MB"
"""A scan holds rows until it has used its `memory`, so growth is measured under a small one."""
_COPIED_ROWS = re.compile(rb"(COPY public\.(\w+) [^\n]*\n)[^\\]*")


def dump(scale: float) -> Path:
    def make(folder: Path) -> None:
        with tpch.postgres(scale) as url:
            subprocess.run(["pg_dump", url, "--file", folder / "tpch.sql"], check=True)

    return cached(f"tpch-{scale:g}-dump", make) / "tpch.sql"


def large_dump(scale: float) -> Path:
    """A small dump from pg_dump, with the generator's rows in place of its own.

    No server need hold them. It restores to the same tables, but spells the quantity 17.00 as 17.
    """

    def make(folder: Path) -> None:
        first, *rest = _COPIED_ROWS.split(dump(0.1).read_bytes())
        with (folder / "tpch.sql").open("wb") as file:
            file.write(first)
            for head, table, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                file.write(head)
                file.writelines(_generated_rows(table.decode(), scale))
                file.write(after)

    return cached(f"tpch-{scale:g}-generated-dump", make) / "tpch.sql"


def _generated_rows(table: str, scale: float) -> Iterator[bytes]:
    """The generator ends each value with `|`, and no value needs an escape."""
    command = [tpch.GENERATOR, "tbl", "--stdout", f"--scale-factor={scale}", f"--tables={table}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        while lines := generator.stdout.read(1 << 20) + generator.stdout.readline():
            yield lines.replace(b"|\n", b"\n").translate(bytes.maketrans(b"|", b"\t"))
    if generator.returncode:
        raise subprocess.CalledProcessError(generator.returncode, command)


def speed(file: Path, repeats: int) -> None:
    with running_postgres("shared_buffers=1GB", "max_wal_size=4GB") as server:
        names = (f"restored_{number}" for number in count())

        def restore() -> Cost:
            run_postgres(f"{server}/postgres", f"create database {(name := next(names))}")
            cost = measure(("psql", f"{server}/{name}", "--set=ON_ERROR_STOP=1", "--file", file))
            run_postgres(f"{server}/postgres", f"drop database {name}")
            return cost

        compare({"psql": restore, "leadline scan": (*LEADLINE, "scan", file)}, repeats)


def in_little_memory(file: Path) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "leadline.yaml").write_text(f"engines: {{duckdb: {{memory: {MEMORY}}}}}")
        return measure((*LEADLINE, "scan", file), Path(folder))


if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    usual, large = dump(given.scale), large_dump(10 * given.scale)
    speed(usual, given.repeats)
    growth = {
        f"scale {given.scale:g}, memory {MEMORY}": lambda: in_little_memory(usual),
        f"scale {10 * given.scale:g}, memory {MEMORY}": lambda: in_little_memory(large),
    }
    compare(growth, 1)
