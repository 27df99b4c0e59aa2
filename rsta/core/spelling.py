"""When two spellings are one: of a value that names a record, and of a field's name."""

import re
import unicodedata
from functools import lru_cache

from rsta.core.values import Json, compact

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# Variation selectors and fillers: as invisible as format characters, though Unicode files them elsewhere.
_BLANK = re.compile("[\u034f\u1160\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def tidy_key(value: Json) -> str:
    """A key as a person would type it: without padding, invisible characters, wide letters or typographic dashes."""
    text = value if isinstance(value, str) else compact(value)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", "".join(map(_plain, _BLANK.sub("", unicodedata.normalize("NFKD", text)))))
    text = " ".join(text.split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def folded_key(value: Json) -> str:
    """Equal for keys that an upstream may take for one. Signals, items and totals all compare keys by this."""
    return tidy_key(value).casefold()


def _plain(letter: str) -> str:
    category = unicodedata.category(letter)
    if category == "Pd" or letter == "\u2212":
        return "-"
    return "" if category in ("Cc", "Cf") and not letter.isspace() else letter


@lru_cache(maxsize=20_000)
def folded_name(name: str) -> str:
    """Equal for `order_id`, `orderId` and `Order-ID`."""
    return "".join(letter for letter in folded_key(name) if unicodedata.category(letter)[0] in "LMN")
