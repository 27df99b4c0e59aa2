"""Joint against per-component tuning of the grocery team's numbers: python -m benchmarks.teams.tuning [SEED...]"""

import json
import sys
import tempfile
from pathlib import Path

from rsta.config.loader import load_config
from rsta.config.rubrics import load_rubric
from rsta.learning.diagnose.judging.grading import Judge
from rsta.taskcards.team.orchestrator import GroceryTeam
from rsta.taskcards.team.shop import write_team
from rsta.taskcards.tuning.gate import BundleComparison
from rsta.taskcards.tuning.search import Tuner
from rsta.taskcards.tuning.trials import GradedEpisode, TrialEpisode, Trials

_BUDGET, _EPISODES = 600, 120


def main(folder: Path) -> None:
    file = load_config(write_team(folder))
    rubric = load_rubric("shopping", file)
    played: dict[str, list[GradedEpisode]] = {"start": [], "per component": [], "joint": []}
    with Judge(rubric.rubric, file) as judge:
        for seed in map(int, sys.argv[1:] or range(1, 4)):
            episodes = [TrialEpisode(f"customer-{seed}-{number}") for number in range(_EPISODES)]
            for name in played:
                trials = Trials(file, rubric, judge, GroceryTeam(), folder / "episodes.jsonl", "")
                tuner = Tuner(file, rubric.rubric, trials, episodes, seed)
                if name != "start":
                    tuner.tune(_BUDGET, per_component=name == "per component")
                    found = tuner.report()
                    print(
                        json.dumps(
                            {"seed": seed, "way": name} | {k: found[k] for k in ("changes", "vetoed_by", "spent")}
                        )
                    )
                played[name] += trials.run(tuner.bundle, episodes[_EPISODES // 2 :])
    for before, after in (("start", "per component"), ("start", "joint"), ("per component", "joint")):
        print(
            json.dumps({f"{before} to {after}": BundleComparison(played[before], played[after]).figures(rubric.rubric)})
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
