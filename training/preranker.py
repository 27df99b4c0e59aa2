"""Fits the pre-ranker to the bundled model's order on large catalogs, and rewrites its weights.

python -m training.preranker [DATA]

It learns from the model's scores and sees no label. Run it after the model is trained.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import rsta.rankers
from rsta.candidates.grounding.calls import ground
from rsta.candidates.grounding.options import VALUE_FEATURES
from rsta.candidates.retrieval import Retrieval
from rsta.core.state import State
from rsta.core.values import Floats
from rsta.rankers.features import describe
from rsta.rankers.model import Model
from rsta.rankers.preranker import FEATURES, FLATTENING, WEIGHTS_FILE, LinearPreranker, phase_of
from training.conversations import run_moments
from training.corpus import is_tested, recorded_runs
from training.moments import Moment
from training.rows import encoder_for, in_parallel
from training.searches import search_moments

_SERVICES_AT_ONCE, _RUNS_OF_EACH, _SEARCHES = 9, 14, 200
_WITHOUT_ENCODER_ONE_IN = 4
_PENALTY = 2.0


def on_many_servers() -> Iterator[Moment]:
    """Each recorded task with the tools of several other services beside its own."""
    recorded = recorded_runs()
    names = sorted(recorded)
    random.Random(0).shuffle(names)
    for start in range(0, len(names), _SERVICES_AT_ONCE):
        group = names[start : start + _SERVICES_AT_ONCE]
        tools = list({tool["name"]: tool for name in group for tool in recorded[name][0]["tools"]}.values())
        for name in group:
            yield from run_moments(name, [run | {"tools": tools} for run in recorded[name][:_RUNS_OF_EACH]])


def fit(tables: Sequence[Floats], shares: Sequence[Floats]) -> dict[str, float]:
    """The weights whose softmax over each decision's tools is closest to the model's shares."""
    rows = np.vstack([table - table.mean(axis=0) for table in tables]).astype(float)
    spread = rows.std(axis=0) + 1e-6
    rows /= spread
    wanted = np.concatenate([own**FLATTENING / (own**FLATTENING).sum() for own in shares])
    decision = np.repeat(np.arange(len(tables)), [len(table) for table in tables])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = rows @ weights
        totals = np.bincount(decision, np.exp(scores))
        gradient = rows.T @ (np.exp(scores) / totals[decision] - wanted) + 2 * _PENALTY * weights
        return np.log(totals).sum() - wanted @ scores + _PENALTY * weights @ weights, gradient

    weights = minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B").x / spread
    return dict(zip(FEATURES, weights.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA", help="the folder of public data")
    data = parser.parse_args().data
    moments = [one for one in on_many_servers() if one.next == "call"]
    for name in ("seal", "metatool") if data else ():
        moments += random.Random(0).sample(list(search_moments(data, name, every=1, weight=1)), _SEARCHES)
    moments = [one for one in moments if not is_tested(one)]
    model, encoder = Model.load(), encoder_for(moments)
    values = model.value_scorer(VALUE_FEATURES)
    assert model.words
    preranker = LinearPreranker(model.words, values)

    def example(at: int) -> tuple[str, Floats, Floats]:
        moment, state = moments[at], State(moments[at].events)
        retrieval = Retrieval(moment.catalog, state, encoder if at % _WITHOUT_ENCODER_ONE_IN else None, 1, ())
        groundings = ground(retrieval.tools, state, values)
        features = describe(state, retrieval.finish(), groundings, moment.precedents, model.words)
        shares = np.array(model.chances(features).right, dtype=np.float32) + 1e-12
        return phase_of(state), preranker.features(state, retrieval.found), shares

    examples = in_parallel(example, len(moments), "Ranking")
    weights = {
        phase: fit(*zip(*((table, shares) for own, table, shares in examples if own == phase), strict=True))
        for phase in ("opening", "later")
    }
    Path(rsta.rankers.__file__).with_name(WEIGHTS_FILE).write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
