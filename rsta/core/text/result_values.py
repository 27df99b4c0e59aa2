"""Sums up a result's values by name, alike whether it came as JSON, as a table or as prose."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from rsta.core.text.results import read_structure
from rsta.core.text.words import STOP_WORDS
from rsta.core.values import Json, JsonObject, compact

EVERYTHING = ""
"""The name under which all values stand."""
MOST_TEXT = 8_000
_MOST_VALUES, _DEEPEST, _LARGEST = 2_000, 8, 1e30
# Neither a part of an id, nor of a date, a time or a version.
_NUMBER = r"(?<![\w.,:/#-])(-?(?:\d{1,3}(?:,\d{3})+|\d{1,30})(?:\.\d{1,30})?)(?![\d_]|[-.,:/]\d|[^\W\d]+\d)"
_QUANTITY = re.compile(rf"[$€£¥]? ?{_NUMBER} ?(?:%|[^\W\d]{{1,12}})?")
_IN_PROSE = re.compile(rf"{_NUMBER}(?:%? ?([^\W\d]\w{{0,29}}))?")
_WORDS_BEFORE = re.compile(r"((?:[^\W\d]\w* )*[^\W\d]\w*)(?: ?[:=])? ?[$€£¥]?\Z")


def values_by_name(result: Json) -> dict[str, JsonObject]:
    """For each field, column or word beside a number: `count`, any `text`, and the `min` and `max` of any numbers."""
    return _summed_up(result[:MOST_TEXT], False) if isinstance(result, str) else _summed_up(compact(result), True)


@lru_cache(maxsize=256)
def _summed_up(text: str, is_json: bool) -> dict[str, JsonObject]:
    result = json.loads(text) if is_json else text
    values: dict[str, list[Json]] = defaultdict(list, {EVERYTHING: []})
    for name, value in islice(_named_values(result, EVERYTHING, 0), _MOST_VALUES):
        for under in {name, EVERYTHING}:
            values[under].append(value)
    numbers = {name: [n for value in own if (n := _number(value)) is not None] for name, own in values.items()}
    texts = "\n".join(islice(_texts(result, 0), _MOST_VALUES))[:MOST_TEXT]
    for word, number in _numbers_in_prose(texts):
        numbers.setdefault(word, []).append(number)
    return {name: _summary(values.get(name, []), own) for name, own in numbers.items()}


def _summary(values: list[Json], numbers: list[float]) -> JsonObject:
    summary: JsonObject = {"count": float(len(values) or len(numbers))}
    words = (value for value in values if _number(value) is None)
    if texts := sorted({value if isinstance(value, str) else compact(value) for value in words}):
        summary["text"] = ", ".join(texts)[:MOST_TEXT]
    return summary | ({"min": min(numbers), "max": max(numbers)} if numbers else {})


def _named_values(node: Json, name: str, depth: int) -> Iterator[tuple[str, Json]]:
    if depth > _DEEPEST or node is None:
        return
    if isinstance(node, dict):
        for key in sorted(node):  # CEL hands a map over in any order
            yield from _named_values(node[key], key or name, depth + 1)
    elif isinstance(node, list):
        for element in node:
            yield from _named_values(element, name, depth + 1)
    elif isinstance(node, str) and (not depth or "\n" in node or node.lstrip()[:1] in ("{", "[")):
        found = read_structure(node[:MOST_TEXT]) if node.strip() != "[]" else []
        yield from [(name, node)] if found is None else _named_values(found, name, depth + 1)
    else:
        yield name, node


def _texts(node: Json, depth: int) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list) and depth < _DEEPEST:
        for inner in node if isinstance(node, list) else map(node.get, sorted(node)):
            yield from _texts(inner, depth + 1)


def _number(value: Json) -> float | None:
    """Also from such a text as "37", "$1,200" or "820 ms"."""
    if isinstance(value, str):
        found = _QUANTITY.fullmatch(value.strip())
        return float(found[1].replace(",", "")) if found else None
    return float(value) if type(value) in (int, float) and abs(value) < _LARGEST else None


def _numbers_in_prose(text: str) -> Iterator[tuple[str, float]]:
    """Each number, under the word after it and the last telling word before it, in lower case."""
    for found in islice(_IN_PROSE.finditer(text), _MOST_VALUES):
        number, after = float(found[1].replace(",", "")), (found[2] or "").lower()
        before = _WORDS_BEFORE.search(text, max(0, found.start() - 40), found.start())
        earlier = [word for word in before[1].lower().split() if word not in STOP_WORDS] if before else []
        # "1 error" stands with "3 errors".
        plural = [f"{after}s"] if number == 1 and after and not after.endswith("s") else []
        yield from ((word, number) for word in (*earlier[-1:], after, *plural) if word and word not in STOP_WORDS)
