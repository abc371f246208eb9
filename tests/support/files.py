import csv
import io
import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.exceptions import InvalidTag

from leadline.catalog.sealing import unsealed
from leadline.model.encoding import encoded
from leadline.secrets.key import WorkspaceKey


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_csv(path, **columns):
    rows = zip(*columns.values(), strict=True)
    with io.StringIO() as text:
        csv.writer(text).writerows([columns.keys(), *rows])
        return write(path, text.getvalue())


def write_parquet(path, **columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return write(path, sink.getvalue().to_pybytes())


def save_workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def run_sqlite(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"pragma synchronous = off; {script}")
    return path


def configure(**settings):
    """Writes the settings file. A workspace reads it once, when it first needs it."""
    write(Path("leadline.yaml"), json.dumps(settings))


def bytes_under(folder):
    """All that its files hold, and the values that the user's key unseals in its catalogs."""
    return clear_bytes_under(folder) + b"".join(map(_unsealed, folder.rglob("catalog.db")))


def _unsealed(catalog):
    with closing(sqlite3.connect(catalog)) as connection, suppress(ValueError, InvalidTag):
        rows = connection.execute("select body, dataset from source_values").fetchall()
        return "".join(encoded(unsealed(*row, WorkspaceKey.load())) for row in rows).encode()
    return b""


def clear_bytes_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
