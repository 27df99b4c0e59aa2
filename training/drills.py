"""Simulated tasks for situations that recorded runs show too seldom: pages, nested values, names in parts, and more."""

import random
from collections.abc import Callable, Iterator

from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json, JsonObject
from training.moments import Moment, catalog_of
from training.simulated import TITLES, beats

_TASKS_EACH, _WEIGHT = 160, 0.4
_THINGS = ["receipt", "booking", "shipment", "claim", "subscription", "quote", "bill", "rental", "voucher", "policy"]
_CURSORS = [
    ("cursor", "next_cursor"),
    ("cursor", "nextCursor"),
    ("page_token", "next_page_token"),
    ("pageToken", "nextPageToken"),
    ("offset", "next_offset"),
    ("page", "next_page"),
]
_EVERY = ["list all {}s", "show me every {}", "how many {}s are there?", "I need the complete list of {}s"]
_CURRENCIES = [("$", "USD"), ("€", "EUR"), ("£", "GBP")]
_VERBS = ["get", "list", "check", "export", "count", "describe"]
_CHANGES = [
    *(("delete", "deleted"), ("update", "updated"), ("cancel", "cancelled"), ("create", "created")),
    *(("send", "sent"), ("close", "closed"), ("move", "moved"), ("approve", "approved"), ("rename", "renamed")),
    *(("add", "added"), ("remove", "removed"), ("change", "changed"), ("publish", "published"), ("edit", "edited")),
]
_QUESTIONS = [
    *("who {past} {it}", "when was {it} {past}", "why was {it} {past}", "has {it} been {past}", "was {it} {past}"),
    *("did anyone {verb} {it}", "when did we {verb} {it}", "which user {past} {it}", "is {it} {past} yet"),
]
_WISHES = ["{verb} {it}", "can you {verb} {it}?", "could you {verb} {it}", "I want {it} {past}", "please {verb} {it}"]
_EDITS = [
    *("tick off '{old}' in {path}", "change '{old}' to something clearer in {path}", "take '{old}' out of {path}"),
    *("flag '{old}' as urgent in {path}", "correct the spelling in {path}", "add a line about {old} to {path}"),
]

_Story = tuple[list[JsonObject], str, list[Event]]


def drill_moments() -> Iterator[Moment]:
    chance = random.Random(0)
    stories: list[Callable[[random.Random], _Story]] = [_pages, _payment, _order_lines, _named_tools, _two_parts, _move]
    for story in [*stories, _question_or_wish, _edit]:
        for number in range(_TASKS_EACH):
            tools, text, script = story(chance)
            request = Utterance("principal", chance.choice([text, text[0].upper() + text[1:]]))
            base = Moment("drills", f"{story.__name__} {number}", catalog_of(tools), (), "done", weight=_WEIGHT)
            yield from beats(base, chance.random() < 0.75, [request], script)


def _tool(name: str, optional: JsonObject | None = None, /, **required: Json) -> JsonObject:
    given = required | (optional or {})
    properties = {key: {"type": value} if isinstance(value, str) else value for key, value in given.items()}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": f"{name.replace('_', ' ').capitalize()}.", "inputSchema": schema}


def _record(**parts: str) -> JsonObject:
    return {"type": "object", "properties": {key: {"type": parts[key]} for key in parts}, "required": list(parts)}


def _usual_tools(thing: str) -> list[JsonObject]:
    by_id: JsonObject = {f"{thing}_id": "string"}
    return [*(_tool(f"{verb}_{thing}", **by_id) for verb in ("get", "cancel")), _tool("list_accounts")]


def _id(thing: str, chance: random.Random) -> str:
    return f"{thing[:3].upper()}-{chance.randrange(1, 900)}"


def _pages(chance: random.Random) -> _Story:
    """All pages for a complete list, and only so many as it takes to find one entry."""
    thing, (parameter, key) = chance.choice(_THINGS), chance.choice(_CURSORS)
    counts = parameter in ("offset", "page")
    tools = [_tool(f"list_{thing}s", {parameter: "integer" if counts else "string"}), *_usual_tools(thing)]
    titles, pages, one = chance.sample(TITLES, 6), chance.choice([1, 2, 2, 3]), chance.random() < 0.3
    script: list[Event] = []
    position: Json = None
    for page in range(pages):
        entries = [{"id": _id(thing, chance), "title": title} for title in titles[2 * page : 2 * page + 2]]
        following: Json = 2 * page + 2 if counts else f"c{chance.getrandbits(24):x}"
        result = {f"{thing}s": entries, key: following if page < pages - 1 or one else None}
        script.append(Step(f"list_{thing}s", {parameter: position} if position else {}, result))
        position = following
    if not one:
        return tools, chance.choice(_EVERY).format(thing), script
    cancel = Step(f"cancel_{thing}", {f"{thing}_id": entries[0]["id"]}, {"status": "cancelled"})
    return tools, f"cancel the {thing} for the {entries[0]['title']}", [*script, cancel]


def _payment(chance: random.Random) -> _Story:
    """The amount that was said goes before the one on record."""
    thing, (sign, currency) = chance.choice(_THINGS), chance.choice(_CURRENCIES)
    id, verb, field = _id(thing, chance), chance.choice(["pay", "refund", "credit"]), chance.choice(["amount", "sum"])
    number = chance.choice(["value", "amount"]) if chance.random() < 0.6 else None

    def money(value: float) -> Json:
        return {number: value, "currency": currency} if number else value

    name = chance.choice([f"{verb}_{thing}", f"create_{'payment' if verb == 'pay' else verb}"])
    takes: JsonObject = {
        f"{thing}_id": "string",
        field: _record(**{number: "number"}, currency="string") if number else "number",
    }
    owed, part = round(chance.uniform(200, 3000), 2), chance.choice([15, 40, 75, 120.5])
    look = Step(f"get_{thing}", {f"{thing}_id": id}, {"id": id, field: money(owed), "status": "open"})
    said = chance.choice([f"{sign}{part}", f"{part} {currency}"])
    plots: list[tuple[str, list[Event], float]] = [
        (f"{verb} {said} on {thing} {id}", [], part),
        (f"look at {thing} {id} and {verb} {said} of it", [look], part),
        (
            f"make a {name.split('_')[-1] if name.startswith('create') else 'transfer'} of {said} for {thing} {id}",
            [look],
            part,
        ),
        (f"{verb} a part of {thing} {id}", [Utterance("principal", said)], part),
        (f"{verb} {thing} {id}", [look], owed),
    ]
    text, before, value = chance.choice(plots)
    write = Step(name, {f"{thing}_id": id, field: money(value)}, {"status": "ok"})
    return [_tool(name, **takes), *_usual_tools(thing)], text, [*before, write]


def _order_lines(chance: random.Random) -> _Story:
    key, count = chance.choice(["sku", "product_id", "item_id"]), chance.choice(["quantity", "qty", "count"])
    name, field = chance.choice(["create_order", "place_order", "add_to_order"]), chance.choice(["lines", "items"])
    lines = [
        {key: _id(thing, chance), count: number}
        for thing, number in zip(_THINGS, chance.sample(range(2, 30), chance.randint(1, 3)), strict=False)
    ]
    form = chance.choice(["{1} of {0}", "{1} x {0}", "{1} units of {0}", "{0} (quantity {1})"])
    takes: JsonObject = {field: {"type": "array", "items": _record(**{key: "string", count: "integer"})}}
    text = f"{chance.choice(['order', 'please order', 'place an order for'])} " + " and ".join(
        form.format(*line.values()) for line in lines
    )
    return [_tool(name, **takes), *_usual_tools("order")], text, [Step(name, {field: lines}, {"status": "ok"})]


def _named_tools(chance: random.Random) -> _Story:
    names = [
        f"{verb}_{thing}_{end}"
        for thing in chance.sample(_THINGS, 2)
        for verb in chance.sample(_VERBS, 3)
        for end in ("totals", "history", "notes")
    ]
    wanted = chance.sample(names, chance.randint(1, 3))
    text = f"{chance.choice(['run', 'call', 'use'])} {chance.choice([', ', ' and ', ', then ']).join(wanted)}"
    return [_tool(name) for name in names], text, [Step(name, {}, {"rows": chance.randrange(9)}) for name in wanted]


def _two_parts(chance: random.Random) -> _Story:
    """A name such as "north/atlas" fills two parameters."""
    first, second = chance.choice(
        [("owner", "repo"), ("org", "project"), ("namespace", "name"), ("owner", "repository")]
    )
    values = (
        chance.choice(["north", "lumen-labs", "kite", "oakworks"]),
        chance.choice(["atlas", "web-app", "docs", "api"]),
    )
    things = chance.sample(["release", "milestone", "label", "webhook", "tag", "run"], 3)
    takes: JsonObject = {first: "string", second: "string"}
    text = chance.choice(["list the {}s of {}", "{}s in {}", "which {}s does {} have?"]).format(
        things[0], "/".join(values)
    )
    call = Step(
        f"list_{things[0]}s", dict(zip(takes, values, strict=True)), [{"id": 3, "title": chance.choice(TITLES)}]
    )
    return [_tool(f"list_{thing}s", **takes) for thing in things], text, [call]


def _move(chance: random.Random) -> _Story:
    """A new name with no folder of its own stays in the file's folder."""
    folders, suffix = (
        chance.sample(["plans", "out/img", "lib", "letters/2026", "scans"], 2),
        chance.choice(["md", "csv"]),
    )
    old, new = (f"{stem}.{suffix}" for stem in chance.sample(["intro", "final", "list_v2", "may-notes", "copy"], 2))
    source, said = f"{folders[0]}/{old}", chance.choice([new, f"{folders[1]}/{new}"])
    takes: JsonObject = dict.fromkeys(chance.choice([("source", "destination"), ("old_path", "new_path")]), "string")
    name = chance.choice(["move_file", "rename_file", "move_item"])
    target = said if "/" in said else f"{folders[0]}/{new}"
    tools = [_tool(name, **takes), _tool("read_file", path="string"), _tool("delete_file", path="string")]
    call = Step(name, dict(zip(takes, (source, target), strict=True)), "Moved.")
    return tools, f"{'move' if '/' in said else 'rename'} {source} to {said}", [call]


def _question_or_wish(chance: random.Random) -> _Story:
    """A question about a change shares its words with the tool that makes one, and still leads to a read."""
    thing, changes = chance.choice(_THINGS), chance.sample(_CHANGES, 3)
    (verb, past), id = changes[0], _id(thing, chance)
    read = chance.choice(["get_{}", "get_{}_history", "show_{}", "{}_log", "list_{}_events"]).format(thing)
    takes: JsonObject = {f"{thing}_id": "string"}
    tools = [_tool(name, **takes) for name in (read, *(f"{one}_{thing}" for one, _ in changes))]
    if chance.random() < 0.65:
        text = chance.choice(_QUESTIONS) + chance.choice(["?", ""])
        call = Step(read, {f"{thing}_id": id}, {"id": id, "status": past, "by": "a colleague", "on": "2026-03-02"})
    else:
        text, call = chance.choice(_WISHES), Step(f"{verb}_{thing}", {f"{thing}_id": id}, {"status": past})
    return tools, text.format(verb=verb, past=past, it=f"{thing} {id}"), [call]


def _edit(chance: random.Random) -> _Story:
    """A file is read before it is rewritten, and the quoted words are not its new content."""
    noun, key = chance.choice(["file", "note", "page", "doc"]), chance.choice(["path", "file_path", "filename"])
    read, write = (f"{chance.choice(verbs)}_{noun}" for verbs in (["read", "open", "get"], ["write", "put", "store"]))
    path = f"{chance.choice(['lists', 'home', 'team/2026'])}/{chance.choice(['chores', 'plan', 'ideas'])}.md"
    (old, *others), body = chance.sample(TITLES, 4), chance.choice(["content", "text", "body"])
    where: JsonObject = {key: "string"}
    tools = [_tool(read, **where), _tool(write, **where | {body: "string"}), _tool(f"delete_{noun}", **where)]
    script: list[Event] = [
        Step(read, {key: path}, "\n".join(f"- {line}" for line in (old, *others))),
        Step(write, {key: path, body: "\n".join(f"- {line}" for line in others)}, "Saved."),
    ]
    return [*tools, _tool(f"list_{noun}s")], chance.choice(_EDITS).format(old=old, path=path), script
