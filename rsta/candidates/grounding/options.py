"""Pools a trajectory's offers into the options for each parameter, and describes each option to the value model."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypeVar

from rsta.candidates.grounding.facts import Record, arguments_of
from rsta.candidates.grounding.mentions import SAID_FEATURES
from rsta.candidates.grounding.offers import Offer, fits_form
from rsta.candidates.grounding.said import said_in
from rsta.candidates.grounding.seen import PROFILE, SEEN_FEATURES, seen_in
from rsta.candidates.grounding.slots import SLOT_FEATURES, Slot, slots_of
from rsta.candidates.grounding.spans import Form, read_spans, shapes
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Tool

VALUE_FEATURES = (
    *SLOT_FEATURES,
    *SAID_FEATURES,
    *SEEN_FEATURES,
    *("form", "form_expected", "shape_of_example", "shape_of_seen", "is_example", "words"),
    *("said_ago", "seen_ago", "in_agent_words", "in_latest_words"),
    *("record_in_latest", "record_in_said", "record_in_agent", "record_lead_latest", "record_lead_said"),
    *("used_ago", "used_for_other", "options", "prior_behind"),
    *("tool_reads", "tool_used_it", "untried_rank", "tool_words_near", "order_gap", "twins"),
)
CATEGORICAL_VALUE_FEATURES = ("role", "form", "word_before", "type")

_T = TypeVar("_T")
_MAX_OPTIONS, _MAX_SAID_OPTIONS = 12, 5
_OWN_IDS = ("user_id", "customer_id", "employee_id", "member_id")
_HOPELESS = 2.0
_ORDER = SAID_FEATURES.index("order")
# A long trajectory is read through a window, so that its 200th step costs about as much as its 20th.
_TURNS, _STEPS = 12, 24
_UNSAID, _UNSEEN = (math.nan,) * len(SAID_FEATURES), (math.nan,) * len(SEEN_FEATURES)


@dataclass(slots=True, eq=False)
class Option:
    """One value for one parameter, with the best place where it was said and where it was seen."""

    offer: Offer
    said: Offer | None = None
    said_ago: int | None = None
    seen: Offer | None = None
    seen_ago: int | None = None
    records: list[Record] = field(default_factory=list)
    prior: float = 0.0
    used: bool = False
    in_agent_words: bool = False
    record_said: int = 0
    features: tuple[float, ...] = ()


class Pool:
    def __init__(self, state: State) -> None:
        texts = [utterance.text for _, utterance in reversed(state.recent_turns(_TURNS))]
        self._steps = [step for _, step in reversed(_window(state.steps, 4, _STEPS))]
        profile = {key: value for key, value in state.principal.items() if key != "history"}
        if "id" in profile:
            profile = dict.fromkeys(_OWN_IDS, profile["id"]) | profile
            del profile["id"]
        self._seen = [seen_in(step) for step in (*self._steps, *([Step(PROFILE, {}, profile)] if profile else []))]
        year = max((seen.year for seen in self._seen if seen.year), default=None) or _year_said(texts)
        self._said = [said_in(text, year) for text in texts]
        self._latest, self._agent = bounded(state.latest_words), bounded(state.agent_words)
        self._latest_terms, self._agent_terms = term_set(self._latest), term_set(self._agent)
        self._said_terms = frozenset().union(*(term_set(bounded(text)) for text in texts))
        self._used: dict[str, tuple[int, str]] = {}
        self.tried: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for ago, step in enumerate(self._steps):
            self.tried[step.object] |= arguments_of(step)
            for name, value in sorted(arguments_of(step)):
                self._used.setdefault(value, (ago, name))
        self._options: dict[Slot, list[Option]] = {}

    def options(self, slot: Slot) -> list[Option]:
        if slot not in self._options:
            gathered = self._gather(slot)
            self._options[slot] = gathered and self._describe(slot, gathered)
        return self._options[slot]

    def _gather(self, slot: Slot) -> list[Option]:
        found: dict[str, Option] = {}
        # Old events, and optional parameters, need some sign that a value is meant for the parameter.
        least = 0.0 if slot.parameter.required else 1.0
        for ago, seen in enumerate(self._seen):
            for offer in seen.offers(slot):
                if offer.prior < (least if ago <= 1 else max(least, 0.6)):
                    break
                option = found.get(offer.identity) or found.setdefault(offer.identity, Option(offer))
                if option.seen is None:
                    option.seen_ago = ago
                if option.seen is None or offer.prior > option.seen.prior:
                    option.offer = option.seen = offer
                    option.prior = offer.prior + 0.5 / (1 + (option.seen_ago or 0))
                if offer.record:
                    option.records.append(offer.record)
        for ago, said in enumerate(self._said):
            floor = max(least, 0.2 if ago == 0 else 0.9)
            for offer in said.offers(slot):
                if offer.prior < floor and offer.identity not in found:
                    continue
                option = found.get(offer.identity) or found.setdefault(offer.identity, Option(offer))
                if option.said is None:
                    option.said, option.said_ago = offer, ago
                    option.prior += offer.prior + 1.0 / (1 + ago)
        for option in found.values():
            value = option.offer.identity
            option.in_agent_words = len(value) > 2 and value in self._agent
            record = option.seen and option.seen.record
            option.prior += option.in_agent_words + (0.1 * len(record.terms & self._latest_terms) if record else 0)
        ranked = sorted(found.values(), key=lambda option: -option.prior)[:_MAX_OPTIONS]
        best_said = max((option.prior for option in ranked if not option.seen), default=0.0)
        known = min(3, sum(option.seen is not None for option in ranked))
        most = _MAX_SAID_OPTIONS if slot.parameter.required or slot.parameter.type == "array" else 2
        return [o for at, o in enumerate(ranked) if o.seen or (at < most + known and o.prior > best_said - _HOPELESS)]

    def _describe(self, slot: Slot, options: list[Option]) -> list[Option]:
        overlaps = [self._overlaps(option) for option in options]
        lead = [max(column) for column in zip(*overlaps, strict=True)]
        keyed = {shapes(o.offer.identity)[1] for o in options if o.seen and o.seen.features[0]}
        for option, overlap in zip(options, overlaps, strict=True):
            value, form = option.offer.identity, option.offer.form
            used = self._used.get(value)
            option.used, option.record_said = used is not None, overlap[1]
            outline = shapes(value)
            option.features = (
                *slot.features,
                *(option.said.features if option.said else _UNSAID),
                *(option.seen.features if option.seen else _UNSEEN),
                form,
                fits_form(slot, form),
                (outline[0] in slot.shapes) + (outline[1] in slot.shapes) if slot.shapes else math.nan,
                outline[1] in keyed if keyed else math.nan,
                value in slot.examples,
                value.count(" "),
                math.nan if option.said_ago is None else option.said_ago,
                math.nan if option.seen_ago is None else option.seen_ago,
                option.in_agent_words if self._agent else math.nan,
                len(value) > 2 and value in self._latest,
                *overlap,
                overlap[0] - lead[0],
                overlap[1] - lead[1],
                used[0] if used else math.nan,
                used is not None and used[1] != slot.parameter.name,
                len(options),
                options[0].prior - option.prior,
            )
        return options

    def _overlaps(self, option: Option) -> tuple[int, int, int]:
        """How many words the conversation shares with the record that the value names: "the blue kettle"."""
        record = option.seen and option.seen.record
        if not record:
            return 0, 0, 0
        words = record.terms
        return len(words & self._latest_terms), len(words & self._said_terms), len(words & self._agent_terms)

    def rows(self, tool: Tool) -> list[tuple[Slot, list[Option], list[tuple[float, ...]]]]:
        """For each parameter of the tool, its options and their `VALUE_FEATURES`."""
        tried, words, reads = self.tried.get(tool.name, ()), name_terms(tool.name), tool.effect == "read"
        table = []
        for slot, place, twins in slots_of(tool):
            untried, rows = 0, []
            options = self.options(slot)
            for option in options:
                used_here, said = (slot.parameter.name, option.offer.identity) in tried, option.said
                near = len(said.nearby.intersection(words)) / max(1, len(words)) if said else math.nan
                gap = said.features[_ORDER] - place if said else math.nan
                rows.append((*option.features, reads, used_here, untried, near, gap, twins))
                untried += not used_here
            table.append((slot, options, rows))
        return table


def _window(events: list[_T], head: int, size: int) -> list[_T]:
    return events if len(events) <= size else [*events[:head], *events[head - size :]]


def _year_said(texts: list[str]) -> int | None:
    dates = (span.value for text in texts for span in read_spans(text, None).spans if span.form == Form.DATE)
    # An old year is a birth date, not the year that the conversation is about.
    return max((int(text[:4]) for text in dates if text[:4].isdigit() and text[:4] >= "2020"), default=None)
