"""Writes and reads the reports of how trajectories ended."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json

from rsta.core.errors import RequestError
from rsta.core.requests import Outcome
from rsta.core.slates import Receipt
from rsta.core.utility import TERMS, check_term
from rsta.core.values import JsonObject, canonical, compact, digest, shorten
from rsta.store.conduct import conduct
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.schema import outcomes, slates
from rsta.store.transactions import reads, writes

OutcomeSource: TypeAlias = Literal["operator", "import", "judge", "agent", "gateway"]
OPERATOR_IDS = "operator:"
_JUDGES_ID = f"{OPERATOR_IDS}judge"


class LoggedOutcome(Outcome):
    """An outcome as the log keeps it, with its source."""

    source: OutcomeSource
    created_at: float | None = None
    """When it was reported, in seconds since the epoch. A correction has its own."""
    event: str | None = None
    """Of the operator's: what happened, such as a return."""
    by: dict[str, str] | None = None
    """Of the operator's: the field and value that led to the trajectory."""
    wrong_step: int | None = None
    better_step: str | None = None


def report_of(row: Any) -> JsonObject:
    """Decodes the `report` of a row of `outcomes`, which must come with both its ids."""
    with decoding(outcomes, f"{row.trajectory_id}/{row.id}"):
        return {**from_json(row.report)}


_Report: TypeAlias = tuple[str, str, JsonObject]


def add_agent_outcome(connection: sa.Connection, outcome: Outcome) -> Receipt:
    """A report without an id is known by its content, so that its retry too counts once."""
    for name in TERMS:
        check_term(name, getattr(outcome, name) or 0.0)
    report = canonical(outcome.model_dump(exclude={"outcome_id"}, exclude_defaults=True))
    trajectory_id, id = outcome.trajectory_id, outcome.outcome_id or f"o_{digest(report)[:16]}"
    # Escaped, so that no id of an agent's can take the place of an operator's.
    key = f"~{id}" if id.lstrip("~").startswith(OPERATOR_IDS) else id
    shown = sa.select(slates.c.id, slates.c.shown).where(slates.c.trajectory_id == trajectory_id)
    offered = {f"{row.id}.{n + 1}" for row in connection.execute(shown) for n in range(row.shown)}
    if unknown := [taken for taken in outcome.taken if taken not in offered]:
        raise RequestError(
            f"`taken` names {shorten(unknown[0], 60)}, which no slate of this trajectory showed. "
            "Use the `id` of each intervention that you followed, or leave `taken` out."
        )
    same = (outcomes.c.trajectory_id == trajectory_id) & (outcomes.c.id == key)
    earlier = connection.scalar(sa.select(outcomes.c.report).where(same))
    if earlier is None:
        row = {"trajectory_id": trajectory_id, "id": key, "created_at": time.time(), "source": "agent"}
        connection.execute(outcomes.insert(), row | {"success": outcome.success, "report": report})
    elif earlier != report:
        raise RequestError(
            f"A different outcome is already logged as {id}. Send a correction under a new `outcome_id`."
        )
    return Receipt(outcome_id=id, trajectory_id=trajectory_id, duplicate=earlier is not None)


def operator_outcomes(connection: sa.Connection) -> list[_Report]:
    """The trajectory, id and report of each."""
    query = sa.select(outcomes.c.trajectory_id, outcomes.c.id, outcomes.c.report).where(outcomes.c.source == "operator")
    return list(
        undamaged(connection, connection.execute(query), lambda row: (row.trajectory_id, row.id, report_of(row)))
    )


def add_operator_outcomes(connection: sa.Connection, reports: Sequence[_Report]) -> None:
    """Takes what `operator_outcomes` gives. They share one time, since none of them corrects another."""
    common = {"source": "operator", "created_at": time.time()}
    rows = [
        common | {"trajectory_id": trajectory_id, "id": id, "success": one.get("success"), "report": canonical(one)}
        for trajectory_id, id, one in reports
    ]
    if rows:
        connection.execute(outcomes.insert(), rows)


def _grade_of(trajectory_id: str) -> sa.ColumnElement[bool]:
    return (outcomes.c.trajectory_id == trajectory_id) & (outcomes.c.id == _JUDGES_ID)


def merge_operator_outcomes(
    database: Database, choose: Callable[[list[_Report]], Sequence[_Report]], *, dry_run: bool
) -> None:
    """Adds the reports that `choose` picks, given those already logged. No other report comes between."""
    with database.reading() if dry_run else database.writing() as connection:
        new = choose(operator_outcomes(connection))
        if not dry_run:
            add_operator_outcomes(connection, new)


@reads
def judged_before(connection: sa.Connection, trajectory_id: str) -> JsonObject:
    """The judge's earlier report on a trajectory; empty if there is none."""
    rows = connection.execute(sa.select(outcomes).where(_grade_of(trajectory_id))).all()
    return next(undamaged(connection, rows, report_of), {})


@writes
def put_grade(connection: sa.Connection, trajectory_id: str, report: JsonObject) -> None:
    """It takes the place of an earlier one."""
    connection.execute(outcomes.delete().where(_grade_of(trajectory_id)))
    row = {"trajectory_id": trajectory_id, "id": _JUDGES_ID, "created_at": time.time(), "source": "judge"}
    connection.execute(outcomes.insert(), row | {"success": report["success"], "report": compact(report)})


def outcomes_of(connection: sa.Connection, trajectory_id: str) -> list[LoggedOutcome]:
    """Oldest first; then the gateway's, if it saw a violation."""
    query = sa.select(outcomes).where(outcomes.c.trajectory_id == trajectory_id).order_by(outcomes.c.created_at)
    rows = connection.execute(query)

    def read(row: Any) -> JsonObject:
        return {"outcome_id": row.id, "source": row.source} | report_of(row) | {"created_at": row.created_at}

    reports = list(undamaged(connection, rows, read))
    if (seen := conduct(connection, [trajectory_id]).get(trajectory_id)) and seen.violations:
        reports.append({"source": "gateway", "violations": seen.violations, "created_at": seen.at})
    # Not validated again: what an earlier release accepted must stay readable.
    defaults: JsonObject = {"trajectory_id": trajectory_id, "success": None}
    return [LoggedOutcome.model_construct(**defaults | one) for one in reports]
