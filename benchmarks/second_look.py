"""The share of wrong and of right writes that a slate holds with no rules, by scorecard.py, with intervals by task.

python -m training.second_look DATA --left-out MODEL
python -m benchmarks.second_look DATA SCORECARD MODEL
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.quality import Marks, Scorer, report, summary
from rsta.core.values import JsonObject
from rsta.oversight.second_look.model import second_look
from training.moments import fold_of, read_lines
from training.second_look.examples import run_of, writes_in

SETS = {"desk-writes": "services/desk-writes", "workbench": "services/workbench", "airline": "runs/airline"}


def unread_tasks(marks: Marks) -> Marks:
    """Without the third of the tasks that was read while the checks were written."""
    return {figure: {task: own for task, own in tasks.items() if fold_of(task)} for figure, tasks in marks.items()}


def milliseconds(runs: list[JsonObject], model: Path) -> dict[str, float]:
    """The processor time of one look. Each run is new to it, so little is cached."""
    look, times = second_look(model), []
    for example in (example for run in runs for example in writes_in(run_of("", run))):
        start = time.process_time()
        look.doubt(example.write, example.conversation)
        times.append(1_000 * (time.process_time() - start))
    return {"p50_ms": round(statistics.median(times), 1), "p95_ms": round(statistics.quantiles(times, n=20)[-1], 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scorecard", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ranker", type=Path, help="a ranking model in place of the bundled one")
    parser.add_argument("--most", type=int, default=400, help="runs of a set, evenly spread, as by --limit")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--time", action="store_true", help="only time the look itself")
    options = parser.parse_args()
    for name in options.sets:
        runs, most = list(read_lines(options.data / f"{SETS[name]}.jsonl.gz")), options.most
        runs = [runs[at * len(runs) // most] for at in range(most)] if len(runs) > most else runs
        if options.time:
            report(f"one look, {name}", milliseconds(runs, options.model))
            continue
        with tempfile.TemporaryDirectory() as scratch:
            settings = {"second_look": {"model": os.fspath(options.model.absolute())}}
            marks, line = Scorer(options.scorecard, Path(scratch), settings).score("guard", options.ranker, runs)
        report(f"guard, {name}", line)
        report(f"guard, {name}, all tasks", summary({name: marks}))
        report(f"guard, {name}, unread tasks", summary({name: unread_tasks(marks)}))


if __name__ == "__main__":
    main()
