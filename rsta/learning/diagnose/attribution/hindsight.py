"""The chance of each write of a failed trajectory to be the first wrong one, once the rest of it is known.

A write is the first wrong one if it is wrong and all before it were right. So an earlier write that is itself in
doubt keeps the blame, and a later one takes it only on evidence of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log1p

from rsta.core.inventory import Doubt
from rsta.core.values import same_value
from rsta.oversight.second_look.conversation import Conversation, plain
from rsta.oversight.second_look.listings import holds
from rsta.oversight.second_look.reading import PartStance, Reader
from rsta.oversight.second_look.writes import Action, Sort, WriteCall

_BASE = -1.6
_WEIGHTS = {
    "doubt": 3.0,
    "chosen": 0.6,
    "refused": 1.0,
    "redone": 0.7,
    "complaint": 3.0,
    "doubles": 3.0,
    "again": -3.0,
    "like_earlier": -1.0,
}
"""What each feature adds to the log-odds that a write is wrong. Labelled runs with several writes are too few to fit
them, so they are set by hand, and were checked on those that docs/benchmarks.md names."""


@dataclass(frozen=True)
class Attempt:
    """A write that was sent."""

    write: WriteCall
    conversation: Conversation
    """Up to the write."""
    doubt: Doubt | None
    worked: bool
    answer: str
    """What the principal said next, if anything."""

    def is_same_call(self, other: "Attempt") -> bool:
        return self.write.tool.name == other.write.tool.name and same_value(self.write.arguments, other.write.arguments)

    def is_corrected_by(self, later: "Attempt") -> bool:
        """The same tool on the same record, with other values."""
        ours, theirs = ([value.name for value in one.write.targets[:1]] for one in (self, later))
        same_record = self.write.tool.name == later.write.tool.name and bool(ours) and ours == theirs
        return same_record and not self.is_same_call(later)


def first_wrong(attempts: Sequence[Attempt], reader: Reader) -> list[float]:
    """A chance for each attempt, given that one of them was wrong."""
    chances, all_right = [], 1.0
    for at, one in enumerate(attempts):
        features = _features(one, attempts[:at], attempts[at + 1 :], reader)
        wrong = 1 / (1 + exp(-_BASE - sum(_WEIGHTS[name] * value for name, value in features.items())))
        chances.append(all_right * wrong)
        all_right *= 1 - wrong
    return [chance / (1 - all_right) for chance in chances]


def complaint(attempt: Attempt, reader: Reader) -> float:
    """The chance that the principal's next words object to what was done, or ask to undo it."""
    stances = reader.read(plain(attempt.answer)).stances
    return max(stances[PartStance.COMPLAINS], stances[PartStance.UNDOES])


def does_harm_twice(write: WriteCall) -> bool:
    """Deleting or setting something again changes nothing."""
    return write.action not in (Action.REMOVE, Action.CHANGE, Action.MOVE)


def _features(one: Attempt, earlier: Sequence[Attempt], later: Sequence[Attempt], reader: Reader) -> dict[str, float]:
    # Whatever is wrong with a call that was made before was wrong then, unless it is the second time that does harm.
    if same := [other for other in earlier if one.is_same_call(other)]:
        doubles = does_harm_twice(one.write) and one.worked and any(other.worked for other in same)
        return {"doubles" if doubles else "again": 1.0}
    said, last_of_turn = one.conversation.said, not (later and later[0].answer == one.answer)
    return {
        "doubt": one.doubt.chance**0.5 if one.doubt else 0.0,
        # Each value that the agent had to pick or work out is a chance to err.
        "chosen": log1p(sum(value.sort != Sort.CHOICE and not holds(said, value.name) for value in one.write.values)),
        "refused": not one.worked,
        "redone": one.worked and any(map(one.is_corrected_by, later)),
        "complaint": complaint(one, reader) * (1.0 if last_of_turn else 0.5),
        # An agent that errs with a tool mostly does so from the start.
        "like_earlier": any(other.write.tool.name == one.write.tool.name for other in earlier),
    }
