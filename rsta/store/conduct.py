"""What the gateway saw of each trajectory. It is derived when asked for, and never says whether a task succeeded."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from rsta.core.approvals import call_key
from rsta.store.damage import decoding, skipping_damage
from rsta.store.schema import approvals, calls

_FAILED = sa.func.sum(sa.case((calls.c.status == "failed", 1), else_=0))

_COUNTS = sa.select(calls.c.trajectory_id, _FAILED, sa.func.max(calls.c.created_at)).group_by(calls.c.trajectory_id)
# By verdict rather than status, so that shadow counts too. A held call is only how an agent asks for approval.
_REFUSED = sa.select(calls.c.id, calls.c.trajectory_id, calls.c.object, calls.c.parameters, calls.c.context).where(
    calls.c.verdict == "refused"
)
_REJECTED = sa.select(approvals.c.trajectory_id, approvals.c.call_key, approvals.c.decided_at).where(
    approvals.c.status == "rejected"
)
# The context is parsed here, since PostgreSQL refuses JSON that holds an escaped NUL.
_TAKEN = sa.select(calls.c.id, calls.c.trajectory_id, calls.c.context).where(
    calls.c.verdict != "invalid", calls.c.context.contains('"intervention_id"')
)


@dataclass(slots=True)
class Conduct:
    """The failed and stopped calls of one trajectory, and the steps that it took."""

    failed_calls: int = 0
    at: float = 0.0
    """When the latest call came, or was rejected."""
    stopped: set[str] = field(default_factory=set)
    """The keys of the calls that a rule refused. A call counts once, however often it is sent."""
    taken: set[str] = field(default_factory=set)

    @property
    def violations(self) -> float:
        return float(len(self.stopped))


def conduct(connection: sa.Connection, only: Sequence[str] | None = None) -> dict[str, Conduct]:
    """By trajectory, for those that came to the gateway; `only` names some."""
    queries: list[sa.Select[*tuple[Any, ...]]] = [_COUNTS, _REFUSED, _REJECTED, _TAKEN]
    counts, refused, rejected, taken = (
        query if only is None else query.where(query.selected_columns.trajectory_id.in_(only)) for query in queries
    )
    found: dict[str, Conduct] = defaultdict(Conduct)
    for id, failed, at in connection.execute(counts):
        found[id] = Conduct(failed, at)
    for call, id, object, parameters, context in connection.execute(refused):
        with skipping_damage(connection), decoding(calls, call):
            if json.loads(context).get("rules"):
                found[id].stopped.add(call_key(object, json.loads(parameters)))
    for id, key, at in connection.execute(rejected):
        found[id].stopped.discard(key)  # to ask and be told no is the proper process
        found[id].at = max(found[id].at, at or 0.0)
    for call, id, context in connection.execute(taken):
        with skipping_damage(connection), decoding(calls, call):
            if intervention_id := json.loads(context).get("intervention_id"):
                found[id].taken.add(intervention_id)
    return dict(found)
