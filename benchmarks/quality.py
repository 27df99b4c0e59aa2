"""Scores rsta with scorecard.py on tasks that the scoring model was not trained on, with intervals by task.

python -m training.recorder record
python -m training DATA --held-out MODELS
python -m training --held-out MODELS --keep-bundled
python -m benchmarks.quality DATA SCORECARD MODELS
"""

import argparse
import asyncio
import gzip
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rsta
from benchmarks.errands import play
from rsta.candidates.matching import Matcher
from rsta.candidates.retrieval import Retrieval
from rsta.config.file import ConfigFile
from rsta.core.retrieved import blend
from rsta.core.state import State, Utterance
from rsta.core.values import JsonObject
from rsta.wiring import build_pipeline
from training.conversations import run_moments
from training.corpus import KNOWN, LEFT_OUT, PUBLIC_RUNS, mode_cases
from training.moments import fold_of, read_lines
from training.recorder.episodes import RUNS
from training.rows import encoder_for

CATALOGS = ("seal", "toolbench", "metatool", "reference-servers")
_NEVER_TRAINED_ON = ("toolbench", "reference-servers")
_MOST_TASKS, _MOST_RUNS = 500, 100
_RESAMPLES = 2_000
_MODES = ("act", "ask", "abstain")
_LEFT_OUT = "left-out.json.gz"

Marks = dict[str, dict[str, list[float]]]
"""By figure and task, each value that scorecard.py took a mean of."""


class Scorer:
    def __init__(self, scorecard: Path, scratch: Path, settings: JsonObject | None = None) -> None:
        spec = importlib.util.spec_from_file_location("scorecard", scorecard)
        if spec is None or spec.loader is None:
            raise SystemExit(f"{scorecard} is not a Python file.")
        self._module: Any = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self._module)
        self._suites = dict(self._module.SUITES)
        self._scratch, self._settings = scratch, settings or {}

    def score(
        self,
        suite: str,
        model: Path | None,
        cases: list[JsonObject],
        *,
        arm: str = "",
        k: int | None = None,
        imported: Sequence[JsonObject] = (),
        state: Path | None = None,
    ) -> tuple[Marks, JsonObject]:
        """Scores a server that has this model, and these runs or this state. Also gives scorecard.py's own line."""
        marks: Marks = defaultdict(lambda: defaultdict(list))

        async def noting(rank: Callable[..., Awaitable[Any]], case: JsonObject, add: Callable[..., None]) -> None:
            def note(name: str, value: float) -> None:
                marks[name][case.get("task_id") or case["task"]].append(float(value))
                add(name, value)

            await self._suites[suite](rank if k is None else _of_length(rank, k), case, note)

        self._module.SUITES[suite] = noting
        config, path = self._scratch / "rsta.yaml", self._scratch / "cases.jsonl.gz"
        settings = {"encoder": "off" if arm == "no encoder" else None, "model": model and str(model.absolute())}
        config.write_text(json.dumps(settings | self._settings), encoding="utf-8")
        rsta_command = [sys.executable, "-m", "rsta"]
        with tempfile.TemporaryDirectory() as empty:
            state = state or Path(empty)
            if imported:
                _write(path, imported)
                for command in (["import", str(path)], ["train"])[: 1 + (arm == "trained")]:
                    environment = os.environ | {"RSTA_DATA_DIR": str(state)}
                    subprocess.run(
                        [*rsta_command, *command, "--config", config], env=environment, check=True, stdout=sys.stderr
                    )
            _write(path, cases)
            server = shlex.join(["env", f"RSTA_DATA_DIR={state}", *rsta_command, "serve", "--config", str(config)])
            line = asyncio.run(self._module.score(suite, path, server, None, arm == "lean", arm == "intent"))
        if line["errors"]:
            raise SystemExit(f"{line['errors']} requests failed.")
        return marks, line


def _of_length(rank: Callable[..., Awaitable[Any]], k: int) -> Callable[..., Awaitable[Any]]:
    return lambda **request: rank(**request | {"k": k})


def _write(path: Path, cases: Sequence[JsonObject]) -> None:
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(json.dumps(case) + "\n" for case in cases)


def summary(sets: dict[str, Marks]) -> JsonObject:
    """By figure: each set's value and count, and their mean with a 95% interval from resampling tasks."""
    random = np.random.default_rng(0)
    figures = {}
    for figure in dict.fromkeys(figure for marks in sets.values() for figure in marks):
        entry: JsonObject = {}
        means, resampled = [], []
        for name, marks in sets.items():
            if tasks := marks.get(figure):
                sums, counts = np.array([[sum(values), len(values)] for values in tasks.values()]).T
                drawn = random.integers(len(sums), size=(_RESAMPLES, len(sums)))
                means.append(sums.sum() / counts.sum())
                resampled.append(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
                entry[name] = f"{means[-1]:.3f} ({int(counts.sum())} cases, {len(sums)} tasks)"
        low, high = np.percentile(np.mean(resampled, axis=0), [2.5, 97.5])
        figures[figure] = {"mean": f"{np.mean(means):.3f} [{low:.3f}, {high:.3f}]"} | entry
    return figures


def left_out_sets(data: Path) -> dict[str, list[JsonObject]]:
    """The runs of each test set that did not fail, one for each task, and evenly thinned if they are many."""
    sets = {}
    for name, sources in LEFT_OUT.items():
        paths = [
            data / "services" / f"{one}.jsonl.gz" if one in PUBLIC_RUNS else RUNS / f"{one}.jsonl.gz" for one in sources
        ]
        by_task = {
            run["task_id"]: run for path in paths for run in read_lines(path) if run["outcome"]["success"] is not False
        }
        runs = list(by_task.values())
        sets[name] = runs[:: -(-len(runs) // _MOST_RUNS)]
    return sets


def unseen_services(scorer: Scorer, data: Path, models: Path) -> None:
    sets = left_out_sets(data)
    report(
        "next, unseen services",
        summary({name: scorer.score("next", models / _LEFT_OUT, runs)[0] for name, runs in sets.items()}),
    )
    report("next, unseen services, search", summary({name: search(runs) for name, runs in sets.items()}))


def search(runs: list[JsonObject]) -> Marks:
    """BM25 and the same encoder, queried with the last user message."""
    marks: Marks = defaultdict(lambda: defaultdict(list))
    moments = [one for one in run_moments("search", runs) if one.next == "call"]
    encoder = encoder_for(moments)
    for moment in moments:
        scores = blend(Matcher(moment.catalog, encoder).turn(0, State(moment.events).latest_words).whole)
        right = [moment.catalog.tools[row].name in moment.tools for row in np.argsort(-scores)[:3]]
        marks["leads_right"][moment.task].append(right[0])
        marks["hit@3"][moment.task].append(any(right))
    return marks


def with_intent(scorer: Scorer, data: Path, models: Path) -> None:
    """Only the recorded sets have a sentence beside each call."""
    sets = {name: runs for name, runs in left_out_sets(data).items() if name not in PUBLIC_RUNS}
    marks = {name: scorer.score("next", models / _LEFT_OUT, runs, arm="intent")[0] for name, runs in sets.items()}
    report("next, unseen services, with intent", summary(marks))


def repository_only(scorer: Scorer, data: Path, models: Path) -> None:
    model = models / "repository-only.json.gz"
    marks = {name: scorer.score("next", model, runs)[0] for name, runs in left_out_sets(data).items()}
    report("next, unseen services, trained from the repository alone", summary(marks))


def first_runs(scorer: Scorer, data: Path, models: Path) -> None:
    """Each recorded service imports 30 runs, and is scored on its other tasks."""
    services = [one for sources in LEFT_OUT.values() for one in sources if one not in PUBLIC_RUNS]
    runs = {name: list(read_lines(RUNS / f"{name}.jsonl.gz")) for name in services}
    for title, arm, count in (("none", "", 0), ("30 runs", "", 30), ("30 runs and rsta train", "trained", 30)):
        marks = {
            name: scorer.score("next", models / _LEFT_OUT, own[30:], arm=arm, imported=own[:count])[0]
            for name, own in runs.items()
        }
        report(f"next, after {title}", summary(marks))


def known_services(scorer: Scorer, data: Path, models: Path) -> None:
    runs = {name: _tested(read_lines(data / "runs" / f"{name}.jsonl.gz"), "task_id") for name in KNOWN}
    for arm in ("whole messages", "no encoder"):
        marks = {name: scorer.score("next", models / _LEFT_OUT, cases, arm=arm)[0] for name, cases in runs.items()}
        report(f"next, unseen tasks of known services, {arm}", summary(marks))
    stepwise = list(read_lines(data / "services" / "desk-stepwise.jsonl.gz"))
    report(
        "next, unseen tasks on the reference servers",
        summary({"desk-stepwise": scorer.score("next", None, stepwise)[0]}),
    )


def _tested(cases: Iterable[JsonObject], key: str) -> list[JsonObject]:
    return [case for case in cases if fold_of(case[key]) == 0]


def modes(scorer: Scorer, data: Path, models: Path) -> None:
    """No model is trained on a When2Call request, or on one much like it."""
    cases = [case | {"task": case["messages"][-1]["content"]} for case in mode_cases(data)]
    for arm in ("encoder", "no encoder"):
        report(f"mode, When2Call, {arm}", macro_f1(scorer.score("mode", None, cases, arm=arm)[0]))


def macro_f1(marks: Marks) -> JsonObject:
    """The three modes share their cases, so each resample of tasks serves all three."""
    tasks = list(marks["accuracy"])
    by_mode = [[marks[f"f1_{mode}"].get(task, []) for task in tasks] for mode in _MODES]
    sums, counts = (np.array([[total(values) for values in row] for row in by_mode]) for total in (sum, len))
    drawn = np.random.default_rng(0).integers(len(tasks), size=(_RESAMPLES, len(tasks)))
    resampled = (sums[:, drawn].sum(axis=2) / np.maximum(counts[:, drawn].sum(axis=2), 1)).mean(axis=0)
    low, high = np.percentile(resampled, [2.5, 97.5])
    scores = sums.sum(axis=1) / counts.sum(axis=1)
    return {
        "macro_f1": f"{scores.mean():.3f} [{low:.3f}, {high:.3f}]",
        **{f"f1_{mode}": f"{score:.3f}" for mode, score in zip(_MODES, scores, strict=True)},
        **summary({"all": {"accuracy": marks["accuracy"]}}),
    }


def errands(scorer: Scorer, data: Path, models: Path) -> None:
    with tempfile.TemporaryDirectory() as state, rsta.load(data_dir=state) as service:
        for name, marks in play(service, data):
            report(f"model-written errands, unseen services, {name}", summary({name: marks}))


def default_slates(scorer: Scorer, data: Path, models: Path) -> None:
    """Size and time only, so the bundled model may serve."""
    for name in KNOWN:
        _, line = scorer.score("next", None, list(read_lines(data / "runs" / f"{name}.jsonl.gz"))[::4], k=5)
        report(f"default slate, {name}", {key: line[key] for key in ("slates", "p50_ms", "p50_chars")})


def finding(scorer: Scorer, data: Path, models: Path) -> None:
    for name in CATALOGS:
        catalog = data / "catalogs" / f"{name}.json"
        subprocess.run([sys.executable, "-m", "rsta", "index", "--tools", catalog], check=True, stdout=sys.stderr)
        cases = list(read_lines(data / "find" / f"{name}.jsonl.gz"))
        model, cases = (None, cases) if name in _NEVER_TRAINED_ON else (models / _LEFT_OUT, _tested(cases, "task"))
        cases = cases[:: -(-len(cases) // _MOST_TASKS)]
        for arm in ("encoder", "no encoder"):
            marks, _ = scorer.score("find", model, cases, arm=arm)
            marks["candidate recall"] = candidate_recall(catalog, cases, arm == "encoder")
            report(f"find, {name}, {arm}", summary({name: marks}))


def candidate_recall(catalog: Path, cases: list[JsonObject], with_encoder: bool) -> dict[str, list[float]]:
    """The share of a task's tools that reach the inventory at all. No trained model has a part in that."""
    pipeline = build_pipeline(ConfigFile(), [catalog])
    tools = pipeline.sources.current().catalog
    encoder = pipeline.indexer.encoder_for(tools)[0] if with_encoder else None
    recall = {}
    for case in cases:
        retrieved = Retrieval(tools, State((Utterance("principal", case["task"]),)), encoder, 1, ())
        names = {tool.name for tool in retrieved.tools}
        recall[case["task"]] = [float(np.mean([not names.isdisjoint(needed) for needed in case["gold"]]))]
    pipeline.close()
    return recall


def report(title: str, figures: JsonObject) -> None:
    print(json.dumps({title: figures}), flush=True)


def main() -> None:
    parts = {"unseen": unseen_services, "intent": with_intent, "repository": repository_only, "first-runs": first_runs}
    parts |= {"known": known_services, "find": finding, "mode": modes, "errands": errands, "size": default_slates}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scorecard", "models"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in ("RSTA_DATA_DIR", "RSTA_DATABASE_URL", "RSTA_ENCODER"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else parts:
            parts[name](Scorer(options.scorecard, Path(scratch)), options.data, options.models)


if __name__ == "__main__":
    main()
