"""Reads the text in pictures with the `tesseract` program, on all cores.

Pixels go to it through one pipe and text comes back through another, so neither touches a disk.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from leadline.model.errors import DatasetError
from leadline.sources.documents.pieces import DAMAGED, Picture, Text, Unread

POORLY_READ = "Not all of the picture could be read as text."
NO_TEXT = "No text could be made out in the picture."
FAILED = "The tesseract program failed on it."
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_PROGRAM = "tesseract"
_PREFERRED = ("eng", "deu", "fra", "spa", "ita", "por", "nld")
_MOST_LANGUAGES = 3
"""Each one slows every page down."""
_ORIENTATION, _NOT_LANGUAGES = "osd", ("osd", "equ")
_AS_IT_LIES, _TURNED_UPRIGHT = "3", "1"
"""Tesseract's modes of page segmentation. The second takes longer."""
_SECONDS_TO_START = 30

OnPage = Callable[[int, int], None]
"""Hears how many pictures have been read, and of how many."""


@dataclass(frozen=True)
class Ocr:
    """How pictures are read."""

    languages: tuple[str, ...] = ()
    seconds: float = 60
    """For each page."""

    def fingerprint(self) -> tuple[str, ...]:
        """Changes when the program or a language is installed."""
        return _installed_languages() if is_installed() else ()

    def read_all(self, pictures: Sequence[Picture]) -> Iterator[list[Text | Unread]]:
        """What each picture says, and why that may not be all, in the same order."""
        return _pool().map(self._rows, pictures)

    def _rows(self, picture: Picture) -> list[Text | Unread]:
        read = _read_once if picture.is_icon else _read
        try:
            text, doubt = read(self, replace(picture, place=""))
        except DatasetError as error:
            text, doubt = "", str(error)
        except subprocess.TimeoutExpired:
            text, doubt = "", f"Reading it took longer than the limit of {self.seconds:g} seconds."
        except Exception:  # Decoders of foreign bytes fail in every way.
            text, doubt = "", DAMAGED
        rows: list[Text | Unread] = [Text(picture.place, text)] if text else []
        return [*rows, *picture.unread(doubt)] if doubt else rows


def is_installed() -> bool:
    return shutil.which(_PROGRAM) is not None


def _read(ocr: Ocr, picture: Picture) -> tuple[str, str]:
    """The text, and a reason to doubt that it is all."""
    from leadline.sources.documents.grey_page import GreyPage

    installed = _installed_languages()
    languages = "+".join(_languages(ocr.languages, installed))
    page = GreyPage(picture.draw(picture.content, picture.page))
    if page.is_blank:
        return "", ""
    deadline = time.monotonic() + ocr.seconds

    def recognised(mode: str) -> str:
        options = ("-l", languages, "--psm", mode, "-c", "tessedit_create_tsv=1")
        return _run(("stdin", "stdout", *options), page.pgm, deadline - time.monotonic())

    best = page.transcript(recognised(_AS_IT_LIES))
    if best.is_garbled and _ORIENTATION in installed and not picture.is_minor:
        turned = page.transcript(recognised(_TURNED_UPRIGHT))
        best = max(best, turned, key=lambda each: each.sure_letters)
    return best.text, "" if best.is_whole else POORLY_READ if best.sure_letters else NO_TEXT


_read_once = lru_cache(maxsize=256)(_read)
"""The same logo ends every message of a mailbox."""


def _languages(asked: Sequence[str], installed: Sequence[str]) -> Sequence[str]:
    usable = [name for name in installed if name not in _NOT_LANGUAGES]
    preferred = dict.fromkeys([*(name for name in _PREFERRED if name in usable), *usable])
    chosen = asked or list(preferred)[:_MOST_LANGUAGES] or _PREFERRED[:1]
    if missing := [name for name in chosen if name not in usable]:
        raise DatasetError(f"The tesseract program lacks its data for the language {missing[0]}.")
    return chosen


@cache
def _installed_languages() -> tuple[str, ...]:
    try:
        listed = _run(["--list-langs"], b"", _SECONDS_TO_START)
    except (DatasetError, subprocess.TimeoutExpired):
        return ()
    return tuple(listed.splitlines()[1:])


def _run(arguments: Sequence[str], given: bytes, seconds: float) -> str:
    # Pages side by side use the cores far better than its own threads do.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            [_PROGRAM, *arguments],
            input=given,
            capture_output=True,
            timeout=seconds,
            env=environment,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        raise DatasetError(FAILED) from None
    return done.stdout.decode(errors="replace")


@cache
def _pool() -> ThreadPoolExecutor:
    """One for all documents, so that those read side by side share the cores."""
    return ThreadPoolExecutor(CORES, "ocr")
