"""Prepares a picture for OCR, and judges whether what came back accounts for all that is on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

_ENLARGED_BELOW, _LONGEST_SIDE = 1400, 5000
"""Pixels. The letters of a screenshot are too small for Tesseract, and huge ones only slow it."""
_COARSER = 2
"""Marks are looked for at a lower resolution, which evens out a scanner's grain."""
_FAINTEST = 16
"""Shades of grey, of 256. Less is the paper's own unevenness."""
_SURE = 60
"""Tesseract's confidence in a word, of 100."""
_MOST_UNSURE = 0.1
"""The share of the letters that may be in doubt on a page that counts as read."""
_MOST_UNREAD = 0.15
"""The share of its marks that may lie outside the words that were read."""


class _Word(NamedTuple):
    line: tuple[str, ...]
    box: tuple[int, ...]
    """Left, top, width and height."""
    is_sure: bool
    text: str


@dataclass(frozen=True)
class Transcript:
    text: str
    sure_letters: int
    unsure_letters: int
    unread_marks: float
    """The share of the picture's marks that lie in no word that is sure, as handwriting does."""

    @property
    def is_garbled(self) -> bool:
        """As text is that lies on its side or its head."""
        return self.unsure_letters > self.sure_letters

    @property
    def is_whole(self) -> bool:
        is_sure = self.unsure_letters < _MOST_UNSURE * (self.sure_letters + self.unsure_letters)
        return is_sure and self.unread_marks <= _MOST_UNREAD


class GreyPage:
    """A picture in shades of grey, at a size that suits OCR."""

    def __init__(self, picture: Image.Image) -> None:
        grey, side = _grey(picture), max(picture.size)
        scale = 2 if side < _ENLARGED_BELOW else min(_LONGEST_SIDE / min(picture.size), 1)
        self._image = grey if scale == 1 else ImageOps.scale(grey, scale)
        self._shades = np.asarray(self._image.reduce(_COARSER), np.int16)

    @property
    def is_blank(self) -> bool:
        return bool(np.ptp(self._shades) < _FAINTEST)

    @cached_property
    def pgm(self) -> bytes:
        return b"P5 %d %d 255\n" % self._image.size + self._image.tobytes()

    def transcript(self, tsv: str) -> Transcript:
        """From Tesseract's table of words."""
        rows = (line.split("\t") for line in tsv.splitlines()[1:])
        words = [
            _Word(tuple(row[2:5]), tuple(map(int, row[6:10])), float(row[10]) >= _SURE, row[11])
            for row in rows
            if len(row) > 11 and row[11].strip()
        ]
        lines = (" ".join(w.text for w in line) for _, line in groupby(words, lambda w: w.line))
        # It takes the room around an @ for a space.
        text = "\n".join(lines).replace(" @", "@").replace("@ ", "@")
        sure = [word for word in words if word.is_sure]
        letters, sure_letters = (sum(len(word.text) for word in each) for each in (words, sure))
        return Transcript(text, sure_letters, letters - sure_letters, self._share_outside(sure))

    def _share_outside(self, words: list[_Word]) -> float:
        marks = self._marks()
        everywhere = int(np.count_nonzero(marks))
        for word in words:
            left, top, width, height = (pixels // _COARSER for pixels in word.box)
            marks[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2] = False
        return float(np.count_nonzero(marks) / max(everywhere, 1))

    def _marks(self) -> npt.NDArray[np.bool_]:
        """Where the shade changes both across and down: at writing, but not at rules or fills."""
        shades, step = self._shades, max(np.ptp(self._shades) // 8, _FAINTEST // 2)
        across, down = (np.abs(np.diff(shades, axis=axis)) > step for axis in (1, 0))
        marks: npt.NDArray[np.bool_] = across[:-1] & down[:, :-1]
        return marks


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Deeper than 8 bits, which a conversion would clip.
        shades = np.asarray(picture, np.float32)
        return Image.fromarray(((shades - shades.min()) * 255 / (np.ptp(shades) or 1)).astype("u1"))
    if not picture.has_transparency_data:
        return picture.convert("L")
    # What is drawn on nothing goes on a ground against which it shows.
    shade, opacity = picture.convert("RGBA").convert("LA").split()
    drawn = np.asarray(shade)[np.asarray(opacity) > 0]
    ground = Image.new("L", picture.size, 0 if drawn.min(initial=255) > 127 else 255)
    return Image.composite(shade, ground, opacity)
