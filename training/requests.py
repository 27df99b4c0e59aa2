"""Moments from single requests: real ones with their accepted call, and variants without the tool or a value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rsta.candidates.transcript import read_messages
from rsta.core.state import Event, Utterance
from rsta.core.values import JsonObject
from training.moments import Accepted, Moment, catalog_of, one_in, read_lines

_WEIGHT = 0.5


def request_moments(path: Path) -> Iterator[Moment]:
    cases = [case for case in read_lines(path) if case["tools"]]
    for number, case in enumerate(cases):
        events = tuple(read_messages(case["messages"])[0])
        catalog = catalog_of(case["tools"])
        if not catalog.tools or not any(isinstance(e, Utterance) and e.speaker == "principal" for e in events):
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
            yield from _without_a_value(moment)
            others = [tool for tool in case["tools"] if tool["name"] not in arguments]
            if others and one_in(2, "tool", number):
                yield replace(moment, catalog=catalog_of(others), next="nothing_fits", tools={}, arguments={})


def _without_a_value(moment: Moment) -> Iterator[Moment]:
    (name, accepted), last = next(iter(moment.arguments.items())), moment.events[-1]
    tool = moment.catalog.get(name)
    if tool is None or len(moment.arguments) > 1 or not isinstance(last, Utterance):
        return
    for parameter in sorted(tool.parameters, key=lambda p: one_in(2, p.name, last.text)):
        value = next(iter(accepted.get(parameter.name, ())), None)
        if not parameter.required or not isinstance(value, str | int) or isinstance(value, bool) or value == "":
            continue
        said = re.escape(str(value).split(",")[0])
        shorter = re.sub(rf"(?:\b(?:in|at|to|from|for|of|is|on)\s+)?['\"]?\b{said}\b['\"]?", "", last.text, flags=re.I)
        if shorter != last.text and len(shorter.split()) > 3:
            events: tuple[Event, ...] = (*moment.events[:-1], Utterance("principal", shorter))
            left: Accepted = accepted | {parameter.name: []}
            yield replace(moment, events=events, next="ask", tools={name: 0.5}, arguments={name: left})
            return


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
            changes: JsonObject = {"catalog": service.catalog, "borrows": service.source, "tools": {}, "arguments": {}}
            yield replace(request, next="nothing_fits", **changes)


def _unrelated(request: Moment, service: Moment) -> bool:
    wanted = {term for name in request.tools for term in request.catalog.title_terms[request.catalog.rows[name]][1:]}
    return not any(wanted.intersection(name[1:]) for name in service.catalog.title_terms)
