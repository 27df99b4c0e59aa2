"""The principal's side of one decision. Where nothing is switched on or at stake, each method changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.acts import quantity_parameter
from rsta.candidates.items.finding import FoundItem, find_items, look_up
from rsta.config.schema import Config
from rsta.core.inventory import AGAINST_LIMITS, Candidate, Score
from rsta.core.memories import Memory
from rsta.core.retrieved import Grounding
from rsta.core.slates import Conflict
from rsta.core.state import State
from rsta.principal.answers import with_answers
from rsta.principal.brief import Brief
from rsta.principal.bundles.assembly import Assembler, BundleSlot, impasse, slots_of
from rsta.principal.items import ItemFacts
from rsta.principal.limits import breaches
from rsta.principal.reranker import Judged, PrincipalReranker
from rsta.principal.routines import fragments
from rsta.principal.scoring import ItemScore, Tier
from rsta.principal.slates import named_by
from rsta.principal.stages.bundling import best_acts, with_bundle, with_quantity, with_question, without_stray_quantity
from rsta.principal.stages.items import pooled, public_good, reweighed, with_usuals_on_offer
from rsta.principal.stages.remembering import taken_by
from rsta.principal.stages.results import listed_in, with_fits_traded

POOL = 200
_BREAKERS_KEPT = 3


class Shielding:
    def __init__(
        self, config: Config, side: PrincipalReranker, offering: ActionSpace, state: State, memories: Sequence[Memory]
    ) -> None:
        self._config, self._side, self._state, self._memories = config, side, state, memories
        self._brief: Brief | None = None
        if config.shield.scope == "all" or (config.shield.scope == "brought" and offering.items_given):
            turns = [(said.text, state.times[at] if at < len(state.times) else state.now) for at, said in state.said]
            self._brief = side.brief(turns, state.principal, memories, state.now)
        self.offering = with_usuals_on_offer(offering, self._brief) if self._brief else offering
        self._from_memory = self.offering is not offering
        self._pool: list[FoundItem] = []
        self._judged = Judged([], [], [])
        self._slots: list[BundleSlot] = []
        self._impasse: str | None = None
        self.conflicts: list[Conflict] = []

    @property
    def warnings(self) -> list[str]:
        """Without items, a sum of money is no budget."""
        return self._brief.warnings if self._brief and (self.offering.shelves or self._judged.goods) else []

    def find_items(self, indexer: Indexer, limit: int) -> tuple[list[FoundItem], list[str]]:
        brief, state, offering = self._brief, self._state, self.offering
        personal = brief is not None and brief.is_personal
        if personal and sum(shelf.size for shelf in offering.shelves) <= POOL and offering.items_given:
            state = replace(state, principal=state.principal | {"history": None})  # all are found anyway
        found, warnings = find_items(offering, state, indexer, POOL if personal else limit)
        if brief is None or not (pool := pooled(found, offering, brief)):
            return found, warnings
        goods = [public_good(one.item, one.columns) for one in pool]
        if not personal and not any(good.sponsored for good in goods):
            return found, warnings
        self._pool, self._judged = pool, self._side.judge(goods, brief)
        self._slots = [] if brief.question else slots_of(goods, self._judged.verdicts, brief)
        self.conflicts = self._judged.conflicts()
        self._impasse = None if self._slots or state.steps_this_turn else impasse(goods, self._judged.verdicts, brief)
        ranked = reweighed(pool, self._judged, state.principal)
        out = [at for at, one in ranked if self._is_out(at, one)]
        kept = {
            *[at for at, _ in ranked if at not in out][:limit],
            *(at for slot in self._slots for at in slot.members),
        }
        kept.update(sorted(out, key=lambda at: -self._judged.verdicts[at].merit)[:_BREAKERS_KEPT])
        return [one for at, one in ranked if at in kept], warnings

    def _is_out(self, at: int, one: FoundItem) -> bool:
        broken = self._judged.verdicts[at].tier == Tier.BREAKS_A_LIMIT
        return broken or bool(one.columns.obstacle(one.item, self._state.principal))

    def regrounded(self, groundings: list[Grounding]) -> list[Grounding]:
        if self._brief and (self._slots or self._brief.wishes.most_for_one or self._brief.wishes.deadline):
            meant = set() if self._slots else {need.quantity for need in self._brief.wishes.needs}
            groundings = [without_stray_quantity(grounding, meant) for grounding in groundings]
        if not (self._memories and (settings := self._config.memory)):
            return groundings
        return [with_answers(grounding, self._memories, self._state, settings) for grounding in groundings]

    def shield(self, acts: list[Candidate]) -> list[Candidate]:
        if (brief := self._brief) is None:
            return acts
        verdicts = {good.id: one for good, one in zip(self._judged.goods, self._judged.verdicts, strict=True)}
        listed = listed_in(self._state) if self._config.shield.scope == "all" else {}
        if listed and (brief.is_personal or any(good.sponsored for good in listed.values())):
            judged = self._side.judge(list(listed.values()), brief)
            acts, self.conflicts = with_fits_traded(acts, listed, judged), self.conflicts or judged.conflicts()
            verdicts = dict(zip(listed, judged.verdicts, strict=True)) | verdicts
        members = {
            str(self._pool[at].item["id"]): (self._pool[at], s.need.quantity) for s in self._slots for at in s.members
        }
        shielded = []
        for act in acts:
            if act.effect != "read" and not act.proposed and (member := members.get(str(act.item.get("id")))):
                act = with_quantity(act, *member, self.offering.tool(act.tool or ""), self._state)
            if self._from_memory and act.tool:  # the gateway knows no such item, but it knows the tool
                act = replace(act, object=act.tool, tool=None, kind="tool")
            goods = self._goods_of(act, listed)
            shielded.append(self._judge(act, goods, verdicts.get(goods[0].id), brief) if goods else act)
        return shielded

    def _goods_of(self, act: Candidate, listed: dict[str, ItemFacts]) -> list[ItemFacts]:
        if not act.item:
            return named_by(act.parameters, listed)
        named = [
            act.item["id"],
            *(v for given in act.parameters.values() if isinstance(given, list) for v in given[:100]),
        ]
        found = filter(None, (look_up(self.offering.shelves, id) for id in named))
        return [public_good(one.item, one.columns) for one in found]

    def _judge(self, act: Candidate, goods: list[ItemFacts], verdict: ItemScore | None, brief: Brief) -> Candidate:
        """Looking at an item, or giving it back, breaks no limit."""
        broken = (one for good in goods for one in breaches(good, brief.wishes, brief.today) if one.certain)
        if not act.ruled_out and taken_by(act.tool or act.object or "", act.effect) and (breach := next(broken, None)):
            return replace(act, ruled_out=f"{AGAINST_LIMITS}: {breach.reason[0].lower()}{breach.reason[1:]}")
        amount = (
            act.parameters.get(quantity_parameter(tool) or "") if (tool := self.offering.tool(act.tool or "")) else 1
        )
        budget = brief.wishes.budget if brief.wishes.together and isinstance(amount, int) else None
        if budget is not None and not act.ruled_out and round((goods[0].price or 0) * (amount or 1), 4) > budget:
            return replace(act, ruled_out=f"{AGAINST_LIMITS}: so many are over the budget")
        own = [] if verdict is None else [verdict.objection] if verdict.objection else verdict.praise
        return replace(act, reasons=(*act.reasons[:1], *own, *act.reasons[1:])[:3])

    @property
    def composes(self) -> bool:
        return bool(self._slots or self._memories or self._impasse or (self._brief and self._brief.question))

    def composed(self, inventory: list[Candidate], scores: Sequence[Score]) -> list[Candidate]:
        """With the steps that span others: a bundle, fragments, or a question that comes before any of them."""
        brief, tool_of = self._brief, self.offering.tool
        if brief and brief.question:
            return with_question(inventory, brief.question, "That preference was never stated or seen", bundle=False)
        if self._impasse:
            return with_question(inventory, self._impasse, "Nothing of that kind keeps every limit", bundle=False)
        if brief and self._slots:
            inventory = self._bundled(inventory, scores, brief)
        if self._config.memory:
            inventory = inventory + fragments(
                inventory, self._state, self._memories, self._config.memory.fragments, tool_of
            )
        return inventory

    def _bundled(self, inventory: list[Candidate], scores: Sequence[Score], brief: Brief) -> list[Candidate]:
        goods, verdicts, best = self._judged.goods, self._judged.verdicts, best_acts(inventory, scores)
        acts = {at: best[good.id] for at, good in enumerate(goods) if good.id in best}
        known = {good.id: good for good in goods}
        made = (step for _, step in self._state.steps if not step.failed)
        made = (
            s for s in made if taken_by(s.object, tool.effect if (tool := self.offering.tool(s.object)) else "write")
        )
        ids = {good.id for step in made for good in named_by(step.parameters | {"id": step.object}, known)}
        taken = {at for at, good in enumerate(goods) if good.id in ids}
        # What only the principal's own limits rule out stays, so that the question can name those limits.
        open_to = {*acts, *taken, *(at for at, one in enumerate(verdicts) if one.tier == Tier.BREAKS_A_LIMIT)}
        slots = [replace(slot, members=[at for at in slot.members if at in open_to]) for slot in self._slots]
        assembled = Assembler(goods, verdicts, brief, taken).assemble(slots)
        if assembled.question:
            return with_question(inventory, assembled.question, "No bundle keeps every limit", bundle=True)
        return with_bundle(inventory, assembled, acts, self.offering.tool)
