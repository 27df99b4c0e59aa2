"""Takes one call from the request to its logged result."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rsta.config.file import ConfigFile
from rsta.core.approvals import Approval
from rsta.core.calls import CallAudit
from rsta.core.errors import StoreError
from rsta.core.inventory import Candidate, Doubt
from rsta.core.redaction import has_mask
from rsta.core.replies import CallWatch, Reply
from rsta.core.requests import RunRequest
from rsta.core.slates import Call, Run
from rsta.core.state import State, Step, Trajectory
from rsta.core.telemetry.spans import current_trace_id, stage
from rsta.core.tools import Effect
from rsta.core.values import Json, JsonObject, compact
from rsta.gateway.admission import REPLICA_LAG, Admission, Gate, count_the_past
from rsta.gateway.advice import why_not_done, why_stopped
from rsta.gateway.announcing.announcer import Announcer
from rsta.gateway.expiry import ExpiryWatch
from rsta.gateway.requests import needs_a_person
from rsta.gateway.rulings import CallUnderReview
from rsta.gateway.targets import InvalidCallError, Target, Targets, UpstreamDownError
from rsta.gateway.waiting import Wait
from rsta.oversight.questions import seems_confirmed
from rsta.pipeline import LivePipeline
from rsta.sources.tools.statements import effect_of
from rsta.store.approvals import announce_once
from rsta.store.calls import add_invalid_call, call_by_id, kept_reply, settle_call
from rsta.store.database import Database
from rsta.store.health import HealthWatch

logger = logging.getLogger(__name__)

MAX_REMEMBERED = 1_000_000
"""Characters of a result that rules and later slates see."""
_GRACE_SECONDS = 15.0


@dataclass(frozen=True)
class CallOptions:
    """How a call came in."""

    read_only: bool = False
    passed_through: bool = False
    noted: bool = False
    """It passed through with `expose: notes`: its task only steers notes, and its result may get one."""
    elicits: bool = False
    """The adapter can put a question to the principal."""
    session: str | None = None
    """Tells apart the connections of one caller that names no trajectory. None if this process has only the one."""
    bar: Callable[[str, Effect], str | None] | None = None
    """Under a hand-off: why a tool may not be used."""
    delegate: str | None = None
    watch: CallWatch | None = None
    waits: bool = False
    """The adapter can keep a held call open, and so looks at `Executed.paused`."""
    cancellation_key: str | None = None


@dataclass(frozen=True)
class Paused:
    """A held call that stays open. After its `wait`, `resume` runs it, refuses it or says that it is still held."""

    wait: Wait
    resume: Callable[[CallWatch | None], "Executed"]


@dataclass(frozen=True)
class Executed:
    """The answer to a run request, with what the frontend needs besides."""

    run: Run
    reply: Reply | None = None
    to_confirm: list[Approval] = field(default_factory=list)
    """What the adapter should now ask the principal."""
    keys: Sequence[str] = ()
    """Under a hand-off: the `call_key` of each call, as the log has it."""
    note: str | None = None
    awaited: Sequence[Approval] = ()
    """The pending requests, if their decisions are all that the call lacks and will come without the agent."""
    paused: Paused | None = None
    doubt: Doubt | None = None
    """What a second look had against a call that then ran without anyone's approval."""


class Executor:
    """Finds a call's tool, has the gate admit it, sends it upstream and logs its result."""

    def __init__(
        self,
        file: ConfigFile,
        pipeline: LivePipeline,
        database: Database,
        health: HealthWatch,
        announcer: Announcer,
        clock: Callable[[], float],
    ) -> None:
        self._file, self._config, self._pipeline = file, file.config, pipeline
        self._database, self._health, self._clock = database, health, clock
        self._count_past_at = 0.0 if self._config.totals else math.inf
        self._replicas_agree_at = clock() + REPLICA_LAG
        self._expiry = ExpiryWatch(clock())
        self.targets = Targets(
            pipeline.sources,
            self._config,
            all_pass=self._config.expose != "slate",
            delegates=bool(self._config.delegates),
        )
        self._announcer = announcer

    def execute(
        self,
        request: RunRequest,
        trajectory: Trajectory,
        verified: JsonObject | None,
        options: CallOptions,
        item_tool: str | None,
        recall: Callable[[], State],
    ) -> Executed:
        """`recall` reads the whole trajectory, which only a second look needs."""
        audit = CallAudit(
            trajectory.caller_id,
            trajectory.state.principal,
            verified,
            intervention_id=request.intervention_id,
            config_hash=self._file.hash,
            trace_id=current_trace_id(),
            delegate=options.delegate,
        )
        try:
            if has_mask(request.parameters):
                raise InvalidCallError(
                    "A `redacted_` value only stands for one that rsta does not keep. Send the real one."
                )
            object = self.targets.passed(request.object) if options.passed_through else request.object
            target = self.targets.find(
                object, request.parameters, read_only=options.read_only, item_tool=item_tool, listed=options.noted
            )
            if options.bar and (barred := options.bar(target.tool.name, target.tool.effect)):
                raise InvalidCallError(f"{barred}. Say so in your answer.")
            with stage("admit"):
                under_review = self._under_review(target, audit)
                doubt = self._second_look(under_review, recall, noted=options.noted)
                admission = self._admit(request, target, trajectory, audit, under_review)
        except InvalidCallError as error:
            return self._invalid(request, trajectory, audit, error)
        keys = [admission.key] if options.bar else []
        if admission.earlier:
            reply = self._earlier_reply(admission.call_id)
            return Executed(_answer(reply, trajectory.id, request.approval_id, replayed=True), reply)
        if not admission.goes_out:
            return replace(self._stopped(admission, trajectory, options), keys=keys)
        with stage("upstream"):
            principal_id = (verified or {}).get("id")
            reply = target.runner.run(
                target.tool, target.arguments, None if principal_id is None else str(principal_id), options.watch
            )
        self._settle(admission, target, reply, keep=bool(request.idempotency_key or admission.requests))
        approval_id = next((one.id for one in admission.requests), None)
        return Executed(
            _answer(reply, trajectory.id, approval_id), reply, keys=keys, doubt=None if approval_id else doubt
        )

    def _under_review(self, target: Target, seen: CallAudit) -> CallUnderReview:
        health = self._health.current(self._clock()) if self._config.reads_health else {}
        return CallUnderReview(
            self._pipeline, target.action_space, target.tool, target.arguments, seen.principal, seen.verified, health
        )

    def _second_look(self, under_review: CallUnderReview, recall: Callable[[], State], *, noted: bool) -> Doubt | None:
        """Taken only if a note or a rule has use for it. Gives the doubt that is worth a note."""
        if not (noted or any(rule.reads_doubt for rule in under_review.rules)):
            return None
        tool = under_review.tool
        if effect_of(tool, under_review.arguments) == "read":
            return None
        state, arguments = recall(), self._file.redactor.masks().hide(under_review.arguments)
        doubt = under_review.take_second_look(state, arguments)
        is_told = doubt and doubt.chance > self._config.second_look.threshold
        return doubt if is_told and not seems_confirmed(Candidate("act", tool.name, arguments), state) else None

    def _admit(
        self,
        request: RunRequest,
        target: Target,
        trajectory: Trajectory,
        seen: CallAudit,
        under_review: CallUnderReview,
    ) -> Admission:
        with self._database.writing(flush=target.tool.effect != "read" or bool(under_review.rules)) as connection:
            # Read only now: finding the tool, its signals and the lock may each have taken a while.
            trajectory = replace(trajectory, state=replace(trajectory.state, now=self._clock()))
            if under_review.rules or request.approval_id:
                self._expiry.sweep(connection, trajectory.state.now)
            if counts_past := trajectory.state.now >= self._count_past_at:
                count_the_past(connection, self._config, target.action_space, trajectory.state.now)
            gate = Gate(connection, self._config, trajectory, under_review, self._file.redactor)
            admission = gate.admit(request, seen, target.runner.call_timeout + _GRACE_SECONDS)
        if counts_past:  # and once more, for what other replicas have let through before they knew of a total
            self._count_past_at = (
                self._replicas_agree_at if trajectory.state.now < self._replicas_agree_at else math.inf
            )
        return admission

    def _settle(self, admission: Admission, target: Target, reply: Reply, *, keep: bool) -> None:
        result = (
            None if reply.status == "unknown" else _remembered(reply.problem if reply.result == "" else reply.result)
        )
        step = Step(target.tool.name, target.arguments, result, reply.status == "failed")
        try:
            settle_call(self._database, admission.call_id, step, reply, self._clock(), self._file.redactor, keep=keep)
        except StoreError:
            # The call has happened, so the agent must hear how it went. The log keeps it as unknown.
            logger.error("The result of call %d could not be logged.", admission.call_id)

    def _earlier_reply(self, call_id: int) -> Reply:
        """Waits if that call is still out, whichever process sent it."""
        while True:
            status = call_by_id(self._database, call_id, self._clock()).status
            if status == "unsent":
                return Reply("unsent", problem="The upstream could not be reached")
            if status != "running":
                lost = Reply("unknown", problem="rsta stopped while this call was out")
                return kept_reply(self._database, call_id) or lost
            time.sleep(0.02)

    def _stopped(self, admission: Admission, trajectory: Trajectory, options: CallOptions) -> Executed:
        ruling, requests = admission.ruling, admission.requests
        # The principal is not troubled while a check or a wait still stands in the way.
        confirmations = [one for one in requests if one.kind == "confirm" and all(map(needs_a_person, ruling.unmet))]
        to_confirm = [one for one in confirmations if options.elicits and "elicitation" in one.accept]
        linked = [one for one in confirmations if one not in to_confirm and "link" in one.accept]
        if linked and self._announcer.sends_links:
            announce_once(self._database, [one.id for one in linked], self._clock())
        self._announcer.wake()
        shown = self.targets.names().shown if options.passed_through else str
        run = Run(
            status="refused" if ruling.refusal else "held",
            trajectory_id=trajectory.id,
            result=None,
            next=None,
            message=why_stopped(ruling, requests, shown, links=self._announcer.sends_links, noted=options.noted),
            requires=ruling.rules,
            approval_id=next((one.id for one in [*requests, ruling.rejected] if one), None),
            is_error=bool(ruling.refusal),
        )
        sent_for = [one for one in linked if self._announcer.sends_links and "relay" not in one.accept]
        only_people = requests and all(map(needs_a_person, ruling.unmet))
        can_wait = only_people and all(one.kind == "approval" or one in sent_for for one in requests)
        return Executed(run, to_confirm=to_confirm, awaited=requests if can_wait else ())

    def _invalid(self, request: RunRequest, trajectory: Trajectory, seen: CallAudit, error: Exception) -> Executed:
        call, seen = Call(object=request.object, parameters=request.parameters), replace(seen, message=str(error))
        key = add_invalid_call(self._database, trajectory.id, call, seen, self._clock(), self._file.redactor)
        if isinstance(error, UpstreamDownError):
            return Executed(_answer(Reply("unsent", problem=str(error)), trajectory.id, None), keys=[key])
        message = f"Refused, and nothing ran. {error}"
        run = Run(status="refused", trajectory_id=trajectory.id, result=None, next=None, message=message, is_error=True)
        return Executed(run, keys=[key])


def _remembered(result: Json) -> Json:
    text = result if isinstance(result, str) else compact(result)
    return result if len(text) <= MAX_REMEMBERED else text[:MAX_REMEMBERED]


def _answer(reply: Reply, trajectory_id: str, approval_id: str | None, *, replayed: bool = False) -> Run:
    answered = reply.content or reply.structured is not None or reply.status == "ran"
    return Run(
        status="failed" if reply.status == "unsent" else reply.status,
        trajectory_id=trajectory_id,
        result=reply.result if answered else None,
        next=None,
        message=why_not_done(reply, replayed=replayed),
        approval_id=approval_id,
        replayed=replayed,
        content=reply.content,
        is_error=reply.status != "ran",
    )
