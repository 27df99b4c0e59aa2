"""Gives the leading steps of a slate their sentence for the principal."""

from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.finding import look_up
from rsta.config.principal import Explanations
from rsta.core.inventory import Ranking
from rsta.principal.explanations import explain, facts_of
from rsta.principal.llm import ChatStages


def explained(ranking: Ranking, offering: ActionSpace, policy: Explanations, consultant: ChatStages | None) -> Ranking:
    inventory, warnings = list(ranking.inventory), list(ranking.warnings)
    for at in ranking.order[: policy.first]:
        step = inventory[at]
        found = look_up(offering.shelves, step.item["id"]) if step.item else None
        facts = facts_of(step, found.columns.public(found.item) if found else {})
        inventory[at] = replace(step, explanation=explain(facts, policy, consultant, warnings))
    return replace(ranking, inventory=inventory, warnings=warnings)
