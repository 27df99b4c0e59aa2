"""Finds a named field, at any depth, in a call's arguments and result."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from pydantic_core import from_json

from rsta.core.values import MAX_DEPTH, Json, JsonObject
from rsta.sources.tables.cells import as_text, column_name

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ROOTS = ("args", "result")
_PADDING_ZEROS = re.compile(r"^0+(?=\d)")


@lru_cache(maxsize=1 << 14)
def plain_name(name: str) -> str:
    """The same for `refund_id`, `refundId`, `Refund ID` and `refund.id`."""
    return column_name(name).replace("_", "")


def loosely(value: str) -> str:
    """Without what spreadsheets and people change in an id: its letter case and leading zeros."""
    return _PADDING_ZEROS.sub("", value.casefold())


class Field:
    """The field by which reports are joined to calls.

    A name, or the end of a dotted path that starts at `args` or `result`. Lists have no place in a path.
    """

    def __init__(self, path: str) -> None:
        self._name = plain_name(path)
        self._words = [word for word in map(str.lower, _WORDS.findall(path)) if word not in _ROOTS]
        self._has_ascii_name = path.isascii()

    def may_be_in(self, stored: str) -> bool:
        """Rules out most calls by their text, which is far quicker than walking them."""
        if not self._has_ascii_name:
            return True
        text = stored.lower().replace("_", "").replace("-", "").replace(" ", "")
        return all(word in text for word in self._words)

    def values(self, parameters: JsonObject, result: Json) -> set[str]:
        return {*self._within(parameters, ("args",)), *self._within(result, ("result",))}

    def _within(self, value: Json, path: tuple[str, ...], depth: int = 0) -> Iterator[str]:
        if depth > 2 * MAX_DEPTH or value is None:
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from self._within(inner, (*path, plain_name(key)), depth + 1)
        elif isinstance(value, list):
            for inner in value:
                yield from self._within(inner, path, depth + 1)
        elif isinstance(value, str) and (embedded := _embedded(value)) is not None:
            yield from self._within(embedded, path, depth + 1)
        elif self._name.endswith(path[-1]) and any("".join(path[at:]) == self._name for at in range(len(path))):
            yield (as_text(value) or "").strip()


def _embedded(text: str) -> Json:
    """The JSON in a text, which may have words or a code fence around it."""
    for opening, closing in ("[]", "{}") if text.lstrip().startswith("[") else ("{}", "[]"):
        start, end = text.find(opening), text.rfind(closing)
        # An id such as A[1] is no list.
        if 0 <= start < end and (start == 0 or '"' in text[start:end]):
            with suppress(ValueError):
                # Partial, since the gateway cuts a long result short and a text may hold several values.
                return from_json(text[start:], allow_partial=True)
    return None
