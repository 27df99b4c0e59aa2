"""Writes recorded runs to the log, each in one transaction."""

import time
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from rsta.core.redaction import Redactor
from rsta.core.requests import Outcome
from rsta.core.state import Trajectory
from rsta.core.values import canonical
from rsta.store.database import Database
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Contents, save_trajectory, slate_row, store_contents
from rsta.store.masking import masked_ranking
from rsta.store.schema import outcomes, slates, trajectories

IMPORTER = "(import)"
"""The caller of imported runs. No agent has this id, so none can continue one."""
SOURCE = "import"


def imported_at(database: Database, id: str) -> float | None:
    """The time that the log has for this run; None if it is not there."""
    with database.reading() as connection:
        return _created_at(connection, id)


def add_run(
    database: Database,
    trajectory: Trajectory,
    decisions: Sequence[LoggedDecision],
    referred: Contents,
    redactor: Redactor,
    *,
    started_at: float,
    task_key: str | None,
    outcome: Outcome | None,
) -> bool:
    """Logs an imported run, with its rankings and task key masked. False if another import was quicker."""
    packed = [slate_row(replace(one, ranking=masked_ranking(one.ranking, redactor))) for one in decisions]
    task_key = redactor.masks().hide(task_key)
    # What a power cut loses, importing again restores.
    with database.writing(flush=False) as connection:
        if _created_at(connection, trajectory.id) is not None:
            return False
        save_trajectory(connection, trajectory)
        marks = {"created_at": started_at, "imported": True, "task_key": task_key}
        connection.execute(trajectories.update().where(trajectories.c.id == trajectory.id), marks)
        if packed:
            store_contents(connection, {**referred, **packed[0][1]})
            connection.execute(slates.insert(), [row for row, _ in packed])
        if outcome:
            _put_outcome(connection, outcome)
    return True


def update_outcome(database: Database, outcome: Outcome) -> bool:
    """Takes the place of what an earlier import said. False if that was the same."""
    with database.writing(flush=False) as connection:
        return _put_outcome(connection, outcome)


def _created_at(connection: sa.Connection, id: str) -> float | None:
    at: float | None = connection.scalar(sa.select(trajectories.c.created_at).where(trajectories.c.id == id))
    return at


def _put_outcome(connection: sa.Connection, outcome: Outcome) -> bool:
    report = canonical(outcome.model_dump(exclude={"outcome_id"}, exclude_defaults=True))
    same = (outcomes.c.trajectory_id == outcome.trajectory_id) & (outcomes.c.id == SOURCE)
    if connection.scalar(sa.select(outcomes.c.report).where(same)) == report:
        return False
    connection.execute(outcomes.delete().where(same))
    row = {"trajectory_id": outcome.trajectory_id, "id": SOURCE, "created_at": time.time(), "source": SOURCE}
    connection.execute(outcomes.insert(), row | {"success": outcome.success, "report": report})
    return True
