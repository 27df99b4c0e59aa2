"""What successful runs of this service did at moments like this one, and after requests like this one."""

from collections import Counter
from functools import lru_cache
from math import log

import numpy as np

from rsta.core.precedents import PastTurn, Precedent, Precedents
from rsta.core.retrieved import Retrieved
from rsta.core.state import State
from rsta.core.text.clauses import bounded
from rsta.core.text.words import term_set
from rsta.core.tools import server_of
from rsta.core.values import Floats
from rsta.rankers.features.columns import Columns

_END = ""
_SHARP = 8.0


class _Index:
    """Each moment of each past turn as a row: the turn, the call before it, how many calls in, and what came next."""

    def __init__(self, precedents: tuple[Precedent, ...]) -> None:
        self.turns: list[PastTurn] = [turn for precedent in precedents for turn in precedent.turns]
        counts = Counter(term for turn in self.turns for term in turn.terms)
        self.rarity = {term: log((len(self.turns) + 1) / count) ** 2 for term, count in counts.items()}
        self.lengths = [sum(self.rarity[term] for term in sorted(turn.terms)) ** 0.5 for turn in self.turns]
        self.numbers = {_END: 0}
        rows = []
        for at, turn in enumerate(self.turns):
            names = [turn.earlier_tool, *(step.object for step in turn.steps), _END]
            numbers = [self.numbers.setdefault(name, len(self.numbers)) for name in names]
            rows += [(at, numbers[depth], depth, numbers[depth + 1]) for depth in range(len(names) - 1)]
        self.turn, self.before, self.depth, self.next = np.array(rows).T
        self.uses = np.zeros((len(self.turns), len(self.numbers) + 1), dtype=np.float32)
        self.uses[self.turn, self.next] = 1

    def similarity(self, words: frozenset[str]) -> Floats:
        """Of each past turn's request, as the cosine of their terms."""
        unseen = log(len(self.turns) + 2) ** 2 / 2
        length = sum(self.rarity.get(term, unseen) for term in sorted(words)) ** 0.5
        shared = [sum(self.rarity[term] for term in sorted(words & turn.terms)) for turn in self.turns]
        return np.asarray(np.array(shared) / np.maximum(length * np.array(self.lengths), 1e-6), dtype=np.float32)


_index_of = lru_cache(maxsize=16)(_Index)


def precedent_features(state: State, retrieved: Retrieved, precedents: Precedents) -> Columns:
    """No columns if no precedent used any of these tools."""
    if not any(precedent.turns for precedent in precedents.everyone):
        return {}
    index = _index_of(precedents.everyone)
    tools = np.array([index.numbers.get(tool.name, -1) for tool in retrieved.tools])
    relevant = index.uses[:, tools].sum(axis=1) > 0
    if not relevant.any():
        return {}
    made = [step.object for step in state.steps_this_turn if not step.failed]
    last = next((step.object for _, step in reversed(state.steps) if not step.failed), _END)
    similarity = index.similarity(_request_terms(state)) * relevant
    near = np.exp(_SHARP * (similarity - similarity.max())) * relevant
    same_phase = ((index.depth == 0) == (not made)) & relevant[index.turn]
    after_last = same_phase & (index.before == index.numbers.get(last, -1))
    same_depth = after_last & (index.depth == len(made))
    columns: Columns = {"precedent_count": np.log2(relevant.sum()) // 1, "precedent_nearest": similarity.max()}
    for name, weights in (
        ("phase", same_phase * 1.0),
        ("after", after_last * 1.0),
        ("near_after", (after_last + 2.0 * same_depth) * near[index.turn]),
        ("near_depth", same_phase * near[index.turn] * 0.3 ** np.abs(index.depth - len(made))),
    ):
        votes = np.bincount(index.next, weights, minlength=len(index.numbers) + 1)
        total = votes.sum() + 0.5
        columns |= {f"precedent_{name}_share": votes[tools] / total, f"precedent_{name}_ends": votes[0] / total}
        columns[f"precedent_{name}_support"] = np.log2(total)
    near_uses = near @ index.uses / near.sum()
    waiting = np.array([tool.name not in made for tool in retrieved.tools])
    servers = np.array([server_of(tool.name) for tool in retrieved.tools])
    in_server = (servers[:, None] == servers[None, :]) @ index.uses[:, tools].sum(axis=0)
    return columns | {
        "precedent_use_share": index.uses[:, tools].sum(axis=0) / relevant.sum(),
        "precedent_in_server_share": index.uses[:, tools].sum(axis=0) / (in_server + 1),
        "precedent_server_calls": np.log2(1 + in_server),
        "precedent_near_use_share": near_uses[tools],
        "precedent_nearest_use_share": (similarity[:, None] * index.uses[:, tools]).max(axis=0),
        "precedent_left": (near_uses[tools] * waiting).max(),
    }


def _request_terms(state: State) -> frozenset[str]:
    """Of all that was said since the call before this turn, as `Precedent` joins an answer with its request."""
    start = max((at for at, _ in state.steps if state.said and at < state.said[-1][0]), default=-1)
    texts = [utterance.text for at, utterance in state.said[-4:] if at > start]
    return frozenset(term for text in texts for term in term_set(bounded(text)) if term.isalpha())
