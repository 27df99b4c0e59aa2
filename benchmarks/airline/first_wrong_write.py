"""How often `rsta why` names the first wrong write of a failed run, beside simply naming the first write.

python -m benchmarks.airline.first_wrong_write DATA MODELS
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.quality import Marks, report, summary
from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.learning.diagnose.attribution.logged import why
from rsta.learning.ingest.importing.importer import Importer
from rsta.learning.ingest.importing.runs import checked
from rsta.wiring import build_pipeline, open_log
from training.moments import read_lines

VARIANTS = {"no rules": None, "the policy as rules": Path(__file__).with_name("conversation.yaml")}


def marks_of(file: ConfigFile, data: Path, scratch: Path) -> Marks:
    """The answer key, `writes`, is taken out before the runs are imported."""
    runs = [run for run in read_lines(data / "runs" / "airline.jsonl.gz") if not run["outcome"]["success"]]
    keys = [run.pop("writes") for run in runs]
    wrong = [(run, key) for run, key in zip(runs, keys, strict=True) if "wrong" in key.values()]
    (path := scratch / "runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run, _ in wrong), encoding="utf-8")
    marks: Marks = defaultdict(lambda: defaultdict(list))
    with closing((log := open_log(scratch)).database), closing(build_pipeline(file, [])) as pipeline:
        Importer(file, pipeline, log).import_files([path])
        for run, key in wrong:
            calls = [call["id"] for message in run["messages"] for call in message.get("tool_calls") or ()]
            first_wrong = next(step for step, id in enumerate(calls, 1) if key.get(id) == "wrong")
            first = next(step for step, id in enumerate(calls, 1) if id in key)
            step = why(log, checked(run).trajectory_id).step
            found = {"rsta": step == first_wrong, "rsta names none": step is None, "first write": first == first_wrong}
            for name, holds in found.items():
                marks[name][run["task_id"]].append(float(holds))
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "models"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    os.environ["RSTA_BENCH_DATA"] = str(options.data.absolute())
    for title, path in VARIANTS.items():
        file = load_config(path) if path else ConfigFile()
        unseen = file.config.model_copy(update={"model": options.models.absolute() / "without-airline.json.gz"})
        with tempfile.TemporaryDirectory() as scratch:
            report(title, summary({"airline": marks_of(replace(file, config=unseen), options.data, Path(scratch))}))


if __name__ == "__main__":
    main()
