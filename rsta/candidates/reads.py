"""Finds the read that would show an act's record, or supply an id that it lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.slots import ID_TERMS, Role, slot_of
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.slates import Call
from rsta.core.state import State
from rsta.core.text.words import name_terms
from rsta.core.tools import Parameter, Tool, own_name
from rsta.core.values import Json, compact

_SUPPLIES_AN_ID = 0.45
_MEANS = frozenset(term.removesuffix("s") for term in name_terms("sku product card payment coupon"))
_REMOVING = frozenset(name_terms("delete remove cancel close destroy revoke void refund"))
_MAX_ELEMENTS = 100


def with_reads(
    acts: list[Candidate],
    offering: ActionSpace,
    retrieved: Retrieved,
    groundings: Mapping[str, Grounding],
    state: State,
) -> list[Candidate]:
    records, suppliers = _Records(offering, groundings, state), _suppliers(retrieved, groundings)
    completed = []
    for act in acts:
        if act.kind == "tool" and not act.ruled_out and (grounding := groundings.get(act.object or "")):
            if act.effect == "destructive" or (act.unsourced and act.effect == "write"):
                act = records.marked(act, grounding.tool)
            lacking = (*act.missing, *act.unsourced)
            if found := {name: suppliers[act.object, name] for name in lacking if (act.object, name) in suppliers}:
                act = replace(act, reads=found | act.reads)
        completed.append(act)
    return completed


def _suppliers(retrieved: Retrieved, groundings: Mapping[str, Grounding]) -> dict[tuple[str | None, str], Call]:
    """By tool and parameter. Only a read that can run now, and has not run yet, spares the principal a question."""
    found: dict[tuple[str | None, str], Call] = {}
    for supply in sorted(retrieved.supplies, key=lambda supply: supply.strength):
        producer, consumer = retrieved.tools[supply.producer], retrieved.tools[supply.consumer]
        call = groundings[producer.name].calls[0]
        if supply.strength < _SUPPLIES_AN_ID or producer.effect != "read" or call.missing or call.repeat:
            continue
        if any(p.name == supply.parameter for p in _ids(consumer)):
            found[consumer.name, supply.parameter] = Call(object=producer.name, parameters=call.parameters)
    return found


class _Records:
    def __init__(self, offering: ActionSpace, groundings: Mapping[str, Grounding], state: State) -> None:
        self._offering, self._groundings, self._state = offering, groundings, state

    def marked(self, act: Candidate, tool: Tool) -> Candidate:
        unseen, unsourced, reads = [], list(act.unsourced), {}
        for parameter in (p for p in _ids(tool) if act.parameters.get(p.name) is not None):
            name, given = parameter.name, act.parameters[parameter.name]
            if name not in unsourced and not self._is_its_record(parameter, act, tool):
                continue
            values = [value for value in _elements(given) if not self._was_seen(value, parameter, tool)]
            if not values:
                unsourced = [other for other in unsourced if other != name]
                continue
            unseen.append(name)
            if read := next(self._reads(values, parameter, act, tool), None):
                reads[name] = read
        return replace(act, unseen=tuple(unseen), unsourced=tuple(unsourced), reads=reads)

    def _is_its_record(self, parameter: Parameter, act: Candidate, tool: Tool) -> bool:
        """A product or a card is used, not changed. Nor is an id that was said doubted where nothing reads it."""
        is_item = act.item and str(act.item["id"]) in _texts(act.parameters[parameter.name])
        only_used = (is_item or _thing(tool, parameter) & _MEANS) and _REMOVING.isdisjoint(name_terms(tool.name))
        readers = _readers(self._offering.catalog, tool, parameter)
        return act.effect == "destructive" and bool(readers) and not only_used

    def _was_seen(self, value: Json, parameter: Parameter, tool: Tool) -> bool:
        text = identity(value)
        if text == identity(self._state.principal.get("id")):
            return True
        pattern = rf"(?<![A-Za-z0-9]){re.escape(text.lstrip('#')[:200])}(?![A-Za-z0-9])"
        readers = {reader.name: taken.name for reader, taken in _readers(self._offering.catalog, tool, parameter)}
        for _, step in reversed(self._state.steps):
            if step.result is None or step.failed:
                continue
            # A read of the record need not repeat its id.
            if step.object in readers and text in _texts(step.parameters.get(readers[step.object])):
                return True
            if re.search(pattern, step.result if isinstance(step.result, str) else compact(step.result), re.IGNORECASE):
                return True
        return False

    def _reads(self, values: list[Json], parameter: Parameter, act: Candidate, tool: Tool) -> Iterator[Call]:
        """None once a read of this record has failed: asking it again would go in circles."""
        for reader, taken in _readers(self._offering.catalog, tool, parameter):
            failed = (step for _, step in self._state.steps if step.object == reader.name and step.failed)
            if any(identity(values[0]) in _texts(step.parameters.get(taken.name)) for step in failed):
                return
            grounding = self._groundings.get(reader.name)
            known = (grounding.calls[0].parameters if grounding else {}) | act.parameters
            known[taken.name] = values if taken.type == "array" else values[0]
            needed = [p.name for p in reader.parameters if p.required or p is taken]
            if all(name in known for name in needed) and not reader.problems(given := {n: known[n] for n in needed}):
                yield Call(object=reader.name, parameters=given)


def _elements(given: Json) -> list[Json]:
    return given[:_MAX_ELEMENTS] if isinstance(given, list) else [given]


def _texts(given: Json) -> list[str]:
    return [identity(value) for value in _elements(given)]


def _ids(tool: Tool) -> list[Parameter]:
    return [parameter for parameter in tool.parameters[:50] if slot_of(parameter).role == Role.IDENTIFIER]


def _thing(tool: Tool, parameter: Parameter) -> frozenset[str]:
    """What the id names. A bare `id` names what its tool is about."""
    own = frozenset(term.removesuffix("s") for term in name_terms(parameter.name)) - ID_TERMS
    if own or "sku" in slot_of(parameter).name:
        return own or frozenset({"sku"})
    return frozenset(term.removesuffix("s") for term in name_terms(own_name(tool.name))[1:2])


@lru_cache(maxsize=16)
def _by_thing(catalog: Catalog) -> dict[frozenset[str], list[tuple[Tool, Parameter]]]:
    found = defaultdict(list)
    for tool in catalog.tools:
        for parameter in _ids(tool) if tool.effect == "read" else ():
            found[_thing(tool, parameter)].append((tool, parameter))
    return found


@lru_cache(maxsize=1_024)
def _readers(catalog: Catalog, tool: Tool, parameter: Parameter) -> list[tuple[Tool, Parameter]]:
    """Of the same server, since another's ids are its own. First the one that is about the record and little else."""
    thing, server = _thing(tool, parameter), tool.name.rpartition(".")[0]

    def distance(entry: tuple[Tool, Parameter]) -> tuple[bool, bool, int, int]:
        reader, taken = entry
        words = {term.removesuffix("s") for term in name_terms(reader.name)}
        return not thing <= words, not taken.required, sum(p.required for p in reader.parameters), len(words)

    entries = _by_thing(catalog).get(thing, []) if thing else []
    return sorted((entry for entry in entries if entry[0].name.rpartition(".")[0] == server), key=distance)
