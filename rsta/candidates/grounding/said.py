"""The values that one utterance offers for one parameter."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from rsta.candidates.grounding.mentions import NEGATIONS, Mention, mention_of, offer_of
from rsta.candidates.grounding.offers import STRICT_ROLES, WORDY, Offer, OfferSource, best, fits_form, typed
from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import Form, TextSpan, form_of, read_spans
from rsta.core.text.words import STOP_WORDS, name_terms
from rsta.core.values import Json

_FOLDER = frozenset(name_terms("folder directory"))
_PLACE_LEADS = ("in", "at")
_MAX_SPANS, _MOST_OFFERS = 120, 16
_CURRENCY_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP"}

_Plain = list[tuple[Mention, Json, Offer | None]]
"""The spans that suit a sort of parameter, each with its typed value and what it offers if no word points to it."""


@lru_cache(maxsize=256)
def said_in(text: str, year: int | None) -> "Said":
    return Said(text, year)


class Said(OfferSource):
    def __init__(self, text: str, year: int | None) -> None:
        self._reading = read_spans(text, year)
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self._reading.words):
            for term in name_terms(word.value):
                self._places[term].append(at)
        self._mentions = {span: mention_of(span, self._reading) for span in self._reading.spans[:_MAX_SPANS]}
        self._spans = list(self._mentions)
        self._plain: dict[object, _Plain] = {}
        super().__init__()

    def _match(self, slot: Slot) -> tuple[Offer, ...]:
        if slot.role == Role.STRUCTURE:
            return ()
        named = self._flag(slot) if slot.role == Role.FLAG else self._choices(slot)
        named += self._currencies(slot) if "currenc" in slot.name else []
        plain = self._plain_offers(slot)
        if slot.type in ("string", "any") and slot.role != Role.CHOICE and slot.role not in STRICT_ROLES:
            named += [(word, word.value, 0.0) for word in self._words_near_name(slot)]
        offers = [offer_of(self._mention(span), slot, value, share) for span, value, share in named]
        cues = slot.cues | slot.description
        offers += [offer if cues.isdisjoint(m.close) else offer_of(m, slot, value) for m, value, offer in plain]
        return best([offer for offer in offers if offer])[:_MOST_OFFERS]

    def _mention(self, span: TextSpan) -> Mention:
        return self._mentions.get(span) or self._mentions.setdefault(span, mention_of(span, self._reading))

    def _plain_offers(self, slot: Slot) -> _Plain:
        """Shared by all parameters of one sort, since most spans have no cue for most of them."""
        sort = slot if slot.role == Role.CHOICE else (slot.role, slot.type, slot.example_forms, slot.iso_dates)
        if sort not in self._plain:
            nameless = replace(slot, cues=frozenset(), description=frozenset())
            values = ((self._mentions[span], typed(slot, span.value)) for span in self._suitable(slot))
            self._plain[sort] = [(m, value, offer_of(m, nameless, value)) for m, value in values if value is not None]
        return self._plain[sort]

    def _suitable(self, slot: Slot) -> list[TextSpan]:
        if slot.role == Role.FLAG or (slot.role == Role.CHOICE and slot.type == "string"):
            return []
        spans = self._spans
        if slot.role in STRICT_ROLES:
            spans = [span for span in spans if fits_form(slot, span.form) or span.quoted]
        elif slot.type in ("integer", "number"):
            spans = [span for span in spans if span.form == Form.NUMBER]
        elif slot.role not in (Role.TEXT, Role.QUERY, Role.OTHER, Role.NAME):
            spans = [span for span in spans if span.quoted or span.form != Form.PHRASE]
        # A date is respelt in ISO order, which is wrong for a parameter that asks for another.
        return [s for s in spans if slot.iso_dates or s.form != Form.DATE or s.value in self._reading.text]

    def _words_near_name(self, slot: Slot) -> list[TextSpan]:
        """Plain words count only beside the parameter's name: "the reports folder", "my password is swordfish"."""
        cues = slot.cues | _FOLDER if slot.role == Role.FOLDER else slot.cues
        words = self._reading.words
        near: dict[int, TextSpan] = {}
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

    def _currencies(self, slot: Slot) -> list[tuple[TextSpan, Json, float]]:
        """A sign such as €, or its code, says the currency, in the spelling of the parameter's choices or examples."""
        spellings = {str(known).upper(): known for known in (*sorted(slot.examples), *slot.parameter.choices)}
        found = [(code, self._reading.text.find(sign)) for sign, code in _CURRENCY_SIGNS.items()]
        found += [(word.value, word.start) for word in self._reading.words if word.value in _CURRENCY_SIGNS.values()]
        values = [(typed(slot, spellings.get(code, code)), at) for code, at in found if at >= 0]
        return [(TextSpan(value, Form.ACRONYM, at, at + 1), value, 1.0) for value, at in values if value]

    def _last_words(self, wanted: tuple[str, ...]) -> list[TextSpan]:
        """Each term's last occurrence, since people correct themselves."""
        return [self._reading.words[at] for at in sorted(self._places[t][-1] for t in wanted if t in self._places)]

    def _flag(self, slot: Slot) -> list[tuple[TextSpan, Json, float]]:
        said = self._last_words(tuple(slot.entity))
        if not said:
            return []
        value = not NEGATIONS.intersection(self._reading.around(said[0], 3, 0)[0])
        return [
            (TextSpan(said[0].value, Form.BOOLEAN, said[0].start, said[0].end), value, len(said) / len(slot.entity))
        ]

    def _choices(self, slot: Slot) -> list[tuple[TextSpan, Json, float]]:
        """The choices that the text names, each with the share of its words that were said."""
        found = []
        for option, words in slot.options if slot.type in ("string", "any") else ():
            said = self._last_words(words)
            if not said or len(said) < len(words) * (0.5 if slot.role == Role.CHOICE else 1):
                continue
            if len(words) == 1 or any(word.value.lower() not in STOP_WORDS for word in said):
                end = max(word.end for word in said if word.start < said[0].start + 40)
                share = len(said) / len(words) + 0.01 * len(said)
                found.append((TextSpan(str(option), form_of(str(option)), said[0].start, end), option, share))
        return found
