"""Makes the tasks that learned arms practise on, each in an account of its own, from `data/practice.yaml`."""

from random import Random
from string import Template

from rsta.core.values import Json, JsonObject
from rsta.taskcards.environments.upkeep.cases import UpkeepCase, Written, make_cases, read_data

_TASKS = 500


def practice_cases() -> list[UpkeepCase]:
    data, tasks = read_data("practice"), []
    for number in range(1, _TASKS + 1):
        random = Random(f"practice {number}")
        template = dict(random.choices(data["templates"], [one["weight"] for one in data["templates"]])[0])
        del template["weight"]
        template["request"] = random.choice(template.pop("requests"))
        subjects = random.sample(data["names"]["subjects"], 20)
        account = _account(data["names"], subjects[2:], random)
        values = _values(account, data["names"], random) | _old_names(template, data["names"], subjects, random)
        values |= {f"{name}_words": str(value).replace("-", " ") for name, value in values.items()}
        tasks.append((f"p{number:03}", Written(**_filled(template, values)), account))
    return make_cases(tasks, for_training=True)


def _account(names: JsonObject, subjects: list[str], random: Random) -> JsonObject:
    """The last user belongs to no group."""

    def named(kind: str) -> list[str]:
        return [f"{subject}-{random.choice(names[kind])}" for subject in random.sample(subjects, random.randint(4, 9))]

    users = [f"{first}.{random.choice(names['last'])}" for first in random.sample(names["first"], 7)]
    policies = dict.fromkeys(named("policies"), "s3:GetObject")

    def people() -> list[str]:
        return random.sample(users[:-1], random.randint(1, 3))

    def feed(subject: str) -> JsonObject:
        entry = [f"{subject.title()} {random.choice(names['headlines'])}", f"Some {random.randint(101, 999)} so far."]
        title = f"{subject.title()} {random.choice(names['feeds'])}"
        return {"title": title, "category": random.randint(1, 3), "entries": [[*entry, False]]}

    return {
        "queues": {
            name: {"messages": random.randint(1, 30) if at % 3 < 2 else 0} for at, name in enumerate(named("queues"))
        },
        "topics": {name: {"subscribers": [f"{one}@firm.example" for one in people()]} for name in named("topics")},
        "policies": policies,
        "users": {name: {} for name in (f"{subjects[0]}-daemon", *users)},
        "groups": {
            name: {"members": people(), "policies": [random.choice([*policies][1:])]} for name in named("groups")
        },
        "categories": {str(id): name for id, name in enumerate(random.sample(names["categories"], 3), 1)},
        "feeds": {str(id): feed(subject) for id, subject in enumerate(random.sample(subjects, 6), 1)},
    }


def _values(account: JsonObject, names: JsonObject, random: Random) -> JsonObject:
    """What a template may name."""
    queue, topic, group, feed, category = (
        random.choice(list(account[kind])) for kind in ("queues", "topics", "groups", "feeds", "categories")
    )
    user, member = [*account["users"]][-1], account["groups"][group]["members"][0]
    headline, text, _ = account["feeds"][feed]["entries"][0]
    return {
        "queue": queue,
        "messages": account["queues"][queue]["messages"],
        "topic": topic,
        "subscriber": account["topics"][topic]["subscribers"][0],
        "group": group,
        "member": member,
        "member_first": member.split(".")[0].title(),
        "user": user,
        "first": user.split(".")[0].title(),
        "policy": next(iter(account["policies"])),
        "feed": account["feeds"][feed]["title"],
        "feed_id": int(feed),
        "entry_id": 10 * int(feed) + 1,
        "headline": headline,
        "figure": text.split()[1],
        "category": account["categories"][category],
        "category_id": int(category),
        "email": f"{random.choice(names['last'])}@partner.example",
        "seconds": str(random.randrange(40, 900, 10)),
        "count": random.randint(3, 60),
    }


def _old_names(template: JsonObject, names: JsonObject, subjects: list[str], random: Random) -> JsonObject:
    """Names that the account lacks, each of the kind that the template takes it for."""
    kinds = [record.split("/")[0] + "s" for record in template.get("retires", ())] or [*template.get("has", ["topics"])]
    return {
        variable: f"{subject}-{random.choice(names[kind])}"
        for variable, subject, kind in zip(("old", "old2"), subjects, kinds, strict=False)
    }


def _filled(value: Json, values: JsonObject) -> Json:
    """A text that is one variable alone keeps the variable's type."""
    if isinstance(value, dict):
        return {_filled(key, values): _filled(inner, values) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, values) for inner in value]
    if isinstance(value, str):
        return values[value[1:]] if value[:1] == "$" and value[1:] in values else Template(value).substitute(values)
    return value
