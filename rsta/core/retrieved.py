"""What the early stages hand to the ranker: how tools match the conversation, and how their parameters fill."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rsta.core.locks import cached_property
from rsta.core.slates import Evidence, Missing
from rsta.core.state import State
from rsta.core.tools import Parameter, Tool
from rsta.core.values import Floats, JsonObject


class By(IntEnum):
    """The ways to compare a text with a tool. A match has one row for each, and one column for each tool."""

    WORDS = 0
    NAME = 1
    PARAMETERS = 2
    PHRASES = 3
    SERVER = 4
    """How much better the best tool of the same server matches: a task tends to stay with one server."""
    MEANING = 5
    NAME_MEANING = 6


ROLES = {
    "list": "list all available items",
    "search": "search or find by keyword",
    "read": "read or get the contents",
    "describe": "describe the structure, schema or metadata",
    "status": "check the current status",
    "history": "show the history or log of changes",
    "analyse": "count, analyse or calculate statistics",
    "query": "run a query",
    "open": "open, load or connect",
    "create": "create or add a new one",
    "update": "update, edit or change an existing one",
    "delete": "delete, remove or cancel",
    "move": "move, rename or copy",
    "send": "send a message",
    "save": "save, export or commit",
    "configure": "configure settings and administer permissions",
}
"""What tools commonly do. The encoder says how like each phrase a tool or a request is, in whatever words."""

_WEIGHTS = np.array([[0.18, 0.04, 0, 0.1, 0.3, 0.85, 0.15], [0.36, 0.15, 0, 0.15, 0.3, 0, 0]], dtype=np.float32)


def blend(match: Floats) -> Floats:
    """One similarity for each tool, from matches shaped (..., By, tools). Meaning is NaN without an encoder."""
    with_meaning = _WEIGHTS[0] @ match
    return np.asarray(
        _WEIGHTS[1, : By.MEANING] @ match[..., : By.MEANING, :] if np.isnan(with_meaning).any() else with_meaning
    )


@dataclass(frozen=True)
class UtteranceMatch:
    """One utterance of the principal, against the retrieved tools."""

    position: int
    text: str
    whole: Floats
    clauses: Floats
    roles: Floats | None = None
    """Each clause's likeness to each of `ROLES`."""

    @cached_property
    def blended(self) -> tuple[Floats, Floats]:
        """One similarity for each tool: with the whole, and with each clause."""
        return blend(self.whole), blend(self.clauses)

    def among(self, tools: Sequence[int]) -> "UtteranceMatch":
        """Against only the tools at these positions."""
        return UtteranceMatch(self.position, self.text, self.whole[:, tools], self.clauses[:, :, tools], self.roles)


class Supply(NamedTuple):
    """One retrieved tool may yield a value that another needs."""

    producer: int
    consumer: int
    parameter: str
    strength: float


class FoundTools(NamedTuple):
    """What a search of a large catalog gave, before it is narrowed to the tools that are worth filling in."""

    tools: list[Tool]
    turns: list[UtteranceMatch]
    last_tool: Floats | None
    supplies_a_leader: list[bool]
    """Whether the tool may yield an id that one of the best matches needs."""


class ToolShortlist(NamedTuple):
    """Those of the found tools that are worth filling in."""

    kept: list[int]
    """Their positions."""
    share_left_out: float
    """The chance that the right tool is one of the others."""


@dataclass(frozen=True, slots=True)
class Retrieved:
    tools: list[Tool]
    turns: list[UtteranceMatch]
    """The first turn and the latest few, oldest first."""
    agent: Floats | None
    last_result: Floats | None
    last_tool: Floats | None
    supplies: list[Supply]
    mentions: list[tuple[int, int]]
    """Pairs of tools where the first one's description names the second."""
    likeness: Floats
    """Of each pair of tools, up to 1."""
    roles: Floats | None = None
    """Each tool's likeness to each of `ROLES`."""
    last_roles: Floats | None = None
    intent: UtteranceMatch | None = None

    def among(self, kept: list[int]) -> "Retrieved":
        """Only the tools at these positions."""
        places = {old: new for new, old in enumerate(kept)}
        supplies = (edge for edge in self.supplies if edge.producer in places and edge.consumer in places)
        agent, last_result, last_tool = (
            None if match is None else match[:, kept] for match in (self.agent, self.last_result, self.last_tool)
        )
        return Retrieved(
            tools=[self.tools[at] for at in kept],
            turns=[turn.among(kept) for turn in self.turns],
            agent=agent,
            last_result=last_result,
            last_tool=last_tool,
            supplies=[Supply(places[edge.producer], places[edge.consumer], *edge[2:]) for edge in supplies],
            mentions=[(places[one], places[other]) for one, other in self.mentions if {one, other} <= places.keys()],
            likeness=self.likeness[kept][:, kept],
            roles=None if self.roles is None else self.roles[kept],
            last_roles=self.last_roles,
            intent=self.intent and self.intent.among(kept),
        )


class Usage(NamedTuple):
    """How agents use a parameter like this one. Each field is a chance, or NaN under a model that has none."""

    given: float = math.nan
    copied: float = math.nan
    """Its value stands word for word in the conversation."""
    looked_up: float = math.nan
    """Its value comes from a result, and nobody said it."""
    written: float = math.nan
    """Its value is a query, a text or an edit."""
    kept: float = math.nan
    """It has the value that an earlier call gave it, as a repository's path does."""
    looks: tuple[float, ...] = ()
    """For each way in which a value may look, such as "has a digit", the chance that its values do."""

    @classmethod
    def of(cls, chances: tuple[float, ...]) -> "Usage":
        given, copied, looked_up, written, kept, *looks = chances
        return cls(given, copied, looked_up, written, kept, tuple(looks))

    @property
    def is_written(self) -> bool:
        return self.written >= 0.5


class Fill(NamedTuple):
    """How well the trajectory supplies one parameter."""

    parameter: Parameter
    role: str
    """The sort of value it takes: "identifier", "date", "text" and so on."""
    confidence: float = 0.0
    filled: bool = False
    said_ago: int | None = None
    """In turns of the principal."""
    seen_ago: int | None = None
    """In calls."""
    unused: bool = False
    """No call has taken the value yet."""
    untried: int = 0
    """How many plausible values this tool has not been called with."""
    in_agent_words: bool = False
    in_list: bool = False
    record_said: int = 0
    """How many words the principal has used of the record that the value names."""
    record_fits: int = 0
    """How many words of the tool's name describe that record, as "pending" may an order."""
    usage: Usage = Usage()
    carried: bool = False
    """An earlier call gave this parameter the same value."""


class Coverage(NamedTuple):
    """What was said against what one tool takes, by kind of value: dates, numbers, names and so on."""

    values_short: int = 0
    """How many more values it requires than were said."""
    values_absent: int = 0
    """Parameters not filled, with no value of their kind to spare."""
    values_uncomposed: int = 0
    """Parameters not filled, although a value of their kind was said."""
    free_values_lacking: int = 0
    """Parameters not filled that any words could fill."""
    values_spare: int = 0
    values_untakeable: int = 0
    """Values of a kind for which it has no parameter."""
    terms_spare: int = 0
    """Other words of the request that its definition does not have."""
    terms_known: float = 0.0
    """The share of those other words that it has."""
    terms_in_purpose: int = 0
    """Words of the request in its name or description."""


@dataclass(frozen=True, slots=True)
class GroundedCall:
    parameters: JsonObject
    evidence: dict[str, Evidence]
    missing: dict[str, Missing]
    fit: float
    repeat: bool
    """This very call has been made before."""
    unsure: dict[str, Missing] = field(default_factory=dict)
    """Parameters whose value is one of several that a result lists, with nothing to tell which is meant."""


@dataclass(frozen=True, slots=True, eq=False)
class Grounding:
    """A tool's likeliest calls, best first."""

    tool: Tool
    calls: list[GroundedCall]
    fills: list[Fill]
    coverage: Coverage = field(default_factory=Coverage)
    repeats: bool = False
    """With its likeliest values, sure or not, the call has been made before."""
    continues: bool = False
    """Its first call fetches the page after the one that it last returned."""
    is_blank: bool = False
    """It is the tool as if nothing had been said, and is the same in every decision."""


class Narrowed(NamedTuple):
    """All the tools that a search found, where only some were grounded. Many features compare a tool with the rest."""

    found: Retrieved
    groundings: list[Grounding]
    """One for each of them, blank for those that were left out."""
    shortlist: ToolShortlist


@dataclass(frozen=True, slots=True)
class Matched:
    """All that the model's features are computed from."""

    progress: State
    """The state without its dry runs, which have done nothing."""
    retrieved: Retrieved
    groundings: list[Grounding]
    """One for each retrieved tool."""
    narrowed: Narrowed | None = None
