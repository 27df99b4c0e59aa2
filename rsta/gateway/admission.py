"""Decides whether a call goes out. One transaction holds the rules, the approvals it uses and the totals it adds to."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.witnessed import witnessed_state
from rsta.config.rules import Rule
from rsta.config.schema import Config
from rsta.core.approvals import Approval, call_key
from rsta.core.calls import COUNTED, CallAudit, CallStatus
from rsta.core.errors import NotFoundError
from rsta.core.grants import Grant
from rsta.core.ledger import Ledger
from rsta.core.redaction import Redactor
from rsta.core.requests import RunRequest
from rsta.core.slates import Call
from rsta.core.state import State, Step, Trajectory
from rsta.core.tools import Tool
from rsta.core.values import canonical, digest
from rsta.gateway.arguments import defaults_note
from rsta.gateway.context_loader import in_force
from rsta.gateway.requests import approve_by_grants, requests_for, take_relayed_yes
from rsta.gateway.rulings import CallUnderReview, Ruling
from rsta.gateway.targets import InvalidCallError
from rsta.oversight.totals import tallies
from rsta.store.approvals import find_request, holder_of, lapse, unused_requests, use
from rsta.store.calls import add_call, call_by_key, calls_of, calls_since
from rsta.store.grants import grants_in_force
from rsta.store.tallies import add_tallies, counted_until, total
from rsta.store.transactions import Transaction

REPLICA_LAG = 10.0
"""Seconds by which one replica may put an edit of rsta.yaml in force later than another."""


@dataclass(frozen=True)
class Admission:
    """What the gate decided of a call."""

    call_id: int
    key: str
    """The `call_key` of the call as the log has it."""
    goes_out: bool = False
    earlier: bool = False
    """The request repeats the call of this id."""
    ruling: Ruling = field(default_factory=Ruling)
    requests: list[Approval] = field(default_factory=list)


class Gate:
    """Puts a call to the rules, opens or uses its approvals, and logs it.

    For one call, within a transaction that no other writer shares.
    """

    def __init__(
        self,
        connection: Transaction,
        config: Config,
        trajectory: Trajectory,
        under_review: CallUnderReview,
        redactor: Redactor,
    ) -> None:
        self._connection, self._config, self._trajectory = connection, config, trajectory
        self._under_review = under_review
        self._state = trajectory.state
        self._holder = holder_of(trajectory.caller_id, self._state.principal)
        # The rules judge the call as it is; the log has it masked.
        self._masks = redactor.masks()
        self._call = Call(object=under_review.tool.name, parameters=self._masks.hide(under_review.arguments))
        self._key = call_key(self._call.object, self._call.parameters)

    def admit(self, request: RunRequest, audit: CallAudit, timeout: float) -> Admission:
        connection, under_review, now = self._connection, self._under_review, self._state.now
        idempotency = request.idempotency_key and digest(canonical([self._holder, request.idempotency_key]))
        if (earlier := self._earlier(idempotency, request.approval_id)) is not None:
            return Admission(earlier, self._key, earlier=True)
        ruling, known = (
            self._ruling()
            if under_review.rules or request.approval_id
            else (under_review.rule(self._state, Ledger()), [])
        )
        requests = []
        if ruling.verdict == "held" and not self._config.shadow:
            requests = self._requests(ruling)
            if take_relayed_yes(connection, requests, self._trajectory, request, known):
                ruling, known = self._ruling()
                requests = self._requests(ruling)
        goes_out = ruling.verdict == "clear" or self._config.shadow
        status: CallStatus = "running" if goes_out else "refused" if ruling.refusal else "held"
        reasons = " ".join([ruling.refusal] if ruling.refusal else (one.reason for one in ruling.unmet))
        seen = replace(audit, signals=under_review.signals, rules=ruling.rules, message=reasons, notes=ruling.notes)
        id = add_call(
            connection,
            self._trajectory.id,
            self._call,
            seen,
            self._masks,
            effect=under_review.tool.effect,
            status=status,
            verdict=ruling.verdict,
            times=(now, now + timeout if goes_out else now),
            idempotency=idempotency if goes_out else None,
        )
        if goes_out:
            # Also those that no rule asked for this time: they were for this call, and it has now had its turn.
            requests = [one for one in known if one.status == "approved"]
            pending = [one for one in known if one.status == "pending"]
            if ruling.verdict == "clear":
                requests += approve_by_grants(connection, self._call, ruling.grants, self._trajectory, pending)
            use(connection, requests, id)
            lapse(connection, pending, now)
            totals, principal = self._config.totals.values(), audit.counted_for
            add_tallies(
                connection,
                id,
                tallies(totals, under_review.tool, under_review.arguments, principal, under_review.rules),
                now,
            )
        return Admission(id, self._key, goes_out, ruling=ruling, requests=requests)

    def _requests(self, ruling: Ruling) -> list[Approval]:
        tool, settings = self._under_review.tool, self._config.approvals
        note = self._masks.hide(defaults_note(tool, self._call.parameters))
        return requests_for(self._connection, self._call, ruling.unmet, self._trajectory, settings, note)

    def _earlier(self, idempotency: str | None, approval_id: str | None) -> int | None:
        if idempotency and (call := call_by_key(self._connection, idempotency, self._state.now)):
            if call_key(call.object, call.parameters) != self._key:
                raise InvalidCallError(
                    "This `idempotency_key` belongs to a different call, which may have run. "
                    "Use a new one only if this is meant as a further call."
                )
            return call.id
        # An id that is not for this caller and call counts for nothing, and the call is judged without it.
        with suppress(NotFoundError):
            if approval_id and (found := find_request(self._connection, approval_id, self._state.now)):
                ours = holder_of(found.caller_id, {"id": found.principal_id}) == self._holder
                return found.call_id if ours and call_key(found.object, found.parameters) == self._key else None
        return None

    def _ruling(self) -> tuple[Ruling, list[Approval]]:
        connection, state = self._connection, self._state
        known = in_force(unused_requests(connection, self._holder, state.now, key=self._key), state, self._config)
        known = [one.model_copy(update={"parameters": self._under_review.arguments}) for one in known]
        witnessed = State((), now=state.now)
        if any(map(_reads_steps, self._under_review.rules)):
            witnessed = witnessed_state(calls_of(connection, self._trajectory.id, state.now), state.now)
            witnessed = replace(witnessed, events=tuple(self._restored(step) for _, step in witnessed.steps))
        grants, totals = cache(self._grants), partial(total, connection, witnessed_only=True)
        ledger = Ledger(witnessed, approvals=known, grants_for=lambda *_: grants(), total=totals)
        return self._under_review.rule(state, ledger), known

    def _grants(self) -> list[Grant]:
        """Those with room for the call. Like a request, a grant knows a call as the log has it."""
        held = grants_in_force(self._connection, self._holder, self._trajectory.id, self._state.now)
        return [grant for grant in held if grant.covers(self._call.object, self._call.parameters)]

    def _restored(self, step: Step) -> Step:
        """So that a check of a redacted value counts for a call with the same one."""
        parameters, result = self._masks.restore(step.parameters), self._masks.restore(step.result)
        return step if parameters is step.parameters else replace(step, parameters=parameters, result=result)


def _reads_steps(rule: Rule) -> bool:
    """Loading a long trajectory is most of what a call costs, and a plain condition on arguments can do without."""
    plain = rule.require in ("approval", "confirm", "wait", "forbid", "discourage")
    named = {reference[0] for expression in rule.expressions for reference in expression.references}
    return not (plain and named <= {"args", "item", "object", "principal", "signals", "totals", "now"})


def count_the_past(connection: Transaction, config: Config, action_space: ActionSpace, now: float) -> None:
    """A total that is new or changed starts from the calls already in its window, not from 0."""
    for one in config.totals.values():
        since = max(now - one.within, counted_until(connection, one.definition) - 2 * REPLICA_LAG)
        for call, audit in calls_since(connection, since, now):
            if call.status in COUNTED and one.covers(call.object):
                tool = action_space.tool(call.object) or Tool(call.object, "", "write", {})
                amounts = tallies([one], tool, call.parameters, audit.counted_for, config.rules)
                add_tallies(connection, call.id, amounts, call.created_at)
