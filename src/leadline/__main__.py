"""Starts the `leadline` command, in a process that is tuned for one short run."""

import gc
import os
import sys
from importlib.util import find_spec


def run() -> None:
    # Imports and findings make many objects and few cycles. Collecting costs a fifth of a rescan.
    gc.set_threshold(1_000_000)
    # A thread that returns from Arrow or NumPy would wait 5 ms for one that runs Python.
    sys.setswitchinterval(0.0002)
    # Arrow's own allocator is no quicker here, and reserves addresses that count against `ulimit`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if not find_spec("dateutil"):  # Arrow would search for it again for each Python value.
        sys.modules["dateutil"] = None  # type: ignore[assignment]
    from leadline.cli.main import main
    from leadline.model.errors import is_debugging

    if not is_debugging():
        # `main` explains every error. Drivers print those that they cannot raise through this.
        sys.excepthook = lambda *_: None
    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
