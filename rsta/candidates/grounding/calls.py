"""Assembles each tool's likeliest calls from the scored options."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rsta.candidates.grounding.corrections import Choice, Corrections, Ranked
from rsta.candidates.grounding.coverage import RequestCoverage
from rsta.candidates.grounding.offers import WORDY
from rsta.candidates.grounding.options import Option, Pool
from rsta.candidates.grounding.seen import SEEN_FEATURES
from rsta.candidates.grounding.slots import Role, Slot
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import Fill, GroundedCall, Grounding
from rsta.core.slates import Evidence, Missing, ValueSource
from rsta.core.state import State, Step
from rsta.core.text.words import name_terms
from rsta.core.tools import Parameter, Tool
from rsta.core.values import JsonObject, same_value

MAX_CALLS_PER_TOOL = 10
_SURE_ENOUGH = {True: 0.25, False: 0.45}  # by `required`: a wrong optional value does more harm than an absent one
_RIVAL_SHARE = 0.4
_REPEAT_FIT = 0.2
_SHOWN_CHOICES = 20
_COVERS, _SIBLINGS = SEEN_FEATURES.index("key_covers"), SEEN_FEATURES.index("siblings")


def ground(tools: Sequence[Tool], state: State, score: ValueScorer) -> list[Grounding]:
    pool, request = Pool(state), RequestCoverage(state)
    tables = [pool.rows(tool) for tool in tools]
    rows = [row for table in tables for _, _, slot_rows in table for row in slot_rows]
    chances = iter(score(np.array(rows, dtype=np.float32)).tolist() if rows else ())
    made: dict[str, list[Step]] = {}
    for _, step in state.steps:
        made.setdefault(step.object, []).append(step)
    corrections = Corrections(state, ((slot, options) for table in tables for slot, options, _ in table))
    groundings = []
    for tool, table in zip(tools, tables, strict=True):
        ranked = {slot: [Choice(next(chances), option) for option in options] for slot, options, _ in table}
        groundings.append(_ground(tool, corrections.apply(tool, ranked), made.get(tool.name, []), pool, request))
    return groundings


def missing_from(tool: Tool, arguments: JsonObject) -> dict[str, Missing]:
    return {p.name: _missing(p) for p in tool.parameters if p.required and p.name not in arguments}


@lru_cache(maxsize=20_000)
def _missing(parameter: Parameter) -> Missing:
    return Missing(type=parameter.type, choices=list(parameter.choices[:_SHOWN_CHOICES]))


def _ground(tool: Tool, ranked: Ranked, made: list[Step], pool: Pool, request: RequestCoverage) -> Grounding:
    plausible = {slot: kept for slot, choices in ranked.items() if (kept := _plausible(tool, slot, choices))}
    best = _assign(plausible, {})
    variants = [(1.0, best)]
    for slot, choices in plausible.items():
        if slot in best and slot.parameter.type != "array":
            varies = slot.parameter.required and slot.role != Role.TEXT
            lead = best[slot][0]
            for choice in choices if varies else ():
                # A value that is better placed in another parameter gives no second call.
                if choice is not lead and len(assignment := _assign(plausible, {slot: [choice]})) >= len(best):
                    variants.append((min(1.0, choice.chance / lead.chance), assignment))
            if slot.role == Role.CHOICE and slot.parameter.default not in (None, lead.option.offer.value):
                # A wish such as express shipping may be refused, so the plain form stays on offer.
                variants.append((0.5, {other: chosen for other, chosen in best.items() if other is not slot}))
    calls: list[GroundedCall] = []
    for fit, assignment in sorted(variants, key=lambda variant: -variant[0])[: 2 * MAX_CALLS_PER_TOOL]:
        call = _call(tool, assignment, fit, made)
        if not any(call.parameters == other.parameters for other in calls):
            calls.append(call)
    calls.sort(key=lambda call: -call.fit)
    # The best call stands for the tool. Each further one is less likely to be the one that is wanted.
    calls = [
        GroundedCall(call.parameters, call.evidence, call.missing, call.fit / calls[0].fit / (1 + at), call.repeat)
        for at, call in enumerate(calls[:MAX_CALLS_PER_TOOL])
    ]
    tried = pool.tried.get(tool.name, set())
    words = name_terms(tool.name)
    fills = [
        _fill(slot, choices, plausible.get(slot, []), best.get(slot), tried, words) for slot, choices in ranked.items()
    ]
    return Grounding(tool, calls, fills, request.coverage(tool, fills))


def _listed(slot: Slot, option: Option) -> bool:
    """One of several values that a result gave for this very thing, such as the orders of a user."""
    seen = option.seen
    return bool(
        seen and slot.role == Role.IDENTIFIER and seen.features[_SIBLINGS] > 1 and seen.features[_COVERS] >= 0.5
    )


def _plausible(tool: Tool, slot: Slot, choices: list[Choice]) -> list[Choice]:
    if not choices:
        return []
    needed = _SURE_ENOUGH[slot.parameter.required]
    if choices[0].chance < needed:
        # Doubt about which of the listed values is meant is no doubt that one of them is.
        choices = [choice for choice in choices if _listed(slot, choice.option)]
        if not slot.parameter.required or sum(choice.chance for choice in choices) < needed / 2:
            return []
    floor = choices[0].chance * _RIVAL_SHARE
    kept = [choice for choice in choices if choice.chance >= floor or _listed(slot, choice.option)]
    if slot.parameter.type == "array" or len(kept) == 1:
        return kept  # the assembled call is checked anyway
    name = slot.parameter.name
    return [choice for choice in kept if name not in tool.problems({name: choice.option.offer.value})]


def _assign(plausible: Ranked, fixed: Ranked) -> Ranked:
    """Surest parameter first. No text fills two parameters, and values from one record stay together."""
    chosen = dict(fixed)
    for slot, choices in sorted(plausible.items(), key=lambda entry: -entry[1][0].chance):
        if slot in chosen:
            continue
        others = [choice.option for picked in chosen.values() for choice in picked]
        taken = {option.offer.identity for option in others if option.said or slot.type == "string"}
        free = [choice for choice in choices if choice.option.offer.identity not in taken]
        if not free:
            continue
        if slot.parameter.type == "array" and slot.role != Role.STRUCTURE:
            chosen[slot] = [choice for choice in free if choice.chance >= max(0.5, 0.6 * free[0].chance)] or free[:1]
            continue
        records = [record for option in others if len(option.records) <= 2 for record in option.records]
        together = (choice for choice in free if any(record in records for record in choice.option.records))
        chosen[slot] = [free[0] if free[0].option.said_ago == 0 else next(together, free[0])]
    return chosen


def _call(tool: Tool, assignment: Ranked, fit: float, made: list[Step]) -> GroundedCall:
    picked = {slot.parameter.name: (slot, choices) for slot, choices in assignment.items()}
    arguments: JsonObject = {}
    evidence = {}
    for parameter in tool.parameters:
        name = parameter.name
        if name in picked:
            slot, choices = picked[name]
            values = [choice.option.offer.value for choice in choices]
            arguments[name] = values if parameter.type == "array" and slot.role != Role.STRUCTURE else values[0]
            evidence[name] = _evidence(choices[0].option)
        elif parameter.required and parameter.default is not None:
            arguments[name], evidence[name] = (
                parameter.default,
                Evidence(source="default", label="the schema's default"),
            )
        elif parameter.required and len(parameter.choices) == 1 and parameter.type != "array":
            arguments[name], evidence[name] = parameter.choices[0], Evidence(source="enum", label="the only choice")
    if problems := arguments and tool.problems(arguments):
        # A complaint about the whole call, such as two arguments that exclude each other, costs the optional ones.
        optional = {p.name for p in tool.parameters if not p.required} if "" in problems else set()
        arguments = {name: value for name, value in arguments.items() if name not in problems and name not in optional}
        evidence = {name: evidence[name] for name in arguments}
    repeat = any(same_value(step.parameters, arguments) for step in made)
    return GroundedCall(
        arguments, evidence, missing_from(tool, arguments), fit * (_REPEAT_FIT if repeat else 1), repeat
    )


def _evidence(option: Option) -> Evidence:
    """A result says more about an id than the principal's mention of it; an earlier argument says less."""
    if option.said and (option.seen is None or option.seen.source == "call" or option.offer.form in WORDY):
        return _evidence_of(option.said.source, option.said.label)
    return _evidence_of(option.offer.source, option.offer.label)


@lru_cache(maxsize=4_096)
def _evidence_of(source: ValueSource, label: str) -> Evidence:
    return Evidence(source=source, label=label)


def _fill(
    slot: Slot,
    ranked: list[Choice],
    plausible: list[Choice],
    chosen: list[Choice] | None,
    tried: set[tuple[str, str]],
    words: tuple[str, ...],
) -> Fill:
    role = slot.role.name.lower()
    if not chosen:
        return Fill(slot.parameter, role, ranked[0].chance if ranked else 0.0)
    option = chosen[0].option
    return Fill(
        slot.parameter,
        role,
        confidence=chosen[0].chance,
        filled=True,
        said_ago=option.said_ago,
        seen_ago=option.seen_ago,
        unused=not option.used,
        untried=sum((slot.parameter.name, choice.option.offer.identity) not in tried for choice in plausible),
        in_agent_words=option.in_agent_words,
        in_list=_listed(slot, option),
        record_said=option.record_said,
        record_fits=max((len(record.states.intersection(words)) for record in option.records), default=0),
    )
