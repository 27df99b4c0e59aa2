"""Column names, and single cells from any source as JSON values."""

import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal

from rsta.core.values import MAX_DEPTH, Json, compact

# Besides white space, the invisible characters that web pages and fixed-width exports leave around a value.
_PADDING = "".join(c for c in map(chr, range(0x3001)) if c.isspace()) + "\0\u200b\u200e\u200f\u2060\ufeff"
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXACT_FLOATS = 2**53


class BadCellError(ValueError):
    """The value cannot be JSON. The message continues a sentence that starts with the column's name."""


def column_name(text: str) -> str:
    """Lower case with "_" between words, in any script: `Return Rate` is `return_rate`."""
    lower = unicodedata.normalize("NFKC", text).replace("İ", "I").lower()
    # By category, since \w leaves out the vowel signs of Indic scripts.
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in lower).split())


def trimmed(text: str) -> str | None:
    """None if blank. Unwraps ="007", which exports write to keep a spreadsheet from dropping the zeros."""
    text = text.strip(_PADDING)
    if text[:2] == '="' and text.find('"', 2) == len(text) - 1:
        text = text[2:-1].strip(_PADDING)
    return text or None


def to_cell(value: object) -> Json:
    """Raises BadCellError."""
    if isinstance(value, float | Decimal) and value == value and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"  # As in a text file, so that its row is named.
    plain = _plain(value, MAX_DEPTH - 1)
    return trimmed(plain) if isinstance(plain, str) else plain


def as_text(cell: Json) -> str | None:
    """A cell as text, a whole number without its ".0"."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return compact(cell)


def _plain(value: object, depth: int) -> Json:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise BadCellError("holds half of a surrogate pair; write valid Unicode")
        return value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return _from_decimal(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return value.hex()
    if not isinstance(value, Mapping | list | tuple):
        return _plain(value.tolist(), depth) if hasattr(value, "tolist") else str(value)
    if depth == 0:
        raise BadCellError(f"is nested more than {MAX_DEPTH} levels deep; flatten it")
    if isinstance(value, Mapping):
        return {_plain(str(key), 0): _plain(inner, depth - 1) for key, inner in value.items()}
    return [_plain(inner, depth - 1) for inner in value]


def _from_decimal(value: Decimal) -> int | float | None:
    if not value.is_finite() or math.isinf(value):
        return None
    whole = int(value.as_tuple().exponent) >= 0 or (abs(value) > _EXACT_FLOATS and value == int(value))
    return int(value) if whole else float(value)
