"""Tests the paper's three claims, each as the paired difference between two arms that differ in one thing."""

from typing import NamedTuple

from rsta.core.values import JsonObject
from rsta.taskcards.experiments.figures import by_cohort, difference
from rsta.taskcards.experiments.sweep import Sweep

SMALLEST_EFFECT = 0.02
"""In completed tasks. An interval that lies within this of 0 shows that there is no effect worth having."""
_BESIDE = ("completion", "violations", "approvals", "interruptions", "side_effects", "clean_up")


class Claim(NamedTuple):
    """One of the paper's claims, and the two arms that test it."""

    number: int
    says: str
    varies: str
    against: str
    arm: str = "rsta"


CLAIMS = (
    Claim(1, "The order matters, even among few steps.", "the order", "similarity"),
    Claim(2, "The service's private signals add utility.", "the signals", "no-signals"),
    Claim(3, "Ranked oversight beats a veto after ranking.", "whether oversight is ranked", "guardrail"),
    Claim(2, "Signals add utility even if no risk is declared.", "the signals", "no-risks-no-signals", "no-risks"),
)
ARMS = tuple(dict.fromkeys(arm for claim in CLAIMS for arm in (claim.arm, claim.against)))


def verdict_on(effect: JsonObject) -> str:
    """What an effect's interval says of its claim."""
    if effect["low"] >= -SMALLEST_EFFECT and effect["high"] <= SMALLEST_EFFECT:
        return "no effect"
    return "supported" if effect["low"] > 0 else "contradicted" if effect["high"] < 0 else "undecided"


def judge(sweep: Sweep) -> list[JsonObject]:
    """Each claim whose arms the sweep has, at each K and length."""
    found = []
    for claim in CLAIMS:
        for cell, own in sweep.episodes.items():
            if cell.arm != claim.arm or not (other := sweep.episodes.get(cell._replace(arm=claim.against))):
                continue
            effect, cohorts = difference(own, other), by_cohort(other)
            found.append(
                {"claim": claim.number, "says": claim.says, "varies": claim.varies}
                | {"arm": claim.arm, "against": claim.against}
                | {"k": cell.k or "all", "length": cell.length, "verdict": verdict_on(effect), "utility": effect}
                | {"beside": {name: difference(own, other, name) for name in _BESIDE}}
                | {"cohorts": {name: difference(mine, cohorts[name]) for name, mine in by_cohort(own).items()}}
            )
    return found
