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
from rsta.config.second_look import SecondLookSettings
from rsta.config.servers import Server
from rsta.config.signals import Signal
from rsta.config.sources import SourceConfig
from rsta.config.totals import Total
from rsta.core.ledger import HEALTH
from rsta.core.requests import MAX_K, Principal
from rsta.core.tools import Effect
from rsta.core.utility import Costs, Weights

READ_AT_START = (
    "sources",
    "mcpServers",
    "delegates",
    "expose",
    "most_listed",
    "encoder",
    "model",
    "ranker",
    "stages",
    "learning",
    "shield",
    "llm",
    "auth",
    "http",
    "limits",
)
"""The keys whose change takes a restart: they start processes, load code, or shape what clients connect to."""


def _off(given: object) -> object:
    return False if isinstance(given, str) and given.lower() in ("off", "none", "false", "no") else given


class Config(Section):
    """All of rsta.yaml."""

    sources: list[SourceConfig] = []
    """Files, queries and classes that give tools or items."""
    servers: dict[str, Server] = Field(default={}, alias="mcpServers")
    """By name, the MCP servers that rsta runs calls on. Their tools are named `server.tool`."""
    signals: dict[str, Signal] = {}
    """By name, facts that only the service has."""
    totals: dict[str, Total] = {}
    """By name, running totals that rules read as `totals.NAME`."""
    let: dict[str, str | bool | int | float] = {}
    """Named expressions, with or without parameters. Each may use those above it."""
    clock: Moment | None = None
    """Fixes `now` in expressions, for recorded runs. Ages and windows go on."""
    risks: list[Risk] = []
    """Harms that calls may do. They move steps in a slate, and hold nothing."""
    rules: list[Rule] = []
    """What must happen before a call."""
    second_look: SecondLookSettings = SecondLookSettings()
    """When rsta speaks up against a write that no rule covers."""
    weights: Weights = Weights()
    """What each term of a task's utility counts for. Scaling all of them keeps the order."""
    costs: Costs = Costs()
    """What each kind of oversight costs, as a share of one completed task."""
    encoder: Annotated[str | Literal[False] | None, BeforeValidator(_off)] = None
    """The sentence encoder: a Hugging Face name, a folder, or `off`. `RSTA_ENCODER` overrides it."""
    model: File | None = None
    """A model file that serves in place of the bundled one."""
    ranker: str | None = None
    """A class of your own, as module:Class, that scores the inventory."""
    stages: list[str] = []
    """Classes of your own that change the inventory, in order."""
    learning: Learning = Learning()
    """How the service learns from its log."""
    expose: Literal["slate", "passthrough", "notes"] = "slate"
    """What an MCP client sees: rsta's tools (`slate`), the upstreams' too (`passthrough`), or only the upstreams', with
    advice in their results (`notes`)."""
    most_listed: int = Field(default=100, ge=0)
    """With `expose: notes`, the most upstream tools that are listed. A larger catalog gets rsta's tools instead."""
    shadow: bool = False
    """Runs every valid call, forbidden ones too, and only logs what the rules would have stopped."""
    approvals: Approvals = Approvals()
    """How long requests for approval last, and how people hear of them."""
    principal: Principal | None = None
    """The principal of callers without a token. A request may narrow it, and never widen it."""
    auth: Auth | None = None
    """Whose JWTs are accepted."""
    http: Http = Http()
    """The service's address, and who may reach it."""
    limits: Limits = Limits()
    """How much one process takes on over HTTP."""
    redact: Redact = Redact()
    """What is masked before it is logged."""
    shield: Annotated[ShieldSettings, BeforeValidator(scoped)] = ShieldSettings()
    """Which items are reordered for the principal. `shield: all` is short for its `scope`."""
    memory: Annotated[MemorySettings | None, BeforeValidator(switched)] = None
    """Keeps a profile of each principal. `on` takes the defaults."""
    explanations: Annotated[Explanations | None, BeforeValidator(switched)] = None
    """Gives leading steps a sentence for the principal. `on` takes the defaults."""
    llm: Llm | None = None
    """An optional chat model."""
    k: int = Field(default=5, ge=1, le=MAX_K)
    """The length of a slate whose request names none."""
    descriptions: dict[str, str] = {}
    """By tool, a description in place of its own. Its effect stays."""
    effects: dict[str, Effect] = {}
    """By tool or glob, an effect in place of the one that is declared or guessed."""
    questions: dict[str, str] = {}
    """By parameter, how to ask for it."""
    delegates: dict[DelegateName, Member] = Field(default={}, max_length=100)
    """By name, who else can do a step."""
    tune: dict[str, Spans] = {}
    """By component, the settings that `rsta optimize` may change, each with a range or `text`."""

    @cached_property
    def reads_health(self) -> bool:
        entries: list[Rule | Risk] = [*self.rules, *self.risks]
        return any(expression.may_read(HEALTH) for entry in entries for expression in entry.expressions)

    @property
    def passes_through(self) -> bool:
        entries: list[Config | Server | SourceConfig] = [self, *self.servers.values(), *self.sources]
        return any(entry.expose != "slate" for entry in entries)
