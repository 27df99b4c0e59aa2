"""Reads and writes trajectories, decisions and outcomes."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from rsta.core.authority import LOCAL
from rsta.core.errors import NotFoundError
from rsta.core.inventory import Candidate
from rsta.core.redaction import Redactor
from rsta.core.requests import Outcome
from rsta.core.slates import Receipt
from rsta.core.state import Question, State, Trajectory
from rsta.core.values import JsonObject, compact, digest, shorten
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.decisions import LoggedDecision, pack, unpack
from rsta.store.masking import masked_ranking
from rsta.store.messages import absent, load_events, store_events
from rsta.store.outcomes import LoggedOutcome, add_agent_outcome, outcomes_of
from rsta.store.schema import contents, slates, trajectories
from rsta.store.statements import Prepared, insert_once

Contents = Mapping[str, tuple[str, str]]
"""By hash: the kind and the text of a catalog, configuration, model or offer."""

_TRAJECTORY = Prepared(sa.select(trajectories).where(trajectories.c.id == sa.bindparam("id")))
_SET_AT_FIRST = (column.name for column in trajectories.c if column.name not in ("imported", "task_key"))
_ADD_TRAJECTORY = Prepared(trajectories.insert().inline(), *_SET_AT_FIRST)
_ADD_SLATE, _ADD_CONTENT = Prepared(slates.insert().inline(), *slates.c.keys()), insert_once(contents)
_LATEST_TRIED = 1_000


class StaleTrajectoryError(Exception):
    """Another request continued the trajectory first."""


class Log:
    """The service's record of trajectories, decisions and outcomes."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def record(self, decision: LoggedDecision, trajectory: Trajectory, referred: Contents, redactor: Redactor) -> None:
        """Logs a slate, masked, in one transaction. `trajectory` still has the revision that it was read with."""
        row, names = slate_row(replace(decision, ranking=masked_ranking(decision.ranking, redactor)))
        with self.database.writing(beside="any") as connection:
            save_trajectory(connection, trajectory)
            store_contents(connection, {**referred, **names})
            _ADD_SLATE.rows(connection, row)

    def save(self, trajectory: Trajectory) -> None:
        """Without a slate. The call that follows flushes it."""
        with self.database.writing(flush=False, beside="any") as connection:
            save_trajectory(connection, trajectory)

    def trajectory(self, id: str, caller_id: str = LOCAL) -> Trajectory:
        with self.database.reading() as connection:
            row = _owned(connection, id, caller_id)
            memory = memory_of(row)
            events = load_events(connection, memory["messages"])
        questions = tuple(Question(**question) for question in memory["questions"])
        state = State(events, tuple(memory["times"]), memory["principal"], questions, row.updated_at)
        calls, learned = tuple(memory.get("calls", ())), memory.get("learned", 0)
        return Trajectory(id, row.revision, memory["task"], state, memory["offered"], caller_id, calls, learned)

    def intervention(self, intervention_id: str, caller_id: str) -> tuple[str, Candidate]:
        """The trajectory that showed it, and the step."""
        slate_id, _, place = intervention_id.rpartition(".")
        query = sa.select(slates.c.id, slates.c.trajectory_id, slates.c.shown, slates.c.decision).join(trajectories)
        with self.database.reading() as connection:
            row = connection.execute(
                query.where(slates.c.id == slate_id, trajectories.c.caller_id == caller_id)
            ).first()
        if row is None or place not in map(str, range(1, row.shown + 1)):
            raise NotFoundError(
                f"No slate showed {shorten(intervention_id, 60)}. Use a step's `id`, or leave out `intervention_id`."
            )
        body = unpack(row)
        return row.trajectory_id, body.inventory[body.order[int(place) - 1]]

    def content(self, hash: str) -> str:
        with self.database.reading() as connection:
            body = connection.execute(sa.select(contents.c.body).where(contents.c.hash == hash)).scalar()
        with decoding(contents, hash):
            return zlib.decompress(body or b"").decode("utf-8", "surrogatepass")

    def decision(self, slate_id: str | None) -> LoggedDecision:
        """If no id is given, the latest that is not damaged."""
        slate_id = self.latest_slate_id() if slate_id is None else slate_id
        with self.database.reading() as connection:
            row = connection.execute(sa.select(slates).where(slates.c.id == slate_id)).first()
            if row is None:
                what = "no slate yet" if slate_id is None else f"no slate {shorten(slate_id, 60)}"
                raise NotFoundError(
                    f"The log at {self.database.name} has {what}. "
                    "Give a `slate_id` that rsta returned, with RSTA_DATA_DIR as the server had it."
                )
            body = unpack(row)
            events = load_events(connection, body.messages)
        return body.decision(row, events, json.loads(self.content(body.feature_names_hash)))

    def latest_slate_id(self) -> str | None:
        """Passes over damaged ones."""
        with self.database.reading() as connection:
            ids = connection.scalars(sa.select(slates.c.id).order_by(slates.c.created_at.desc()).limit(_LATEST_TRIED))
            return next((one.slate_id for one in undamaged(connection, ids.all(), self.decision)), None)

    def add_outcome(self, outcome: Outcome, caller_id: str = LOCAL) -> Receipt:
        with self.database.writing() as connection:
            _owned(connection, outcome.trajectory_id, caller_id)
            return add_agent_outcome(connection, outcome)

    def outcomes(self, trajectory_id: str) -> list[LoggedOutcome]:
        with self.database.reading() as connection:
            return outcomes_of(connection, trajectory_id)


def memory_of(row: Any) -> JsonObject:
    """Decodes the `memory` of a row of `trajectories`, which must come with its `id`."""
    with decoding(trajectories, row.id):
        memory: JsonObject = json.loads(row.memory)
        return memory | {
            name: memory[name] for name in ("task", "messages", "times", "principal", "questions", "offered")
        }


def _no_trajectory(id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no trajectory {shorten(id, 60)}. Use the `trajectory_id` of a slate, "
        "or call rank_actions with `task` and no `trajectory_id` to start one."
    )


def _owned(connection: sa.Connection, id: str, caller_id: str) -> Any:
    """Another caller's trajectory is not even said to exist."""
    row = next(iter(_TRAJECTORY.rows(connection, {"id": id})), None)
    if row is None or row.caller_id != caller_id:
        raise _no_trajectory(id)
    return row


def slate_row(decision: LoggedDecision) -> tuple[dict[str, object], Contents]:
    """The row, and the names of its features, which are stored apart."""
    names = compact(decision.ranking.features.names)
    body, features = pack(decision, digest(names))
    row: dict[str, object] = {
        "id": decision.slate_id,
        "trajectory_id": decision.trajectory_id,
        "created_at": decision.state.now,
        "trace_id": decision.trace_id,
        "catalog_hash": decision.catalog_hash,
        "config_hash": decision.config_hash,
        "model_hash": decision.model_hash,
        "shown": len(decision.propensities),
        "decision": body,
        "features": features,
    }
    return row, {digest(names): ("feature names", names)}


def save_trajectory(connection: sa.Connection, trajectory: Trajectory) -> None:
    """`trajectory` still has the revision that it was read with."""
    state = trajectory.state
    memory = {
        "task": trajectory.task,
        "messages": [event.key for event in state.events],
        "times": state.times,
        "principal": state.principal,
        "questions": [asdict(question) for question in state.questions],
        "offered": trajectory.offered,
        "calls": trajectory.calls,
        "learned": trajectory.learned,
    }
    owner = state.principal.get("id")
    row = {"updated_at": state.now, "revision": trajectory.revision + 1, "memory": compact(memory)}
    row["principal_id"] = None if owner is None else str(owner)
    if trajectory.revision == 0:
        new = {"id": trajectory.id, "created_at": state.now, "caller_id": trajectory.caller_id}
        _ADD_TRAJECTORY.rows(connection, row | new)
    else:
        unchanged = (trajectories.c.id == trajectory.id) & (trajectories.c.revision == trajectory.revision)
        if not connection.execute(trajectories.update().where(unchanged), row).rowcount:
            raise StaleTrajectoryError
    store_events(connection, state.events)


def _packed(text: str) -> bytes:
    return zlib.compress(text.encode("utf-8", "surrogatepass"), 1)


# It takes a tenth of a second, for each new log of a process.
_packed_model = lru_cache(maxsize=1)(_packed)


def store_contents(connection: sa.Connection, referred: Contents) -> None:
    """Stores, by hash, the catalogs, configurations and models that the log does not have yet."""
    for hash in sorted(absent(connection, contents, referred)):
        kind, text = referred[hash]
        body = (_packed_model if kind == "model" else _packed)(text)
        _ADD_CONTENT.rows(connection, {"hash": hash, "kind": kind, "body": body})
