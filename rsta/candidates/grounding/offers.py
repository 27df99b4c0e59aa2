"""A value that an utterance or a result offers for a parameter."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from rsta.candidates.grounding.facts import Record, identity
from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import Form
from rsta.core.slates import ValueSource
from rsta.core.text.words import RECENT_VALUES
from rsta.core.values import Json

_PER_EVENT = 60
_SLOTS_REMEMBERED = 500
_NUMERAL = re.compile(r"[-+]?(?:0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:,\d{3}){1,5})(?:\.\d{1,17})?")
_LOOKS = [
    re.compile(pattern)
    for pattern in (
        r"^[-\d.]*\d$",
        r"\d",
        " ",
        r"\w\.[A-Za-z]\w{0,4}$",
        r"/|^\.$",
        "@",
        r"^\d{4}-\d\d",
        "^[A-Z]",
        "[a-z]",
    )
]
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
SPELLING_FEATURES = ("length", "digits", "capitalised", "absolute", "slashes", "has_extension", "joined")
STRICT_ROLES = (Role.EMAIL, Role.URL, Role.DATE)


class Offer(NamedTuple):
    value: Json
    identity: str
    form: Form
    prior: float
    """A rough order, which only decides what is cut before the model looks."""
    features: tuple[float, ...]
    source: ValueSource
    label: str
    nearby: frozenset[str] = frozenset()
    record: Record | None = None
    names: str = ""
    """The sort of thing that the words introduce it as."""
    start: int = -1
    """Where it stands in its utterance."""
    tool: str = ""
    """Whose call or result holds it."""


class OfferSource:
    """An event recurs in each later request, so it is matched against each parameter once."""

    def __init__(self) -> None:
        self._offers: dict[Slot, tuple[Offer, ...]] = {}

    def offers(self, slot: Slot) -> tuple[Offer, ...]:
        found = self._offers.get(slot)
        if found is None:
            if len(self._offers) > _SLOTS_REMEMBERED:
                self._offers.clear()
            found = self._offers[slot] = self._match(slot)
        return found

    def _match(self, slot: Slot) -> tuple[Offer, ...]:
        raise NotImplementedError


def fits_form(slot: Slot, form: Form) -> bool:
    return form in slot.example_forms or form in _EXPECTED.get(slot.role, ())


@lru_cache(maxsize=RECENT_VALUES)
def spelling(text: str) -> tuple[float, ...]:
    """In the order of `SPELLING_FEATURES`."""
    start = text[:100]
    digits = sum(map(str.isdigit, start)) / max(1, len(start))
    as_path = start.startswith("/"), start.count("/"), "." in start[-6:]
    return len(start), digits, start[:1].isupper(), *as_path, "-" in start or "_" in start


@lru_cache(maxsize=RECENT_VALUES)
def looks_of(text: str) -> tuple[bool, ...]:
    """Whether the value has each of the looks that `Usage.looks` gives a chance for."""
    return tuple(bool(pattern.search(text[:200])) for pattern in _LOOKS)


@lru_cache(maxsize=RECENT_VALUES)
def kind_fit(expected: tuple[float, ...], looks: tuple[bool, ...]) -> tuple[float, float]:
    """How likely a parameter's value is to look so: in all respects together as a logarithm, and in the worst one."""
    if not expected:
        return math.nan, math.nan
    chances = [chance if has else 1 - chance for chance, has in zip(expected, looks, strict=True)]
    return sum(math.log(chance + 0.01) for chance in chances), min(chances)


def typed(slot: Slot, value: Json) -> Json:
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


def best(offers: list[Offer]) -> tuple[Offer, ...]:
    if len(offers) < 2:
        return tuple(offers)
    unique: dict[str, Offer] = {}
    for offer in sorted(offers, key=lambda offer: -offer.prior):
        unique.setdefault(offer.identity, offer)
    return tuple(unique.values())[:_PER_EVENT]
