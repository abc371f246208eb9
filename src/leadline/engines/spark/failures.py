"""Brings an executor's error to the driver. Spark logs errors, so they must hold no data value."""

import re
import secrets
import traceback
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager

from leadline.engines.spark.parcels import pack, unpack
from leadline.model.errors import (
    DatasetError,
    LeadlineError,
    SettingsError,
    is_debugging,
    safe_message,
)

SEAL = secrets.token_hex(8)
"""The driver's marks the errors that it may unpickle, which a file's name could else imitate."""
_CARRIED = re.compile(rf"<{SEAL}:([\w+/=]+)>")
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_CAUSES = {
    "PYTHON_VERSION_MISMATCH": "its executors run another version of Python. Use the same on both",
    "OutOfMemoryError": "it ran out of memory. Give it more, or sample the dataset",
    "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND": "an executor was lost with its rows. Run it again",
}


class TaskError(Exception):
    """Fails a task, so that Spark tries it again. Its text carries our own error."""

    def __init__(self, error: LeadlineError, seal: str) -> None:
        super().__init__(f"{error} <{seal}:{b64encode(pack(error)).decode()}>")


def presentable(error: Exception) -> LeadlineError:
    """The error in our own words, with where it arose as a note."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _not_installed(error.name)
    ours = error if isinstance(error, LeadlineError) else DatasetError(safe_message(error))
    places = traceback.extract_tb(error.__traceback__)[-3:]
    ours.add_note("On an executor: " + ", ".join(f"{p.filename}:{p.lineno}" for p in places))
    return ours


@contextmanager
def explained() -> Iterator[None]:
    """For calls into Spark, whose own messages quote plans and values."""
    try:
        yield
    except LeadlineError:
        raise
    except Exception as error:
        raise _from_spark(error) from (error if is_debugging() else None)


def _from_spark(error: Exception) -> LeadlineError:
    text = str(error)
    if carried := _CARRIED.search(text):
        ours: LeadlineError = unpack(b64decode(carried[1]))
        return ours
    if missing := _MISSING_MODULE.search(text):
        return _not_installed(missing[1])
    unknown = f"it raised {type(error).__name__}. See its log, or set LEADLINE_DEBUG=1"
    cause = next((cause for sign, cause in _CAUSES.items() if sign in text), unknown)
    return DatasetError(f"Spark could not finish a job: {cause}.")


def _not_installed(module: str) -> LeadlineError:
    return SettingsError(
        f"Spark's executors lack the Python module {module}: "
        "install Leadline there, with the same version and extras as here."
    )
