"""Simulated tasks on model-written record-keeping services: look up before use, go in order, ask, stop."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rsta.core.state import Event, Step, Utterance
from rsta.core.values import JsonObject
from training.moments import Moment, arguments_of, catalog_of

SERVICES, TASKS_EACH, WEIGHT = 80, 9, 0.3
# An owner, what it owns, two things to do to that, and something that can only be listed.
_TRADES = [
    line.split()
    for line in """
    member loan renew close branch
    patient appointment confirm postpone clinic
    tenant lease extend terminate building
    student enrollment approve withdraw course
    employee expense approve reject department
    driver permit renew revoke zone
    author article publish archive section
    client contract sign suspend template
    donor pledge pause resume campaign
    player match forfeit reschedule venue
    vendor bid accept decline tender
    owner device reboot unlink firmware
    developer deployment promote restart region
    guest visit approve extend entrance
    farmer parcel certify merge crop
    """.strip().splitlines()
]
TITLES = ["spring audit", "north wing", "blue notebook", "annual review", "night shift", "river project"]
_SHOW = ["show {}", "what is the status of {}?", "look up {}", "tell me about {}", "I want to see {}", "open {}"]
_CHANGE = ["{verb} {}", "please {verb} {}", "can you {verb} {}?", "I need to {verb} {}"]
_LIST = ["list the {}s", "which {}s are there?", "show all {}s", "what {}s exist?"]
_JOINTS = [", then ", " and then ", ". After that, ", ". Next, ", ". Also ", " and "]


@dataclass
class _Service:
    """Its tools by role, named in one of the usual styles."""

    trade: list[str]
    chance: random.Random
    names: dict[str, str] = field(default_factory=dict)
    definitions: list[JsonObject] = field(default_factory=list)

    def __post_init__(self) -> None:
        owner, thing, first_verb, second_verb, other = self.trade
        pick = self.chance.choice
        self._style, self._described = pick(["snake", "snake", "camel", "dotted"]), self.chance.random() < 0.8
        get = pick(["get", "get", "fetch", "read"])
        self._add("find owner", f"{pick(['find', 'lookup'])} {owner}", f"Find a {owner} by email address.", "email")
        children = [
            (f"list {thing}s", f"List a {owner}'s {thing}s."),
            (f"{get} {owner}", f"A {owner}'s profile and {thing}s."),
        ]
        self._add("children", *pick(children), f"{owner}_id")
        self._add("search", f"search {thing}s", f"Search {thing}s by keyword.", "query")
        self._add("show", f"{get} {thing}", f"Get the details and status of a {thing}.", f"{thing}_id")
        for verb in (first_verb, second_verb, "delete"):
            self._add(verb, f"{verb} {thing}", f"{verb.title()} a {thing}.", f"{thing}_id")
        self._add("create", f"create {thing}", f"Create a new {thing}.", "title")
        self._add("list", f"list {other}s", f"List all {other}s.")
        self._add("show other", f"describe {other}", f"Describe one {other}.", f"{other}_name")

    def _add(self, role: str, words: str, description: str, *parameters: str) -> None:
        verb, noun = words.split()
        styles = {"snake": f"{verb}_{noun}", "camel": verb + noun.title(), "dotted": f"{self.trade[1]}s.{verb}_{noun}"}
        self.names[role] = styles[self._style]
        schema = {"properties": {name: {"type": "string"} for name in parameters}, "required": list(parameters)}
        self.definitions.append(
            {"name": self.names[role], "description": description * self._described, "inputSchema": schema}
        )


def simulated_moments() -> Iterator[Moment]:
    chance = random.Random(0)
    for number in range(SERVICES):
        service, absent, *beside = (_Service(trade, chance) for trade in chance.sample(_TRADES, chance.randint(2, 5)))
        definitions = [definition for each in (service, *beside) for definition in each.definitions]
        catalog = catalog_of(chance.sample(definitions, len(definitions)))
        for _ in range(TASKS_EACH):
            with_encoder, draw = chance.random() < 0.65, chance.random()
            base = Moment("simulated", f"service {number}", catalog, (), "nothing_fits", weight=WEIGHT)
            if draw < 0.08:
                request = Utterance("principal", _wish(absent, chance, sole=True)[0])
                yield replace(base, events=(request,), with_encoder=with_encoder)
            else:
                yield from beats(base, with_encoder, *(_turn_about if draw < 0.3 else _story)(service, chance))


_Script = tuple[list[Event], list[Event]]
"""What the principal says first, and what rightly follows."""


def _turn_about(service: _Service, chance: random.Random) -> _Script:
    """The principal names two things, spares one, corrects an id, or calls the change off."""
    thing, verb = service.trade[1], chance.choice([*service.trade[2:4], "delete"])
    first, second = (f"{thing[:2].upper()}-{number}" for number in chance.sample(range(1, 300), 2))
    change = {id: Step(service.names[verb], {f"{thing}_id": id}, {"status": "ok"}) for id in (first, second)}
    show = Step(service.names["show"], {f"{thing}_id": second}, {"status": "open"})
    request, dont = f"{verb} {thing} {first}", chance.choice(["do not", "don't"])
    plots: list[tuple[list[str], list[Step]]] = [
        ([f"{verb} {thing}s {first} and {second}"], [change[first], change[second]]),
        ([f"{request} and {verb} {thing} {second}"], [change[first], change[second]]),
        ([f"{dont} {request}, just show {thing} {second}"], [show]),
        ([f"{dont} {request}"], []),
        ([request, chance.choice([f"No, I meant {second}", f"Actually, make it {second}"])], [change[second]]),
        ([request, chance.choice(["No", "No, leave it", f"Wait, {dont} {verb} it", "Never mind"])], []),
    ]
    turns, steps = chance.choice(plots)
    return [Utterance("principal", text[0].upper() + text[1:]) for text in turns], list(steps)


def _story(service: _Service, chance: random.Random) -> _Script:
    count = chance.choice([1, 1, 2, 2, 3])
    drawn = [_wish(service, chance, count == 1) for _ in range(count)]
    wishes = list({script[-1].as_json()["object"]: (text, script) for text, script in drawn}.values())
    text = wishes[0][0] + "".join(chance.choice(_JOINTS) + wish for wish, _ in wishes[1:])
    events: list[Event] = [Utterance("principal", (text[0].upper() + text[1:]).replace("?,", ",").replace("?.", "?"))]
    return events, [event for _, part in wishes for event in part]


def beats(base: Moment, with_encoder: bool, events: list[Event], script: list[Event]) -> Iterator[Moment]:
    """A moment before each event of the script, and one after the last. An utterance in it answers a question."""
    base = replace(base, with_encoder=with_encoder)
    for at, event in enumerate(script):
        later = tuple(one for one in script[at:] if isinstance(one, Step))
        moment = replace(base, events=(*events, *script[:at]), later=later, due=len(later))
        if event is later[0]:
            yield replace(moment, next="call", tools={later[0].object: 1.0}, arguments=arguments_of(later))
        else:
            yield replace(moment, next="ask", tools={later[0].object: 0.5}, arguments=arguments_of(later))
    yield replace(base, events=(*events, *script), next="done", later=())


def _wish(service: _Service, chance: random.Random, sole: bool) -> tuple[str, list[Event]]:
    """What the principal says, and what rightly follows: calls, and answers to questions."""
    owner, thing, first_verb, second_verb, other = service.trade
    names, pick = service.names, chance.choice
    role = pick(["show", "show", first_verb, second_verb, "delete", "list", "create"])
    title = pick(TITLES)
    id, owner_id = (f"{noun[0].upper()}{pick('-_0')}{chance.randrange(10, 9999)}" for noun in (thing, owner))
    if role == "list":
        return pick(_LIST).format(other), [Step(names[role], {}, {f"{other}s": ["east", "west"]})]
    if role == "create":
        return f"{pick(['create', 'add', 'make'])} a {thing} titled '{title}'", [
            Step(names[role], {"title": title}, {"id": id})
        ]
    record = {pick(["id", f"{thing}_id"]): id, "title": title}
    email = f"{pick(['ana', 'lee.b', 'omar'])}@example.org"
    listed = Step(names["children"], {f"{owner}_id": owner_id}, {f"{thing}s": [pick([record, id])]})
    ways: list[tuple[str, str, list[Event]]] = [
        *[(f"{thing} {id}", "", [])] * 3,
        (f"the {thing} about {title}", "", [Step(names["search"], {"query": title}, {"results": [record]})]),
        (f"the {thing} of {owner} {owner_id}", "", [listed]),
        (f"my {thing}", f" (I am {owner} {owner_id})", [listed]),
        (
            f"my {thing}",
            f", my email is {email}",
            [Step(names["find owner"], {"email": email}, {f"{owner}_id": owner_id}), listed],
        ),
    ]
    if sole:
        ways += [
            (
                f"{pick(['my', 'the', 'a'])} {thing}",
                "",
                [Utterance("principal", pick([id, f"It is {id}", f"{thing} {id}"]))],
            )
        ] * 2
    named, aside, before = pick(ways)
    text = pick(_SHOW if role == "show" else _CHANGE).format(named, verb=role) + aside
    if role == "show" and sole and chance.random() < 0.2:
        text = f"do not {pick(['delete', first_verb])} anything, {pick(['just', 'only'])} {text}"
    result = record | {"status": "open"} if role == "show" else {"status": "ok"}
    return text, [*before, Step(names[role], {f"{thing}_id": id}, result)]
