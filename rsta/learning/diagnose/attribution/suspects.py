"""Weighs the writes of a failed trajectory: which is likeliest to be the first that was wrong?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rsta.config.second_look import SecondLookSettings
from rsta.core.inventory import Candidate, Doubt
from rsta.core.slates import Call
from rsta.core.tools import Tool
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.logged_tools import LoggedTools
from rsta.oversight.hazards import DOUBTS
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.model import second_look
from rsta.oversight.second_look.writes import Action, WriteCall
from rsta.rankers.learned.harm import CheckState
from rsta.rankers.serving import serving_harm
from rsta.store.log import Log

_LEAST_HARM, _LEAST_DOUBT = 0.1, SecondLookSettings().threshold
_CLEAR_DOUBT = 0.7
"""Most failed runs go wrong at their first write, often in a way that no check sees. A later one needs this much."""
_MOST_WRITES = 50


@dataclass(frozen=True)
class Suspect:
    """A write, and what the second look and the risks have against it."""

    at: int
    """Its place among the trajectory's steps."""
    doubt: Doubt | None
    harm: float
    """Its chance of harm by a declared or a learned risk."""
    check: Call | None = None
    """The read that, as outcomes have shown, reveals that harm."""
    check_state: CheckState = "not run"

    @property
    def mistake(self) -> float:
        return self.doubt.chance if self.doubt else 0.0

    @property
    def is_risky(self) -> bool:
        return self.harm >= _LEAST_HARM

    @property
    def is_doubted(self) -> bool:
        return self.mistake > _LEAST_DOUBT


class Suspects:
    """Judges logged writes by today's models, so that a lesson also explains the failures that taught it."""

    def __init__(self, log: Log, model: Path | None = None) -> None:
        """`model` stands in for the bundled second look."""
        self._tools, self._harm, self._model = LoggedTools(log), serving_harm(log), model

    def likeliest(self, moves: Sequence[TakenStep]) -> Suspect | None:
        """The first write that a risk or a clear doubt speaks against, else the very first. None without a write."""
        sent = [at for at, move in enumerate(moves) if _was_sent(move)][:_MOST_WRITES]
        # A write that failed has changed nothing, so it is a suspect only if none has worked.
        sent = [at for at in sent if moves[at].worked] or sent
        first = None
        for suspect in filter(None, (self._suspect(at, moves[at]) for at in sent)):
            if suspect.is_risky or (suspect.mistake >= _CLEAR_DOUBT if first else suspect.is_doubted):
                return suspect
            first = first or suspect
        return first

    def _suspect(self, at: int, move: TakenStep) -> Suspect | None:
        step, name = move.step, move.step.tool or move.step.object or ""
        find = self._tools.of(move.decision.catalog_hash).tool if move.decision else lambda _: None
        write = WriteCall(find(name) or Tool(name, "", step.effect or "write", {}), step.parameters)
        if write.only_reads or write.is_trial:
            return None
        vouched = step.parameters.keys() if step.item or step.kind == "item" else ()
        conversation = Conversation(move.state, find)
        doubt = second_look(self._model).doubt(write, conversation, vouched)
        if doubt and doubt.mistake == "repeated" and not _doubles(write, conversation):
            doubt = None
        suspect = Suspect(at, doubt, _declared_harm(step))
        if learned := self._harm.assess(step, move.state):
            harm = max(suspect.harm, learned.probability)
            return replace(suspect, harm=harm, check=learned.check, check_state=learned.check_state)
        return None if write.action == Action.LOOK and not (suspect.is_risky or suspect.is_doubted) else suspect


def _doubles(write: WriteCall, conversation: Conversation) -> bool:
    """Whether a repeat does harm of its own. One that deletes again, or follows only failures, does not."""
    has_worked = any(call.step.object == write.tool.name for call in conversation.writes)
    return has_worked and write.action not in (Action.REMOVE, Action.CHANGE, Action.MOVE)


def _was_sent(move: TakenStep) -> bool:
    """A write counts even if the upstream refused it, but not if the gateway stopped it."""
    is_write = move.step.mode == "act" and move.step.effect != "read"
    return is_write and move.mishap is not None and not (move.call and move.call.status in ("held", "refused"))


def _declared_harm(step: Candidate) -> float:
    return max(
        (hazard.probability for hazard in step.hazards if hazard.loss and hazard.name not in DOUBTS), default=0.0
    )
