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
    openapi: File | None = None
    items: File | None = None
    provider: str | None = None
    """A class of the user's own, as module:Class, that lists tools."""
    sql: str | None = None
    url: str | None = None
    cache: Seconds = 300

    prefix: str | None = Field(default=None, min_length=1)
    base_url: Address | None = Field(default=None, repr=False)

    id: str | None = None
    title: str | None = None
    price: str | None = None
    stock: str | None = None
    permission: str | None = None
    private: Names | None = None
    taken_by: dict[str, str] | None = None
    quantity: str | None = None
    unchecked: Literal["refuse", "allow"] = "refuse"
    """What the gateway does with a call whose stock or budget it cannot check."""
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None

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
