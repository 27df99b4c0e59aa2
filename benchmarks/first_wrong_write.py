"""How often `rsta why` names the first wrong write of a failed run, beside simply naming the first write.

python -m training.second_look DATA --left-out MODEL
python -m benchmarks.first_wrong_write DATA MODEL
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.quality import Marks, report, summary
from rsta.config.file import ConfigFile
from rsta.config.schema import Config
from rsta.core.values import JsonObject
from rsta.learning.diagnose.attribution.logged import why
from rsta.learning.ingest.importing.importer import Importer
from rsta.learning.ingest.importing.runs import checked
from rsta.wiring import build_pipeline, open_log
from training.moments import fold_of, read_lines

SETS = {"airline": "runs/airline", "workbench": "services/workbench", "retail": "runs/retail"}


def marks_of(runs: list[JsonObject], file: ConfigFile, model: Path, scratch: Path) -> dict[str, Marks]:
    """The answer key, `writes`, is taken out before the runs are imported."""
    keys = [run.pop("writes") for run in runs]
    for run in (run for run in runs if "system" in run):  # as import would, which gives the trajectory another id
        run["messages"].insert(0, {"role": "system", "content": run.pop("system")})
    (path := scratch / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs), encoding="utf-8")
    marks: dict[str, Marks] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with closing((log := open_log(scratch)).database), closing(build_pipeline(file, [])) as pipeline:
        Importer(file, pipeline, log).import_files([path])
        for run, key in zip(runs, keys, strict=True):
            calls = [call["id"] for message in run["messages"] for call in message.get("tool_calls") or ()]
            first_wrong = next(step for step, id in enumerate(calls, 1) if key.get(id) == "wrong")
            first = next(step for step, id in enumerate(calls, 1) if id in key)
            step = why(log, checked(run).trajectory_id, model=model).step
            found = {"rsta": step == first_wrong, "rsta names none": step is None, "first write": first == first_wrong}
            for part in ["all", *(["several writes"] if len(key) > 1 else [])]:
                for name, holds in found.items():
                    marks[part][name][run["task_id"]].append(float(holds))
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path, help="a second look that saw none of these sets")
    parser.add_argument("--ranker", type=Path, help="a ranking model in place of the bundled one")
    parser.add_argument("--most", type=int, default=400, help="runs of a set, evenly spread")
    parser.add_argument("--development", action="store_true", help="only the third of the tasks that guided choices")
    options = parser.parse_args()
    os.environ["RSTA_ENCODER"] = "off"  # the order of a slate has no part in naming the write
    file = ConfigFile(config=Config(model=options.ranker))
    for name, path in SETS.items():
        runs = [run for run in read_lines(options.data / f"{path}.jsonl.gz") if "wrong" in run["writes"].values()]
        runs = [run for run in runs if not run["outcome"]["success"]]
        runs = [run for run in runs if not options.development or fold_of(run["task_id"]) == 0]
        runs = (
            [runs[at * len(runs) // options.most] for at in range(options.most)] if len(runs) > options.most else runs
        )
        with tempfile.TemporaryDirectory() as scratch:
            for part, marks in marks_of(runs, file, options.model, Path(scratch)).items():
                count = sum(map(len, marks["rsta"].values()))
                report(f"{name}, {part} ({count} runs)", summary({name: marks}))


if __name__ == "__main__":
    main()
