"""Which tool goes with which words and which earlier calls on this service: the linear part of the fit model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from rsta.core.state import State
from rsta.core.text.words import terms
from rsta.core.values import Floats

Cues: TypeAlias = dict[str, float]
"""What is true of a moment, and how strongly each thing counts."""

_MOST_TEXT, _MOST_WORDS, _MOST_STEPS = 1_000, 40, 30


def words_of(text: str) -> tuple[str, ...]:
    """No numbers or codes, which belong to one task."""
    return _words(text[:_MOST_TEXT])


@lru_cache(maxsize=1_024)
def _words(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for term in terms(text) if term.isalpha()))[:_MOST_WORDS]


def cues_of(state: State, verdicts: Mapping[str, str] = {}) -> Cues:
    """The words, the calls and how their checks came out. Not the agent's own words, which many agents never send."""
    called = [step.object for _, step in state.steps[-_MOST_STEPS:]]
    this_turn = [step.object for step in state.steps_this_turn[-_MOST_STEPS:]]
    last, words = called[-1] if called else "", words_of(state.latest_words)
    # The first call of a turn is often a step towards what the words name, and a later one the thing itself.
    phase = "later" if this_turn else "first"
    kinds: dict[str, tuple[float, Sequence[str]]] = {
        "always": (1.0, [""]),
        "after": (0.7, [last]),
        f"{phase} after": (0.7, [last]),
        "called": (1.0, list(dict.fromkeys(called))),
        "just called": (1.0, list(dict.fromkeys(this_turn))),
        "checked": (2.0, [name + verdict for name, verdict in verdicts.items()]),
        "said": (2.0, words),
        f"{phase} said": (1.0, words),
    }
    return {f"{kind}:{one}": size / len(found) ** 0.5 for kind, (size, found) in kinds.items() for one in found}


@dataclass(frozen=True)
class LinearModel:
    weights: dict[str, dict[str, float]]
    """By cue and tool, what is added to the tool's score."""

    @cached_property
    def _table(self) -> tuple[dict[str, int], dict[str, int], Floats]:
        """The last column is that of any other tool."""
        tools = {name: at for at, name in enumerate(sorted({t for by_tool in self.weights.values() for t in by_tool}))}
        table = np.zeros((len(self.weights), len(tools) + 1), dtype=np.float32)
        for row, by_tool in zip(table, self.weights.values(), strict=True):
            row[[tools[name] for name in by_tool]] = list(by_tool.values())
        return {cue: at for at, cue in enumerate(self.weights)}, tools, table

    def added(self, cues: Cues, tools: Sequence[str]) -> Floats:
        rows, columns, table = self._table
        known = [cue for cue in cues if cue in rows]
        sizes = np.array([cues[cue] for cue in known], dtype=np.float32)
        sums: Floats = (sizes[:, None] * table[[rows[cue] for cue in known]]).sum(axis=0)
        return sums[[columns.get(name, -1) for name in tools]]
