"""Puts a ranking in the log as a decision, with all that is needed to replay it."""

import secrets
from dataclasses import replace

from rsta.candidates.trajectories import remember_questions
from rsta.config.file import ConfigFile
from rsta.core.inventory import Ranking
from rsta.core.slates import Slate
from rsta.core.telemetry.spans import current_trace_id
from rsta.core.values import digest
from rsta.gateway.context_loader import Loaded
from rsta.rankers.model import Model
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Log

_REQUESTS_SHOWN = 5


def record_slate(log: Log, file: ConfigFile, model: Model, loaded: Loaded, ranking: Ranking) -> Slate:
    """Returns the slate once it is on disk. Raises StaleTrajectoryError if another request came first."""
    context, action_space = loaded.context, loaded.context.tools
    decision = LoggedDecision(
        slate_id=f"s_{secrets.token_hex(7)}",
        trajectory_id=loaded.trajectory.id,
        state=context.state,
        proposed=list(context.proposed),
        ranking=replace(ranking, warnings=[*loaded.warnings, *ranking.warnings]),
        propensities=list(ranking.propensities),
        policy=ranking.policy,
        weights=file.config.weights,
        costs=file.config.costs,
        catalog_hash=action_space.hash,
        config_hash=file.hash,
        model_hash=model.hash,
        trace_id=current_trace_id(),
        approvals=[one.public() for one in loaded.requests[-_REQUESTS_SHOWN:]],
    )
    referred = {
        action_space.hash: ("catalog", action_space.text),
        file.hash: ("configuration", file.logged_text),
        model.hash: ("model", model.text),
    }
    offered = None
    if loaded.offer is not None:
        offered = digest(loaded.offer)
        referred[offered] = "offer", loaded.offer
    slate = decision.slate()
    trajectory = remember_questions(loaded.trajectory, slate)
    trajectory = replace(trajectory, offered=offered, learned=len(context.state.events))
    log.record(decision, trajectory, referred, file.redactor)
    return slate
