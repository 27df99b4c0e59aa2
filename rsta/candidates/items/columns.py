"""Which of an item's attributes mean what, and whether the item can be had."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from rsta.core.inventory import OVER_BUDGET
from rsta.core.values import Json, JsonObject, compact, shorten

USUAL_NAMES = {
    "id": ("id", "sku", "product_id", "item_id", "variant_sku", "article_number", "asin", "handle", "code"),
    "title": ("title", "name", "product_name", "item_name", "product", "label"),
    "price": ("price", "unit_price", "variant_price"),
    "stock": ("stock", "in_stock", "stock_quantity", "inventory", "inventory_quantity", "available", "availability"),
    "permission": ("permission", "required_permission"),
}
_TELLING_WORDS = {"price": {"price", "preis", "prix"}, "stock": {"stock", "inventory", "qty", "bestand"}}
_PRIVATE_WORDS = frozenset({"margin", "cost", "wholesale", "purchase", "profit", "internal"})
_NONE_LEFT = frozenset({"0", "no", "false", "out of stock", "outofstock", "sold out", "unavailable", "discontinued"})


@dataclass(frozen=True)
class Columns:
    id: str = "id"
    price: str | None = "price"
    stock: str | None = "stock"
    permission: str | None = "permission"
    private: frozenset[str] = frozenset()
    """Seen by rules, and never by an agent or the index."""
    names: Sequence[str] = ()
    taken_by: Mapping[str, str] | None = field(default=None, hash=False)

    @classmethod
    def among(cls, names: Collection[str], chosen: Mapping[str, str], private: Collection[str] = ()) -> "Columns":
        found = {role: chosen.get(role) or usual(role, names) for role in USUAL_NAMES}
        hidden = {found["stock"], found["permission"], *private, *filter(_sounds_private, names)}
        roles = found["id"] or "id", found["price"], found["stock"], found["permission"]
        return cls(*roles, private=frozenset(filter(None, hidden)), names=tuple(names))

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
        stock = item.get(self.stock or "")
        if isinstance(stock, str):
            return stock.strip().lower().replace("_", " ") not in _NONE_LEFT
        return stock is not False and not (_is_number(stock) and stock < quantity)

    def price_of(self, item: JsonObject) -> float | None:
        price = item.get(self.price or "")
        return float(price) if _is_number(price) else None

    def needs(self, item: JsonObject) -> str:
        return str(item.get(self.permission or "") or "").strip().casefold()

    def obstacle(self, item: JsonObject, principal: JsonObject, quantity: float = 1) -> str | None:
        """Why this principal cannot have the item, for the operator."""
        if not self.in_stock(item, quantity):
            return "Out of stock" if not self.in_stock(item) else "Not available in this quantity"
        if self.needs(item) not in permissions_of(principal):
            return "The principal lacks the permission that it needs"
        price, budget = self.price_of(item), budget_of(principal)
        if price is not None and budget is not None and price * quantity > budget:
            return f"{OVER_BUDGET} of {shorten(compact(budget), 20)}"
        return None


def usual(role: str, names: Collection[str]) -> str | None:
    """A usual name, or else the only column with a telling word, such as `price_eur`."""
    telling = [n for n in names if _TELLING_WORDS.get(role, set()) & set(n.split("_")) and not _sounds_private(n)]
    return next((name for name in USUAL_NAMES[role] if name in names), telling[0] if len(telling) == 1 else None)


def _sounds_private(name: str) -> bool:
    return not _PRIVATE_WORDS.isdisjoint(name.split("_"))


def _is_number(value: Json) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def budget_of(principal: JsonObject) -> float | None:
    limits = principal.get("limits")
    given = [place.get("budget") for place in (principal, limits) if isinstance(place, dict)]
    return min(filter(_is_number, given), default=None)


def permissions_of(principal: JsonObject) -> set[str]:
    """With "", which every principal has."""
    given = principal.get("permissions") or []
    return {"", *(str(name).strip().casefold() for name in (given if isinstance(given, list) else [given]))}
