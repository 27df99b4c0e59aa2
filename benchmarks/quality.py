"""Scores rsta with scorecard.py on tasks that the scoring model was not trained on, with intervals by task.

python -m training DATA --held-out MODELS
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
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rsta
from benchmarks.errands import play
from rsta.candidates.retrieval import Retrieval
from rsta.config.file import ConfigFile
from rsta.core.state import State, Utterance
from rsta.core.values import JsonObject
from rsta.wiring import build_pipeline
from training.corpus import SERVICES, mode_cases
from training.moments import FOLDS, Moment, fold_of, read_lines
from training.requests import request_moments

CATALOGS = ("seal", "toolbench", "metatool", "reference-servers")
_NEVER_TRAINED_ON = ("toolbench", "reference-servers")
_MOST_TASKS = 1_500
_RESAMPLES = 2_000
_MODES = {"call": "act", "ask": "ask", "nothing_fits": "abstain"}
_ROLES = {"principal": "user", "agent": "assistant", "system": "system"}

Marks = dict[str, dict[str, list[float]]]
"""By figure and task, each value that scorecard.py took a mean of."""


class Scorer:
    def __init__(self, scorecard: Path, scratch: Path) -> None:
        spec = importlib.util.spec_from_file_location("scorecard", scorecard)
        if spec is None or spec.loader is None:
            raise SystemExit(f"{scorecard} is not a Python file.")
        self._module: Any = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self._module)
        self._suites = dict(self._module.SUITES)
        self._scratch = scratch

    def score(
        self, suite: str, parts: Sequence[tuple[Path | None, list[JsonObject]]], *, arm: str = "", k: int | None = None
    ) -> tuple[Marks, JsonObject]:
        """Each part is a model and the cases that it never saw. Also gives scorecard.py's line for the last part."""
        marks: Marks = defaultdict(lambda: defaultdict(list))

        async def noting(rank: Callable[..., Awaitable[Any]], case: JsonObject, add: Callable[..., None]) -> None:
            task, slates = case.get("task_id") or case["task"], []

            async def ranking(**request: Any) -> Any:
                slates.append(await rank(**request | ({"k": k} if k else {})))
                return slates[-1]

            def note(name: str, value: float) -> None:
                marks[name][task].append(float(value))
                add(name, value)
                if name == "runs_first":  # noted wherever the recorded agent went on to a call
                    marks["finish_early"][task].append(float(slates[-1][0]["mode"] == "finish"))

            await self._suites[suite](ranking, case, note)

        self._module.SUITES[suite] = noting
        line: JsonObject = {}
        for model, cases in parts:
            settings = {"encoder": "off" if arm == "no encoder" else None, "model": model and str(model.absolute())}
            (self._scratch / "rsta.yaml").write_text(json.dumps(settings), encoding="utf-8")
            with gzip.open(self._scratch / "cases.jsonl.gz", "wt", encoding="utf-8") as file:
                file.writelines(json.dumps(case) + "\n" for case in cases)
            server = shlex.join([sys.executable, "-m", "rsta", "serve", "--config", str(self._scratch / "rsta.yaml")])
            line = asyncio.run(self._module.score(suite, self._scratch / "cases.jsonl.gz", server, None, arm == "lean"))
            if line["errors"]:
                raise SystemExit(f"{line['errors']} requests failed.")
        return marks, line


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


def by_fold(cases: list[JsonObject], key: str, models: Path) -> list[tuple[Path | None, list[JsonObject]]]:
    return [(models / f"without-fold-{f}.json.gz", [c for c in cases if fold_of(c[key]) == f]) for f in range(FOLDS)]


def next_steps(scorer: Scorer, data: Path, models: Path) -> None:
    runs = {name: list(read_lines(data / "runs" / f"{name}.jsonl.gz")) for name in SERVICES}
    for arm in ("whole messages", "lean", "no encoder"):
        marks = {
            name: scorer.score("next", by_fold(cases, "task_id", models), arm=arm)[0] for name, cases in runs.items()
        }
        report(f"next, unseen tasks, {arm}", summary(marks))
    unseen = {name: [(models / f"without-{name}.json.gz", cases)] for name, cases in runs.items()}
    report("next, unseen service", summary({name: scorer.score("next", parts)[0] for name, parts in unseen.items()}))


def modes(scorer: Scorer, data: Path, models: Path) -> None:
    """No model is trained on a When2Call request, or on one much like it."""
    cases = [case | {"task": case["messages"][-1]["content"]} for case in mode_cases(data)]
    for title, model, arm in (
        ("unseen requests", None, ""),
        ("unseen requests, no encoder", None, "no encoder"),
        ("unseen requests and tools", models / "without-mode-tools.json.gz", ""),
    ):
        report(f"mode, When2Call, {title}", macro_f1(scorer.score("mode", [(model, cases)], arm=arm)[0]))
    moments = request_moments(data / "train" / "bfcl-live.jsonl.gz", cases)
    derived = [_mode_case(moment) for moment in moments if moment.next in _MODES]
    report(
        "mode, derived from BFCL live, unseen tasks",
        macro_f1(scorer.score("mode", by_fold(derived, "task", models))[0]),
    )


def _mode_case(moment: Moment) -> JsonObject:
    said = [event for event in moment.events if isinstance(event, Utterance)]
    return {
        "task": moment.task,
        "messages": [{"role": _ROLES[utterance.speaker], "content": utterance.text} for utterance in said],
        "tools": [tool.definition for tool in moment.catalog.tools],
        "gold": _MODES[moment.next],
    }


def macro_f1(marks: Marks) -> JsonObject:
    """The three modes share their cases, so each resample of tasks serves all three."""
    tasks = list(marks["accuracy"])
    by_mode = [[marks[f"f1_{mode}"].get(task, []) for task in tasks] for mode in _MODES.values()]
    sums, counts = (np.array([[total(values) for values in row] for row in by_mode]) for total in (sum, len))
    drawn = np.random.default_rng(0).integers(len(tasks), size=(_RESAMPLES, len(tasks)))
    resampled = (sums[:, drawn].sum(axis=2) / np.maximum(counts[:, drawn].sum(axis=2), 1)).mean(axis=0)
    low, high = np.percentile(resampled, [2.5, 97.5])
    scores = sums.sum(axis=1) / counts.sum(axis=1)
    return {
        "macro_f1": f"{scores.mean():.3f} [{low:.3f}, {high:.3f}]",
        **{f"f1_{mode}": f"{score:.3f}" for mode, score in zip(_MODES.values(), scores, strict=True)},
        **summary({"all": {"accuracy": marks["accuracy"]}}),
    }


def errands(scorer: Scorer, data: Path, models: Path) -> None:
    with tempfile.TemporaryDirectory() as state, rsta.load(data_dir=state) as service:
        for name, marks in play(service, data):
            report(f"model-written errands, unseen services, {name}", summary({name: marks}))


def default_slates(scorer: Scorer, data: Path, models: Path) -> None:
    """Size and time only, so the bundled model may serve."""
    for name in SERVICES:
        _, line = scorer.score("next", [(None, list(read_lines(data / "runs" / f"{name}.jsonl.gz")))], k=5)
        report(f"default slate, {name}", {key: line[key] for key in ("slates", "p50_ms", "p50_chars")})


def finding(scorer: Scorer, data: Path, models: Path) -> None:
    for name in CATALOGS:
        catalog = data / "catalogs" / f"{name}.json"
        subprocess.run([sys.executable, "-m", "rsta", "index", "--tools", catalog], check=True, stdout=sys.stderr)
        cases = list(read_lines(data / "find" / f"{name}.jsonl.gz"))
        cases = cases[:: -(-len(cases) // _MOST_TASKS)]
        parts = [(None, cases)] if name in _NEVER_TRAINED_ON else by_fold(cases, "task", models)
        for arm in ("encoder", "no encoder"):
            marks, _ = scorer.score("find", parts, arm=arm)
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
    parts = {"next": next_steps, "find": finding, "mode": modes, "errands": errands, "size": default_slates}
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
