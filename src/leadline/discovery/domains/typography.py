"""Word processors, web pages and phones write spaces, hyphens and digits that only look plain."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Values that hold JSON or HTML may have them as escapes.
_SPACE = (
    r"[\x{a0}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}]"
    r"|\\u(?:00[aA]0|200[0-9aA]|202[fF])|&(?:nbsp|thinsp|#160|#8239|#x[aA]0);"
)
_HYPHEN = r"[\x{2010}-\x{2013}\x{2212}\x{fe63}]|\\u(?:201[0-3]|2212)|&(?:ndash|#8209|#8211);"
_INVISIBLE = r"[\x{ad}\x{200b}-\x{200f}\x{202a}-\x{202e}\x{2060}\x{2066}-\x{2069}\x{feff}]"
_FULL_WIDTH = r"[\x{ff01}-\x{ff5e}]"
_ANY = "|".join((_SPACE, _HYPHEN, _INVISIBLE, _FULL_WIDTH))


def plainly(texts: pa.Array) -> pa.Array:
    """As a keyboard would give them. The same array, if there is nothing to change."""
    if not _may_differ(texts) or not (odd := pc.match_substring_regex(texts, _ANY)).true_count:
        return texts
    plain = texts.filter(odd)
    for pattern, replacement in ((_SPACE, " "), (_HYPHEN, "-"), (_INVISIBLE, "")):
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return pc.replace_with_mask(texts, odd, pc.utf8_normalize(plain, "NFKC"))


def plain_bytes(text: str) -> bytes:
    texts = pa.array([text.encode(errors="replace")], pa.large_string())
    return bytes(plainly(texts)[0].as_buffer())


def _may_differ(texts: pa.Array) -> bool:
    """Many times quicker than the pattern."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return False
    begin, end = np.frombuffer(offsets, np.int64)[[texts.offset, texts.offset + len(texts)]]
    content = np.frombuffer(data, np.uint8)[begin:end]
    return bool(content.max(initial=0) > 0x7F or ord("\\") in content or ord("&") in content)
