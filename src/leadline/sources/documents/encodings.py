"""Which encoding a text is in. chardet decides, and this file chooses what it is shown."""

import codecs
import re

ASCII = "ascii"
_COMMON = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHERS = (
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "mac_roman", "cp850", "cp1140"),
)
"""What spreadsheets and mainframes write. Among all, a few accents would fit some rare one."""
_TELLING = re.compile(rb"[\0-\x08\x80-\xff]")
_CONTROLS = bytes.maketrans(b"\x01\x02\x03\x1a\x1b\x1c\x1d\x1e\x1f\x15", b" " * 9 + b"%")
"""chardet takes text for binary if it has many delimiters, colour codes or EBCDIC line ends. `%` is
EBCDIC's line feed."""
_PADDING = re.compile(rb"(?<=.)(?:\0{4})+", re.DOTALL)
"""Zeros in fours, so that UTF-16 and UTF-32 stay in step."""
_CONTEXT_BYTES = 1024


def detect_encoding(content: bytes) -> str | None:
    """None where it is not text."""
    is_plain = content.isascii() and not _TELLING.search(content, 0, _CONTEXT_BYTES)
    if is_plain or not (first := _TELLING.search(content)):
        return ASCII
    import chardet

    # chardet weighs only the start of what it is given, and the first accent may come late.
    start = max(first.start() - _CONTEXT_BYTES, 0)
    stretch = _PADDING.sub(b"", content[start : start + (128 << 10)]).translate(_CONTROLS)
    # On one or two accented letters, it takes one cp1252 file in ten for something else.
    letters = set(stretch.translate(None, bytes(range(128))))
    candidates = _COMMON + _OTHERS if len(letters) > 2 else _COMMON
    found = chardet.detect(stretch, include_encodings=candidates)["encoding"]
    return found and codecs.lookup(found).name
