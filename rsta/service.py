"""The service with its two operations that execute."""

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rsta.config.file import ConfigFile
from rsta.core.errors import ConflictError, NotFoundError, RequestError, RstaError, StoreError
from rsta.core.inventory import Candidate
from rsta.core.requests import RankRequest, RunRequest, parse
from rsta.core.slates import Run
from rsta.core.state import Trajectory
from rsta.core.telemetry.metrics import count
from rsta.core.telemetry.spans import stage
from rsta.core.values import JsonObject, canonical, digest
from rsta.gateway.adviser import Adviser
from rsta.gateway.approvals import ApprovalQueue
from rsta.gateway.executor import CallOptions, Executed, Executor
from rsta.gateway.sequences import PREFIXES, run_sequence
from rsta.gateway.sessions import Sessions
from rsta.pipeline import LivePipeline
from rsta.store.cautions import note_redaction_key
from rsta.store.keys import Keys
from rsta.store.log import Log

logger = logging.getLogger(__name__)


class Service(Adviser):
    """Made by `rsta.load`."""

    def __init__(
        self, file: ConfigFile, pipeline: LivePipeline, log: Log, clock: Callable[[], float] = time.time
    ) -> None:
        super().__init__(file, pipeline, log, clock)
        self.config, self.sources, self.database = file.config, pipeline.sources, log.database
        self.file, self.pipeline, self.chooser, self.health = file, pipeline, self._chooser, self._memory.health
        self.executor = Executor(file, pipeline, log.database, self._memory.health, clock)
        self.desk, self.keys = ApprovalQueue(log.database, clock), Keys(log.database)
        self._sessions, self._instance = Sessions(log), secrets.token_hex(8)
        if file.redactor.key:
            with log.database.writing() as connection:
                note_redaction_key(connection, file.redactor.key)

    def run_read(self, /, object: str | None = None, parameters: JsonObject | None = None, **arguments: Any) -> Run:
        """Like `run_action`, but refuses a tool that is not read-only."""
        return self.run({"object": object, "parameters": parameters, **arguments}, CallOptions(read_only=True)).run

    def run_action(self, /, object: str | None = None, parameters: JsonObject | None = None, **arguments: Any) -> Run:
        """Gives a `Run` however the call went. Raises RequestError or StoreError only if nothing ran."""
        return self.run({"object": object, "parameters": parameters, **arguments}, CallOptions()).run

    def run(self, arguments: JsonObject, door: CallOptions) -> Executed:
        """For the adapters."""
        self._caller.require("agent")
        view, request = self._as_meant(parse(RunRequest, arguments))
        if inside := view._inside:
            delegate = self._team.member_of(inside, self._caller) or ", ".join(inside.delegate.members)
            door = replace(door, bar=partial(self._team.bar, inside), delegate=delegate)
        return view._run(request, door)

    def _run(self, request: RunRequest, door: CallOptions) -> Executed:
        with stage("run") as span:
            trajectory, step = self._trajectory_for(request, door)
            verified = self._caller.verified(trajectory.state.principal)
            execute = partial(self.executor.execute, trajectory=trajectory, verified=verified, door=door)
            if step and step.steps and step.object == request.object:
                executed = run_sequence(request, step, partial(execute, taker=None))
            elif request.object.startswith(PREFIXES):
                raise RequestError("To run a bundle or a fragment, send the step's `id` as `intervention_id`.")
            else:
                executed = execute(request, taker=step.tool if step else None)
            span.set_attributes({"rsta.trajectory.id": trajectory.id, "rsta.run.status": executed.run.status})
            if self._inside and executed.keys:
                with suppress(StoreError):  # the agent must still learn what became of its call
                    self._handing.note_calls(self._inside, executed.keys)
            count("calls", status=executed.run.status)
            if request.k == 0 or executed.to_confirm:
                return executed
            return replace(executed, run=self._with_next(executed.run, request.k))

    def take_answer(self, request_id: str, *, yes: bool) -> None:
        """What the client's own form gave. One that comes too late changes nothing, and the call then says so."""
        self._caller.require("agent")
        with suppress(NotFoundError, ConflictError):
            self.desk.answer_form(self._caller, request_id, yes=yes)

    def _trajectory_for(self, request: RunRequest, door: CallOptions) -> tuple[Trajectory, Candidate | None]:
        """With the request's words in it; and the step that it follows."""
        id, step = request.trajectory_id, None
        if request.intervention_id:
            shown_in, step = self._log.intervention(request.intervention_id, self._caller.id)
            if id not in (None, shown_in):
                raise RequestError("`intervention_id` is from another trajectory. Send a step of this one, or none.")
            id = shown_in
        # Not validated again, since a call may start a trajectory that has no task.
        task, said, _ = self._file.redactor.masks().hide([request.task, request.said, request.parameters])
        update = RankRequest.model_construct(trajectory_id=id, task=task, said=said, principal=request.principal)
        if door.passed_through and id is None:
            # The token is part of the key, since its limits are part of the trajectory.
            principals = self._file.redactor.masks().hide([self._caller.principal, request.principal])
            session = self._instance if door.session is None else door.session
            key = digest(canonical([self._caller.id, principals, session, self._file.hash]))
            start = partial(self._in_turn, update, self._remember)
            return self._sessions.trajectory(key, self._caller.id, self._clock(), start), None
        return self._in_turn(update, self._remember), step

    def _remember(self, update: RankRequest, id: str) -> Trajectory:
        trajectory = self._memory.recall(update, id, self._caller, self._clock()).trajectory
        if not update.trajectory_id or update.task or update.said or update.principal:
            self._log.save(trajectory)
        return trajectory

    def _with_next(self, run: Run, k: int) -> Run:
        """Whatever goes wrong here, the agent must still learn what became of its call."""
        try:
            return run.model_copy(update={"next": self._slate(RankRequest(trajectory_id=run.trajectory_id, k=k))})
        except Exception as error:
            cause = str(error) if isinstance(error, RequestError) else "The server's log has the cause."
            if not isinstance(error, RstaError):
                logger.exception("The slate after a call failed")
            return run.model_copy(update={"message": f"{run.message or ''} There is no next slate. {cause}".strip()})

    def close(self) -> None:
        self.executor.announcer.close()
        super().close()
