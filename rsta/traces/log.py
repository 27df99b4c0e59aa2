"""Reads and writes trajectories, decisions and outcomes."""

import json
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache

import sqlalchemy as sa

from rsta.core.errors import NotFoundError, RequestError
from rsta.core.requests import Outcome
from rsta.core.slates import Receipt
from rsta.core.state import Event, Question, State, Trajectory, event_from_json
from rsta.core.utility import Costs, Weights
from rsta.core.values import canonical, compact, digest, shorten
from rsta.traces.database import Database
from rsta.traces.decisions import Decision, pack, unpack
from rsta.traces.schema import contents, messages, outcomes, slates, trajectories

Contents = Mapping[str, tuple[str, str]]
"""By hash: the kind and the text of a catalog, configuration, model or offer."""

_HASHES: sa.BindParameter[list[str]] = sa.bindparam("hashes", expanding=True)
_KNOWN = {table: sa.select(table.c.hash).where(table.c.hash.in_(_HASHES)) for table in (messages, contents)}
_BODIES = sa.select(messages.c.hash, messages.c.body).where(messages.c.hash.in_(_HASHES))


class StaleTrajectoryError(Exception):
    """Another request continued the trajectory first."""


@lru_cache(maxsize=4_096)
def _event(body: str) -> Event:
    return event_from_json(json.loads(body))


class Log:
    def __init__(self, database: Database) -> None:
        self.database = database

    def record(self, decision: Decision, trajectory: Trajectory, referred: Contents) -> None:
        """One transaction. `trajectory` still has the revision that it was read with."""
        state = trajectory.state
        names = compact(decision.ranking.features.names)
        body, features = pack(decision, digest(names))
        memory = {
            "task": trajectory.task,
            "messages": [event.key for event in state.events],
            "times": state.times,
            "principal": state.principal,
            "questions": [asdict(question) for question in state.questions],
            "offered": trajectory.offered,
        }
        owner = state.principal.get("id")
        row = {"updated_at": state.now, "revision": trajectory.revision + 1, "memory": compact(memory)}
        row["principal_id"] = None if owner is None else str(owner)
        with self.database.writing() as connection:
            if trajectory.revision == 0:
                connection.execute(trajectories.insert(), row | {"id": trajectory.id, "created_at": state.now})
            else:
                unchanged = (trajectories.c.id == trajectory.id) & (trajectories.c.revision == trajectory.revision)
                if not connection.execute(trajectories.update().where(unchanged), row).rowcount:
                    raise StaleTrajectoryError
            _store_once(connection, state.events, {**referred, digest(names): ("feature names", names)})
            slate = {
                "id": decision.slate_id,
                "trajectory_id": trajectory.id,
                "created_at": state.now,
                "trace_id": decision.trace_id,
                "catalog_hash": decision.catalog_hash,
                "config_hash": decision.config_hash,
                "model_hash": decision.model_hash,
                "shown": len(decision.propensities),
                "decision": body,
                "features": features,
            }
            connection.execute(slates.insert(), slate)

    def trajectory(self, id: str) -> Trajectory:
        with self.database.reading() as connection:
            row = connection.execute(sa.select(trajectories).where(trajectories.c.id == id)).first()
            if row is None:
                raise _no_trajectory(id)
            memory = json.loads(row.memory)
            events = _events(connection, memory["messages"])
        questions = tuple(Question(**question) for question in memory["questions"])
        state = State(events, tuple(memory["times"]), memory["principal"], questions, row.updated_at)
        return Trajectory(id, row.revision, memory["task"], state, memory["offered"])

    def content(self, hash: str) -> str:
        with self.database.reading() as connection:
            body = connection.execute(sa.select(contents.c.body).where(contents.c.hash == hash)).scalar_one()
        return zlib.decompress(body).decode("utf-8", "surrogatepass")

    def decision(self, slate_id: str | None) -> Decision:
        """The latest one if no id is given."""
        query = sa.select(slates).order_by(slates.c.created_at.desc()).limit(1)
        with self.database.reading() as connection:
            row = connection.execute(query if slate_id is None else query.where(slates.c.id == slate_id)).first()
            if row is None:
                what = "no slate yet" if slate_id is None else f"no slate {shorten(slate_id, 60)}"
                raise NotFoundError(
                    f"The log at {self.database.path} has {what}. "
                    "Give a `slate_id` that rsta returned, with RSTA_DATA_DIR as the server had it."
                )
            body = unpack(row.decision)
            events = _events(connection, body.messages)
        return Decision(
            slate_id=row.id,
            trajectory_id=row.trajectory_id,
            state=State(events, tuple(body.times), body.principal, now=row.created_at),
            proposed=body.proposed,
            ranking=body.ranking(json.loads(self.content(body.feature_names_hash)), row.features),
            propensities=body.propensities,
            weights=Weights(**body.weights),
            costs=Costs(**body.costs),
            catalog_hash=row.catalog_hash,
            config_hash=row.config_hash,
            model_hash=row.model_hash,
            trace_id=row.trace_id,
        )

    def add_outcome(self, outcome: Outcome) -> Receipt:
        """A report without an id is known by its content, so that its retry too counts once."""
        report = canonical(outcome.model_dump(exclude={"outcome_id"}, exclude_defaults=True))
        trajectory_id, id = outcome.trajectory_id, outcome.outcome_id or f"o_{digest(report)[:16]}"
        with self.database.writing() as connection:
            shown = sa.select(slates.c.id, slates.c.shown).where(slates.c.trajectory_id == trajectory_id)
            offered = {f"{row.id}.{n + 1}" for row in connection.execute(shown) for n in range(row.shown)}
            if not offered:
                raise _no_trajectory(trajectory_id)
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

    def outcomes(self, trajectory_id: str) -> list[Outcome]:
        """Oldest first."""
        query = sa.select(outcomes).where(outcomes.c.trajectory_id == trajectory_id).order_by(outcomes.c.created_at)
        with self.database.reading() as connection:
            return [Outcome(**json.loads(row.report), outcome_id=row.id) for row in connection.execute(query)]


def _no_trajectory(id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no trajectory {shorten(id, 60)}. Use the `trajectory_id` of a slate, "
        "or call rank_actions with `task` and no `trajectory_id` to start one."
    )


def _events(connection: sa.Connection, hashes: Sequence[str]) -> tuple[Event, ...]:
    bodies = {row.hash: row.body for row in connection.execute(_BODIES, {"hashes": list(hashes)})}
    return tuple(_event(bodies[hash]) for hash in hashes)


def _absent(connection: sa.Connection, table: sa.Table, hashes: Iterable[str]) -> set[str]:
    wanted = set(hashes)
    return wanted - set(connection.scalars(_KNOWN[table], {"hashes": list(wanted)}))


def _store_once(connection: sa.Connection, events: Sequence[Event], referred: Contents) -> None:
    bodies = {event.key: event.body for event in events}
    if new := _absent(connection, messages, bodies):
        connection.execute(messages.insert(), [{"hash": hash, "body": bodies[hash]} for hash in new])
    for hash in _absent(connection, contents, referred):
        kind, text = referred[hash]
        body = zlib.compress(text.encode("utf-8", "surrogatepass"), 1)
        connection.execute(contents.insert(), {"hash": hash, "kind": kind, "body": body})
