"""Runs the bench's commands on the example world, which is the quickest."""

import json
import shutil
from pathlib import Path

from typer.testing import CliRunner

from rsta.frontends.cli.main import app

EXAMPLE = Path(__file__).parents[2] / "examples" / "returns_desk.py"
DESK, OWN_ARM = "returns_desk:Desk", "returns_desk:ChecksFirst"


def invoke(*arguments):
    if not Path(EXAMPLE.name).exists():
        shutil.copy(EXAMPLE, ".")
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


def ablate(*more, world=DESK, arms="untrained,similarity,oracle", episodes=8, train=0, workers=1):
    counts = ("--episodes", episodes, "--train", train, "--workers", workers)
    return run("ablate", "--world", world, "--arms", arms, "--k", "1,2", *counts, *more)


def episodes_in(folder):
    return sorted(map(json.loads, Path(folder, "episodes.jsonl").read_text().splitlines()), key=lambda one: one["id"])
