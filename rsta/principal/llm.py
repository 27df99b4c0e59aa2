"""The stages as a chat model does them. Each raises UnavailableError, and its plain twin then stands."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Literal

from rsta.core.memories import Memory
from rsta.core.values import JsonObject, compact, shorten
from rsta.principal.brief import Brief
from rsta.principal.foods import DIETS
from rsta.principal.items import ItemFacts
from rsta.principal.reflection import reflected
from rsta.principal.wishes import Need, Wishes, joined
from rsta.sources.llm.structured import Structured, StructuredReply, correction

_PARSE = (
    "Read what a person asked their agent for. List the things wanted, their likes and dislikes, and only those hard "
    "limits that they stated. Add what you know that helps to tell good options from bad ones. If a reference tool is "
    "on offer and would help, give it a query."
)
_EXTRACT = "Choose the numbers of this person's past items that bear on the request, the most telling last."
_RERANK = "Order the entries for this person, best first. Give the number of every entry exactly once."
_PROFILE = (
    "A person gave feedback on an item. Name the lasting tastes that it shows and that their profile lacks, each in "
    "one to three words that the item or the review contains. Name none if it shows none."
)
_WRITE = (
    "Tell the person in one sentence why this step is recommended. Use only the facts given, and keep to the policy."
)
_JUDGE = "List each claim of the sentence that the facts do not support."


class _Parsed(StructuredReply):
    wanted: list[str]
    likes: list[str]
    dislikes: list[str]
    budget: float | None
    exclusions: list[str]
    diets: list[Literal["vegan", "vegetarian", "pescatarian", "halal", "kosher"]]
    deadline: str | None
    knowledge: str
    query: str | None


class _Numbers(StructuredReply):
    numbers: list[int]


class _Tastes(StructuredReply):
    likes: list[str]
    dislikes: list[str]


class _Sentence(StructuredReply):
    sentence: str


class _Claims(StructuredReply):
    unsupported: list[str]


def _phrases(given: Sequence[str], most: int = 10) -> list[str]:
    return [words for one in given[:most] if (words := shorten(one, 60).lower())]


def _seen(item: ItemFacts) -> str:
    return shorten(". ".join(dict.fromkeys([item.title, *item.phrases])), 300)


class ChatStages:
    """Parses, extracts, reranks and explains for a principal by asking a chat model."""

    def __init__(self, model: Structured, owner: str) -> None:
        self._model, self._owner = model, owner

    def parse(self, instruction: str, plain: Wishes, today: date, *, has_tool: bool) -> tuple[Wishes, str, str | None]:
        """Also what it knows, and its query. It can add a limit, but never loosen one that plain parsing found."""
        data = {"request": instruction, "today": str(today), "reference_tool": has_tool}
        read = self._model.ask(_PARSE, data, _Parsed, owner=self._owner)
        deadline = None
        with suppress(ValueError):
            deadline = date.fromisoformat(read.deadline or "")
        budget = read.budget if read.budget is not None and math.isfinite(read.budget) and read.budget > 0 else None
        wanted = tuple(map(Need, _phrases(read.wanted)))
        wishes = replace(
            plain,
            needs=plain.needs if plain.together or plain.habit or not wanted else wanted,
            likes=joined(plain.likes, _phrases(read.likes)),
            dislikes=joined(plain.dislikes, _phrases(read.dislikes)),
            budget=budget if plain.most_for_one is None else plain.budget,
            exclusions=joined(plain.exclusions, _phrases(read.exclusions)),
            diets=joined(plain.diets, [diet for diet in read.diets if diet in DIETS]),
            deadline=plain.deadline or deadline,
        )
        return wishes, read.knowledge[:1_000], read.query and read.query[:200]

    def extract(self, brief: Brief) -> list[ItemFacts]:
        data = {"request": brief.instruction, "past": dict(enumerate(item.title for item in brief.past))}
        chosen = self._model.ask(_EXTRACT, data, _Numbers, owner=self._owner).numbers
        return [brief.past[at] for at in dict.fromkeys(chosen) if at in range(len(brief.past))] or list(brief.past)

    def rerank(self, items: Sequence[ItemFacts], brief: Brief) -> tuple[list[int], bool]:
        data = {
            "request": brief.instruction,
            "knowledge": brief.knowledge,
            "likes": brief.wishes.likes,
            "dislikes": [*brief.wishes.dislikes, *(item.title for item in brief.disliked)],
            "past": [item.title for item in brief.past],
            "entries": {at: {"about": _seen(item), "price": item.price} for at, item in enumerate(items)},
        }

        def ask(last: Sequence[int], fault: str | None) -> list[int]:
            after = correction(compact({"numbers": last}), fault) if fault else ()
            return self._model.ask(_RERANK, data, _Numbers, owner=self._owner, after=after).numbers

        return reflected(ask, len(items))

    def tastes(
        self, item: ItemFacts, liked: bool, review: str, profile: Sequence[Memory]
    ) -> tuple[list[str], list[str]]:
        known = [f"{one.topic} {one.value}" for one in profile if one.topic in ("likes", "dislikes")][-50:]
        data = {"item": _seen(item), "liked": liked, "review": review, "profile": known}
        read = self._model.ask(_PROFILE, data, _Tastes, owner=self._owner)
        return _phrases(read.likes, 3), _phrases(read.dislikes, 3)

    def write(self, facts: JsonObject, policy: JsonObject, draft: str = "", faults: Sequence[str] = ()) -> str:
        after = correction(compact({"sentence": draft}), " ".join(faults)) if faults else ()
        data = {"facts": facts, "policy": policy}
        return " ".join(self._model.ask(_WRITE, data, _Sentence, owner=self._owner, after=after).sentence.split())

    def unsupported(self, sentence: str, facts: JsonObject) -> list[str]:
        data = {"sentence": sentence, "facts": facts}
        return self._model.ask(_JUDGE, data, _Claims, owner=self._owner).unsupported
