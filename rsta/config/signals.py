"""Where a signal comes from, and how it joins a call."""

import re
from typing import Any, Literal, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from rsta.config.rules import File, Seconds, Section
from rsta.core.errors import did_you_mean

SourceKind: TypeAlias = Literal["file", "sql", "http", "provider"]

_SETTINGS: dict[SourceKind, tuple[str, ...]] = {
    "file": ("decimal", "sheet", "path"),
    "sql": ("url", "decimal", "cache", "keep"),
    "http": ("headers", "cache", "keep"),
    "provider": ("options", "cache", "keep"),
}
_SCOPES = ("args", "item", "principal")
_BOUND_KEY = re.compile(r"(?<![:\w\\]):key\b")


class Signal(Section):
    """One entry under `signals:`: where its rows come from, and the key that joins one to a call."""

    file: File | None = None
    """A table. A signal has exactly one of `file`, `sql`, `http` and `provider`."""
    sql: str | None = None
    """A query. With `:key` in it, it runs for each key; without, it is read as a whole."""
    http: str | None = None
    """A URL with `{key}` in it, which answers with the row."""
    provider: str | None = None
    """A class of your own, as module:Class, with a method `lookup(key)`."""

    key: str | None = Field(default=None, min_length=1)
    """The key column, and the argument to join by. A source that is asked by key may give `by` alone."""
    by: str | None = None
    """Another value to join by: `args.NAME`, `item.NAME`, `principal.NAME` or `object`. `lookup` joins nothing, for a
    signal that is only looked up."""
    default: dict[str, Any] | None = None
    """The fields for a key without a row, and for blank cells."""

    decimal: Literal[".", ","] | None = None
    """For `file` and `sql`: the decimal mark, for numbers that read in two ways."""
    sheet: str | None = Field(default=None, coerce_numbers_to_str=True)
    """For `file`: the sheet of a workbook."""
    path: str | None = Field(default=None, min_length=1)
    """For `file`: where the rows are in a JSON or YAML document, such as `shop.orders`. `.` is the top."""
    url: str | None = None
    """For `sql`: the database, as a SQLAlchemy URL."""
    headers: dict[str, str] = {}
    """For `http`: sent with every request."""
    options: dict[str, Any] = {}
    """For `provider`: the arguments that the class is made with."""

    timeout: Seconds = Field(default=1.0, gt=0, le=300)
    """How long one slate waits for this source, over all of its keys."""
    cache: Seconds = 60.0
    """How long an answer is reused, "no row" included. Not for `file`."""
    keep: Seconds = 600.0
    """How long past `cache` that answer stands in while the source is down. Not for `file`."""

    @property
    def kind(self) -> SourceKind:
        return next(kind for kind in _SETTINGS if getattr(self, kind) is not None)

    @property
    def is_table(self) -> bool:
        """Read as a whole, rather than asked key by key."""
        return self.file is not None or (self.sql is not None and not _BOUND_KEY.search(self.sql))

    @field_validator("by")
    @classmethod
    def _names_a_value(cls, by: str | None) -> str | None:
        scope, *path = (by or "").split(".")
        if by in (None, "object", "lookup") or (scope in _SCOPES and path and all(path)):
            return by
        suggestion = "" if scope in _SCOPES else did_you_mean(scope, (*_SCOPES, "object", "lookup"))
        known = "args.NAME, item.NAME, principal.NAME, object or lookup"
        raise ValueError(f"{by!r} names no value.{suggestion} Write {known}")

    @field_validator("http")
    @classmethod
    def _has_a_place_for_the_key(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "{key}" in parts.netloc or "{key}" not in parts.path + parts.query:
            raise ValueError("write a URL with {key} in its path or query, like https://stock.example/items/{key}")
        return url

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        headers = {name: value.strip() for name, value in headers.items()}
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
                raise ValueError(f"{name!r} cannot be sent; a header is one line of ASCII, with no space in its name")
        return headers

    @field_validator("provider")
    @classmethod
    def _names_a_class(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"\w+(\.\w+)*(?<!\.py):\w+", name):
            raise ValueError(f"{name!r} names no class; write stock:Levels for the class Levels in stock.py")
        return name

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _SETTINGS) != 1:
            raise ValueError("a signal has exactly one of `file`, `sql`, `http` and `provider`")
        others = {name for names in _SETTINGS.values() for name in names} - set(_SETTINGS[self.kind])
        if misplaced := sorted(others & self.model_fields_set):
            raise ValueError(f"`{misplaced[0]}` does not go with `{self.kind}`. Remove it")
        if self.sql is not None and self.url is None:
            raise ValueError("`url` is missing here. Add the database, like sqlite:///shop.db")
        if self.key is None and self.is_table:
            raise ValueError("`key` is missing here. Add the name of the column that tells the rows apart")
        if self.key is None and self.by is None:
            raise ValueError("`key` or `by` is missing here. Add the value to look up, like `by: args.sku`")
        return self
