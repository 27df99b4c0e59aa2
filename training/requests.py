"""Moments from single requests: real ones with their accepted call, and variants without the tool or a value."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rsta.candidates.transcript import read_messages
from rsta.core.state import Event, Step, Utterance
from rsta.core.text.words import tokens
from rsta.core.values import JsonObject, digest
from training.moments import Accepted, Moment, catalog_of, fold_of, one_in, read_lines
from training.omissions import without

_WEIGHT, _JOINED_WEIGHT = 0.5, 0.3
_JOINTS = [" and ", ", and then ", ". Also, ", ". After that, ", ". "]
_OMISSIONS = 2
_NEAR_COPY = 0.5
"""The share of their words that two requests have in common."""


def request_moments(path: Path, scored: Sequence[JsonObject]) -> Iterator[Moment]:
    """Leaves out each request that is much like one of the `scored` cases."""
    scored_words = [_words(case) for case in scored]
    for number, case in enumerate(case for case in read_lines(path) if case["tools"]):
        events = tuple(read_messages(case["messages"])[0])
        catalog, words = catalog_of(case["tools"]), _words(case)
        if not catalog.tools or not any(isinstance(e, Utterance) and e.speaker == "principal" for e in events):
            continue
        if any(len(words & other) >= _NEAR_COPY * len(words | other) for other in scored_words):
            continue
        # Requests to one set of tools are near copies, so they share a fold.
        task = min(tool.name for tool in catalog.tools)
        moment = Moment(
            "requests", task, catalog, events, "no_call", weight=_WEIGHT, with_encoder=not one_in(4, number)
        )
        arguments = {name: accepted for call in case["call"] or () for name, accepted in call.items()}
        if not arguments:
            yield moment
        elif all(catalog.get(name) for name in arguments):
            moment = replace(moment, next="call", tools=dict.fromkeys(arguments, 1.0), arguments=arguments)
            yield moment
            lacking = list(islice(_without_a_value(moment), _OMISSIONS))
            yield from (replace(variant, weight=_WEIGHT / len(lacking) ** 0.5) for variant in lacking)
            if others := [tool for tool in case["tools"] if tool["name"] not in arguments]:
                yield replace(moment, catalog=catalog_of(others), next="nothing_fits", tools={}, arguments={})


def _words(case: JsonObject) -> set[str]:
    return {token.lower() for token in tokens(case["messages"][-1]["content"])}


def _without_a_value(moment: Moment) -> Iterator[Moment]:
    (name, accepted), last = next(iter(moment.arguments.items())), moment.events[-1]
    tool = moment.catalog.get(name)
    if tool is None or len(moment.arguments) > 1 or not isinstance(last, Utterance):
        return
    seen = set()
    for parameter in sorted(tool.parameters, key=lambda p: digest(p.name + last.text)):
        needed = parameter.required and parameter.default is None
        if needed and (shorter := without(last.text, accepted.get(parameter.name, []))) and shorter not in seen:
            seen.add(shorter)
            events: tuple[Event, ...] = (*moment.events[:-1], Utterance("principal", shorter))
            left: Accepted = accepted | {parameter.name: []}
            yield replace(moment, events=events, next="ask", tools={name: 0.5}, arguments={name: left})


def joined(requests: Sequence[Moment], count: int) -> Iterator[Moment]:
    """Two requests said as one, after the first call and after both. The data has no results, so each succeeded."""
    chance = random.Random(0)
    single = [m for m in requests if m.next == "call" and len(m.events) == len(m.arguments) == 1]
    for first in chance.sample(single, min(count, len(single))):
        fitting = [m for m in single if fold_of(m.task) == fold_of(first.task) and m.tools != first.tools]
        second = chance.choice([m for m in fitting if m.task == first.task] + chance.sample(fitting, 3))
        tools = {tool.name: tool.definition for moment in (first, second) for tool in moment.catalog.tools}
        said = [event.text.strip() for event in (*first.events, *second.events) if isinstance(event, Utterance)]
        request = Utterance(
            "principal", said[0].rstrip(".?!") + chance.choice(_JOINTS) + said[1][:1].lower() + said[1][1:]
        )
        both = replace(
            first, source="joined", catalog=catalog_of(list(tools.values())), arguments={}, weight=_JOINED_WEIGHT
        )
        made = [_as_made(moment) for moment in (first, second)]
        yield replace(both, events=(request, made[0]), next="call_or_ask", tools=second.tools)
        yield replace(both, events=(request, *made), next="done", tools={})
        if chance.random() < 0.5:
            yield replace(both, events=(*first.events, made[0]), next="done", tools={})


def _as_made(moment: Moment) -> Step:
    ((name, accepted),) = moment.arguments.items()
    return Step(name, {key: values[0] for key, values in accepted.items() if values and values[0] != ""}, "Done")


def misdirected(requests: Sequence[Moment], services: Sequence[Moment], count: int) -> Iterator[Moment]:
    """Requests put to a service in another line of business, so that large catalogs too are seen not to fit."""
    catalogs = list({id(moment.catalog): moment for moment in services}.values())
    by_source: dict[str, list[Moment]] = {}
    for moment in catalogs:
        by_source.setdefault(moment.source, []).append(moment)
    groups = list(by_source.values())
    calls = [moment for moment in requests if moment.next == "call"]
    for number, request in enumerate(calls[:: max(1, len(calls) // count)]):
        group = groups[number % len(groups)]
        service = group[number // len(groups) % len(group)]
        if _unrelated(request, service):
            changes: JsonObject = {"catalog": service.catalog, "tools": {}, "arguments": {}}
            yield replace(request, next="nothing_fits", **changes)


def put_to_others(openings: Sequence[Moment], count: int) -> Iterator[Moment]:
    """The first words of tasks, each put to another service of these. A look there would be in vain."""
    chance = random.Random(0)
    for _ in range(count):
        request, service = chance.sample(openings, 2)
        if request.next == "call" and request.family != service.family and _unrelated(request, service):
            yield Moment(
                "misdirected",
                request.task,
                service.catalog,
                request.events,
                "nothing_fits",
                weight=_WEIGHT,
                with_encoder=request.with_encoder,
            )


def _unrelated(request: Moment, service: Moment) -> bool:
    wanted = {term for name in request.tools for term in request.catalog.title_terms[request.catalog.rows[name]][1:]}
    return not any(wanted.intersection(name[1:]) for name in service.catalog.title_terms)
