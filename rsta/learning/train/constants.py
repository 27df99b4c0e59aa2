"""Measures the scorer's constants from the log: what oversight costs, and how often it frees a held call."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from rsta.config.rules import Risk, Rule
from rsta.config.schema import Config
from rsta.core.utility import Costs, Weights
from rsta.learning.train.episodes import LEAST_TASKS, Episode
from rsta.oversight.steps import UNBLOCKS
from rsta.rankers.learned.constants import Constants
from rsta.rankers.learned.harm import LearnedCheck

_MOST_EPISODES, _MOST_COLUMNS = 10_000, 30
_WORTH_OF_DEFAULT = 5
"""In held calls."""
_DOUBT, _LEAST_ERRORS = 0.01, 4
"""A rate must differ from its default with at most this doubt, and a cost from 0 by this many standard errors."""


class Rate(NamedTuple):
    """How the held calls of one tool fared after one kind of step."""

    tool: str
    need: str
    freed: int
    held: int

    @property
    def assumed(self) -> float:
        return UNBLOCKS[self.need]

    @property
    def chance(self) -> float:
        return round((self.freed + _WORTH_OF_DEFAULT * self.assumed) / (self.held + _WORTH_OF_DEFAULT), 2)

    @property
    def differs(self) -> bool:
        fewer = bdtr(self.freed, self.held, self.assumed)
        more = bdtr(self.held - self.freed, self.held, 1 - self.assumed)
        return bool(2 * min(fewer, more) < _DOUBT)


def measured_rates(episodes: Sequence[Episode]) -> Iterator[Rate]:
    """Those that enough trajectories show. Each counts once, by its last such call."""
    ends: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for episode in episodes[:_MOST_EPISODES]:
        for key, freed in {(hold.tool, hold.need): hold.freed for hold in episode.holds}.items():
            ends[key].append(freed)
    return (Rate(*key, sum(own), len(own)) for key, own in sorted(ends.items()) if len(own) >= LEAST_TASKS)


def measured_costs(checks: Collection[str], episodes: Sequence[Episode], weights: Weights) -> dict[str, float]:
    """By key of `Costs`, what one such step adds to a task's `cost` and `delay`, by least squares. Only clear ones."""
    ended = [episode for episode in episodes if episode.ending.success is not None][:_MOST_EPISODES]
    terms = (episode.ending.terms for episode in ended)
    spent = np.array([weights.cost * own.get("cost", 0) + weights.delay * own.get("delay", 0) for own in terms])
    if not spent.any():
        return {}
    rows = [_steps_by_kind(episode, checks) for episode in ended]
    common = Counter(name for row in rows for name in row)
    kinds = [name for name in Costs.model_fields if common[name] >= LEAST_TASKS]
    names = dict.fromkeys([*kinds, "always", *(name for name, _ in common.most_common(_MOST_COLUMNS))])
    matrix = np.array([[row[name] for name in names] for row in rows], dtype=np.float64)
    # The ridge leaves a step that always comes with some other without a clear cost of its own.
    inverse = np.linalg.inv(matrix.T @ matrix + 1e-6 * np.eye(len(names)))
    fitted = inverse @ matrix.T @ spent
    errors = max(float(np.std(spent - matrix @ fitted)), 1e-3) * np.diag(inverse) ** 0.5
    return {
        name: float(f"{fitted[at] / weight:.2g}")
        for at, name in enumerate(kinds)
        if (weight := weights.delay if name == "defer" else weights.cost) and fitted[at] > _LEAST_ERRORS * errors[at]
    }


def _steps_by_kind(episode: Episode, checks: Collection[str]) -> Counter[str]:
    row = Counter("verify" if tool in checks else f"call {tool}" for tool in episode.calls.tools)
    row.update(mode for s in episode.samples if (mode := str(s.step["action="]).partition(" ")[0]) != "call")
    # At the gateway a person is asked by running the call, so no such step is reported.
    asked = Counter({"approval": "escalate", "confirm": "ask"}.get(hold.need) or "held" for hold in episode.holds)
    return (row | asked) + Counter(always=1, failed=int(not episode.ending.success))


def constants_of(
    episodes: Sequence[Episode], config: Config, learned: Sequence[LearnedCheck], known: Constants
) -> tuple[Constants, list[Rate]]:
    """Also the rates that differ from their defaults. What is `known` stays where the log no longer shows it."""
    entries: list[Rule | Risk] = [*config.rules, *config.risks]
    declared = (entry.check.verify for entry in entries if entry.check)
    costs = measured_costs({*declared, *(check.tool for check in learned)}, episodes, config.weights)
    rates = list(measured_rates(episodes))
    chances = {(tool, need): chance for tool, own in known.unblocks.items() for need, chance in own.items()}
    chances = {key: chance for key, chance in chances.items() if key not in [rate[:2] for rate in rates]}
    unblocks: dict[str, dict[str, float]] = {}
    for (tool, need), chance in sorted((chances | {rate[:2]: rate.chance for rate in rates if rate.differs}).items()):
        unblocks.setdefault(tool, {})[need] = chance
    return Constants(known.costs | costs, unblocks), [rate for rate in rates if rate.differs]
