"""Whether an item breaks a hard limit, as far as it says of itself."""

import re
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rsta.core.text.words import name_terms, terms
from rsta.principal.foods import DIETS, FAMILIES, FROM_ANIMALS, IMITATIONS, LABELS
from rsta.principal.items import ItemFacts
from rsta.principal.wishes import Wishes

_Terms = tuple[str, ...]
_DENIALS = frozenset(name_terms("no not non without faux imitation zero"))
_FILLERS = frozenset(name_terms("added contains contain has from of any"))
_SHELVES = frozenset(name_terms("category categories type department aisle section"))
_FREE = "free"
_OTHER_PRODUCTS = ("option", "version", "variant", "available", "on request")


class Breach(NamedTuple):
    """A hard limit that an item breaks, or may break."""

    limit: str
    """As a question would name it."""
    reason: str
    certain: bool = True
    """False where the item does not say."""


def amount_text(amount: float) -> str:
    """An amount of money, with cents only if it has any."""
    return f"{amount:,.2f}".removesuffix(".00")


def breaches(item: ItemFacts, wishes: Wishes, today: date) -> list[Breach]:
    """The principal's hard limits that an item breaks, or cannot be shown to keep."""
    found = []
    if (most := wishes.most_for_one) is not None and (item.price is None or item.price > most):
        limit = f"the budget of {amount_text(most)}"
        found.append(Breach(limit, "It has no price", False) if item.price is None else Breach(limit, f"Over {limit}"))
    for words in wishes.exclusions:
        if held := _contains(item, words):
            named = "" if name_terms(held) == name_terms(words) else f" ({held})"
            found.append(Breach(f"no {words}", f"The principal excludes {words}{named}"))
    for diet in wishes.diets:
        if is_labelled(item, diet):
            continue
        held = next(filter(None, (_contains(item, words) for words in DIETS[diet])), None)
        if held or _denies(item, name_terms(diet)):
            found.append(Breach(diet, f"Not {diet}: {held}" if held else f"Not {diet}"))
    if wishes.deadline and ((arrival := item.arrival(today)) is None or arrival > wishes.deadline):
        limit = f"delivery by {wishes.deadline}"
        found.append(
            Breach(
                limit, f"It arrives after {wishes.deadline}" if arrival else "It has no delivery date", bool(arrival)
            )
        )
    return found


def _contains(item: ItemFacts, words: str) -> str | None:
    """The word that gives it away. "Gluten-free" clears the bread in the title, but not wheat among the ingredients."""
    family = name_terms(words)
    if family not in FAMILIES:
        return words if mentions(item, words) else None
    cleared = _denies(item, family) or (family in FROM_ANIMALS and is_labelled(item, "vegan"))
    searched = ItemFacts({"contains": item.field("allergens", "contains")}) if cleared else _unshelved(item)
    return next((member for member in FAMILIES[family] if mentions(searched, member)), None)


def _unshelved(item: ItemFacts) -> ItemFacts:
    """Oat milk stands among the dairy."""
    title = name_terms(item.title)
    if not any(before in IMITATIONS.get((term,), ()) for before, term in pairwise(title)):
        return item
    return ItemFacts({name: value for name, value in item.entry.items() if _SHELVES.isdisjoint(name_terms(str(name)))})


def is_labelled(item: ItemFacts, diet: str) -> bool:
    """A vegan option is another product."""
    own = (label for label in LABELS[diet] if mentions(item, label))
    return any(not any(mentions(item, f"{label} {other}") for other in _OTHER_PRODUCTS) for label in own)


def mentions(item: ItemFacts, words: str) -> bool:
    """Whether an item names these words without denying them."""
    return False in _uses(item, name_terms(words))


def _denies(item: ItemFacts, phrase: _Terms) -> bool:
    return True in _uses(item, phrase)


def _uses(item: ItemFacts, phrase: _Terms) -> set[bool]:
    """For each place where the item has these words, whether it denies them."""
    return {
        _is_denied(sentence, at, phrase)
        for text in item.phrases
        for sentence in _sentences(text)
        if phrase and phrase[0] in sentence
        for at in range(len(sentence))
        if sentence[at : at + len(phrase)] == phrase
        if not (at and sentence[at - 1] in IMITATIONS.get(phrase, ()))
    }


def _is_denied(sentence: _Terms, at: int, phrase: _Terms) -> bool:
    before = [term for term in sentence[max(0, at - 3) : at] if term not in _FILLERS]
    follows = sentence[at + len(phrase) :][:2]
    free_from = sentence[max(0, at - 2) : at] in ((_FREE, "from"), (_FREE, "of"))
    is_free = follows[:1] == (_FREE,) and follows[1:] not in (("rang",), ("ship",), ("deliveri",))
    # "Not peanut free" denies the denial.
    return free_from or is_free != (bool(before) and before[-1] in _DENIALS)


@lru_cache(maxsize=20_000)
def _sentences(text: str) -> list[_Terms]:
    return [tuple(terms(part, keep_stop_words=True)) for part in re.split(r"[,;.|()\n]", text)]
