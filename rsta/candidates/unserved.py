"""When a request names several things for one tool, puts the records of those not yet served first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsta.core.inventory import Candidate
from rsta.core.state import State, Step
from rsta.core.text.words import terms
from rsta.core.values import Json, JsonObject

_SERVED_ALREADY = 0.2
_MOST_STEPS, _MOST_TURNS, _MOST_TEXT, _DEEPEST = 20, 4, 200, 6


def unserved_first(acts: Sequence[Candidate], state: State) -> list[Candidate]:
    """For the calls of one tool. Having added tea, the next step is the coffee and not another brand of tea."""
    if len(acts) < 2 or acts[0].effect == "read":
        return list(acts)
    request, steps = _request(state)
    if not (made := [step for step in steps if step.object == acts[0].object and not step.failed]):
        return list(acts)
    records, asked = [one for step in steps for one in _records(step.content)], set(terms(request))

    def named(parameters: JsonObject) -> set[str]:
        """The request's words in the records that these values identify."""
        holding = ([one for one in records if value in one] for value in parameters.values() if isinstance(value, str))
        texts = (text for own in holding for one in own for text in one)
        return asked.intersection(term for text in texts for term in terms(text[:_MOST_TEXT]) if term.isalpha())

    each = [named(step.parameters) for step in made]
    served = set[str]().union(*each)
    fresh = [act for act in acts if named(act.parameters) - served]
    if not served or not fresh:
        # Things that were named one by one are done with. Of "my open orders" there may be more.
        one_by_one = served - set.intersection(*each)
        return [replace(a, fit=a.fit * _SERVED_ALREADY) if named(a.parameters) & one_by_one else a for a in acts]
    gain = max(act.fit for act in acts) / (max(act.fit for act in fresh) or 1.0)
    return [replace(act, fit=act.fit * (gain if act in fresh else _SERVED_ALREADY)) for act in acts]


def _request(state: State) -> tuple[str, list[Step]]:
    """The latest request with the answers to rsta's questions since, and the calls made for it."""
    turns, asked = state.said[-_MOST_TURNS:], {question.position for question in state.questions}
    first = max((number for number, (at, _) in enumerate(turns) if at not in asked), default=0)
    start = turns[first][0] if turns else 0
    steps = [step for at, step in state.steps[-_MOST_STEPS:] if at > start]
    return " ".join(utterance.text for _, utterance in turns[first:]), steps


def _records(value: Json, depth: int = 0) -> Iterator[list[str]]:
    """The texts of each object in a result."""
    if isinstance(value, dict):
        yield [text for text in value.values() if isinstance(text, str)]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    for one in inner if depth < _DEEPEST else ():
        yield from _records(one, depth + 1)
