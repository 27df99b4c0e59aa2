"""The shape of rsta.yaml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rsta.config.rules import File, Risk, Rule, Section
from rsta.config.servers import Server
from rsta.config.signals import Signal
from rsta.config.sources import Source
from rsta.core.utility import Costs, Weights


def _off(given: object) -> object:
    return False if isinstance(given, str) and given.lower() in ("off", "none", "false", "no") else given


class Config(Section):
    sources: list[Source] = []
    servers: dict[str, Server] = Field(default={}, alias="mcpServers")
    signals: dict[str, Signal] = {}
    risks: list[Risk] = []
    rules: list[Rule] = []
    weights: Weights = Weights()
    costs: Costs = Costs()
    encoder: Annotated[str | Literal[False] | None, BeforeValidator(_off)] = None
    model: File | None = None
