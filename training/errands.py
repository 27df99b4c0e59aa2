"""Simulated errands of one to three parts on model-written services: "build the package and publish it".

In the recorded runs a turn seldom asks for two things, and its later parts are never this short.
Each block of errands.txt opens with the thing that its tools work on, and whether that goes by name or by id. Then come
its tools, each with its phrasings. A first tool that takes no thing is the one that finds them.
"""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json, JsonObject
from training.moments import Moment, catalog_of
from training.phrasings import VALUES
from training.simulated import TITLES, beats

_TASKS_EACH, _WEIGHT = 55, 0.3
_ANOTHER_THING = 0.2
_LINE = re.compile(r"(\w+)\((.*)\) (.*) = (.*)")
_JOINTS = [" and ", " and ", " and ", ", then ", " and then ", ", and ", ". Then ", ". Also ", "; afterwards ", ", "]
_OPENINGS = ["", "", "", "", "please ", "can you ", "I need you to ", "first "]
_ASIDES = ["", "", "", "", ".", ". Thanks!", ", please", ". It is for a colleague.", ", it is urgent"]


class _Action(NamedTuple):
    name: str
    on_thing: bool
    pools: dict[str, str]
    """By parameter, the pool of `VALUES` that it draws from."""
    description: str
    phrasings: list[str]


class _Service:
    def __init__(self, block: str) -> None:
        head, *lines = block.splitlines()
        self.thing, known_by = head.split()
        self.by_id = known_by == "id"
        self.key = f"{self.thing}_{known_by}"
        self.actions = []
        for name, signature, description, phrasings in _LINE.findall("\n".join(lines)):
            parameters = signature.split(", ")
            pools = dict(parameter.split(":") for parameter in parameters if ":" in parameter)
            self.actions.append(_Action(name, self.thing in parameters, pools, description, phrasings.split(" | ")))

    def definitions(self) -> Iterator[JsonObject]:
        for action in self.actions:
            properties = {self.key: {"type": "string"}} if action.on_thing else {}
            properties |= {name: {"type": VALUES[pool][0]} for name, pool in action.pools.items()}
            schema = {"properties": properties, "required": list(properties)}
            yield {"name": action.name, "description": action.description, "inputSchema": schema}


def errand_moments() -> Iterator[Moment]:
    chance = random.Random(0)
    blocks = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n")
    services = [_Service(block) for block in blocks]
    for service in services:
        others = [other for other in services if other is not service]
        mixes = [[service, *chance.sample(others, count)] for count in (0, 0, 1, 3)]
        catalogs = [catalog_of([entry for each in mix for entry in each.definitions()]) for mix in mixes]
        for _ in range(_TASKS_EACH):
            catalog, with_encoder = chance.choice(catalogs), chance.random() < 0.65
            text, script, unsaid = _errand(service, chance)
            base = Moment("errands", service.thing, catalog, (), "done", weight=_WEIGHT)
            for moment in beats(base, with_encoder, [Utterance("principal", text)], script):
                # An agent may compose a value that was not given, or ask for it.
                open_ended = not unsaid.isdisjoint(moment.tools)
                arguments = {name: {} if name in unsaid else values for name, values in moment.arguments.items()}
                yield replace(moment, next="call_or_ask" if open_ended else moment.next, arguments=arguments)


def _errand(service: _Service, chance: random.Random) -> tuple[str, list[Event], set[str]]:
    """The request, the calls that serve it, and the tools for which it leaves a value unsaid."""
    pick, thing = chance.choice, service.thing
    actions = chance.sample(service.actions, pick([1, 1, 2, 2, 2, 3]))
    value = pick(VALUES["id" if service.by_id else "slug"][1])
    named, lookup = pick([f"{thing} {value}", f"{thing} {value}", f"the {thing} {value}"]), None
    vague = chance.random() < 0.12 and not service.by_id
    if vague:
        named = f"the {thing}"
    elif not service.actions[0].on_thing and service.actions[0] not in actions and chance.random() < 0.3:
        named, lookup = _described(service, value, chance)
    parts: list[str] = []
    script: list[Event] = []
    unsaid, introduced = set(), False
    for action in actions:
        phrasing = pick(action.phrasings)
        given = {name: pick(VALUES[pool][1]) for name, pool in action.pools.items()}
        part = phrasing.format(it=pick(["it", "it", "it", f"the {thing}"]) if introduced else named, **given)
        if action.on_thing and not introduced:
            part += "" if "{it}" in phrasing else f" for {named}"
            script += [lookup] if lookup else []
            introduced = True
        if (vague and action.on_thing) or any(f"{{{name}}}" not in phrasing for name in given):
            unsaid.add(action.name)
        arguments = ({service.key: value} if action.on_thing else {}) | given
        parts.append(part)
        script.append(Step(action.name, arguments, _result(arguments, chance)))
    if actions[-1].on_thing and not vague and chance.random() < _ANOTHER_THING:
        # The same tool may be due twice.
        action = pick(
            [action for action in actions if action.on_thing] * 3 + [a for a in service.actions if a.on_thing]
        )
        other = pick([name for name in VALUES["id" if service.by_id else "slug"][1] if name != value])
        phrasings = [phrasing for phrasing in action.phrasings if "{it}" in phrasing]
        if phrasings and not action.pools:
            parts.append(pick(phrasings).format(it=f"{thing} {other}"))
            script.append(Step(action.name, {service.key: other}, _result({service.key: other}, chance)))
    text = pick(_OPENINGS) + parts[0] + "".join(pick(_JOINTS) + part for part in parts[1:]) + pick(_ASIDES)
    return pick([text, text[0].upper() + text[1:]]), script, unsaid


def _described(service: _Service, id: Json, chance: random.Random) -> tuple[str, Step]:
    """Words for a thing without its id, and the call that finds the id."""
    finder, thing, title = service.actions[0], service.thing, chance.choice(TITLES)
    given = {name: chance.choice(VALUES[pool][1]) for name, pool in finder.pools.items()}
    ways = [f"the {thing} {'for' if name == 'email' else 'about'} {value}" for name, value in given.items()]
    ways = ways or [f"the {thing} {link} the {title}" for link in ("about", "that mentions", "that belongs to")]
    ways += [] if given else [f"the {which} {thing}" for which in ("latest", "oldest")]
    found = {"id" if service.by_id else "name": id, "title": title}
    return chance.choice(ways), Step(finder.name, given, {f"{thing}s": [found]})


def _result(arguments: JsonObject, chance: random.Random) -> Json:
    """Servers answer in prose as often as in JSON."""
    record = arguments | {"status": "ok"}
    prose = f"Succeeded for {' '.join(map(str, arguments.values()))}"
    return chance.choice(
        [record, json.dumps(record), {"ok": True}, prose, prose, "OK", "3 entries:\nnorth\nsouth\neast"]
    )
