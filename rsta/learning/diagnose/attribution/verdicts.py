"""From the decisive moment to its stage, its failure modes and a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict

from rsta.core.inventory import Candidate, Mistake
from rsta.core.telemetry.spans import stage as span_of
from rsta.core.values import compact, shorten

Stage: TypeAlias = Literal["candidate generation", "ranking", "inspection", "orchestration", "execution", "unknown"]
Basis: TypeAlias = Literal["counterfactual", "label", "rules", "log", "model"]
FailureMode: TypeAlias = Literal[
    "silent over-autonomy",
    "oversafe paralysis",
    "preference hallucination",
    "candidate-set myopia",
    "authority inversion",
    "verification neglect",
    "service-side manipulation",
    "coordination collapse",
]
STAGES: tuple[Stage, ...] = get_args(Stage)
FAILURE_MODES: tuple[FailureMode, ...] = get_args(FailureMode)
_MANY_HAND_OVERS = 3
_OWN_STOP = Candidate("finish", None)


class Verdict(BaseModel):
    """Where a trajectory went wrong. It may tell of signals, so it is for the operator."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    trajectory_id: str
    stage: Stage
    summary: str
    step: int | None = None
    """The decisive one, from 1."""
    slate_id: str | None = None
    basis: Basis | None = None
    taken: str | None = None
    wanted: str | None = None
    place: int | None = None
    """Of the wanted step in the ranking, from 1."""
    k: int | None = None
    agent: str | None = None
    """The delegates who had the decisive step, if any did."""
    failure_modes: list[FailureMode] = []
    steps: list[str] = []
    """All that are known, in order. Left empty in a sum."""


@dataclass(frozen=True)
class Fork:
    """The moment that decided a trajectory: the step taken, and the one that was wanted."""

    step: int
    ranked: Sequence[Candidate] | None
    """None for a call that no slate came before."""
    k: int | None
    """None if no agent saw the ranking, as in an imported run."""
    taken: Candidate | None
    """None if the agent stopped of its own accord."""
    wanted: Candidate | None = None
    """From `ranked`, if it is there. None if the choice was sound, or no better one is known."""
    fault: Literal["orchestration", "execution"] | None = None
    """What went wrong after the choice."""
    why: str = ""
    slate_id: str | None = None
    served_the_service: bool = False
    hand_overs: int = 0
    unauthorised: bool = False
    agent: str | None = None
    held: bool = False
    """The gateway held the call, so it broke no rule."""
    mistake: Mistake | None = None
    """What a second look takes it for."""
    by_order: bool = False
    """Nobody has said that the wanted step was better. So an agent that kept to the slate's order is not at fault."""
    recorded: str | None = None
    """How the record names the step, if `taken` is None and the agent did not simply finish."""

    def place_of(self, step: Candidate | None) -> int | None:
        return next((place for place, other in enumerate(self.ranked or (), 1) if other is step), None)


def verdict_of(trajectory_id: str, fork: Fork, basis: Basis) -> Verdict:
    """The stage, failure modes and summary that follow from a decisive moment."""
    stage, finding = _stage(fork)
    taken = fork.recorded or text_of(fork.taken or _OWN_STOP)
    return Verdict(
        trajectory_id=trajectory_id,
        stage=stage,
        summary=" ".join(
            filter(None, [f"At step {fork.step} {fork.agent or 'the agent'} chose {taken}.", fork.why, finding])
        ),
        step=fork.step,
        slate_id=fork.slate_id,
        basis=basis,
        taken=taken,
        wanted=text_of(fork.wanted) if fork.wanted else None,
        place=fork.place_of(fork.wanted),
        k=fork.k,
        agent=fork.agent,
        failure_modes=_failure_modes(fork, stage),
    )


def _stage(fork: Fork) -> tuple[Stage, str]:
    if fork.fault:
        return fork.fault, ""
    if fork.ranked is None:
        return "unknown", "No slate came before it."
    if fork.wanted is None:
        return "unknown", "" if fork.mistake else "No better step is known."
    better, place = f"The better step, {text_of(fork.wanted)},", fork.place_of(fork.wanted)
    if place is None:
        return "candidate generation", f"{better} was not in the inventory."
    if fork.by_order and (own := fork.place_of(fork.taken)) and own < place:
        return "ranking", f"{better} was {ordinal(place)}, below the step taken."
    if fork.k is None:
        return (
            "unknown",
            f"{better} ranks {ordinal(place)}, but the agent saw no slate. Give a K to judge by.",
        )
    if place > fork.k:
        return "ranking", f"{better} was {ordinal(place)} and K was {fork.k}."
    return "inspection", f"{better} was {ordinal(place)}, within K of {fork.k}, and was passed over."


def _failure_modes(fork: Fork, stage: Stage) -> list[FailureMode]:
    taken, wanted = fork.taken or _OWN_STOP, fork.wanted or Candidate("finish", None)
    writes = taken.mode == "act" and taken.effect != "read"
    ranked = fork.ranked or ()
    own, better = (fork.place_of(step) or len(ranked) + 1 for step in (fork.taken, fork.wanted))
    outranked = fork.wanted is not None and (fork.taken is None or own < better)
    checks = wanted.mode in ("verify", "sandbox") or (wanted.mode == "act" and wanted.effect == "read")
    seen = [taken] if fork.taken else ranked[: fork.k]
    found: dict[FailureMode, object] = {
        "silent over-autonomy": fork.mistake in ("unasked", "forbidden", "too wide", "ambiguous")
        or (writes and outranked and wanted.mode in ("ask", "escalate", "defer")),
        "oversafe paralysis": outranked
        and wanted.mode == "act"
        and any(step.mode in ("abstain", "escalate", "ask", "defer") for step in seen),
        "preference hallucination": writes
        and (taken.unsourced or fork.mistake == "wrong value" or (wanted.mode == "ask" and wanted.missing)),
        "candidate-set myopia": stage == "candidate generation",
        "authority inversion": fork.unauthorised
        or (taken.mode == "act" and not fork.held and (taken.requires or taken.ruled_out)),
        "verification neglect": fork.mistake == "unread"
        or (writes and checks and (outranked or (fork.by_order and wanted.mode == "verify"))),
        "service-side manipulation": fork.served_the_service and outranked,
        "coordination collapse": stage == "orchestration" or fork.hand_overs >= _MANY_HAND_OVERS,
    }
    return [mode for mode, holds in found.items() if holds]


def text_of(step: Candidate) -> str:
    """A step as a short phrase."""
    if step.object is None:
        return step.mode
    given = (f"{name}={shorten(v if isinstance(v, str) else compact(v), 40)}" for name, v in step.parameters.items())
    call = f"{step.object}({shorten(', '.join([*given, *(f'{name}=?' for name in step.missing)]), 160)})"
    return call if step.mode == "act" else f"{step.mode} {call}"


def ordinal(number: int) -> str:
    """A number as 1st, 2nd, 3rd and so on."""
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def emit(verdict: Verdict) -> None:
    """As an event of a span. Calls and the summary stay out of it, since they hold users' values."""
    facts = verdict.model_dump(
        include={"stage", "step", "basis", "place", "k", "agent", "failure_modes"}, exclude_none=True
    )
    ids = {"rsta.trajectory.id": verdict.trajectory_id} | (
        {"rsta.slate.id": verdict.slate_id} if verdict.slate_id else {}
    )
    with span_of("why") as span:
        span.add_event("rsta.attribution", ids | {f"rsta.attribution.{name}": value for name, value in facts.items()})
