"""Builds a nested value, such as an amount with its currency or a list of order lines, from its grounded parts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from math import prod

from rsta.candidates.grounding.corrections import Choice, Ranked
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.options import Option
from rsta.candidates.grounding.slots import Role, Slot, slots_of
from rsta.candidates.grounding.spans import Form
from rsta.core.text.words import spoken
from rsta.core.tools import Parameter, Tool
from rsta.core.values import Json, JsonObject, shorten

_NAMED_BY_THEIR_WHOLE = ("value", "id", "name")
_LIKELY = 0.5
_NUMBERS = (Role.NUMBER, Role.MONEY)


@lru_cache(maxsize=20_000)
def inner_tools(tool: Tool) -> dict[Slot, Tool]:
    """For each required object of plain parts, a tool that takes these parts, to be grounded like any other."""
    found = {}
    for slot, _, _ in slots_of(tool):
        whole = slot.parameter
        parts = [part for part in whole.parts if part.required] or whole.parts
        if whole.required and parts and not any(part.required and part.type in ("object", "array") for part in parts):
            found[slot] = replace(tool, parameters=tuple(_as_parameter(whole, part) for part in whole.parts))
    return found


def _as_parameter(whole: Parameter, part: Parameter) -> Parameter:
    name = f"{whole.name}_{part.name}" if part.name in _NAMED_BY_THEIR_WHOLE else part.name
    return replace(part, name=name, description=f"{part.description} {spoken(whole.name)}".strip())


def part_names(whole: Parameter, inner: Tool) -> dict[str, str]:
    """By the inner tool's name for each part, its key in the nested value."""
    return {own.name: part.name for own, part in zip(inner.parameters, whole.parts, strict=True)}


def assembled(whole: Parameter, inner: Tool, ranked: Ranked, best: Ranked) -> Choice | None:
    """`best` holds the likeliest value of each part that has one. A value that lacks a required part has no chance."""
    if not best:
        return None
    keys = part_names(whole, inner)
    rows = list(_lines(ranked, best)) if whole.type == "array" else []
    rows = rows or [{slot: choices[0] for slot, choices in best.items()}]
    records = [{keys[slot.parameter.name]: choice.option.offer.value for slot, choice in row.items()} for row in rows]
    defaults = {part.name: _only_value(part) for part in whole.parts if part.required and _only_value(part) is not None}
    records = [defaults | record for record in records]
    complete = all(part.name in records[0] for part in whole.parts if part.required)
    chance = complete * min(prod(choice.chance for choice in row.values()) ** 0.5 for row in rows)
    value: Json = records if whole.type == "array" else records[0]
    first = next(iter(rows[0].values())).option
    label = shorten(", ".join(choice.option.offer.label for choice in rows[0].values()), 60)
    offer = first.offer._replace(value=value, identity=identity(value), form=Form.STRUCTURE, label=label)
    return Choice(chance, Option(offer, said_ago=first.said_ago, seen_ago=first.seen_ago, used=first.used))


def _only_value(part: Parameter) -> Json:
    return part.choices[0] if len(part.choices) == 1 else part.default


def _lines(ranked: Ranked, best: Ranked) -> Iterator[dict[Slot, Choice]]:
    """For "2 of A-1 and 5 of B-2": the things and the numbers pair up in the order in which they were said."""
    said = {
        slot: sorted((c for c in ranked[slot] if c.chance >= _LIKELY and c.option.said), key=_place) for slot in best
    }
    count = max((len(choices) for slot, choices in said.items() if slot.role not in _NUMBERS), default=0)
    for at in range(count if count > 1 else 0):
        # A part that was not said once for each line may belong to any of them.
        yield {
            slot: choices[at] if len(choices) == count else Choice(0.0, best[slot][0].option)
            for slot, choices in said.items()
        }


def _place(choice: Choice) -> int:
    return choice.option.said.start if choice.option.said else 0


def schema_of(parameter: Parameter) -> JsonObject:
    """The outline of its JSON Schema, which is short enough for a slate."""
    element: JsonObject = {}
    if (kind := parameter.element_type or parameter.type) != "any":
        element["type"] = kind
    if parameter.choices:
        element["enum"] = list(parameter.choices[:20])
    if parameter.parts:
        element["properties"] = {part.name: schema_of(part) for part in parameter.parts}
    if required := [part.name for part in parameter.parts if part.required]:
        element["required"] = required
    return {"type": "array", "items": element} if parameter.type == "array" else element
