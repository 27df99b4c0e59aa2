"""Which delegates, and which protocol, do a tool's calls best when their arguments and signals are so."""

from dataclasses import dataclass

from rsta.core.inventory import Candidate
from rsta.core.slates import Delegate
from rsta.rankers.learned.conditions import Condition, Fields, fields_of

ANY_WAY = "any"


def fields_of_call(step: Candidate) -> Fields:
    """Its arguments and signals, by path."""
    parts = (("args", step.parameters), ("signals", step.signals))
    return {(name, *path): value for name, part in parts for path, value in fields_of(part).items()}


def traits_of(way: Delegate) -> tuple[str, ...]:
    """What a way shares with others, so that one which is little tried is judged by its like."""
    doers = way.members if way.protocol == "vote" else (way.id,)
    return ANY_WAY, way.protocol, f"by {' '.join(sorted(doers))}", way.key


@dataclass(frozen=True)
class Effect:
    """How much better tasks end where a condition holds of the call, in completed tasks."""

    condition: Condition
    share: float
    """Of the calls that it held for."""
    by_trait: dict[str, float]


@dataclass(frozen=True)
class ToolDelegation:
    """What was learned of the ways to delegate one tool."""

    levels: dict[str, float]
    """By trait. Together they give a way's worth for an average call."""
    effects: tuple[Effect, ...]
    usual: dict[str, float]
    """By way, the mean of `shift` over the calls that it was given."""

    def shift(self, fields: Fields, way: Delegate) -> float:
        """The way's worth for this call, less its worth for an average one."""
        return sum(
            (bool(effect.condition.holds(fields)) - effect.share) * effect.by_trait.get(trait, 0.0)
            for effect in self.effects
            for trait in traits_of(way)
        )

    def expected(self, fields: Fields, way: Delegate) -> float:
        return sum(self.levels.get(trait, 0.0) for trait in traits_of(way)) + self.shift(fields, way)


@dataclass(frozen=True)
class Delegation:
    """Corrects the delegates' track records, which know only the tool, for the call at hand."""

    tools: dict[str, ToolDelegation]

    def edge(self, step: Candidate, way: Delegate) -> float:
        """How much better the way should do with this call than with those of its record."""
        if not (known := self.tools.get(step.tool or step.object or "")):
            return 0.0
        return known.shift(fields_of_call(step), way) - known.usual.get(way.key, 0.0)
