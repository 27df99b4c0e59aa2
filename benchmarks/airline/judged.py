"""How well the policy as a rubric agrees with the runs' recorded success: python -m benchmarks.airline.judged DATA"""

import json
import sys
from pathlib import Path

from rsta.candidates.trajectories import advance
from rsta.config.loader import load_config
from rsta.config.rubrics import load_rubric
from rsta.core.requests import RankRequest
from rsta.core.state import Trajectory
from rsta.learning.diagnose.judging.grading import Judge
from rsta.learning.diagnose.judging.logged import agreement
from rsta.store.history import Heading, Recorded
from training.moments import read_lines

HERE = Path(__file__).parent


def main() -> None:
    file, pairs = load_config(HERE / "conversation.yaml"), []
    with Judge(load_rubric(str(HERE / "rubric.yaml"), file).rubric, file) as judge:
        for run in read_lines(Path(sys.argv[1], "runs", "airline.jsonl.gz")):
            events = advance(Trajectory(""), RankRequest(messages=run["messages"]), 0.0)[0].state.events
            grade = judge.grade(Recorded(Heading(run["id"], 0.0, run["task_id"]), events, [], [], set()))
            pairs.append((run["task_id"], run["outcome"]["success"], grade.passed))
    decided = [(task, label, passed) for task, label, passed in pairs if passed is not None]
    print(
        json.dumps(
            {"runs": len(pairs), "decided": len(decided), "tasks": len({pair[0] for pair in pairs})}
            | agreement(decided)
        )
    )


if __name__ == "__main__":
    main()
