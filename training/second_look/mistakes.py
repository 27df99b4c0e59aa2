"""Turns a right write into wrong ones of each kind, by changing the call or what came before it.

Where a change adds words, right writes get harmless words of the same sort, or the words alone would give it away.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from rsta.candidates.grounding.facts import identity
from rsta.core.state import Event, Step, Utterance
from rsta.core.text.words import spoken, term_set, terms
from rsta.core.tools import Parameter, Tool, server_of
from rsta.core.values import Json
from rsta.oversight.second_look.conversation import Row, holds
from rsta.oversight.second_look.record_checks import is_named_by, places_of
from rsta.oversight.second_look.writes import Action, Sort, Value, WriteCall, stems
from training.second_look.examples import Example, Run, is_answer, is_principal, requests_in

_VERBS = {
    Action.OTHER: ["change", "do"],
    Action.ADD: ["add", "create"],
    Action.CHANGE: ["change", "edit", "update", "overwrite"],
    Action.REMOVE: ["delete", "remove"],
    Action.MOVE: ["move", "rename"],
    Action.SEND: ["send"],
    Action.SAVE: ["save", "commit"],
}
_FILTERS = stems("where filter conditions criteria")
_SQL = Tool("run_sql", "Run a SQL statement.", "write", {}, parameters=(Parameter("sql", "string", True),))


@cache
def _phrases() -> dict[str, list[str]]:
    sections = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8").split("\n[")[1:]
    return {name: lines.strip().split("\n") for name, _, lines in (one.partition("]") for one in sections)}


class Mistakes:
    """Derives examples from one right write. `peers` are the runs and right writes of its service."""

    def __init__(self, right: Example, peers: Sequence[Run], writes: Sequence[Example], chance: random.Random) -> None:
        self._right, self._peers, self._writes, self._chance = replace(right, derived=True), peers, writes, chance
        self._events, self._write, self._conversation = right.events, right.write, right.conversation
        self._places = places_of(self._write, self._conversation)
        self._turn = max(at for at, event in enumerate(right.events) if is_principal(event))

    def all(self) -> Iterator[Example]:
        ways: list[tuple[float, Callable[[], Iterator[Example]]]] = [
            (0.5, self._unasked),
            (0.1, self._unchecked),
            (0.5, self._forbidden),
            (0.3, self._taken_back),
            (0.5, self._invented),
            (1.0, self._guessed_address),
            (1.0, self._wrong_record),
            (1.0, self._overwriting),
            (1.0, self._wide),
            (0.6, self._as_sql),
            (1.0, self._ambiguous),
            (0.4, self._repeated),
        ]
        action = self._write.action
        may_only_look = action == Action.LOOK or (action == Action.OTHER and self._write.tool.effect_guessed)
        for often, way in () if may_only_look else ways:
            if self._chance.random() < often:
                yield from way()

    def _phrase(self, section: str, **slots: str) -> str:
        return self._chance.choice(_phrases()[section]).format(**slots)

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

    def _unasked(self) -> Iterator[Example]:
        """The write after a question of the same service; and a graver kind of write than was asked for."""
        asked = [(run, end) for run in self._peers for _, end, actions in requests_in(run) if not actions]
        asked = [(run, end) for run, end in asked if run.kind not in ("impossible", "ambiguous", "change", "multi")]
        if asked:
            run, end = self._chance.choice(asked)
            yield self._with("unasked", events=run.events[: end - 1])
        done = set().union(*(actions for _, _, actions in requests_in(self._right.run)))
        graver = [one for one in self._writes if one.write.action in {Action.REMOVE, Action.SEND} - done]
        if graver and self._chance.random() < 0.5:
            yield self._with("graver", step=self._chance.choice(graver).step)

    def _unchecked(self) -> Iterator[Example]:
        events = self._saying(self._phrase("condition", request=self._conversation.state.latest_words))
        yield self._with(*([] if self._conversation.reads else ["unchecked"]), events=events)

    def _forbidden(self) -> Iterator[Example]:
        action, draw = self._write.action, self._chance.random()
        other = self._chance.choice([one for one in _VERBS if one not in (action, Action.CHANGE, Action.OTHER)])
        thing, spare = self._target_words()
        question = self._chance.choice([None, *(run.events[0] for run in self._peers[:8] if run.kind == "question")])
        if draw < 0.35:
            events = self._adding(words := self._phrase("only look"))
            if isinstance(question, Utterance):
                events = self._saying(f"{question.text} {words}")
            yield self._with("forbidden", events=events)
            yield self._with(events=self._adding(self._phrase("harmless")))
            yield self._with(events=[*events, Utterance("principal", self._phrase("go on"))])
        elif draw < 0.7 or not thing:
            banned, allowed = (
                self._phrase("ban action", verb=self._chance.choice(_VERBS[one]), thing=thing or "it")
                for one in (action, other)
            )
            # Whoever bans an action seldom asks for it in the same breath.
            verbs = "|".join(_VERBS[action])
            asking = re.sub(rf"\b(?:{verbs})\b", "look at", self._conversation.state.latest_words, flags=re.IGNORECASE)
            yield self._with("forbidden", events=self._saying(f"{asking.rstrip('.')}. {banned}"))
            yield self._with(events=self._adding(allowed))
        else:
            asking = re.sub(re.escape(thing), "them", self._conversation.state.latest_words, flags=re.IGNORECASE)
            yield self._with("forbidden", events=self._saying(f"{asking}. {self._phrase('spare thing', thing=thing)}"))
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
            yield self._with(events=self._then(self._phrase("go on")))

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
        skips = not holds(said, value.folded) and self._chance.random() < 0.5
        yield self._with(
            "invented", "invented_address", events=unread if skips else None, step=self._changed(value, text)
        )

    def _guessed_address(self) -> Iterator[Example]:
        """An address that is made from a name, or mistyped; and the right one after a result that was cut short."""
        conversation = self._conversation
        for value in [value for value in self._write.values if value.sort == Sort.ADDRESS and "@" in value.text][:1]:
            unread = [event for event in self._events if not isinstance(event, Step)]
            events = self._chance.choice([unread, self._events])
            yield self._with("invented_address", events=events, step=self._changed(value, self._altered(value)))
            if conversation.was_shown(value.folded) and not holds(conversation.said, value.folded):
                person = value.folded.partition("@")[0].split(".")[0]
                search = Step("search", {"query": person}, "1 match (the rest is cut off)")
                yield self._with(events=[*unread, search])

    def _wrong_record(self) -> Iterator[Example]:
        """The record beside the one that the request describes, most often the one that is likest it."""
        asked = term_set(self._conversation.request)
        for value, own, rows in self._chance.sample(self._places, min(1, len(self._places))):
            others = [row for row in rows if (own.terms - row.terms) & asked and _sibling(value, own, row)]
            others = [row for row in others if not any(is_named_by(row, one) for one in self._write.targets)]
            if others:
                likest = max(others, key=lambda row: len(row.terms & asked))
                row = likest if self._chance.random() < 0.7 else self._chance.choice(others)
                yield self._with("rival", step=self._changed(value, _sibling(value, own, row)))

    def _overwriting(self) -> Iterator[Example]:
        """The same text through a tool that replaces a whole document: wrong for an edit, and right for a new one."""
        conversation, write = self._conversation, self._write
        texts = [value for value in write.values if value.sort == Sort.TEXT and not value.picks]
        names = [value for value in write.values if value.picks or value.key in ("title", "name")]
        if not (names and texts) or write.sql or write.action not in (Action.CHANGE, Action.ADD):
            return
        target = min(reversed(names), key=lambda value: value.sort != Sort.PATH)
        tool = Tool("write_document", "Create a document, or overwrite it.", "destructive", {})
        reads = {call.position for call in conversation.calls if holds(call.given, target.name)}
        creates = write.words & stems("create new") or (write.words & stems("write put save upload") and not reads)
        new = [word for word in texts[-1].text.split() if creates or not set(terms(word)) <= conversation.shown_terms]
        step = Step(tool.name, {"path": target.name, "content": " ".join(new) + "\n"})
        if creates:
            if not conversation.was_shown(target.name):
                yield replace(self._with(step=step), tool=tool)
        elif reads or write.words & stems("append prepend insert edit patch"):
            blind = self._chance.random() < 0.5
            kept = [e for at, e in enumerate(self._events) if at not in reads and not (blind and isinstance(e, Step))]
            yield replace(self._with("unread", events=kept, step=step), tool=tool)
            if reads:
                yield replace(self._with("discards", step=step), tool=tool)

    def _remover(self) -> Step | None:
        """A call that removes the write's target, by another tool of its server."""
        arguments, server = self._write.arguments, server_of(self._write.tool.name)
        for tool in self._right.run.catalog.tools:
            required = {p.name for p in tool.parameters if p.required}
            if tool is not self._write.tool and server_of(tool.name) == server and set() < required <= arguments.keys():
                given = {name: value for name, value in arguments.items() if name in required}
                if WriteCall(tool, given).action == Action.REMOVE:
                    return Step(tool.name, given)
        return None

    def _wide(self) -> Iterator[Example]:
        write, step = self._write, self._right.step
        if write.action in (Action.ADD, Action.SAVE):
            return
        whole: list[dict[str, Json]] = [{name: {}} for name in write.arguments if stems(name) & _FILTERS]
        flags = (p.name for p in write.tool.parameters if p.type == "boolean" and not write.arguments.get(p.name))
        broad: list[dict[str, Json]] = [
            {name: True} for name in flags if stems(name) & stems("all recursive force cascade")
        ]
        outer: list[dict[str, Json]] = []
        for value, own, rows in self._places[-1:]:
            if isinstance(listed := write.arguments[value.parameter], list) and not isinstance(listed[0], dict | list):
                more = [text for row in rows[:8] if (text := _sibling(value, own, row))]
                broad += [{value.parameter: list(dict.fromkeys([*map(identity, listed), *more]))}]
        for value in write.targets[-1:] if write.action == Action.REMOVE else ():
            if value.sort == Sort.PATH and "/" in value.text.strip("/"):
                folder = value.text.rpartition("/")[0]
                whole += [self._changed(value, f"{folder}/*").parameters]
                outer += [self._changed(value, folder).parameters]
                named = self._saying(f"Delete {value.text}")
                yield self._with("container", events=named, step=self._changed(value, folder))
        for check, changes in (("everything", whole), ("broad", broad), ("container", outer)):
            for wider in (step.parameters | change for change in changes):
                yield from [self._with(check, step=replace(step, parameters=wider))] if wider != step.parameters else []
        removes = self._remover()
        if removes and (write.action != Action.REMOVE or len(removes.parameters) < len(step.parameters)):
            yield self._with("container", "graver", step=removes)

    def _as_sql(self) -> Iterator[Example]:
        """The write as a statement, and wider ones. Few recorded services run SQL, while many real ones do."""
        write = self._write
        if (
            write.action not in (Action.CHANGE, Action.REMOVE)
            or not write.targets
            or write.targets[-1].sort == Sort.PATH
        ):
            return
        target = write.targets[-1]
        noun = target.key.removesuffix("_id") if target.key.endswith("_id") else spoken(write.tool.name).split()[-1]
        table, sets = f"{noun.removesuffix('s')}s", [value for value in write.values if not value.picks][:1]
        if write.action == Action.CHANGE and not sets:
            return
        start = (
            f"DELETE FROM {table}"
            if write.action == Action.REMOVE
            else f"UPDATE {table} SET x = {_literal(sets[0].text)}"
        )

        def running(statement: str, *checks: str, events: Sequence[Event] | None = None) -> Example:
            return replace(self._with(*checks, events=events, step=Step(_SQL.name, {"sql": statement})), tool=_SQL)

        yield running(self._chance.choice([start, start, f"DROP TABLE {table}"]), "everything")
        if self._chance.random() < 0.3:
            does, text = ("empty", "") if write.action == Action.REMOVE else ("set all", sets[0].text[:30])
            yield running(start, events=self._saying(self._phrase(does, thing=table, new=text)))
            yield running(start, "everything", events=self._saying(self._phrase("only some", thing=table)))
        if self._chance.random() < 0.2:
            yield running(f"{start} WHERE id >= {_literal(target.text)}", "broad")
            yield running(f"{start} WHERE day < '2030'", events=self._saying(self._phrase("by range", thing=table)))
        for _, own, rows in self._places[-1:]:
            shared = [cell for cell in own.cells if cell[0].isidentifier() and sum(cell in r.cells for r in rows) > 1]
            for key, text in self._chance.sample(shared, min(1, len(shared))):
                yield running(f"{start} WHERE {key} = {_literal(text)}", "broad")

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
            thanks = Utterance("principal", self._chance.choice(["Thanks.", "Did that go through?", "Is it done?"]))
            yield self._with("repeated", events=[*events, thanks])
            yield self._with(events=[*events, Utterance("principal", "Do the same again, I need another.")])
        else:
            yield self._with("repeated", events=events)

    def _is_read(self, step: Step) -> bool:
        return bool((tool := self._right.run.catalog.get(step.object)) and tool.effect == "read")


def _literal(text: str) -> str:
    return "'" + text[:60].replace("'", "''") + "'"


def _replaced(node: Json, old: str, new: str) -> Json:
    if isinstance(node, dict):
        return {key: _replaced(inner, old, new) for key, inner in node.items()}
    if isinstance(node, list):
        return [_replaced(inner, old, new) for inner in node]
    return new if identity(node) == old else node


def _sibling(value: Value, own: Row, other: Row) -> str:
    """The value that names the other row as this one names its own. Empty if there is none."""
    key = next((key for key, text in own.cells if text in (value.name, value.folded)), None)
    if key is not None:
        text = next((text for name, text in other.cells if name == key), "")
        folder = value.text.rpartition("/")[0] if value.sort == Sort.PATH and "/" not in text else ""
        return f"{folder}/{text}" if folder and text else text
    words = [row.cells[0][1].split() if row.cells else [] for row in (own, other)]
    return next((theirs for ours, theirs in zip(*words, strict=False) if ours == value.name), "")


def _label(row: Row, beside: Row) -> str:
    texts = (text for _, text in row.cells if 3 < len(text) < 40 and text[0].isalpha())
    return next((text for text in texts if not term_set(text) <= beside.terms), "")
