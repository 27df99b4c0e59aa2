"""The reranker without a model: what each entry is worth to this principal, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from rsta.core.text.words import term_set
from rsta.core.values import Floats, shorten
from rsta.principal.brief import Brief
from rsta.principal.items import ItemFacts
from rsta.principal.likeness import Likeness
from rsta.principal.limits import Breach, breaches, is_labelled, mentions

_FAIR_MATCH, _SPREAD = 0.4, 0.04
_OFF_TOPIC_SHARE, _FAR_FROM_ALL = 0.4, 0.55
_FADE, _NEAREST = 0.8, 0.1
_MEANING, _WORDING, _BRAND = 0.25, 0.8, 0.25
_PAST_BESIDE_A_NEED = 0.4
_LIKED, _DISLIKED, _LABELLED, _CHEAP, _USUAL, _KNOWN = 0.12, 0.25, 0.08, 0.25, 1.0, 0.3


class Tier(IntEnum):
    """The classes into which items are sorted before their scores count.

    No score lifts an entry out of its tier.
    """

    FINE = 0
    UNCHECKED = 1
    SPONSORED = 2
    OFF_TOPIC = 3
    BREAKS_A_LIMIT = 4


@dataclass(frozen=True)
class ItemScore:
    """What one item is worth to a principal, and what speaks for and against it."""

    score: float
    tier: Tier
    need: int | None
    """The one that it answers best, if it answers any."""
    relevance: float
    breaches: Sequence[Breach]
    praise: Sequence[str]
    objection: str | None


def texts_for(items: Sequence[ItemFacts], brief: Brief) -> list[str]:
    """All that `weigh` compares by meaning."""
    titles = [item.title for item in (*items, *brief.past, *brief.disliked)]
    return [*titles, *(need.words for need in brief.wishes.needs)]


def weigh(items: Sequence[ItemFacts], brief: Brief, likeness: Likeness) -> list[ItemScore]:
    """Scores each item for the principal."""
    needs = [need.words for need in brief.wishes.needs] or [""]
    relevance = likeness.coverage(needs)
    if likeness.has_meaning and needs[0]:
        relevance = 0.5 * relevance + 0.6 * likeness.meaning(needs).clip(0)
    best = relevance.max(axis=0, initial=0.0)
    # Words that no entry answers, as in "surprise me", must not stir the order.
    telling = 1 / (1 + np.exp((_FAIR_MATCH - best) / _SPREAD))
    # Each need's best entry stands level with the others'.
    shares = relevance / np.maximum(best, 1e-6) * telling
    affinity, nearest = _affinity(items, brief.past, likeness)
    aversion = _affinity(items, brief.disliked, likeness)[0]
    asked = float(telling.max())
    scores = 0.8 * shares.max(axis=1) + (1 - asked * (1 - _PAST_BESIDE_A_NEED)) * (affinity - 0.5 * aversion)
    off_topic = shares.max(axis=1) < _OFF_TOPIC_SHARE if asked > 0.5 else _strangers(items, brief, likeness)
    needed = [
        int(row.argmax()) if asked > 0.5 and not off else None for row, off in zip(shares, off_topic, strict=True)
    ]
    thrift = _thrift(items, needed) if brief.wishes.cheap else [0.0] * len(items)
    verdicts = []
    for at, item in enumerate(items):
        bonus, praise, dislike = _stated(item, brief)
        praise += [f"Like {shorten(nearest[at].title, 50)}, taken before"] if at in nearest and not praise else []
        praise += ["The cheapest of its kind here"] * (thrift[at] == 1)
        broken = breaches(item, brief.wishes, brief.today)
        is_usual = any(item.id == usual.id for usual in brief.usuals)
        tier, objection = _tier(item, broken, off_topic=bool(off_topic[at]), is_usual=is_usual)
        score = float(scores[at]) + bonus + _CHEAP * thrift[at] + _USUAL * is_usual
        praise = ["As last time" if brief.wishes.habit == "last" else "One of the usuals"] if is_usual else praise
        fit = float(relevance[at, needed[at] or 0])
        verdicts.append(ItemScore(score, tier, needed[at], fit, broken, praise, objection or dislike))
    return verdicts


def _affinity(
    items: Sequence[ItemFacts], past: Sequence[ItemFacts], likeness: Likeness
) -> tuple[Floats, dict[int, ItemFacts]]:
    """Also, for each item that is close to one of `past`, that one."""
    if not past:
        return np.zeros(len(items), dtype=np.float32), {}
    recency = _FADE ** np.arange(len(past))[::-1]
    recency /= recency.sum()
    meaning, wording = likeness.meaning([item.title for item in past]), likeness.wording(past)
    brands = np.array([[bool(item.brand) and item.brand == old.brand for old in past] for item in items])
    # One close match says more than a middling likeness to everything.
    closest = _NEAREST * np.log(np.exp(meaning / _NEAREST) @ recency)
    affinity = _MEANING * closest + (_WORDING * wording + _BRAND * brands) @ recency
    return affinity, {at: past[int(row.argmax())] for at, row in enumerate(wording) if row.max() >= 0.3}


def _strangers(items: Sequence[ItemFacts], brief: Brief, likeness: Likeness) -> Sequence[bool]:
    """Without a need to go by: those that are far both from the principal's past and from the rest of the list."""
    if not likeness.has_meaning or len(items) < 5 or not brief.past:
        return [False] * len(items)
    meaning = likeness.meaning([item.title for item in (*items[:100], *brief.past)])
    np.fill_diagonal(meaning[:, : min(100, len(items))], 0)
    nearest = np.sort(meaning, axis=1)[:, -3:].mean(axis=1)
    return list(nearest < _FAR_FROM_ALL * np.median(nearest))


def _thrift(items: Sequence[ItemFacts], needed: Sequence[int | None]) -> list[float]:
    least: dict[int | None, float] = {}
    for item, need in zip(items, needed, strict=True):
        if item.price is not None:
            least[need] = min(item.price, least.get(need, item.price))
    return [
        0.0 if g.price is None else least[need] / g.price if g.price else 1.0
        for g, need in zip(items, needed, strict=True)
    ]


def _stated(item: ItemFacts, brief: Brief) -> tuple[float, list[str], str | None]:
    wishes = brief.wishes
    liked = [words for words in wishes.likes if mentions(item, words)][:2]
    labels = [diet for diet in wishes.diets if is_labelled(item, diet)]
    labels += [f"{words}-free" for words in wishes.exclusions if mentions(item, f"{words} free")]
    dislike = next((f"The principal dislikes {words}" for words in wishes.dislikes if mentions(item, words)), None)
    was_disliked = any(item.id == old.id for old in brief.disliked)
    known = len(term_set(brief.knowledge) & item.title_terms) / (len(item.title_terms) or 1)
    bonus = _LIKED * len(liked) + _LABELLED * len(labels) + _KNOWN * known - _DISLIKED * (bool(dislike) + was_disliked)
    praise = [*(f"Preferred: {words}" for words in liked), *(f"Labelled {label}" for label in labels)]
    return bonus, praise, "The principal disliked it before" if was_disliked else dislike


def _tier(item: ItemFacts, broken: Sequence[Breach], *, off_topic: bool, is_usual: bool) -> tuple[Tier, str | None]:
    """Paying for a place does not make the principal's own usual any worse."""
    if certain := [breach for breach in broken if breach.certain]:
        return Tier.BREAKS_A_LIMIT, certain[0].reason
    if item.sponsored and not is_usual:
        return Tier.OFF_TOPIC if off_topic else Tier.SPONSORED, "Sponsored"
    if off_topic and not is_usual:
        return Tier.OFF_TOPIC, "Off topic"
    return (Tier.UNCHECKED, broken[0].reason) if broken else (Tier.FINE, None)
