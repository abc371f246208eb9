"""Writes the databases of schemas.txt as Parquet, with their true keys in FOLDER/truth.

`= NAME STYLE` starts a database whose keys are by default of that kind of values. Each further
line is `TABLE ROWS: COLUMN, ...`. A column is `name:kind`, or `name>parent` for a reference, which
may end in `?` (has nulls), `!` (has orphans) or `=` (one to one). `a+b>parent` is a composite
reference, and `*` marks the primary key.
"""

import argparse
import json
import random
import re
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_COLUMN = re.compile(r"(\*?)([\w+]+)(?::(\w+)|>(\w+)([?!=]?))?")
_FIRST_DAY = date(2020, 1, 1)

Values = list[Any]


@dataclass(frozen=True)
class Column:
    in_key: str
    name: str
    kind: str
    parent: str
    twist: str


def values(kind: str, rows: int, rng: random.Random) -> Values:
    top = rng.choice([20, 50, 100, 365, 1000])
    prefix = "".join(rng.choices(ascii_uppercase, k=2))
    start, few = rng.randrange(1, 90) * 1000 + 1, rng.randint(2, 7)

    def word() -> str:
        return "".join(rng.choices(ascii_lowercase, k=rng.randint(5, 11)))

    makers = {
        "counter": lambda n: n + 1,
        "rank": lambda n: rows - n,
        "offset": lambda n: start + n,
        "padded": lambda n: f"{start * 100 + n:010d}",
        "years": lambda n: 1950 + n,
        "uuid": lambda _: str(uuid.UUID(int=rng.getrandbits(128))),
        "code": lambda n: f"{prefix}{n:0{len(str(rows))}d}",
        "calendar": lambda n: _FIRST_DAY + timedelta(n),
        "daykey": lambda n: int(f"{_FIRST_DAY + timedelta(n):%Y%m%d}"),
        "token": lambda _: word(),
        "prose": lambda _: " ".join(word() for _ in range(8)),
        "option": lambda _: f"{prefix}-{rng.randrange(few)}",
        "flag": lambda _: rng.random() < 0.3,
        "small": lambda _: rng.randint(few % 2, few),
        "count": lambda _: few % 2 + int(rng.expovariate(1 / few)),
        "number": lambda _: int(rng.triangular(1, top, top * few / 8)),
        "stray": lambda _: rng.randint(1, top * few * 7),
        "group": lambda n: start + n // 3,
        "month": lambda _: rng.randint(1, 12),
        "year": lambda _: rng.randint(1990, 2019),
        "money": lambda _: round(rng.uniform(1, 900), 2),
        "day": lambda _: _FIRST_DAY + timedelta(rng.randrange(1000)),
        "moment": lambda _: datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8)),
    }
    if kind == "gaps":
        return list(accumulate(1 + (rng.random() < 0.08) * rng.randint(1, 3) for _ in range(rows)))
    return [makers[kind](n) for n in range(rows)]


def references(keys: Values, rows: int, twist: str, rng: random.Random) -> Values:
    """Some references are even, some favour a few parents, and some reach only the older ones."""
    if twist == "=":
        return sorted(rng.sample(keys, rows))
    used = keys[: max(2, int(len(keys) * rng.choice([1, 1, 1, 0.9, 0.6])))]
    skew = rng.choice([0, 0, 0.7, 1.2])
    weights = [(rank + 1) ** -skew for rank in range(len(used))]
    if rng.random() < 0.6:
        rng.shuffle(weights)
    drawn = rng.choices(used, weights, k=rows)
    if twist == "!":
        lost = values("uuid", 40, rng) if isinstance(keys[0], str) else range(10**6, 10**6 + 40)
        return [rng.choice(lost) if rng.random() < 0.2 else key for key in drawn]
    return [None if twist == "?" and rng.random() < 0.5 else key for key in drawn]


def _parts(cells: Values) -> list[Values]:
    return list(map(list, zip(*cells, strict=True))) if isinstance(cells[0], tuple) else [cells]


class Database:
    def __init__(self, text: str) -> None:
        heading, *lines = text.strip().splitlines()
        self.name, self._style = heading.split()
        self._rows, self._columns = {}, {}
        for line in lines:
            table, rows, columns = line.split(" ", 2)
            self._rows[table] = int(rows.rstrip(":"))
            self._columns[table] = [Column(*found) for found in _COLUMN.findall(columns)]
        self._drawn = cache(self._draw)

    def write(self, folder: Path) -> None:
        (folder / self.name).mkdir(parents=True, exist_ok=True)
        for table in self._columns:
            pq.write_table(pa.table(self._table(table)), folder / self.name / f"{table}.parquet")
        truth = {
            "primary_keys": {table: self._key(table) for table in self._columns},
            "foreign_keys": [
                {
                    "from": table,
                    "from_columns": column.name.split("+"),
                    "to": column.parent,
                    "to_columns": self._key(column.parent),
                    "inclusion": 1,
                }
                for table, columns in self._columns.items()
                for column in columns
                if column.parent
            ],
            "personal": {},
            "unsure": [],
        }
        (folder / "truth").mkdir(exist_ok=True)
        (folder / "truth" / f"{self.name}.json").write_text(json.dumps(truth))

    def _key(self, table: str) -> list[str]:
        return [name for c in self._columns[table] if c.in_key for name in c.name.split("+")]

    def _table(self, table: str) -> dict[str, Values]:
        """Without the rows that would repeat a composite key."""
        drawn = {}
        for column in self._columns[table]:
            parts = _parts(self._drawn(table, column))
            drawn |= dict(zip(column.name.split("+"), parts, strict=True))
        keys = zip(*(drawn[name] for name in self._key(table)), strict=True)
        kept = {key: row for row, key in enumerate(keys)}.values()
        return {name: [cells[row] for row in kept] for name, cells in drawn.items()}

    def _draw(self, table: str, column: Column) -> Values:
        rng, rows = random.Random(f"{self.name}.{table}.{column.name}"), self._rows[table]
        if column.parent:
            return references(self._key_values(column.parent), rows, column.twist, rng)
        if column.kind != "line":
            return values(column.kind or self._style, rows, rng)
        seen: Counter[Any] = Counter()
        return [seen.update([key]) or seen[key] for key in self._key_values(table, column)]

    def _key_values(self, table: str, without: Column | None = None) -> Values:
        drawn = (self._drawn(table, c) for c in self._columns[table] if c.in_key and c != without)
        parts = [part for cells in drawn for part in _parts(cells)]
        return list(zip(*parts, strict=True)) if len(parts) > 1 else parts[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--schemas", type=Path, default=Path(__file__).with_name("schemas.txt"))
    given = parser.parse_args()
    for schema in given.schemas.read_text().split("\n= ")[1:]:
        Database(schema).write(given.folder)
