"""Whether a card is complete, agrees with itself, and describes recommendation towards agents at all."""

from rsta.core.values import JsonObject
from rsta.taskcards.cards.schema import Card

_OVERSIGHT = {"ask", "abstain", "verify", "sandbox", "escalate"}
_OF_THE_TASK = {"completion", "success", "utility"}


def boundary(card: Card) -> dict[str, bool | None]:
    """The four conditions of the paper's section 2. None where the card does not say."""
    recipient, judged_by = card.recipient, card.outcomes.judged_by
    return {
        "An agent or an orchestrator receives the ranking": None if recipient is None else recipient != "person",
        "The steps that are ranked can be listed or rebuilt": card.inventory.reconstructable,
        "The order can change the trajectory": card.ranking.changes_trajectory,
        "Success is judged by how trajectories end": None if judged_by is None else judged_by == "trajectory outcomes",
    }


def implied_answers(card: Card) -> dict[str, bool | None]:
    """What the ten fields say to the checklist."""
    figures = card.outcomes.figures.keys()
    return {
        "recipient_named": card.recipient is not None or None,
        "stakeholders_named": bool(card.stakeholders) or None,
        "inventory_defined": bool(card.inventory.built_from and card.recommendables.objects) or None,
        "oversight_offered": bool(_OVERSIGHT & set(modes)) if (modes := card.recommendables.modes) else None,
        "inventory_reconstructable": card.inventory.reconstructable,
        "task_and_stakeholder_outcomes": bool(figures & _OF_THE_TASK and figures - _OF_THE_TASK) or None,
    }


def review(card: Card) -> JsonObject:
    """Checks a card for what it must report."""
    needed = {
        **{name: getattr(card, name) for name in ("recipient", "stakeholders", "state", "signals")},
        "inventory.built_from": card.inventory.built_from,
        "inventory.reconstructable": card.inventory.reconstructable,
        "recommendables.objects": card.recommendables.objects or None,
        "recommendables.modes": card.recommendables.modes or None,
        "ranking.slate_length": card.ranking.slate_length,
        "ranking.changes_trajectory": card.ranking.changes_trajectory,
        "outcomes.judged_by": card.outcomes.judged_by,
        "outcomes.figures": card.outcomes.figures or None,
        **{name: getattr(card, name) for name in ("attribution", "robustness")},
        **{f"checklist.{name}": answer for name, answer in card.checklist},
    }
    unfilled = [name for name, value in needed.items() if value is None or value == ""]
    contradictions = [
        f"checklist.{name} is {str(given).lower()}, but the fields above say otherwise"
        for name, implied in implied_answers(card).items()
        if None not in (implied, given := getattr(card.checklist, name)) and given != implied
    ]
    conditions = boundary(card)
    is_rsta = False if False in conditions.values() else None if None in conditions.values() else True
    passed = bool(is_rsta) and not unfilled and not contradictions
    found = {"unfilled": unfilled, "contradictions": contradictions, "boundary": conditions}
    return {"name": card.name, "passed": passed, "is_rsta": is_rsta} | found
