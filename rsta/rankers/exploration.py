"""Now and then puts another harmless step first, so that the log shows what it would have led to."""

from collections.abc import Callable
from random import Random

from rsta.config.learning import Exploration
from rsta.core.inventory import Candidate, Ranking
from rsta.rankers.learned.features import action_of


def lead_chances(ranking: Ranking, settings: Exploration, declared: Callable[[str], bool]) -> dict[int, float]:
    """By position in the inventory. `declared` says whether a tool's effect is stated, and not guessed."""
    if not (settings.rate and ranking.order):
        return {}
    best, *rest = ranking.order
    inventory, scores = ranking.inventory, ranking.scores
    # What the agent proposed, and what a rule demands, are not left to chance.
    settled = any(step.proposed for step in inventory) or inventory[best].requires or scores[best].utility <= 0
    least = settings.floor * scores[best].utility
    others = (
        [] if settled else [at for at in rest if scores[at].utility >= least and _harmless(inventory[at], declared)]
    )
    stopping = (
        inventory[best].mode in ("finish", "abstain") or ranking.chances.nothing_fits + ranking.chances.done > 0.5
    )
    others = [at for at in others if not stopping or inventory[at].effect == "read"]
    # Each kind of step gets a place before any gets a second, or variants of one question would take them all.
    firsts = {action_of(inventory[at]): at for at in reversed(others)}.values()
    others = sorted(others, key=lambda at: at not in firsts)[: settings.among]
    return {best: 1 - settings.rate if others else 1.0} | {at: settings.rate / len(others) for at in others}


def _harmless(step: Candidate, declared: Callable[[str], bool]) -> bool:
    if step.steps:
        return False
    if step.mode not in ("act", "verify"):
        return step.mode == "ask"
    # Wording cannot show that a write can be undone.
    reversible = step.effect == "read" or (step.effect == "write" and declared(step.tool or step.object or ""))
    return reversible and not step.missing and (step.mode == "verify" or not step.requires)


def draw(chances: dict[int, float], seed: str) -> int:
    """One position, drawn by its chance. The same seed draws the same."""
    return Random(seed).choices(list(chances), list(chances.values()))[0]


def led_by(order: list[int], lead: int | None) -> list[int]:
    """The order with `lead` moved to the front."""
    return order if lead is None else [lead, *(at for at in order if at != lead)]


def place_chances(order: list[int], chances: dict[int, float], lead: int | None, k: int) -> list[float]:
    """For each step shown, the probability that it stood in that place."""
    shown = led_by(order, lead)[:k]
    if len(chances) < 2:
        return [1.0] * len(shown)
    possible = [(chance, led_by(order, other)) for other, chance in chances.items()]
    return [sum(chance for chance, other in possible if other[place] == at) for place, at in enumerate(shown)]
