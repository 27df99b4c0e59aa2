"""Remembers what the principal answered, so that a question is asked once."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from rsta.config.principal import MemorySettings
from rsta.core.inventory import Candidate
from rsta.core.memories import Memory, memory
from rsta.core.redaction import has_mask
from rsta.core.retrieved import GroundedCall, Grounding
from rsta.core.slates import Evidence
from rsta.core.state import State
from rsta.core.text.clauses import refused_terms
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Parameter, Tool
from rsta.core.values import Json
from rsta.principal.brief import day_of
from rsta.principal.parsing.stances import is_just_for_now

_PERSONAL = frozenset(name_terms("email phone address zip postcode postal language locale currency timezone size"))
_ALWAYS = re.compile(r"\b(?:always|from now on|in future)\b", re.IGNORECASE)
_SOMEONE_ELSE = re.compile(r"\b(?:to|for) (?:my|our) (?!cart|basket|order|e-?mail|phone|address|home)\w", re.IGNORECASE)
_OF_THE_MOMENT = frozenset(name_terms("reason status action state operation confirm id recipient to cc"))


def lasts(parameter: Parameter, settings: MemorySettings) -> bool:
    """An order's id or an amount belongs to its task."""
    if settings.answers:
        return any(fnmatchcase(parameter.name, glob) for glob in settings.answers)
    words = name_terms(parameter.name)
    return _OF_THE_MOMENT.isdisjoint(words) and (bool(parameter.choices) or not _PERSONAL.isdisjoint(words))


def answers_in(
    state: State, since: int, acts: Sequence[Candidate], tool_of: Callable[[str], Tool | None], settings: MemorySettings
) -> Iterator[Memory]:
    """A value in a reply, once a call has used it; or at once, if a slate asked for it and now has the call ready."""
    asked = {name for question in state.questions for name in question.values}
    replies = [(at, said.text) for n, (at, said) in enumerate(state.said) if n or _ALWAYS.search(said.text)]
    replies = [(at, text[:4_000]) for at, text in replies[-12:] if not is_just_for_now(text)]
    ready = [act for act in sorted(acts, key=lambda act: act.fit) if asked.intersection(act.parameters)]
    latest = state.said[-1][0] if state.said else -1
    calls = [
        (latest, act.tool or act.object or "", {n: v for n, v in act.parameters.items() if n in asked}) for act in ready
    ]
    calls += [(at, step.object, step.parameters) for at, step in state.steps if not step.failed]
    for at, object, arguments in (call for call in calls if call[0] >= since):
        for parameter in tool.parameters if (tool := tool_of(object)) else ():
            value = arguments.get(parameter.name)
            is_replied = any(_names(text, value) for spoke, text in replies if spoke <= at)
            if is_replied and lasts(parameter, settings) and not has_mask(value):
                yield answer(object, parameter.name, value, state.now)


def answer(tool: str, parameter: str, value: Json, time: float) -> Memory:
    """The memory of what a principal answered for one parameter of a tool."""
    return memory("answer", value, "answer", time, key=[tool, parameter], tool=tool, parameter=parameter)


def _names(text: str, value: Json) -> bool:
    words = re.findall(r"[^\W_]+", str(value).casefold())
    return (
        isinstance(value, str | int | float)
        and bool(words)
        and set(words) <= set(re.findall(r"[^\W_]+", text.casefold()))
    )


def with_answers(grounding: Grounding, memories: Sequence[Memory], state: State, settings: MemorySettings) -> Grounding:
    """Fills only what is missing, so anything that the principal says now comes first."""
    tool = grounding.tool
    known = {
        one.about["parameter"]: one
        for one in memories
        if one.topic == "answer" and one.about["tool"] == tool.name and one.time > state.now - settings.lasts
    }
    lacking = {name for call in grounding.calls for name in call.missing}
    usable = {n: one for n, one in known.items() if n in lacking and _fits(tool, n, one.value, state)}
    if not usable:
        return grounding
    fills = [
        fill._replace(confidence=0.95, filled=True, seen_ago=0)
        if fill.parameter.name in usable and not fill.filled
        else fill
        for fill in grounding.fills
    ]
    return replace(grounding, calls=[_filled(call, usable) for call in grounding.calls], fills=fills)


def _fits(tool: Tool, name: str, value: Json, state: State) -> bool:
    """A principal who mentions another choice, even in words that grounding missed, is asked."""
    said = frozenset().union(*(term_set(turn.text[:4_000]) for _, turn in state.recent_turns(12)))
    others = (term_set(str(one)) for p in tool.parameters if p.name == name for one in p.choices if one != value)
    refused = any(term_set(str(value)) & refused_terms(turn.text) for _, turn in state.recent_turns(12))
    is_open = not any(p.name == name and p.choices for p in tool.parameters)
    refused = refused or (is_open and bool(_SOMEONE_ELSE.search(state.latest_words)))
    return name not in tool.problems({name: value}) and not refused and not any(o and o <= said for o in others)


def _filled(call: GroundedCall, usable: dict[str, Memory]) -> GroundedCall:
    own = {name: one for name, one in usable.items() if name in call.missing}
    evidence = {name: Evidence(source="memory", label=f"answered on {day_of(one.time)}") for name, one in own.items()}
    return replace(
        call,
        parameters=call.parameters | {name: one.value for name, one in own.items()},
        evidence=call.evidence | evidence,
        missing={name: one for name, one in call.missing.items() if name not in own},
    )
