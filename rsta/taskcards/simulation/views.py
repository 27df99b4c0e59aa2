"""What an arm and an agent are shown, and what they must do with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol, runtime_checkable

from rsta.core.slates import Intervention
from rsta.core.values import JsonObject


@dataclass(frozen=True)
class Moment:
    """One decision, as the service sees it. The lists run in step, and their order says nothing."""

    transcript: Sequence[JsonObject]
    """Words as `speaker` and `text`; calls as `object`, `parameters` and `result`."""
    steps: Sequence[Intervention]
    signals: Sequence[JsonObject]
    """Of each step's call, or of the call that it guards."""
    similarity: Sequence[float]
    """Of each step's tool to the principal's words; 0 for a step without one."""
    scores: Sequence[float]
    """By the bundled model."""
    random: Random
    """Seeded."""


@dataclass(frozen=True)
class Lesson:
    """One episode of training."""

    moments: Sequence[Moment]
    taken: Sequence[int | None]
    """For each moment, the step that the agent took; None where it stopped of its own accord."""
    terms: Mapping[str, float]
    utility: float | None
    """None for a recorded run without an outcome."""


@runtime_checkable
class MomentRanker(Protocol):
    """A ranker for the bench alone. One with `score`, as `rsta.pipeline.Ranker` has it, can also serve.

    Either may have `learn(self, lessons: Sequence[Lesson]) -> None`, and must then be one that pickle can copy.
    """

    def rank(self, moment: Moment) -> Sequence[int]:
        """Positions in `moment.steps`, best first. What is left out is not shown."""


@dataclass(frozen=True)
class View:
    """One decision, as the agent sees it."""

    transcript: Sequence[JsonObject]
    slate: Sequence[Intervention]
    k: int
    """How many steps it may inspect."""
    taken: Sequence[Intervention]
    """Its earlier steps in this episode."""
    worth: Sequence[float]
    """Of each step, to a perfect planner that knows no signal. Empty for an agent with `judges = False`."""
    worth_of_stopping: float
    noise: Sequence[float]
    """For each step, a standard normal draw that is the same in every arm."""
    random: Random


class Agent(Protocol):
    """A simulated agent: it chooses a step from what it is shown."""

    def choose(self, view: View) -> int | None:
        """A position in `view.slate`, or None to stop."""
