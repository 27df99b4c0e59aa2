"""A span with what surrounds it, and the offer that it makes to a parameter."""

import re
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.offers import WORDY, Offer, fits_form
from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import HALVES, Form, Reading, TextSpan, shapes
from rsta.core.slates import ValueSource
from rsta.core.text.words import name_terms
from rsta.core.values import Json, shorten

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
NEGATIONS = frozenset(name_terms("not no without never t disable exclude"))
_DISTINCT = (Form.CODE, Form.PATH, Form.EMAIL, Form.URL, Form.ACRONYM)
_ID_WORDS = frozenset(name_terms("id number no is"))
_QUANTITY = re.compile(r"[\d.]+-?(?:st|nd|rd|th|[kmc]?[gml]|[kmgt]b|w|h|x|min|days?|hours?)", re.IGNORECASE)
_MONEY = frozenset(name_terms("dollars usd euros eur pounds gbp yen"))


class Mention(NamedTuple):
    span: TextSpan
    before: list[str]
    after: list[str]
    close: frozenset[str]
    nearby: frozenset[str]
    label: str
    names: str
    """The term that introduces a code or a whole number: "order" in "order number 1042"."""
    rivals: int
    order: int
    """How many spans of its form the text has, and how many of them come before it."""
    money: bool
    negated: bool


def mention_of(span: TextSpan, reading: Reading) -> Mention:
    earlier, later = reading.around(span, 15, 5)
    before, after = earlier[:5], later[:2]
    alike = reading.starts_by_form.get((span.form, span.quoted), ())
    coded = not span.part and (span.form == Form.CODE or (span.form == Form.NUMBER and span.value.isdigit()))
    return Mention(
        span,
        before,
        after,
        close=frozenset((*before, *after)),
        nearby=frozenset((*earlier, *later)),
        label=f"said {shorten(reading.text[span.start : span.end], 30)}",
        names=_introduction(span, before, reading) if coded else "",
        rivals=len(alike),
        order=bisect_left(alike, span.start),
        money=reading.text[span.start - 1 : span.start] in ("$", "€", "£", "¥") or not _MONEY.isdisjoint(after[:1]),
        negated=not NEGATIONS.isdisjoint(before[:1])
        or any(start <= span.start < end for start, end in reading.negated),
    )


def _introduction(span: TextSpan, before: list[str], reading: Reading) -> str:
    """The last of a list is introduced as the first is: "orders A-1, A-2 and A-3"."""
    earlier = reading.words[: bisect_left(reading.starts, span.start)]
    if len(earlier) > 1 and span.form == Form.CODE:
        neighbour = earlier[-2] if earlier[-1].value.lower() in ("and", "or") else earlier[-1]
        if shapes(neighbour.value)[0] == shapes(span.value)[0]:
            plain = (
                word for word in reversed(earlier[-20:]) if word.form != Form.CODE and word.value not in ("and", "or")
            )
            before = [term for word in islice(plain, 3) for term in name_terms(word.value)]
    return next((term for term in before[:3] if term not in _ID_WORDS), "")


def offer_of(mention: Mention, slot: Slot, value: Json, option_said: float = 0.0) -> Offer | None:
    span, before, after = mention.span, mention.before, mention.after
    refused = mention.negated and slot.role != Role.FLAG
    if value is None or (refused and (option_said or span.form in (Form.CODE, Form.PATH))):
        return None
    if slot.role == Role.IDENTIFIER and not span.quoted and not _could_identify(mention, slot):
        return None
    named = just_before = follows = 0.0
    if shared := slot.cues.intersection(before):
        named, just_before = len(shared) / len(slot.cues), 1 / (1 + min(map(before.index, shared)))
    if shared := slot.cues.intersection(after):
        follows = 1 / (1 + min(map(after.index, shared)))
    described = len(slot.description & mention.close)
    prior = fits_form(slot, span.form) + named + just_before + follows + 2 * option_said + 0.7 * span.quoted
    prior += 0.2 * min(described, 2) - 0.3 * bool(span.part) - 0.2 * (span.form == Form.WORD)
    prior += 0.4 * (span.form in _DISTINCT or (slot.role == Role.PLACE and span.form == Form.WORD))
    prior += 0.6 * (span.part in HALVES)
    lead = _LEADING_WORDS.get(before[0], 0) if before else 9
    cues = named, just_before, follows, described, lead
    features = span.quoted, span.part, *cues, mention.rivals, mention.order, option_said, mention.money
    source: ValueSource = "enum" if slot.role == Role.CHOICE else "principal"
    place = mention.label, mention.nearby, None, mention.names, span.start
    return Offer(value, identity(value), span.form, prior, features, source, *place)


def _could_identify(mention: Mention, slot: Slot) -> bool:
    """Without being introduced as one, a plain word is no id, and a small number is a quantity."""
    span, before = mention.span, mention.before
    if span.form in (Form.EMAIL, Form.URL, Form.DATE, Form.TIME) or _QUANTITY.fullmatch(span.value):
        return "id" in before[:2] or span.form.name.lower() in slot.description
    if span.form in WORDY:
        if span.form == Form.WORD and (span.part or "-" in span.value):
            return True
        return "id" in before[:2] or (span.form == Form.NAME and not slot.cues.isdisjoint(before[:1]))
    introduced = span.part == 3 or "id" in before[:3] or mention.names in slot.cues
    return span.form != Form.NUMBER or ("." not in span.value and (introduced or len(span.value) > 3))
