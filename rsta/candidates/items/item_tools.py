"""Finds the tools that take an item, and fills their parameters from it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from rsta.candidates.grounding.calls import missing_from
from rsta.candidates.items.columns import Columns
from rsta.core.retrieved import GroundedCall
from rsta.core.slates import Evidence, Missing
from rsta.core.spelling import folded_name, tidy_key
from rsta.core.text.words import name_terms
from rsta.core.tools import Parameter, Tool
from rsta.core.values import Json, JsonObject, shorten
from rsta.sources.tables.tables import column_name

_ITEM_PARAMETERS = {
    name_terms(name) for name in ("sku", "asin", "item", "product", "item_id", "product_id", "item_sku", "product_sku")
}
_ITEM_WORDS = frozenset(name_terms("item product article"))
_LINE_WORDS = _ITEM_WORDS | frozenset(name_terms("line variant"))
_CERTAIN_FIELDS = {name_terms(name) for name in ("sku", "asin", "product_id", "product_sku", "item_sku", "variant_sku")}
_LIKELY_FIELDS = {
    name_terms(name) for name in ("item", "item_id", "product", "variant_id", "variation_id", "line_item")
}
_ANYTHING_HAS = {name_terms(name) for name in ("id", "code", "handle")}
_QUANTITY = frozenset(name_terms("quantity qty count"))
_SCALARS = ("string", "integer", "any")
_OPTIONS = re.compile(r"(?:(?<!\s)\s+)?[|,;]\s*")
_UNAVAILABLE_OPTION_FIT = 0.3

Naming: TypeAlias = Literal["certain", "likely", "possible"]
"""How sure it is that a field names an item: `sku` does, `item_id` may be about other things, any field might."""


@lru_cache(maxsize=50_000)
def _by_name(tool: Tool, id_column: str) -> Parameter | None:
    names = _ITEM_PARAMETERS | {name_terms(id_column)} - {("id",), ("code",)}
    if _ITEM_WORDS.intersection(name_terms(tool.name)):
        names |= {("id",), name_terms(id_column)}
    fitting = (p for p in tool.parameters if name_terms(p.name) in names and (p.element_type or p.type) in _SCALARS)
    return next(fitting, None)


def item_tools(tools: Iterable[Tool], columns: Columns) -> dict[str, Parameter]:
    """By the name of each tool that takes an item, the parameter that names it."""
    if columns.taken_by is not None:
        return {t.name: p for t in tools for p in t.parameters if columns.taken_by.get(t.name) == p.name}
    return {tool.name: parameter for tool in tools if (parameter := _by_name(tool, columns.id))}


def item_naming(tool: Tool, path: Sequence[str], columns: Columns) -> Naming | None:
    """For the field at this path of a call. None if the operator has said that items stand elsewhere."""
    words = _singular(path[-1])
    if columns.taken_by is not None:
        if (given := columns.taken_by.get(tool.name)) is None:
            return None
        if [*map(folded_name, path)] in ([folded_name(given)], [*map(folded_name, given.split("."))]):
            return "certain"
        if folded_name(path[0]) != folded_name(given):
            return None
    own = _singular(columns.id)
    if words in _CERTAIN_FIELDS or (words == own and own not in _ANYTHING_HAS):
        return "certain"
    holder = _singular(path[-2] if len(path) > 1 else tool.name)
    about_items = not (_LINE_WORDS if len(path) > 1 else _ITEM_WORDS).isdisjoint(holder)
    if words in (("id",), own) and (about_items or (len(path) == 2 and columns.taken_by)):
        return "likely"
    return "likely" if words in _LIKELY_FIELDS else "possible"


@lru_cache(maxsize=20_000)
def _singular(name: str) -> tuple[str, ...]:
    """The stemmer leaves `skus` in the plural."""
    return tuple(term.removesuffix("s") for term in name_terms(tidy_key(name[:200])))


def is_quantity(name: str, columns: Columns | None = None) -> bool:
    """Whether a field says how many of an item. `unit_price` does not."""
    if columns and columns.quantity:
        return folded_name(name[:200]) == folded_name(columns.quantity)
    return not _QUANTITY.isdisjoint(_singular(name)) or folded_name(name[:200]).endswith("units")


def call_with_item(
    tool: Tool, slot: Parameter, base: GroundedCall, item: JsonObject, said: frozenset[str]
) -> GroundedCall | None:
    """`item` is its public part. None if the tool's schema refuses its id."""
    attributes = {column_name(name): value for name, value in item.items()}
    identifier = _as(slot.element_type or slot.type, attributes.get(column_name(slot.name), item["id"]))
    arguments = base.parameters | {slot.name: [identifier] if slot.type == "array" else identifier}
    evidence = base.evidence | {slot.name: Evidence(source="catalog", label=shorten(str(item.get("title", "")), 60))}
    choices, unavailable, fit = {}, [], base.fit
    for parameter in tool.parameters:
        name, column = parameter.name, column_name(parameter.name)
        value = attributes.get(column, attributes.get(f"{column}s"))
        if parameter is slot or value is None or column in ("id", "title", "description", "quantity"):
            continue
        offered = [_as(parameter.type, option) for option in _options(value, parameter)]
        offered = [option for option in offered if name not in tool.problems({name: option})]
        wanted = [option for option in offered if _same(option, arguments.get(name))]
        wanted = wanted or [
            o for o in offered if len(offered) > 1 and name_terms(str(o)) and said.issuperset(name_terms(str(o)))
        ]
        # The value may be too unsure to fill in, as "XXL" is where no item has it.
        named = name in arguments or (len(offered) > 1 and said.issuperset(name_terms(name)))
        if named and offered and not wanted:
            fit *= _UNAVAILABLE_OPTION_FIT
            arguments.pop(name, None)
            unavailable.append(name)
        elif len(wanted) == 1 or (len(offered) == 1 and parameter.required):
            arguments[name] = (wanted or offered)[0]
            evidence.setdefault(name, Evidence(source="catalog", label="an option of the item"))
        choices[name] = Missing(type=parameter.type, choices=offered[:20])
    problems = tool.problems(arguments)
    if slot.name in problems:
        return None
    arguments = {p.name: arguments[p.name] for p in tool.parameters if p.name in arguments and p.name not in problems}
    missing = {name: choices.get(name, plain) for name, plain in missing_from(tool, arguments).items()}
    missing |= {name: choices[name] for name in unavailable}  # so that it is asked about, not dropped
    return GroundedCall(arguments, {name: evidence[name] for name in arguments}, missing, fit, repeat=False)


def _options(value: Json, parameter: Parameter) -> list[Json]:
    """A cell such as "S|M|L" lists the options of one item."""
    if isinstance(value, list):
        return value
    parts = _OPTIONS.split(value) if isinstance(value, str) and len(value) < 200 else [value]
    by_case = {str(choice).casefold(): choice for choice in parameter.choices}
    return [by_case.get(str(part).casefold(), part) for part in parts if part != ""]


def _same(option: Json, given: Json) -> bool:
    return given is not None and str(option).casefold() == str(given).casefold()


def _as(kind: str, value: Json) -> Json:
    if kind in ("integer", "number") and isinstance(value, str) and value.isdecimal() and len(value) < 19:
        return int(value)
    return str(value) if kind == "string" and isinstance(value, int | float) else value
