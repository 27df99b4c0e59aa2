"""Opens a hand-off, takes its turns, and itself asks those delegates that have an address."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from rsta.config.file import ConfigFile
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, ForbiddenError, RequestError
from rsta.core.hand_offs import Handed, HandOffTurn
from rsta.core.redaction import Masks
from rsta.core.requests import HandOffRequest
from rsta.core.slates import HandOff
from rsta.core.telemetry.spans import stage
from rsta.core.values import Json, JsonObject, compact, digest, shorten
from rsta.gateway.delegation.protocols import Progress, fault_in, progress
from rsta.gateway.delegation.team import Team
from rsta.sources.upstreams.agents import AgentError, send
from rsta.store.hand_offs import change_hand_off, open_hand_off
from rsta.store.log import Log

_ASKED = {
    "answer": "Do this step, and reply with its result.",
    "propose": "Reply with what you propose for this step. Change nothing.",
    "review": 'Check the answer. Reply with {"accepts": true} or {"accepts": false, "reason": "..."}.',
    "vote": 'Reply with {"vote": "AUTHOR"} for the best of the answers, or with {"answer": ...} if you have a better.',
}
_NEXT = {
    "open": "Pass each brief in `waiting_for` on, and send the reply here with `hand_off_id` and `by`.",
    "done": "Report the answer in `observed`, unless the delegate has reported or run its calls here.",
    "agreed": "Nothing has been changed yet. If the step is a write, make it now as the answer says.",
    "rejected": "They did not agree on an answer. Ask for a new slate.",
    "unreachable": "A delegate did not answer, which is no verdict on the step. Look before a retry.",
    "garbled": "A delegate's reply made no sense, which is no verdict on the step. Look before a retry.",
}
_MOST_CALLS = 500


class Handing:
    """Carries out `hand_off`: opens one, or takes the next turn in it."""

    def __init__(self, file: ConfigFile, log: Log, team: Team, clock: Callable[[], float]) -> None:
        self._file, self._log, self._team, self._clock = file, log, team, clock

    def answer(self, request: HandOffRequest, caller: Caller) -> HandOff:
        masks = self._file.redactor.masks()
        with stage("hand_off") as span:
            if request.intervention_id:
                handed, moved = self._open(request, caller, masks)
            else:
                handed, moved = self._go_on(request, caller, masks)
            handed = self._ask_those_with_an_address(handed, masks) if moved else handed
            facts = {"trajectory.id": handed.trajectory_id, "delegate": handed.delegate.id, "status": handed.status}
            span.set_attributes({f"rsta.{name}": value for name, value in facts.items()})
        return self._public(handed, masks)

    def note_calls(self, inside: Handed, keys: Iterable[str]) -> None:
        """So that attribution can name the agent."""

        def with_calls(handed: Handed) -> Handed:
            return replace(handed, made=list(dict.fromkeys([*handed.made, *keys]))[-_MOST_CALLS:])

        change_hand_off(self._log.database, inside, with_calls, flush=False)

    def _open(self, request: HandOffRequest, caller: Caller, masks: Masks) -> tuple[Handed, bool]:
        """The same step again gives the same hand-off."""
        team, members, now = self._team, self._team.roster.current(), self._clock()
        step_id = request.intervention_id or ""
        inside, owner = team.enter(request.hand_off_id, caller) if request.hand_off_id else (None, caller)
        trajectory_id, step = self._log.intervention(step_id, owner.id)
        if inside is None and step.hand_off_id:
            inside, owner = team.enter(step.hand_off_id, caller)
        if step.delegate is None or step.mode == "escalate":
            raise RequestError("That step has no delegate to hand it to. Do it yourself, as its `mode` says.")
        if inside and inside.trajectory_id != trajectory_id:
            raise RequestError("That step is from another trajectory. Ask for a slate with this `hand_off_id`.")
        delegate = team.best_by(request.protocol, step, inside) if request.protocol else step.delegate
        tool, team_of = step.tool or step.object or "", delegate.members
        objections = [*(team.objection_to(n, inside) for n in team_of), inside and team.bar(inside, tool, step.effect)]
        if objection := next(filter(None, objections), None):
            raise ForbiddenError(f"{objection}. Do the step yourself, or give up with `failure`.")
        if request.parameters and any(rule.covers(tool, step.object) for rule in self._file.config.rules):
            raise RequestError(f"Rules apply to {tool}. Send the whole call in `proposed`, and hand off that step.")
        handed = Handed(
            f"h_{digest(step_id)[:20]}",
            trajectory_id,
            step_id.rpartition(".")[0],
            delegate,
            tool,
            step.parameters | masks.hide(request.parameters),
            created_at=now,
            until=now + max(members[name].timeout for name in team_of),
            owner_id=owner.id,
            opener_id=caller.id,
            verified=owner.verified(self._log.trajectory(trajectory_id, owner.id).state.principal),
            chain=[*inside.chain, inside.delegate.id] if inside else [],
            parent_id=inside.id if inside else None,
            note=masks.hide(request.note),
        )
        handed = replace(handed, verified=handed.verified and masks.hide_principal(handed.verified))
        if earlier := open_hand_off(
            self._log.database, handed, {name: members[name].capacity for name in team_of}, now
        ):
            return earlier, False
        team.record.changed()
        return handed, True

    def _go_on(self, request: HandOffRequest, caller: Caller, masks: Masks) -> tuple[Handed, bool]:
        handed = self._team.find(request.hand_off_id or "", caller)
        awaited, own = progress(handed.delegate, handed.turns).awaited, self._team.member_of(handed, caller)
        by = request.by or own or (awaited[0] if len(awaited) == 1 else "" if awaited else handed.turns[-1].by)
        if (turn := _turn_of(request, by)) is None:
            return handed, False
        if not by:
            raise RequestError(f"Say with `by` whose turn this is: {', '.join(awaited)}.")
        member = self._team.roster.current().get(by)
        speaks_itself = member is not None and bool(member.caller or member.url) and not request.failure
        if by != own and (speaks_itself or caller.id not in (handed.owner_id, handed.opener_id)):
            raise ForbiddenError(f"Only {shorten(by, 60)} can take that turn. Wait for it, or report a `failure`.")
        return self._take(handed, replace(turn, value=masks.hide(turn.value))), True

    def _take(self, handed: Handed, turn: HandOffTurn) -> Handed:
        handed = change_hand_off(self._log.database, handed, partial(_with_turn, turn, self._clock()))
        self._team.record.changed()
        return handed

    def _ask_those_with_an_address(self, handed: Handed, masks: Masks) -> Handed:
        members = self._team.roster.current()
        while handed.status_at(self._clock()) == "open":
            now = progress(handed.delegate, handed.turns)
            if (name := next((one for one in now.awaited if one in members and members[one].url), None)) is None:
                break
            member, brief = members[name], masks.restore(self._brief(handed, now, name))
            text = f"{member.prompt}\n{brief['asked']}\n{compact(brief)}".strip()
            try:
                # The deadline is left a margin, so that the failure is still taken as a turn.
                patience = 0.9 * min(member.timeout, handed.until - self._clock())
                turn = _heard(name, now.role, masks.hide(send(member.url or "", member.headers, text, brief, patience)))
                turn = HandOffTurn(name, "garbled", fault) if (fault := fault_in(turn, now, handed.turns)) else turn
            except AgentError as error:
                turn = HandOffTurn(name, error.failure, f"The delegate {name} {error}.")
            try:
                handed = self._take(handed, turn)
            except RequestError:  # it has moved on meanwhile
                return self._team.find(handed.id, Caller(handed.owner_id))
        return handed

    def _brief(self, handed: Handed, now: Progress, name: str) -> JsonObject:
        member, state = (
            self._file.config.delegates.get(name),
            self._log.trajectory(handed.trajectory_id, handed.owner_id),
        )
        role = "propose" if now.role == "answer" and handed.delegate.partners else now.role
        brief = {"role": role, "asked": _ASKED[role], "hand_off_id": handed.id, "object": handed.tool}
        rest = {"task": state.task[:4_000], "note": handed.note, "answers": now.answers, "objection": now.objection}
        rest |= {"prompt": member.prompt, "settings": member.settings} if member else {}
        return brief | {"parameters": handed.parameters} | {key: value for key, value in rest.items() if value}

    def _public(self, handed: Handed, masks: Masks) -> HandOff:
        now, status = progress(handed.delegate, handed.turns), handed.status_at(self._clock())
        cause = handed.turns[-1].value if handed.turns and handed.turns[-1].kind == status else now.objection
        advice = _NEXT["agreed" if status == "done" and handed.delegate.partners else status]
        return HandOff(
            hand_off_id=handed.id,
            trajectory_id=handed.trajectory_id,
            status=status,
            delegate=handed.delegate,
            object=handed.tool,
            parameters=masks.restore(handed.parameters),
            message=f"{advice} Reason given: {cause}" if cause else advice,
            answer=masks.restore(now.answers.get(now.winner or "")),
            waiting_for={n: masks.restore(self._brief(handed, now, n)) for n in now.awaited if status == "open"},
        )


def _turn_of(request: HandOffRequest, by: str) -> HandOffTurn | None:
    if request.failure:
        return HandOffTurn(by, request.failure, request.reason)
    if request.accepts is not None:
        return HandOffTurn(by, "accept" if request.accepts else "object", request.reason)
    if request.vote:
        return HandOffTurn(by, "vote", request.vote)
    return None if request.answer is None else HandOffTurn(by, "answer", request.answer)


def _heard(name: str, role: str, reply: Json) -> HandOffTurn:
    fields = reply if isinstance(reply, dict) else {}
    if role == "review" and isinstance(fields.get("accepts"), bool):
        return HandOffTurn(
            name, "accept" if fields["accepts"] else "object", shorten(str(fields.get("reason", "")), 2_000)
        )
    if role == "vote" and isinstance(fields.get("vote"), str):
        return HandOffTurn(name, "vote", fields["vote"])
    if role == "answer" or (role == "vote" and fields.get("answer") is not None):
        return HandOffTurn(name, "answer", reply if role == "answer" else fields["answer"])
    return HandOffTurn(name, "garbled", f"The reply of {name} was no {role}.")


def _with_turn(turn: HandOffTurn, now: float, handed: Handed) -> Handed:
    status, before = handed.status_at(now), progress(handed.delegate, handed.turns)
    fault = fault_in(turn, before, handed.turns) if status == "open" else f"The hand-off has ended as {status}."
    if fault and turn in handed.turns:  # a retry
        return handed
    if fault:
        raise (RequestError if status == "open" else ConflictError)(fault)
    status = progress(handed.delegate, turns := [*handed.turns, turn]).status
    return replace(handed, turns=turns, status=status, until=handed.until if status == "open" else now)
