"""The dynamic extractor: of all that is known of a principal, what bears on this instruction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from rsta.core.memories import Memory, Topic
from rsta.core.text.words import term_set
from rsta.core.values import Json
from rsta.principal.items import ItemFacts
from rsta.principal.wishes import Wishes

_EPISODES, _DISLIKED, _HISTORY = 20, 10, 1_000
_USUAL_FROM, _MOST_USUALS = 2, 20
_ONE_VISIT = 3_600


@dataclass(frozen=True)
class Brief:
    """What is known of a principal that bears on one instruction."""

    instruction: str
    wishes: Wishes
    today: date
    past: Sequence[ItemFacts] = ()
    """Oldest first."""
    disliked: Sequence[ItemFacts] = ()
    usuals: Sequence[ItemFacts] = ()
    question: str | None = None
    """What has to be asked, because it was never stated or seen."""
    knowledge: str = ""
    owner: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def is_personal(self) -> bool:
        wishes = self.wishes
        stated = wishes.limits or wishes.likes or wishes.dislikes or wishes.cheap or wishes.habit or wishes.together
        return bool(stated or self.past or self.disliked or self.knowledge)


def day_of(time: float) -> date:
    """The day of a moment, in UTC."""
    return datetime.fromtimestamp(time, UTC).date()


def standing_wishes(memories: Sequence[Memory]) -> Wishes:
    """The tastes and limits that a profile holds."""

    def said(topic: Topic) -> tuple[str, ...]:
        return tuple(str(one.value) for one in memories if one.topic == topic)

    return Wishes(likes=said("likes"), dislikes=said("dislikes"), exclusions=said("avoids"), diets=said("diet"))


def extract(instruction: str, wishes: Wishes, history: Json, memories: Sequence[Memory], now: float) -> Brief:
    """`history` is the principal's as a request gives it, and counts as older than any memory."""
    episodes = [(one, ItemFacts(one.about.get("item") or one.value)) for one in memories if one.kind == "episodic"]
    verdicts = {item.id: one.topic for one, item in episodes if one.topic != "took"}
    disliked = {item.id: item for _, item in episodes if verdicts.get(item.id) == "disliked"}
    given = [(0.0, ItemFacts(entry)) for entry in (history[-_HISTORY:] if isinstance(history, list) else ())]
    taken = [*given, *((one.time, item) for one, item in episodes if one.topic == "took")]
    taken = [(time, item) for time, item in taken if item.id not in disliked]
    liked = [item for one, item in episodes if one.topic == "liked" and item.id not in disliked]
    usuals, question = _usuals(wishes, taken, liked) if wishes.habit else ([], None)
    past = _bearing([*(item for _, item in taken), *liked], wishes, _EPISODES)
    return Brief(
        instruction, wishes, day_of(now), past, _bearing(list(disliked.values()), wishes, _DISLIKED), usuals, question
    )


def _bearing(items: list[ItemFacts], wishes: Wishes, most: int) -> list[ItemFacts]:
    """The latest, and after them those that share a word with a need, however old."""
    asked = frozenset().union(*(term_set(need.words) for need in wishes.needs))
    return sorted(items, key=lambda item: not asked.isdisjoint(item.kind_terms))[-most:]


def _usuals(
    wishes: Wishes, taken: list[tuple[float, ItemFacts]], liked: list[ItemFacts]
) -> tuple[list[ItemFacts], str | None]:
    counts = Counter(item.id for item in (*(item for _, item in taken), *liked))
    latest = {item.id: item for item in (*liked, *(item for _, item in taken))}
    regular = [latest[id] for id, count in counts.most_common() if count >= _USUAL_FROM]
    recent = [item for _, item in reversed(taken)]
    kinds = [need.words for need in wishes.needs[:1]]
    if kinds and wishes.habit and not wishes.habit_is_all:
        pool = recent if wishes.habit == "last" else regular
        fitting = [item for item in pool if term_set(kinds[0]) <= item.terms][:1]
        return fitting, None if fitting else f"Which {kinds[0]} do you mean? I know of no usual one."
    if wishes.habit == "last":
        # A history without dates does not say where one visit ended.
        visit = {item.id: item for time, item in taken if time and time > taken[-1][0] - _ONE_VISIT}
        regular = list(visit.values()) or recent[:1]
    return regular[:_MOST_USUALS], None if regular else "Which items do you mean? I know of none that you usually take."
