"""The values that a column of SQL literals stands for."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leadline.arrays.number_text import byte_at
from leadline.arrays.utf8 import bytes_of
from leadline.sources.files.dumps.cells import Cells, Notation, changed_where_found
from leadline.sources.files.dumps.syntax import NUMBER, SqlSyntax
from leadline.sources.files.dumps.tokens import (
    SqlToken,
    UnreadableError,
    parted,
    tokenize,
    without_escapes,
)

_NULLS = pa.array([b"NULL", b"null"])
_CAST = r"^CAST\((N?'[^']*'|[-\d.]+) AS \w+(\([\d, ]+\))?\)$"
_POSTGRESQL_CAST = r"""^('[^']*')::[\w."]+$"""
_TYPED_TEXTS = ("DATE", "TIME", "TIMESTAMP", "INTERVAL", "UUID", "JSON", "JSONB")
_UNICODE_ESCAPE = re.compile(rb"\\(?:u?([\da-fA-F]{4})|\\)")
_QUOTE = ord("'")

Value = tuple[Notation, bytes | None]


def literal_cells(literals: pa.BinaryArray, syntax: SqlSyntax) -> Cells:
    """Most columns hold only numbers or only texts, beside nulls, and that is quick to see."""
    literals = _without_casts(_trimmed(literals), syntax)
    may_be_null = (byte_at(literals.view(pa.string()), -1) | 0x20 == ord("l")).any()
    if may_be_null and (is_null := pc.is_in(literals, _NULLS)).true_count:
        literals = pc.if_else(is_null, None, literals)
    if _are_numbers(filled := literals.drop_null()):
        return Cells.of(literals, Notation.NUMBER if len(filled) else Notation.TEXT)
    if _are_texts(filled):
        return Cells.of(_unquoted(literals, syntax), Notation.TEXT)
    return _mixed_cells(literals, syntax)


def _ends(literals: pa.BinaryArray) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    text = literals.view(pa.string())
    return byte_at(text, 0), byte_at(text, -1)


def _trimmed(literals: pa.BinaryArray) -> pa.BinaryArray:
    if not any(((signs > 0) & (signs <= ord(" "))).any() for signs in _ends(literals)):
        return literals
    return pc.ascii_trim_whitespace(literals.view(pa.string())).view(pa.binary())


def _without_casts(literals: pa.BinaryArray, syntax: SqlSyntax) -> pa.BinaryArray:
    """The column's own type decides. SQL Server casts every date, and DBeaver every UUID."""
    if syntax.has_batches and pc.starts_with(literals, "CAST(").true_count:
        return pc.replace_substring_regex(literals, _CAST, r"\1", max_replacements=1)
    if syntax.is_postgresql and b"'::" in bytes_of(literals)[0].tobytes():
        return pc.replace_substring_regex(literals, _POSTGRESQL_CAST, r"\1", max_replacements=1)
    return literals


def _are_numbers(literals: pa.BinaryArray) -> bool:
    text = literals.view(pa.string())
    if (byte_at(text, 0) - ord("-") > ord("9") - ord("-")).any():
        return False
    try:
        text.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _are_texts(literals: pa.BinaryArray) -> bool:
    """Texts with no quote inside."""
    first, last = _ends(literals)
    opening = np.where(first == ord("N"), byte_at(literals.view(pa.string()), 1), first)
    quotes = np.count_nonzero(bytes_of(literals)[0] == _QUOTE)
    return quotes == 2 * len(literals) and bool(((opening == _QUOTE) & (last == _QUOTE)).all())


def _mixed_cells(literals: pa.BinaryArray, syntax: SqlSyntax) -> Cells:
    """Numbers and texts are read in bulk, and only the rest one by one."""
    is_number = pc.match_substring_regex(literals, f"^-?{NUMBER}$").fill_null(False)
    kinds = is_number.to_numpy(zero_copy_only=False).astype(np.int8) * np.int8(Notation.NUMBER)
    inside = r"[^'\\]|\\.|''" if syntax.backslashes else "[^']|''"
    is_text = pc.match_substring_regex(literals, f"(?s)^(N|_binary )?'({inside})*'$")
    values = pc.if_else(is_number, literals, _unquoted(pc.if_else(is_text, literals, None), syntax))
    is_other = pc.and_(values.is_null(), literals.is_valid())
    if is_other.true_count:
        coded = literals.filter(is_other).dictionary_encode()
        own, found = zip(*(evaluate(v, syntax) for v in coded.dictionary.to_pylist()), strict=True)
        kinds[is_other.to_numpy(zero_copy_only=False)] = np.array(own)[coded.indices.to_numpy()]
        others = pa.array(found, pa.binary()).take(coded.indices)
        values = pc.replace_with_mask(values, is_other, others)
    return Cells(values, kinds)


def _unquoted(texts: pa.BinaryArray, syntax: SqlSyntax) -> pa.BinaryArray:
    if (byte_at(texts.view(pa.string()), 0) > _QUOTE).any():
        texts = pc.ascii_ltrim(texts.view(pa.string()), "N_binary ").view(pa.binary())
    inside = pc.binary_slice(texts, 1, -1)
    if syntax.backslashes:
        return changed_where_found(inside, "\\'", lambda text: without_escapes(text, syntax))
    return changed_where_found(inside, "'", lambda text: text.replace(b"''", b"'"))


def evaluate(literal: bytes, syntax: SqlSyntax) -> Value:
    """It knows the few functions by which dumps spell a constant."""
    try:
        return _constant(tokenize(literal, syntax))
    except (UnreadableError, ValueError, OverflowError):
        return Notation.EXPRESSION, literal


def _constant(tokens: Sequence[SqlToken]) -> Value:
    if [token.source for token in tokens[1:][-2:]] == [b"+", b"0"]:  # Adminer's bits end so.
        return _constant(tokens[:-2])
    if len(terms := parted(tokens, "||", "+")) > 1:
        return Notation.TEXT, b"".join(map(_text, terms))
    match next(iter(parted(tokens, "::")), []):
        case [SqlToken(kind="text") as text]:
            return _prefixed(text)
        case [SqlToken(kind="word") as word]:
            return _keyword(word)
        case [SqlToken(kind="group", items=items)]:
            return _constant(items)
        case [*signs, SqlToken(kind="number", source=digits)] if _is_sign(signs):
            return Notation.NUMBER, b"-" * (bool(signs) and signs[0].word == "-") + digits
        case [SqlToken(word=word), SqlToken(kind="text", value=value)] if word in _TYPED_TEXTS:
            return Notation.TEXT, value
        case [SqlToken(word=word), SqlToken(kind="word") as digits] if word.startswith("_"):
            return _keyword(digits)
        case [SqlToken(word=name), SqlToken(kind="group", items=items)]:
            return _call(name, parted(items, ",", "AS"))
    raise UnreadableError


def _is_sign(tokens: Sequence[SqlToken]) -> bool:
    return [token.word for token in tokens] in ([], ["-"], ["+"])


def _prefixed(text: SqlToken) -> Value:
    prefix = text.source[:2].lower()
    if prefix == b"x'":
        return Notation.BYTES, bytes.fromhex(text.text)
    return Notation.BITS if prefix == b"b'" else Notation.TEXT, text.value


def _keyword(token: SqlToken) -> Value:
    if token.word.startswith("0X"):
        digits = token.word[2:]
        return Notation.BYTES, bytes.fromhex(digits.zfill(len(digits) + len(digits) % 2))
    if token.word == "NULL":
        return Notation.TEXT, None
    return Notation.BOOLEAN, b"%d" % ["FALSE", "TRUE"].index(token.word)


def _call(name: str, arguments: list[list[SqlToken]]) -> Value:
    match name, arguments:
        case ("CAST", [value, *_]) | ("CONVERT", [value, [SqlToken(word="UNSIGNED")]]):
            return _constant(value)
        case "CONV", [bits, [SqlToken(source=b"2")], [SqlToken(source=b"10")]]:
            return Notation.BITS, _text(bits)
        case "REPLACE", [text, old, new]:
            return Notation.TEXT, _text(text).replace(_text(old), _text(new))
        case "CHAR" | "NCHAR" | "CHR", [[SqlToken(kind="number", source=code)]]:
            return Notation.TEXT, chr(int(code)).encode()
        case "UNISTR", [text]:
            return Notation.TEXT, _UNICODE_ESCAPE.sub(_character, _text(text))
        case ("UNHEX", [text]) | ("DECODE", [text, [SqlToken(value=b"hex")]]):
            return Notation.BYTES, bytes.fromhex(_text(text).decode())
    raise UnreadableError


def _text(tokens: Sequence[SqlToken]) -> bytes:
    kind, value = _constant(tokens)
    if kind is not Notation.TEXT or value is None:
        raise UnreadableError
    return value


def _character(escape: re.Match[bytes]) -> bytes:
    return chr(int(escape[1], 16)).encode() if escape[1] else b"\\"
