"""What a principal can do with their own memory: read it, correct it, give feedback, and erase it."""

import re
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rsta.core.errors import NotFoundError, RequestError
from rsta.core.memories import Memory, memory
from rsta.core.redaction import Redactor
from rsta.core.requests import Checked, parse
from rsta.core.values import Json, shorten
from rsta.principal.answers import answer
from rsta.principal.foods import DIETS
from rsta.principal.items import ItemFacts
from rsta.principal.llm import ChatStages
from rsta.principal.profile import Update, episode, from_feedback
from rsta.sources.llm.chat import erase_replies
from rsta.store.database import Database
from rsta.store.memories import MOST, Memories

_Words = Annotated[str, Field(min_length=1, max_length=200)]


class Statement(Checked):
    """Something that a principal asks to have remembered."""

    topic: Literal["likes", "dislikes", "avoids", "diet", "answer"]
    """`avoids` and `diet` are hard limits."""
    value: Any = Field(json_schema_extra={"type": ["string", "number", "boolean"]})
    tool: _Words | None = None
    """For an answer, with `parameter`."""
    parameter: _Words | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.topic == "answer" and not (self.tool and self.parameter):
            raise ValueError("an answer needs its `tool` and `parameter`")
        if self.topic == "diet" and str(self.value).strip().lower() not in DIETS:
            raise ValueError(f"the diets are {', '.join(DIETS)}; for any other, name what it `avoids`, such as gluten")
        if not isinstance(self.value, str | int | float) or not 0 < len(str(self.value).strip()) <= 200:
            raise ValueError("the value must be a number, or text of 1 to 200 characters")
        if self.topic == "avoids" and re.search(r"[,;/&]|\b(?:and|or)\b", str(self.value), re.IGNORECASE):
            raise ValueError("an entry avoids one thing, so add one for each")
        return self


class Feedback(Checked):
    """A principal's opinion of one item."""

    item: dict[str, Any] | _Words
    """An object with `id`, `title` and any attributes; or the id or title of an item that is remembered."""
    liked: bool
    review: Annotated[str, Field(max_length=4_000)] = ""


class Profile:
    """One principal's memory."""

    def __init__(
        self,
        database: Database,
        principal_id: str,
        redactor: Redactor,
        chat_stages: Callable[[str], ChatStages | None] = lambda owner: None,
    ) -> None:
        self._stored, self._redactor = Memories(database, principal_id), redactor
        self._chat_stages = chat_stages(self._stored.owner)

    def entries(self) -> list[Memory]:
        """Oldest first."""
        return self._stored.all()

    def add(self, topic: str, value: Json, *, tool: str | None = None, parameter: str | None = None) -> Memory:
        """It replaces an earlier word on the same thing."""
        return self._put(parse(Statement, {"topic": topic, "value": value, "tool": tool, "parameter": parameter}))

    def edit(self, id: str, value: Json) -> Memory:
        """The entry may get a new id."""
        if (old := self._find(id)).kind != "semantic":
            raise RequestError(f"{id} records what happened, so it can only be forgotten.")
        return self._put(parse(Statement, {"topic": old.topic, "value": value, **old.about}), id)

    def feedback(self, item: Json, liked: bool, review: str = "") -> list[Memory]:
        """Gives what was learned from it."""
        given, known = parse(Feedback, {"item": item, "liked": liked, "review": review}), self.entries()
        item, review = self._redactor.masks().hide([given.item, given.review])
        if isinstance(item, str):
            seen = (one.about["item"] for one in reversed(known) if "item" in one.about)
            item = next((one for one in seen if item in (one["id"], one["title"])), {"title": item})
        if not ItemFacts(item).title.strip():
            raise RequestError("The item has neither `id` nor `title`. Add one.")
        update = from_feedback(item, given.liked, review, known, time.time(), self._chat_stages)
        self.apply(update)
        return update.added

    def taking(self, item: Json, time: float, *occasion: Json) -> Memory:
        """The memory that the principal had this item. It is the same entry for the same item and occasion."""
        facts = ItemFacts(self._redactor.masks().hide(item))
        return episode(facts, "call", time, key=[facts.id, *occasion])

    def as_kept(self, words: str) -> str:
        """A principal's words as they may be remembered: without the values that are redacted."""
        return str(self._redactor.masks().hide(words))

    def forget(self, id: str) -> Memory:
        self._stored.change(removed=[(found := self._find(id)).id])
        erase_replies(self._stored.owner)
        return found

    def erase(self) -> int:
        """Gives the number of entries."""
        erase_replies(self._stored.owner)
        return self._stored.erase()

    def apply(self, update: Update) -> None:
        self._stored.change([one for one in update.added if one.id not in update.removed], update.removed)

    def _find(self, id: str) -> Memory:
        if (found := next((one for one in self.entries() if one.id == id), None)) is None:
            raise NotFoundError(f"This principal has no memory {shorten(id, 40)}. List them to see their ids.")
        return found

    def _put(self, statement: Statement, instead_of: str | None = None) -> Memory:
        if sum(one.topic in ("avoids", "diet") for one in self.entries()) >= MOST["semantic"]:
            raise RequestError(f"A profile holds at most {MOST['semantic']} limits. Forget some first.")
        name = statement.parameter or "value"
        value = self._redactor.masks().hide({name: statement.value})[name]
        if statement.topic == "answer":
            if value != statement.value:
                raise RequestError(f"That {name} is redacted here, so it cannot be remembered.")
            new = answer(statement.tool or "", name, value, time.time()).model_copy(update={"source": "edited"})
        else:
            new = memory(statement.topic, " ".join(str(value).lower().split()), "edited", time.time())
        self._stored.change([new], {instead_of or new.id} - {new.id})
        return new
