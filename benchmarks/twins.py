"""Does the tool that ends well overtake its popular twin? python -m benchmarks.twins --peers-python PYTHON"""

import argparse
import json
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.twin_logs import UNRELATED, WORDINGS, Imported, Twins, called, runs_of, successes
from rsta.core.values import JsonObject

RATES = [(0.2, 0.9), (0.4, 0.8)]
_PEER = Path(__file__).parent / "peers" / "ratel_adaptive.py"
_NOTHING_FITS = ["Book a flight to Paris.", "Tell me a joke."]


def ratel(python: Path, twins: Twins, sequences: Sequence[Sequence[JsonObject]]) -> int:
    """After how many of the sequences it puts the other tool first for every request."""
    turns = [[(run["messages"][0]["content"], called(run)) for run in runs] for runs in sequences]
    given = json.dumps({"tools": twins.tools, "requests": twins.requests, "sequences": turns})
    done = subprocess.run([python, _PEER], input=given, stdout=subprocess.PIPE, text=True, check=True)
    return sum(set(hits) == {twins.other["name"]} for hits in json.loads(done.stdout))


def measure(twins: Twins, log: Imported, rates: tuple[float, float], seeds: range, python: Path) -> JsonObject:
    others = {"other_tools_unchanged": list(UNRELATED), "nothing_fits_unchanged": _NOTHING_FITS}
    before = {name: log.leaders(requests) for name, requests in others.items()}
    found = dict.fromkeys(("promoted", "other_first", *others), 0)
    drawn = [successes(twins, log.runs, rates, seed) for seed in seeds]
    for ends in drawn:
        with log.trained(ends) as (report, state):
            found["promoted"] += report["promoted"]
            found["other_first"] += set(log.leaders(twins.requests, state)) == {twins.other["name"]}
            for name, requests in others.items():
                found[name] += log.leaders(requests, state) == before[name]
    # Ratel has no place for an outcome, but its documentation suggests withholding the turns that went badly.
    gated = [[run for run, end in zip(log.runs, ends, strict=True) if end] for ends in drawn]
    found["ratel_other_first"] = ratel(python, twins, [log.runs] * len(seeds))
    return found | {"ratel_told_only_of_successes": ratel(python, twins, gated)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers-python", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for number, (name, twins) in enumerate(WORDINGS.items()):
        with TemporaryDirectory() as folder, closing(Imported(Path(folder, name), twins.tools, runs_of(twins))) as log:
            # That Ratel learns here at all shows when it is told only of the other tool's calls.
            control = ratel(arguments.peers_python, twins, [[r for r in log.runs if called(r) == twins.other["name"]]])
            print(json.dumps({"wording": name, "untrained": log.leaders(twins.requests), "ratel_learns": control == 1}))
            seeds = range(number * arguments.seeds, (number + 1) * arguments.seeds)
            for rates in RATES:
                found = measure(twins, log, rates, seeds, arguments.peers_python)
                print(json.dumps({"wording": name, "rates": rates, "seeds": len(seeds)} | found), flush=True)


if __name__ == "__main__":
    main()
