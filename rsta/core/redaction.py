"""Masks each value that must stay out of the log. Equal values get equal masks, so calls still compare."""

import hmac
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache

from rsta.core.values import Json, JsonObject, canonical, compact, flaw

MASK = re.compile(r"redacted_[a-p]{20}")
_LETTERS = str.maketrans("0123456789abcdef", "abcdefghijklmnop")
_OWN_KEYS = r"rsta_[\w-]{43}(?![\w-])"
_AFTER_A_NAME = (
    r"(?:[ \t:=#\"']{1,4}(?:is|number|no\.))?[ \t:=#\"']{1,4}((?=[\w.@+-]*[\d@])\w[\w.@+-]*\w(?: \d{2,}\b)*)"
)
"""A code or an address, whose digits may come in groups."""
_AUTHORITY = ("budget", "limits", "permissions")
_SHORTEST_IN_TEXT, _MOST_IN_TEXT = 6, 1_000
_LONGEST_IN_PATTERN = 200
"""A longer value is sought as plain text: a pattern would take its length times that of the text."""


@lru_cache(maxsize=4_096)
def field_name(name: str) -> str:
    """`cardNumber`, `card-number` and `CARD_NUMBER` are one field."""
    return re.sub(r"[\W_]", "", name).lower()


def _any_of(texts: Iterable[str], pattern: str = "{}") -> list[re.Pattern[str]]:
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    return [re.compile(pattern.format("|".join(map(re.escape, longest_first))))] if longest_first else []


class Redactor:
    """Knows which values must stay out of the log, and makes the `Masks` that hide them."""

    def __init__(
        self,
        fields: Iterable[str] = (),
        patterns: Iterable[str] = (),
        secrets: Iterable[str] = (),
        key: str = "",
        read_by_rules: Iterable[str] = (),
    ) -> None:
        """`read_by_rules` are the names that rules, signals and totals use."""
        self.decides_by = frozenset([*_AUTHORITY, *read_by_rules])
        self.fields, self.key = frozenset(map(field_name, fields)), key.encode()
        self.secrets = [*_any_of(secrets), re.compile(_OWN_KEYS)]
        self.patterns = list(map(re.compile, patterns))
        names = "|".join(r"[\W_]?".join(map(re.escape, name)) for name in sorted(self.fields) if name)
        self.labelled = re.compile(rf"(?<![^\W_])(?:{names}){_AFTER_A_NAME}", re.IGNORECASE)

    def masks(self) -> "Masks":
        return Masks(self)


class Masks:
    """Hides values, and puts them back.

    For one request. It can put back the values that it has seen itself, and no others.
    """

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._values: dict[str, Json] = {}
        self._of_fields: set[str] = set()
        self._long_values: set[str] = set()

    def hide(self, value: Json, *, patterns: bool = True, fields: bool = True) -> Json:
        """A field's value is also hidden where a text repeats it, or gives it after the field's name."""
        if not fields and self._redactor.fields:
            return self._without_fields().hide(value, patterns=patterns)
        redactor, wanted = self._redactor, self._redactor.patterns if patterns else []
        if not redactor.fields and not wanted:
            text = compact(value)
            if not any(secret.search(text) for secret in redactor.secrets):
                return value
        if flaw(value) and isinstance(value, list):  # a bad item is set aside later, and must not stop the others
            return [one if flaw(one) else self.hide(one, patterns=patterns) for one in value]
        for text in self._field_texts(value) if redactor.fields else ():
            if len(self._of_fields) + len(self._long_values) < _MOST_IN_TEXT:
                (self._long_values if len(text) > _LONGEST_IN_PATTERN else self._of_fields).add(text)
        return self._hidden(value, [*redactor.secrets, *_any_of(self._of_fields, r"(?<!\w)(?:{})(?!\w)"), *wanted])

    def _without_fields(self) -> "Masks":
        redactor = copy(self._redactor)
        redactor.fields = frozenset()
        masks = Masks(redactor)
        masks._values = self._values
        return masks

    def hide_principal(self, principal: JsonObject) -> JsonObject:
        """Authority and erasure go by the id. No pattern applies to what rules read, or a mask would open the rule."""
        masks = self._redactor.masks()
        hidden: JsonObject = {}
        for name, value in masks.hide(principal, patterns=False).items():
            hidden |= {name: value} if name in self._redactor.decides_by else masks.hide({name: value}, fields=False)
        return {name: principal[name] if name == "id" else value for name, value in hidden.items()}

    def restore(self, value: Json) -> Json:
        if not self._values:
            return value
        if isinstance(value, dict):
            return {self._restored_text(key): self.restore(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.restore, value))
        return self._values.get(value, self._restored_text(value)) if isinstance(value, str) else value

    def _restored_text(self, text: str) -> str:
        return MASK.sub(lambda mask: _as_text(self._values.get(mask[0], mask[0])), text)

    def _is_field(self, name: str, value: Json) -> bool:
        return value not in (None, "") and field_name(name) in self._redactor.fields

    def _field_texts(self, value: Json) -> Iterator[str]:
        if isinstance(value, str) and (value := _parsed(text := value)) is None:
            named = self._redactor.labelled.findall(text)
            yield from (one for one in named if len(one) >= _SHORTEST_IN_TEXT and not MASK.search(one))
        for name, inner in (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        ):
            if not (isinstance(name, str) and self._is_field(name, inner)):
                yield from self._field_texts(inner)
            elif (
                isinstance(inner, str | int) and len(text := str(inner)) >= _SHORTEST_IN_TEXT and not MASK.search(text)
            ):
                yield text

    def _hidden(self, value: Json, patterns: list[re.Pattern[str]]) -> Json:
        if isinstance(value, dict):
            return {
                self._hidden_text(key, patterns): (
                    self._mask(inner) if self._is_field(key, inner) else self._hidden(inner, patterns)
                )
                for key, inner in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._hidden(inner, patterns) for inner in value]
        if type(value) is int:
            return self._mask(value) if any(pattern.fullmatch(str(value)) for pattern in patterns) else value
        if not isinstance(value, str):
            return value
        if (parsed := _parsed(value)) is None:
            return self._hidden_text(value, patterns)
        return value if (hidden := self._hidden(parsed, patterns)) == parsed else compact(hidden)

    def _hidden_text(self, text: str, patterns: list[re.Pattern[str]]) -> str:
        if self._long_values and len(text) > _LONGEST_IN_PATTERN:
            for value in sorted(self._long_values, key=lambda value: (-len(value), value)):
                text = text.replace(value, self._mask(value)) if value in text else text
        for pattern in patterns:
            if "redacted_" not in text and not pattern.search(text):
                continue
            # Masks are at the odd places, and a later pattern must leave them whole.
            parts = re.split(f"({MASK.pattern})", text)
            parts[::2] = (pattern.sub(lambda found: found[0] and self._mask(found[0]), part) for part in parts[::2])
            text = "".join(parts)
        return text

    def _mask(self, value: Json) -> str:
        if isinstance(value, str) and MASK.fullmatch(value):
            return value
        signed = hmac.digest(self._redactor.key, canonical(value).encode("utf-8", "replace"), "sha256")
        mask = f"redacted_{signed.hex()[:20].translate(_LETTERS)}"
        self._values[mask] = value
        return mask


def has_mask(value: Json) -> bool:
    """Whether a mask stands anywhere in a value."""
    return bool(MASK.search(compact(value)))


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else compact(value)


def _parsed(text: str) -> Json:
    """Arguments and results often come as JSON text. None for any other."""
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return None if flaw(parsed := json.loads(text)) else parsed
    return None
