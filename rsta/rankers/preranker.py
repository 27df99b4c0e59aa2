"""The first of two stages on a large catalog: guesses which tools the model would put first, before any is filled in.

It is a linear model, which `python -m training.preranker` fits to the full model's order.
"""

import json
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, TypeAlias

import numpy as np

from rsta.candidates.grounding.slots import usages_of
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import FoundTools, Grounding, blend
from rsta.core.state import State
from rsta.core.tools import Tool, server_of
from rsta.core.values import Floats
from rsta.rankers.features.columns import behind, best_in_group, shares
from rsta.rankers.features.fills import fillings_of
from rsta.rankers.features.learned_words import WordModels, cues_of, tool_cues
from rsta.rankers.features.traits import traits_of
from rsta.rankers.features.wording import overall_match

WEIGHTS_FILE = "preranker.json"
FEATURES = (
    *("usual", "overall", "clause_lead", "earlier_turns", "server_best", "supplies_a_leader"),
    *("server_of_last", "like_last_tool"),
    *("reads", "deprecated", "required", "to_look_up", "to_be_told"),
)
FLATTENING = 0.7
"""It is fitted to the model's shares raised to this power, so that the places behind the first count too."""
Phase: TypeAlias = Literal["opening", "later"]
"""Each has its own weights: before the first call, a tool that needs a lookup cannot be next."""


def phase_of(state: State) -> Phase:
    return "later" if state.steps else "opening"


class LinearPreranker:
    """Scores tools by their match with the conversation and by what their definitions say."""

    def __init__(self, words: WordModels, values: ValueScorer) -> None:
        self._words, self._values = words, values
        self._own_features = lru_cache(maxsize=20_000)(self._features_of)

    def __call__(self, state: State, found: FoundTools) -> Floats:
        return np.asarray(shares(self.features(state, found) @ _weights()[phase_of(state)], FLATTENING))

    def study(self, blank: Grounding) -> None:
        self._own_features(blank.tool)
        self._words.next_tool.vector_of(tool_cues(blank.tool))
        traits_of(blank.tool)
        fillings_of([blank])

    def features(self, state: State, found: FoundTools) -> Floats:
        """One row of `FEATURES` for each tool."""
        cues, latest = cues_of(state, found.tools), found.turns[-1]
        whole, by_clause = latest.blended
        overall = overall_match(whole, by_clause)
        servers = [traits_of(tool).server for tool in found.tools]
        numbers = {server: at for at, server in enumerate(dict.fromkeys(servers))}
        last = server_of(state.steps[-1][1].object) if state.steps else None
        earlier = [turn.blended[1].max(axis=0) for turn in found.turns[:-1]]
        columns = (
            self._words.next_tool.scores(cues.moment, cues.tools),
            overall,
            behind(by_clause).max(axis=0),
            np.mean(earlier, axis=0) if earlier else overall,
            best_in_group(overall, np.array([numbers[server] for server in servers])),
            found.supplies_a_leader,
            [server == last for server in servers],
            np.zeros(len(servers)) if found.last_tool is None else blend(found.last_tool),
        )
        own = np.array([self._own_features(tool) for tool in found.tools], dtype=np.float32)
        return np.hstack([np.array(columns, dtype=np.float32).T, own])

    def _features_of(self, tool: Tool) -> tuple[float, ...]:
        entries = ((slot.parameter, usage) for slot, *_, usage in usages_of(tool, self._values))
        usages = [usage for parameter, usage in entries if parameter.required and parameter.default is None]
        return (
            tool.effect == "read",
            "deprecated" in tool.description[:400].lower(),
            min(len(usages), 5),
            min(sum(usage.looked_up for usage in usages), 2),
            min(sum(max(usage.copied - usage.looked_up, 0.0) for usage in usages), 3),
        )


@cache
def _weights() -> dict[str, Floats]:
    stored = json.loads((files("rsta.rankers") / WEIGHTS_FILE).read_bytes())
    return {phase: np.array([own[name] for name in FEATURES], dtype=np.float32) for phase, own in stored.items()}
