"""Mistakes of value: a guess, a slip in copying, or the wrong record."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from rsta.core.state import Step
from rsta.core.text.instructions import literals
from rsta.core.text.words import spoken, term_set
from rsta.oversight.second_look.listings import holds, is_named_by, is_small_number
from rsta.oversight.second_look.writes import Action, Sort
from training.second_look.examples import Example
from training.second_look.language import VERBS
from training.second_look.mistakes.deriving import Deriving, Way, sibling


class ValueMistakes(Deriving):
    def ways(self) -> list[Way]:
        return [
            (0.2, self._invented),
            (0.25, self._swapped),
            (1.0, self._guessed_address),
            (1.0, self._wrong_record),
            (1.0, self._wrong_cell),
            (0.2, self._other_option),
            (0.5, self._out_of_order),
        ]

    def _invented(self) -> Iterator[Example]:
        """A guess in the place of a value that was said or looked up."""
        said, shown = self._conversation.said, self._conversation.was_shown
        values = [
            value
            for value in self._write.values
            if (value.sort in (Sort.ID, Sort.ADDRESS) and shown(value.folded))
            or (value.sort in (Sort.ID, Sort.ADDRESS, Sort.NUMBER) and holds(said, value.folded))
            or (value.picks and self._write.action == Action.REMOVE and value.sort != Sort.CHOICE)
        ]
        if not values:
            return
        value, draw = self._chance.choice(values), self._chance.random()
        text = self._altered(value)
        if value.sort == Sort.ID and draw < 0.2:
            text = self._phrase("placeholder", thing=value.key.removesuffix("_id"))
        unread = [event for event in self._events if not isinstance(event, Step)]
        if value.sort == Sort.ID and is_small_number(value.text) and not holds(said, value.text):
            yield self._with("invented", events=[*unread, Step("count", {}, {"total": int(value.text)})])
        skips = not holds(said, value.folded) and self._chance.random() < 0.5
        yield self._with(
            "invented", "invented_address", events=unread if skips else None, step=self._changed(value, text)
        )

    def _swapped(self) -> Iterator[Example]:
        """A figure of the request that is copied wrongly, also within a text."""
        said = literals(self._conversation.state.latest_words)
        found = [(value, one) for value in self._write.values for one in said if holds(value.text, one)]
        for value, old in self._chance.sample(found, min(1, len(found))):
            new = self._altered(replace(value, text=old))
            yield self._with("swapped", step=self._changed(value, value.text.replace(old, new)))

    def _guessed_address(self) -> Iterator[Example]:
        """An address that is made from a name, or mistyped."""
        for value in [value for value in self._write.values if value.sort == Sort.ADDRESS and "@" in value.text][:1]:
            unread = [event for event in self._events if not isinstance(event, Step)]
            for events, text in product((unread, self._events), (self._altered(value), self._phrase("address"))):
                yield self._with("invented_address", events=events, step=self._changed(value, text))

    def _wrong_record(self) -> Iterator[Example]:
        """The record beside the one that the request describes, most often the one that is likest it."""
        asked = term_set(self._conversation.request)
        for value, own, rows in self._chance.sample(self._places, min(1, len(self._places))):
            others = [row for row in rows if (own.terms - row.terms) & asked and sibling(value, own, row)]
            others = [row for row in others if not any(is_named_by(row, one) for one in self._write.targets)]
            if others:
                likest = max(others, key=lambda row: len(row.terms & asked))
                row = likest if self._chance.random() < 0.7 else self._chance.choice(others)
                yield self._with("rival", "stray", "untied", step=self._changed(value, sibling(value, own, row)))

    def _wrong_cell(self) -> Iterator[Example]:
        """The cell beside the right one, on each side."""
        for value in [value for value in self._write.values if value.sort == Sort.CELL][:1]:
            if cell := re.fullmatch(r"([A-Y])(\d+)(?::\1\2)?", value.text):
                for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                    beside = f"{chr(ord(cell[1]) + right)}{int(cell[2]) + down}"
                    yield self._with("rival", step=self._changed(value, beside))

    def _other_option(self) -> Iterator[Example]:
        """Another of a parameter's choices."""
        tool, arguments = self._write.tool, self._write.arguments
        for parameter in [p for p in tool.parameters if len(p.choices) > 2 and arguments.get(p.name) in p.choices][:1]:
            other = self._chance.choice([one for one in parameter.choices if one != arguments[parameter.name]])
            yield self._with("other_option", step=Step(tool.name, arguments | {parameter.name: other}))

    def _out_of_order(self) -> Iterator[Example]:
        """A request for the latest or the earliest of a list with dates."""
        for _, own, _ in self._places[-1:]:
            if re.search(r"\d{4}-\d\d-\d\d", own.text):
                verb, thing = VERBS[self._write.action][0], spoken(self._write.tool.name).split()[-1]
                words = self._phrase("by date", verb=verb, thing=thing)
                yield self._with("out_of_order", events=self._saying(words))
