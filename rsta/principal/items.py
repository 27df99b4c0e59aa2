"""An entry of someone's list, read for what matters to a principal. Field names vary from service to service."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from rsta.core.locks import cached_property
from rsta.core.text.words import name_terms, spoken, term_set, terms
from rsta.core.values import Json, JsonObject
from rsta.sources.tables.numerals import read_number

_IDS = ("id", "sku", "product id", "item id", "asin", "listing id", "url", "link")
_TITLES = ("title", "name", "product name", "item name", "label")
_PRICES = ("price", "unit price", "sale price", "current price")
_PAID = ("sponsored", "is sponsored", "ad", "is ad", "promoted", "is promoted", "advertisement", "paid placement")
_DAYS = ("delivery days", "shipping days", "ships in days", "lead time days", "days to deliver")
_DATES = ("delivery date", "arrives", "arrives by", "arrival date", "eta", "estimated delivery")
_RELATIONS = ("compatible with", "goes with", "incompatible with")
_MARKED = re.compile(
    r"[\[(]\s*(?:sponsored|promoted|ad)\s*[\])]|^\s*(?:sponsored|promoted|ad)\s*(?:[:|·]|[-–] |$)", re.I
)
_RANGE = re.compile(r"(?<=\S)\s*(?:[-–]|\bto\b)\s*(?=\D{0,4}\d)")
_NO = ("", "0", "no", "false", "none", "n")
_LONGEST_TEXT, _DEEPEST = 20_000, 6


class ItemFacts:
    """An item's title, price, words and other facts, whatever its fields are called."""

    def __init__(self, entry: Json) -> None:
        self.entry: JsonObject = entry if isinstance(entry, dict) else {"title": str(entry)}
        self._fields = {spoken(str(name)): value for name, value in self.entry.items() if value is not None}
        self.title = str(self.field(*_TITLES) or self.field(*_IDS) or "")[:300]
        own_ids = (value for name, value in self._fields.items() if name.endswith(" id"))
        self.id = str(next((one for one in (self.field(*_IDS), *own_ids) if one is not None), self.title))

    def field(self, *names: str) -> Json:
        return next((self._fields[name] for name in names if name in self._fields), None)

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return term_set(self.title)

    @cached_property
    def brand(self) -> str:
        return str(self.field("brand", "manufacturer", "author", "artist") or "").casefold()

    @cached_property
    def phrases(self) -> list[str]:
        """All that it says of itself in words. A true flag counts as its name, and a false one as its denial."""
        said = {name: value for name, value in self._fields.items() if name not in (*_IDS, *_RELATIONS, *_PAID)}
        return [text[:_LONGEST_TEXT] for text in _texts(said, "", _DEEPEST)]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(term for text in self.phrases for term in terms(text[:1_000]))

    @cached_property
    def kind_terms(self) -> frozenset[str]:
        """What it is, as against what its description mentions."""
        return self.title_terms | frozenset(name_terms(str(self.field("category", "type", "product type") or "")))

    @cached_property
    def price(self) -> float | None:
        given = self.field(*_PRICES) if self.field(*_PRICES) is not None else self._only("price")
        if isinstance(given, dict):
            given = given.get("amount", given.get("value"))
        if isinstance(given, str) and given.strip() and (reading := read_number(_RANGE.split(given.strip())[-1])):
            # "1,299" and "1.299" read two ways, and a limit must hold for both, as for the top of a range.
            given = max((value for value in reading[:2] if isinstance(value, int | float)), default=None)
        return float(given) if type(given) in (int, float) and 0 <= given < 1e11 else None

    def _only(self, word: str) -> Json:
        found = [value for name, value in self._fields.items() if word in name.split() and "cents" not in name]
        return found[0] if len(found) == 1 else None

    @cached_property
    def sponsored(self) -> bool:
        flags = (str(self._fields[name]).strip().lower() not in _NO for name in _PAID if name in self._fields)
        return any(flags) or any(_MARKED.search(text[:300]) for text in self.phrases)

    @property
    def lasting(self) -> JsonObject:
        """Without what holds only today, and without its id."""
        passing = (*_IDS, *_PAID, *_DAYS, *_DATES, "stock")
        return {n: v for n, v in self.entry.items() if (name := spoken(str(n))) not in passing and "price" not in name}

    def arrival(self, today: date) -> date | None:
        if days := re.findall(r"\d+", str(self.field(*_DAYS))[:40].partition(".")[0]):
            said = str(self.field(*_DAYS)).lower()
            return today + timedelta(
                min(max(map(int, days)) * (31 if "month" in said else 7 if "week" in said else 1), 36_500)
            )
        with suppress(ValueError):
            return date.fromisoformat(str(self.field(*_DATES))[:10])
        return None

    def related(self, *names: str) -> set[str]:
        given = self.field(*names) or []
        return {str(one).strip() for one in (given if isinstance(given, list) else re.split(r"[|,;]", str(given)))}


def _texts(value: Json, name: str, depth: int) -> Iterator[str]:
    if isinstance(value, bool) or (isinstance(value, str) and value.lower() in ("yes", "no", "true", "false")):
        yield name if str(value).lower() in ("true", "yes") else f"not {name}"
    elif isinstance(value, str) and not value.startswith(("http://", "https://")):
        yield f"free from {value}" if name in ("free from", "free of") else value
    elif isinstance(value, dict | list) and depth:
        for key, inner in value.items() if isinstance(value, dict) else ((name, one) for one in value[:200]):
            yield from _texts(inner, spoken(str(key)), depth - 1)


def _is_an_entry(value: Json) -> bool:
    """A name with only a count is a search's facet."""
    return (
        isinstance(value, dict)
        and bool(ItemFacts(value).field(*_TITLES))
        and not ("count" in value and len(value) <= 2)
    )


def listings(value: Json, depth: int = _DEEPEST) -> Iterator[list[JsonObject]]:
    """The lists in a result whose entries all have a title."""
    if isinstance(value, list) and value and all(map(_is_an_entry, value)):
        yield value
    elif isinstance(value, dict | list) and depth:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from listings(inner, depth - 1)
