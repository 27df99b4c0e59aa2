"""Tells which requests are worded alike, such as those that one form or one program wrote."""

from collections.abc import Sequence

from rsta.core.state import Step, Utterance
from rsta.core.text.words import terms
from rsta.store.history import Recorded

_ALIKE = 0.6
"""The share of two requests' words that both must have."""
_MOST_TEXT, _MOST_VALUE, _MOST_COMPARED = 1_000, 200, 1_000


def wording_of(record: Recorded) -> frozenset[str]:
    """The words of its request, without those that its calls took as values."""
    said = (event.text for event in record.events if isinstance(event, Utterance) and event.speaker == "principal")
    words = {term for term in terms(next(said, "")[:_MOST_TEXT], keep_stop_words=True) if term.isalpha()}
    given = [event.parameters for event in record.events if isinstance(event, Step)]
    given += [call.parameters for call in record.calls]
    values = (value[:_MOST_VALUE] for own in given for value in own.values() if isinstance(value, str))
    return frozenset(words.difference(terms(" ".join(values))))


def numbered(wordings: Sequence[frozenset[str]]) -> list[int]:
    """The same number for those that are alike. After the first thousand different ones, only for equal ones."""
    firsts: list[frozenset[str]] = []
    numbers: dict[frozenset[str], int] = {}
    for own in dict.fromkeys(wordings):
        compared = firsts if len(numbers) < _MOST_COMPARED else []
        alike = (at for at, other in enumerate(compared) if len(own & other) >= _ALIKE * len(own | other))
        numbers[own] = next(alike, len(firsts))
        if numbers[own] == len(firsts):
            firsts.append(own)
    return [numbers[own] for own in wordings]
