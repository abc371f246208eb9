"""Starts the `leadline` command, in a process that is tuned for one short run."""

import ctypes
import gc
import io
import os
import sys
from importlib.util import find_spec
from types import TracebackType

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def _print_if_raised(kind: type, error: BaseException, trace: TracebackType | None) -> None:
    """psycopg2 prints a second error on a lost connection, beside the one that it raises."""
    if trace:
        sys.__excepthook__(kind, error, trace)


def _tune_malloc() -> None:
    """glibc keeps what a thread has freed for that thread, which can double a scan's memory.

    It also hands large blocks back to the system at once, and then pays for each page again.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, max(len(os.sched_getaffinity(0)) // 2, 1))
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def tune() -> None:
    # Imports and findings make many objects and few cycles. Collecting costs a fifth of a rescan.
    gc.set_threshold(1_000_000)
    # A thread that returns from Arrow or NumPy would wait 5 ms for one that runs Python.
    sys.setswitchinterval(0.0002)
    # Arrow's own allocator is no quicker here, and reserves addresses that count against `ulimit`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _tune_malloc()
    if not find_spec("dateutil"):  # Arrow would search for it again for each Python value.
        sys.modules["dateutil"] = None  # type: ignore[assignment]


def run() -> None:
    tune()
    sys.excepthook = _print_if_raised  # Before Typer is imported, which then falls back on it.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the locale lacks must not stop it.
        sys.stdout.reconfigure(errors="backslashreplace")
    from leadline.cli.main import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
