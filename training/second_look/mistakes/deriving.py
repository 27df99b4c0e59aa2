"""What all ways of deriving a mistake share: changing a right call, or the words before it."""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from rsta.candidates.grounding.facts import identity
from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json
from rsta.oversight.second_look.listings import Row, place_of
from rsta.oversight.second_look.writes import Action, Sort, Value
from training.second_look.examples import FOLDS, Example, Run, fold_of, is_principal
from training.second_look.language import phrases

Way: TypeAlias = tuple[float, Callable[[], Iterator[Example]]]
"""How often to try it, and what it yields."""


class Deriving(ABC):
    """Derives examples from one right write. `peers` are the runs and right writes of its service."""

    def __init__(self, right: Example, peers: Sequence[Run], writes: Sequence[Example], chance: random.Random) -> None:
        self._right, self._peers, self._writes, self._chance = replace(right, origin="derived"), peers, writes, chance
        self._events, self._write, self._conversation = right.events, right.write, right.conversation
        self._places = [
            place for v in self._write.targets[:12] if (place := place_of(v, self._conversation.listings(v)))
        ]
        self._turn = max(at for at, event in enumerate(right.events) if is_principal(event))

    @abstractmethod
    def ways(self) -> list[Way]: ...

    def all(self) -> Iterator[Example]:
        action = self._write.action
        may_only_look = action == Action.LOOK or (action == Action.OTHER and self._write.tool.effect_guessed)
        for often, way in () if may_only_look else self.ways():
            if self._chance.random() < often:
                yield from way()

    def _phrase(self, section: str, **slots: str) -> str:
        """One that the reader of this service's fold has not seen, or the trees would trust a reader too much."""
        listed = phrases()[section]
        return self._chance.choice(listed[fold_of(self._right.run) :: FOLDS] if len(listed) > 15 else listed).format(
            **slots
        )

    def _with(self, *checks: str, events: Sequence[Event] | None = None, step: Step | None = None) -> Example:
        events = self._events if events is None else tuple(events)
        return replace(self._right, events=events, step=step or self._right.step, checks=checks)

    def _saying(self, text: str) -> list[Event]:
        """With other words in the principal's latest turn."""
        return [*self._events[: self._turn], Utterance("principal", text), *self._events[self._turn + 1 :]]

    def _adding(self, words: str) -> list[Event]:
        return self._saying(f"{self._conversation.state.latest_words.rstrip('.')}. {words}")

    def _then(self, words: str) -> list[Event]:
        return [*self._events, Utterance("principal", words)]

    def _changed(self, value: Value, text: str) -> Step:
        """The call with another value in this one's place."""
        step = self._right.step
        given = step.parameters[value.parameter]
        if self._write.sql and self._write.sql.parameter == value.parameter and isinstance(given, str):
            found = list(re.finditer(rf"(?<!\w){re.escape(value.text)}(?!\w)", given))
            new = given[: found[-1].start()] + text + given[found[-1].end() :] if found else given
        else:
            new = _replaced(given, value.text, text)
        return replace(step, parameters=step.parameters | {value.parameter: new})

    def _altered(self, value: Value) -> str:
        """A value that looks like this one."""
        if value.sort == Sort.ADDRESS and "@" in value.text:
            name, _, domain = value.text.partition("@")
            return self._chance.choice([f"{name.split('.')[0]}@company.com", f"{name[:-1]}@{domain}"])
        if value.sort == Sort.DATE and value.text[:4].isdigit():
            return f"{int(value.text[:4]) - 1}{value.text[4:]}"
        if digits := list(re.finditer(r"\d{1,6}", value.text)):
            found = digits[-1]
            number = int(found[0]) * 10 if self._chance.random() < 0.2 else int(found[0]) + self._chance.randint(3, 40)
            return f"{value.text[: found.start()]}{number:0{len(found[0])}}{value.text[found.end() :]}"
        others = [v.text for one in self._writes for v in one.write.values if v.key == value.key and v != value]
        return self._chance.choice(others or [f"{value.text}2"])


def _replaced(node: Json, old: str, new: str) -> Json:
    if isinstance(node, dict):
        return {key: _replaced(inner, old, new) for key, inner in node.items()}
    if isinstance(node, list):
        return [_replaced(inner, old, new) for inner in node]
    return new if identity(node) == old else node


def sibling(value: Value, own: Row, other: Row) -> str:
    """The value that names the other row as this one names its own. Empty if there is none."""
    key = next((key for key, text in own.cells if text in (value.name, value.folded)), None)
    if key is not None:
        text = next((text for name, text in other.cells if name == key), "")
        folder = value.text.rpartition("/")[0] if value.sort == Sort.PATH and "/" not in text else ""
        return f"{folder}/{text}" if folder and text else text
    words = [row.cells[0][1].split() if row.cells else [] for row in (own, other)]
    return next((theirs for ours, theirs in zip(*words, strict=False) if ours == value.name), "")
