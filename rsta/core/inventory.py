"""The service's private view of a decision: every possible step, and what its score is computed from."""

from dataclasses import dataclass, field

from rsta.core.slates import Call, Conflict, Delegate, Evidence, Intervention, Missing, Mode, Part
from rsta.core.tools import Effect, Kind
from rsta.core.values import Floats, JsonObject

OVER_BUDGET = "Over the principal's budget"
AGAINST_LIMITS = "Against the principal's limits"


@dataclass(frozen=True, slots=True)
class Hazard:
    """One way in which a call can do harm."""

    name: str
    probability: float
    loss: float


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
    """The agent proposes a call that it has already made."""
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
    """For waiting that no rule asks for, the hazard that may be gone afterwards."""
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

    def public(self, id: str) -> Intervention:
        return Intervention(
            id=id,
            mode=self.mode,
            object=self.object,
            parameters=self.parameters,
            delegate=self.delegate,
            kind=self.kind,
            effect=self.effect,
            reasons=list(self.reasons),
            tool=self.tool,
            missing=self.missing,
            evidence=self.evidence,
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


@dataclass(frozen=True, slots=True)
class Chances:
    """What a model expects of this step."""

    right: list[float]
    """By row: that the tool is a right next step."""
    must_ask: list[float]
    """By row: that, if so, the principal has to answer something first."""
    nothing_fits: float
    done: float


@dataclass(frozen=True, slots=True)
class Score:
    """Expected utility, with the two chances behind it."""

    utility: float
    p: float
    q: float = 0.0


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
