"""The shape of rsta.yaml."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from rsta.config.rules import File, Risk, Rule, Section
from rsta.config.signals import Signal
from rsta.core.utility import Costs, Weights


def _off(given: object) -> object:
    return False if isinstance(given, str) and given.lower() in ("off", "none", "false", "no") else given


class Source(Section):
    tools: File | None = None
    openapi: File | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.tools is None) == (self.openapi is None):
            raise ValueError("a source has exactly one of `tools` and `openapi`; start each with its own dash")
        return self


class Config(Section):
    sources: list[Source] = []
    signals: dict[str, Signal] = {}
    risks: list[Risk] = []
    rules: list[Rule] = []
    weights: Weights = Weights()
    costs: Costs = Costs()
    encoder: Annotated[str | Literal[False] | None, BeforeValidator(_off)] = None
    model: File | None = None
