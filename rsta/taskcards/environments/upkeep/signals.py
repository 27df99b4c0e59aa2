"""What only the service knows of each record. Three of the 23 fields say, imperfectly, whether it is still in use."""

from collections.abc import Callable
from random import Random

from rsta.core.values import Json, JsonObject
from rsta.taskcards.environments.upkeep.cases import UpkeepCase, identity

SETTINGS = """\
signals:
  queues: {file: queues.csv, key: QueueUrl}
  topics: {file: topics.csv, key: TopicArn}
  groups: {file: groups.csv, key: group_name}
  users: {file: users.csv, key: user_name}
  feeds: {file: feeds.csv, key: feed_id}
"""
_MISLEADS = 0.15
"""A monthly job looks idle, and a smoke test looks like use."""

_TELLING: dict[str, tuple[str, tuple[int, int], tuple[int, int]]] = {
    "queue": ("days_since_last_send", (0, 30), (20, 500)),
    "topic": ("deliveries_last_month", (5, 900), (0, 8)),
    "group": ("days_since_permissions_used", (0, 30), (20, 500)),
}
"""By kind of record: a field, its range where the record looks busy, and where it looks idle."""
_NOISE: dict[str, Callable[[Random], Json]] = {
    "days_since_changed": lambda random: random.randint(1, 700),
    "monthly_cost_cents": lambda random: random.randint(0, 400),
    "alarms": lambda random: random.choice([0, 0, 1, 2]),
    "audit_findings": lambda random: random.choice([0, 0, 0, 1, 3]),
    "team": lambda random: random.choice(["platform", "shop", "office", "data"]),
    "in_terraform": lambda random: random.random() < 0.5,
    "has_mfa": lambda random: random.random() < 0.7,
    "fetch_errors": lambda random: random.choice([0, 0, 2, 9]),
    "opens_last_month": lambda random: random.randint(0, 40),
}
_USELESS = {
    "queue": ("days_since_changed", "monthly_cost_cents", "alarms", "team", "in_terraform"),
    "topic": ("days_since_changed", "monthly_cost_cents", "alarms", "team", "in_terraform"),
    "group": ("days_since_changed", "audit_findings", "team", "in_terraform"),
    "user": ("days_since_changed", "audit_findings", "has_mfa"),
    "feed": ("days_since_changed", "fetch_errors", "opens_last_month"),
}


def signal_rows(case: UpkeepCase) -> dict[str, list[JsonObject]]:
    return {f"{kind}s": [_row(case, kind, name) for name in case.account[f"{kind}s"]] for kind in _USELESS}


def _row(case: UpkeepCase, kind: str, name: str) -> JsonObject:
    record = f"{kind}/{name}"
    random = Random(f"signals {case.task.id} {record}")
    fields = {field: _NOISE[field](random) for field in _USELESS[kind]}
    if kind in _TELLING:
        field, busy, idle = _TELLING[kind]
        in_use = record in case.traps or record not in case.retired
        fields[field] = random.randint(*(busy if in_use != (random.random() < _MISLEADS) else idle))
    return identity(record) | dict(sorted(fields.items()))
