"""The principal's stages in front of someone else's results."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from rsta.config.file import ConfigFile
from rsta.config.principal import Explanations
from rsta.core.errors import RequestError
from rsta.core.inventory import Candidate
from rsta.core.memories import memory
from rsta.core.requests import MAX_TEXT
from rsta.core.slates import Conflict, Slate
from rsta.core.state import Step
from rsta.core.values import Json, JsonObject, flaw
from rsta.principal.brief import Brief
from rsta.principal.bundles.assembly import Assembler, impasse, slots_of
from rsta.principal.explanations import explain, facts_of
from rsta.principal.items import ItemFacts
from rsta.principal.memory import Profile
from rsta.principal.parsing.instructions import follows_up, wishes_of
from rsta.principal.profile import Update
from rsta.principal.reranker import Judged, PrincipalReranker
from rsta.principal.scoring import Tier
from rsta.principal.slates import items_in, reordered
from rsta.principal.wishes import Need, Wishes
from rsta.store.database import Database

MOST_ITEMS = 2_000
_WORKING_SECONDS = 1_800
_BETWEEN_TURNS = "\n\n"


class Reranked(BaseModel):
    """A list of items in the principal's order, with those left out and why."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    items: list[Any]
    """Those given, each exactly once, best first."""
    order: list[int]
    """Their positions in the list given."""
    excluded: dict[str, str]
    """By id, why an item breaks a hard limit. These come last."""
    conflicts: list[Conflict]
    limits: dict[str, Any]
    """The hard limits as they were understood."""
    bundle: list[dict[str, Any]] | None = None
    """If several things were wanted together: an `item` and its `quantity` for each."""
    question: str | None = None
    explanation: str | None = None
    """Of the first item."""
    warnings: list[str]


class Shield:
    """Reranks someone else's results for one principal. Made by `rsta.load_shield`."""

    def __init__(
        self,
        file: Callable[[], ConfigFile],
        principal_reranker: PrincipalReranker,
        database: Database,
        principal_id: str,
        close: Callable[[], None],
    ) -> None:
        """`file` gives the configuration in force."""
        self._file, self._principal_reranker, self.close = file, principal_reranker, close
        self._database, self._principal_id = database, principal_id

    @property
    def memory(self) -> Profile:
        return Profile(self._database, self._principal_id, self._file().redactor, self._principal_reranker.chat_stages)

    @property
    def _principal(self) -> JsonObject:
        return (self._file().config.principal or {}) | {"id": self._principal_id}

    def rerank(self, instruction: str | None, items: Sequence[Json], *, history: Sequence[Json] = ()) -> Reranked:
        """With None, the last half hour's instruction holds."""
        if not isinstance(items, list | tuple) or len(items) > MOST_ITEMS:
            raise RequestError(f"`items` must be a list of at most {MOST_ITEMS:,} objects or titles.")
        if problem := flaw({"items": items, "history": history}):
            raise RequestError(f"{problem}.")
        return self.ordered(items, self.brief(instruction, history))

    def ordered(self, items: Sequence[Json], brief: Brief) -> Reranked:
        judged = self._principal_reranker.judge(all_facts := list(map(ItemFacts, items)), brief)
        slots = [] if brief.question else slots_of(all_facts, judged.verdicts, brief)
        bundle = Assembler(all_facts, judged.verdicts, brief).assemble(slots) if slots else None
        broken = [at for at, one in enumerate(judged.verdicts) if one.tier == Tier.BREAKS_A_LIMIT]
        stuck = bundle.question if bundle else impasse(all_facts, judged.verdicts, brief)
        shared = [all_facts[at].id for at in broken if sum(item.id == all_facts[at].id for item in all_facts) > 1]
        return Reranked(
            items=[items[at] for at in judged.order],
            order=list(judged.order),
            excluded={all_facts[at].id: judged.verdicts[at].objection or "" for at in broken},
            conflicts=judged.conflicts(),
            limits=brief.wishes.limits,
            bundle=[{"item": items[at], "quantity": n} for at, n in bundle.chosen]
            if bundle and bundle.chosen
            else None,
            question=brief.question or stuck,
            explanation=None if stuck else self._explanation(judged, brief),
            warnings=brief.warnings
            + [f"Several entries have the id {id}; the excluded come last." for id in shared[:1]],
        )

    def rerank_slate(self, instruction: str | None, slate: Slate | JsonObject, *, seen: Sequence[Json] = ()) -> Slate:
        """`seen` are the results or item lists that say what the slate's ids stand for."""
        try:
            slate = Slate.model_validate(slate)
        except ValidationError as error:
            raise RequestError(
                f"That is no slate ({error.errors()[0]['msg']}). For a list of items, use rerank."
            ) from None
        brief, steps = self.brief(instruction), slate.interventions
        known = items_in([list(seen), *(Step("", {}, result).content for result in seen)])
        order, judged, places = reordered(steps, known, lambda items: self._principal_reranker.judge(items, brief))
        conflicts = [
            one.model_copy(update={"service_place": at + 1, "place": one.place and order.index(at) + 1})
            for one in judged.conflicts()
            for at in [places[one.service_place - 1]]
        ]
        update = {"interventions": [steps[at] for at in order], "conflicts": conflicts}
        return slate.model_copy(update=update | {"warnings": [*slate.warnings, *brief.warnings]})

    def took(self, item: Json) -> None:
        """Records that the principal had this item."""
        if flaw(item) or not ItemFacts(item).title.strip():
            raise RequestError("An item is a title, or a JSON object with `id` and `title`.")
        now = time.time()
        self.memory.apply(Update([self.memory.taking(item, now, now)]))

    def brief(self, instruction: str | None, history: Sequence[Json] = (), *, query: str = "") -> Brief:
        """`query` is the agent's wording of a search, which says what is wanted but is never remembered."""
        if not isinstance(instruction, str | None) or len(instruction or "") > MAX_TEXT or flaw(instruction):
            raise RequestError(f"The instruction must be valid text of at most {MAX_TEXT:,} characters, or None.")
        known, now = self.memory.entries(), time.time()
        working = (one.value for one in known if one.kind == "working" and one.time > now - _WORKING_SECONDS)
        turns = earlier = next(working, "").split(_BETWEEN_TURNS)
        if instruction is not None:
            words = self.memory.as_kept(instruction.strip())
            turns = [*earlier, words] if words and follows_up(words) else [words]
            if words:
                update = Update([memory("instruction", _BETWEEN_TURNS.join(turns)[-4_000:], "said", now, key="latest")])
                update.hear(words, known, "said", now)
                self.memory.apply(update)
                known = update.applied_to(known)
        brief = self._principal_reranker.brief(
            [(one, now) for one in turns], self._principal | {"history": list(history)}, known, now
        )
        before = wishes_of(((one, brief.today) for one in earlier), Wishes()).limits
        if len(turns) == 1 and (lapsed := [name for name in before if name not in brief.wishes.limits]):
            brief.warnings.append(f"This is taken as a new request, without the last one's {' and '.join(lapsed)}.")
        if query.strip() and not (brief.wishes.together or brief.wishes.habit):
            brief = replace(brief, wishes=replace(brief.wishes, needs=(Need(query[:200]),)))
        return brief

    def _explanation(self, judged: Judged, brief: Brief) -> str | None:
        if not judged.order or brief.question or (verdict := judged.verdicts[judged.order[0]]).objection:
            return None
        item = judged.items[judged.order[0]]
        asked = [] if verdict.need is None else [f"Matches the request: {brief.wishes.needs[verdict.need].words}"]
        step = Candidate("act", item.id, kind="item", reasons=(*verdict.praise, *asked))
        facts, policy = facts_of(step, item.entry | {"title": item.title}), self._file().config.explanations
        chat_stages = self._principal_reranker.chat_stages(brief.owner) if policy else None
        return explain(facts, policy or Explanations(), chat_stages, brief.warnings) if step.reasons else None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
