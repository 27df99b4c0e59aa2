"""Tool search, as a host without rsta offers it: BM25 and the sentence encoder over names and descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.context import Context
from rsta.candidates.indexer import Indexer
from rsta.candidates.matching import Matcher
from rsta.core.inventory import Candidate, Inventory
from rsta.core.retrieved import blend
from rsta.core.slates import Missing
from rsta.core.state import State, Step
from rsta.core.tools import Tool
from rsta.pipeline import FixedProposer, Pipeline

_USED = 0.6
"""What a tool loses once it has run for the present request, so that the results move on with the task.

Of the settings tried on the training tasks of the worlds that come with rsta, this completed the most at K=3.
"""


def bare_call(tool: Tool) -> Candidate:
    """A tool as an entry of a list: nothing is filled in."""
    missing = {one.name: Missing(type=one.type) for one in tool.parameters if one.required}
    return Candidate("act", tool.name, effect=tool.effect, missing=missing)


@dataclass(frozen=True)
class ToolSearch:
    """A ranker. Its query is the context's `intent`, and the steps of its state are the tools that have run."""

    indexer: Indexer

    def score(self, inventory: Inventory, context: Context) -> list[float]:
        catalog = context.tools.catalog
        match = Matcher(catalog, self.indexer.encoder_for(catalog)[0]).turn(0, context.intent or "")
        # A request may name several steps, so the best match of any one clause counts as much as the whole.
        likeness = (blend(match.whole) + np.max(blend(match.clauses), axis=0)) / 2
        used = {step.object for _, step in context.state.steps if not step.failed}
        return [float(likeness[catalog.rows[one.object or ""]]) - _USED * (one.object in used) for one in inventory]

    def find(self, tools: ActionSpace, query: str, made: Sequence[Step] = ()) -> list[Candidate]:
        """Every tool, best first."""
        if not (every := list(map(bare_call, tools.catalog.tools))):
            return []
        context = Context(State(tuple(made)), tools, intent=query)
        ranking = Pipeline(FixedProposer(Inventory(every)), (), self, ()).rank(context)
        return [every[at] for at in ranking.order]
