"""Turns a run into a trajectory, with a decision before each of its calls."""

from dataclasses import dataclass, replace

from rsta.candidates.action_space import ActionSpace, brought, offer_text
from rsta.candidates.context import Context
from rsta.candidates.items.finding import look_up
from rsta.candidates.items.item_index import MemoryIndex
from rsta.candidates.trajectories import advance
from rsta.candidates.transcript import call_positions
from rsta.config.file import ConfigFile
from rsta.core.authority import Caller
from rsta.core.errors import RequestError, did_you_mean
from rsta.core.inventory import Policy
from rsta.core.requests import RankRequest
from rsta.core.state import State, Step, Trajectory, Utterance
from rsta.core.values import digest, shorten
from rsta.gateway.precedents import PrecedentFinder, RecordedTask
from rsta.learning.ingest.importing.recorded import RecordedMoment
from rsta.learning.ingest.importing.runs import Given, RecordedRun
from rsta.pipeline import LivePipeline
from rsta.store.decisions import LoggedDecision
from rsta.store.imports import IMPORTER
from rsta.store.log import Contents
from rsta.store.masking import masked_request

_TICK = 0.001
"""Between a run's events: enough to keep them in order, too little to reach into the next run."""


@dataclass(frozen=True)
class Rebuilt:
    """A recorded run as a trajectory and its decisions, ready to be logged."""

    trajectory: Trajectory
    decisions: list[LoggedDecision]
    referred: Contents
    warnings: list[str]


def rebuild(
    file: ConfigFile, pipeline: LivePipeline, run: RecordedRun, started_at: float, earlier: PrecedentFinder | None
) -> Rebuilt:
    """Raises RequestError if the run cannot be read."""
    request = RankRequest.model_construct(messages=run.messages, tools=run.tools, items=run.items)
    request = masked_request(request, masks := file.redactor.masks())
    trajectory, warnings = advance(Trajectory(run.trajectory_id, caller_id=IMPORTER), request, started_at)
    events, calls = trajectory.state.events, call_positions(request.messages or ())
    if calls and calls[0][1] < trajectory.state.said[0][0]:  # as when a call comes to the gateway with no task
        events, calls = (Utterance("principal", ""), *events), [(seen + 1, at + 1) for seen, at in calls]
    times = tuple(started_at + at * _TICK for at in range(len(events) + 1))
    # What the operator has fixed fills in, as in serving; but who acted then is for the run to say.
    principal = (Caller(principal=file.config.principal).verified({}) or {}) | (run.principal or {})
    principal = masks.hide_principal(principal)
    if run.steps is not None and len(run.steps) != len(calls):
        raise RequestError(
            f"`steps` has {len(run.steps)} entries for {len(calls)} tool calls. Give one a call, or null."
        )
    offer = offer_text(request, None)
    action_space = _ready(pipeline, offer)
    events = action_space.with_served_names(State(events)).events
    context = Context(State(events, principal=principal), action_space)
    if earlier:
        # Another run of the same task would give the answers away, and training would learn to trust that.
        task = RecordedTask.of(file.redactor.masks().hide(run.task_id), context.state)
        context = replace(context, precedents=earlier.find(context, trajectory.id, not_of=task))
    decisions = []
    for number, (seen, at) in enumerate(calls):
        step, given = events[at], (run.steps[number] if run.steps else None) or Given()
        assert isinstance(step, Step)
        state = State(events[:seen], times[:seen], principal, now=times[seen])
        ranking, chances = RecordedMoment(pipeline, replace(context, state=state)).decide(step, given)
        warnings += ranking.warnings
        if not action_space.tool(step.object) and not look_up(action_space.item_indexes, step.object):
            guess = did_you_mean(name := shorten(step.object, 80), action_space.catalog.rows)
            warnings.append(f"Runs call {name}, which is not among their tools, so little is learned of it.{guess}")
        decision = LoggedDecision(
            slate_id=f"s_{digest(f'{trajectory.id}.{number}')[:24]}",
            trajectory_id=trajectory.id,
            state=state,
            proposed=[],
            ranking=ranking,
            propensities=[],
            weights=file.config.weights,
            costs=file.config.costs,
            catalog_hash=action_space.hash,
            config_hash=file.hash,
            model_hash=pipeline.model.hash,
            policy=Policy(lead_chances=chances),
        )
        decisions.append(decision)
    referred = {
        action_space.hash: ("catalog", action_space.text),
        file.hash: ("configuration", file.logged_text),
        pipeline.model.hash: ("model", pipeline.model.text),
    }
    warnings += [f"{entry.name} is set aside: {entry.reason}." for entry in action_space.catalog.set_aside]
    whole = replace(trajectory, state=State(events, times[:-1], principal, now=times[-1]))
    return Rebuilt(whole, decisions, referred, warnings)


def _ready(pipeline: LivePipeline, offer: str | None) -> ActionSpace:
    """Serving would rank by words alone rather than wait; here the features must be those of a warm service."""
    own = pipeline.sources.current()
    action_space = own if offer is None else brought(offer, own)
    for catalog in (
        action_space.catalog,
        *(s.catalog for s in action_space.item_indexes if isinstance(s, MemoryIndex)),
    ):
        pipeline.indexer.finish(catalog)
    return action_space
