"""The values that one utterance offers for one parameter."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.offers import STRICT_ROLES, WORDY, Offer, best, fits_form, typed
from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import Form, Span, form_of, read_spans
from rsta.core.slates import Source
from rsta.core.values import Json, shorten
from rsta.text.words import STOP_WORDS, name_terms

SAID_FEATURES = (
    "quoted",
    "part",
    "name_before",
    "name_just_before",
    "name_after",
    "description_near",
    "word_before",
    "rivals",
    "order",
    "option_said",
    "currency_sign",
)

_LEADING_WORDS = {
    term: group
    for group, words in enumerate(
        ("from", "to into", "as named called titled", "in at within", "of for", "is are be", "and or", "on by"), 1
    )
    for term in name_terms(words)
}
_NEGATIONS = frozenset(name_terms("not no without never t disable exclude"))
_FOLDER = frozenset(name_terms("folder directory"))
_PLACE_LEADS = ("in", "at")
_DISTINCT = (Form.CODE, Form.PATH, Form.EMAIL, Form.URL, Form.ACRONYM)
_ID_WORDS = frozenset(name_terms("id number no is"))
_MONEY = frozenset(name_terms("dollars usd euros eur pounds gbp yen"))
_MAX_SPANS = 120
_SLOTS_REMEMBERED = 500


class _Setting(NamedTuple):
    """What surrounds a span, whatever parameter it is tried for."""

    before: list[str]
    after: list[str]
    close: frozenset[str]
    nearby: frozenset[str]
    label: str


def _could_identify(span: Span, slot: Slot, before: list[str]) -> bool:
    """Without being introduced as one, a plain word is no id, and a small number is a quantity."""
    if span.form in (Form.EMAIL, Form.URL, Form.DATE):
        return "id" in before[:2] or span.form.name.lower() in slot.description
    if span.form in WORDY:
        return "id" in before[:2] or (span.form == Form.NAME and not slot.cues.isdisjoint(before[:1]))
    introduced = span.part == 3 or "id" in before[:3] or _named_thing(span, before) in slot.cues
    return span.form != Form.NUMBER or ("." not in span.value and (introduced or len(span.value) > 3))


def _named_thing(span: Span, before: list[str]) -> str:
    """The term that introduces a code or a whole number: "order" in "order number 1042"."""
    if (
        span.part
        or span.form not in (Form.CODE, Form.NUMBER)
        or (span.form == Form.NUMBER and not span.value.isdigit())
    ):
        return ""
    return next((term for term in before[:3] if term not in _ID_WORDS), "")


@lru_cache(maxsize=1_024)
def said_in(text: str, year: int | None) -> "Said":
    return Said(text, year)


class Said:
    def __init__(self, text: str, year: int | None) -> None:
        self._reading = read_spans(text, year)
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self._reading.words):
            for term in name_terms(word.value):
                self._places[term].append(at)
        self._settings: dict[tuple[int, int], _Setting] = {}
        self._offers: dict[Slot, tuple[Offer, ...]] = {}

    def offers(self, slot: Slot) -> tuple[Offer, ...]:
        found = self._offers.get(slot)
        if found is None:
            if len(self._offers) > _SLOTS_REMEMBERED:
                self._offers.clear()
            found = self._offers[slot] = () if slot.role == Role.STRUCTURE else self._match(slot)
        return found

    def _match(self, slot: Slot) -> tuple[Offer, ...]:
        found = [(span, value, 0.0) for span in self._spans(slot) if (value := typed(slot, span.value)) is not None]
        found += self._flag(slot) if slot.role == Role.FLAG else self._choices(slot)
        rivals: dict[tuple[Form, bool], list[int]] = defaultdict(list)
        for span, _, _ in found:
            if not span.part:
                rivals[span.form, span.quoted].append(span.start)
        offers = (self._offer(slot, *entry, rivals[entry[0].form, entry[0].quoted]) for entry in found)
        return best([offer for offer in offers if offer])

    def _offer(self, slot: Slot, span: Span, value: Json, option_said: float, rivals: list[int]) -> Offer | None:
        before, after, close, nearby, label = self._setting(span)
        refused = before and before[0] in _NEGATIONS and slot.role != Role.FLAG
        if refused and (option_said or span.form in (Form.CODE, Form.PATH)):
            return None
        name = slot.cues
        named = just_before = follows = 0.0
        if shared := name.intersection(before):
            named, just_before = len(shared) / len(name), 1 / (1 + min(map(before.index, shared)))
        if shared := name.intersection(after):
            follows = 1 / (1 + min(map(after.index, shared)))
        described = len(slot.description & close)
        if slot.role == Role.IDENTIFIER and not span.quoted and not _could_identify(span, slot, before):
            return None
        prior = fits_form(slot, span.form) + named + just_before + follows + 2 * option_said + 0.7 * span.quoted
        prior += 0.2 * min(described, 2) - 0.3 * bool(span.part) - 0.2 * (span.form == Form.WORD)
        prior += 0.4 * (span.form in _DISTINCT or (slot.role == Role.PLACE and span.form == Form.WORD))
        features = (
            span.quoted,
            span.part,
            named,
            just_before,
            follows,
            described,
            _LEADING_WORDS.get(before[0], 0) if before else 9,
            len(rivals),
            len([start for start in rivals if start < span.start]),
            option_said,
            self._reading.text[span.start - 1 : span.start] in ("$", "€", "£", "¥") or not _MONEY.isdisjoint(after[:1]),
        )
        source: Source = "enum" if slot.role == Role.CHOICE else "principal"
        return Offer(
            value, identity(value), span.form, prior, features, source, label, nearby, names=_named_thing(span, before)
        )

    def _setting(self, span: Span) -> _Setting:
        key = span.start, span.end
        if key not in self._settings:
            before, after = self._reading.around(span, 5, 2)
            nearby = frozenset(term for side in self._reading.around(span, 15, 5) for term in side)
            label = f"said {shorten(self._reading.text[span.start : span.end], 30)}"
            self._settings[key] = _Setting(before, after, frozenset((*before[:4], *after)), nearby, label)
        return self._settings[key]

    def _spans(self, slot: Slot) -> list[Span]:
        if slot.role == Role.FLAG or (slot.role == Role.CHOICE and slot.type == "string"):
            return []
        spans = list(self._reading.spans[:_MAX_SPANS])
        if slot.role in STRICT_ROLES:
            spans = [span for span in spans if fits_form(slot, span.form) or span.quoted]
        elif slot.type in ("integer", "number"):
            spans = [span for span in spans if span.form == Form.NUMBER]
        else:
            if slot.role not in (Role.TEXT, Role.QUERY, Role.OTHER, Role.NAME):
                spans = [span for span in spans if span.quoted or span.form != Form.PHRASE]
            taken = {span.start for span in spans if span.form != Form.PHRASE}
            spans += [word for word in self._words_near_name(slot) if word.start not in taken]
        # A date is respelt in ISO order, which is wrong for a parameter that asks for another.
        return [s for s in spans if slot.iso_dates or s.form != Form.DATE or s.value in self._reading.text]

    def _words_near_name(self, slot: Slot) -> list[Span]:
        """Plain words count only beside the parameter's name: "the reports folder", "my password is swordfish"."""
        cues = slot.cues | _FOLDER if slot.role == Role.FOLDER else slot.cues
        words = self._reading.words
        near: dict[int, Span] = {}
        for at in sorted(at for term in cues - STOP_WORDS if term in self._places for at in self._places[term][:5]):
            if words[at].value.lower().endswith("s") and not slot.parameter.name.lower().endswith("s"):
                continue  # "which tables exist" names no table
            following = [word for word in words[at + 1 : at + 4] if word.value.lower() not in STOP_WORDS]
            for word in (*words[max(0, at - 1) : at], *following[:2]):
                plain = word.form in WORDY and word.value.lower() not in STOP_WORDS
                if plain and not cues.issuperset(name_terms(word.value)):
                    near[word.start] = word
        for at in sorted(at for term in _PLACE_LEADS if slot.role == Role.PLACE for at in self._places.get(term, ())):
            after = words[at + 1 : at + 2]
            near |= {w.start: w for w in after if w.form == Form.WORD and w.value.lower() not in STOP_WORDS}
        return list(near.values())

    def _last_words(self, wanted: tuple[str, ...]) -> list[Span]:
        """Each term's last occurrence, since people correct themselves."""
        return [self._reading.words[at] for at in sorted(self._places[t][-1] for t in wanted if t in self._places)]

    def _flag(self, slot: Slot) -> list[tuple[Span, Json, float]]:
        said = self._last_words(tuple(slot.entity))
        if not said:
            return []
        value = not _NEGATIONS.intersection(self._reading.around(said[0], 3, 0)[0])
        return [(Span(said[0].value, Form.BOOLEAN, said[0].start, said[0].end), value, len(said) / len(slot.entity))]

    def _choices(self, slot: Slot) -> list[tuple[Span, Json, float]]:
        """The choices that the text names, each with the share of its words that were said."""
        found = []
        for option, words in slot.options if slot.type in ("string", "any") else ():
            said = self._last_words(words)
            if not said or len(said) < len(words) * (0.5 if slot.role == Role.CHOICE else 1):
                continue
            if len(words) == 1 or any(word.value.lower() not in STOP_WORDS for word in said):
                end = max(word.end for word in said if word.start < said[0].start + 40)
                share = len(said) / len(words) + 0.01 * len(said)
                found.append((Span(str(option), form_of(str(option)), said[0].start, end), option, share))
        return found
