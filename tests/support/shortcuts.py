"""Costs that a command pays once, and that thousands of tests would each pay again."""

import gc
import os
import sys
from functools import cache
from importlib.metadata import entry_points

import pytest
import sqlalchemy as sa

from leadline.catalog import database
from leadline.pipeline import plugin_library


def pytest_configure():
    gc.set_threshold(100_000)


def pytest_collection_finish():
    """Spares each collection of garbage a walk through every library that the tests import."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """No test cuts the power, and a process that is killed loses nothing that it has written."""
    synchronous = database._sqlite

    def unsynchronised(path, create):
        engine = synchronous(path, create)
        sa.event.listen(engine, "connect", lambda raw, _: raw.execute("pragma synchronous = off"))
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_sqlite", unsynchronised)
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(autouse=True, scope="session")
def entry_points_read_once():
    on_path = cache(lambda _, group: entry_points(group=group))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plugin_library, "entry_points", lambda group: on_path(tuple(sys.path), group))
        yield
