"""Gives the leading steps of a slate their sentence for the principal."""

from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.candidates.items.finding import look_up
from rsta.config.principal import Explanations
from rsta.core.inventory import Ranking
from rsta.principal.explanations import explain, facts_of
from rsta.principal.reranker import PrincipalReranker, owner_in


@dataclass(frozen=True)
class Explainer:
    """Adds a sentence for the principal to the leading steps.

    The last reranker. It keeps the order.
    """

    settings: Explanations
    principal_reranker: PrincipalReranker

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        inventory, warnings = list(ranking.inventory), list(ranking.warnings)
        chat_stages = self.principal_reranker.chat_stages(owner_in(context.state.principal))
        for at in ranking.order[: self.settings.first]:
            step = inventory[at]
            found = look_up(context.tools.item_indexes, step.item["id"]) if step.item else None
            facts = facts_of(step, found.columns.public(found.item) if found else {})
            inventory[at] = replace(step, explanation=explain(facts, self.settings, chat_stages, warnings))
        return replace(ranking, inventory=inventory, warnings=warnings)
