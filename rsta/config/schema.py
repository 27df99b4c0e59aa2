"""The shape of rsta.yaml."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from rsta.config.rules import Risk, Rule, Section
from rsta.core.utility import Costs, Weights


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."), path.expanduser())


def _off(given: object) -> object:
    return False if isinstance(given, str) and given.lower() in ("off", "none", "false", "no") else given


File: TypeAlias = Annotated[Path, AfterValidator(_beside_the_file)]


class Source(Section):
    tools: File | None = None
    openapi: File | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.tools is None) == (self.openapi is None):
            raise ValueError("a source has exactly one of `tools` and `openapi`; start each with its own dash")
        return self


class Signal(Section):
    file: File
    key: str
    by: str | None = Field(default=None, pattern=r"^(object|(args|item|principal)\..+)$")
    default: dict[str, Any] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None


class Config(Section):
    sources: list[Source] = []
    signals: dict[str, Signal] = {}
    risks: list[Risk] = []
    rules: list[Rule] = []
    weights: Weights = Weights()
    costs: Costs = Costs()
    encoder: Annotated[str | Literal[False] | None, BeforeValidator(_off)] = None
    model: File | None = None
