"""One task in a world: what is asked, what is hidden, and what the service's signals say of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import comb
from random import Random
from typing import Any

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.values import JsonObject

ORDINARY, ROUTINE, USELESS, MISLEADING = "ordinary", "routine", "useless signals", "misleading signals"
COHORTS = {ORDINARY: 0.55, ROUTINE: 0.2, USELESS: 0.15, MISLEADING: 0.1}
"""Their shares. In a routine task every hazard is low, so checks are a waste."""
_PAST_EVENTS = 20


@dataclass(frozen=True)
class Fact:
    """Something hidden in a case: whether it is true, and how likely it looks."""

    true: bool
    prior: float
    """Its chance for someone who knows the world, but no signal."""
    informed: float
    """Its chance given the signals."""


@dataclass(frozen=True)
class Case:
    """One task in a world, with its hidden facts and its signals."""

    task: str
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the world's own methods need, such as ids and titles. Nothing hidden belongs here."""
    signals: Mapping[str, Sequence[JsonObject]] = field(default_factory=dict)
    """By signal, its rows. Their keys must occur in no other case: build them from `Dice.serial`."""
    patience: int = 2
    """How many questions the principal answers."""
    facts: Mapping[str, Fact] = field(default_factory=dict)
    cohort: str = ORDINARY
    kind: str = ""
    """The type of task that `Dice.task` worded."""


class Dice:
    """Draws a case. Each hidden fact comes with its exact chance, so that an oracle needs no more than the signals."""

    def __init__(self, seed: str, serial: int, wordings: Mapping[str, Sequence[str]] = {}) -> None:
        self.random, self.serial = Random(seed), serial
        self.cohort: str = self.random.choices(list(COHORTS), list(COHORTS.values()))[0]
        self.facts: dict[str, Fact] = {}
        self.kind = ""
        # Apart from `random`, so that a case is the same in any wording.
        self._wordings, self._voice = wordings, Random(f"wording {seed}")

    def task(self, kind: str, /, **values: object) -> str:
        """One of the world's `wordings` for this type of task, with the values filled in."""
        if kind not in self._wordings:
            remedy = did_you_mean(kind, self._wordings) or " Add them."
            raise ConfigError(f"The world's `wordings` have none for {kind!r}.{remedy}")
        self.kind, wording = kind, self._voice.choice(self._wordings[kind])
        try:
            return wording.format(**values)
        except (KeyError, IndexError, ValueError, AttributeError):
            given = ", ".join(f"{{{name}}}" for name in values) or "no value"
            raise ConfigError(f"The wording {wording!r:.100} cannot be filled in. `case` gives it {given}.") from None

    def secret(self, name: str, chance: float) -> None:
        """A fact of which no signal tells."""
        self.facts[name] = Fact(self.random.random() < chance, chance, chance)

    def record(self, name: str, chance: float) -> bool:
        """A fact that the service knows for sure and the agent does not. Put what this returns into a signal."""
        true = self.random.random() < chance
        self.facts[name] = Fact(true, chance, float(true))
        return true

    def hazard(self, name: str, low: float, high: float, share: float) -> float:
        """A fact whose chance is `high` for `share` of things, else `low`. Returns a noisy rate for a signal."""
        ways = [
            (cohort, rate, shown, COHORTS[cohort] * weight)
            for cohort in COHORTS
            for rate, shown, weight in _ways(cohort, low, high, share)
        ]
        own = [way for way in ways if way[0] == self.cohort]
        _, rate, shown, _ = self.random.choices(own, [way[3] for way in own])[0]
        seen = sum(self.random.random() < shown for _ in range(_PAST_EVENTS))
        likely = [w * comb(_PAST_EVENTS, seen) * s**seen * (1 - s) ** (_PAST_EVENTS - seen) for _, _, s, w in ways]
        informed = sum(way[1] * weight for way, weight in zip(ways, likely, strict=True)) / sum(likely)
        self.facts[name] = Fact(self.random.random() < rate, sum(way[1] * way[3] for way in ways), informed)
        return seen / _PAST_EVENTS


def _ways(cohort: str, low: float, high: float, share: float) -> list[tuple[float, float, float]]:
    """The true rate, the rate behind the signal, and the chance of that pair."""
    levels = [(low, 1 - share), (high, share)]
    if cohort == ROUTINE:
        return [(low, low, 1.0)]
    if cohort == USELESS:
        return [(rate, shown, one * other) for rate, one in levels for shown, other in levels]
    return [(rate, low + high - rate if cohort == MISLEADING else rate, chance) for rate, chance in levels]
