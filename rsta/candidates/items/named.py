"""Finds every item that a call names, at any depth, and adds up what the call takes of them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rsta.candidates.items.columns import SHARED_STOCK, budget_of, over_budget
from rsta.candidates.items.finding import FoundItem, named_by
from rsta.candidates.items.item_index import ItemIndex
from rsta.candidates.items.item_tools import Naming, is_quantity, item_naming
from rsta.core.schema_places import SchemaPlace
from rsta.core.spelling import folded_key, folded_name
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, compact, shorten

_SEPARATORS = re.compile(r"""[\s,;|:"'\[\]{}]+""")
_LONGEST_CODE = 100
_MAX_COUNTS = 20
"""A record with more quantities than this has none that can be told."""

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class ItemMention:
    """One value of a call that names an item, or should."""

    path: Path
    value: Json
    quantity: float
    """NaN if the call gives one that cannot be read."""
    naming: Naming
    index: ItemIndex
    found: FoundItem | None
    spelling: str | None = None
    """The catalog's own, where the call has another."""


@dataclass(frozen=True)
class Basket:
    """What one call takes."""

    mentions: Sequence[ItemMention]

    @classmethod
    def of(cls, item_indexes: Sequence[ItemIndex], tool: Tool, arguments: JsonObject) -> "Basket":
        """An id that one catalog knows is not unknown because another lacks it."""
        by_place: dict[tuple[Path, str], ItemMention] = {}
        for index in item_indexes:
            for one in _Reader(index, tool).inside(tool.with_defaults(arguments), tool.schema, (), 1.0):
                place = one.path, compact(one.value)
                if place not in by_place or (one.found and not by_place[place].found):
                    by_place[place] = one
        return cls(list(by_place.values()))

    @property
    def items(self) -> list[FoundItem]:
        """Each once."""
        return list({(id(one.index), one.found.item["id"]): one.found for one in self.mentions if one.found}.values())

    def obstacle(self, principal: JsonObject) -> str | None:
        """Why this principal cannot have all of it, for the operator."""
        taken = [(one.found, 1.0 if math.isnan(one.quantity) else one.quantity) for one in self.mentions if one.found]
        wanted: dict[tuple[int, str], float] = defaultdict(float)
        for found, quantity in taken:
            wanted[_stock_key(found)] += quantity
        for found, _ in taken:
            if cause := found.columns.unavailability(found.item, principal, wanted[_stock_key(found)]):
                return cause
        cost = sum(max(0.0, found.columns.price_of(found.item) or 0.0) * quantity for found, quantity in taken)
        return over_budget(cost, principal)

    def unchecked(self, principal: JsonObject) -> str | None:
        """Why stock or budget cannot be checked, in words for the agent. None also where the operator allows that."""
        has_budget = budget_of(principal) is not None
        for one in (one for one in self.mentions if not one.index.columns.allows_unchecked):
            columns, name = one.index.columns, shorten(compact(one.value), 60)
            limited = has_budget or bool(columns.stock or columns.permission)
            if one.found is None:
                if has_budget or (limited and (one.naming == "certain" or _hides_an_item(one))):
                    return f"{name} is not the id of one item in the catalog, so its stock and price cannot be checked"
            elif math.isnan(one.quantity) and limited:
                return f"The quantity of {name} is not a number, so stock and budget cannot be checked"
            elif not columns.knows_stock(one.found.item):
                return f"The catalog does not say whether {name} is in stock"
            elif has_budget and columns.price_of(one.found.item) is None:
                return f"The catalog has no price for {name}, so the budget cannot be checked"
        return None

    def respelt(self, arguments: JsonObject) -> JsonObject:
        """With each id as the catalog writes it, so that the upstream takes the very item that was checked."""
        spellings = {one.path: one.spelling for one in self.mentions if one.spelling and one.naming != "possible"}
        return dict(_respelt(arguments, (), spellings)) if spellings else arguments


class _Reader:
    """Goes through one call for one catalog."""

    def __init__(self, index: ItemIndex, tool: Tool) -> None:
        self._index, self._tool = index, tool

    def inside(self, value: Json, place: SchemaPlace, path: Path, outer: float) -> list[ItemMention]:
        """`outer` is the quantity that the records around this value give."""
        if isinstance(value, list):
            nested = ((at, inner) for at, inner in enumerate(value) if isinstance(inner, dict | list))
            return [one for at, inner in nested for one in self.inside(inner, place.element(at), (*path, at), outer)]
        if not isinstance(value, dict):
            return []
        counts = [inner for name, inner in value.items() if is_quantity(name, self._index.columns)]
        if len(counts) > _MAX_COUNTS:
            counts = [math.nan]
        quantity = outer * _quantity(counts)
        # Beside a list of lines, an `item_count` is their sum, and only a plain `quantity` can multiply them.
        of_lines = outer * _quantity([inner for name, inner in value.items() if name.lower() in ("quantity", "qty")])
        beside: dict[str, ItemMention] = {}
        found: list[ItemMention] = []
        for name, inner in value.items():
            here = (*path, name)
            naming = item_naming(self._tool, [step for step in here if isinstance(step, str)], self._index.columns)
            if naming and _is_id(inner):
                beside[name] = self._mention(here, inner, quantity, naming)
            elif naming:
                found += self._several(here, inner, place.field(name), counts, outer, naming)
            found += self.inside(inner, place.field(name), here, of_lines if isinstance(inner, list) else quantity)
        beside = {name: one for name, one in beside.items() if _counts(one)}
        return [*_of_one_record(beside, place), *filter(_counts, found)]

    def _several(
        self, path: Path, value: Json, place: SchemaPlace, counts: list[Json], outer: float, naming: Naming
    ) -> Iterator[ItemMention]:
        """A list of ids, or an object that gives each id its quantity or its line."""
        if isinstance(value, list):
            for at, inner in enumerate(value):
                if _is_id(inner):
                    yield self._mention((*path, at), inner, outer * _quantity(counts, at), naming)
                elif isinstance(inner, list):  # such as ["J-1", 2], whose parts have no names
                    parts = (self._mention((*path, at, n), part, math.nan, naming) for n, part in enumerate(inner))
                    yield from (one for one in parts if one.found)
        elif isinstance(value, dict):
            is_map = not place.names and not any(folded_name(key) in ("id", "sku") for key in value)
            for key, inner in value.items():
                line = inner if isinstance(inner, dict) else {"quantity": inner}
                own = _quantity([count for name, count in line.items() if is_quantity(name, self._index.columns)])
                one = self._mention(path, key, outer * _quantity(counts) * own, naming)
                if one.found:
                    # A key is not rewritten, since it might then replace another.
                    yield replace(one, spelling=None)
                elif is_map and type(inner) in (int, float):
                    yield one

    def _mention(self, path: Path, value: Json, quantity: float, naming: Naming) -> ItemMention:
        field = next(step for step in reversed(path) if isinstance(step, str))
        if naming == "possible" and not _looks_like_a_code(value):
            return ItemMention(path, value, quantity, naming, self._index, None)
        if (named := named_by(self._index, value, field)) is None:
            return ItemMention(path, value, quantity, naming, self._index, None)
        found, spelling = named
        other = spelling if isinstance(value, str) and value != spelling else None
        return ItemMention(path, value, quantity, naming, self._index, found, other)


def _of_one_record(beside: dict[str, ItemMention], place: SchemaPlace) -> list[ItemMention]:
    """One line may name its item twice, or its product too. Only a declared field can vouch for the others."""
    vouching = [one for name, one in beside.items() if one.found and one.naming != "possible" and name in place.names]
    if any(one.naming == "certain" and one.path[-1] != "id" for one in vouching):
        beside = {name: one for name, one in beside.items() if name != "id"}  # then it is the line's own
    kept, counted = [], set()
    for one in beside.values():
        if one.found:
            kept.append(replace(one, quantity=0.0) if one.found.item["id"] in counted else one)
            counted.add(one.found.item["id"])
        elif not vouching:
            kept.append(one)
    return kept


def _counts(one: ItemMention) -> bool:
    return one.found is not None or one.naming != "possible"


def _looks_like_a_code(value: Json) -> bool:
    """Under a name that does not tell, "K-1" is an item, while 2 and "red" are not, whatever ids the catalog has."""
    is_short_text = isinstance(value, str) and len(value) <= _LONGEST_CODE
    return is_short_text and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _is_id(value: Json) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and bool(value))


def _quantity(counts: list[Json], at: int | None = None) -> float:
    """The largest, since the upstream may read any of them. `at` picks from a list that runs beside a list of ids."""
    numbers = [_number(c[at] if isinstance(c, list) and at is not None and at < len(c) else c) for c in counts]
    return math.nan if any(map(math.isnan, numbers)) else max(numbers, default=1.0)


def _number(count: Json) -> float:
    """Nothing or less counts as one: it must not make room for the other lines."""
    if count is None:
        return 1.0
    if type(count) in (int, float, str):
        with suppress(ValueError, OverflowError):
            number = float(count)
            return 1.0 if number <= 0 else number
    return math.nan


def _hides_an_item(one: ItemMention) -> bool:
    """As "K-1, J-1" does, in a field that might also be about something else."""
    parts = dict.fromkeys(_SEPARATORS.split(str(one.value)))
    return any(one.index.matching(folded_key(part)) for part in parts if part)


def _stock_key(found: FoundItem) -> tuple[int, str]:
    return id(found.columns), str(found.item.get(SHARED_STOCK) or found.item["id"])


def _respelt(value: Json, path: Path, spellings: dict[Path, str]) -> Json:
    if isinstance(value, dict):
        return {name: _respelt(inner, (*path, name), spellings) for name, inner in value.items()}
    if isinstance(value, list):
        return [_respelt(inner, (*path, at), spellings) for at, inner in enumerate(value)]
    return spellings.get(path, value)
