"""Whether a comparison on held-out tasks is enough to change the model that serves."""

from collections.abc import Collection

from rsta.core.values import JsonObject
from rsta.learning.train.episodes import LEAST_TASKS
from rsta.learning.train.estimators import Comparison
from rsta.store.registry import Basis

_DOUBT = 0.01
"""Each of six measures can earn a promotion, so chance alone does in at most 6% of runs."""
_KEEP_DOUBT, _WORSE = 0.05, 0.8
_NAMES = {
    "fit": "fit",
    "value": "value error",
    "mishap": "mishap error",
    "harm": "harm error",
    "delegation": "delegation error",
    "utility": "estimated utility",
}
MEASURES = {
    "fit": "fit: reciprocal rank of the call made, in successes",
    "value": "value error",
    "mishap": "mishap error",
    "harm": "harm error",
    "delegation": "delegation error",
    "violations": "violations, where it leads with the step taken",
}
ESTIMATORS = {"ips": "IPS", "self_normalised": "self-normalised", "doubly_robust": "doubly robust"}


def helps(found: Comparison | None, *, known: bool) -> bool:
    """Once a lesson is followed the log stops showing it, so a part that is `known` needs no new proof."""
    return found is not None and (found.doubt <= _KEEP_DOUBT or (known and found.worse < _WORSE))


def reversed_comparison(comparison: JsonObject) -> JsonObject:
    """The same comparison, with the two models in each other's place."""
    measures = {
        name: one
        | {"before": one["after"], "after": one["before"], "low": -one["high"], "high": -one["low"]}
        | {"doubt": 1 - one["worse"], "worse": 1 - one["doubt"]}
        for name, one in comparison["measures"].items()
    }
    estimates = {"before": comparison["estimates"]["after"], "after": comparison["estimates"]["before"]}
    return comparison | {"measures": measures, "estimates": estimates}


def verdict(comparison: JsonObject, parts: Collection[str]) -> tuple[Basis | None, str | None]:
    """On what basis the second model may serve, and why or why not. `parts` are those that either model has."""
    measures = {name: one for name, one in comparison["measures"].items() if one["tasks"] >= LEAST_TASKS}
    if any("unsupported" in found for found in comparison["estimates"].values()):
        measures.pop("utility", None)
    # Any log teaches which tools are called at all, whatever its outcomes. That only reorders the places behind the
    # first, so it earns no promotion; nor do those places block one, if the chances have become truer.
    if "fit" in measures and measures["fit_first"]["doubt"] > _KEEP_DOUBT:
        measures["fit"] = {"worse": min(measures[name]["worse"] for name in ("fit", "fit_loss"))}
    better = [
        name for name in _NAMES if name in (*parts, "utility") and measures.get(name, {}).get("doubt", 1) <= _DOUBT
    ]
    if not parts or not better:
        return None, None
    if measures.get("violations", {}).get("worse", 0) >= _WORSE:
        return None, "On held-out tasks it more often leads with the steps of trajectories that broke a rule."
    if "utility" in better:
        return "off-policy", "Its estimated utility on held-out tasks is higher."
    # Without an estimate of utility, no other measure may be clearly worse; with one, that one not even probably.
    bars = {name: _WORSE if name == "utility" else 1 - _KEEP_DOUBT for name in _NAMES}
    if worse := [_NAMES[name] for name, bar in bars.items() if measures.get(name, {}).get("worse", 0) >= bar]:
        return None, f"On held-out tasks its {' and '.join(worse)} is worse."
    return "observational", f"On held-out tasks it is better in {' and '.join(_NAMES[name] for name in better)}."
