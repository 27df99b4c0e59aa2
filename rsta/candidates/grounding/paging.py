"""Follows a result that says that there is more: the same call again, with the cursor, page or offset moved on."""

from functools import lru_cache

from rsta.core.state import Step
from rsta.core.text.results import structure_of
from rsta.core.text.words import name_terms
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject

_POINTS_ON = frozenset(name_terms("next continuation end after"))
_POSITIONS = frozenset(name_terms("cursor token page offset marker bookmark after continuation"))
_SIZES = frozenset(name_terms("size per limit max before prev previous url"))
_MORE = frozenset(name_terms("more next"))
_DEEPEST = 3


@lru_cache(maxsize=512)
def next_page(tool: Tool, step: Step) -> tuple[str, JsonObject] | None:
    """The parameter that moves on, and all arguments of the call for the page after this step's."""
    takers = {p.name: _POSITIONS.intersection(name_terms(p.name)) for p in tool.parameters if _is_position(p.name)}
    if tool.effect != "read" or step.failed or not takers:
        return None
    fields = _fields(structure_of(step), _DEEPEST)
    has_more = [value for key, value in fields.items() if type(value) is bool and _MORE.intersection(name_terms(key))]
    if has_more and not any(has_more):
        return None
    for key, value in fields.items():
        words = set(name_terms(key))
        points_on = bool(words & _POINTS_ON and words & _POSITIONS) or key.lower() in ("next", "cursor", "bookmark")
        if points_on and _is_usable(value) and _SIZES.isdisjoint(words):
            name = max(takers, key=lambda name: len(takers[name] & words))
            if (takers[name] & words or len(takers) == 1) and (call := _moved(tool, step, name, value)):
                return call
    return _by_counting(tool, step, list(takers)) if has_more else None


def _by_counting(tool: Tool, step: Step, takers: list[str]) -> tuple[str, JsonObject] | None:
    """For a result that only says that more follows."""
    content = structure_of(step)
    lists = [value for value in content.values() if isinstance(value, list)] if isinstance(content, dict) else []
    entries, given = max(lists, key=len, default=[]), tool.with_defaults(step.parameters)
    for name in takers if entries else ():
        if name == "offset" and isinstance(offset := given.get(name, 0), int):
            return _moved(tool, step, name, offset + len(entries))
        if name == "page" and isinstance(page := given.get(name, 1), int):
            return _moved(tool, step, name, page + 1)
        if name_terms(name)[-1] == "after" and isinstance(entries[-1], dict) and "id" in entries[-1]:
            return _moved(tool, step, name, entries[-1]["id"])
    return None


def _moved(tool: Tool, step: Step, name: str, value: Json) -> tuple[str, JsonObject] | None:
    arguments = step.parameters | {name: value}
    if step.parameters.get(name) == value or tool.problems(arguments):
        return None
    return name, arguments


def _is_position(name: str) -> bool:
    words = name_terms(name)
    # "created_after" is a filter, and "access_token" a secret.
    alone = len(words) == 1 and words[0] != "token"
    qualified = not {"cursor", "page", "next", "start", "continu", "offset"}.isdisjoint(words)
    return not _POSITIONS.isdisjoint(words) and _SIZES.isdisjoint(words) and (alone or qualified)


def _is_usable(value: Json) -> bool:
    if isinstance(value, str):
        return value.lower() not in ("", "null", "none") and "://" not in value
    return type(value) is int and value > 0


def _fields(node: Json, depth: int) -> JsonObject:
    """The plain values around the entries of a page, but not within them."""
    if isinstance(node, list):
        # A text's last lines are read as its last record.
        return _fields(node[-1], depth - 1) if node and depth >= _DEEPEST - 1 else {}
    found: JsonObject = {}
    for key, value in node.items() if isinstance(node, dict) and depth else ():
        found |= _fields(value, depth - 1) if isinstance(value, dict | list) else {key: value}
    return found
