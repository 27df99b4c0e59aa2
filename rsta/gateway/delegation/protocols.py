"""How a hand-off stands after its turns: alone, with a critic, or by vote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from rsta.core.hand_offs import HandOffTurn
from rsta.core.slates import Delegate, HandOffStatus
from rsta.core.values import Json, same_value

_OBJECTIONS, _ANSWERS_EACH = 3, 2
_FAILURES: tuple[HandOffStatus, ...] = ("unreachable", "garbled")


@dataclass(frozen=True)
class Progress:
    """Where a hand-off stands: whose turn it is, the answers so far, and which one won."""

    status: HandOffStatus
    awaited: Sequence[str] = ()
    role: str = "answer"
    """Of those awaited: answer, review or vote."""
    answers: dict[str, Json] = field(default_factory=dict)
    """Each member's latest."""
    winner: str | None = None
    objection: str | None = None


def progress(delegate: Delegate, turns: Sequence[HandOffTurn]) -> Progress:
    """Where a hand-off stands after these turns, by its protocol."""
    failure = next((status for turn in turns for status in _FAILURES if turn.kind == status), None)
    if delegate.protocol == "vote":
        return _of_a_vote(delegate.members, turns, failure)
    answers = {turn.by: turn.value for turn in turns if turn.kind == "answer"}
    if failure:
        return Progress(failure, answers=answers)
    if not turns:
        return Progress("open", [delegate.id])
    if delegate.protocol == "alone" or turns[-1].kind == "accept":
        return Progress("done", answers=answers, winner=delegate.id)
    if turns[-1].kind == "answer":
        return Progress("open", delegate.partners, "review", answers)
    gives_up = sum(turn.kind == "object" for turn in turns) >= _OBJECTIONS
    status: HandOffStatus = "rejected" if gives_up else "open"
    return Progress(status, [] if gives_up else [delegate.id], answers=answers, objection=turns[-1].value)


def _of_a_vote(members: Sequence[str], turns: Sequence[HandOffTurn], failure: HandOffStatus | None) -> Progress:
    """It takes a majority of all members, so those who are absent count for no answer."""
    answers: dict[str, Json] = {}
    votes: dict[str, str] = {}
    for turn in turns:
        same = next((by for by, answer in answers.items() if same_value(answer, turn.value)), None)
        if turn.kind == "answer" and same is None:
            answers[turn.by], votes = turn.value, {turn.by: turn.by}
        elif turn.kind in ("answer", "vote"):
            votes[turn.by] = str(turn.value if turn.kind == "vote" else same)
    present = [one for one in members if not any(turn.by == one and turn.kind in _FAILURES for turn in turns)]
    if 2 * len(present) > len(members) and (awaited := [one for one in present if one not in votes]):
        return Progress("open", awaited, "vote" if answers else "answer", answers)
    winner = next((one for one, count in Counter(votes.values()).items() if 2 * count > len(members)), None)
    return Progress("done" if winner else failure or "rejected", answers=answers, winner=winner)


def fault_in(turn: HandOffTurn, now: Progress, earlier: Sequence[HandOffTurn]) -> str | None:
    """Why an open hand-off cannot take this turn."""
    allowed = {"answer": ("answer",), "review": ("accept", "object"), "vote": ("answer", "vote")}[now.role]
    if turn.by not in now.awaited:
        return f"It is not the turn of {turn.by}. The hand-off waits for {', '.join(now.awaited)}."
    if turn.kind not in (*allowed, *_FAILURES):
        wanted = {"answer": "an `answer`", "review": "`accepts`, true or false", "vote": "a `vote` or a new `answer`"}
        return f"The hand-off needs {wanted[now.role]} from {turn.by}."
    if turn.kind == "vote" and turn.value not in now.answers:
        return f"A vote is for the author of an answer: {', '.join(now.answers)}."
    answered = sum(one.by == turn.by and one.kind == "answer" for one in earlier)
    is_new = turn.kind == "answer" and not any(same_value(turn.value, one) for one in now.answers.values())
    if now.role == "vote" and is_new and answered >= _ANSWERS_EACH:
        return f"{turn.by} has given {_ANSWERS_EACH} answers, and can only vote now."
    return None
