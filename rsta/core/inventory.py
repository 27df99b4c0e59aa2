"""The service's private view of a decision: every possible step, and what its score is computed from."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from rsta.core.ledger import HEALTH
from rsta.core.retrieved import Grounding, Matched
from rsta.core.slates import Call, Conflict, Delegate, Evidence, Intervention, Missing, Mode, Part
from rsta.core.tools import Effect, Kind, Tool
from rsta.core.values import Floats, JsonObject, compact, json_type

_PERHAPS_ASKED = 0.2
UNCHECKED = "The gateway cannot check this"
OVER_BUDGET = "Over the principal's budget"
AGAINST_LIMITS = "Against the principal's limits"
MISTAKE = "likely mistake"
"""The name of the hazard that a second look adds."""
DECLINED = "not wanted"
"""The name of the hazard of a call that the principal said not to make."""
FAILED_CHECK_HARM = 0.95
"""The least chance of a risk whose check has failed."""


@dataclass(frozen=True, slots=True)
class Hazard:
    """One way in which a call can do harm."""

    name: str
    probability: float
    loss: float


Mistake: TypeAlias = Literal["unasked", "forbidden", "wrong value", "unread", "too wide", "ambiguous", "repeated"]


@dataclass(frozen=True, slots=True)
class Doubt:
    """What a second look has against a write. It rests on the conversation alone, so it is public."""

    mistake: Mistake
    chance: float
    """That the write is a mistake."""
    reason: str
    parameter: str | None = None
    """The one that it is about, if any is."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """An intervention before it is scored. The log stores these fields, so a new one needs a default."""

    mode: Mode
    object: str | None
    parameters: JsonObject = field(default_factory=dict)
    kind: Kind = "tool"
    effect: Effect | None = None
    tool: str | None = None
    delegate: Delegate | None = None
    reasons: tuple[str, ...] = ()
    missing: dict[str, Missing] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    requires: tuple[str, ...] = ()
    guards: Call | None = None
    question: str | None = None
    wait_seconds: int | None = None
    approval_id: str | None = None
    steps: tuple[Part, ...] = ()
    explanation: str | None = None

    row: int | None = None
    """The row of features that describes its tool."""
    fit: float = 1.0
    """How likely these parameters are, beside the tool's likeliest."""
    match: float = 0.0
    """For an item, the chance that it is what is wanted even if no tool sounds like the request."""
    item: JsonObject = field(default_factory=dict)
    """The item that the call is about, private attributes included."""
    proposed: bool = False
    """The agent proposed it, and its arguments are valid."""
    unsourced: tuple[str, ...] = ()
    """Proposed ids that nobody said and no result holds, and such numbers where the principal said another."""
    unseen: tuple[str, ...] = ()
    """Parameters that name a record which no result has shown."""
    reads: dict[str, Call] = field(default_factory=dict)
    """By parameter: a read that would show its record, or supply its missing value."""
    repeats: bool = False
    """Only in older logs: the agent proposed a call that it had already made."""
    signals: JsonObject = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """For the operator: they may quote a signal."""
    hazards: tuple[Hazard, ...] = ()
    ruled_out: str | None = None
    """Why it may never be offered."""
    serves: int | None = None
    """For oversight, the position in the inventory of the act that it is for."""
    detects: dict[str, float] = field(default_factory=dict)
    """For a check, the share of each of that act's hazards that it would reveal."""
    unblocks: float | None = None
    """For a step that meets a rule, the chance that the act may go ahead after it."""
    outlasts: str | None = None
    """For a wait, a read or a question that no rule asks for, the hazard that may be gone afterwards."""
    supplies: bool = False
    """It is a read that stands in for a question."""
    needed: float = 0.0
    """For a question, the least chance that it has to be asked, whatever the model expects."""
    own: int | None = None
    """For a check that is also a possible step in its own right, that step's position."""
    parts: tuple[int, ...] = ()
    """The positions of a bundle's acts, or of a fragment's first."""
    stands_for: int | None = None
    """For another delegate's way of doing an act, that act's position. `fit` is then its share of the act's worth."""
    hand_off_id: str | None = None
    """The hand-off within which it was offered."""
    unsure: dict[str, Missing] = field(default_factory=dict)
    """Parameters whose value is one of several, with nothing to tell which is meant. A slate shows them as guesses."""
    doubted: bool = False
    """A write that may not be wanted. A slate shows its values as guesses, so that it cannot be run unread."""
    confidence: float | None = None
    alarm: str | None = None
    """The tool of a risk's check that this call has failed."""
    asked: float | None = None
    """For a call under a risk with a check: the chance that the principal's words ask for a change of its kind."""

    @property
    def was_stopped(self) -> bool:
        """Whether its own check spoke against it, and the principal may have wanted it. A look alone stops nothing."""
        return bool(self.alarm) and (self.asked or 0.0) >= _PERHAPS_ASKED

    @property
    def is_exact(self) -> bool:
        """Whether a rule, a signal or a delegate bears on this very call, which is then shown with all its values."""
        return bool(self.requires or self.delegate or self.signals.keys() - {HEALTH})

    @property
    def identity(self) -> Hashable:
        """Equal for two candidates that are the same step to the agent."""
        # Running a check is the same call whether or not it is named a check.
        mode = "act" if self.mode == "verify" else self.mode
        sure = [item for item in self.parameters.items() if self.is_exact or item[0] not in self.unsure]
        return mode, self.object, self.tool, compact(sorted(sure)) if sure else "", self.delegate

    def _withheld(self) -> dict[str, Missing]:
        if self.is_exact:
            return {}
        doubted = self.parameters.items() if self.doubted else ()
        return {name: Missing(type=json_type(value), guesses=[value]) for name, value in doubted} | self.unsure

    def public(self, id: str) -> Intervention:
        """What an agent sees of it."""
        withheld = self._withheld()
        return Intervention(
            id=id,
            mode=self.mode,
            object=self.object,
            parameters={name: value for name, value in self.parameters.items() if name not in withheld},
            delegate=self.delegate,
            kind=self.kind,
            effect=self.effect,
            reasons=list(self.reasons),
            confidence=self.confidence,
            tool=self.tool,
            missing=self.missing | withheld,
            evidence={name: source for name, source in self.evidence.items() if name not in withheld},
            requires=list(self.requires),
            guards=self.guards,
            question=self.question,
            wait_seconds=self.wait_seconds,
            approval_id=self.approval_id,
            steps=list(self.steps),
            explanation=self.explanation,
        )


@dataclass(frozen=True, slots=True)
class Features:
    """One row for each retrieved tool or item."""

    names: tuple[str, ...]
    objects: tuple[str, ...]
    values: Floats

    def without(self, *prefixes: str) -> "Features":
        """Less the features whose names begin with one of these."""
        kept = [at for at, name in enumerate(self.names) if not name.startswith(prefixes)]
        return Features(tuple(self.names[at] for at in kept), self.objects, self.values[:, kept])

    def column(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]


@dataclass(frozen=True, slots=True)
class Chances:
    """What a model expects of this step."""

    right: list[float]
    """By row: that the tool is a right next step."""
    must_ask: list[float]
    """By row: that, if so, the principal has to answer something first."""
    nothing_fits: float
    done: float
    wanted: list[float] = field(default_factory=list)
    """By row: that the task calls for the tool at all, now or later. Empty if no write has values or guesses."""
    stop_bar: float = 0.0
    """The least chance with which `finish` or `abstain` may lead."""


@dataclass(frozen=True, slots=True)
class Score:
    """Expected utility, with the two chances behind it."""

    utility: float
    p: float
    q: float = 0.0


@dataclass(frozen=True)
class Inventory:
    """Every step that is possible now, and those ruled out. Iterating it yields the candidates."""

    candidates: list[Candidate]
    groundings: Mapping[str, Grounding] = field(default_factory=dict)
    """By name, each tool that a candidate or a check may call."""
    matched: Matched | None = None
    """How the tools were found. The log does not keep it."""
    features: Features = field(default_factory=lambda: Features((), (), np.zeros((0, 0), dtype=np.float32)))
    chances: Chances = field(default_factory=lambda: Chances([], [], 1.0, 0.0))
    warnings: list[str] = field(default_factory=list)
    """For the agent: what makes this slate worse than it could be."""
    conflicts: list[Conflict] = field(default_factory=list)
    scores: Sequence[float] = ()
    """For a ranker of the user's own: what rsta gives each candidate."""

    def copy(self) -> "Inventory":
        """For code that is not ours: changing the copy's candidates or warnings changes nothing else."""
        own = deepcopy((self.candidates, self.chances, self.warnings, self.conflicts))
        return Inventory(own[0], dict(self.groundings), self.matched, self.features, *own[1:], list(self.scores))

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, position: int) -> Candidate:
        return self.candidates[position]


@dataclass(frozen=True)
class Policy:
    """What chose the order, beyond the bundled model. Positions are those of the inventory."""

    learned_hash: str | None = None
    lead_chances: dict[int, float] = field(default_factory=dict)
    """The probability with which each step could have come first. Empty if the order was not drawn."""
    drawn: int | None = None
    """The step that exploration moved to the front."""
    shadow_hash: str | None = None
    shadow_lead: int | None = None
    risk_signals: dict[str, bool] = field(default_factory=dict)
    """Signal fields that stand for risk: true if more is riskier, false if only a declared risk knows how."""
    ranker: str | None = None
    """The user's own ranker, if the scores are its."""
    chat_head: list[int] = field(default_factory=list)
    """The steps that a chat model's order put first."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A scored inventory."""

    inventory: list[Candidate]
    features: Features
    chances: Chances
    scores: list[Score]
    order: list[int]
    """Positions in the inventory, best first. The slate is its head."""
    warnings: list[str]
    conflicts: list[Conflict] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    """What the rerankers did, for the decision that is about to be logged."""
    propensities: Sequence[float] = ()
    """For each step shown, the probability that it stood in that place. Exploration sets it."""

    @classmethod
    def of(cls, inventory: Inventory, scores: Sequence[float | Score]) -> "Ranking":
        """In the order of the scores."""
        steps, warnings = inventory.candidates, list(dict.fromkeys(inventory.warnings))
        scored = [one if isinstance(one, Score) else Score(one, 0.0) for one in scores]
        ranked = order(steps, scored)
        return cls(steps, inventory.features, inventory.chances, scored, ranked, warnings, inventory.conflicts)

    def unranked(self) -> Inventory:
        """The inventory without its scores, to be ranked again."""
        return Inventory(self.inventory, {}, None, self.features, self.chances, self.warnings, self.conflicts)


def order(inventory: Sequence[Candidate], scores: Sequence[Score]) -> list[int]:
    """Positions, best first, without the ruled out. A step that the inventory holds twice keeps its better place."""

    def key(position: int) -> tuple[float, bool, int]:
        candidate = inventory[position]
        return -scores[position].utility, candidate.mode == "act" and bool(candidate.requires), position

    best: dict[object, int] = {}
    for position in sorted(range(len(inventory)), key=key):
        if not inventory[position].ruled_out:
            best.setdefault(inventory[position].identity, position)
    return list(best.values())


def tool_of(act: Candidate, groundings: Mapping[str, Grounding]) -> Tool:
    """What the act calls. An item that no tool takes stands for itself."""
    if act.kind == "item" and act.tool is None:
        return Tool(act.object or "", "", "write", act.item, "item")
    return groundings[act.tool or act.object or ""].tool
