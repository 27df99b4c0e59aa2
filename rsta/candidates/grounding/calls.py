"""Assembles each tool's likeliest calls from the scored options."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rsta.candidates.grounding.corrections import Choice, Corrections, Ranked
from rsta.candidates.grounding.coverage import RequestCoverage
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.kinds import values_in
from rsta.candidates.grounding.mentions import SAID_FEATURES
from rsta.candidates.grounding.nested import assembled, inner_tools, schema_of
from rsta.candidates.grounding.offers import WORDY
from rsta.candidates.grounding.options import Option, Pool
from rsta.candidates.grounding.paging import next_page
from rsta.candidates.grounding.said import said_in
from rsta.candidates.grounding.seen import SEEN_FEATURES
from rsta.candidates.grounding.slots import Role, Slot, slot_of, usages_of
from rsta.candidates.grounding.spans import HALVES
from rsta.core.precedents import Precedents
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import Fill, GroundedCall, Grounding, Usage
from rsta.core.slates import Evidence, Missing, ValueSource
from rsta.core.state import State, Step
from rsta.core.text.words import name_terms
from rsta.core.tools import Parameter, Tool, own_name
from rsta.core.values import Json, JsonObject, same_value

MAX_CALLS_PER_TOOL = 10
_PLAUSIBLE = {True: 0.25, False: 0.45}  # by `required`: a wrong optional value does more harm than an absent one
_SURE_FOR_A_READ, _SURE_FOR_A_WRITE, _SURE_IF_OPTIONAL = 0.6, 0.65, 0.8
_JUST_SAID = 0.1
"""Less is asked of a value in the principal's latest words, where the agent can check it at a glance."""
_WORTH_A_GUESS, _MOST_GUESSES = 0.08, 4
_RIVAL_SHARE = 0.4
_REPEAT_FIT = 0.2
_SHOWN_CHOICES = 20
_COVERS, _SIBLINGS = SEEN_FEATURES.index("context_covers"), SEEN_FEATURES.index("siblings")
_KEY_COVERS = SEEN_FEATURES.index("key_covers")
_PART = SAID_FEATURES.index("part")
_NO_PRECEDENTS = Precedents()
_NOTHING_SAID = RequestCoverage(State(()))


def ground(
    tools: Sequence[Tool], state: State, model: ValueScorer, precedents: Precedents = _NO_PRECEDENTS, intent: str = ""
) -> list[Grounding]:
    """For each tool, the calls that the trajectory supplies values for."""
    pool, request = Pool(state, precedents, intent), RequestCoverage(state)
    tables = {one: pool.rows(one, model) for tool in tools for one in (tool, *inner_tools(tool).values())}
    rows = [row for table in tables.values() for entry in table for row in entry.rows]
    chances = iter(model(np.array(rows, dtype=np.float32)).tolist() if rows else ())
    corrections = Corrections(state, ((entry.slot, entry.options) for table in tables.values() for entry in table))
    ranked = {
        tool: corrections.apply(tool, {e.slot: [Choice(next(chances), option) for option in e.options] for e in table})
        for tool, table in tables.items()
    }
    made: dict[str, list[Step]] = {}
    for _, step in state.steps:
        made.setdefault(step.object, []).append(step)
    groundings = []
    for tool in tools:
        for slot, inner in inner_tools(tool).items():
            parts = _assign(_plausible_of(inner, ranked[inner]), {})
            if whole := assembled(slot.parameter, inner, ranked[inner], parts):
                ranked[tool][slot] = sorted([*ranked[tool][slot], whole], key=lambda choice: -choice.chance)
        usages = {entry.slot: entry.usage for entry in tables[tool]}
        groundings.append(_ground(tool, ranked[tool], usages, made.get(tool.name, []), pool, request))
    return groundings


def read_ahead(state: State) -> None:
    """Reads the principal's latest words as `ground` will, which then finds that done."""
    values_in(state.latest_words)
    if not state.steps:  # else a result may tell the year of a date
        said_in(state.latest_words, None)


@lru_cache(maxsize=20_000)
def blank_grounding(tool: Tool, model: ValueScorer) -> Grounding:
    """The tool as if nothing had been said. It has no calls, and serves only to compare other tools with."""
    fills = [Fill(slot.parameter, slot.role.name.lower(), usage=usage) for slot, *_, usage in usages_of(tool, model)]
    return Grounding(tool, [], fills, _NOTHING_SAID.coverage(tool, fills), is_blank=True)


def missing_from(tool: Tool, arguments: JsonObject) -> dict[str, Missing]:
    return {p.name: missing_value(p) for p in tool.parameters if p.required and p.name not in arguments}


@lru_cache(maxsize=20_000)
def missing_value(parameter: Parameter, written: bool = False) -> Missing:
    """How a slate describes a parameter that it does not fill."""
    return Missing(
        type=parameter.type,
        choices=list(parameter.choices[:_SHOWN_CHOICES]),
        agent_writes=written or slot_of(parameter).role == Role.QUERY,
        value_schema=schema_of(parameter) if parameter.parts else {},
    )


def _ground(
    tool: Tool, ranked: Ranked, usages: dict[Slot, Usage], made: list[Step], pool: Pool, request: RequestCoverage
) -> Grounding:
    ranked = {slot: _with_its_own_id(slot, choices) for slot, choices in ranked.items()}
    plausible = _plausible_of(tool, ranked)
    best = _assign(plausible, {})
    unfilled = {slot.parameter.name: _with_guesses(slot, usages[slot], choices) for slot, choices in ranked.items()}
    calls: list[GroundedCall] = []
    for fit, assignment in _variants(plausible, best):
        call = _call(tool, assignment, plausible, unfilled, fit, made)
        if not any(call.parameters == other.parameters for other in calls):
            calls.append(call)
    calls.sort(key=lambda call: -call.fit)
    if paged := made and next_page(tool, made[-1]):
        evidence = dict.fromkeys(paged[1], _evidence_of("call", "as for the last page"))
        evidence[paged[0]] = _evidence_of("result", f"{tool.name}: the next page")
        others = (call for call in calls if call.parameters != paged[1])
        calls = [GroundedCall(paged[1], evidence, {}, calls[0].fit, False), *others]
    if tool.effect == "read":
        calls = _with_each_listed(calls, plausible)
    # The best call stands for the tool. Each further one is less likely to be the one that is wanted.
    calls = [
        replace(call, fit=call.fit / calls[0].fit / (1 + at)) for at, call in enumerate(calls[:MAX_CALLS_PER_TOOL])
    ]
    tried, words = pool.tried.get(tool.name, set()), name_terms(tool.name)
    fills = [
        _fill(slot, usages[slot], choices, plausible.get(slot, []), best.get(slot), tried, words)
        for slot, choices in ranked.items()
    ]
    likeliest = {slot.parameter.name: _value(slot, choices) for slot, choices in best.items()}
    repeats = any(same_value(step.parameters, likeliest) for step in made) and (len(calls) == 1 or calls[0].repeat)
    return Grounding(tool, calls, fills, request.coverage(tool, fills), repeats and not paged, bool(paged))


def _with_its_own_id(slot: Slot, choices: list[Choice]) -> list[Choice]:
    """The only id that a result gave under this parameter's name stays the one meant, until a call has used it."""
    if not (choices and slot.role == Role.IDENTIFIER and slot.entity and slot.parameter.required):
        return choices
    named = [one for one in choices if one.option.seen and one.option.seen.features[_KEY_COVERS] == 1]
    first = choices[0]
    if len(named) != 1 or named[0] is not first or first.option.used or first.chance < _WORTH_A_GUESS:
        return choices
    return [Choice(max(first.chance, _SURE_FOR_A_WRITE), first.option), *choices[1:]]


def _with_each_listed(calls: list[GroundedCall], plausible: Ranked) -> list[GroundedCall]:
    """Any of a customer's orders can be read. So behind the best call, sure or not, each has a call of its own."""
    listed = {
        (slot.parameter.name, choice.option.offer.identity)
        for slot, choices in plausible.items()
        for choice in choices
        if _listed(slot, choice.option) and choice.option.offer.form not in WORDY
    }

    def spelt_out(call: GroundedCall) -> GroundedCall:
        are_listed = all((name, identity(call.parameters[name])) in listed for name in call.unsure)
        return replace(call, unsure={}) if are_listed else call

    each = [*map(spelt_out, calls)]
    return each if each[0] == calls[0] else [calls[0], *each]


def _with_guesses(slot: Slot, usage: Usage, choices: list[Choice]) -> Missing:
    missing = missing_value(slot.parameter, usage.is_written)
    # A nested value that lacks a part has no chance as it is, but is worth completing.
    likely = [c for c in choices if c.chance >= _WORTH_A_GUESS or (slot.parameter.parts and not c.option.features)]
    if missing.agent_writes or not likely:
        return missing
    return missing.model_copy(update={"guesses": [choice.option.offer.value for choice in likely[:_MOST_GUESSES]]})


def _variants(plausible: Ranked, best: Ranked) -> list[tuple[float, Ranked]]:
    """The likeliest assignment, and those that differ from it in one value, each with its relative chance."""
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
    return sorted(variants, key=lambda variant: -variant[0])[: 2 * MAX_CALLS_PER_TOOL]


def _listed(slot: Slot, option: Option) -> bool:
    """One of several values that a result gave for this very thing, such as the orders of a user."""
    seen = option.seen
    return bool(
        seen and slot.role == Role.IDENTIFIER and seen.features[_SIBLINGS] > 1 and seen.features[_COVERS] >= 0.5
    )


def _plausible_of(tool: Tool, ranked: Ranked) -> Ranked:
    return {slot: kept for slot, choices in ranked.items() if (kept := _plausible(tool, slot, choices))}


def _plausible(tool: Tool, slot: Slot, choices: list[Choice]) -> list[Choice]:
    if not choices:
        return []
    needed = _PLAUSIBLE[slot.parameter.required]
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


def _value(slot: Slot, choices: list[Choice]) -> Json:
    values = [choice.option.offer.value for choice in choices]
    return values if slot.parameter.type == "array" and slot.role != Role.STRUCTURE else values[0]


def _call(
    tool: Tool, assignment: Ranked, plausible: Ranked, unfilled: dict[str, Missing], fit: float, made: list[Step]
) -> GroundedCall:
    """Takes the values that are likely right, and those of which a result lists several and one is likely right."""
    bar = _SURE_FOR_A_READ if tool.effect == "read" else _SURE_FOR_A_WRITE
    picked, unsure = {}, {}
    for slot, choices in assignment.items():
        name = slot.parameter.name
        least = bar if slot.parameter.required else _SURE_IF_OPTIONAL
        least -= _JUST_SAID * (choices[0].option.said_ago == 0 and slot.role not in (Role.TEXT, Role.QUERY))
        if sure := [
            choice for choice in choices if choice.chance >= least and not _is_anothers_id(tool, slot, choice.option)
        ]:
            picked[name] = slot, sure
        elif slot.parameter.required and _is_one_of_several(choices[0], plausible[slot]):
            picked[name], unsure[name] = (slot, choices), unfilled[name]
    halves = [name for name, (_, choices) in picked.items() if _is_half(choices[0].option)]
    if len(halves) == 1:  # "fix/typo" is one name, unless both halves have a parameter
        del picked[halves[0]]
    arguments: JsonObject = {}
    evidence = {}
    for parameter in tool.parameters:
        name = parameter.name
        if name in picked:
            arguments[name], evidence[name] = _value(*picked[name]), _evidence(picked[name][1][0].option)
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
    missing = {name: unfilled.get(name, plain) for name, plain in missing_from(tool, arguments).items()}
    unsure = {name: value for name, value in unsure.items() if name in arguments}
    return GroundedCall(arguments, evidence, missing, fit * (_REPEAT_FIT if repeat else 1), repeat, unsure)


def _is_half(option: Option) -> bool:
    return bool(option.said and not option.seen and option.said.features[_PART] in HALVES)


def _is_anothers_id(tool: Tool, slot: Slot, option: Option) -> bool:
    """A bare `id` names what its tool is about, so one that a tool about something else gave is only a guess."""
    if slot.role != Role.IDENTIFIER or slot.entity or option.said or not option.seen:
        return False
    own, source = (name_terms(own_name(name))[1:] for name in (tool.name, option.seen.tool))
    return bool(own and source) and set(own).isdisjoint((*source, *name_terms(option.seen.label)))


def _is_one_of_several(choice: Choice, plausible: list[Choice]) -> bool:
    rivals = [other for other in plausible if other.option.seen and other.option.seen.source == "result"]
    return len(rivals) > 1 and choice in rivals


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
    usage: Usage,
    ranked: list[Choice],
    plausible: list[Choice],
    chosen: list[Choice] | None,
    tried: set[tuple[str, str]],
    words: tuple[str, ...],
) -> Fill:
    role = slot.role.name.lower()
    if not chosen:
        return Fill(slot.parameter, role, ranked[0].chance if ranked else 0.0, usage=usage)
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
        usage=usage,
        carried=option.carried,
    )
