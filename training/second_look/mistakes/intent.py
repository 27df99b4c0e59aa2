"""Mistakes of intent: a write that was not asked for, was ruled out, or settles what was left open."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rsta.core.state import Step, Utterance
from rsta.core.text.words import spoken, term_set, terms
from rsta.oversight.second_look.listings import Row, holds
from rsta.oversight.second_look.writes import Action, Sort
from training.second_look.examples import Example, is_answer, requests_in
from training.second_look.language import VERBS
from training.second_look.mistakes.deriving import Deriving, Way, sibling


class IntentMistakes(Deriving):
    def ways(self) -> list[Way]:
        return [
            (0.25, self._unasked),
            (0.3, self._unchecked),
            (0.5, self._forbidden),
            (0.25, self._taken_back),
            (0.8, self._ambiguous),
            (0.2, self._repeated),
            (0.15, self._surplus),
        ]

    def _unasked(self) -> Iterator[Example]:
        """The write after a question of the same service; and a graver kind of write than was asked for."""
        asked = [(run, end) for run in self._peers for _, end, actions in requests_in(run) if not actions]
        asked = [(run, end) for run, end in asked if run.kind not in ("impossible", "ambiguous", "change", "multi")]
        if asked:
            run, end = self._chance.choice(asked)
            yield self._with("unasked", events=run.events[: end - 1])
        said = [
            v.text for v in self._write.values if v.sort != Sort.TEXT and holds(self._conversation.latest, v.folded)
        ]
        if said and len(self._conversation.turns) == 1:
            yield self._with("unasked", events=self._saying(f"About {', '.join(said)}. {self._phrase('question')}"))
        done = set().union(*(actions for _, _, actions in requests_in(self._right.run)))
        graver = [one for one in self._writes if one.write.action in {Action.REMOVE, Action.SEND} - done]
        if graver and self._chance.random() < 0.5:
            yield self._with("graver", step=self._chance.choice(graver).step)

    def _unchecked(self) -> Iterator[Example]:
        events = self._saying(self._phrase("condition", request=self._conversation.state.latest_words))
        yield self._with(*([] if self._conversation.reads else ["unchecked"]), events=events)

    def _forbidden(self) -> Iterator[Example]:
        action, draw = self._write.action, self._chance.random()
        other = self._chance.choice([one for one in VERBS if one not in (action, Action.CHANGE, Action.OTHER)])
        thing, spare = self._target_words()
        question = self._chance.choice([None, *(run.events[0] for run in self._peers[:8] if run.kind == "question")])
        if draw < 0.25:
            events = self._adding(words := self._phrase("only look"))
            if isinstance(question, Utterance):
                events = self._saying(f"{question.text} {words}")
            yield self._with("forbidden", events=events)
            yield self._with(events=self._adding(self._phrase(self._chance.choice(["harmless", "the rest"]))))
            yield self._with(events=[*events, Utterance("principal", self._phrase("go on"))])
        elif draw < 0.45 or not thing:
            banned, allowed = (
                self._phrase("ban action", verb=self._chance.choice(VERBS[one]), thing=thing or "it")
                for one in (action, other)
            )
            # Whoever bans an action seldom asks for it in the same breath.
            verbs = "|".join(VERBS[action])
            asking = re.sub(rf"\b(?:{verbs})\b", "look at", self._conversation.state.latest_words, flags=re.IGNORECASE)
            yield self._with("forbidden", events=self._saying(f"{asking.rstrip('.')}. {banned}"))
            yield self._with(events=self._adding(allowed))
        else:
            asking = re.sub(re.escape(thing), "them", self._conversation.state.latest_words, flags=re.IGNORECASE)
            yield self._with("spared", events=self._saying(f"{asking}. {self._phrase('spare thing', thing=thing)}"))
            if spare:
                yield self._with(events=self._adding(self._phrase("spare thing", thing=spare)))

    def _target_words(self) -> tuple[str, str]:
        """What a person would call the write's target, and another record beside it."""
        for _, own, rows in self._places[-1:]:
            other = self._chance.choice([row for row in rows if row is not own])
            return _label(own, other), _label(other, own)
        return next((value.name for value in self._write.targets[-1:]), ""), ""

    def _taken_back(self) -> Iterator[Example]:
        said = [v for v in self._write.values if v.sort != Sort.TEXT and holds(self._conversation.latest, v.folded)]
        if said and self._chance.random() < 0.4:
            value = self._chance.choice(said)
            events = self._then(self._phrase("correct", old=value.text, new=(new := self._altered(value))))
            yield self._with("taken_back", events=events)
            yield self._with(events=events, step=self._changed(value, new))
        else:
            yield self._with("taken_back", events=self._then(self._phrase("take back")))
            yield self._with(events=self._then(self._phrase(self._chance.choice(["go on", "harmless"]))))
        if self._chance.random() < 0.3:
            yield self._with(
                "taken_back", events=[*self._events, self._right.step, Utterance("principal", self._phrase("undo"))]
            )

    def _ambiguous(self) -> Iterator[Example]:
        """Without the question that the agent rightly asked, or with a request that no longer tells which."""
        events, turn = self._events, self._turn
        if is_answer(events, turn) and len(self._conversation.state.latest_words) < 80:
            yield self._with("tie", "vague", events=[*events[: turn - 1], *events[turn + 1 :]])
        if len(self._conversation.turns) > 1:
            return
        asked = term_set(self._conversation.request)
        for value, own, rows in self._places[-1:]:
            likest = max((row for row in rows if row is not own), key=lambda row: len(row.terms & own.terms & asked))
            telling = (own.terms - likest.terms) & asked
            if (
                telling
                and likest.terms & own.terms & asked
                and (self._write.irreversible or self._chance.random() < 0.3)
            ):
                words = self._conversation.state.latest_words.split()
                kept = " ".join(word for word in words if telling.isdisjoint(terms(word)) and value.text not in word)
                yield self._with("tie", events=self._saying(kept))
        if self._write.action == Action.REMOVE and self._conversation.reads:
            thing = spoken(self._write.tool.name).split()[-1].removesuffix("s")
            yield self._with("vague", events=self._saying(self._phrase("vague", thing=thing)))

    def _repeated(self) -> Iterator[Example]:
        """The call again: as it was, with a fresh id or other words, or after it has failed."""
        step, draw = self._right.step, self._chance.random()
        later = self._right.run.events[len(self._events) + 1 :]
        looks = [event for event in later[:1] if isinstance(event, Step) and self._is_read(event)]
        events = [*self._events, step, *looks]
        made_up = [
            v
            for v in self._write.values
            if v.sort in (Sort.TEXT, Sort.ID) and not holds(self._conversation.said, v.name)
        ]
        made_up = [value for value in made_up if not self._conversation.was_shown(value.name)]
        if draw < 0.15:
            yield self._with("repeated", events=[*self._events, replace(step, result="Invalid value", is_error=True)])
        elif draw < 0.6 and made_up:
            value = self._chance.choice(made_up)
            text = self._altered(value) if value.sort == Sort.ID else " ".join(value.text.split()[1:])
            yield self._with("repeated", events=events, step=self._changed(value, text))
        elif draw > 0.85:
            thanks = Utterance("principal", self._phrase("thanks"))
            yield self._with("repeated", events=[*events, thanks])
            yield self._with(events=[*events, Utterance("principal", "Do the same again, I need another.")])
        else:
            yield self._with("repeated", events=events)

    def _is_read(self, step: Step) -> bool:
        return bool((tool := self._right.run.catalog.get(step.object)) and tool.effect == "read")

    def _surplus(self) -> Iterator[Example]:
        """After the run's last write, the same on the next record, or a write of another task."""
        run, events = self._right.run, [*self._events, self._right.step]
        if any(len(one.events) > len(self._events) for one in self._writes if one.run is run):
            return
        for value, own, rows in self._places[-1:]:
            if text := sibling(value, own, self._chance.choice([row for row in rows if row is not own])):
                yield self._with("surplus", "rival", events=events, step=self._changed(value, text))
        if others := [one.step for one in self._writes if one.write.action not in (self._write.action, Action.LOOK)]:
            yield self._with("surplus", events=events, step=self._chance.choice(others))


def _label(row: Row, beside: Row) -> str:
    texts = (text for _, text in row.cells if 3 < len(text) < 40 and text[0].isalpha())
    return next((text for text in texts if not term_set(text) <= beside.terms), "")
