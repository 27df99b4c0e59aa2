"""Time and memory of `rsta train` as the log grows, beside LightGBM alone: python -m benchmarks.large_log

The simulated charger service is played with exploration, and that log is then copied under new ids and tasks.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np

import rsta
from benchmarks.charger import loop, world
from rsta.core.values import JsonObject

_PLAYED = 2_000
_NEW_IDS = {
    "trajectories": {"id": "id || :copy", "task_key": "id || :copy"},
    "slates": {"id": "'s' || :copy || substr(id, 2)", "trajectory_id": "trajectory_id || :copy"},
    "outcomes": {
        "trajectory_id": "trajectory_id || :copy",
        "report": """replace(report, '"s_', '"s' || :copy || '_')""",  # `taken` must name the copied slates
    },
}


def play(folder: Path) -> Path:
    needs, chance = world.catalog(0), random.Random(0)
    config = world.write_service(folder, needs, declared=False, seed=0)
    with rsta.load(config, data_dir=folder) as service:
        for _ in range(_PLAYED):
            loop.play(service, chance.choice(needs), chance)
    return config


def grow(folder: Path, decisions: int) -> int:
    with closing(sqlite3.connect(folder / "rsta.sqlite")) as log:
        played = dict.fromkeys(_NEW_IDS, "trajectory_id NOT LIKE '%+%'") | {"trajectories": "id NOT LIKE '%+%'"}
        for table, original in played.items():
            log.execute(f"CREATE TEMP TABLE played_{table} AS SELECT * FROM {table} WHERE {original}")
        while (count := int(log.execute("SELECT count(*) FROM slates").fetchone()[0])) < decisions:
            for table, changed in _NEW_IDS.items():
                columns = [changed.get(row[1], row[1]) for row in log.execute(f"PRAGMA table_info({table})")]
                log.execute(
                    f"INSERT INTO {table} SELECT {', '.join(columns)} FROM played_{table}", {"copy": f"+{count}"}
                )
            log.commit()
    return count


def train(config: Path) -> JsonObject:
    command = [sys.executable, "-m", "rsta", "train", "--no-promote", "--json", "--config", str(config)]
    start = time.monotonic()
    with subprocess.Popen(command, env=os.environ | {"RSTA_DATA_DIR": str(config.parent)}, stdout=subprocess.PIPE) as p:
        report = json.load(p.stdout or sys.exit("rsta train has no output"))
        usage = os.wait4(p.pid, 0)[2]
    seconds = {"seconds": round(time.monotonic() - start), "cpu_seconds": round(usage.ru_utime + usage.ru_stime)}
    return seconds | {
        "peak_mb": usage.ru_maxrss // 1024,
        "steps_read": report["log"]["steps"],
        "parts": report["parts"],
    }


def bare_lightgbm(rows: int) -> float:
    """One model on as many random rows, already in memory."""
    table, start = np.random.default_rng(0).random((rows, 21)), time.monotonic()
    lightgbm.train({"verbose": -1, "num_leaves": 8}, lightgbm.Dataset(table[:, 1:], table[:, 0]), 150)
    return round(time.monotonic() - start, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    sizes = sorted(parser.parse_args().decisions)
    with TemporaryDirectory() as folder:
        config = play(Path(folder))
        for size in sizes:
            count = grow(Path(folder), size)
            print(json.dumps({"decisions": count, **train(config), "lightgbm_alone": bare_lightgbm(count)}), flush=True)


if __name__ == "__main__":
    main()
