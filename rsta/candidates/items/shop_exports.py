"""Turns a Shopify or WooCommerce product export into one row for each thing that can be put in a cart."""

import logging
import re
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypeAlias

from rsta.candidates.items.columns import SHARED_STOCK, USUAL_NAMES, usual
from rsta.core.spelling import tidy_key
from rsta.core.values import Json, JsonObject
from rsta.sources.tables.cells import as_text, column_name
from rsta.sources.tables.columns import typed_column
from rsta.sources.tables.grid import Grid

logger = logging.getLogger(__name__)

_Rows: TypeAlias = dict[int, JsonObject]
"""By line."""

_NOT_EXPORTED = "not exported"
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
_UNPUBLISHED = (*_NO, "-1", "2", "draft", "private", "pending")
_MAX_OPTIONS = 50
_ONLY_SHOPIFY_HAS = {"option1_value", "variant_price", "variant_sku", "inventory_tracker"}
_OPTION_NAME = re.compile(r"(option\d+|attribute_\d+)_name")
_OF_THE_VARIANT = re.compile(
    r"variant_|option\d+_value|sku|barcode|price|compare_at|cost_per|unit_price|inventory_|continue_selling|weight_"
)
_BOOKKEEPING = re.compile(
    r"(variant_)?(inventory_|fulfillment_|tax|charge_tax|requires_shipping|weight_unit)|continue_selling|published"
    r"|status$|option\d|attribute_\d|seo_|google_shopping|image_(alt|position)|meta_|in_stock|low_stock|backorders"
    r"|visibility|is_featured|sold_individually|allow_customer|download_|parent$|position$|date_sale|shared_stock"
)


@dataclass(frozen=True)
class ShopExport:
    """What the columns of a rewritten export mean."""

    roles: dict[str, str]
    private: list[str]
    text: list[str]
    """Columns that must not be typed, or a size "XL" among numbers would cost its row."""
    dated: bool
    """Some price depends on the day."""


def rewrite_export(grid: Grid, chosen: Mapping[str, str], today: date) -> ShopExport | None:
    """Changes the grid in place; None if it is no export. The columns that the operator has `chosen` hold."""
    names = grid.columns.keys()
    is_shopify = bool(names & {"handle", "url_handle"} and names & _ONLY_SHOPIFY_HAS)
    is_woo = {"regular_price", "name"} <= names and "price" not in names and bool(names & {"id", "sku"})
    if not (is_shopify or is_woo) or not set(chosen.values()) <= names:
        return None
    rows = {line: {name: _unescaped(grid.columns[name][at]) for name in names} for at, line in enumerate(grid.lines)}
    shop = _Shopify(set(names), chosen) if is_shopify else _WooCommerce(set(names), chosen, today)
    rows = shop.items(rows)
    if isinstance(shop, _WooCommerce) and shop.undated:
        logger.warning(
            "%s: %d items, such as %s, keep their regular price. Write the dates of their sale like 2030-01-31.",
            grid.name,
            len(shop.undated),
            shop.undated[0],
        )
    options = _add_options(rows, {*names, *shop.roles.values(), *(n for role in USUAL_NAMES.values() for n in role)})
    shared = [SHARED_STOCK] if any(SHARED_STOCK in row for row in rows.values()) else []
    grid.lines = array("q", rows)
    grid.columns = {
        name: [row.get(name) for row in rows.values()] for name in [*names, *shop.roles.values(), *options, *shared]
    }
    mixed = [name for name, cells in grid.columns.items() if name != shop.roles.get("price") and _is_mixed(cells)]
    dated = any(row.get("date_sale_price_starts") or row.get("date_sale_price_ends") for row in rows.values())
    private = [name for name in grid.columns if _BOOKKEEPING.match(name) and name not in chosen.values()]
    private += filter(None, [_count_column(set(names))])
    return ShopExport(shop.roles, private, [*mixed, *options, *shared, *filter(_is_code, names)], dated)


class _Shopify:
    """Only a product's first row has its title and status. Further rows are its variants, or only more pictures."""

    def __init__(self, names: set[str], chosen: Mapping[str, str]) -> None:
        def column(*known: str) -> str:
            return next((name for name in known if name in names), "")

        self._handle, self._sku = column("handle", "url_handle"), column("variant_sku", "sku")
        self._tracker = column("variant_inventory_tracker", "inventory_tracker")
        self._policy = column("variant_inventory_policy", "continue_selling_when_out_of_stock")
        self._published = column("published", "published_on_online_store")
        self._quantity = column("variant_inventory_qty", "inventory_quantity") or _count_column(names)
        self._own_stock = chosen.get("stock")
        found = {"id": self._sku or self._handle, "title": column("title"), "price": column("variant_price", "price")}
        self.roles = {role: name for role, name in found.items() if name} | {"stock": "stock"} | dict(chosen)

    def items(self, rows: _Rows) -> _Rows:
        products: dict[Json, JsonObject] = {}
        items = {}
        for line, row in rows.items():
            product = products.setdefault(row[self._handle], row) if row[self._handle] else row
            # Neither a further picture nor a sum under the table is an item.
            telling = (self._sku, "option1_value", self.roles.get("title" if product is row else "price", ""))
            if any(row.get(name) is not None for name in telling):
                inherited = {name: product[name] for name, cell in row.items() if cell is None and _is_shared(name)}
                items[line] = self._variant(row | inherited)
        return items

    def _variant(self, row: JsonObject) -> JsonObject:
        values = (as_text(row.get(f"option{number}_value")) for number in (1, 2, 3))
        options = [value for value in values if value and value != "Default Title"]
        key = self.roles["id"]
        if key == (self._sku or self._handle) and row[self._handle] and not row.get(self._sku):
            row[key] = "/".join([str(row[self._handle]), *options])
        if options and row.get("title"):
            row["title"] = f"{row['title']} - {' / '.join(options)}"
        row[self.roles["stock"]] = self._stock(row)
        return row

    def _stock(self, row: JsonObject) -> Json:
        """None for no limit."""
        if _word(row.get("status")) in ("draft", "archived") or _word(row.get(self._published)) in _NO:
            return 0
        if self._own_stock:
            return row[self._own_stock]
        if (self._tracker and not row[self._tracker]) or _word(row.get(self._policy)) in ("continue", *_YES):
            return None
        quantity = row.get(self._quantity)
        # A shop with several locations exports its quantities in another file.
        return _NOT_EXPORTED if quantity is None and self._tracker else quantity


class _WooCommerce:
    """A variable product is a row of its own, which is not for sale. Its variations leave blank what they share."""

    def __init__(self, names: set[str], chosen: Mapping[str, str], today: date) -> None:
        self._own_stock, self._own_price, self._today = chosen.get("stock"), chosen.get("price"), today
        self._quantity = _count_column(names)
        self.undated: list[str] = []
        """The ids of the items whose sale dates cannot be read."""
        key = "id" if "id" in names else "sku"
        self.roles = {"id": key, "title": "name", "price": "price", "stock": "stock"} | dict(chosen)

    def items(self, rows: _Rows) -> _Rows:
        parents = {as_text(row["sku"]): row for row in rows.values() if row.get("sku")}
        parents |= {f"id:{tidy_key(row['id'])}": row for row in rows.values() if row.get("id")}
        return {
            line: self._item(row, parents.get(as_text(row.get("parent")), {}) if "variation" in _types(row) else {})
            for line, row in rows.items()
            if _types(row).isdisjoint({"variable", "grouped"})
        }

    def _item(self, own: JsonObject, parent: JsonObject) -> JsonObject:
        row = own | {name: parent.get(name) for name, cell in own.items() if cell is None and _is_inherited(name)}
        options = _options(own)
        if parent and row["name"] in (None, parent["name"]):
            row["name"] = " - ".join(filter(None, [as_text(parent["name"]), ", ".join(options.values())]))
        if row.get("id") is not None:
            row["id"] = tidy_key(row["id"])
        if self.roles["id"] in ("id", "sku") and row[self.roles["id"]] is None:
            row[self.roles["id"]] = row.get("id") or row.get("sku")
        if not self._own_price:
            row["price"] = row["sale_price"] if self._is_on_sale(row) else row["regular_price"]
        hidden = any(_word(one.get("published")) in _UNPUBLISHED for one in (row, parent))
        if hidden or "external" in _types(row) or row[self.roles["price"]] is None:
            row[self.roles["stock"]] = 0
        elif not self._own_stock:
            row |= self._stock(row, parent)
        return row

    def _is_on_sale(self, row: JsonObject) -> bool:
        """A date that cannot be read gives the regular price, which is the higher."""
        try:
            starts, ends = (_day(row.get(f"date_sale_price_{end}")) or self._today for end in ("starts", "ends"))
        except ValueError:
            self.undated.append(str(row[self.roles["id"]]))
            return False
        return row.get("sale_price") is not None and starts <= self._today <= ends

    def _stock(self, row: JsonObject, parent: JsonObject) -> JsonObject:
        status = row.get("in_stock")
        if _word(status) not in ("", "backorder", *_YES):
            return {"stock": 0 if _word(status) in _NO else status}
        counted = parent if _word(row.get(self._quantity)) == "parent" else row
        found = {"stock": counted.get(self._quantity) if counted else _NOT_EXPORTED}
        if _word(counted.get("backorders_allowed")) in ("notify", *_YES):
            found = {"stock": None}
        elif counted and counted is parent:
            found[SHARED_STOCK] = f"parent {parent.get('id') or parent['sku']}"
        alone = any(_word(one.get("sold_individually")) in _YES for one in (row, parent))
        if alone and (found["stock"] is None or re.fullmatch(r"[1-9]\d*", _word(found["stock"]))):
            found = {"stock": 1}
        return found


def _count_column(names: set[str]) -> str:
    return usual("stock", [name for name in names if not _BOOKKEEPING.match(name)]) or ""


def _unescaped(cell: Json) -> Json:
    """Both shops put an apostrophe before what a spreadsheet would take for a formula or a number."""
    return cell[1:] if isinstance(cell, str) and re.match(r"'(?:[-+=@]|\d+$)", cell) else cell


def _word(cell: Json) -> str:
    return (as_text(cell) or "").lower()


def _day(cell: Json) -> date | None:
    return None if cell is None else date.fromisoformat(str(cell)[:10])


def _types(row: JsonObject) -> set[str]:
    return {kind.strip() for kind in _word(row.get("type")).split(",")}


def _is_shared(name: str) -> bool:
    return not _OF_THE_VARIANT.match(name)


def _is_inherited(name: str) -> bool:
    return not re.search(r"^(id|sku|name|gtin.*|attribute_.*)$|price|stock|backorders", name)


def _is_code(name: str) -> bool:
    return bool(re.search(r"handle|barcode|gtin|option\d|attribute_\d", name))


def _is_mixed(cells: list[Json]) -> bool:
    column = typed_column(cells)
    return bool(column.strays) or any("," in cell for cell, _ in column.undecided.values())


def _options(row: JsonObject) -> dict[str, str]:
    """Such as {"size": "Large"}."""
    found = {}
    for match in filter(None, map(_OPTION_NAME.fullmatch, row)):
        value = row.get(f"{match[1]}_value", row.get(f"{match[1]}_value_s"))
        if row[match[0]] is not None and value is not None:
            found[column_name(str(row[match[0]]))] = as_text(value) or ""
    return found


def _add_options(rows: _Rows, taken: set[str]) -> list[str]:
    """Gives each option a column of its name, from which a tool's `size` or `color` is filled."""
    options = {line: _options(row) for line, row in rows.items()}
    uses = Counter(name for own in options.values() for name in own if name and name not in taken)
    names = [name for name, _ in uses.most_common(_MAX_OPTIONS)]
    for line, own in options.items():
        rows[line] |= {name: value for name, value in own.items() if name in names}
    return names
