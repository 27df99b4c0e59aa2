"""The entries under `sources:`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from rsta.config.rules import File, Names, Seconds
from rsta.config.upstreams import HTTP_KEYS, Address, Upstream

_FOR_ITEMS = (
    "id",
    "title",
    "price",
    "stock",
    "permission",
    "private",
    "taken_by",
    "quantity",
    "unchecked",
    "decimal",
    "sheet",
)
_FOR_CALLS = (*HTTP_KEYS, "expose", "call_timeout")


class SourceConfig(Upstream):
    """One entry under `sources:`: a tool list, an OpenAPI document, items, or a user's class."""

    tools: File | None = None
    """A list of MCP, OpenAI or Anthropic tools."""
    openapi: File | None = None
    """An OpenAPI document."""
    items: File | None = None
    """A table of items."""
    provider: str | None = None
    """A class of your own, as module:Class, that lists tools."""
    sql: str | None = None
    """A query that gives items."""
    url: str | None = None
    """The database of `sql`, as a SQLAlchemy URL."""
    cache: Seconds = 300
    """How often `sql` or `provider` is asked again."""

    prefix: str | None = Field(default=None, min_length=1)
    """Renames the source's tools to `PREFIX.NAME`."""
    base_url: Address | None = Field(default=None, repr=False)
    """Where the operations of `openapi` run. Without it they are only ranked, and the keys for calls do not apply."""

    id: str | None = None
    """The column that names an item. Default: `id`, `sku`, `product_id` or the like."""
    title: str | None = None
    """The column that is shown. Default: `title`, `name`, `product_name` or the like."""
    price: str | None = None
    """The column that, times the call's quantity, may not exceed the principal's `budget` or `limits.budget`. Default:
    `price`, or the one column with "price" in its name."""
    stock: str | None = None
    """The column that rules an item out if it is below the quantity, false or "out of stock", but not if it is blank.
    Default: `stock`, `in_stock`, `inventory` or the like."""
    permission: str | None = None
    """The column whose value, if any, must be among the principal's `permissions`. Default: `permission`."""
    private: Names | None = None
    """Columns that rules see, but neither agents nor the index. Stock, permission, and names with cost, margin,
    wholesale, purchase, profit or internal are always private. All others are public."""
    taken_by: dict[str, str] | None = None
    """The tools that take an item, each with its parameter or a path such as `lines.code`. Default: up to 8 tools with
    a parameter such as `sku` or `product_id`."""
    quantity: str | None = None
    """The argument that says how many. Default: one with `quantity`, `qty`, `count` or `units` in its name."""
    unchecked: Literal["refuse", "allow"] = "refuse"
    """What the gateway does with a call whose stock or budget it cannot check."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers that read in two ways."""
    sheet: str | None = None
    """The sheet of a workbook."""

    @property
    def path(self) -> Path | None:
        return self.tools or self.openapi or self.items

    @property
    def has_items(self) -> bool:
        return bool(self.items or self.sql)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(given is not None for given in (self.tools, self.openapi, self.items, self.sql, self.provider)) != 1:
            raise ValueError(
                "a source has exactly one of `tools`, `openapi`, `items`, `sql` and `provider`; start each with a dash"
            )
        if (self.sql is None) != (self.url is None):
            raise ValueError("`sql` and `url` go together: the query for the items, and the database's URL")
        unused = {"prefix", "include", "exclude"} if self.has_items else set(_FOR_ITEMS)
        unused |= set() if self.openapi else {"base_url", *_FOR_CALLS}
        if misplaced := sorted((unused | (set() if self.sql or self.provider else {"cache"})) & self.model_fields_set):
            raise ValueError(f"`{misplaced[0]}` has no meaning for this kind of source; remove it")
        if not self.base_url and (idle := sorted(self.model_fields_set.intersection(_FOR_CALLS))):
            raise ValueError(f"`{idle[0]}` is for running operations, which needs `base_url`; add that")
        return self
