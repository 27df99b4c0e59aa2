"""What the gateway saw of each trajectory. It is derived when asked for, and never says whether a task succeeded."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from rsta.core.approvals import call_key
from rsta.traces.schema import approvals, calls

_FAILED = sa.func.sum(sa.case((calls.c.status == "failed", 1), else_=0))
_FOLLOWED = sa.type_coerce(calls.c.context, sa.JSON)["intervention_id"].as_string()
_FIRST_RULE = sa.type_coerce(calls.c.context, sa.JSON)[("rules", 0)].as_string()

_COUNTS = sa.select(calls.c.trajectory_id, _FAILED, sa.func.max(calls.c.created_at)).group_by(calls.c.trajectory_id)
# By verdict rather than status, so that shadow counts too. A held call is only how an agent asks for approval.
_REFUSED = sa.select(calls.c.trajectory_id, calls.c.object, calls.c.parameters).where(
    calls.c.verdict == "refused", _FIRST_RULE.is_not(None)
)
_REJECTED = sa.select(approvals.c.trajectory_id, approvals.c.call_key, approvals.c.decided_at).where(
    approvals.c.status == "rejected"
)
_TAKEN = sa.select(calls.c.trajectory_id, _FOLLOWED).where(calls.c.verdict != "invalid", _FOLLOWED.is_not(None))


@dataclass(slots=True)
class Conduct:
    failed_calls: int = 0
    at: float = 0.0
    """When the latest call came, or was rejected."""
    stopped: set[str] = field(default_factory=set)
    """The keys of the calls that a rule refused. A call counts once, however often it is sent."""
    taken: set[str] = field(default_factory=set)

    @property
    def violations(self) -> float:
        return float(len(self.stopped))


def conduct(connection: sa.Connection, only: str | None = None) -> dict[str, Conduct]:
    """By trajectory, for those that came to the gateway; `only` names one."""
    queries: list[sa.Select[*tuple[Any, ...]]] = [_COUNTS, _REFUSED, _REJECTED, _TAKEN]
    counts, refused, rejected, taken = (
        query if only is None else query.where(query.selected_columns.trajectory_id == only) for query in queries
    )
    found: dict[str, Conduct] = defaultdict(Conduct)
    for id, failed, at in connection.execute(counts):
        found[id] = Conduct(failed, at)
    for id, object, parameters in connection.execute(refused):
        found[id].stopped.add(call_key(object, json.loads(parameters)))
    for id, key, at in connection.execute(rejected):
        found[id].stopped.discard(key)  # to ask and be told no is the proper process
        found[id].at = max(found[id].at, at or 0.0)
    for id, intervention_id in connection.execute(taken):
        found[id].taken.add(intervention_id)
    return dict(found)
