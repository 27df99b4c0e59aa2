"""What successful runs of a service did. They inform the very next slate, with no training in between."""

from collections.abc import Collection
from dataclasses import dataclass

from rsta.core.locks import cached_property
from rsta.core.state import Event, Step, Utterance
from rsta.core.text.words import terms

_MOST_TEXT, _MOST_STEPS, _MOST_TURNS = 1_000, 30, 12


@dataclass(frozen=True, eq=False)
class PastTurn:
    """What a principal said, and the calls that served it."""

    text: str
    earlier_tool: str
    """The last call before these words, if any."""
    steps: tuple[Step, ...]

    @cached_property
    def terms(self) -> frozenset[str]:
        """No numbers or codes, which belong to one task."""
        return frozenset(term for term in terms(self.text) if term.isalpha())


@dataclass(frozen=True, eq=False)
class Precedent:
    """One successful trajectory."""

    turns: tuple[PastTurn, ...]

    @classmethod
    def of(cls, events: Collection[Event]) -> "Precedent":
        """Failed calls are left out, and so are turns that no call followed."""
        said: list[tuple[str, str, list[Step]]] = []
        last = ""
        for event in events:
            if isinstance(event, Utterance) and event.speaker == "principal":
                # The answer to a question belongs with the request that raised it.
                before = said.pop()[0] + "\n" if said and not said[-1][2] else ""
                said.append(((before + event.text)[-_MOST_TEXT:], last, []))
            elif isinstance(event, Step) and said and not event.failed:
                said[-1][2].append(event)
                last = event.object
        turns = (PastTurn(text, earlier, tuple(steps[:_MOST_STEPS])) for text, earlier, steps in said if steps)
        return cls(tuple(turns)[:_MOST_TURNS])


@dataclass(frozen=True, eq=False)
class Precedents:
    """Those that one decision may draw on, newest first."""

    everyone: tuple[Precedent, ...] = ()
    """They tell which tools are called and when tasks end. No value of theirs reaches a slate."""
    own: tuple[Precedent, ...] = ()
    """Those of the same caller and principal, whose values may be offered again."""
    anonymous: bool = False
    """No principal is named, so `own` may be many people's, and only what most tasks share is offered."""

    @cached_property
    def tools(self) -> frozenset[str]:
        """The names of those that they called."""
        runs = (*self.everyone, *self.own)
        return frozenset(step.object for run in runs for turn in run.turns for step in turn.steps)
