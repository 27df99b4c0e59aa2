"""How each trajectory ended, from all that was reported of it."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from rsta.core.requests import Outcome
from rsta.core.utility import Weights
from rsta.traces.schema import outcomes


@dataclass(frozen=True, slots=True)
class Ending:
    success: bool | None
    utility: float | None
    """None if success is unknown."""
    violations: float
    taken: frozenset[str]
    """Ids of the interventions that were followed."""


def endings(connection: sa.Connection, weights: Weights) -> dict[str, Ending]:
    """By trajectory, with utility under these weights."""
    found = {}
    for row in connection.execute(sa.select(outcomes).order_by(outcomes.c.created_at)):
        outcome = Outcome(**json.loads(row.report))
        utility = weights.utility(outcome)
        found[row.trajectory_id] = Ending(outcome.success, utility, outcome.violations or 0.0, frozenset(outcome.taken))
    return found
