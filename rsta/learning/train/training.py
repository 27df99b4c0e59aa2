"""One training run: learn, test on held-out tasks, and promote only what is better."""

import json
import time
from collections.abc import Container, Sequence

from rsta.config.file import ConfigFile
from rsta.config.schema import Config
from rsta.core.errors import NotFoundError
from rsta.core.values import JsonObject, compact, digest
from rsta.learning.train import evaluation
from rsta.learning.train.episodes import LEAST_TASKS, Episode, Progress
from rsta.learning.train.findings import findings, measured, shortcoming
from rsta.learning.train.promotion import helps, reversed_comparison, verdict
from rsta.learning.train.scale import FAR_OUT, far_out
from rsta.learning.train.splits import Setup, Splits
from rsta.rankers.learned.features import BUILT_IN_RISKS
from rsta.rankers.learned.model import PARTS, Learned
from rsta.rankers.model import Model
from rsta.rankers.serving import Models, risk_signals
from rsta.store.log import Log
from rsta.store.registry import ModelEntry, Registry

_OPENING = "opens "
"""Marks the openings that are stored among the keys of a model's episodes."""
_NO_BETTER = "Nothing that was learned is clearly better on held-out tasks."
_NO_PATTERN = "no pattern in the log holds on held-out tasks"
_WORSE = "On held-out tasks it is clearly the worse of the two."
_NEITHER = "Neither is clearly better on held-out tasks."


def setup_of(log: Log, file: ConfigFile) -> Setup:
    """Without a configuration, as the latest slate had it."""
    config = file.config
    if file.path is None and (slate_id := log.latest_slate_id()):
        latest = log.decision(slate_id)
        base = Model(log.content(latest.model_hash))
        return Setup(
            base, Config(weights=latest.weights, costs=latest.costs), BUILT_IN_RISKS | latest.policy.risk_signals
        )
    return Setup(Model.load(config.model), config, BUILT_IN_RISKS | risk_signals(config))


def seen_by(log: Log, entries: Sequence[ModelEntry | None]) -> frozenset[str]:
    """The keys of the episodes that any of these models was trained on."""
    return frozenset(key for entry in entries if entry for key in json.loads(log.content(entry.report["trained_on"])))


def openings_of(log: Log, entry: ModelEntry) -> frozenset[str] | None:
    """Of the runs that a model was trained on. None for a model from before they were kept."""
    return frozenset(key.removeprefix(_OPENING) for key in seen_by(log, [entry]) if key.startswith(_OPENING)) or None


def train(log: Log, file: ConfigFile, progress: Progress, *, promote: bool = True) -> JsonObject:
    """Nothing is written until the last step, so a run that fails or is killed changes nothing."""
    registry, setup = Registry(log.database), setup_of(log, file)
    serving = registry.find(str(registry.in_force().serving or "bundled"))
    started_at = time.time()
    served = Models(log, setup.base).learned(serving.hash) if serving else None
    splits = Splits(log, setup, seen_by(log, [serving]), progress, known=served)
    report: JsonObject = {"promoted": False, "model": None, "against": serving.id if serving else "bundled"}
    report |= {"log": _counts(splits.episodes), "warnings": _warnings(splits.episodes, setup)}
    report |= findings(splits.harm, splits.routines) | measured(splits.constants, splits.rates, setup.config)
    if len({episode.task for episode in splits.held_out}) < LEAST_TASKS:
        return report | {"reason": _too_few(splits, serving)}
    incumbent, lacks = served or splits.bundled, shortcoming(splits.episodes)
    parts, comparison = _tested(splits, incumbent, progress)
    # Outcomes that cannot tell good from bad neither teach nor refute, though the calls in them may.
    tested = {*parts, *incumbent.parts} - ({"value", "harm", "delegation"} if lacks else set())
    basis, reason = verdict(comparison, tested) if parts or not lacks else (None, None)
    if lacks and basis:
        report["warnings"].append(f"Nothing learned from outcomes, because {lacks}.")
    reason = reason or _declined(parts, lacks)
    report |= {"parts": parts, "reason": reason, "basis": basis, "held_out": comparison}
    against = serving.id if serving else None
    if not parts:
        if not (basis and against):
            return report
        report["reason"] = f"Later outcomes refute model {against}. {reason}"
        return report | {"model": "bundled", "promoted": promote and registry.withdraw(against, basis, time.time())}
    progress("Training on everything", 0, 1)
    learned = splits.train(parts)
    openings = {f"{_OPENING}{episode.opening}" for episode in splits.episodes if episode.opening}
    seen = compact(sorted([*openings, *(episode.key for episode in splits.episodes)]))
    texts = {
        learned.hash: ("learned", learned.text),
        setup.base.hash: ("model", setup.base.text),
        digest(seen): ("trained on", seen),
    }
    stored = {key: value for key, value in report.items() if key not in ("model", "promoted")}
    stored |= {"trained_on": digest(seen), "read_until": started_at}
    id = registry.add(learned.hash, texts, stored, time.time(), basis if promote else None, against)
    promoted = registry.in_force().serving == id
    if basis and promote and not promoted:
        report["reason"] = "Another model was promoted while this one trained. Train again to test against that one."
    return report | {"model": id, "promoted": promoted}


def try_out(log: Log, file: ConfigFile, only: Container[str] | None = None) -> tuple[Learned | None, str]:
    """What `train` would promote over the bundled model, and why. Nothing is stored. `only` names trajectories."""
    splits = Splits(log, setup_of(log, file), frozenset(), lambda *_: None, only)
    if len({episode.task for episode in splits.held_out}) < LEAST_TASKS:
        return None, _too_few(splits, None)
    parts, comparison = _tested(splits, splits.bundled, lambda *_: None)
    basis, reason = verdict(comparison, set(parts))
    return splits.train(parts) if basis and parts else None, reason or _declined(parts, shortcoming(splits.episodes))


def _tested(splits: Splits, incumbent: Learned, progress: Progress) -> tuple[list[str], JsonObject]:
    """The parts that beat knowing nothing, and how they together compare with the model that serves."""
    blocks, folds = sorted(set(splits.blocks.values())), {}
    for block in blocks:
        progress("Training", block, len(blocks))
        folds[block] = splits.train(PARTS, without=block)

    def with_only(parts: Sequence[str]) -> evaluation.ByTask:
        cut = {block: model.only(parts) for block, model in folds.items()}
        return lambda task: cut[splits.blocks[task]]

    def kept(part: str) -> bool:
        if not any(getattr(model, part) for model in folds.values()):
            return False
        if part == "harm":
            return splits.harm.train() is not None  # each risk has had a test of its own
        if part == "fit":
            found = splits.fit_loss(with_only([]), with_only(["fit"]))
        elif part == "delegation":
            found = splits.delegation.errors(lambda _: None, lambda task: folds[splits.blocks[task]].delegation)
        else:
            found = splits.errors(part, with_only([]), with_only([part]))
        return helps(found, known=part in incumbent.parts)

    parts = list(filter(kept, PARTS))
    return parts, splits.compare(lambda _: incumbent, with_only(parts))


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


def _warnings(episodes: Sequence[Episode], setup: Setup) -> list[str]:
    if not (count := far_out(episodes, setup.config.weights)):
        return []
    return [
        f"{count:,} trajectories differ from the usual utility by more than {FAR_OUT} completed tasks, and may "
        "drown out the others. If their terms are money or seconds, scale them with `weights` in rsta.yaml."
    ]


def _declined(parts: Sequence[str], lacks: str | None) -> str:
    return _NO_BETTER if parts and not lacks else f"Nothing learned, because {lacks or _NO_PATTERN}."


def _too_few(splits: Splits, serving: ModelEntry | None) -> str:
    if not splits.episodes:
        return (
            "Nothing learned, because the log has no trajectory with an outcome or a call to learn from. Steps are "
            "known from the gateway, `observed`, `taken` or `rsta import`."
        )
    new = len({episode.task for episode in splits.held_out})
    since = f" that model {serving.id} has not seen" if serving else ""
    tasks = "1 task" if new == 1 else f"{new} tasks"
    return f"Nothing learned, because the log has {tasks}{since}, and a test needs {LEAST_TASKS}."


def evaluate(log: Log, file: ConfigFile, names: tuple[str | None, str | None], progress: Progress) -> JsonObject:
    """Two stored models, on the trajectories that neither was trained on. By default, the serving and the newest."""
    registry, setup = Registry(log.database), setup_of(log, file)
    entries, serving = registry.entries(), registry.in_force().serving
    after = registry.find(names[1] or (str(entries[-1].id) if entries else "bundled"))
    before = registry.find(names[0] or str(serving if serving and (not after or serving != after.id) else "bundled"))
    if not log.latest_slate_id():
        raise NotFoundError(f"The log at {log.database.name} has no slate yet. Serve some, or use `rsta import`.")
    splits, models = Splits(log, setup, seen_by(log, [before, after]), progress), Models(log, setup.base)
    first, second = (models.learned(entry.hash) if entry else splits.bundled for entry in (before, after))
    names_of = {"against": before.id if before else "bundled", "model": after.id if after else "bundled"}
    sides = (lambda _: first, lambda _: second)
    if splits.held_out:
        marks = splits.mark(*sides)
    elif after and after.report["against"] == names_of["against"]:
        return names_of | {key: after.report[key] for key in ("held_out", "basis", "reason")} | {"from_training": True}
    elif before and before.report["against"] == names_of["model"]:
        comparison = reversed_comparison(before.report["held_out"])
        basis, reason = verdict(comparison, {*first.parts, *second.parts})
        found = {"basis": basis, "reason": reason or (_WORSE if before.report["basis"] else _NEITHER)}
        return names_of | {"held_out": comparison, "from_training": True} | found
    else:
        tested = [f"`rsta models compare {e.report['against']} {e.id}`" for e in (before, after) if e]
        raise NotFoundError(
            "The log has no trajectory that is new to both models. Log or import more"
            + (f", or see a model's figures from its training: {' or '.join(tested)}." if tested else ".")
        )
    comparison, parts = splits.compare(*sides, marks), {*first.parts, *second.parts}
    basis, reason = verdict(comparison, parts)
    if not basis and verdict(splits.compare(sides[1], sides[0], marks[::-1]), parts)[0]:
        reason = _WORSE
    found = {"basis": basis, "reason": reason or _NEITHER}
    return names_of | {"held_out": comparison, "from_training": False} | found
