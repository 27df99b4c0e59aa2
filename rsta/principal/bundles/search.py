"""A beam search with swaps, quick enough to serve."""

import math

import numpy as np
from numpy.typing import NDArray

from rsta.principal.bundles.exact import cheapest
from rsta.principal.bundles.problem import BundleProblem, Numbers

_WIDTH, _POLISHED, _LEVELS = 300, 5, 64


def search(problem: BundleProblem) -> list[int] | None:
    """None only if nothing is feasible. Whatever it gives has been checked against every limit."""
    if any(len(members) < count for members, count in zip(problem.categories, problem.counts, strict=True)):
        return None
    found = _beam(problem)
    # Looking ahead covers the budget, but not items that exclude each other.
    if not found and np.isinf(problem.pairs).any():
        found = list(filter(None, [cheapest(problem)]))
    best = max((_polished(problem, chosen) for chosen in found), key=problem.value, default=None)
    return best if best is not None and problem.allows(best) else None


def _beam(problem: BundleProblem) -> list[list[int]]:
    """Within a category it picks by rising price, so the least that the rest will cost is known exactly."""
    costs = problem.costs
    by_price = [np.array(sorted(members, key=lambda at: costs[at]), dtype=np.int64) for members in problem.categories]
    picks = [
        (members, left) for members, count in zip(by_price, problem.counts, strict=True) for left in range(count)[::-1]
    ]
    floors = [float(costs[members[:count]].sum()) for members, count in zip(by_price, problem.counts, strict=True)]
    chosen, last = np.zeros((1, 0), dtype=np.int64), np.full(1, -1)
    values, spent, gains = np.zeros(1), np.zeros(1), problem.worth[None, :]
    for (members, left), hope in zip(picks, _hopes(problem, [members for members, _ in picks]), strict=True):
        running = np.concatenate([[0], np.cumsum(costs[members]), np.full(left, math.inf)])
        with_the_rest = running[left + 1 :] - running[: len(members)]
        floors = floors if left else floors[1:]
        room = problem.limit - spent[:, None] - sum(floors[bool(left) :])
        fits = np.isfinite(with_the_rest) & (with_the_rest <= room) & (np.arange(len(members)) > last[:, None])
        states, places = np.nonzero(fits & np.isfinite(gains[:, members]))
        items = members[places]
        values, spent = values[states] + gains[states, items], spent[states] + costs[items]
        best = np.argsort(-values - hope[_level(problem, problem.limit - spent)], kind="stable")[:_WIDTH]
        states, items, values, spent = states[best], items[best], values[best], spent[best]
        chosen, gains = np.column_stack([chosen[states], items]), gains[states] + problem.pairs[items]
        last = places[best] if left else np.full(len(best), -1)
    return [chosen[at].tolist() for at in np.argsort(-values, kind="stable")[:_POLISHED]]


def _level(problem: BundleProblem, amounts: Numbers) -> NDArray[np.int64]:
    if not 0 < problem.limit < math.inf:
        return np.zeros(len(amounts), dtype=np.int64)
    return np.rint(amounts / problem.limit * _LEVELS).clip(0, _LEVELS + 1).astype(np.int64)


def _hopes(problem: BundleProblem, picks: list[NDArray[np.int64]]) -> list[Numbers]:
    """After each pick: roughly what the later ones can add, by the money that is left."""
    hopes, levels = [np.zeros(_LEVELS + 2)], np.arange(_LEVELS + 2)
    for members in picks[:0:-1]:
        left = levels[:, None] - _level(problem, problem.costs[members])
        # Rounding may make a feasible state look a little short of money.
        hopes.append((hopes[-1][left.clip(0)] + problem.worth[members] + left.clip(None, 0)).max(axis=1))
    return hopes[::-1]


def _polished(problem: BundleProblem, chosen: list[int]) -> list[int]:
    """Swaps one item for another of its category while that helps."""
    category = {at: np.array(members) for members in problem.categories for at in members}
    improved = True
    while improved:
        improved = False
        for place in range(len(chosen)):
            rest, rivals = chosen[:place] + chosen[place + 1 :], category[chosen[place]]
            gains = problem.worth + problem.pairs[rest].sum(axis=0)
            gains[rest] = -math.inf
            rivals = rivals[problem.costs[rivals] <= problem.limit - problem.costs[rest].sum()]
            if len(rivals) and gains[best := int(rivals[gains[rivals].argmax()])] > gains[chosen[place]] + 1e-9:
                chosen, improved = [*chosen[:place], best, *chosen[place + 1 :]], True
    return chosen
