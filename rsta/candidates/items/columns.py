"""Which of an item's attributes mean what, and whether the item can be had."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from rsta.core.inventory import OVER_BUDGET
from rsta.core.locks import cached_property
from rsta.core.spelling import folded_key, folded_name
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.sources.tables.cells import column_name

USUAL_NAMES = {
    "id": (
        "id",
        "sku",
        "product_id",
        "item_id",
        "variant_sku",
        "article_number",
        "asin",
        "handle",
        "code",
        "url_handle",
    ),
    "title": ("title", "name", "product_name", "item_name", "product", "label"),
    "price": ("price", "unit_price", "variant_price"),
    "stock": ("stock", "in_stock", "stock_quantity", "inventory", "inventory_quantity", "available", "availability"),
    "permission": ("permission", "required_permission"),
}
_TELLING_WORDS = {"price": {"price", "preis", "prix"}, "stock": {"stock", "inventory", "qty", "bestand"}}
_PRIVATE_WORDS = frozenset({"margin", "cost", "wholesale", "purchase", "profit", "internal"})
_NONE_LEFT = frozenset({"no", "n", "false", "outofstock", "soldout", "unavailable", "notavailable", "discontinued"})
_SOME_LEFT = frozenset(
    {"yes", "y", "true", "instock", "available", "lowstock", "low", "limited", "limitedavailability", "unlimited"}
    | {"backorder", "onbackorder", "preorder"}
)
_COUNT = re.compile(r"-?\d+(?:\.\d+)?")
_OTHER_IDS = ("sku", "variant_sku", "item_sku", "product_sku", "product_id", "item_id", "variant_id", "asin")
_ROUNDING = 1e-9
"""So that 0.1 and 0.2 are within a budget of 0.3."""

SHARED_STOCK = "shared_stock"
"""The attribute under which variants that draw on one stock name it."""


@dataclass(frozen=True)
class Columns:
    """Names the attributes that hold an item's id, price, stock and permission, and those that are private."""

    id: str = "id"
    price: str | None = "price"
    stock: str | None = "stock"
    permission: str | None = "permission"
    private: frozenset[str] = frozenset()
    """Seen by rules, and never by an agent or the index."""
    names: Sequence[str] = ()
    taken_by: Mapping[str, str] | None = field(default=None, hash=False)
    quantity: str | None = None
    """The argument that says how many, if its name does not tell."""
    allows_unchecked: bool = False
    """The gateway lets a call pass whose stock or budget it cannot check."""

    @classmethod
    def among(cls, names: Collection[str], chosen: Mapping[str, str], private: Collection[str] = ()) -> "Columns":
        found = {role: chosen.get(role) or usual(role, names) for role in USUAL_NAMES}
        hidden = {found["stock"], found["permission"], *private, *filter(_sounds_private, names)}
        roles = found["id"] or "id", found["price"], found["stock"], found["permission"]
        return cls(*roles, private=frozenset(filter(None, hidden)), names=tuple(names))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The attributes by which a call may name an item."""
        parameters = (column_name(path.rpartition(".")[2]) for path in (self.taken_by or {}).values())
        return ("id", *(name for name in dict.fromkeys([*_OTHER_IDS, *parameters]) if name in self.names))

    def keys_of(self, item: JsonObject) -> set[str]:
        return {folded_key(item[name]) for name in self.keys if item.get(name) is not None}

    def public(self, item: JsonObject) -> JsonObject:
        return {name: value for name, value in item.items() if name not in self.private}

    def text(self, item: JsonObject) -> str:
        """The title, then the public attributes that say something in words."""
        parts = [str(item.get("title") or item.get("name") or item["id"])]
        for name, value in item.items():
            if name in self.private or name in ("id", self.id) or value == parts[0]:
                continue
            if isinstance(value, str) and not value.startswith(("http://", "https://")):
                parts.append(value)
            elif value is True or isinstance(value, list | dict):
                parts.append(name if value is True else compact(value))
        return ". ".join(parts)[:1_000]

    def in_stock(self, item: JsonObject, quantity: float = 1) -> bool:
        """A blank cell means that nobody counts this item."""
        left = self._left(item)
        return left is None or left >= quantity

    def knows_stock(self, item: JsonObject) -> bool:
        return self._left(item) is not None

    def _left(self, item: JsonObject) -> float | None:
        """None if the cell holds something that says neither yes, no nor how many."""
        stock = item.get(self.stock or "")
        if stock is None or stock == "" or isinstance(stock, bool):
            return 0.0 if stock is False else math.inf
        if _is_number(stock):
            return stock
        text = str(stock).strip()
        if _COUNT.fullmatch(text):
            return float(text)
        word = folded_name(text.rpartition("schema.org/")[2][:40])
        return 0.0 if word in _NONE_LEFT else math.inf if word in _SOME_LEFT else None

    def price_of(self, item: JsonObject) -> float | None:
        price = item.get(self.price or "")
        return float(price) if _is_number(price) else None

    def needs(self, item: JsonObject) -> str:
        return str(item.get(self.permission or "") or "").strip().casefold()

    def obstacle(self, item: JsonObject, principal: JsonObject, quantity: float = 1) -> str | None:
        """Why this principal cannot have the item, for the operator."""
        cost = (self.price_of(item) or 0.0) * quantity
        return self.unavailability(item, principal, quantity) or over_budget(cost, principal)

    def unavailability(self, item: JsonObject, principal: JsonObject, quantity: float) -> str | None:
        """The obstacles that are private."""
        if not self.in_stock(item, quantity):
            return "Out of stock" if not self.in_stock(item) else "Not available in this quantity"
        if self.needs(item) not in permissions_of(principal):
            return "The principal lacks the permission that it needs"
        return None


def over_budget(cost: float, principal: JsonObject) -> str | None:
    """The reason to give if a cost is over the principal's budget; else None."""
    budget = budget_of(principal)
    if budget is None or not cost or cost - _ROUNDING <= budget:
        return None
    return f"{OVER_BUDGET} of {shorten(compact(budget), 20)}"


def usual(role: str, names: Collection[str]) -> str | None:
    """A usual name, or else the only column with a telling word, such as `price_eur`."""
    telling = [n for n in names if _TELLING_WORDS.get(role, set()) & set(n.split("_")) and not _sounds_private(n)]
    return next((name for name in USUAL_NAMES[role] if name in names), telling[0] if len(telling) == 1 else None)


def _sounds_private(name: str) -> bool:
    return not _PRIVATE_WORDS.isdisjoint(name.split("_"))


def _is_number(value: Json) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def budget_of(principal: JsonObject) -> float | None:
    """The lower of the principal's `budget` and `limits.budget`, if either is given."""
    limits = principal.get("limits")
    given = [place.get("budget") for place in (principal, limits) if isinstance(place, dict)]
    return min(filter(_is_number, given), default=None)


def permissions_of(principal: JsonObject) -> set[str]:
    """With "", which every principal has."""
    given = principal.get("permissions") or []
    return {"", *(str(name).strip().casefold() for name in (given if isinstance(given, list) else [given]))}
