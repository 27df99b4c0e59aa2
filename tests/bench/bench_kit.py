"""Runs the bench's commands on the example worlds, which are the quickest."""

import json
import shutil
import textwrap
from pathlib import Path

from typer.testing import CliRunner

from rsta.frontends.cli.main import app

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE, DEPOT = EXAMPLES / "returns_desk.py", "depot:Depot"
DESK, OWN_ARM = "returns_desk:Desk", "returns_desk:ChecksFirst"


def invoke(*arguments):
    for example in (EXAMPLE, EXAMPLES / "depot.py"):
        if not Path(example.name).exists():
            shutil.copy(example, ".")
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


def ablate(*more, world=DESK, arms="untrained,similarity,oracle", episodes=8, train=0, workers=1):
    counts = ("--episodes", episodes, "--train", train, "--workers", workers)
    return run("ablate", "--world", world, "--arms", arms, "--k", "1,2", *counts, *more)


def episodes_in(folder):
    return sorted(map(json.loads, Path(folder, "episodes.jsonl").read_text().splitlines()), key=lambda one: one["id"])


def sweep(world, *more):
    return run("ablate", "--world", world, "--workers", 1, *more)


def by_task(folder, arm):
    return {one["task_id"]: one for one in episodes_in(folder) if one["arm"] == arm}


def world_of(body):
    """The name of the example's black-box world, with these members in place of its own."""
    head = "import importlib.util, os, time\nfrom dataclasses import replace\nfrom pathlib import Path\n"
    members = textwrap.indent(textwrap.dedent(body), "    ")
    Path("own.py").write_text(
        f"{head}{(EXAMPLES / 'depot.py').read_text()}\nclass World(Depot):\n    pass\n{members}\n"
    )
    return "own:World"
