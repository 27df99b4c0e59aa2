"""Joins the found items to the tools that take them, and rules out those that cannot be had."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsta.candidates.grounding.facts import arguments_of
from rsta.candidates.items.finding import FoundItem, look_up
from rsta.candidates.items.item_index import TURNS, ItemIndex
from rsta.candidates.items.item_tools import call_with_item, is_quantity, item_tools
from rsta.candidates.reasons import shared_words
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Fill, GroundedCall, Grounding
from rsta.core.state import State
from rsta.core.text.clauses import bounded
from rsta.core.text.words import terms
from rsta.core.tools import Parameter, Tool
from rsta.core.values import JsonObject, same_value, shorten

_ITEMS_PER_LOOKUP = 3
_VARIANTS = 2
_TAKEN_BEFORE_FIT = 0.2
_CONTRACTION = re.compile(r"(?<=\w)['’][a-z]{1,2}\b")


def with_items_at_hand(groundings: list[Grounding], found: Sequence[FoundItem]) -> list[Grounding]:
    """A tool's item parameter is as good as filled once the catalog has a match, which the ranker should know."""
    if not found:
        return groundings
    best = max(found, key=lambda one: one.match)
    slots = item_tools((grounding.tool for grounding in groundings), best.columns)
    for at, grounding in enumerate(groundings):
        if slot := slots.get(grounding.tool.name):
            filled = Fill(slot, "identifier", best.match, best.match > 0.5, said_ago=0, unused=True, untried=1)
            fills = [filled if f.parameter is slot and f.confidence < best.match else f for f in grounding.fills]
            groundings[at] = replace(grounding, fills=fills)
    return groundings


def with_item_acts(
    acts: list[Candidate],
    groundings: Sequence[Grounding],
    found: Sequence[FoundItem],
    item_indexes: Sequence[ItemIndex],
    state: State,
) -> list[Candidate]:
    """The acts, with a call added for each item that was found and a tool that takes it."""
    if not item_indexes:
        return acts
    tools = [grounding.tool for grounding in groundings]
    slots = {id(index.columns): item_tools(tools, index.columns) for index in item_indexes}
    joined: list[Candidate] = []
    for row, grounding in enumerate(groundings):
        own = [(one, slot) for one in found if (slot := slots[id(one.columns)].get(grounding.tool.name))]
        slot = next(filter(None, (of_index.get(grounding.tool.name) for of_index in slots.values())), None)
        if slot:
            # An id that came up in the trajectory, as in a search result, is one of the items too.
            seen = [(one, slot) for one in _in_calls(grounding, slot, item_indexes)]
            joined += _acts_of(grounding, row, [*seen, *own], state)
    writers = {act.object for act in joined if act.kind == "item"}
    joined += [_bare(one, state) for one in found if str(one.item["id"]) not in writers]
    replaced = {act.row for act in joined if act.match > 0.5 or act.ruled_out}
    kept = [act for act in acts if not _superseded(act, joined, replaced, slots)]
    return [*kept, *joined]


def _superseded(
    act: Candidate, joined: list[Candidate], replaced: set[int | None], slots: dict[int, dict[str, Parameter]]
) -> bool:
    slot = next(filter(None, (of_index.get(act.object or "") for of_index in slots.values())), None)
    if slot is None:
        return False
    value, source = act.parameters.get(slot.name), act.evidence.get(slot.name)
    if any(other.row == act.row and same_value(other.parameters.get(slot.name), value) for other in joined):
        return True
    return act.row in replaced and (source is None or source.source == "principal")


def _in_calls(grounding: Grounding, slot: Parameter, item_indexes: Sequence[ItemIndex]) -> Iterator[FoundItem]:
    sure = next((fill.confidence for fill in grounding.fills if fill.parameter is slot), 0.0)
    for call in grounding.calls:
        for value in _values(call.parameters, slot)[:1]:
            if one := look_up(item_indexes, value):
                yield replace(one, share=call.fit * sure)


def _values(arguments: JsonObject, slot: Parameter) -> list[object]:
    value = arguments.get(slot.name)
    return [] if value is None else value if isinstance(value, list) else [value]


def _acts_of(
    grounding: Grounding, row: int, items: list[tuple[FoundItem, Parameter]], state: State
) -> Iterator[Candidate]:
    tool, reads = grounding.tool, grounding.tool.effect == "read"
    best: dict[str, tuple[FoundItem, Parameter]] = {}
    for one, slot in sorted(items, key=lambda pair: -pair[0].share):
        kept, _ = best.setdefault(str(one.item["id"]), (one, slot))
        best[str(one.item["id"])] = replace(kept, match=max(kept.match, one.match)), slot
    said = _words_said(state)
    tried = {
        pair for _, step in state.steps if step.object == tool.name and not step.failed for pair in arguments_of(step)
    }
    ahead = 0
    for one, slot in list(best.values())[: _ITEMS_PER_LOOKUP if reads else None]:
        place = ahead
        ahead += not one.columns.obstacle(one.item, state.principal)
        again = (slot.name, str(one.item["id"])) in tried
        for base in _bases(grounding, slot):
            if call := call_with_item(tool, slot, base, one.columns.public(one.item), said):
                # As with other calls of one tool, the best stands for the tool and each further one counts less.
                fit = call.fit * (_TAKEN_BEFORE_FIT if again else 1.0) / (1 + place)
                yield Candidate(
                    "act",
                    tool.name if reads else str(one.item["id"]),
                    call.parameters,
                    kind="tool" if reads else "item",
                    effect=tool.effect,
                    tool=None if reads else tool.name,
                    reasons=(*_reasons(one, state), *(["Already called for this item"] if again else [])),
                    missing=call.missing,
                    evidence=call.evidence,
                    row=row,
                    fit=fit * one.share,
                    match=fit * one.match * (0.5 if reads else 1.0),
                    item=one.item,
                    ruled_out=None if reads else obstacle_to(one, call.parameters, state),
                )


def _words_said(state: State) -> frozenset[str]:
    """Without the letters that "I'm" and "it's" leave behind, which would pass for sizes."""
    turns = (bounded(utterance.text) for _, utterance in state.recent_turns(TURNS))
    return frozenset(term for text in turns for term in terms(_CONTRACTION.sub("", text), keep_stop_words=True))


def _bases(grounding: Grounding, slot: Parameter) -> list[GroundedCall]:
    """The tool's best calls, apart from which item they name."""
    bases: list[GroundedCall] = []
    for call in grounding.calls:
        rest = {name: value for name, value in call.parameters.items() if name != slot.name}
        if not any(rest == base.parameters for base in bases):
            bases.append(replace(call, parameters=rest, fit=0.5 if bases else 1.0))
    return bases[:_VARIANTS]


def _bare(one: FoundItem, state: State) -> Candidate:
    identifier = str(one.item["id"])
    return Candidate(
        "act",
        identifier,
        kind="item",
        effect="write",
        reasons=_reasons(one, state),
        fit=0.0,
        match=one.match * (_TAKEN_BEFORE_FIT if any(s.object == identifier for _, s in state.steps) else 1.0),
        item=one.item,
        ruled_out=one.columns.obstacle(one.item, state.principal),
    )


def _reasons(one: FoundItem, state: State) -> tuple[str, ...]:
    title = shorten(str(one.item.get("title") or one.item["id"]), 60)
    return title, *filter(None, [shared_words(terms(one.columns.text(one.item)), state)])


def quantity_parameter(tool: Tool) -> str | None:
    """The name of the parameter that says how many, if the tool has one."""
    return next((p.name for p in tool.parameters if is_quantity(p.name)), None)


def obstacle_to(one: FoundItem, arguments: JsonObject, state: State) -> str | None:
    """Why this call cannot have the item in the quantity that it asks for; None if it can."""
    amounts = (value for name, value in arguments.items() if is_quantity(name, one.columns))
    quantity = next((value for value in amounts if isinstance(value, int | float) and value > 0), 1)
    return one.columns.obstacle(one.item, state.principal, quantity)
