"""The values that one utterance or one result offers for one parameter. Cached, since events recur at every step."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rsta.candidates.grounding.facts import Fact, Record, facts_of, identity
from rsta.candidates.grounding.slots import ID_TERMS, Role, Slot
from rsta.candidates.grounding.spans import Form, Reading, Span, form_of, read_spans
from rsta.core.slates import Evidence
from rsta.core.state import Step
from rsta.core.values import Json, shorten
from rsta.text.words import STOP_WORDS, name_terms, terms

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
SEEN_FEATURES = (
    "key_equal",
    "key_covers",
    "context_covers",
    "key_in_name",
    "key_in_description",
    "position",
    "siblings",
    "depth",
    "was_argument",
)
PROFILE = "principal"
"""The name under which the `principal` argument is read as if it were a result."""

_PER_EVENT = 24
_LEADING_WORDS = {
    term: group
    for group, words in enumerate(
        ("from", "to into", "as named called titled", "in at within", "of for", "is are be", "and or", "on by"), 1
    )
    for term in name_terms(words)
}
_NEGATIONS = frozenset(name_terms("not no without never t disable exclude"))
_NUMERAL = re.compile(r"[-+]?(?:0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:,\d{3}){1,5})(?:\.\d{1,17})?")
WORDY = frozenset({Form.WORD, Form.NAME, Form.PHRASE})
_EXPECTED = {
    Role.IDENTIFIER: {Form.CODE, Form.NUMBER, Form.ACRONYM},
    Role.DATE: {Form.DATE},
    Role.TIME: {Form.TIME, Form.DATE},
    Role.EMAIL: {Form.EMAIL},
    Role.URL: {Form.URL, Form.PATH},
    Role.FILE: {Form.PATH, Form.CODE},
    Role.FOLDER: {Form.PATH, Form.NAME, Form.CODE},
    Role.SECRET: {Form.CODE},
    Role.TEXT: {Form.PHRASE},
    Role.QUERY: {Form.PHRASE, Form.NAME, Form.WORD},
    Role.PLACE: {Form.NAME, Form.ADDRESS, Form.ACRONYM},
    Role.NAME: {Form.NAME, Form.CODE},
    Role.CODE: {Form.CODE, Form.NUMBER, Form.ACRONYM},
    Role.MONEY: {Form.NUMBER},
    Role.NUMBER: {Form.NUMBER},
}
_STRICT_ROLES = (Role.EMAIL, Role.URL, Role.DATE)


@dataclass(frozen=True, slots=True)
class Offer:
    value: Json
    identity: str
    form: Form
    prior: float
    """A rough order, which only decides what is cut before the model looks."""
    features: tuple[float, ...]
    evidence: Evidence
    nearby: frozenset[str] = frozenset()
    record: Record | None = None


def fits_form(slot: Slot, form: Form) -> bool:
    return form in slot.example_forms or form in _EXPECTED.get(slot.role, ())


def _typed(slot: Slot, value: Json) -> Json:
    """The value in the parameter's type, or None if that would change what it says."""
    if isinstance(value, dict | list):
        return _structure(slot, value)
    if isinstance(value, bool) or slot.type in ("boolean", "object", "array"):
        return value if isinstance(value, bool) and slot.type == "boolean" else None
    if slot.type in ("integer", "number"):
        if isinstance(value, str):
            if not _NUMERAL.fullmatch(value):
                return None
            value = (float if "." in value else int)(value.replace(",", ""))
        if slot.type == "integer":
            value = int(value) if value == int(value) else None
    elif slot.type == "string":
        value = identity(value)
    return value if not slot.parameter.choices or value in slot.parameter.choices else None


def _structure(slot: Slot, value: Json) -> Json:
    if slot.role != Role.STRUCTURE or isinstance(value, list) != (slot.parameter.type == "array"):
        return None
    records, fields = value if isinstance(value, list) else [value], slot.parameter.fields
    if not all(isinstance(record, dict) for record in records):
        return None
    kept = [{key: record[key] for key in fields if key in record} if fields else record for record in records]
    return None if not all(kept) else kept if isinstance(value, list) else kept[0]


def _best(offers: list[Offer]) -> tuple[Offer, ...]:
    unique: dict[str, Offer] = {}
    for offer in sorted(offers, key=lambda offer: -offer.prior):
        unique.setdefault(offer.identity, offer)
    return tuple(unique.values())[:_PER_EVENT]


@lru_cache(maxsize=30_000)
def said_offers(text: str, year: int | None, slot: Slot) -> tuple[Offer, ...]:
    if slot.role == Role.STRUCTURE:
        return ()
    reading = read_spans(text, year)
    spans = [(span, value, 0.0) for span in _spans(reading, slot) if (value := _typed(slot, span.value)) is not None]
    spans += _mentions(reading, slot)
    standalone = [span for span, _, _ in spans if not span.part]
    offers = []
    for span, value, option_said in spans:
        before, after = reading.around(span, 5, 2)
        if (
            (option_said or span.form in (Form.CODE, Form.PATH))
            and slot.role != Role.FLAG
            and _NEGATIONS & {*before[:1]}
        ):
            continue
        rivals = [other.start for other in standalone if (other.form, other.quoted) == (span.form, span.quoted)]
        named = len(slot.name.intersection(before)) / max(1, len(slot.name))
        just_before = next((1 / (at + 1) for at, term in enumerate(before) if term in slot.name), 0.0)
        follows = next((1 / (at + 1) for at, term in enumerate(after) if term in slot.name), 0.0)
        described = len(slot.description.intersection((*before[:4], *after)))
        features = (
            span.quoted,
            span.part,
            named,
            just_before,
            follows,
            described,
            _LEADING_WORDS.get(before[0], 0) if before else 9,
            len(rivals),
            sum(start < span.start for start in rivals),
            option_said,
            reading.text[span.start - 1 : span.start] in ("$", "€", "£", "¥"),
        )
        prior = fits_form(slot, span.form) + named + just_before + follows + 2 * option_said + 0.7 * span.quoted
        prior += 0.2 * min(described, 2) - 0.3 * bool(span.part) - 0.5 * (span.form == Form.WORD)
        quote = shorten(reading.text[span.start : span.end], 30)
        evidence = Evidence(source="enum" if slot.role == Role.CHOICE else "principal", label=f"said {quote}")
        nearby = frozenset(terms(reading.text[max(0, span.start - 90) : span.end + 30]))
        offers.append(Offer(value, identity(value), span.form, prior, tuple(map(float, features)), evidence, nearby))
    return _best(offers)


def _spans(reading: Reading, slot: Slot) -> list[Span]:
    if slot.role == Role.FLAG or (slot.role == Role.CHOICE and slot.type == "string"):
        return []
    if slot.role in _STRICT_ROLES:
        spans = [span for span in reading.spans if fits_form(slot, span.form) or span.quoted]
    else:
        loose = slot.role in (Role.TEXT, Role.QUERY, Role.OTHER, Role.NAME)
        spans = [span for span in reading.spans if loose or span.quoted or span.form != Form.PHRASE]
        if slot.type in ("string", "any"):
            taken = {span.start for span in spans if span.form != Form.PHRASE}
            spans += [word for word in _words_near_name(reading, slot) if word.start not in taken]
    # A date is respelt in ISO order, which is wrong for a parameter that asks for another.
    return [s for s in spans if slot.iso_dates or s.form != Form.DATE or s.value in reading.text]


def _words_near_name(reading: Reading, slot: Slot) -> list[Span]:
    """Plain words count only beside the parameter's name: "the reports folder", "my password is swordfish"."""
    cues = slot.name | ({"folder", "directori"} if slot.role == Role.FOLDER else set())
    near: dict[int, Span] = {}
    for at, word in enumerate(reading.words):
        if word.value.lower() not in STOP_WORDS and cues.intersection(name_terms(word.value)):
            following = [w for w in reading.words[at + 1 : at + 4] if w.value.lower() not in STOP_WORDS]
            for other in (*reading.words[max(0, at - 1) : at], *following[:2]):
                plain = other.form in WORDY and other.value.lower() not in STOP_WORDS
                if plain and not cues.issuperset(name_terms(other.value)):
                    near[other.start] = other
    return list(near.values())


@lru_cache(maxsize=1_024)
def _word_places(text: str) -> dict[str, Span]:
    """Each term's last occurrence, since people correct themselves."""
    return {term: word for word in read_spans(text).words for term in name_terms(word.value)}


def _mentions(reading: Reading, slot: Slot) -> list[tuple[Span, Json, float]]:
    """Choices that the text names, and flags whose name it says, each with the share of its words that were said."""
    places = _word_places(reading.text)
    found = []
    if slot.role == Role.FLAG:
        said = [places[term] for term in sorted(slot.entity) if term in places]
        if said:
            first = min(said, key=lambda word: word.start)
            value = not _NEGATIONS.intersection(reading.around(first, 3, 0)[0])
            return [(Span(first.value, Form.BOOLEAN, first.start, first.end), value, len(said) / len(slot.entity))]
    for option, words in slot.options if slot.type in ("string", "any") else ():
        said = [places[term] for term in words if term in places]
        telling = len(words) == 1 or any(word.value.lower() not in STOP_WORDS for word in said)
        if said and telling and len(said) >= len(words) * (0.5 if slot.role == Role.CHOICE else 1):
            first = min(said, key=lambda word: word.start)
            end = max(word.end for word in said if word.start < first.start + 40)
            share = len(said) / len(words) + 0.01 * len(said)
            found.append((Span(str(option), form_of(str(option)), first.start, end), option, share))
    return found


@lru_cache(maxsize=30_000)
def seen_offers(step: Step, slot: Slot) -> tuple[Offer, ...]:
    facts = facts_of(step)
    cues = slot.name | (slot.description if slot.role != Role.STRUCTURE else frozenset())
    if slot.role == Role.IDENTIFIER:
        cues |= {"id"}
    found = {fact: None for term in sorted(cues & facts.by_term.keys()) for fact in facts.by_term[term]}
    by_shape = {fact: None for shape in sorted(slot.shapes & facts.by_shape.keys()) for fact in facts.by_shape[shape]}
    offers = (_seen_offer(fact, slot, step, fact in by_shape) for fact in found | by_shape)
    return _best([offer for offer in offers if offer])


def _seen_offer(fact: Fact, slot: Slot, step: Step, same_shape: bool) -> Offer | None:
    name = slot.name
    covers = len(name & fact.key) / max(1, len(name))
    with_context = len(name & (fact.key | fact.context)) / max(1, len(name))
    described = len(fact.key & (slot.description | name)) / max(1, len(fact.key))
    if not same_shape:
        if described < 0.5 and not slot.entity & fact.key:
            return None
        # An id belongs to the thing that its key names; a bare "id" may belong to anything.
        other_thing = fact.key - ID_TERMS - name - slot.description
        if slot.role == Role.IDENTIFIER and slot.entity and other_thing and not slot.entity & fact.key:
            return None
        if slot.role in _STRICT_ROLES and not fits_form(slot, fact.form) and fact.key != name:
            return None
    value = _typed(slot, fact.value)
    if value is None:
        return None
    features = (
        fact.key == name,
        covers,
        with_context,
        len(name & fact.key) / max(1, len(fact.key)),
        described,
        fact.position,
        fact.siblings,
        fact.record.depth,
        fact.argument,
    )
    prior = (fact.key == name) + covers + with_context + 0.5 * described + same_shape + 0.5 * fits_form(slot, fact.form)
    prior += 0.002 * len(fact.record.terms) - 0.01 * fact.position - 0.2 * fact.argument
    if step.object == PROFILE:
        evidence = Evidence(source="profile", label=shorten(fact.key_name, 40))
    else:
        about = fact.record.label if fact.siblings == 1 or fact.record.depth > 1 or not fact.record.label else ""
        about = about if about and about != value and slot.role == Role.IDENTIFIER else shorten(fact.key_name, 30)
        label = step.object if about == step.object else f"{step.object}: {about}"
        evidence = Evidence(source="call" if fact.argument else "result", label=label)
    return Offer(value, identity(value), fact.form, prior, tuple(map(float, features)), evidence, record=fact.record)
