"""What is left of a request of several parts. One call serves one part, however alike the parts sound."""

import numpy as np

from rsta.core.retrieved import Retrieved
from rsta.core.state import State
from rsta.core.text.clauses import clauses
from rsta.core.text.instructions import literals, opening_terms
from rsta.core.text.words import name_terms
from rsta.core.values import compact
from rsta.rankers.features.columns import Columns, behind
from rsta.rankers.features.traits import Toolset

_CALLS = 12
_TAKES_ITS_VALUE = 0.3


def part_features(state: State, retrieved: Retrieved, tools: Toolset) -> Columns:
    latest = retrieved.turns[-1]
    parts, by_part = clauses(latest.text), latest.blended[1]
    places = tools.places
    steps = [step for step in state.steps_this_turn[-_CALLS:] if not step.failed]
    arguments = [compact(step.parameters) for step in steps]
    left, lead = np.ones(len(parts), dtype=bool), behind(by_part)
    for step, taken in zip(steps, arguments, strict=True):
        if step.object in places and left.any():
            takes = np.array([any(value in taken for value in literals(part)) for part in parts])
            left[np.where(left, lead[:, places[step.object]] + _TAKES_ITS_VALUE * takes, -np.inf).argmax()] = False
    served = {term for step in steps for term in name_terms(step.object)}
    names = [one.name_set for one in tools.traits]
    in_names = frozenset[str]().union(*names)
    waiting = [term for term in opening_terms(latest.text) if term not in served and term in in_names]
    columns: Columns = {
        "verb_waiting": [not name.isdisjoint(waiting) for name in names] if waiting else False,
        "verb_next": [waiting[0] in name for name in names] if waiting else False,
        "verbs_waiting": min(len(waiting), 3),
        "parts_left": min(left.sum(), 4),
        "last_part_left": left[-1],
        "literals_unused": min(
            sum(all(value not in taken for taken in arguments) for value in literals(latest.text)), 3
        ),
    }
    if not steps or not left.any():
        return columns | dict.fromkeys(("left_lead", "next_part_lead", "best_left"), np.nan)
    return columns | {
        "left_lead": lead[left].max(axis=0),
        "next_part_lead": lead[left][0],
        "best_left": by_part[left].max(),
    }
