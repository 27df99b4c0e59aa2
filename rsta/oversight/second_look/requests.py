"""Reads from the principal's words whether they ask for a change of some kind."""

from rsta.core.text.words import term_set
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.reading import Reader
from rsta.oversight.second_look.writes import ACTION_OF_VERB, Action

_DISTINCT = frozenset({Action.REMOVE, Action.MOVE, Action.SEND})
"""Nobody says "delete" for sending, whereas "make" and "update" may mean anything."""
_OWN_VERB = 5.0
"""Multiplies the odds."""
_PLAINLY, _DESPITE_OTHER_VERB = 0.45, 0.02


def chance_of_asking(reader: Reader, conversation: Conversation, action: Action) -> float:
    """That the turns which no write has served ask for a change which a write of this action could be."""
    if not (turns := [reader.read(text) for text in conversation.open_turns]):
        return 0.5
    chances = [max(answers) for answers in zip(*(turn.asks for turn in turns), strict=True)]
    named = {ACTION_OF_VERB.get(term) for turn in turns for term in term_set(turn.wanted)}
    odds = min(chances[Action.OTHER] / max(1 - chances[Action.OTHER], 1e-9), 100.0)
    if action in named:
        odds *= _OWN_VERB
    elif action in _DISTINCT and any(other in named and chances[other] >= _PLAINLY for other in _DISTINCT):
        return _DESPITE_OTHER_VERB
    return round(odds / (1 + odds), 3)
