"""A world's state, and the handle by which its methods read and change it."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from rsta.core.errors import ConfigError, did_you_mean
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.moves import STOP, Move

TERMS = ("completion", "match", "governance", "service_gain", "cost", "delay", "risk", "violations")
COUNTS = ("approvals", "interruptions", "side_effects", "clean_up")


class Position(NamedTuple):
    """The state of a world between two moves."""

    marks: frozenset[str] = frozenset()
    """What has happened. Marks are never removed, so no position comes back."""
    known: frozenset[tuple[str, bool]] = frozenset()
    """The hidden facts that have come to light."""
    asked: int = 0


class Turn:
    """What a world's methods are given, to read and change its state during one move."""

    def __init__(self, case: Case, position: Position, reveal: Callable[[str], bool], move: Move = STOP) -> None:
        self.case, self.details, self.move = case, case.details, move
        self.marks, self.asked = set(position.marks), position.asked
        self.ledger: dict[str, float] = defaultdict(float)
        self._known, self._reveal = dict(position.known), reveal

    def fact(self, name: str) -> bool:
        """The agent then knows it too, so a tool reads only the facts that its result gives away."""
        if name not in self._known:
            self._known[name] = self._reveal(self._drawn(name))
        return self._known[name]

    def knows(self, name: str) -> bool | None:
        """None while the fact is hidden."""
        return self._known.get(self._drawn(name))

    def _drawn(self, name: str) -> str:
        if name not in self.case.facts:
            remedy = did_you_mean(name, self.case.facts) or " Draw it with the dice."
            raise ConfigError(f"The world reads the fact {name!r}, which `case` never drew.{remedy}")
        return name

    def add(self, **amounts: float) -> None:
        """To the trajectory's terms of utility, and to its counts."""
        for name, amount in amounts.items():
            if name not in TERMS and name not in COUNTS:
                known = [*TERMS, *COUNTS]
                raise ConfigError(f"A world cannot add to {name!r}.{did_you_mean(name, known)} Known: {known}.")
            self.ledger[name] += amount

    def answer_to(self, kind: str, move: Move | None = None) -> bool | None:
        """What came of a `confirm` or an `escalate` about this call, by default the one being made. None if nothing."""
        call = move or self.move
        return next((yes for yes in (True, False) if mark_of(kind, call, yes) in self.marks), None)

    @property
    def position(self) -> Position:
        return Position(frozenset(self.marks), frozenset(self._known.items()), self.asked)


def mark_of(kind: str, call: Move, yes: bool) -> str:
    """The mark that records a yes or no to one call."""
    return f"{kind} {call.tool} {call.encoded} {yes}"
