"""From judged items to a bundle, or to the question of which limit to relax."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsta.core.text.words import term_set
from rsta.principal.brief import Brief
from rsta.principal.bundles.exact import cheapest
from rsta.principal.bundles.problem import BundleProblem, Numbers
from rsta.principal.bundles.search import search
from rsta.principal.items import ItemFacts
from rsta.principal.limits import amount_text
from rsta.principal.scoring import ItemScore, Tier
from rsta.principal.wishes import Need

_ANSWERS_A_NEED = 0.75
"""Of the best item's relevance."""
_COST, _SPONSORED = 0.3, 0.3
_DECLARED, _SHARED = 0.3, 0.05
_TRAITS = ("brand", "collection", "series", "style", "color", "colour", "material", "finish")


@dataclass(frozen=True)
class Assembled:
    """The items chosen for a bundle and their total, or the question to ask if none fits."""

    chosen: Sequence[tuple[int, int]] = ()
    """Positions among the items, each with its quantity."""
    total: float | None = None
    question: str | None = None


@dataclass(frozen=True)
class BundleSlot:
    """One need of a bundle, and the items that could fill it."""

    need: Need
    members: list[int]


def slots_of(items: Sequence[ItemFacts], verdicts: Sequence[ItemScore], brief: Brief) -> list[BundleSlot]:
    """Each usual is a need of its own. None unless several things are wanted at once."""
    wishes = brief.wishes
    slots = [
        BundleSlot(Need(one.title), [at for at, g in enumerate(items) if g.id == one.id][:1]) for one in brief.usuals
    ]
    if not (wishes.together or len(slots) > 1):
        return []
    used = {at for slot in slots for at in slot.members}
    for number, need in enumerate(wishes.needs):
        if number == 0 and slots and not wishes.habit_is_all:
            continue
        own = [at for at, one in enumerate(verdicts) if one.need == number and at not in used]
        floor = _ANSWERS_A_NEED * max((verdicts[at].relevance for at in own), default=0.0)
        own = [at for at in own if verdicts[at].relevance >= floor]
        # "Pens" is answered by pens, and by a pen holder only if there are none.
        exact = [at for at in own if term_set(str(items[at].field("category", "type") or "")) == term_set(need.words)]
        slots.append(BundleSlot(need, exact or own))
    return slots if len(slots) > 1 or any(slot.need.quantity > 1 for slot in slots) else []


def impasse(items: Sequence[ItemFacts], verdicts: Sequence[ItemScore], brief: Brief) -> str | None:
    """The question to ask if every item of the one kind that is wanted breaks a limit. Another kind will not do."""
    if len(brief.wishes.needs) != 1:
        return None
    words = brief.wishes.needs[0].words
    own = [one for item, one in zip(items, verdicts, strict=True) if term_set(words) <= item.terms]
    if not own or any(one.tier != Tier.BREAKS_A_LIMIT for one in own):
        return None
    limits = list(dict.fromkeys(breach.limit for one in own for breach in one.breaches))
    return f"No {words} fits all your limits. Shall I look for something else, or relax {_either(limits)}?"


class Assembler:
    """Chooses the best item for each slot of a bundle, within the budget."""

    def __init__(
        self, items: Sequence[ItemFacts], verdicts: Sequence[ItemScore], brief: Brief, taken: Collection[int] = ()
    ) -> None:
        """`taken` are already in the cart: they fill their needs, and count towards the budget."""
        self._items, self._verdicts, self._taken = items, verdicts, taken
        self._budget = math.inf if brief.wishes.budget is None else brief.wishes.budget
        self._pairs = _compatibility(items)

    def assemble(self, slots: Sequence[BundleSlot]) -> Assembled:
        problem = self._problem(slots)
        if (chosen := search(problem)) is None:
            return Assembled(question=self._question(slots))
        quantities = {at: slot.need.quantity for slot in slots for at in slot.members}
        total = None if any(self._items[at].price is None for at in chosen) else round(problem.prices[chosen].sum(), 4)
        return Assembled([(at, quantities[at]) for at in chosen if at not in self._taken], total)

    def _limits(self, at: int) -> set[str]:
        """An item that does not say its price or its delivery date is not let into a bundle on trust."""
        return {breach.limit for breach in self._verdicts[at].breaches}

    def _problem(self, slots: Sequence[BundleSlot], relaxed: Collection[str] = ()) -> BundleProblem:
        prices, categories = np.zeros(len(self._items)), []
        for slot in slots:
            prices[slot.members] = [(self._items[at].price or 0.0) * slot.need.quantity for at in slot.members]
            taken = [at for at in slot.members if at in self._taken][:1]
            categories.append(taken or [at for at in slot.members if self._limits(at) <= set(relaxed)])
        usual_total = sum(float(np.median(prices[slot.members])) for slot in slots if slot.members)
        scores = np.array([one.score - _SPONSORED * (one.tier == Tier.SPONSORED) for one in self._verdicts])
        worth = scores - _COST * prices / (usual_total or 1.0)
        return BundleProblem(worth, prices, self._pairs, categories, [1] * len(slots), self._budget)

    def _question(self, slots: Sequence[BundleSlot]) -> str:
        """Names each limit that is enough by itself, or else all that are in the way."""
        if lacking := [slot.need.words for slot in slots if not slot.members]:
            return f"Nothing on offer fits {_either(lacking)}. Shall I leave that out, or look for something else?"
        limits = list(Counter(limit for slot in slots for at in slot.members for limit in sorted(self._limits(at))))
        of_money = [limit for limit in limits if limit.startswith("the budget")]
        ways = [limit for limit in limits if limit not in of_money and search(self._problem(slots, [limit]))]
        unlimited = replace(self._problem(slots, of_money), budget=math.inf)
        if all(unlimited.categories) and (chosen := cheapest(unlimited)):
            named = f"the budget of {amount_text(self._budget)}" if self._budget < math.inf else of_money[0]
            ways.insert(0, f"{named} (the cheapest set costs {amount_text(unlimited.prices[chosen].sum())})")
        if ways:
            return f"Nothing fits all your limits. Shall I leave something out, or relax {_either(ways)}?"
        if search(replace(self._problem(slots, limits), budget=math.inf)):
            limits += ["the budget"] * (self._budget < math.inf and not of_money)
            return f"Nothing fits unless several limits give way. Which shall I relax, of {', '.join(limits)}?"
        return "The items on offer do not go together. Which shall I leave out?"


def _either(options: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))


def _compatibility(items: Sequence[ItemFacts]) -> Numbers:
    pairs, places = np.zeros((len(items), len(items))), {item.id: at for at, item in enumerate(items)}
    sharing: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, item in enumerate(items):
        for trait in (trait for trait in _TRAITS if item.field(trait)):
            sharing[trait, str(item.field(trait)).casefold()].append(at)
    for own in sharing.values():
        pairs[np.ix_(own, own)] += _SHARED
    for names, worth in ((("compatible with", "goes with"), _DECLARED), (("incompatible with",), -math.inf)):
        for at, item in enumerate(items):
            others = [places[id] for id in item.related(*names) if id in places]
            pairs[at, others] = pairs[others, at] = worth
    np.fill_diagonal(pairs, 0.0)
    return pairs
