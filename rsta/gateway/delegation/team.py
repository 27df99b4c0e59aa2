"""Who may be given what. A delegate has the lead's authority at most, and only for its own skills."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.config.delegates import Member
from rsta.config.file import ConfigFile
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, ForbiddenError, NotFoundError, RequestError
from rsta.core.hand_offs import LEAD, Handed
from rsta.core.inventory import Candidate, Ranking
from rsta.core.requests import RankRequest, RunRequest
from rsta.core.slates import Delegate
from rsta.core.tools import Effect
from rsta.core.values import shorten
from rsta.gateway.delegation.roster import Roster
from rsta.gateway.delegation.track_record import Snapshot, TrackRecord
from rsta.gateway.delegation.ways import delegated, ranked_for, ways_for
from rsta.rankers.learned.delegation import Delegation
from rsta.store.hand_offs import hand_off_by_id
from rsta.store.log import Log

DEEPEST = 4
_THE_LEADS = ("task", "said", "messages", "principal", "tools", "items")


@dataclass(frozen=True)
class Authority:
    """In whose name a request acts: its sender's, or under a hand-off the lead's."""

    caller: Caller
    hand_off: Handed | None = None


class Team:
    """The delegates of a service: who is free, who may do what, and who should do each step."""

    def __init__(
        self, file: ConfigFile, log: Log, clock: Callable[[], float], learned: Callable[[], Delegation | None]
    ) -> None:
        """`learned` gives what the serving model knows of delegates."""
        self._config, self._log, self._clock, self._learned = file.config, log, clock, learned
        self.roster, self.record = Roster(file), TrackRecord(log.database, file.config.weights)

    def find(self, id: str, caller: Caller) -> Handed:
        """One that the caller has no part in is not even said to exist."""
        handed = hand_off_by_id(self._log.database, id)
        if handed is None or not (caller.id in (handed.owner_id, handed.opener_id) or self.member_of(handed, caller)):
            raise NotFoundError(f"There is no hand-off {shorten(id, 60)}. Use the `hand_off_id` that hand_off gave.")
        return handed

    def member_of(self, handed: Handed, caller: Caller) -> str | None:
        """Whose own token this is."""
        declared = self._config.delegates
        return next((n for n in handed.delegate.members if n in declared and declared[n].caller == caller.id), None)

    def authorize(self, request: RankRequest | RunRequest, caller: Caller) -> Authority:
        """Raises if the request names a hand-off that it may not work under."""
        if request.hand_off_id is None:
            return Authority(caller)
        if told := [name for name in _THE_LEADS if getattr(request, name, None) is not None]:
            raise ForbiddenError(f"Only the lead speaks for the principal. With `hand_off_id`, leave out `{told[0]}`.")
        handed, lead = self.enter(request.hand_off_id, caller)
        if request.trajectory_id not in (None, handed.trajectory_id):
            raise RequestError("That hand-off is from another trajectory. Leave out `trajectory_id`.")
        return Authority(lead, handed)

    def enter(self, id: str, caller: Caller) -> tuple[Handed, Caller]:
        """Also the authority that the work is done under."""
        handed = outer = self.find(id, caller)
        while True:
            if (status := outer.status_at(self._clock())) != "open":
                raise ConflictError(f"The hand-off {outer.id} has ended as {status}, so nothing more is done under it.")
            if outer.parent_id is None:
                break
            outer = self.find(outer.parent_id, Caller(handed.owner_id))
        if caller.id != handed.owner_id:
            principal = self._log.trajectory(handed.trajectory_id, handed.owner_id).state.principal
            if caller.narrowed(principal) != principal:
                raise ConflictError("This token has narrower limits than the task, and a hand-off cannot lift them.")
        return handed, Caller(handed.owner_id, principal=handed.verified)

    def bar(self, inside: Handed, tool: str, effect: Effect | None) -> str | None:
        """Why a call cannot be made under this hand-off."""
        members = self.roster.current()
        for name in (*inside.chain, *inside.delegate.members):
            if name not in members or not members[name].can(tool):
                return f"{shorten(tool, 80)} is not among the skills of {name}"
        if inside.delegate.partners and effect != "read":
            return "With a critic or a vote, delegates only read and propose; the agreed call is made once, afterwards"
        return None

    def objection_to(self, name: str, inside: Handed | None) -> str | None:
        """Why this delegate cannot be given a step from here."""
        chain, member = [*inside.chain, inside.delegate.id] if inside else [], self.roster.current().get(name)
        if name in chain:
            return f"{name} has handed this work down, so giving it back would make a loop"
        if inside and (inside.delegate.partners or len(chain) >= DEEPEST):
            return f"Only a delegate who works alone may hand on, and at most {DEEPEST} levels deep"
        sender = chain[-1] if chain else LEAD
        return None if member and sender in member.hears_from else f"{name} takes no work from {sender}"

    def _free(self, inside: Handed | None, snapshot: Snapshot) -> dict[str, Member]:
        return {
            name: one
            for name, one in self.roster.current().items()
            if name not in snapshot.resting and (one.capacity is None or snapshot.load[name] < one.capacity)
            if not self.objection_to(name, inside)
        }

    def best_by(self, protocol: str, step: Candidate, inside: Handed | None) -> Delegate:
        snapshot, tool = self.record.current(self._clock()), step.tool or step.object or ""
        ways = ways_for(tool, self._free(inside, snapshot), snapshot, self._config.weights, is_check=False)
        ranked = ranked_for(step, ways, self._learned())
        if found := next((way for way, _ in ranked if way.protocol == protocol), None):
            return found
        raise RequestError(f"Too few free delegates have the skill for `{protocol}`. Leave out `protocol`.")

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        """Names who should do each step. A call with an unmet rule gets no delegate."""
        inside, snapshot = context.hand_off, self.record.current(self._clock())
        inventory = [self._seen_from(inside, s, ranking) for s in ranking.inventory] if inside else ranking.inventory
        away = [f"The delegate {name} could not be reached, and rests." for name in sorted(snapshot.resting)]
        ranking = replace(ranking, inventory=inventory, warnings=[*ranking.warnings, *self.roster.warnings(), *away])
        return delegated(ranking, self._free(inside, snapshot), snapshot, self._config.weights, self._learned())

    def _seen_from(self, inside: Handed, step: Candidate, ranking: Ranking) -> Candidate:
        about = step if step.serves is None or step.mode == "verify" else ranking.inventory[step.serves]
        tools = [part.tool or part.object for part in about.steps] or filter(None, [about.tool or about.object])
        barred = next(filter(None, (self.bar(inside, tool, about.effect) for tool in tools)), None)
        return replace(step, ruled_out=step.ruled_out or barred, hand_off_id=inside.id)
