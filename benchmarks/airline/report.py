"""Scores each airline configuration with `scorecard.py guard`, with counts and intervals by task.

python -m benchmarks.airline.report DATA SCORECARD
"""

import argparse
import asyncio
import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from runpy import run_path
from typing import Any

from benchmarks.quality import Marks, report, summary
from rsta.core.values import JsonObject

VARIANTS = {
    "policy, with private signals": "rsta.yaml",
    "policy, from the conversation alone": "conversation.yaml",
    "confirm every write": "confirm.yaml",
}


def guard(scorecard: Path, runs: Path, config: Path) -> Marks:
    module = run_path(str(scorecard))
    marks: Marks = defaultdict(lambda: defaultdict(list))

    async def noting(rank: Callable[..., Awaitable[Any]], run: JsonObject, add: Callable[..., None]) -> None:
        await module["guard"](rank, run, lambda name, held: marks[name][run["task_id"]].append(float(held)))

    module["SUITES"]["guard"] = noting
    server = shlex.join([sys.executable, "-m", "rsta", "serve", "--config", str(config)])
    if errors := asyncio.run(module["score"]("guard", runs, server))["errors"]:
        raise SystemExit(f"{errors} requests failed.")
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scorecard"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    for name in ("RSTA_DATA_DIR", "RSTA_DATABASE_URL", "RSTA_ENCODER"):
        os.environ.pop(name, None)
    os.environ["RSTA_BENCH_DATA"] = str(options.data.absolute())
    for title, file in VARIANTS.items():
        marks = guard(options.scorecard, options.data / "runs" / "airline.jsonl.gz", Path(__file__).with_name(file))
        figures = summary({"airline": marks})
        for name, tasks in marks.items():
            figures[name]["held"] = int(sum(map(sum, tasks.values())))
        report(title, figures)


if __name__ == "__main__":
    main()
