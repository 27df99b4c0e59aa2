"""The bundle search beside SciPy's exact solver, on random problems: python -m benchmarks.principal.bundles"""

import json
import math
import tempfile
import time
from collections.abc import Callable

import numpy as np

import rsta
from rsta.principal.bundles.exact import optimum
from rsta.principal.bundles.problem import BundleProblem
from rsta.principal.bundles.search import search

ITEMS, _PROBLEMS, _PATIENCE = 200, 10, 30
_KINDS = ("lamp", "desk", "chair", "monitor", "keyboard")


def random_problem(seed: int, size: int, kinds: int) -> BundleProblem:
    """Better items cost more, the budget binds, and of all pairs 10% fit or clash somewhat and 2% never meet."""
    dice = np.random.default_rng(seed)
    prices = dice.uniform(2, 60, size).round(2)
    worth = 0.4 * dice.random(size) + 0.6 * prices / 60
    pairs = np.where(dice.random((size, size)) < 0.1, dice.uniform(-0.1, 0.3, (size, size)), 0.0)
    pairs = np.triu(np.where(dice.random((size, size)) < 0.02, -math.inf, pairs), 1)
    categories = [list(range(kind, size, kinds)) for kind in range(kinds)]
    return BundleProblem(
        worth, prices, pairs + pairs.T, categories, [1] * kinds, round(dice.uniform(12, 35) * kinds, 2)
    )


def beside_the_solver(kinds: int) -> None:
    gaps, served, solved = [], [], []
    for seed in range(_PROBLEMS):
        problem, start = random_problem(seed, ITEMS, kinds), time.perf_counter()
        found, middle = search(problem), time.perf_counter()
        best = optimum(problem, _PATIENCE)
        served.append(1_000 * (middle - start))
        solved.append(time.perf_counter() - middle)
        if best and solved[-1] < _PATIENCE:
            gaps.append(100 * (1 - (problem.value(found) if found else 0) / problem.value(best)))
    figures = {"categories": kinds, "proven_optimal": len(gaps), "worst_gap_percent": round(max(gaps, default=-1), 2)}
    times = {"slowest_search_ms": round(max(served), 1), "median_solver_s": round(float(np.median(solved)), 1)}
    print(json.dumps(figures | times), flush=True)


def whole_request() -> None:
    """Parsing, judging and the search; and then a whole logged slate."""
    prices = np.random.default_rng(0).uniform(2, 60, ITEMS).round(2)
    items = [
        {"id": f"I-{n}", "title": f"Model {n} {_KINDS[n % 5]}", "price": float(price), "brand": f"Brand {n % 7}"}
        for n, price in enumerate(prices)
    ]
    with (
        tempfile.TemporaryDirectory() as state,
        rsta.load(data_dir=state) as service,
        rsta.load_shield(data_dir=state) as shield,
    ):
        ways: dict[str, Callable[[str], object]] = {
            "shield_ms": lambda task: shield.rerank(task, items).bundle,
            "slate_ms": lambda task: [s for s in service.rank_actions(task, items=items).interventions if s.steps],
        }
        times: dict[str, list[float]] = {name: [] for name in ways}
        for budget in range(100, 140):
            for name, way in ways.items():
                start = time.perf_counter()
                if not way(f"A {', a '.join(_KINDS)}, under ${budget} in total"):
                    raise SystemExit(f"No bundle came of a budget of {budget}.")
                times[name].append(1_000 * (time.perf_counter() - start))
    print(json.dumps({name: round(float(np.median(own[10:])), 1) for name, own in times.items()}))


if __name__ == "__main__":
    for categories in (3, 5):
        beside_the_solver(categories)
    whole_request()
