"""Reads from the principal's words whether they ask for a change of some kind."""

from rsta.core.text.classifier import TermClassifier
from rsta.core.text.words import term_set
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.wording import request_terms, wanted
from rsta.oversight.second_look.writes import ACTION_OF_VERB, Action

_DISTINCT = frozenset({Action.REMOVE, Action.MOVE, Action.SEND})
"""Nobody says "delete" for sending, whereas "make" and "update" may mean anything."""
_OWN_VERB = 5.0
"""Multiplies the odds."""
_PLAINLY, _DESPITE_OTHER_VERB = 0.45, 0.02


def chance_of_asking(requests: TermClassifier, conversation: Conversation, action: Action) -> float:
    """That the turns which no write has served ask for a change which a write of this action could be."""
    if not (turns := conversation.open_turns):
        return 0.5
    chances = [max(answers) for answers in zip(*(requests.chances(request_terms(text)) for text in turns), strict=True)]
    named = {ACTION_OF_VERB.get(term) for term in term_set(wanted(conversation.request))}
    odds = min(chances[Action.OTHER] / max(1 - chances[Action.OTHER], 1e-9), 100.0)
    if action in named:
        odds *= _OWN_VERB
    elif action in _DISTINCT and any(other in named and chances[other] >= _PLAINLY for other in _DISTINCT):
        return _DESPITE_OTHER_VERB
    return round(odds / (1 + odds), 3)
