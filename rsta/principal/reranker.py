"""The principal's stages in order: parse, look up, extract, rerank. The pipeline and `Shield` both run these."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from rsta.config.schema import Config
from rsta.core.memories import Memory
from rsta.core.slates import Conflict
from rsta.core.text.encoder import Encoder
from rsta.core.values import JsonObject
from rsta.principal.brief import Brief, day_of, extract, standing_wishes
from rsta.principal.items import ItemFacts
from rsta.principal.likeness import Likeness, Vectors
from rsta.principal.llm import ChatStages
from rsta.principal.parsing.instructions import unread_limits, wishes_of
from rsta.principal.scoring import ItemScore, Tier, texts_for, weigh
from rsta.principal.wishes import least
from rsta.sources.llm.structured import Structured, UnavailableError
from rsta.store.memories import owner_of

logger = logging.getLogger(__name__)

_SHOWN_TO_A_MODEL, _CONFLICTS = 20, 5
_TURNS = 50


@dataclass(frozen=True)
class Judged:
    """Items with their scores for a principal, and the order that follows.

    `order` is a permutation of the positions in `items`.
    """

    items: Sequence[ItemFacts]
    verdicts: Sequence[ItemScore]
    order: Sequence[int]

    def conflicts(self) -> list[Conflict]:
        """The entries with something against them that the service put above one with nothing."""
        places = {at: place for place, at in enumerate(self.order)}
        last_sound = max((at for at, one in enumerate(self.verdicts) if not one.objection), default=len(places))
        return [
            Conflict(object=self.items[at].id, service_place=at + 1, place=place, reason=one.objection)
            for at, one in enumerate(self.verdicts[:last_sound])
            if one.objection and (places[at] > at or one.tier == Tier.BREAKS_A_LIMIT)
            for place in [None if one.tier == Tier.BREAKS_A_LIMIT else places[at] + 1]
        ][:_CONFLICTS]


@contextmanager
def or_plainly(warnings: list[str]) -> Iterator[None]:
    """Turns a failure of the chat model into a warning, so that the plain rules' result stands."""
    try:
        yield
    except UnavailableError as error:
        warnings += [note] if (note := f"The chat model {error}, so plain rules stood in.") not in warnings else []


class PrincipalReranker:
    """Orders items by what suits the principal. It never sees a signal."""

    def __init__(
        self,
        config: Config,
        encoder: Callable[[], Encoder | None],
        cache_folder: Path,
        look_up: Callable[[str], str] | None = None,
    ) -> None:
        self._encoder, self._vectors = encoder, Vectors(cache_folder)
        self._look_up = look_up and lru_cache(maxsize=256)(look_up)
        self._model = Structured(config.llm) if config.llm else None

    def chat_stages(self, owner: str) -> ChatStages | None:
        return ChatStages(self._model, owner) if self._model else None

    def brief(
        self, turns: Sequence[tuple[str, float]], principal: JsonObject, memories: Sequence[Memory], now: float
    ) -> Brief:
        """`turns` are the principal's words, with their times."""
        turns = turns if len(turns) <= _TURNS else [turns[0], *turns[1 - _TURNS :]]
        instruction, owner = "\n".join(text for text, _ in turns)[-4_000:], owner_in(principal)
        wishes = wishes_of(((text, day_of(time)) for text, time in turns), standing_wishes(memories))
        warnings: list[str] = []
        known, query = "", " ".join(need.words for need in wishes.needs) or None
        if chat_stages := self.chat_stages(owner):
            with or_plainly(warnings):
                wishes, known, query = chat_stages.parse(instruction, wishes, day_of(now), has_tool=bool(self._look_up))
        if self._look_up and query:
            try:
                known = f"{known} {str(self._look_up(query))[:2_000]}".strip()
            except Exception as error:  # it may be the user's own function
                logger.warning("The knowledge tool failed: %s", error)
                warnings.append("The knowledge tool gave no answer, so the order does without it.")
        if (fixed := _budget(principal)) is not None and (wishes.together or wishes.habit):
            wishes = replace(wishes, budget=least(wishes.budget, fixed))
        warnings += unread_limits(instruction, wishes) if wishes.needs else []
        brief = extract(instruction, wishes, principal.get("history"), memories, now)
        brief = replace(brief, knowledge=known, owner=owner, warnings=warnings)
        if chat_stages and len(brief.past) > 3:
            with or_plainly(warnings):
                brief = replace(brief, past=chat_stages.extract(brief))
        return brief

    def judge(self, items: Sequence[ItemFacts], brief: Brief) -> Judged:
        if not items:
            return Judged(items, [], [])
        likeness = Likeness(items, self._vectors.of(texts_for(items, brief), self._encoder()))
        verdicts = weigh(items, brief, likeness)
        # Entries that differ by a hair keep the service's order, which may know what the principal cannot.
        order = sorted(
            range(len(items)), key=lambda at: (verdicts[at].tier, _place_worth(at, brief) - verdicts[at].score)
        )
        head = [at for at in order if verdicts[at].tier < Tier.BREAKS_A_LIMIT][:_SHOWN_TO_A_MODEL]
        if len(head) > 1 and (chat_stages := self.chat_stages(brief.owner)):
            with or_plainly(brief.warnings):
                chosen, was_repaired = chat_stages.rerank([items[at] for at in head], brief)
                brief.warnings.extend(["The chat model's order was not whole, and was repaired."] * was_repaired)
                order = sorted([*(head[at] for at in chosen), *order[len(head) :]], key=lambda at: verdicts[at].tier)
                scores = [verdicts[at].score for at in head]
                for at, score in zip(order, scores, strict=False):
                    verdicts[at] = replace(verdicts[at], score=score)
        return Judged(items, verdicts, order)


def _place_worth(at: int, brief: Brief) -> float:
    """With a past to go by, small differences are the principal's own."""
    return 0.0 if brief.past else 0.1 * at / (at + 1)


def owner_in(principal: JsonObject) -> str:
    """The key under which a principal's data is kept; empty if they have no id."""
    return "" if principal.get("id") is None else owner_of(str(principal["id"]))


def _budget(principal: JsonObject) -> float | None:
    given = [place.get("budget") for place in (principal, principal.get("limits")) if isinstance(place, dict)]
    return least(*(float(amount) for amount in given if isinstance(amount, int | float)))
