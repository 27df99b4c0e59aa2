"""One training run: learn, test on held-out tasks, and promote only what is better."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace

from rsta.config.loader import ConfigFile
from rsta.core.errors import NotFoundError
from rsta.core.values import JsonObject, compact, digest
from rsta.learning import trial
from rsta.learning.episodes import LEAST_TASKS, Episode, Progress
from rsta.learning.study import Setup, Study
from rsta.policy import Models, risk_signals
from rsta.rankers.learned.model import PARTS, Learned
from rsta.rankers.learned.scenes import BUILT_IN_RISKS
from rsta.rankers.model import Model
from rsta.traces.history import lessons
from rsta.traces.log import Log
from rsta.traces.registry import Basis, Entry, Registry

DOUBT = 0.01
"""Each of four measures can earn a promotion, so chance alone does in under 5% of runs."""
_KEEP_DOUBT, _WORSE = 0.05, 0.8
_NAMES = {"fit": "fit", "value": "value error", "mishap": "mishap error", "utility": "estimated utility"}


def setup_of(log: Log, file: ConfigFile) -> Setup:
    """Without a configuration, as the latest slate had it."""
    config = file.config
    if file.path is None and (slate_id := log.latest_slate_id()):
        latest = log.decision(slate_id)
        base = Model(log.content(latest.model_hash))
        return Setup(base, latest.weights, latest.costs, BUILT_IN_RISKS | latest.policy.risk_signals)
    return Setup(Model.load(config.model), config.weights, config.costs, BUILT_IN_RISKS | risk_signals(config))


def seen_by(log: Log, entries: Sequence[Entry | None]) -> frozenset[str]:
    return frozenset(key for entry in entries if entry for key in json.loads(log.content(entry.report["trained_on"])))


def train(log: Log, file: ConfigFile, progress: Progress, *, promote: bool = True) -> JsonObject:
    """Nothing is written until the last step, so a run that fails or is killed changes nothing."""
    registry, setup = Registry(log.database), setup_of(log, file)
    serving = registry.find(str(registry.in_force().serving or "bundled"))
    count = lessons(log)
    study = Study(log, setup, seen_by(log, [serving]), progress)
    report: JsonObject = {"promoted": False, "model": None, "against": serving.id if serving else "bundled"}
    report["log"] = _counts(study.episodes)
    if len({episode.task for episode in study.held_out}) < LEAST_TASKS:
        return report | {"reason": _too_few(study, serving)}
    incumbent = Models(log, setup.base).learned(serving.hash) if serving else study.bundled
    parts, comparison = _tested(study, incumbent, progress)
    basis, reason = _verdict(parts, comparison, report["log"])
    report |= {"parts": parts, "reason": reason, "basis": basis, "held_out": comparison}
    if not parts:
        return report
    progress("Training on everything", 0, 1)
    learned = study.train(parts)
    seen = compact(sorted(episode.key for episode in study.episodes))
    texts = {
        learned.hash: ("learned", learned.text),
        setup.base.hash: ("model", setup.base.text),
        digest(seen): ("trained on", seen),
    }
    stored = {key: value for key, value in report.items() if key not in ("model", "promoted")}
    stored |= {"trained_on": digest(seen), "lessons": count}
    id = registry.add(learned.hash, texts, stored, time.time(), basis if promote else None, serving and serving.id)
    promoted = registry.in_force().serving == id
    if basis and promote and not promoted:
        report["reason"] = "Another model was promoted while this one trained. Train again to test against that one."
    return report | {"model": id, "promoted": promoted}


def _tested(study: Study, incumbent: Learned, progress: Progress) -> tuple[list[str], JsonObject]:
    """The parts that beat knowing nothing, and how they together compare with the model that serves."""
    blocks, folds = sorted(set(study.blocks.values())), {}
    for block in blocks:
        progress("Training", block, len(blocks))
        folds[block] = study.train(PARTS, without=block)

    def with_only(parts: Sequence[str]) -> trial.ByTask:
        cut = {block: replace(model, **dict.fromkeys(set(PARTS) - set(parts))) for block, model in folds.items()}
        return lambda task: cut[study.blocks[task]]

    def helps(part: str) -> bool:
        if not any(getattr(model, part) for model in folds.values()):
            return False
        if part == "fit":
            found = study.fit_loss(with_only([]), with_only(["fit"]))
        else:
            found = study.errors(part, with_only([]), with_only([part]))
        # Once a lesson is followed the log stops showing it, so one that is already known needs no new proof.
        return found is not None and (found.doubt <= _KEEP_DOUBT or (part in incumbent.parts and found.worse < _WORSE))

    parts = list(filter(helps, PARTS))
    return parts, study.compare(lambda _: incumbent, with_only(parts))


def _verdict(parts: list[str], comparison: JsonObject, counts: JsonObject) -> tuple[Basis | None, str]:
    measures = {name: one for name, one in comparison["measures"].items() if one["tasks"] >= LEAST_TASKS}
    if any("unsupported" in found for found in comparison["estimates"].values()):
        measures.pop("utility", None)
    # Any log teaches which tools are called at all, whatever its outcomes. That only reorders the places behind the
    # first, so it earns no promotion; nor do those places block one, if the chances have become truer.
    if "fit" in measures and measures["fit_first"]["doubt"] > _KEEP_DOUBT:
        measures["fit"] = {"worse": min(measures[name]["worse"] for name in ("fit", "fit_loss"))}
    better = [
        name for name in _NAMES if name in (*parts, "utility") and measures.get(name, {}).get("doubt", 1) <= DOUBT
    ]
    if not parts or not better:
        return None, f"Nothing that was learned is clearly better on held-out tasks.{_hint(counts)}"
    if measures.get("violations", {}).get("worse", 0) >= _WORSE:
        return None, "On held-out tasks it more often leads with the steps of trajectories that broke a rule."
    if "utility" in better:
        return "off-policy", "Its estimated utility on held-out tasks is higher."
    # Without an estimate of utility, no other measure may be clearly worse; with one, that one not even probably.
    bars = {name: _WORSE if name == "utility" else 1 - _KEEP_DOUBT for name in _NAMES}
    if worse := [_NAMES[name] for name, bar in bars.items() if measures.get(name, {}).get("worse", 0) >= bar]:
        return None, f"On held-out tasks its {' and '.join(worse)} is worse."
    return "observational", f"On held-out tasks it is better in {' and '.join(_NAMES[name] for name in better)}."


def _counts(episodes: Sequence[Episode]) -> JsonObject:
    utilities = [episode.ending.utility for episode in episodes if episode.ending.utility is not None]
    return {
        "trajectories": len(episodes),
        "tasks": len({episode.task for episode in episodes}),
        "steps": sum(len(episode.samples) for episode in episodes),
        "outcomes": len(utilities),
        "successes": sum(bool(episode.ending.success) for episode in episodes),
        "mishaps": sum(bool(sample.mishap) for episode in episodes for sample in episode.samples),
        "outcomes_differ": len(set(utilities)) > 1,
    }


def _hint(counts: JsonObject) -> str:
    if not counts["outcomes"]:
        return " No trajectory with a known step has an outcome: report some, or add them with `rsta outcomes add`."
    if counts["outcomes"] < LEAST_TASKS:
        return f" Only {counts['outcomes']} of the trajectories with a known step have an outcome, which is too few."
    return "" if counts["outcomes_differ"] else " All outcomes are equal, so they cannot tell good steps from bad."


def _too_few(study: Study, serving: Entry | None) -> str:
    counts, new = _counts(study.episodes), len({episode.task for episode in study.held_out})
    if not counts["trajectories"]:
        return (
            "The log has no trajectory with an outcome or a call to learn from. Steps are known from the gateway, "
            "`observed`, `taken` or `rsta import`."
        )
    since = f" that model {serving.id} has not seen" if serving else ""
    return f"The log has {new} tasks{since}, and a test needs {LEAST_TASKS}.{'' if serving else _hint(counts)}"


def evaluate(log: Log, file: ConfigFile, names: tuple[str | None, str | None], progress: Progress) -> JsonObject:
    """Two stored models, on the trajectories that neither was trained on. By default, the serving and the newest."""
    registry, setup = Registry(log.database), setup_of(log, file)
    entries, serving = registry.entries(), registry.in_force().serving
    after = registry.find(names[1] or (str(entries[-1].id) if entries else "bundled"))
    before = registry.find(names[0] or str(serving if serving and (not after or serving != after.id) else "bundled"))
    if not log.latest_slate_id():
        raise NotFoundError(f"The log at {log.database.path} has no slate yet. Serve some, or use `rsta import`.")
    study, models = Study(log, setup, seen_by(log, [before, after]), progress), Models(log, setup.base)
    first, second = (models.learned(entry.hash) if entry else study.bundled for entry in (before, after))
    names_of = {"against": before.id if before else "bundled", "model": after.id if after else "bundled"}
    if not study.held_out and after and after.report["against"] == names_of["against"]:
        return names_of | {"held_out": after.report["held_out"], "from_training": True}
    return names_of | {"held_out": study.compare(lambda _: first, lambda _: second), "from_training": False}
