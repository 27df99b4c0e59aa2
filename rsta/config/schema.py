"""The shape of rsta.yaml."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rsta.config.delegates import DelegateName, Member, Spans
from rsta.config.gateway import Approvals, Auth, Http
from rsta.config.learning import Learning
from rsta.config.limits import Limits
from rsta.config.principal import Explanations, Llm, MemorySettings, ShieldSettings, scoped, switched
from rsta.config.redaction import Redact
from rsta.config.rules import File, Moment, Risk, Rule, Section
from rsta.config.servers import Server
from rsta.config.signals import Signal
from rsta.config.sources import SourceConfig
from rsta.config.totals import Total
from rsta.core.ledger import HEALTH
from rsta.core.requests import MAX_K, Principal
from rsta.core.tools import Effect
from rsta.core.utility import Costs, Weights


def _off(given: object) -> object:
    return False if isinstance(given, str) and given.lower() in ("off", "none", "false", "no") else given


class Config(Section):
    """All of rsta.yaml."""

    sources: list[SourceConfig] = []
    servers: dict[str, Server] = Field(default={}, alias="mcpServers")
    signals: dict[str, Signal] = {}
    totals: dict[str, Total] = {}
    let: dict[str, str | bool | int | float] = {}
    clock: Moment | None = None
    """Fixes `now` in expressions."""
    risks: list[Risk] = []
    rules: list[Rule] = []
    weights: Weights = Weights()
    costs: Costs = Costs()
    encoder: Annotated[str | Literal[False] | None, BeforeValidator(_off)] = None
    model: File | None = None
    ranker: str | None = None
    """A class of the user's own, as module:Class, that scores the inventory."""
    stages: list[str] = []
    """Classes of the user's own that change the inventory, in order."""
    learning: Learning = Learning()
    expose: Literal["slate", "passthrough", "notes"] = "slate"
    most_listed: int = Field(default=100, ge=0)
    """With `expose: notes`, the most upstream tools that are listed. A larger catalog gets rsta's tools instead."""
    shadow: bool = False
    approvals: Approvals = Approvals()
    principal: Principal | None = None
    """Fixed for callers without a token."""
    auth: Auth | None = None
    http: Http = Http()
    limits: Limits = Limits()
    redact: Redact = Redact()
    shield: Annotated[ShieldSettings, BeforeValidator(scoped)] = ShieldSettings()
    memory: Annotated[MemorySettings | None, BeforeValidator(switched)] = None
    explanations: Annotated[Explanations | None, BeforeValidator(switched)] = None
    llm: Llm | None = None
    k: int = Field(default=5, ge=1, le=MAX_K)
    """The length of a slate whose request names none."""
    descriptions: dict[str, str] = {}
    """By tool, in place of its own."""
    effects: dict[str, Effect] = {}
    """By tool or glob, in place of what is declared or guessed."""
    questions: dict[str, str] = {}
    """By parameter, how to ask for it."""
    delegates: dict[DelegateName, Member] = Field(default={}, max_length=100)
    tune: dict[str, Spans] = {}
    """By component."""

    @cached_property
    def reads_health(self) -> bool:
        entries: list[Rule | Risk] = [*self.rules, *self.risks]
        return any(expression.may_read(HEALTH) for entry in entries for expression in entry.expressions)

    @property
    def passes_through(self) -> bool:
        entries: list[Config | Server | SourceConfig] = [self, *self.servers.values(), *self.sources]
        return any(entry.expose != "slate" for entry in entries)
