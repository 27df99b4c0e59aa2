"""Builds a request's `Context` from the log: the trajectory, the gateway's calls, approvals, totals and health."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import TypeVar

from rsta.candidates.action_space import ActionSpace, brought, offer_text
from rsta.candidates.context import Context
from rsta.candidates.describing import set_aside_warnings, unknown_call_warnings
from rsta.candidates.sources import Sources
from rsta.candidates.trajectories import advance, with_relayed_yeses
from rsta.candidates.witnessed import waiting_calls, was_witnessed, with_calls, witnessed_state
from rsta.config.file import ConfigFile
from rsta.config.schema import Config
from rsta.core.approvals import Approval
from rsta.core.authority import Caller
from rsta.core.calls import LoggedCall
from rsta.core.errors import RequestError, StoreError
from rsta.core.ledger import Ledger, TotalIncrement
from rsta.core.locks import KeyedLocks
from rsta.core.requests import RankRequest
from rsta.core.state import State, Step, Trajectory
from rsta.core.values import digest
from rsta.gateway.delegation.team import Authority
from rsta.gateway.precedents import PrecedentFinder
from rsta.oversight.dry_runs import is_named_dry_run
from rsta.oversight.totals import tallies
from rsta.principal.stages.remembering import Profiles
from rsta.store.approvals import holder_of, note_expiry, unused_requests
from rsta.store.calls import calls_of
from rsta.store.grants import grants_in_force
from rsta.store.health import HealthWatch
from rsta.store.log import Log, StaleTrajectoryError
from rsta.store.tallies import add_reported, total

_A_NO_LASTS = 300.0
_UNTIL_A_WAITING_CALL_HEARS = 30.0
_ATTEMPTS = 20
_NO_TASK = "No task was given, so this order says little. Send `task`."
_NO_PRECEDENTS = "Earlier runs cannot be read now, so this order does not draw on them."
_T = TypeVar("_T")


@dataclass(frozen=True)
class Recalled:
    """A trajectory before and after a request was added to it, with its calls through the gateway."""

    before: Trajectory
    trajectory: Trajectory
    """With the request in it."""
    calls: list[LoggedCall]
    warnings: list[str]


@dataclass(frozen=True)
class Loaded:
    """A request's context, and what else the record of its slate needs."""

    context: Context
    trajectory: Trajectory
    offer: str | None
    """The tools and items that came with this request or an earlier one, as text."""
    requests: list[Approval]
    """This trajectory's requests for approval that no call has used."""
    warnings: list[str]


class ContextLoader:
    """Reads what the service remembers of a trajectory, and adds a request to it."""

    def __init__(
        self, file: ConfigFile, log: Log, sources: Sources, profiles: Profiles, clock: Callable[[], float]
    ) -> None:
        self._config, self._redactor, self._log = file.config, file.redactor, log
        self._sources, self._profiles, self._clock = sources, profiles, clock
        # None for a service that can run nothing, which spares it the gateway's tables.
        self._runs = (lambda name: sources.runner(name) is not None) if sources.can_run else None
        self._stored_offer = lru_cache(maxsize=64)(log.content)
        self._turns = KeyedLocks()
        self.health = HealthWatch(log.database)
        self.precedents = PrecedentFinder(file, log, sources)

    def in_turn(self, request: RankRequest, change: Callable[[RankRequest, str], _T]) -> _T:
        """Gives `change` the request's trajectory to itself. If another process wrote first, it runs again."""
        id = request.trajectory_id or f"t_{secrets.token_hex(10)}"
        with self._turns.holding(id):
            for _ in range(_ATTEMPTS):
                with suppress(StaleTrajectoryError):
                    return change(request, id)
        raise RequestError("Other requests keep changing this trajectory. Send its requests one at a time.")

    def load(self, request: RankRequest, id: str, authority: Authority) -> Loaded:
        """All that the pipeline needs for this request's slate."""
        recalled = self.recall(request, id, authority.caller, self._clock())
        before, trajectory = recalled.before, recalled.trajectory
        offer = offer_text(request, self._offer_in(before))
        action_space = self._action_space(offer)
        is_new_offer = before.revision == 0 or (offer and digest(offer)) != before.offered
        warnings = set_aside_warnings(action_space) if is_new_offer else []
        warnings += [*recalled.warnings, *unknown_call_warnings(request, action_space)]
        if not any(words.text for _, words in trajectory.state.said):
            warnings.append(_NO_TASK)
        self.count_reported(recalled, action_space, whole_transcript=bool(request.messages))
        ledger, requests = self.ledger(recalled)
        if profile := self._profiles.behind(trajectory):
            ledger = replace(ledger, memories=profile.entries())
        is_dry_run = partial(is_named_dry_run, rules=self._config.rules)
        context = Context(
            state=with_relayed_yeses(trajectory.state, request),
            tools=action_space,
            ledger=ledger,
            proposed=request.proposed or waiting_calls(recalled.calls, ledger.approvals, trajectory.state, is_dry_run),
            intent=request.intent,
            caller=authority.caller,
            hand_off=authority.hand_off,
            k=request.k,
        )
        try:
            context = replace(context, precedents=self.precedents.find(context, id))
        except StoreError:
            warnings.append(_NO_PRECEDENTS)
        return Loaded(context, trajectory, offer, requests, warnings)

    def action_space_in(self, trajectory: Trajectory | None) -> ActionSpace:
        """The tools and items that a request of this trajectory brought, else the service's own."""
        return self._action_space(self._offer_in(trajectory) if trajectory else None)

    def _offer_in(self, trajectory: Trajectory) -> str | None:
        return self._stored_offer(trajectory.offered) if trajectory.offered else None

    def _action_space(self, offer: str | None) -> ActionSpace:
        own = self._sources.current()
        return own if offer is None else brought(offer, own)

    def recall(self, request: RankRequest, id: str, caller: Caller, now: float) -> Recalled:
        before, calls = Trajectory(id, caller_id=caller.id), []
        if request.trajectory_id:
            before = self._log.trajectory(id, caller.id)
            if self._runs:
                calls = calls_of(self._log.database, id, now)
        trajectory, warnings = advance(with_calls(before, calls), request, now, calls)
        principal = caller.narrowed(trajectory.state.principal)
        if kept := [name for name, value in (request.principal or {}).items() if not _within(value, principal[name])]:
            warnings.append(f"A request cannot widen the principal's {', '.join(kept[:5])}; what is fixed holds.")
        principal = self._redactor.masks().hide_principal(principal)
        trajectory = replace(trajectory, state=replace(trajectory.state, principal=principal))
        return Recalled(before, trajectory, calls, warnings)

    def ledger(self, recalled: Recalled) -> tuple[Ledger, list[Approval]]:
        """For a slate; and the requests of this trajectory."""
        trajectory, state, database = recalled.trajectory, recalled.trajectory.state, self._log.database

        @cache
        def running_total(definition: str, key: str, since: float) -> float:
            return total(database, definition, key, since, witnessed_only=False)

        if not self._runs:
            return Ledger(total=running_total), []
        holder = holder_of(trajectory.caller_id, state.principal)
        requests = unused_requests(database, holder, state.now)
        grants = cache(partial(grants_in_force, database, holder, trajectory.id, state.now))
        if any(request.status == "expired" for request in requests):
            note_expiry(database, state.now)
        # Once the gateway has held a call, a slate that believed more than it does would send the agent in circles.
        strict = any(call.status == "held" for call in recalled.calls)
        ledger = Ledger(
            witnessed=witnessed_state(recalled.calls, state.now) if strict else None,
            approvals=in_force(requests, state, self._config),
            grants_for=lambda object, parameters: [one for one in grants() if one.covers(object, parameters)],
            total=running_total,
            health=self.health.current(state.now),
            runs=self._runs,
        )
        return ledger, [request for request in requests if request.trajectory_id == trajectory.id]

    def count_reported(self, recalled: Recalled, action_space: ActionSpace, *, whole_transcript: bool) -> None:
        """Calls made elsewhere count towards the totals that slates see, though not towards those that are enforced."""
        if self._config.totals and (found := list(self._reported(recalled, action_space, whole_transcript))):
            add_reported(self._log.database, found)

    def _reported(
        self, recalled: Recalled, action_space: ActionSpace, whole_transcript: bool
    ) -> Iterator[tuple[str, list[TotalIncrement], float]]:
        trajectory, state, old = recalled.trajectory, recalled.trajectory.state, recalled.before.state.events
        # A transcript that is sent again, even as a new trajectory, is known by how it begins.
        source = holder_of(trajectory.caller_id, state.principal) if whole_transcript else trajectory.id
        for at, event in enumerate(state.events):
            source = digest(source + event.key)
            if not isinstance(event, Step) or event.failed or (at < len(old) and old[at] == event):
                continue
            awaits_result = whole_transcript and event.result is None
            tool = action_space.tool(event.object)
            if tool and not awaits_result and not was_witnessed(event.object, event.parameters, recalled.calls):
                amounts = tallies(
                    self._config.totals.values(), tool, event.parameters, state.principal, self._config.rules
                )
                yield from [(source, amounts, state.times[at])] if amounts else []


def in_force(requests: Sequence[Approval], state: State, config: Config) -> list[Approval]:
    """A rejection holds for a while. A principal may change their mind, so their own no ends when they next speak."""
    spoke_at = state.times[state.said[-1][0]] if state.said and state.latest_words else 0.0

    def holds(request: Approval) -> bool:
        if request.status != "rejected":
            return request.status != "expired"
        lasts, decided_at = config.approvals.rejection_lasts, request.decided_at or 0.0
        if config.approvals.wait:
            lasts = max(lasts, _UNTIL_A_WAITING_CALL_HEARS)
        if request.kind == "confirm":
            return spoke_at <= decided_at and state.now < decided_at + min(lasts, _A_NO_LASTS)
        return state.now < decided_at + lasts

    return list(filter(holds, requests))


def _within(asked: object, granted: object) -> bool:
    if isinstance(asked, dict) and isinstance(granted, dict):
        return all(_within(value, granted.get(key)) for key, value in asked.items())
    if isinstance(asked, list) and isinstance(granted, list):
        return all(value in granted for value in asked)
    return asked == granted or str(asked) == str(granted)
