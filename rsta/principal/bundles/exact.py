"""The same problem as a mixed-integer program, for SciPy's solver."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from rsta.principal.bundles.problem import BundleProblem

_Row = tuple[dict[int, float], float, float]


def cheapest(problem: BundleProblem) -> list[int] | None:
    """The cheapest choice of items that go together, whatever their worth."""
    return optimum(replace(problem, worth=-problem.prices, pairs=np.where(np.isinf(problem.pairs), -math.inf, 0.0)), 2)


def optimum(problem: BundleProblem, seconds: float) -> list[int] | None:
    """The best that it has after `seconds`. None if nothing is feasible."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    size, listed = len(problem.worth), sorted(at for members in problem.categories for at in members)
    rows: list[_Row] = [
        (dict.fromkeys(own, 1), n, n) for own, n in zip(problem.categories, problem.counts, strict=True)
    ]
    rows.append(({at: problem.costs[at] for at in listed}, 0, problem.limit))
    rows += [({a: 1, b: 1}, 0, 1) for a, b in combinations(listed, 2) if np.isinf(problem.pairs[a, b])]
    finite = np.nan_to_num(problem.pairs, neginf=0.0)
    pairs = list(combinations(listed, 2)) if finite.any() else []
    rows += _products(problem, {pair: size + at for at, pair in enumerate(pairs)}) if pairs else []
    gains = np.concatenate([problem.worth, [finite[pair] for pair in pairs]])
    cells = np.array([(row, column, value) for row, (own, _, _) in enumerate(rows) for column, value in own.items()])
    matrix = coo_array((cells[:, 2], cells[:, :2].T.astype(int)), shape=(len(rows), len(gains)))
    result = milp(
        -gains,
        constraints=LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows]),
        integrality=np.arange(len(gains)) < size,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    chosen = None if result.x is None else [at for at in listed if result.x[at] > 0.5]
    return chosen if chosen and problem.allows(chosen) else None


def _products(problem: BundleProblem, columns: dict[tuple[int, int], int]) -> list[_Row]:
    """A chosen item meets so many of each category, and any other meets none. That pins each pair's variable."""
    rows: list[_Row] = []
    for item in (at for members in problem.categories for at in members):
        for members, count in zip(problem.categories, problem.counts, strict=True):
            meetings = {columns[min(item, other), max(item, other)]: 1.0 for other in members if other != item}
            rows.append((meetings | {item: (item in members) - count}, 0, 0))
    return rows
