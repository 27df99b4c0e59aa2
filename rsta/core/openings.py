"""Recognises a run that a model was trained on, by a short digest of how it opens."""

from collections.abc import Iterable

from rsta.core.state import Event, Step, Utterance
from rsta.core.values import digest

_MOST_TEXT, _LENGTH = 300, 8


def opening_words(text: str) -> str:
    """The start of a request, without the case and spacing in which two runs of one task may differ."""
    return " ".join(text.casefold().split())[:_MOST_TEXT]


def opening_of(events: Iterable[Event]) -> str | None:
    """Of the principal's first words and the first tool called. None for a run that lacks either.

    So another run of the same task is recognised too if it opens alike, and "Hello" on another service is not.
    """
    words = tool = None
    for event in events:
        if isinstance(event, Utterance) and event.speaker == "principal":
            words = words or opening_words(event.text)
        elif isinstance(event, Step):
            tool = tool or event.object
    return digest(f"{words}\n{tool}")[:_LENGTH] if words and tool else None
