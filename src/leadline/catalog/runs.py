"""The record of scans. A running one reports here, and looks here to see if it is cancelled."""

import time
from dataclasses import replace

import msgspec
import sqlalchemy as sa

from leadline.catalog.database import Database
from leadline.catalog.tables import latest_version, runs
from leadline.model.encoding import decoded
from leadline.model.errors import NotFoundError
from leadline.model.runs import Run, RunState

_KEPT = 1000
_SILENT_SECONDS = 180
"""A run reports every second, but may wait for another writer for two minutes."""


class RunLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, run: Run) -> Run:
        with self._database.writing() as connection:
            number = (connection.scalar(sa.select(sa.func.max(runs.c.number))) or 0) + 1
            run = replace(run, number=number, from_version=latest_version(connection))
            connection.execute(runs.insert().values(number=number, cancel=False, **_report(run)))
            connection.execute(runs.delete().where(runs.c.number <= number - _KEPT))
        return run

    def report(self, run: Run) -> bool:
        """Returns whether someone has asked to cancel it."""
        this = runs.c.number == run.number
        with self._database.writing() as connection:
            connection.execute(runs.update().where(this).values(**_report(run)))
            return bool(connection.scalar(sa.select(runs.c.cancel).where(this)))

    def latest(self, limit: int = 20) -> list[Run]:
        """The newest first."""
        query = runs.select().order_by(runs.c.number.desc()).limit(limit)
        with self._database.reading() as connection:
            return [_read(row.body, row.seen_at) for row in connection.execute(query)]

    def get(self, number: int) -> Run:
        with self._database.reading() as connection:
            row = connection.execute(runs.select().where(runs.c.number == number)).first()
        if row is None:
            raise NotFoundError(f"There is no run {number}. `leadline runs` lists them.")
        return _read(row.body, row.seen_at)

    def cancel(self, number: int) -> None:
        """Asks a scan to stop, in whichever process it runs."""
        if (state := self.get(number).state) is not RunState.RUNNING:
            raise NotFoundError(f"Run {number} is not running: its state is {state}.")
        with self._database.writing() as connection:
            connection.execute(runs.update().where(runs.c.number == number).values(cancel=True))


def _report(run: Run) -> dict[str, object]:
    return {"body": msgspec.json.encode(run).decode(), "seen_at": int(time.time())}


def _read(body: str, seen_at: int) -> Run:
    run = decoded(body, Run)
    is_dead = run.state is RunState.RUNNING and time.time() - seen_at > _SILENT_SECONDS
    return replace(run, state=RunState.KILLED) if is_dead else run
