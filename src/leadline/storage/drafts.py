"""Replaces a file on a disk in one step. The settings use it too, so it imports no Arrow."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. That takes the file's place and mode, unless the block fails."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".leadline-edit-") as folder:
        yield (draft := Path(folder, path.name))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
