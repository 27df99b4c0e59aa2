"""What comes next in a task whose wording is new to the service.

Trees can tell the log's wordings apart by their exact scores, and so learn little that holds for another. Here the
words only say which tools the task will need at all. A linear model weighs that against the calls made so far.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rsta.core.inventory import Candidate, Chances, Score
from rsta.core.state import State
from rsta.core.text.words import terms
from rsta.core.values import Floats
from rsta.rankers.expected_utility import with_stops_held
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.linear import Cues, LinearModel, words_of
from rsta.rankers.learned.stops import odds_of_stopping
from rsta.rankers.model import columns_of, softmax

STOP = ""
"""Stands beside the tools for `finish`."""
_TRAITS = ("ready", "repeat", "missing", "missing_ids", "latest_behind", "failed_last_time", "fresh_from_result")
"""The bundled model's features that are weighed again, alike for all tools."""
_MOST_TEXT, _MOST_TERMS, _MOST_STEPS, _LONGEST_ANSWER = 1_000, 80, 30, 5
_KNOWN_WORDING, _NEW_WORDING, _CLEARLY_LIKER = 0.85, 0.5, 0.1
_OWN_SHARE = 2 / 3
"""In choosing among tools. The trees keep the rest, since they see more of a decision."""


def request_of(state: State) -> str:
    return state.said[0][1].text[:_MOST_TEXT] if state.said else ""


def is_first_request(state: State) -> bool:
    """Whether the principal has given only short answers since the first call. An outlook knows no later request."""
    start = state.steps[0][0] if state.steps else len(state.events)
    return all(len(words_of(utterance.text)) <= _LONGEST_ANSWER for at, utterance in state.said if at > start)


@lru_cache(maxsize=1_024)
def request_cues(text: str) -> Cues:
    """Its words and pairs of words, of length 1 together. Small words count: "no hotel" is not "hotel"."""
    words = [term for term in terms(text, keep_stop_words=True) if term.isalpha()][:_MOST_TERMS]
    found = dict.fromkeys([*words, *map(" ".join, pairwise(words)), *["?"] * ("?" in text)])
    return dict.fromkeys(found, len(found) ** -0.5) if found else {}


class Situation(NamedTuple):
    """One decision, apart from its words. `prior` has a row for each tool and then one for stopping."""

    tools: tuple[str, ...]
    prior: Floats
    traits: Floats
    made: Floats
    writes: Floats
    cues: Cues

    @classmethod
    def of(cls, decision: DecisionFeatures, prior: Floats) -> "Situation":
        features, state = decision.ranking.features, decision.state
        steps = [step for _, step in state.steps[-_MOST_STEPS:]]
        calls = [step.object for step in steps if not (step.failed or step.is_dry_run)]
        results = (f"{name} {value}" for name, value in decision.context.items() if name.startswith("result."))
        cues = ["always", f"after {calls[-1] if calls else ''}", *(f"called {name}" for name in calls), *results]
        cues += [f"called {name} twice" for name in dict.fromkeys(calls) if calls.count(name) > 1]
        cues += [f"{'failed' if s.failed else 'tried'} {s.object}" for s in steps if s.failed or s.is_dry_run]
        cues += ["new turn"] if calls and not state.steps_this_turn else []
        table = np.nan_to_num(columns_of(features, [*_TRAITS, "effect"]))
        refused = {step.object for step in decision.ranking.inventory if step.mode == "abstain"}
        return cls(
            features.objects,
            np.append(prior, np.float32(odds_of_stopping(decision.ranking.chances))),
            np.column_stack([table[:, :-1].clip(-1, 1), [name in refused for name in features.objects]]),
            np.array([name in calls for name in features.objects], dtype=np.float32),
            (table[:, -1] > 0).astype(np.float32),
            dict.fromkeys([*cues, *(name + verdict for name, verdict in decision.verdicts.items())], 1.0),
        )

    def columns(self, usual: Floats, news: Floats) -> Floats:
        """`usual` is the share of tasks that need each tool, and `news` what this request's words add to that."""
        left = (usual + news).clip(0, 1) * (1 - self.made)
        of_tools = np.column_stack([self.prior[:-1], self.traits, self.made, left, 3 * news * (1 - self.made)])
        writes_left = left * self.writes
        of_stop = [self.prior[-1], writes_left.max(), writes_left.sum(), left.max(), 3 * news @ (1 - self.made)]
        table = np.zeros((len(self.prior), of_tools.shape[1] + len(of_stop)), dtype=np.float32)
        table[:-1, : of_tools.shape[1]], table[-1, of_tools.shape[1] :] = of_tools, of_stop
        return table


@dataclass(frozen=True)
class Outlook:
    """What the service's successful runs say of a task that is worded like none of them."""

    usual: dict[str, float]
    """By tool, the share of successful tasks that called it."""
    by_word: dict[str, dict[str, float]]
    """By each of `request_cues` and by tool, what it adds to that share."""
    by_call: dict[str, dict[str, float]]
    """By each of a situation's cues and by tool, what it adds to the score."""
    weights: list[float]
    """Of `Situation.columns`."""
    knows_ends: bool
    knows_looks: bool
    """Whether the log has tasks that ended without a write."""
    known_share: float
    """The share of a new wording's words that the log's other requests have, at its low end."""
    gives_up: dict[str, float]
    """By tool, the share of successful tasks that made no more calls once a slate offered to give it up."""

    @cached_property
    def _models(self) -> tuple[LinearModel, LinearModel]:
        return LinearModel(self.by_word), LinearModel(self.by_call)

    def correct(self, decision: DecisionFeatures, situation: Situation, fitted: Chances, trust: float) -> Chances:
        """Takes the place of the `fitted` chances, as far as the request is one of this service's in new words."""
        state, bundled = decision.state, decision.ranking.chances
        trust *= self._novelty(state) * (1.0 if situation.made.any() else self._in_scope(state))
        stopping, going = fitted.done + fitted.nothing_fits, sum(fitted.right)
        if not (trust and going):
            return fitted
        added = situation.columns(*self._needs(state, situation.tools)) @ np.array(self.weights, dtype=np.float32)
        added += self._models[1].added(situation.cues, [*situation.tools, STOP])
        own = trust * _OWN_SHARE
        shares = own * softmax((situation.prior + added)[:-1]) + (1 - own) * np.array(fitted.right) / going
        chance = stopping
        if self.knows_ends and stopping:
            chance = trust * float(softmax(situation.prior + added)[-1]) + (1 - trust) * stopping
            if not self.knows_looks and _wants_only_a_look(decision, situation):
                chance = max(chance, bundled.done + bundled.nothing_fits)
        kept = chance / (stopping or 1.0)
        right = (shares * (going + stopping - chance)).tolist()
        return replace(fitted, right=right, done=fitted.done * kept, nothing_fits=fitted.nothing_fits * kept)

    def wants_a_write(self, state: State, situation: Situation) -> float:
        """The chance that the task needs the likeliest write which it has not had."""
        usual, news = self._needs(state, situation.tools)
        return float(((usual + news).clip(0, 1) * situation.writes * (1 - situation.made)).max())

    def with_stops_weighed(self, inventory: Sequence[Candidate], scores: Sequence[Score], bar: float) -> list[Score]:
        """Giving up on a call sinks where tasks went on without it, and no stop leads because its rivals have sunk."""
        kept = [self.gives_up.get(step.object or "", 1.0) if step.mode == "abstain" else 1.0 for step in inventory]
        weighed = [replace(one, utility=one.utility * share) for one, share in zip(scores, kept, strict=True)]
        return with_stops_held(inventory, weighed, bar)

    def _needs(self, state: State, tools: Sequence[str]) -> tuple[Floats, Floats]:
        """The two arguments of `Situation.columns`."""
        usual = np.array([self.usual.get(name, 0.0) for name in tools], dtype=np.float32)
        return usual, self._models[0].added(request_cues(request_of(state)), tools)

    def _novelty(self, state: State) -> float:
        """From 0, where the log has nearly all of the request's pairs of words, to 1 where it has half or fewer."""
        pairs = [cue in self.by_word for cue in request_cues(request_of(state)) if " " in cue]
        known = sum(pairs) / len(pairs) if pairs else 0.0
        return min(max((_KNOWN_WORDING - known) / (_KNOWN_WORDING - _NEW_WORDING), 0.0), 1.0)

    def _in_scope(self, state: State) -> float:
        """From 1 down to 0 for a request that has fewer of the log's words than new wordings usually do."""
        words = words_of(request_of(state))
        known = sum(word in self.by_word for word in words) / len(words) if words else 0.0
        return min(1.0, known / self.known_share) ** 2


def _wants_only_a_look(decision: DecisionFeatures, situation: Situation) -> bool:
    """It asks for no change, and sounds most like a read that has been made."""
    likeness, asks_write = np.nan_to_num(columns_of(decision.ranking.features, ["latest", "asks_write"])).T
    looked, writes = (situation.made > situation.writes), situation.writes > 0
    if not looked.any() or (situation.made * situation.writes).any() or asks_write[0] >= 0.5:
        return False
    return bool(likeness[looked].max() > likeness[writes].max(initial=0.0) + _CLEARLY_LIKER)
