"""Writes and reads the reports of how trajectories ended."""

import json
import time

import sqlalchemy as sa

from rsta.core.errors import RequestError
from rsta.core.requests import Outcome
from rsta.core.slates import Receipt
from rsta.core.values import canonical, digest, shorten
from rsta.traces.schema import outcomes, slates


def add_agent_outcome(connection: sa.Connection, outcome: Outcome) -> Receipt:
    """A report without an id is known by its content, so that its retry too counts once."""
    report = canonical(outcome.model_dump(exclude={"outcome_id"}, exclude_defaults=True))
    trajectory_id, id = outcome.trajectory_id, outcome.outcome_id or f"o_{digest(report)[:16]}"
    shown = sa.select(slates.c.id, slates.c.shown).where(slates.c.trajectory_id == trajectory_id)
    offered = {f"{row.id}.{n + 1}" for row in connection.execute(shown) for n in range(row.shown)}
    if unknown := [taken for taken in outcome.taken if taken not in offered]:
        raise RequestError(
            f"`taken` names {shorten(unknown[0], 60)}, which no slate of this trajectory showed. "
            "Use the `id` of each intervention that you followed, or leave `taken` out."
        )
    same = (outcomes.c.trajectory_id == trajectory_id) & (outcomes.c.id == id)
    earlier = connection.scalar(sa.select(outcomes.c.report).where(same))
    if earlier is None:
        row = {"trajectory_id": trajectory_id, "id": id, "created_at": time.time(), "source": "agent"}
        connection.execute(outcomes.insert(), row | {"success": outcome.success, "report": report})
    elif earlier != report:
        raise RequestError(
            f"A different outcome is already logged as {id}. Send a correction under a new `outcome_id`."
        )
    return Receipt(outcome_id=id, trajectory_id=trajectory_id, duplicate=earlier is not None)


def outcomes_of(connection: sa.Connection, trajectory_id: str) -> list[Outcome]:
    """Oldest first."""
    query = sa.select(outcomes).where(outcomes.c.trajectory_id == trajectory_id).order_by(outcomes.c.created_at)
    return [Outcome(**json.loads(row.report), outcome_id=row.id) for row in connection.execute(query)]
