"""Learns how the worth of each delegate and protocol depends on a call's arguments and signals.

It is a ridge regression on a few conditions. Trees would miss the usual case, in which one delegate is good where
another is bad, since neither the delegate nor the condition then says anything alone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from rsta.core.errors import NotFoundError
from rsta.core.hand_offs import Handed
from rsta.core.inventory import Candidate
from rsta.core.slates import Delegate
from rsta.core.utility import Weights
from rsta.learning.train.choices import Numbers
from rsta.learning.train.episodes import Episode
from rsta.learning.train.estimators import Comparison, compare
from rsta.rankers.learned.conditions import Condition, FieldPath, Fields
from rsta.rankers.learned.delegation import ANY_WAY, Delegation, Effect, ToolDelegation, fields_of_call, traits_of
from rsta.store.damage import DamagedRowError
from rsta.store.hand_offs import latest_done
from rsta.store.log import Log

MOST_HAND_OFFS = 4_000
_LEAST_CALLS, _MOST_EFFECTS, _MOST_VALUES, _MOST_CONDITIONS = 8, 4, 6, 200
_QUANTILES = np.linspace(0.1, 0.9, 9)
_USUAL_EFFECT, _LEAST_NOISE = 0.25, 0.1
"""Standard deviations, in completed tasks: of what one trait does, and of an outcome at the least."""


@dataclass(frozen=True)
class DelegatedCall:
    """A hand-off that was done, and how its task ended."""

    episode: Episode
    tool: str
    way: Delegate
    fields: Fields
    reward: float


class DelegationSplits:
    """The log's hand-offs, divided for training and testing as its tasks are."""

    def __init__(
        self,
        log: Log,
        episodes: Sequence[Episode],
        held_out: Sequence[Episode],
        blocks: Mapping[str, int],
        weights: Weights,
    ) -> None:
        self._blocks, self._held_out = blocks, {episode.key for episode in held_out}
        ended = {episode.heading.id: episode for episode in episodes}
        self._examples = []
        for handed in latest_done(log.database, MOST_HAND_OFFS):
            episode = ended.get(handed.trajectory_id)
            if episode and episode.ending.utility is not None:
                reward = min(max(episode.ending.utility / weights.completion, -2.0), 2.0)
                fields = fields_of_call(_call_of(handed, log))
                self._examples.append(DelegatedCall(episode, handed.tool, handed.delegate, fields, reward))

    def train(self, without: int | None = None) -> Delegation | None:
        """On all but one block's tasks, or on all. None if no argument or signal bears on any tool's hand-offs."""
        tools = {tool: _trained(examples) for tool, examples in self._by_tool(without).items()}
        tools = {tool: one for tool, one in tools.items() if one.effects}
        return Delegation(tools) if tools else None

    def errors(
        self, before: Callable[[str], Delegation | None], after: Callable[[str], Delegation | None]
    ) -> Comparison | None:
        """Of two models by task, on the held-out hand-offs.

        Where one knows nothing, its guess lets each condition bear on all ways alike, which would change no order.
        """
        tested, blind, values = [one for one in self._examples if one.episode.key in self._held_out], {}, []
        for one in tested:
            if (block := self._blocks[task := one.episode.task]) not in blind:
                blind[block] = {tool: _trained(own, alike=True) for tool, own in self._by_tool(block).items()}
            known = (blind[block] | (model.tools if model else {}) for model in (before(task), after(task)))
            guesses = [tools[one.tool].expected(one.fields, one.way) if one.tool in tools else 0.0 for tools in known]
            values.append([(one.reward - guesses[0]) ** 2, 1.0, (one.reward - guesses[1]) ** 2, 1.0])
        return compare([one.episode.task for one in tested], np.array(values), more_is_better=False) if tested else None

    def _by_tool(self, without: int | None) -> dict[str, list[DelegatedCall]]:
        found = defaultdict(list)
        for one in self._examples:
            if without is None or self._blocks.get(one.episode.task) != without:
                found[one.tool].append(one)
        return found


def _call_of(handed: Handed, log: Log) -> Candidate:
    """With the signals that its slate had, if the log still holds that."""
    try:
        offered = log.decision(handed.slate_id).ranking.inventory
    except (NotFoundError, DamagedRowError):
        offered = []
    own = (step for step in offered if (step.tool or step.object) == handed.tool and step.delegate)
    given = (step for step in own if all(handed.parameters.get(name) == v for name, v in step.parameters.items()))
    step = max(given, key=lambda step: len(step.parameters), default=Candidate("act", handed.tool))
    return replace(step, parameters=handed.parameters)


def _conditions(calls: Sequence[Fields]) -> Iterator[Condition]:
    """Thresholds on each number, and the commonest values of anything else."""
    values: dict[FieldPath, list[bool | float | str]] = defaultdict(list)
    for fields in calls:
        for path, value in fields.items():
            values[path].append(value)
    for path, seen in sorted(values.items()):
        if numbers := [value for value in seen if isinstance(value, float)]:
            bars = sorted(set(np.quantile(numbers, _QUANTILES, method="lower").tolist()))
            yield from (Condition(path, "above", bar) for bar in bars)
        others = Counter(value for value in seen if not isinstance(value, float)).most_common(_MOST_VALUES)
        yield from (Condition(path, "in", [value]) for value, count in others if count >= _LEAST_CALLS)


def _trained(examples: Sequence[DelegatedCall], *, alike: bool = False) -> ToolDelegation:
    """Adds conditions one at a time, while the evidence for the best outweighs the number that were tried."""
    traits = sorted({trait for one in examples for trait in traits_of(one.way)})
    has = np.array([[trait in traits_of(one.way) for trait in traits] for one in examples], dtype=float)
    varying = [ANY_WAY] if alike else traits
    crossed = has[:, [traits.index(trait) for trait in varying]]
    rewards = np.array([one.reward for one in examples])
    target, noise = rewards - rewards.mean(), max(float(rewards.std()), _LEAST_NOISE)
    tried: list[tuple[Condition, Numbers]] = []
    for condition in _conditions([one.fields for one in examples]):
        holds = np.array([bool(condition.holds(one.fields)) for one in examples], dtype=float)
        if _LEAST_CALLS <= holds.sum() <= len(holds) - _LEAST_CALLS and len(tried) < _MOST_CONDITIONS:
            tried.append((condition, holds))

    def design(chosen: Sequence[int]) -> Numbers:
        return np.hstack([has, *((tried[at][1] - tried[at][1].mean())[:, None] * crossed for at in chosen)])

    chosen: list[int] = []
    while len(chosen) < min(_MOST_EFFECTS, len(tried)):
        evidence = {at: _fitted(design([*chosen, at]), target, noise)[1] for at in range(len(tried))}
        best = max(evidence, key=evidence.__getitem__)
        if evidence[best] - _fitted(design(chosen), target, noise)[1] <= log(1 + len(tried)):
            break
        chosen.append(best)
    weights = _fitted(design(chosen), target, noise)[0].round(4)
    levels = dict(zip(traits, weights[: len(traits)].tolist(), strict=True))
    levels[ANY_WAY] += round(float(rewards.mean()), 4)
    effects = tuple(
        Effect(tried[at][0], round(float(tried[at][1].mean()), 4), dict(zip(varying, own.tolist(), strict=True)))
        for at, own in zip(chosen, weights[len(traits) :].reshape(-1, len(varying)), strict=True)
    )
    learned, shifts = ToolDelegation(levels, effects, {}), defaultdict(list)
    for one in examples:
        shifts[one.way.key].append(learned.shift(one.fields, one.way))
    return replace(learned, usual={way: round(float(np.mean(own)), 4) for way, own in sorted(shifts.items())})


def _fitted(design: Numbers, target: Numbers, noise: float) -> tuple[Numbers, float]:
    """A ridge regression's weights, and the logarithm of its evidence, up to a constant."""
    precision = np.eye(design.shape[1]) + design.T @ design * (_USUAL_EFFECT / noise) ** 2
    pull = design.T @ target * _USUAL_EFFECT / noise**2
    scaled = np.linalg.solve(precision, pull)
    return scaled * _USUAL_EFFECT, float(pull @ scaled - np.linalg.slogdet(precision)[1]) / 2
