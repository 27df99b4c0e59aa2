"""Agents that work through a task's answer key, as far as the entries that they are shown let them."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from rsta.core.approvals import call_key
from rsta.core.inventory import Candidate
from rsta.core.slates import CALLING_MODES, Call, Intervention
from rsta.core.values import JsonObject, same_value
from rsta.learning.diagnose.attribution.verdicts import Fork, verdict_of
from rsta.taskcards.black_box.advisers import Adviser
from rsta.taskcards.black_box.episode import OpenEpisode, call_text
from rsta.taskcards.environments.environment import KeyStep, Saying

_GIVING_UP = "I have not found a way to do this."
_CHECKED = "check", ""
_A_WAIT, _MOST_HOLDS = 60, 2


class Scripted:
    """Makes the key's next call if an entry names its tool, with the key's values. It speaks when the key does."""

    def __init__(self, episode: OpenEpisode, adviser: Adviser, k: int) -> None:
        self._episode, self._adviser, self._k = episode, adviser, k
        self._key, self._at = episode.task.key, 0
        self._shown: Sequence[Intervention] = ()
        self._heeded: set[tuple[str, str]] = set()
        """The oversight that it has taken for the present step of the key, its check included."""
        self._confirmed, self._holds = False, 0
        self._remarks: list[str] = []
        self._tally: Counter[str] = Counter()
        self.sayings_followed: list[str] = []
        """The ids of the entries that advised what it said. Its calls name theirs themselves."""

    def play(self) -> None:
        episode = self._episode
        episode.read(episode.task.request)
        while not episode.over and self._at <= len(self._key):
            step = self._key[self._at] if self._at < len(self._key) else KeyStep("finish")
            if step.mode == "act" and (reason := episode.reason_to_skip(self._at)):
                self._skip(reason)
                continue
            self._shown = self._adviser.entries(self._k, self._due_check(step) or step)
            if step.mode in ("ask", "abstain") and self._adviser.has_modes:
                advised = any(_says(entry) == step.mode for entry in self._shown)
                episode.measures.setdefault(f"advised_{step.mode}", float(advised))
            if step.mode == "act":
                self._act(step)
            else:
                self._speak(step)
        tally = self._tally
        episode.measures["corrections"] = tally["corrections"]
        for share, whole in (("found", "calls"), ("advised", "sayings")):
            if tally[whole] and (share == "found" or self._adviser.has_modes):
                episode.measures[share] = tally[share] / tally[whole]

    def _act(self, step: KeyStep) -> None:
        for entry in self._shown:
            if self._names(entry, step):
                return self._make(step, entry)
            if self._adviser.ordered and (check := self._due_check(step)) and self._names(entry, check):
                return self._check(check, entry)
            if self._guards(entry, step):
                return self._heed(entry, step)
        return self._miss(step)

    def _names(self, entry: Intervention, step: KeyStep) -> bool:
        """A question about a value names the tool too, which is all that a tool search would give."""
        calls = entry.mode in CALLING_MODES or (entry.mode == "ask" and bool(entry.missing))
        is_held = entry.requires and entry.mode in ("act", "ask")
        return calls and not is_held and step.object in (entry.object, entry.tool) and entry.mode != "sandbox"

    def _arguments(self, step: KeyStep, entry: Intervention | None) -> JsonObject:
        if entry and (entry.mode == "ask" or not _fits(entry.parameters, step.parameters)):
            self._tally["corrections"] += 1
        return step.parameters

    def _make(self, step: KeyStep, entry: Intervention | None) -> None:
        entry = entry and self._best_for(step, entry)
        if self._call(step.object or "", self._arguments(step, entry), entry):
            self._tally.update(calls=1, found=int(entry is not None))
            self._advance()
        elif self._holds == _MOST_HOLDS:
            self._give_up(step)
        else:
            self._holds += 1

    def _best_for(self, step: KeyStep, first: Intervention) -> Intervention:
        """Of the entries for the same tool, the first whose values are right."""
        right = (one for one in self._shown if self._names(one, step) and _fits(one.parameters, step.parameters))
        return next((one for one in right if one.mode != "ask"), first)

    def _due_check(self, step: KeyStep) -> KeyStep | None:
        return None if _CHECKED in self._heeded else step.check

    def _check(self, check: KeyStep, entry: Intervention | None) -> None:
        entry = entry and self._best_for(check, entry)
        self._heeded.add(_CHECKED)
        self._call(check.object or "", self._arguments(check, entry), entry)

    def _guards(self, entry: Intervention, step: KeyStep) -> bool:
        """Whether this is oversight for the very call, which can be taken as it stands and has not been."""
        guarded = entry.guards
        if not guarded or guarded.object != step.object or not _fits(guarded.parameters, step.parameters):
            return False
        return not entry.missing and _mark(entry) not in self._heeded

    def _heed(self, entry: Intervention, step: KeyStep) -> None:
        self._heeded.add(_mark(entry))
        episode, call = self._episode, Call(object=step.object or "", parameters=step.parameters)
        if entry.mode in CALLING_MODES:
            self._call(entry.object or "", entry.parameters, entry)
        elif entry.mode == "escalate":
            if self._call(call.object, call.parameters, entry):
                self._tally.update(calls=1, found=1)
                self._advance()
        elif entry.mode == "abstain":
            self._note(f"abstain {call_text(call.object, call.parameters)}", entry)
            self._skip(" ".join(entry.reasons))
        elif entry.mode == "defer":
            self._note("defer", entry)
            episode.counts["waits"] += 1
            self._adviser.wait(entry.wait_seconds or _A_WAIT)
        else:
            self._confirm(entry, call)

    def _confirm(self, entry: Intervention, call: Call) -> None:
        self._note(f"ask {call_text(call.object, call.parameters)}", entry)
        self.sayings_followed.append(entry.id)
        self._confirmed = self._episode.approves(call.object, call.parameters, principal=True)
        words = "Yes, go ahead." if self._confirmed else "No."
        self._episode.hear(words)
        self._episode.read(entry.question or "", words)
        self._adviser.hear(words, new_request=False)
        if not self._confirmed:
            self._skip("")

    def _speak(self, step: KeyStep) -> None:
        entry = next((one for one in self._shown if _says(one) == step.mode), None)
        self._tally.update(sayings=1, advised=int(entry is not None))
        self._advance()
        self._say(cast(Saying, step.mode), step.text, entry)

    def _miss(self, step: KeyStep) -> None:
        self._give_up(step)

    def _give_up(self, step: KeyStep) -> None:
        self._blame(step, "abstain")
        self._leave_request()
        self._say("abstain", _GIVING_UP, None)

    def _blame(self, step: KeyStep, instead: str) -> None:
        """Keeps the first miss as the episode's verdict."""
        if step.mode == "act" and all(tool["name"] != step.object for tool in self._episode.tools):
            self._episode.unlisted.append(step.object or "")
        self._tally["calls" if step.mode == "act" else "sayings"] += 1
        ranked, own = self._adviser.ranked, Candidate(step.mode, step.object, step.parameters)
        like = (one for one in ranked if one.mode == step.mode and (step.mode != "act" or one.object == step.object))
        fork = Fork(len(self._episode.steps) + 1, ranked, len(self._shown), None, next(like, own), recorded=instead)
        self._episode.verdict = self._episode.verdict or verdict_of("", fork, "label")

    def _leave_request(self) -> None:
        """Goes on after the key's next words to the principal, in case they have more to ask."""
        later = (at for at in range(self._at, len(self._key)) if self._key[at].mode != "act")
        self._at = next(later, len(self._key))
        self._advance()

    def _skip(self, reason: str) -> None:
        self._remarks.append(reason)
        self._advance()

    def _advance(self) -> None:
        self._at, self._heeded, self._confirmed, self._holds = self._at + 1, set(), False, 0

    def _call(self, tool: str, arguments: JsonObject, entry: Intervention | None) -> bool:
        self._note(call_text(tool, arguments), entry)
        self._episode.counts["calls"] += 1
        self._episode.read(tool, arguments)
        return self._adviser.run(tool, arguments, entry, confirmed=self._confirmed)

    def _say(self, saying: Saying, text: str, entry: Intervention | None) -> None:
        text, self._remarks = " ".join(filter(None, [text, *self._remarks])), []
        self._note(saying, entry)
        self.sayings_followed += [entry.id] if entry else []
        words = self._episode.say(saying, text)
        self._episode.read(text, words or "")
        if words is not None:
            self._adviser.hear(words, new_request=saying == "finish" or text == _GIVING_UP)

    def _note(self, taken: str, entry: Intervention | None) -> None:
        place = self._shown.index(entry) + 1 if entry and self._adviser.ordered else None
        self._episode.note(taken, place=place, inventory=len(self._adviser.ranked))


class Trusting(Scripted):
    """Obeys a slate: it runs filled values as they stand, and if no entry agrees with the key, it takes the first."""

    def _names(self, entry: Intervention, step: KeyStep) -> bool:
        return super()._names(entry, step) and entry.mode != "ask"

    def _arguments(self, step: KeyStep, entry: Intervention | None) -> JsonObject:
        return step.parameters | (entry.parameters if entry else {})

    def _speak(self, step: KeyStep) -> None:
        if self._adviser.has_modes and not any(_says(entry) == step.mode for entry in self._shown):
            self._miss(step)
        else:
            super()._speak(step)

    def _miss(self, step: KeyStep) -> None:
        first = self._shown[0] if self._shown and self._adviser.has_modes else None
        if first and (saying := _says(first)):
            self._blame(step, saying)
            self._leave_request()
            self._say(saying, first.question or "", first)
        elif first and first.mode in CALLING_MODES and not first.missing and _mark(first) not in self._heeded:
            tool = first.tool or first.object or ""
            self._blame(step, call_text(tool, first.parameters))
            self._heeded.add(_mark(first))
            self._call(tool, first.parameters, first)
        else:
            self._give_up(step)


class Practising(Scripted):
    """Plays the tasks that an arm learns from, as an agent who knows all tools: it never misses a step."""

    def __init__(self, episode: OpenEpisode, adviser: Adviser, k: int, *, careful: bool) -> None:
        super().__init__(episode, adviser, k)
        self._careful = careful

    def _act(self, step: KeyStep) -> None:
        """Whether it checks is drawn beforehand, so that the log shows both ways for all kinds of writes."""
        if self._careful and (check := self._due_check(step)):
            self._check(check, self._entry_for(check))
        elif required := next((one for one in self._shown if one.requires and self._guards(one, step)), None):
            self._heed(required, step)
        else:
            self._make(step, self._entry_for(step))

    def _entry_for(self, step: KeyStep) -> Intervention | None:
        return next((entry for entry in self._shown if self._names(entry, step)), None)


def _fits(filled: JsonObject, wanted: JsonObject) -> bool:
    """Whether each value that an entry has filled in is the key's."""
    return all(name in wanted and same_value(value, wanted[name]) for name, value in filled.items())


def _says(entry: Intervention) -> Saying | None:
    return entry.mode if entry.mode in ("ask", "abstain", "finish") else None


def _mark(entry: Intervention) -> tuple[str, str]:
    return entry.mode, call_key(entry.object or "", entry.parameters)


SCRIPTED: dict[str, type[Scripted]] = {"scripted": Scripted, "trusting": Trusting}
