"""Asks the principal for a value: only what no lookup supplies, with its choices, and only once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding
from rsta.core.slates import Missing
from rsta.core.state import State
from rsta.core.text.words import spoken
from rsta.core.values import Json, same_value, shorten
from rsta.oversight.questions import listed, plain
from rsta.oversight.steps import about

_RIVAL, _TIE = 0.25, 1 / 3
"""Shares of the likeliest call's fit, in which a tool's n-th call already counts 1/n."""
_ASKS_IN_A_TIE, _NOT_CHOSEN = 0.7, 0.2
_NAMING = ("identifier", "file", "folder", "email", "name")
_CHOICES = 6
_NOT = re.compile(r"\b(?:not|except|keep|instead of)\W+(?:\w+\W+)?$", re.IGNORECASE)
_DOES_NOT_KNOW = re.compile(
    r"\b(?:(?:do not|don['’]?t|dont|can ?not|can['’]t) (?:\w+ )?(?:know|remember|recall|have|find|say|tell)"
    r"|no (?:idea|clue)|not sure|unsure|dunno|forg[eo]t)",
    re.IGNORECASE,
)


def answers(names: Sequence[str], state: State) -> dict[str, str]:
    """What the principal replied when asked for each value. A call that takes the value begins a new matter."""
    found: dict[str, str] = {}
    for question in state.questions:
        asked = [name for name in names if name in question.values]
        turn = next((turn for turn in state.said if turn[0] >= question.position), None) if asked else None
        if turn:
            used = {name for at, step in state.steps if at > turn[0] and not step.failed for name in step.parameters}
            found |= {name: turn[1].text for name in asked if name not in used}
    return found


def unknown_values(act: Candidate, state: State) -> list[str]:
    """Those that the principal could not give, and that nothing looks up."""
    replies = answers([name for name in act.missing if name not in act.reads], state)
    return [name for name, reply in replies.items() if does_not_know(reply)]


def does_not_know(reply: str) -> bool:
    return bool(_DOES_NOT_KNOW.search(reply[:500]))


def value_question(act: Candidate, names: Sequence[str], reason: str) -> Candidate:
    missing = {name: act.missing[name] for name in names[:_CHOICES]}
    wanted = [
        spoken(name) + (f" ({', '.join(map(plain, value.choices[:_CHOICES]))})" if value.choices else "")
        for name, value in missing.items()
    ]
    return about(act, "ask", reason, question=f"Which {listed(wanted, 'and')} should I use?", missing=missing)


def in_own_words(step: Candidate, questions: Mapping[str, str]) -> Candidate:
    """The operator's questions, if there is one for each value asked for."""
    if step.mode != "ask" or not step.missing or any(name not in questions for name in step.missing):
        return step
    return replace(step, question=" ".join(questions[name] for name in step.missing))


def choice_question(acts: Sequence[Candidate], grounding: Grounding, state: State) -> Candidate | None:
    """For the grounded calls of one tool, if nothing in the conversation tells the likeliest from the next."""
    best, *others = sorted(acts, key=lambda act: -act.fit)
    name = _only_difference(best, others[0]) if others and others[0].fit >= _RIVAL * best.fit else None
    fill = next((fill for fill in grounding.fills if fill.parameter.name == name and fill.role in _NAMING), None)
    if name is None or fill is None or best.missing:
        return None
    if _was_named(best.parameters[name], state) or answers([name], state):
        return None
    likely = (act for place, act in enumerate(others, 2) if act.fit * place >= 2 * _RIVAL * best.fit)
    rivals = [best, *(act for act in likely if _only_difference(best, act) == name)]
    return replace(
        about(best, "ask", f"{len(rivals)} values fit {name}", guards=None),
        parameters={key: value for key, value in best.parameters.items() if key != name},
        evidence={key: value for key, value in best.evidence.items() if key != name},
        missing={name: Missing(type=fill.parameter.type, choices=[act.parameters[name] for act in rivals])},
        question=f"Which {spoken(name)} should I use: {listed(_choices(rivals[:_CHOICES], name), 'or')}?",
        needed=_ASKS_IN_A_TIE if others[0].fit >= _TIE * best.fit else 0.0,
    )


def with_choices_made(acts: Sequence[Candidate], state: State) -> list[Candidate]:
    """The calls that take a value which the principal named in answer go before the tool's others."""
    made = list(acts)
    for name, reply in answers([name for question in state.questions for name in question.values], state).items():
        for object in dict.fromkeys(act.object for act in acts if name in act.parameters):
            rivals = [at for at, act in enumerate(made) if act.object == object and name in act.parameters]
            chosen = [at for at in rivals if _names(reply, made[at].parameters[name])]
            if chosen and (fit := max(made[at].fit for at in chosen)):
                gain = max(made[at].fit for at in rivals) / fit
                for at in rivals:
                    made[at] = replace(made[at], fit=made[at].fit * (gain if at in chosen else _NOT_CHOSEN))
    return made


def _names(words: str, value: Json) -> bool:
    """Other than in "not A-17"."""
    found = re.search(rf"(?<![^\W_]){re.escape(plain(value).lstrip('#'))}(?![^\W_])", words, re.IGNORECASE)
    return found is not None and not _NOT.search(words[max(0, found.start() - 20) : found.start()])


def _only_difference(one: Candidate, other: Candidate) -> str | None:
    if one.parameters.keys() != other.parameters.keys():
        return None
    names = [name for name, value in one.parameters.items() if not same_value(value, other.parameters[name])]
    return names[0] if len(names) == 1 else None


def _was_named(value: Json, state: State) -> bool:
    return any(_names(words, value) for words in (state.agent_words, *(turn.text for _, turn in state.said)))


def _choices(acts: Sequence[Candidate], name: str) -> list[str]:
    """The principal knows a record by what it holds, so labels are given if they tell the records apart."""
    values = [plain(act.parameters[name]) for act in acts]
    labels = [act.evidence[name].label.partition(": ")[2] if name in act.evidence else "" for act in acts]
    if not all(labels) or len(set(labels)) < len(labels):
        return values
    return [f"{value} ({shorten(label, 60)})" for value, label in zip(values, labels, strict=True)]
