"""Pools a trajectory's offers into the options for each parameter, and describes each option to the value model."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from rsta.candidates.grounding.facts import Record, ResultValue, arguments_of, value_terms
from rsta.candidates.grounding.history import HISTORY_FEATURES, ArgumentHistory
from rsta.candidates.grounding.mentions import SAID_FEATURES
from rsta.candidates.grounding.offers import SPELLING_FEATURES, Offer, fits_form, kind_fit, looks_of, spelling, typed
from rsta.candidates.grounding.remembered import remembered_from
from rsta.candidates.grounding.said import said_in
from rsta.candidates.grounding.seen import PROFILE, SEEN_FEATURES, Seen, seen_in
from rsta.candidates.grounding.slots import SLOT_FEATURES, Role, Slot, usages_of, vocabulary_of
from rsta.candidates.grounding.spans import HALVES, Form, form_of, read_spans, shapes
from rsta.core.locks import cached_property
from rsta.core.precedents import Precedents
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import Usage
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Tool, server_of

VALUE_FEATURES = (
    *SLOT_FEATURES,
    *SAID_FEATURES,
    *SEEN_FEATURES,
    *("form", "form_expected", "shape_of_example", "shape_of_seen", "is_example", "words"),
    *("said_ago", "seen_ago", "in_agent_words", "in_latest_words"),
    *("record_in_latest", "record_in_said", "record_in_agent", "record_lead_latest", "record_lead_said"),
    *("used_ago", "used_for_other", "options", "prior_behind"),
    *("record_match", "record_margin", "value_named", "value_margin", "value_in_latest", "value_in_agent"),
    *("inside_other", "holds_other", "times_seen", "steps", "steps_this_turn", "is_default", "only_remembered"),
    *("prior_margin", "keyed_options", "seen_options", "slashes_behind", "times_said"),
    *SPELLING_FEATURES,
    *HISTORY_FEATURES,
    *("tool_reads", "tool_used_it", "untried_rank", "tool_words_near", "order_gap", "twins"),
    *("usage_given", "usage_copied", "usage_looked_up", "usage_written", "usage_kept"),
    *("kind_fit", "kind_worst_fit", "kind_fit_behind"),
    *("in_tool_text", "extension_in_tool_text", "same_server", "like_source_tool", "better_elsewhere"),
    *("remembered_tasks", "remembered_share", "remembered_words"),
    *("direction_fits", "half_fits"),
)
CATEGORICAL_VALUE_FEATURES = ("role", "form", "word_before", "type")

_T = TypeVar("_T")
_MAX_OPTIONS, _MAX_SAID_OPTIONS, _MAX_REMEMBERED = 10, 5, 4
_OWN_IDS = ("user_id", "customer_id", "employee_id", "member_id")
_HOPELESS = 2.0
_ORDER, _QUOTED = SAID_FEATURES.index("order"), SAID_FEATURES.index("quoted")
_PART, _WORD_BEFORE = SAID_FEATURES.index("part"), SAID_FEATURES.index("word_before")
_DIRECTION = SLOT_FEATURES.index("direction")
_CONTEXT_COVERS = SEEN_FEATURES.index("context_covers")
# A long trajectory is read through a window, so that its 200th step costs about as much as its 20th.
_TURNS, _STEPS = 12, 24
_RECENT_RESULTS, _STANDING_OUT = 4, 4
_NEVER_LOOSE = (Role.TEXT, Role.QUERY, Role.FLAG, Role.CHOICE, Role.STRUCTURE, Role.MONEY, Role.NUMBER)
_UNSAID, _UNSEEN = (math.nan,) * len(SAID_FEATURES), (math.nan,) * len(SEEN_FEATURES)
_NO_PRECEDENTS = Precedents()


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
    carried: bool = False
    in_agent_words: bool = False
    record_said: int = 0
    record_match: float = 0.0
    named: float = 0.0
    """The share of the value's own words that the principal used."""
    features: tuple[float, ...] = ()


class SlotOptions(NamedTuple):
    """The options for one parameter of one tool, each with its `VALUE_FEATURES`."""

    slot: Slot
    usage: Usage
    options: list[Option]
    rows: list[tuple[float, ...]]


class Pool:
    """All that a trajectory, and the principal's earlier ones, offer as values."""

    def __init__(self, state: State, precedents: Precedents = _NO_PRECEDENTS, intent: str = "") -> None:
        texts = [utterance.text for _, utterance in reversed(state.recent_turns(_TURNS))]
        self._steps = [step for _, step in reversed(_window(state.steps, 4, _STEPS))]
        self._progress = min(len(state.steps), 8), min(len(state.steps_this_turn), 5)
        profile = {key: value for key, value in state.principal.items() if key != "history"}
        if "id" in profile:
            profile = dict.fromkeys(_OWN_IDS, profile["id"]) | profile
            del profile["id"]
        self._seen = [seen_in(step) for step in (*self._steps, *([Step(PROFILE, {}, profile)] if profile else []))]
        self._remembered = remembered_from(precedents)
        year = max((seen.year for seen in self._seen if seen.year), default=None) or _year_said(texts)
        self._said = [said_in(text, year) for text in texts]
        self._latest, self._agent = bounded(state.latest_words), f"{bounded(state.agent_words)} {intent}".strip()
        self._latest_terms, self._agent_terms = term_set(self._latest), term_set(self._agent)
        self._said_terms = frozenset().union(*(term_set(bounded(text)) for text in texts))
        self._history = ArgumentHistory(self._steps)
        self.tried: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for step in self._steps:
            self.tried[step.object] |= arguments_of(step)
        self._options: dict[tuple[Slot, str], list[Option]] = {}
        self._matches: dict[Record, float] = {}

    def options(self, slot: Slot, tool: Tool) -> list[Option]:
        """Tools share the options of a parameter, unless their server has remembered values for it."""
        remembered = self._remembered.values(tool.name, slot.parameter.name)
        key = slot, server_of(tool.name) if remembered else ""
        if key not in self._options:
            found = self._gather(slot)
            if slot.parameter.required or remembered:
                self._add_remembered(slot, tool, found)
            self._options[key] = self._describe(slot, self._likeliest(slot, found)) if found else []
        return self._options[key]

    def _gather(self, slot: Slot) -> dict[str, Option]:
        found: dict[str, Option] = {}
        # Old events, and optional parameters, need some sign that a value is meant for the parameter.
        least = 0.0 if slot.parameter.required else 1.0
        for ago, seen in enumerate(self._seen):
            for offer in seen.offers(slot):
                if offer.prior < (least if ago <= 1 else max(least, 0.6)):
                    break
                self._add_seen(found, offer, seen, ago)
        if slot.parameter.required and slot.role not in _NEVER_LOOSE:
            for ago, facts in self._standing_out:
                for offer in self._seen[ago].loose_offers(slot, facts):
                    if offer.identity not in found:
                        self._add_seen(found, offer, self._seen[ago], ago)
        for ago, said in enumerate(self._said):
            floor = max(least, 0.2 if ago == 0 else 0.9)
            for offer in said.offers(slot):
                if offer.prior < floor and offer.identity not in found:
                    continue
                option = found.get(offer.identity) or found.setdefault(offer.identity, Option(offer))
                if option.said is None:
                    option.said, option.said_ago = offer, ago
                    option.prior += offer.prior + 1.0 / (1 + ago)
        if slot.role == Role.FILE:
            self._keep_spelling(found)
        return found

    def _keep_spelling(self, found: dict[str, Option]) -> None:
        """A result may echo its call's path in full. The spelling that the agent gave has worked, so it stays."""
        for ago, step in enumerate(self._steps):
            for given in sorted(text for _, text in arguments_of(step) if form_of(text) == Form.PATH):
                echoes = [one for text, one in found.items() if text.endswith(f"/{given}") and one.seen_ago == ago]
                if len(echoes) == 1:  # several are other files of that name
                    echoes[0].offer = echoes[0].offer._replace(value=given)

    def _add_seen(self, found: dict[str, Option], offer: Offer, seen: Seen, ago: int) -> None:
        option = found.get(offer.identity) or found.setdefault(offer.identity, Option(offer))
        if option.seen is None:
            option.seen_ago = ago
        if option.seen is None or offer.prior > option.seen.prior:
            option.offer = option.seen = offer
            option.prior = offer.prior + 0.5 / (1 + (option.seen_ago or 0))
        if offer.record:
            option.records.append(offer.record)
            if offer.source != "call":
                option.record_match = max(option.record_match, self._match(offer.record, seen))

    def _add_remembered(self, slot: Slot, tool: Tool, found: dict[str, Option]) -> None:
        """The commonest values of earlier runs, and those of their values and listings that the request names."""
        values = self._remembered.values(tool.name, slot.parameter.name)
        offers = [
            (at < 2, Offer(value, text, form_of(text), 1.0 + known.share, _UNSEEN, "memory", "used in earlier tasks"))
            for at, (text, known) in enumerate(values.items())
            if (value := typed(slot, known.value)) is not None
        ]
        for listing in self._remembered.listings:
            label = f"{listing.object} in an earlier task"
            listed = seen_in(listing).offers(slot)
            offers += [(len(listed) == 1, one._replace(source="memory", label=label)) for one in listed]
        new = [offer for usual, offer in offers if offer.identity not in found and (usual or self._named(offer))]
        for offer in sorted(new, key=lambda offer: -self._named(offer))[:_MAX_REMEMBERED]:
            found.setdefault(offer.identity, Option(offer, prior=offer.prior))

    def _match(self, record: Record, seen: Seen) -> float:
        """How well the principal's words pick this record out from the others of its result."""
        if record not in self._matches:
            shared = sorted(record.terms & self._said_terms)
            self._matches[record] = sum(seen.facts.rarity.get(term, 0.0) for term in shared)
        return self._matches[record]

    def _named(self, offer: Offer) -> float:
        return _share(value_terms(offer.identity), self._said_terms)

    @cached_property
    def _standing_out(self) -> list[tuple[int, list[ResultValue]]]:
        """By recent result, the values that the principal named, and those that open its best matching record."""
        found = []
        for ago, seen in enumerate(self._seen[: min(_RECENT_RESULTS, len(self._steps))]):
            facts = seen.facts
            sharing = (
                f for term in sorted(self._said_terms & facts.by_value_term.keys()) for f in facts.by_value_term[term]
            )
            shares = {fact: _share(value_terms(fact.value), self._said_terms) for fact in sharing}
            named = {fact.value: fact for fact in sorted(shares, key=lambda f: -shares[f]) if shares[fact] >= 0.5}
            best = max(facts.records, key=lambda record: self._match(record, seen), default=None)
            opening = facts.records[best][:2] if best and ago <= 1 else []
            found.append((ago, [*list(named.values())[:_STANDING_OUT], *opening]))
        return found

    def _likeliest(self, slot: Slot, found: dict[str, Option]) -> list[Option]:
        for option in found.values():
            value = option.offer.identity
            option.in_agent_words = len(value) > 2 and value in self._agent
            option.named = self._named(option.offer)
            option.carried = self._history.gave(slot.parameter.name, value)
            option.prior += option.in_agent_words + option.carried + 0.4 * min(option.record_match, 3)
            option.prior += option.named * (option.said is None)
        ranked = sorted(found.values(), key=lambda option: -option.prior)[:_MAX_OPTIONS]
        best_said = max((option.prior for option in ranked if option.said and not option.seen), default=0.0)
        known = min(3, sum(option.seen is not None for option in ranked))
        most = _MAX_SAID_OPTIONS if slot.parameter.required or slot.parameter.type == "array" else 2
        return [
            option
            for at, option in enumerate(ranked)
            if option.seen or not option.said or (at < most + known and option.prior > best_said - _HOPELESS)
        ]

    def _describe(self, slot: Slot, options: list[Option]) -> list[Option]:
        overlaps = [self._overlaps(option) for option in options]
        lead = [max(column) for column in zip(*overlaps, strict=True)]
        keyed = {shapes(o.offer.identity)[1] for o in options if o.seen and o.seen.features[0]}
        texts = [option.offer.identity.casefold() for option in options]
        prior_margins = _margins([option.prior for option in options])
        keyed_options = sum(bool(o.seen and o.seen.features[_CONTEXT_COVERS] >= 0.5) for o in options)
        seen_options = sum(o.seen is not None for o in options)
        most_slashes = max(option.offer.identity.count("/") for option in options)
        record_margins = _margins([option.record_match for option in options])
        value_margins = _margins([option.named * (option.seen is not None or not option.said) for option in options])
        for at, (option, overlap) in enumerate(zip(options, overlaps, strict=True)):
            value, form = option.offer.identity, option.offer.form
            used = self._history.last_use(value)
            option.used, option.record_said = used is not None, overlap[1]
            outline, own_terms = shapes(value), value_terms(value)
            rivals = [text for other, text in enumerate(texts) if other != at]
            option.features = (
                *slot.features,
                *(option.said.features if option.said else _UNSAID),
                *(option.seen.features if option.seen else _UNSEEN if option.said else option.offer.features),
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
                option.record_match,
                record_margins[at],
                option.named,
                value_margins[at],
                _share(own_terms, self._latest_terms),
                _share(own_terms, self._agent_terms) if self._agent else math.nan,
                any(texts[at] in text for text in rivals),
                any(text in texts[at] for text in rivals if len(text) > 2),
                min(len(option.records), 5),
                *self._progress,
                option.offer.value == slot.parameter.default,
                not option.said and not option.seen,
                prior_margins[at],
                keyed_options,
                seen_options,
                value.count("/") - most_slashes,
                min(self._latest.count(value), 3) if len(value) > 2 else math.nan,
                *spelling(value),
                *self._history.features(slot.parameter.name, value),
            )
        return options

    def _overlaps(self, option: Option) -> tuple[int, int, int]:
        """How many words the conversation shares with the record that the value names: "the blue kettle"."""
        record = option.seen and option.seen.record
        if not record:
            return 0, 0, 0
        words = record.terms
        return len(words & self._latest_terms), len(words & self._said_terms), len(words & self._agent_terms)

    def rows(self, tool: Tool, model: ValueScorer) -> list[SlotOptions]:
        """For each parameter of the tool that is worth grounding."""
        slots = usages_of(tool, model)
        options = {slot: _allowed(self.options(slot, tool), usage) for slot, _, _, usage in slots}
        best_priors: dict[str, float] = defaultdict(float)
        for option in (option for own in options.values() for option in own):
            best_priors[option.offer.identity] = max(best_priors[option.offer.identity], option.prior)
        tried, words, reads = self.tried.get(tool.name, ()), name_terms(tool.name), tool.effect == "read"
        server, vocabulary = server_of(tool.name), vocabulary_of(tool)
        required = [slot for slot, *_ in slots if slot.parameter.required]
        table = []
        for slot, place, twins, usage in slots:
            if not options[slot]:
                table.append(SlotOptions(slot, usage, [], []))
                continue
            untried, rows = 0, []
            remembered = self._remembered.values(tool.name, slot.parameter.name)
            fits = [kind_fit(usage.looks, looks_of(option.offer.identity)) for option in options[slot]]
            best_fit = max((fit[0] for fit in fits), default=0.0)
            for option, fit in zip(options[slot], fits, strict=True):
                value, said, source = option.offer.identity, option.said, option.offer.tool
                used_here, known = (slot.parameter.name, value) in tried, remembered.get(value)
                extension = value.rpartition(".")[2].lower() if option.offer.form == Form.PATH else ""
                rows.append(
                    (
                        *option.features,
                        reads,
                        used_here,
                        untried,
                        len(said.nearby.intersection(words)) / max(1, len(words)) if said else math.nan,
                        said.features[_ORDER] - place if said else math.nan,
                        twins,
                        *usage[:5],
                        *fit,
                        fit[0] - best_fit,
                        _share(value_terms(value), vocabulary),
                        extension in vocabulary if extension.isalnum() else math.nan,
                        server_of(source) == server if source else math.nan,
                        len(set(words[1:]).intersection(name_terms(source))) if source else math.nan,
                        best_priors[value] - option.prior,
                        min(known.tasks, 20) if known else 0 if remembered else math.nan,
                        known.share if known else 0 if remembered else math.nan,
                        _share(self._latest_terms, known.terms) if known else math.nan,
                        *_placing(said, slot, required),
                    )
                )
                untried += not used_here
            table.append(SlotOptions(slot, usage, options[slot], rows))
        return table


def _placing(said: Offer | None, slot: Slot, required: list[Slot]) -> tuple[float, float]:
    """Whether "from" or "to" before the value suits the parameter, and whether its half of "a/b" does.

    Trees seldom find these agreements by themselves, since neither side says anything alone.
    """
    if said is None:
        return math.nan, math.nan
    direction, lead, part = slot.features[_DIRECTION], said.features[_WORD_BEFORE], said.features[_PART]
    halves = dict(zip(HALVES, required, strict=False)) if len(required) > 1 else {}
    return (
        direction == lead if direction and lead in (1, 2) else math.nan,
        halves.get(int(part)) is slot if part in HALVES else math.nan,
    )


def _allowed(options: list[Option], usage: Usage) -> list[Option]:
    """What an agent writes is never guessed. It can only have been dictated, in quotes."""
    if usage.is_written:
        return [option for option in options if option.said and option.said.features[_QUOTED]]
    return options


def _share(own: frozenset[str], among: frozenset[str]) -> float:
    return len(own & among) / len(own) if own else 0.0


def _margins(scores: list[float]) -> list[float]:
    """By how much each is ahead of the best of the others."""
    first, second, *_ = sorted([*scores, 0.0], reverse=True)
    return [score - (second if score == first else first) for score in scores]


def _window(events: list[_T], head: int, size: int) -> list[_T]:
    return events if len(events) <= size else [*events[:head], *events[head - size :]]


def _year_said(texts: list[str]) -> int | None:
    dates = (span.value for text in texts for span in read_spans(text, None).spans if span.form == Form.DATE)
    # An old year is a birth date, not the year that the conversation is about.
    return max((int(text[:4]) for text in dates if text[:4].isdigit() and text[:4] >= "2020"), default=None)
