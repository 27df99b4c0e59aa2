"""Weighs the writes of a failed trajectory: which is likeliest to be the first that was wrong?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rsta.config.second_look import SecondLookSettings
from rsta.core.inventory import Candidate, Doubt
from rsta.core.slates import Call
from rsta.core.state import Event, Utterance
from rsta.core.tools import Tool
from rsta.learning.diagnose.attribution.hindsight import Attempt, complaint, does_harm_twice, first_wrong
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.logged_tools import LoggedTools
from rsta.oversight.hazards import DOUBTS
from rsta.oversight.second_look.conversation import Conversation, MadeCall
from rsta.oversight.second_look.model import second_look
from rsta.oversight.second_look.writes import Action, WriteCall
from rsta.rankers.learned.harm import CheckState
from rsta.rankers.serving import serving_harm
from rsta.store.log import Log

_LEAST_HARM, _LEAST_DOUBT = 0.1, SecondLookSettings().threshold
_CLEAR_COMPLAINT = 0.5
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
    objection: str = ""
    """The principal's next words, if they object to it."""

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

    def likeliest(self, moves: Sequence[TakenStep], events: Sequence[Event]) -> Suspect | None:
        """The first write that a risk speaks against, else the likeliest to be the first wrong one. None without one.

        `events` are all of the trajectory's.
        """
        sent = [at for at, move in enumerate(moves) if _was_sent(move)][:_MOST_WRITES]
        found = list(filter(None, (self._suspect(at, moves[at], events) for at in sent)))
        # A write that failed has done no harm, so its risk counts only if none has worked.
        harmful = [pair for pair in found if pair[1].worked] or found
        if risky := next((suspect for suspect, _ in harmful if suspect.is_risky), None):
            return risky
        chances = first_wrong([attempt for _, attempt in found], second_look(self._model).reader)
        return found[chances.index(max(chances))][0] if found else None

    def _suspect(self, at: int, move: TakenStep, events: Sequence[Event]) -> tuple[Suspect, Attempt] | None:
        step, name = move.step, move.step.tool or move.step.object or ""
        find = self._tools.of(move.decision.catalog_hash).tool if move.decision else lambda _: None
        write = WriteCall(find(name) or Tool(name, "", step.effect or "write", {}), step.parameters)
        if write.only_reads or write.is_trial:
            return None
        vouched = step.parameters.keys() if step.item or step.kind == "item" else ()
        conversation, model = Conversation(move.state, find), second_look(self._model)
        doubt = model.doubt(write, conversation, vouched)
        has_worked = any(call.step.object == name for call in conversation.writes)
        if doubt and doubt.mistake == "repeated" and not (has_worked and does_harm_twice(write)):
            doubt = None
        worked = move.worked and not (move.made and MadeCall(at, move.made, write).failed)
        attempt = Attempt(write, conversation, doubt, worked, _next_words(move, events))
        objection = attempt.answer if complaint(attempt, model.reader) > _CLEAR_COMPLAINT else ""
        suspect = Suspect(at, doubt, _declared_harm(step), objection=objection)
        if learned := self._harm.assess(step, move.state):
            harm = max(suspect.harm, learned.probability)
            suspect = replace(suspect, harm=harm, check=learned.check, check_state=learned.check_state)
        only_looks = write.action == Action.LOOK and not (suspect.is_risky or suspect.is_doubted)
        return None if only_looks else (suspect, attempt)


def _next_words(move: TakenStep, events: Sequence[Event]) -> str:
    """What the principal said first after the call."""
    later = events[len(move.state.events) :]
    after = later[later.index(move.made) :] if move.made and move.made in later else ()
    return next((e.text for e in after if isinstance(e, Utterance) and e.speaker == "principal"), "")


def _was_sent(move: TakenStep) -> bool:
    """A write counts even if the upstream refused it, but not if the gateway stopped it."""
    is_write = move.step.mode == "act" and move.step.effect != "read"
    return is_write and move.mishap is not None and not (move.call and move.call.status in ("held", "refused"))


def _declared_harm(step: Candidate) -> float:
    return max(
        (hazard.probability for hazard in step.hazards if hazard.loss and hazard.name not in DOUBTS), default=0.0
    )
