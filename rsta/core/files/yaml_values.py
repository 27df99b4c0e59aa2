"""YAML as JSON values.

Values are built from the parser's events, so that depth and the growth from aliases are refused as they happen,
and so that only JSON's types can come out.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from rsta.core.errors import ConfigError
from rsta.core.values import MAX_DEPTH, Json, JsonObject, shorten

MAX_ALIAS_GROWTH = 2_000_000
"""Values and characters that aliases may add, beyond ten times the length of the text."""

_WORDS: dict[str, Json] = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
# A leading zero marks a code, such as 007, so it stays text.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})|0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_FLOAT = re.compile(r"[-+]?(?:(?:(?:0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
# Text copied from a web page has no-break spaces, which YAML would take as part of a key or value.
_LAYOUT = re.compile(r"""^[- \u00a0]*+(?:["']?[\w$./-]++["']?:[ \u00a0]+)?""", re.MULTILINE)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_TAGS = {None, "!"} | _TYPED_TAGS | {f"tag:yaml.org,2002:{n}" for n in ("str", "timestamp", "binary", "map", "seq")}
_REMEDIES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values are not allowed": "Check the indentation, and put quotes around a value that holds ': '.",
    "escape": "Use single quotes around text with backslashes, such as a Windows path.",
    "quoted scalar": "Close the quotes.",
    "flow": "Close the bracket, and put commas between its entries.",
}


def parse_yaml(text: str, name: str) -> Json:
    """The one document in the text, by the rules of YAML 1.2; None if it has only comments."""
    if "\u00a0" in text:
        text = _LAYOUT.sub(lambda found: found[0].replace("\u00a0", " "), text)
    try:
        return _Builder(text, name).document()
    except MarkedYAMLError as error:
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        # An open quote is noticed only at the end of the file, far from where it can be mended.
        mark = error.context_mark if "quoted scalar" in cause else error.problem_mark or error.context_mark
        place = f"{name}, line {mark.line + 1}" if mark else name
        remedy = next((fix for sign, fix in _REMEDIES.items() if sign in cause), "Check the indentation and quotes.")
        raise ConfigError(f"{place}: not valid YAML ({shorten(cause, 200)}). {remedy}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(
            f"{name}, line {line}: holds the control character {error.character:#x}. Remove it."
        ) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise ConfigError(f"{name}: not valid YAML ({shorten(str(error), 200)}). Write plain YAML 1.2.") from None


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._name = name
        self._anchors: dict[str, tuple[Json, int]] = {}
        self._size = 0
        self._max_size = MAX_ALIAS_GROWTH + 10 * len(text)

    def document(self) -> Json:
        found = None
        for event in self._events:
            if isinstance(event, events.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found is not None:
                    raise self._error(event, "a second YAML document starts here. Remove the `---`, or split the file.")
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Json:
        if isinstance(event, events.AliasEvent):
            return self._alias(event)
        if event.tag not in _TAGS:
            raise self._error(event, f"the tag {event.tag} is not supported. Remove it, or put the value in quotes.")
        before = self._size
        self._size += 1
        if isinstance(event, events.ScalarEvent):
            self._size += len(event.value)
            value = self._scalar(event)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        elif isinstance(event, events.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = [self._value(inner, depth + 1) for inner in self._children()]
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _alias(self, event: Any) -> Json:
        if event.anchor not in self._anchors:
            raise self._error(
                event,
                f"*{event.anchor} names no anchor that is complete by here. "
                "Define it earlier, or put quotes around text that starts with *.",
            )
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._max_size:
            raise self._error(event, "aliases expand to far more than the file holds. Use fewer nested aliases.")
        return value

    def _scalar(self, event: Any) -> Json:
        text: str = event.value
        if event.tag not in _TYPED_TAGS and (event.style or event.tag):
            return text
        if text in _WORDS:
            return _WORDS[text]
        if _INTEGER.fullmatch(text):
            return int(text, 0)
        if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
            return number
        if _FLOAT.fullmatch(text) or _NOT_FINITE.fullmatch(text):
            raise self._error(event, f"{shorten(text, 40)} is not a finite number. Give a finite one, or quote it.")
        return text

    def _mapping(self, depth: int) -> JsonObject:
        own: JsonObject = {}
        merged: JsonObject = {}
        for event in self._children():
            key = self._value(event, depth)
            if isinstance(event, events.ScalarEvent):
                key = event.value
            elif not isinstance(key, str):
                raise self._error(event, "a key must be plain text. Put quotes around it, or around a {{template}}.")
            value = self._value(next(self._events), depth)
            if key == "<<" and not getattr(event, "style", None):
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(event, "`<<` merges only mappings. Give it an alias of one.")
                    merged = source | merged
            elif key in own:
                raise self._error(event, f"the key {shorten(key, 60)!r} appears twice. Keep one, or join them.")
            else:
                own[key] = value
        return merged | own

    def _error(self, event: Any, problem: str) -> ConfigError:
        return ConfigError(f"{self._name}, line {event.start_mark.line + 1}: {problem}")
