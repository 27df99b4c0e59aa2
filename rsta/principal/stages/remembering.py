"""What a trajectory adds to its principal's memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.context import Context
from rsta.candidates.items.finding import look_up
from rsta.candidates.items.item_tools import item_tools
from rsta.config.file import ConfigFile
from rsta.core.inventory import Candidate
from rsta.core.memories import Memory
from rsta.core.state import Step, Trajectory
from rsta.core.text.words import name_terms
from rsta.core.tools import Effect
from rsta.principal.answers import answers_in
from rsta.principal.brief import day_of
from rsta.principal.items import ItemFacts
from rsta.principal.memory import Profile
from rsta.principal.profile import Update
from rsta.principal.reranker import PrincipalReranker
from rsta.principal.routines import routine_after
from rsta.principal.slates import named_by
from rsta.principal.stages.items import public_facts
from rsta.principal.stages.results import listed_in
from rsta.store.database import Database

_NOT_TAKING = frozenset(name_terms("remove delete cancel return refund report hide review rate exchange"))


@dataclass(frozen=True)
class Profiles:
    """The memories of a service's principals."""

    file: ConfigFile
    database: Database
    principal_reranker: PrincipalReranker

    def of(self, principal_id: str) -> Profile:
        return Profile(self.database, principal_id, self.file.redactor, self.principal_reranker.chat_stages)

    def behind(self, trajectory: Trajectory) -> Profile | None:
        """The memory of a trajectory's principal, if memory is on and the principal has an id."""
        id = trajectory.state.principal.get("id")
        return self.of(str(id)) if self.file.config.memory and id is not None else None

    def learn_from_slate(self, trajectory: Trajectory, context: Context, inventory: Sequence[Candidate]) -> None:
        """Saves what the principal has said and taken since the last slate."""
        if profile := self.behind(trajectory):
            profile.apply(
                learned_from(profile, trajectory, context.tools, inventory, context.ledger.memories, self.file)
            )

    def learn_from_outcome(self, trajectory: Trajectory, action_space: ActionSpace, success: bool | None) -> None:
        """Saves the same for a finished task, and its calls as a routine."""
        if profile := self.behind(trajectory):
            known = profile.entries()
            update = learned_from(profile, trajectory, action_space, (), known, self.file)
            if success is not None and (routine := routine_after(trajectory.state, success, known)):
                update.added.append(routine)
            profile.apply(update)


def taken_by(tool: str, effect: Effect | None) -> bool:
    """Whether a call of this tool gets the principal the item that it names."""
    return effect != "read" and _NOT_TAKING.isdisjoint(name_terms(tool))


def learned_from(
    profile: Profile,
    trajectory: Trajectory,
    action_space: ActionSpace,
    inventory: Sequence[Candidate],
    known: Sequence[Memory],
    file: ConfigFile,
) -> Update:
    """Only from the events that have not been drawn on yet."""
    state, since, update = trajectory.state, trajectory.learned, Update()
    for at, said in state.said:
        if at >= since:
            update.hear(said.text, known, "said", state.times[at])
    made = [(at, step) for at, step in state.steps if at >= since and not (step.failed or step.is_dry_run)]
    listed = listed_in(state) if made else {}
    for at, step in made:
        for item in _items_taken(step, action_space, listed):
            # An agent may send the same conversation again, as a new trajectory.
            time = state.times[at]
            update.added.append(profile.taking(item.entry, time, step.key, str(day_of(time))))
    if file.config.memory:
        acts = [step for step in inventory if step.mode == "act" and not step.proposed]
        update.added += answers_in(state, since, acts, action_space.tool, file.config.memory)
    return update


def _items_taken(step: Step, action_space: ActionSpace, listed: dict[str, ItemFacts]) -> Iterator[ItemFacts]:
    tool = action_space.tool(step.object)
    if tool and not taken_by(tool.name, tool.effect):
        return
    slots = (
        (slot for index in action_space.item_indexes for slot in item_tools([tool], index.columns).values())
        if tool
        else ()
    )
    given = [step.parameters.get(slot.name) for slot in slots] if tool else [step.object]
    ids = [id for value in given for id in (value[:100] if isinstance(value, list) else [value])]
    found = [public_facts(one.item, one.columns) for id in ids if (one := look_up(action_space.item_indexes, id))]
    yield from found or (named_by(step.parameters, listed) if tool else ())
