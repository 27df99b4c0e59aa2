"""Finds the decisive moment of a logged trajectory. Nothing can be played out there, so each way rests on a witness."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast, get_args

from rsta.core.approvals import call_key
from rsta.core.errors import RequestError, did_you_mean
from rsta.core.inventory import Candidate
from rsta.core.slates import CALLING_MODES, Call, Mode
from rsta.core.values import same_value, shorten
from rsta.learning.diagnose.attribution.suspects import Suspect, Suspects
from rsta.learning.diagnose.attribution.verdicts import Fork, text_of
from rsta.learning.ingest.importing.recorded import was_added
from rsta.learning.ingest.outcomes.fields import Field, loosely
from rsta.learning.train.labels import TakenStep, moves_of
from rsta.store.decisions import LoggedDecision
from rsta.store.endings import Ending
from rsta.store.hand_offs import hand_offs_of
from rsta.store.history import Recorded
from rsta.store.log import Log

_SURE = 0.7
"""Advice with less confidence than this is advice that an agent may rightly pass over."""


@dataclass(frozen=True)
class Label:
    """The operator's word on which step went wrong, and what would have been better.

    `by` is a field and a value that only the harmful call holds.
    """

    step: int | None = None
    better: str | None = None
    by: tuple[str, str] | None = None


class Story:
    """A logged trajectory, searched in several ways for the moment that decided it."""

    def __init__(self, record: Recorded, ending: Ending | None, k: int | None, log: Log) -> None:
        """`k` is how many steps the agent inspects; by default all that it was shown."""
        self._content = log.content
        self._hand_offs = hand_offs_of(log.database, record.heading.id)
        self._record, self._ending, self._k = record, ending, k
        self._taken = ending.taken if ending else frozenset()
        self.moves = sorted(moves_of(record, self._taken), key=lambda move: move.state.now)
        last = record.decisions[-1] if record.decisions else None
        self.stopped_at = last if last and not any(move.decision is last for move in self.moves) else None
        """The slate after which the agent did nothing more."""
        self.steps = [
            text_of(move.step) + (f", which {fate}" if (fate := fate_of(move)) else "") for move in self.moves
        ]
        self.steps += ["stop"] if self.stopped_at else []

    def by_label(self, label: Label) -> Fork | None:
        at = label.step - 1 if label.step else self._holder(*label.by) if label.by else None
        if at is None:
            return None
        if at >= len(self.steps):
            raise RequestError(f"The trajectory has {len(self.steps)} known steps, so there is no step {at + 1}.")
        fork = replace(self._fork(at), why="The operator names this step.")
        if label.better:
            position = self.moves[at].position if at < len(self.moves) else None
            return replace(fork, wanted=_named(label.better, fork, position, self._tools(fork.slate_id)))
        if at < len(self.moves) and _failed(self.moves[at]):
            return replace(fork, fault="execution", why="The operator names this step, and the call failed.")
        return replace(fork, wanted=self._guard(at) if at < len(self.moves) else None)

    def by_rules(self) -> Fork | None:
        """The first call that was made against a rule."""
        for at, move in enumerate(self.moves):
            if (move.violation and not _was_held(move)) or (move.call and move.call.shadowed):
                rules = ", ".join(move.step.requires)
                why = f"The rule {rules} was not met." if rules else "That call was not allowed."
                return replace(self._fork(at), wanted=self._guard(at), why=why, unauthorised=True)
        return None

    def by_mishap(self) -> Fork | None:
        """A call other than the step that the agent chose, or a failed one that nothing made up for."""
        for at, move in enumerate(self.moves):
            if (chosen := self._chosen(move)) and not _is_call_of(chosen, move.step):
                why = f"What was carried out was {text_of(move.step)}."
                return replace(self._fork(at), taken=chosen, fault="orchestration", why=why)
            later = (other for other in self.moves[at + 1 :] if other.worked)
            if not (fate := fate_of(move)) or any(o.step.object == move.step.object or _writes(o) for o in later):
                continue
            fork = replace(self._fork(at), why=f"The call {fate}, and nothing made up for it.")
            if _was_held(move):
                guard = self._guard(at)
                # Sending the call is how a person gets asked, so the agent skipped nothing unless it was a check.
                return replace(fork, wanted=guard if guard and guard.mode in CALLING_MODES else None)
            # An error for arguments that the service never offered is the agent's own doing.
            offered = move.position is not None and not was_added(move.step)
            if fork.ranked and not offered:
                return replace(fork, wanted=self._sure_lead(at), why=f"{fork.why} No slate had offered it.")
            return replace(fork, fault="execution") if _failed(move) else fork
        return None

    def by_hand_off(self) -> Fork | None:
        """One that came to nothing, and that nothing made up for."""
        for handed in self._hand_offs:
            later = [move for move in self.moves if move.state.now >= handed.created_at]
            redone = any(
                o.status == "done" and o.tool == handed.tool and o.until > handed.until for o in self._hand_offs
            )
            if handed.status == "done" or redone or any(m.worked and m.step.object == handed.tool for m in later):
                continue
            failed = [turn.by for turn in handed.turns if turn.kind == handed.status]
            fate = "never ended" if handed.status == "open" else f"ended as {handed.status}"
            return Fork(
                step=max(1, len(self.moves) - len(later) + (not handed.made)),
                ranked=None,
                k=None,
                taken=Candidate("act", handed.tool, handed.parameters),
                fault="orchestration",
                why=f"The hand-off {fate}, and nothing made up for it.",
                slate_id=handed.slate_id,
                agent=", ".join(failed or handed.delegate.members),
            )
        return None

    def _agent(self, move: TakenStep) -> str | None:
        """The innermost who made the call, or who had its step."""
        step, slate_id = move.step, move.decision.slate_id if move.decision else None
        tool = step.tool or step.object or ""
        made = [one for one in self._hand_offs if call_key(tool, step.parameters) in one.made]
        had = [one for one in self._hand_offs if (one.slate_id, one.tool, one.status) == (slate_id, tool, "done")]
        return ", ".join((made or had)[-1].delegate.members) if made or had else None

    def by_model(self, suspects: Suspects) -> tuple[Fork | None, bool]:
        """The write that is likeliest to be the first wrong one, and whether anything speaks against it."""
        if (suspect := suspects.likeliest(self.moves, self._record.events)) is None:
            return None, False
        at, doubt = suspect.at, suspect.doubt
        fork = replace(self._fork(at), by_order=True)
        if suspect.is_risky and not (suspect.is_doubted and suspect.mistake > suspect.harm):
            return self._harmful(suspect, fork), True
        if doubt and suspect.is_doubted:
            guard = self._guard(at)
            if guard and guard.confidence is not None and guard.confidence < _SURE:
                guard = None
            why = f"{doubt.reason}: a {doubt.chance:.0%} chance of a mistake."
            if not self.moves[at].step.proposed:
                why += " Sent as `proposed`, it would have been questioned."
            return replace(fork, wanted=guard or self._sure_lead(at), why=why, mistake=doubt.mistake), True
        if suspect.objection:
            return replace(fork, why=f'The principal then said "{shorten(suspect.objection, 80)}".'), True
        if not self.moves[at].worked:
            return replace(fork, why="The call failed, and the agent went on from there."), False
        # A stop, or a look that stands beside every such write, says nothing against this one.
        if (lead := self._sure_lead(at)) and lead.object and lead.serves is None:
            return replace(fork, wanted=lead, why="The ranking was sure of another step."), True
        return replace(fork, why="Little speaks against any write, so this is a guess."), False

    def _harmful(self, suspect: Suspect, fork: Fork) -> Fork:
        why = f"It had a {suspect.harm:.0%} chance of harm."
        if (check := suspect.check) and suspect.check_state == "not run":
            listed = (step for step in fork.ranked or () if step.mode in CALLING_MODES and _is_check(step, check))
            wanted = next(listed, None) or Candidate("verify", check.object, check.parameters, effect="read")
            return replace(fork, wanted=wanted, why=f"{why} Outcomes show that {check.object} reveals it.")
        if check and suspect.check_state == "failed":
            return replace(fork, why=f"{why} {check.object} had not passed.", wanted=self._sure_lead(suspect.at))
        return replace(fork, wanted=self._guard(suspect.at), why=why)

    def _sure_lead(self, at: int) -> Candidate | None:
        """The slate's first step, if the agent was told that it was sure, and it was not this tool's."""
        move = self.moves[at]
        lead = move.ranking.inventory[move.ranking.order[0]] if move.ranking.order else None
        return lead if lead and (lead.confidence or 0.0) >= _SURE and lead.object != move.step.object else None

    def _fork(self, at: int) -> Fork:
        move = self.moves[at] if at < len(self.moves) else None
        decision: LoggedDecision | None = move.decision if move else self.stopped_at
        shown = len(decision.propensities) if decision else 0
        terms = self._ending.terms if self._ending else {}
        return Fork(
            step=at + 1,
            ranked=[decision.ranking.inventory[position] for position in decision.ranking.order] if decision else None,
            k=min(self._k or shown, shown) or (self._k if decision else None),
            taken=move.step if move else None,
            slate_id=decision.slate_id if decision else None,
            served_the_service=terms.get("service_gain", 0) > 0,
            hand_overs=sum(one.step.mode == "escalate" for one in self.moves),
            agent=self._agent(move) if move else None,
            held=bool(move and _was_held(move)),
        )

    def _tools(self, slate_id: str | None) -> list[str]:
        hashes = [decision.catalog_hash for decision in self._record.decisions if decision.slate_id == slate_id]
        return [tool["definition"]["name"] for hash in hashes for tool in json.loads(self._content(hash))["tools"]]

    def _guard(self, at: int) -> Candidate | None:
        """The best placed oversight of this call. A mere request for consent stands beside any write, so is none."""
        move = self.moves[at]
        steps = (move.ranking.inventory[position] for position in move.ranking.order)
        serving = (step for step in steps if step.serves is not None and step.serves == move.position)
        return next((step for step in serving if step.mode != "ask" or step.requires or step.detects), None)

    def _chosen(self, move: TakenStep) -> Candidate | None:
        """The call that the agent says it chose from the slate before this one."""
        if move.decision is None or move.step.mode not in CALLING_MODES:
            return None
        shown = enumerate(move.ranking.order[: len(move.decision.propensities)], 1)
        chosen = [move.ranking.inventory[at] for n, at in shown if f"{move.decision.slate_id}.{n}" in self._taken]
        return chosen[0] if len(chosen) == 1 and chosen[0].mode in CALLING_MODES else None

    def _holder(self, name: str, value: str) -> int | None:
        field = Field(name)
        holders = (
            at
            for at, move in enumerate(self.moves)
            if _writes(move) and move.made
            if loosely(value) in map(loosely, field.values(move.made.parameters, move.made.result))
        )
        return next(holders, None)


def _writes(move: TakenStep) -> bool:
    return move.step.mode == "act" and move.step.effect != "read" and move.mishap is False


def _was_held(move: TakenStep) -> bool:
    """The gateway stopped it to wait for a person or a check, whatever they then said."""
    if move.call:
        return move.call.status == "held"
    return bool(move.made and move.made.failed and move.step.requires and not move.step.ruled_out)


def _is_check(step: Candidate, check: Call) -> bool:
    given = step.parameters
    return step.object == check.object and all(same_value(given.get(n), value) for n, value in check.parameters.items())


def _failed(move: TakenStep) -> bool:
    if move.call:
        return move.call.status in ("failed", "unknown", "unsent")
    return bool(move.made and move.made.failed and not move.step.ruled_out)


def fate_of(move: TakenStep) -> str:
    """Of a call that did not simply run."""
    status = move.call.status if move.call else ""
    return "failed" if _failed(move) else f"was {status}" if status in ("held", "refused") else ""


def _is_call_of(chosen: Candidate, made: Candidate) -> bool:
    """The agent may fill in more, and mend arguments of a step that it names."""
    if (chosen.tool or chosen.object) not in (made.tool, made.object):
        return False
    return all(same_value(made.parameters.get(name, value), value) for name, value in chosen.parameters.items())


def _named(better: str, fork: Fork, position: int | None, tools: Sequence[str]) -> Candidate:
    """From words such as `verify check_fit`, `check_fit` or `ask`. Of several such steps, one about the call made."""
    first, _, rest = better.strip().partition(" ")
    mode, name = (
        (cast(Mode, first.lower()), rest.strip()) if first.lower() in get_args(Mode) else (None, better.strip())
    )

    def fits(step: Candidate) -> bool:
        names: Sequence[str | None] = (step.object, step.tool, (step.object or "").partition(".")[2])
        return (
            step.mode in ([mode] if mode else CALLING_MODES) and (not name or name in names) and step is not fork.taken
        )

    def nearness(step: Candidate) -> tuple[bool, int]:
        given = fork.taken.parameters.values() if fork.taken else ()
        return position is not None and step.serves == position, sum(v in given for v in step.parameters.values())

    fitting = list(filter(fits, fork.ranked or ()))
    if not name and fork.taken and mode != "act":
        fitting = [step for step in fitting if step.object in (None, fork.taken.object) or nearness(step)[0]]
    known = [*tools, *(tool.partition(".")[2] for tool in tools), *(step.object for step in fork.ranked or ())]
    if name and tools and name not in known:
        raise RequestError(f"The better step names {name}, which is no tool of the service.{did_you_mean(name, tools)}")
    return max(fitting, key=nearness, default=None) or Candidate(mode or "act", name or None)
