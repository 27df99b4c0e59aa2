"""Where a signal comes from, and how it joins a call."""

from typing import Any, Literal

from pydantic import Field

from rsta.config.rules import File, Section


class Signal(Section):
    file: File
    key: str
    by: str | None = Field(default=None, pattern=r"^(object|(args|item|principal)\..+)$")
    default: dict[str, Any] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
