"""The operations that advise: read the state, run the pipeline, record, answer."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from types import TracebackType
from typing import Any, Self, TypeVar, cast

from rsta.candidates.action_space import ActionSpace, brought, offer_text
from rsta.candidates.context import Context
from rsta.candidates.items.finding import look_up
from rsta.candidates.trajectories import remember_questions
from rsta.candidates.witnessed import waiting_calls
from rsta.config.file import ConfigFile
from rsta.core.approvals import call_key
from rsta.core.authority import Caller
from rsta.core.errors import ForbiddenError, NotFoundError, RequestError, did_you_mean
from rsta.core.hand_offs import Handed
from rsta.core.requests import DescribeRequest, HandOffRequest, Outcome, RankRequest, RunRequest, parse
from rsta.core.slates import Description, HandOff, Receipt, Slate
from rsta.core.state import Trajectory
from rsta.core.telemetry.metrics import count
from rsta.core.telemetry.spans import current_trace_id, stage
from rsta.core.values import digest, shorten
from rsta.gateway.context_loader import ContextLoader
from rsta.gateway.delegation.handing import Handing
from rsta.gateway.delegation.team import Team
from rsta.oversight.dry_runs import is_named_dry_run
from rsta.pipeline import LivePipeline, Reranker
from rsta.principal.memory import Profile
from rsta.principal.routines import routine_after
from rsta.principal.stages.explaining import Explainer
from rsta.principal.stages.remembering import learned_from
from rsta.rankers.serving import Explorer, ServingModel
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Log, StaleTrajectoryError
from rsta.store.masking import masked_ranking, masked_request, restored_slate

_ATTEMPTS = 20
_NAMED_IN_WARNINGS = _REQUESTS_SHOWN = 5
_NO_TASK = "No task was given, so this order says little. Send `task`."
_THE_LEADS = ("task", "said", "messages", "principal", "tools", "items")
_T = TypeVar("_T")
_Request = TypeVar("_Request", RankRequest, RunRequest)


class Adviser:
    """Safe to share between threads. Arguments are those of the MCP tools of the same names."""

    def __init__(
        self, file: ConfigFile, pipeline: LivePipeline, log: Log, clock: Callable[[], float] = time.time
    ) -> None:
        self._file = file
        self._pipeline = pipeline
        self._log = log
        self._clock = clock
        self._offer = lru_cache(maxsize=64)(log.content)
        self._turns = [threading.Lock() for _ in range(64)]
        self._caller = Caller(principal=file.config.principal)
        runs = (lambda name: pipeline.sources.runner(name) is not None) if pipeline.sources.can_run else None
        self._memory = ContextLoader(file, log, runs)
        self._chooser = ServingModel(file.config, log, pipeline.model)
        self._team = Team(file, log, clock)
        rerankers: list[Reranker] = [self._team] if file.config.delegates else []
        rerankers += [self._chooser, Explorer(file.config, log)]
        if file.config.explanations:
            rerankers.append(Explainer(file.config.explanations, pipeline.side))
        self._serving = pipeline.then(*rerankers)
        self._handing, self._inside = Handing(file, log, self._team, clock), cast(Handed | None, None)

    def for_caller(self, caller: Caller | None) -> Self:
        """The same service as the bearer of a token sees it. For the adapters."""
        if caller is None:
            return self
        view = copy(self)
        view._caller = caller
        return view

    def rank_actions(self, /, task: str | None = None, **arguments: Any) -> Slate:
        """The slate is in the log before it is returned. Raises RequestError or StoreError."""
        self._caller.require("agent")
        view, request = self._as_meant(parse(RankRequest, {"task": task, **arguments}))
        slate = view._slate(request)
        if view._inside and request.observed:
            made = masked_request(request, self._file.redactor.masks()).observed
            self._handing.note_calls(view._inside, (call_key(call.object, call.parameters) for call in made))
        return slate

    def _as_meant(self, request: _Request) -> tuple[Self, _Request]:
        """With the operator's slate length; and under a hand-off, with its trajectory and authority."""
        if "k" not in request.model_fields_set:
            request = request.model_copy(update={"k": self._file.config.k})
        if request.hand_off_id is None:
            return self, request
        if told := [name for name in _THE_LEADS if getattr(request, name, None) is not None]:
            raise ForbiddenError(f"Only the lead speaks for the principal. With `hand_off_id`, leave out `{told[0]}`.")
        handed, authority = self._team.enter(request.hand_off_id, self._caller)
        if request.trajectory_id not in (None, handed.trajectory_id):
            raise RequestError("That hand-off is from another trajectory. Leave out `trajectory_id`.")
        view = self.for_caller(authority)
        view._inside = handed
        return view, request.model_copy(update={"trajectory_id": handed.trajectory_id})

    def hand_off(self, /, intervention_id: str | None = None, **arguments: Any) -> HandOff:
        """Gives a step to its delegate, or takes a delegate's turn. Either is on disk when this returns."""
        self._caller.require("agent")
        return self._handing.answer(
            parse(HandOffRequest, {"intervention_id": intervention_id, **arguments}), self._caller
        )

    def _slate(self, request: RankRequest) -> Slate:
        with stage("rank_actions") as span:
            masks = self._file.redactor.masks()
            slate = restored_slate(self._in_turn(masked_request(request, masks), self._rank), masks)
            count(
                "slates", mode=slate.interventions[0].mode if slate.interventions else "", warned=bool(slate.warnings)
            )
            ids = {"rsta.slate.id": slate.slate_id, "rsta.trajectory.id": slate.trajectory_id}
            span.set_attributes({**ids, "rsta.k": request.k})
            return slate

    def _in_turn(self, request: RankRequest, change: Callable[[RankRequest, str], _T]) -> _T:
        """Requests of one trajectory take turns here; one from another process makes this one start over."""
        id = request.trajectory_id or f"t_{secrets.token_hex(10)}"
        with self._turns[hash(id) % len(self._turns)]:
            for _ in range(_ATTEMPTS):
                with suppress(StaleTrajectoryError):
                    return change(request, id)
        raise RequestError("Other requests keep changing this trajectory. Send its requests one at a time.")

    def _rank(self, request: RankRequest, id: str) -> Slate:
        with stage("read"):
            recalled = self._memory.recall(request, id, self._caller, self._clock())
            known, trajectory = recalled.before, recalled.trajectory
            offer = offer_text(request, self._offer_of(known))
            offering = self._offering(offer)
            unread = [*recalled.warnings, *_unknown_calls(request, offering), *self._file.staleness()]
            unread += [] if any(words.text for _, words in trajectory.state.said) else [_NO_TASK]
            offered = None if offer is None else digest(offer)
            set_aside = _set_aside(offering) if known.revision == 0 or offered != known.offered else []
            self._memory.count_reported(recalled, offering, whole_transcript=bool(request.messages))
            standing, requests = self._memory.standing(recalled)
            rehearses = partial(is_named_dry_run, rules=self._file.config.rules)
            proposed = request.proposed or waiting_calls(
                recalled.calls, standing.approvals, trajectory.state, rehearses
            )
            profile = self._profile(trajectory)
            standing = replace(standing, memories=profile.entries()) if profile else standing

        context = Context(
            trajectory.state, offering, standing, proposed, caller=self._caller, hand_off=self._inside, k=request.k
        )
        ranking = self._serving.rank(context)

        with stage("record"):
            config, model = self._file, self._pipeline.model
            if profile:
                profile.apply(learned_from(trajectory, offering, ranking.inventory, standing.memories, config))
            trajectory = replace(trajectory, learned=len(trajectory.state.events))
            decision = LoggedDecision(
                slate_id=f"s_{secrets.token_hex(7)}",
                trajectory_id=id,
                state=trajectory.state,
                proposed=proposed,
                ranking=replace(ranking, warnings=[*set_aside, *unread, *ranking.warnings]),
                propensities=list(ranking.propensities),
                policy=ranking.policy,
                weights=config.config.weights,
                costs=config.config.costs,
                catalog_hash=offering.hash,
                config_hash=config.hash,
                model_hash=model.hash,
                trace_id=current_trace_id(),
                approvals=[one.public() for one in requests[-_REQUESTS_SHOWN:]],
            )
            slate = decision.slate()
            referred = {
                offering.hash: ("catalog", offering.text),
                config.hash: ("configuration", config.logged_text),
                model.hash: ("model", model.text),
                **({offered: ("offer", offer)} if offer and offered else {}),
            }
            decision = replace(decision, ranking=masked_ranking(decision.ranking, config.redactor))
            self._log.record(decision, replace(remember_questions(trajectory, slate), offered=offered), referred)
        return slate

    def profile_of(self, principal_id: str) -> Profile:
        """For the adapters, which check who asks."""
        return Profile(self._log.database, principal_id, self._file.redactor, self._pipeline.side.consultant)

    def _profile(self, trajectory: Trajectory) -> Profile | None:
        id = trajectory.state.principal.get("id")
        return self.profile_of(str(id)) if self._file.config.memory and id is not None else None

    def _learn_from(self, outcome: Outcome) -> None:
        """The last calls often reach no slate."""
        request = RankRequest(trajectory_id=outcome.trajectory_id)
        trajectory = self._memory.recall(request, outcome.trajectory_id, self._caller, self._clock()).trajectory
        if profile := self._profile(trajectory):
            known, offering = profile.entries(), self._offering(self._offer_of(trajectory))
            update = learned_from(trajectory, offering, (), known, self._file)
            if outcome.success is not None:
                update.added += filter(None, [routine_after(trajectory.state, outcome.success, known)])
            profile.apply(update)
            with suppress(StaleTrajectoryError):  # then a slate has just drawn on them
                self._log.save(replace(trajectory, learned=len(trajectory.state.events)))

    def _offer_of(self, trajectory: Trajectory) -> str | None:
        return self._offer(trajectory.offered) if trajectory.offered else None

    def _offering(self, offer: str | None) -> ActionSpace:
        own = self._pipeline.sources.current()
        return own if offer is None else brought(offer, own)

    def describe_action(self, /, object: str | None = None, **arguments: Any) -> Description:
        """Raises NotFoundError with the closest name."""
        request = parse(DescribeRequest, arguments if object is None else {"object": object, **arguments})
        self._caller.require("agent")
        id = request.trajectory_id
        offer = self._offer_of(self._log.trajectory(id, self._caller.id)) if id else None
        offering = self._offering(offer)
        if tool := offering.tool(request.object):
            return Description(
                object=tool.name,
                kind="tool",
                description=tool.description,
                effect=tool.effect,
                effect_guessed=tool.effect_guessed,
                input_schema=tool.definition["inputSchema"],
            )
        if found := look_up(offering.shelves, request.object):
            return Description(
                object=request.object,
                kind="item",
                description=found.columns.text(found.item),
                effect="write",
                effect_guessed=True,
                attributes=found.columns.public(found.item),
            )
        name = shorten(request.object, 80)
        if aside := next((entry for entry in offering.catalog.set_aside if entry.name == name), None):
            raise NotFoundError(f"{name} is set aside: {aside.reason}.")
        remedy = "Use an `object` from a slate, and add `trajectory_id` if its tools came with a request."
        raise NotFoundError(f"There is no tool or item {name}.{did_you_mean(name, offering.catalog.rows)} {remedy}")

    def report_outcome(self, /, trajectory_id: str | None = None, success: Any = ..., **arguments: Any) -> Receipt:
        """`success` is True, False, or None for unknown. The outcome is on disk when this returns."""
        self._caller.require("agent")
        arguments |= {} if trajectory_id is None else {"trajectory_id": trajectory_id}
        outcome = parse(Outcome, arguments if success is ... else arguments | {"success": success})
        with stage("report_outcome") as span:
            span.set_attribute("rsta.trajectory.id", outcome.trajectory_id)
            receipt = self._log.add_outcome(outcome, self._caller.id)
            if not receipt.duplicate:
                self._team.record.changed()
                count("outcomes", success="unknown" if outcome.success is None else outcome.success)
                if self._file.config.memory:
                    self._learn_from(outcome)
            return receipt

    def close(self) -> None:
        self._pipeline.close()
        self._log.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def _unknown_calls(request: RankRequest, offering: ActionSpace) -> list[str]:
    """An agent may use tools of other services too, so only a near miss is worth a warning."""
    unknown = [call.object for call in request.observed[-5:] if not offering.tool(call.object)]
    near = ((name, did_you_mean(name[:100], offering.catalog.rows, cutoff=0.85)) for name in unknown)
    return [f"The observed {shorten(name, 80)} is no tool here.{guess}" for name, guess in near if guess]


def _set_aside(offering: ActionSpace) -> list[str]:
    """The service's own skipped items are only counted, since the reasons may quote private cells."""
    skipped = [entry for shelf in offering.shelves for entry in shelf.skipped]
    entries = [*offering.catalog.set_aside, *(skipped if offering.items_given else ())]
    named = [f"{entry.name} is set aside: {entry.reason}." for entry in entries[:_NAMED_IN_WARNINGS]]
    unnamed = len(offering.catalog.set_aside) + len(skipped) - len(named)
    return [*named, f"{unnamed} {'more ' if named else ''}tools or items are set aside."] if unnamed else named
