"""Which encoding a text is in."""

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
_CONTEXT_BYTES = 1024


def detect_encoding(content: bytes) -> str | None:
    """By its first stretch that is not ASCII. None where it is not text."""
    is_plain = content.isascii() and not _TELLING.search(content, 0, _CONTEXT_BYTES)
    if is_plain or not (first := _TELLING.search(content)):
        return ASCII
    import chardet

    start = max(first.start() - _CONTEXT_BYTES, 0)
    stretch = content[start : start + (128 << 10)]
    # One or two accented letters are no evidence against the commonest code page.
    letters = set(stretch.translate(None, bytes(range(128))))
    candidates = _COMMON + _OTHERS if len(letters) > 2 else _COMMON
    found = chardet.detect(stretch, include_encodings=candidates)["encoding"]
    return codecs.lookup(found).name if found else "utf-8" if start else None
