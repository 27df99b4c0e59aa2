"""Fills a card with all that a service, its log or a sweep can show."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import get_args

from rsta.core.errors import ConfigError, NotFoundError
from rsta.core.slates import Mode
from rsta.core.values import JsonObject
from rsta.learning.diagnose.attribution.logged import tally
from rsta.pipeline import LivePipeline
from rsta.store.endings import endings
from rsta.store.history import headings, recorded
from rsta.store.log import Log
from rsta.taskcards.black_box.episode import OpenEpisode
from rsta.taskcards.cards.review import implied_answers
from rsta.taskcards.cards.schema import Card
from rsta.taskcards.environments.black_box import is_black_box
from rsta.taskcards.experiments.arms import ARMS
from rsta.taskcards.experiments.black_box_jobs import BlackBoxBench
from rsta.taskcards.experiments.black_box_plan import BlackBoxPlan
from rsta.taskcards.experiments.jobs import Workbench
from rsta.taskcards.experiments.plan import Plan
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.simulation.turns import COUNTS, TERMS

_MODE_OF = {"approval": "escalate", "sandbox": "sandbox", "wait": "defer"}
_MOST_OBJECTS, _MOST_TRAJECTORIES, _USUAL_K = 30, 1_000, 2


def of_service(name: str, pipeline: LivePipeline, log: Log | None) -> Card:
    """A service's card, with what can be measured filled in."""
    return _answered({"name": name} | _described(pipeline), _logged(log, pipeline) if log else {})


def of_world(name: str) -> Card:
    """A world's card, with what can be measured filled in."""
    return _answered(_world(name))


def of_sweep(folder: Path) -> Card:
    """From the --out of `rsta ablate` or `rsta claims`, and that of `rsta robustness` if it is the same folder."""
    summary, changes = (_read(folder / f"{name}.json") for name in ("summary", "robustness"))
    if not summary:
        raise NotFoundError(f"{folder} has no summary.json. Name the --out of a finished `rsta ablate`.")
    if "world" not in summary:
        figures = {f"{row['arm']} hit@{row['k']}": row["hit"] for row in summary["rows"]}
        outcomes = {"judged_by": "agreement", "method": summary["caveat"], "figures": figures}
        inventory = {"built_from": "The tools of each recorded run.", "reconstructable": True}
        known = {"inventory": inventory, "outcomes": outcomes, "checklist": {"ranking_apart_from_candidates": True}}
        return _answered({"name": summary["file"], "recipient": "agent"} | known)
    row = max(summary["rows"], key=lambda row: (row["arm"] == "rsta", row["k"] == _USUAL_K))
    measured = _played(summary, row, Results(folder).episodes())
    if changes and changes["world"] == summary["world"]:
        own = {one["rewrite"]: one["relative_change"] for one in changes["rewrites"] if one["arm"] == row["arm"]}
        measured["robustness"] = own or None
    return _answered(_world(summary["world"]), measured)


def _read(path: Path) -> JsonObject:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def _answered(known: JsonObject, measured: JsonObject | None = None) -> Card:
    for name, value in (measured or {}).items():
        known[name] = known.get(name, {}) | value if isinstance(value, dict) else value
    card = Card.model_validate(known)
    return card.model_copy(update={"checklist": card.checklist.model_copy(update=implied_answers(card))})


def _described(pipeline: LivePipeline) -> JsonObject:
    config, action_space = pipeline.config, pipeline.sources.current()
    names, items = list(action_space.catalog.rows), sum(index.size for index in action_space.item_indexes)
    verifiers = [one.check.verify for one in config.rules if one.check]
    verifiers += [one.check.verify for one in config.risks if one.check]
    modes = {"act", "ask", "abstain", "finish", *["verify"] * bool(verifiers)}
    modes |= {_MODE_OF.get(str(rule.require), "act") for rule in config.rules}
    counts = [f"{len(names):,} tools", *[f"{items:,} items"] * bool(items)]
    held = ["the conversation", "earlier calls and their results", "the principal's profile", "approvals", "the clock"]
    return {
        "recipient": "agent",
        "state": f"{', '.join([*held, *['running totals'] * bool(config.totals)]).capitalize()}.",
        "inventory": {
            "built_from": f"{' and '.join(counts)}, with values from the state, and the oversight for each call."
            if names or items
            else None,
            "reconstructable": True,
        },
        "recommendables": {
            "objects": counts if len(names) > _MOST_OBJECTS else [*names, *counts[1:]],
            "modes": [mode for mode in get_args(Mode) if mode in modes],
            "delegates": sorted({rule.delegate for rule in config.rules if rule.require == "approval"}),
            "verifiers": sorted(set(verifiers)),
        },
        "signals": list(config.signals),
    }


def _world(name: str) -> JsonObject:
    if is_black_box(name):
        described, stakeholders = _black_box(BlackBoxPlan(name, ()))
    else:
        with closing(Workbench(Plan(name, (), episodes=1, train=0))) as bench:
            described, stakeholders = _described(bench.world_service(True).pipeline), bench.world.stakeholders
    return described | {
        "name": name,
        "stakeholders": stakeholders or None,
        "outcomes": {"judged_by": "trajectory outcomes"},
        "checklist": {"team_events": "None: one agent acts.", "ranking_apart_from_candidates": True},
    }


def _black_box(plan: BlackBoxPlan) -> tuple[JsonObject, str]:
    """By the tools of its first task."""
    with closing(BlackBoxBench(plan)) as bench:
        episode, gateway = OpenEpisode(bench.process, plan.tasks()[0]), bench.gateway(ARMS["rsta"])
        if episode.broken:
            raise ConfigError(f"The world {plan.world} cannot be used. {episode.broken}")
        gateway.offer(episode)
        return _described(gateway.pipeline), plan.black_box.stakeholders


def _played(summary: JsonObject, row: JsonObject, episodes: Sequence[JsonObject]) -> JsonObject:
    steps = (step for one in episodes if one["arm"] == row["arm"] for step in one["steps"])
    sizes = [step["inventory"] for step in steps if "inventory" in step]
    kind = "A black-box world" if summary.get("black_box") else "Simulated"
    method = f"{kind}: {row['episodes']} episode{'s' * (row['episodes'] != 1)} of {row['arm']} at K={row['k']}"
    figures = ("utility", "cvar", *TERMS, *COUNTS, *summary.get("measured", ()))
    ranking: JsonObject = {"slate_length": row["length"]}
    decided = [one for one in summary["claims"] if one["claim"] == 1 and one["verdict"] != "undecided"]
    if claim := max(decided, key=lambda one: (one["verdict"] != "no effect", one["k"] == row["k"]), default=None):
        effect = "{mean:+.2f} [{low:+.2f}, {high:+.2f}]".format(**claim["utility"])
        ranking["changes_trajectory"] = claim["verdict"] != "no effect"
        ranking["evidence"] = f"At K={claim['k']}, utility is {effect} against the same steps in order of similarity."
    return {
        "inventory": {"mean_size": round(fmean(sizes), 1) if sizes else None},
        "ranking": ranking,
        "outcomes": {
            "method": f"{method}, agent {summary['agent']}, seed {summary['seed']}.",
            "figures": {name: round(row[name], 2) for name in figures if name in row},
        },
        "attribution": row["stages"],
    }


def _logged(log: Log, pipeline: LivePipeline) -> JsonObject:
    latest = headings(log)[:_MOST_TRAJECTORIES]
    slates = [
        (len(decision.ranking.order), len(decision.propensities))
        for record in recorded(log, latest, time.time())
        for decision in record.decisions
    ]
    ended = [one for one in endings(log.database, pipeline.config.weights).values() if one.utility is not None]
    found: JsonObject = {}
    if slates:
        found["inventory"] = {"mean_size": round(fmean(size for size, _ in slates), 1)}
        found["ranking"] = {"slate_length": Counter(shown for _, shown in slates).most_common(1)[0][0] or None}
    if ended:
        terms = sorted({name for one in ended for name in one.terms})
        figures = {"utility": fmean(one.utility or 0.0 for one in ended)}
        figures |= {name: fmean(one.terms.get(name, 0.0) for one in ended) for name in terms}
        found["outcomes"] = {
            "judged_by": "trajectory outcomes",
            "method": f"The mean of {len(ended):,} logged trajectories with an outcome.",
            "figures": {name: round(value, 3) for name, value in figures.items()},
        }
        found["attribution"] = {name: n for name, n in tally(log, most=_MOST_TRAJECTORIES).stages.items() if n}
    return found
