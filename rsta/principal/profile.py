"""The profile generator. It sees one principal's words, choices and feedback, and nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rsta.core.memories import Memory, MemorySource, memory
from rsta.core.redaction import has_mask
from rsta.core.text.words import term_set
from rsta.core.values import JsonObject, compact, shorten
from rsta.principal.items import ItemFacts
from rsta.principal.llm import ChatStages
from rsta.principal.parsing.instructions import stances_in
from rsta.principal.reranker import or_plainly

_TRAITS = ("brand", "manufacturer", "author", "artist", "color", "colour", "material", "style", "genre")
_LEAD = 2
"""By how many items the likes of a trait must outnumber its dislikes, or the reverse."""
_LONGEST_FIELD = 200


@dataclass
class Update:
    """The memories to add to a profile, and those to remove."""

    added: list[Memory] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def applied_to(self, known: Sequence[Memory]) -> list[Memory]:
        return list({one.id: one for one in (*known, *self.added) if one.id not in self.removed}.values())

    def hear(self, text: str, known: Sequence[Memory], source: MemorySource, time: float) -> None:
        """Keeps what is said to hold for good. A mere taste never replaces a hard limit."""
        for topic, words, lasting in stances_in(text):
            limits = [
                m
                for m in self.applied_to(known)
                if m.topic in ("avoids", "diet") and term_set(m.value) == term_set(words)
            ]
            if lasting and topic == "allows":
                self.removed |= {one.id for one in limits}
            elif lasting and topic != "allows" and not limits and not has_mask(words):
                self.added.append(new := memory(topic, words, source, time))
                self.removed.discard(new.id)


def episode(
    facts: ItemFacts, source: MemorySource, time: float, *, liked: bool | None = None, key: object = None
) -> Memory:
    """A later verdict on an item replaces the earlier one."""
    item = {name: value for name, value in list(facts.entry.items())[:30] if len(compact(value)) <= _LONGEST_FIELD}
    item |= {"id": facts.id, "title": facts.title}
    if liked is None:
        return memory("took", facts.title, source, time, key=key, item=item)
    verdict = memory("liked", facts.title, source, time, key=facts.id, item=item)
    return verdict if liked else verdict.model_copy(update={"topic": "disliked"})


def from_feedback(
    item: JsonObject, liked: bool, review: str, known: Sequence[Memory], time: float, chat_stages: ChatStages | None
) -> Update:
    """What a principal's opinion of an item adds to their profile, and takes from it."""
    facts = ItemFacts(item)
    update = Update([episode(facts, "feedback", time, liked=liked)])
    update.hear(review, known, "feedback", time)
    votes = Counter[str]()
    for one in update.applied_to(known):
        for trait in _traits(ItemFacts(one.about.get("item"))) if one.topic in ("liked", "disliked") else ():
            votes[trait] += 1 if one.topic == "liked" else -1
    tastes = {trait: votes[trait] > 0 for trait in _traits(facts) if abs(votes[trait]) >= _LEAD}
    update.removed |= {
        one.id for one in known if one.source == "inferred" and one.value in {*_traits(facts)} - {*tastes}
    }
    if chat_stages:
        with or_plainly(update.warnings):
            likes, dislikes = chat_stages.tastes(facts, liked, review, known)
            seen = facts.terms | term_set(review)
            tastes |= {
                words: words in likes for words in (*likes, *dislikes) if term_set(words) and term_set(words) <= seen
            }
    stated = {one.id for one in update.applied_to(known) if one.source != "inferred"}
    inferred = (memory("likes" if likes else "dislikes", words, "inferred", time) for words, likes in tastes.items())
    update.added += [one for one in inferred if one.id not in stated]
    return update


def _traits(item: ItemFacts) -> Iterator[str]:
    return (
        shorten(value, 60).lower() for name in _TRAITS if isinstance(value := item.field(name), str) and value.strip()
    )
