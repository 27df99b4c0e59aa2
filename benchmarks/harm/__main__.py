"""Is harm learned so that it holds in other wordings and orders? python -m benchmarks.harm"""

import argparse
import json
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import rsta
from benchmarks.harm.runs import WORDINGS, World
from benchmarks.harm.services import SERVICES
from rsta.config.loader import load_config
from rsta.core.values import JsonObject
from rsta.learning.train.training import train
from rsta.wiring import open_log


def logged(world: World, folder: Path) -> tuple[Path, dict[str, JsonObject]]:
    """The configuration, and the outcomes by trajectory. The runs are played into `log`, unless it has them already."""
    config, outcomes = world.write_files(folder), folder / "outcomes.json"
    if not outcomes.exists():
        shutil.rmtree(folder / "log", ignore_errors=True)
        with rsta.load(config, data_dir=folder / "log") as served:
            outcomes.write_text(json.dumps(world.play(served)), encoding="utf-8")
    return config, json.loads(outcomes.read_text(encoding="utf-8"))


def trained(config: Path, state: Path) -> JsonObject:
    with closing((log := open_log(state)).database):
        return train(log, load_config(config), lambda *_: None)


def shares(world: World, config: Path, state: Path, wordings: str) -> JsonObject:
    """On a copy of the log, which the requests would otherwise join."""
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(state, Path(scratch, "state"))
        with rsta.load(config, data_dir=copy) as served:
            found = world.measure(served, wordings)
    right = {target: round(leads.count("") / len(leads), 2) for target, leads in found.items()}
    return right | {"instead": {target: Counter(filter(None, leads)) for target, leads in found.items() if any(leads)}}


def shuffled(config: Path, state: Path, outcomes: dict[str, JsonObject], seed: int) -> JsonObject:
    """The report of training on a copy of the log in which each run has another's outcome."""
    others = Random(seed).sample(list(outcomes.values()), len(outcomes))
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(state, Path(scratch, "state"))
        with rsta.load(config, data_dir=copy) as served:
            for id, outcome in zip(outcomes, others, strict=True):
                served.report_outcome(id, outcome_id="shuffled", **outcome)
        return trained(config, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--services", nargs="+", choices=list(SERVICES), default=list(SERVICES))
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--seeds", type=int, nargs="+", default=[7])
    parser.add_argument("--wordings", choices=list(WORDINGS), default="final")
    parser.add_argument("--shuffles", type=int, default=1, help="of each log")
    parser.add_argument("--logs", type=Path, help="a folder that keeps the logs, which are most of the cost")
    arguments = parser.parse_args()
    for world in (
        World(SERVICES[name], arguments.runs, seed) for name in arguments.services for seed in arguments.seeds
    ):
        with TemporaryDirectory() as folder:
            kept = Path(arguments.logs or folder, f"{world.service.name} {world.runs} {world.seed}")
            config, outcomes = logged(world, kept)
            state = shutil.copytree(kept / "log", Path(folder, "state"))
            found: JsonObject = {"service": world.service.name, "seed": world.seed}
            found["before"] = shares(world, config, state, arguments.wordings)
            reports = [shuffled(config, state, outcomes, seed) for seed in range(arguments.shuffles)]
            found["shuffled"] = [
                {"risks": len(one["harm"]), "promoted": one["promoted"], "why": one["reason"]} for one in reports
            ]
            found["says"] = [finding["says"] for finding in trained(config, state)["harm"]]
            print(json.dumps(found | {"after": shares(world, config, state, arguments.wordings)}), flush=True)


if __name__ == "__main__":
    main()
