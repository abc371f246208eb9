"""The number formats that make a cell's number a code: a postcode, a phone number or an id."""

import re

_CODE_FORMAT = re.compile(r"00+|[0#() /-]*[0#)][ /-]+[0#]*(?:00|####)")
_MEASURE_FORMAT = re.compile(r"#+(?: [#0]{3})+|.*#/.*")
"""Groups of thousands, and fractions."""
_CONDITION = re.compile(r'\[[^\]]*\]|[\\"]')
_SHOWN_CODE = re.compile(r"0\d[\d -]*|\(?\d+\)?[\d ]*-[\d-]*\d")


def code_format(number_format: str) -> str:
    """Nothing if it is no code's. Of a phone number's two sections, the later has all digits."""
    sections = number_format.split(";")
    bare = _CONDITION.sub("", sections[-1] if sections[0].startswith("[<") else sections[0])
    return bare if _CODE_FORMAT.fullmatch(bare) and not _MEASURE_FORMAT.fullmatch(bare) else ""


def format_of_shown(text: str) -> str:
    """As `code_format`, from what a cell shows."""
    return re.sub(r"\d", "0", text) if _SHOWN_CODE.fullmatch(text) else ""


def shown(number: int, code: str) -> str:
    """A whole number as a code's format shows it.

    >>> shown(2035, "00000"), shown(19091234, "000-00-0000")
    ('02035', '019-09-1234')
    """
    digits, signs = list(str(number)), []
    for sign in reversed(code):
        signs.append(sign if sign not in "0#" else digits.pop() if digits else sign.strip("#"))
    return "".join([*digits, *reversed(signs)]).removeprefix("()").lstrip(" -/")
