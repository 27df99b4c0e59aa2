"""The service: each operation that an agent can call, whichever way the call arrives."""

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from types import TracebackType
from typing import Any, Self, TypeVar

from rsta.candidates.describing import description_of
from rsta.config.file import ConfigFile
from rsta.config.schema import Config
from rsta.config.watch import ConfigWatch
from rsta.core.approvals import call_key
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, NotFoundError, RequestError, RstaError, StoreError
from rsta.core.inventory import Candidate, Ranking
from rsta.core.replies import CallWatch
from rsta.core.requests import DescribeRequest, HandOffRequest, Outcome, RankRequest, RunRequest, parse
from rsta.core.slates import Description, HandOff, Receipt, Run, Slate
from rsta.core.state import State, Trajectory
from rsta.core.telemetry.metrics import count
from rsta.core.telemetry.spans import stage
from rsta.core.values import JsonObject, canonical, digest
from rsta.gateway.announcing.announcer import Announcer, routes_of
from rsta.gateway.approvals import ApprovalQueue
from rsta.gateway.delegation.team import Authority
from rsta.gateway.executor import CallOptions, Executed, Executor, Paused
from rsta.gateway.notes import Notes, after_a_mistake
from rsta.gateway.parts import ServiceParts
from rsta.gateway.precedents import PrecedentFinder
from rsta.gateway.recording import record_slate
from rsta.gateway.sequences import PREFIXES, run_sequence
from rsta.gateway.sessions import Sessions
from rsta.gateway.waiting import Wait, WaitingRoom
from rsta.pipeline import LivePipeline
from rsta.principal.memory import Profile
from rsta.store.cautions import note_redaction_key
from rsta.store.keys import Keys
from rsta.store.log import Log, StaleTrajectoryError
from rsta.store.masking import masked_request, restored_slate

logger = logging.getLogger(__name__)

_Request = TypeVar("_Request", RankRequest, RunRequest)
_SAID_ONCE = {"task", "said", "confirmed"}


@dataclass(frozen=True)
class _Decided:
    """A logged slate, and what it was made from."""

    slate: Slate
    ranking: Ranking
    state: State


@dataclass
class _InForce:
    """Shared by a service and its callers' views, so that an edit of the configuration reaches them all."""

    parts: ServiceParts


class Service:
    """Ranks, runs and records an agent's steps. Made by `rsta.load`, and safe to share between threads.

    The arguments of its operations are those of the MCP tools of the same names.
    """

    def __init__(
        self,
        file: ConfigFile,
        pipeline: LivePipeline,
        log: Log,
        clock: Callable[[], float] = time.time,
        rebuild: Callable[[ConfigFile, LivePipeline], LivePipeline] | None = None,
    ) -> None:
        """With `rebuild`, which gives the pipeline for an edited file, the service follows the file's edits."""
        self.sources, self.database, self._log, self._clock = pipeline.sources, log.database, log, clock
        self._bearer: Caller | None = None
        self._sessions, self._instance = Sessions(log), secrets.token_hex(8)
        self.approval_queue, self.keys = ApprovalQueue(log.database, clock), Keys(log.database)
        self._notes, self.waiting_room = Notes(), WaitingRoom(log.database, clock)
        self.announcer = Announcer(log.database, routes_of(file, clock), clock)
        self.announcer.address = file.config.http.url
        self._in_force = _InForce(ServiceParts(file, pipeline, log, self.announcer, clock))
        if file.redactor.key:
            note_redaction_key(log.database, file.redactor.key)
        self._rebuild, self.config_watch = rebuild, ConfigWatch(file, self._apply_edit)
        if rebuild:
            self.config_watch.start()

    def _apply_edit(self, file: ConfigFile) -> None:
        assert self._rebuild
        before, routes = self.parts, routes_of(file, self._clock)
        if file.redactor.key and file.redactor.key != before.file.redactor.key:
            note_redaction_key(self.database, file.redactor.key)
        pipeline = self._rebuild(file, before.pipeline)
        self._in_force.parts = ServiceParts(file, pipeline, self._log, self.announcer, self._clock, before)
        self.sources.amend(file.config.descriptions, file.config.effects)
        self.announcer.use(routes)

    @property
    def parts(self) -> ServiceParts:
        """Those of the configuration in force. What must see only one version reads this once."""
        return self._in_force.parts

    @property
    def file(self) -> ConfigFile:
        return self.parts.file

    @property
    def config(self) -> Config:
        return self.file.config

    @property
    def pipeline(self) -> LivePipeline:
        return self.parts.pipeline

    @property
    def executor(self) -> Executor:
        return self.parts.executor

    @property
    def precedents(self) -> PrecedentFinder:
        return self.parts.loader.precedents

    @property
    def _caller(self) -> Caller:
        return self._bearer or Caller(principal=self.config.principal)

    def rank_actions(self, /, task: str | None = None, **arguments: Any) -> Slate:
        """The next steps, best first. The slate is logged before it is returned. Raises RequestError or StoreError."""
        self._caller.require("agent")
        request, authority = self._authorize(parse(RankRequest, {"task": task, **arguments}))
        slate = self._slate(request, authority)
        if authority.hand_off and request.observed:
            made = masked_request(request, self.file.redactor.masks()).observed
            self.parts.handing.note_calls(authority.hand_off, (call_key(call.object, call.parameters) for call in made))
        return slate

    def describe_action(self, /, object: str | None = None, **arguments: Any) -> Description:
        """A tool or item in full. Raises NotFoundError with the closest name."""
        request = parse(DescribeRequest, arguments if object is None else {"object": object, **arguments})
        self._caller.require("agent")
        trajectory = self._log.trajectory(request.trajectory_id, self._caller.id) if request.trajectory_id else None
        return description_of(request.object, self.parts.loader.action_space_in(trajectory))

    def run_read(self, /, object: str | None = None, parameters: JsonObject | None = None, **arguments: Any) -> Run:
        """Like `run_action`, but refuses a tool that is not read-only."""
        return self._run_to_its_end({"object": object, "parameters": parameters, **arguments}, read_only=True)

    def run_action(self, /, object: str | None = None, parameters: JsonObject | None = None, **arguments: Any) -> Run:
        """Runs a tool upstream, if the rules allow. Raises RequestError or StoreError only if nothing ran."""
        return self._run_to_its_end({"object": object, "parameters": parameters, **arguments}, read_only=False)

    def hand_off(self, /, intervention_id: str | None = None, **arguments: Any) -> HandOff:
        """Gives a step to its delegate, or takes a delegate's turn. Either is on disk when this returns."""
        self._caller.require("agent")
        request = parse(HandOffRequest, {"intervention_id": intervention_id, **arguments})
        return self.parts.handing.answer(request, self._caller)

    def report_outcome(self, /, trajectory_id: str | None = None, success: Any = ..., **arguments: Any) -> Receipt:
        """Logs how a task ended: `success` is True, False, or None for unknown. It is on disk when this returns."""
        self._caller.require("agent")
        if trajectory_id is not None:
            arguments["trajectory_id"] = trajectory_id
        outcome = parse(Outcome, arguments if success is ... else arguments | {"success": success})
        with stage("report_outcome") as span:
            span.set_attribute("rsta.trajectory.id", outcome.trajectory_id)
            receipt = self._log.add_outcome(outcome, self._caller.id)
            if not receipt.duplicate:
                self.parts.team.record.changed()
                self.precedents.changed(outcome.trajectory_id)
                count("outcomes", success="unknown" if outcome.success is None else outcome.success)
                if self.config.memory:
                    self._update_principal_memory(outcome)
            return receipt

    def close(self) -> None:
        """Stops the upstreams and the background work, and closes the log."""
        self.waiting_room.close()
        self.config_watch.close()
        self.announcer.close()
        self.pipeline.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    # What follows, up to the private methods, is for the adapters.

    def for_caller(self, caller: Caller | None) -> Self:
        """The same service as the bearer of a token sees it."""
        if caller is None:
            return self
        view = copy(self)
        view._bearer = caller
        return view

    def run(self, arguments: JsonObject, options: CallOptions, earlier: Wait | None = None) -> Executed:
        """`run_action`, with the options that depend on how the call arrived, and any wait that it has behind it."""
        self._caller.require("agent")
        request, authority = self._authorize(parse(RunRequest, arguments))
        if inside := authority.hand_off:
            delegate = self.parts.team.member_of(inside, self._caller) or ", ".join(inside.delegate.members)
            options = replace(options, bar=partial(self.parts.team.bar, inside), delegate=delegate)
        wait = earlier or Wait.of(self.config.approvals.wait, self._clock(), options.cancellation_key)
        options = replace(options, waits=options.waits and time.monotonic() < wait.deadline)
        executed = self._run(request, options, authority)
        if not (options.waits and executed.awaited):
            return executed
        wait = wait.on(executed.awaited)
        again = {name: value for name, value in request if name in request.model_fields_set - _SAID_ONCE}
        # With the request's id, the second of two calls that wait for it gets the result of the first.
        again |= {"trajectory_id": executed.run.trajectory_id, "approval_id": executed.run.approval_id}

        def resume(watch: CallWatch | None) -> Executed:
            if why_not := self.waiting_room.why_not_resumed(wait):
                held = executed.run.model_copy(update={"message": f"{executed.run.message} {why_not}"})
                return replace(executed, run=self._with_next(held, request, authority))
            return self.run(again, replace(options, watch=watch), wait)

        return replace(executed, paused=Paused(wait, resume))

    def take_answer(self, request_id: str, *, yes: bool) -> None:
        """Takes a yes or no from the client's own form. A late one changes nothing, and the call then says so."""
        self._caller.require("agent")
        with suppress(NotFoundError, ConflictError):
            self.approval_queue.answer_form(self._caller, request_id, yes=yes)

    def profile_of(self, principal_id: str) -> Profile:
        """What is remembered of a principal. The adapter checks who asks."""
        return self.parts.profiles.of(principal_id)

    def _authorize(self, request: _Request) -> tuple[_Request, Authority]:
        """Fills in the operator's slate length, and under a hand-off its trajectory."""
        authority = self.parts.team.authorize(request, self._caller)
        if "k" not in request.model_fields_set:
            request = request.model_copy(update={"k": self.config.k})
        if authority.hand_off:
            request = request.model_copy(update={"trajectory_id": authority.hand_off.trajectory_id})
        return request, authority

    def _slate(self, request: RankRequest, authority: Authority) -> Slate:
        return self._decide(request, authority).slate

    def _decide(self, request: RankRequest, authority: Authority) -> _Decided:
        with stage("rank_actions") as span:
            masks = self.file.redactor.masks()
            decided = self.parts.loader.in_turn(masked_request(request, masks), partial(self._rank, authority))
            slate = restored_slate(decided.slate, masks)
            lead = slate.interventions[0].mode if slate.interventions else ""
            count("slates", mode=lead, warned=bool(slate.warnings))
            ids = {"rsta.slate.id": slate.slate_id, "rsta.trajectory.id": slate.trajectory_id}
            span.set_attributes({**ids, "rsta.k": request.k})
            return replace(decided, slate=slate)

    def _rank(self, authority: Authority, request: RankRequest, id: str) -> _Decided:
        parts = self.parts
        with stage("read"):
            loaded = parts.loader.load(request, id, authority)
            loaded.warnings.extend(self.config_watch.warnings())
        ranking = parts.serving.rank(loaded.context)
        with stage("record"):
            parts.profiles.learn_from_slate(loaded.trajectory, loaded.context, ranking.inventory)
            slate = record_slate(self._log, parts.file, parts.pipeline.model, loaded, ranking)
            return _Decided(slate, ranking, loaded.context.state)

    def _run(self, request: RunRequest, options: CallOptions, authority: Authority) -> Executed:
        with stage("run") as span:
            trajectory, step = self._trajectory_for(request, options, authority.caller)
            verified = authority.caller.verified(trajectory.state.principal)
            if options.noted:  # the rules get no conversation, so that nothing in it can pass for a yes
                trajectory = replace(trajectory, state=State((), principal=trajectory.state.principal))
            recall = partial(self._state_of, trajectory.id, authority.caller)
            execute = partial(
                self.executor.execute, trajectory=trajectory, verified=verified, options=options, recall=recall
            )
            if step and step.steps and step.object == request.object:
                executed = run_sequence(request, step, partial(execute, item_tool=None))
            elif request.object.startswith(PREFIXES):
                raise RequestError("To run a bundle or a fragment, send the step's `id` as `intervention_id`.")
            else:
                executed = execute(request, item_tool=step.tool if step else None)
            span.set_attributes({"rsta.trajectory.id": trajectory.id, "rsta.run.status": executed.run.status})
            if authority.hand_off and executed.keys:
                with suppress(StoreError):  # the agent must still learn what became of its call
                    self.parts.handing.note_calls(authority.hand_off, executed.keys)
            count("calls", status=executed.run.status)
            if options.noted and executed.doubt and executed.run.status == "ran":
                return replace(executed, note=after_a_mistake(executed.doubt))
            if options.noted and executed.run.status in ("ran", "failed"):
                return replace(executed, note=self._note(trajectory.id, authority))
            if executed.to_confirm or (executed.awaited and options.waits):
                return executed
            return replace(executed, run=self._with_next(executed.run, request, authority))

    def _run_to_its_end(self, arguments: JsonObject, *, read_only: bool) -> Run:
        executed = self.run(arguments, CallOptions(read_only=read_only, waits=True))
        while paused := executed.paused:
            self.waiting_room.block(paused.wait)
            executed = paused.resume(None)
        return executed.run

    def _trajectory_for(
        self, request: RunRequest, options: CallOptions, caller: Caller
    ) -> tuple[Trajectory, Candidate | None]:
        """The trajectory that a call belongs to, with the request's words in it; and the step that it follows."""
        id, step = request.trajectory_id, None
        if request.intervention_id:
            shown_in, step = self._log.intervention(request.intervention_id, caller.id)
            if id not in (None, shown_in):
                raise RequestError("`intervention_id` is from another trajectory. Send a step of this one, or none.")
            id = shown_in
        # Not validated again, since a call may start a trajectory that has no task.
        task, said, _ = self.file.redactor.masks().hide([request.task, request.said, request.parameters])
        update = RankRequest.model_construct(trajectory_id=id, task=task, said=said, principal=request.principal)
        remember = partial(self.parts.loader.in_turn, update, partial(self._remember, caller))
        if options.passed_through and id is None:
            # The token is part of the key, since its limits are part of the trajectory.
            principals = self.file.redactor.masks().hide([caller.principal, request.principal])
            session = self._instance if options.session is None else options.session
            key = digest(canonical([caller.id, principals, session, self.file.sources_hash]))
            trajectory = self._sessions.trajectory(key, caller.id, self._clock(), remember)
            if task:  # New words begin no new trajectory, or they would wipe the `steps` that rules read.
                update = update.model_copy(update={"trajectory_id": trajectory.id})
                self.parts.loader.in_turn(update, partial(self._remember, caller))
            return trajectory, None
        return remember(), step

    def _state_of(self, trajectory_id: str, caller: Caller) -> State:
        request = RankRequest(trajectory_id=trajectory_id)
        return self.parts.loader.recall(request, trajectory_id, caller, self._clock()).trajectory.state

    def _remember(self, caller: Caller, update: RankRequest, id: str) -> Trajectory:
        trajectory = self.parts.loader.recall(update, id, caller, self._clock()).trajectory
        if not update.trajectory_id or update.task or update.said or update.principal:
            self._log.save(trajectory)
        return trajectory

    def _with_next(self, run: Run, request: RunRequest, authority: Authority) -> Run:
        """Adds the next slate. Whatever goes wrong here, the agent must still learn what became of its call."""
        if request.k == 0:
            return run
        try:
            slate = self._slate(
                RankRequest(trajectory_id=run.trajectory_id, k=request.k, intent=request.intent), authority
            )
        except Exception as error:
            cause = str(error) if isinstance(error, RequestError) else "The server's log has the cause."
            if not isinstance(error, RstaError):
                logger.exception("The slate after a call failed")
            return run.model_copy(update={"message": f"{run.message or ''} There is no next slate. {cause}".strip()})
        return run.model_copy(update={"next": slate})

    def _note(self, trajectory_id: str, authority: Authority) -> str | None:
        """What the next slate has to add, if anything. Whatever goes wrong here, the agent must get its result."""
        try:
            decided = self._decide(RankRequest(trajectory_id=trajectory_id, k=self.config.k), authority)
            shown, knows_task = self.executor.targets.names().shown, bool(decided.state.latest_words)
            return self._notes.on(decided.ranking, trajectory_id, shown, knows_task=knows_task)
        except Exception:
            logger.exception("The note after a call failed")
            return None

    def _update_principal_memory(self, outcome: Outcome) -> None:
        """Saves what a finished task taught, including calls made after its last slate."""
        request = RankRequest(trajectory_id=outcome.trajectory_id)
        trajectory = self.parts.loader.recall(request, outcome.trajectory_id, self._caller, self._clock()).trajectory
        if self.parts.profiles.behind(trajectory):
            self.parts.profiles.learn_from_outcome(
                trajectory, self.parts.loader.action_space_in(trajectory), outcome.success
            )
            with suppress(StaleTrajectoryError):  # then a slate has just drawn on them
                self._log.save(replace(trajectory, learned=len(trajectory.state.events)))
