"""What a check finds, and the kinds of mistake that it may point to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from rsta.core.text.words import spoken
from rsta.core.values import shorten
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.writes import Value, WriteCall


@dataclass(frozen=True, slots=True)
class Clue:
    """A fact that speaks against a write. Right writes have clues too, so the model weighs it by its features."""

    reason: str
    """The fact, for the agent. It quotes only the conversation and the call."""
    features: dict[str, float]
    value: Value | None = None
    """The value that it is about."""


Check: TypeAlias = Callable[[WriteCall, Conversation], Iterable[Clue]]


def quoted(text: str) -> str:
    return f'"{shorten(text, 60)}"'


def named(value: Value) -> str:
    """As in: the order id "A-17"."""
    return f"the {spoken(value.key) or 'value'} {quoted(value.text)}"


def share(parts: Iterable[object]) -> float:
    """Of the parts, the share that are true. NaN if there are none, which the model takes for absent."""
    found = [bool(part) for part in parts]
    return sum(found) / len(found) if found else float("nan")
