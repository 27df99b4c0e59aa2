"""How often is a model promoted when outcomes mean nothing? python -m benchmarks.shuffled"""

import argparse
import json
import random
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.twin_logs import WORDINGS, Imported, runs_of, successes

_RATES = (0.2, 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="for each wording")
    trials = parser.parse_args().trials
    for name, twins in WORDINGS.items():
        with TemporaryDirectory() as folder, closing(Imported(Path(folder, name), twins.tools, runs_of(twins))) as log:
            reasons = []
            for seed in range(trials):
                ends = successes(twins, log.runs, _RATES, seed)
                random.Random(f"{name} {seed}").shuffle(ends)
                with log.trained(ends) as (report, _):
                    reasons += [report["reason"]] if report["promoted"] else []
        print(json.dumps({"wording": name, "trials": trials, "promoted": len(reasons), "why": reasons}), flush=True)


if __name__ == "__main__":
    main()
