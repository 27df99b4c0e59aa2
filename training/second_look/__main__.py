"""Trains the second look, and says how it does on services that were left out in turn.

Run `python -m training.recorder record` first.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rsta.config.second_look import SecondLookSettings
from rsta.oversight.second_look.model import BUNDLED, CHECKS
from training.second_look.examples import Run, read_runs, unscored
from training.second_look.fit import FOLDS, Described, examples_of, fit, fit_trees, fold_of, readings, weigh


def report(runs: Sequence[Run], described: Sequence[Described]) -> None:
    """The share of writes that are doubted. The mistakes are derived ones, so these figures only guide choices."""
    read, threshold = readings(runs, described), SecondLookSettings().threshold
    doubted = defaultdict(list)
    for fold in range(FOLDS):
        rest, own = (
            [at for at, one in enumerate(described) if (fold_of(one.example.run) == fold) is side]
            for side in (False, True)
        )
        trees = fit_trees([described[at] for at in rest], [read[at] for at in rest])
        for at, found in zip(own, weigh(trees, [described[at] for at in own], [read[at] for at in own]), strict=True):
            example = described[at].example
            if described[at].turns and example.derived == bool(example.checks):
                group = f"derived: {CHECKS[example.checks[0]][0]}" if example.checks else f"right: {example.run.source}"
                doubted[group].append(any(chance > threshold for chance, _ in found.values()))
    for group, marks in sorted(doubted.items()):
        print(f"{group}: {sum(marks)} of {len(marks)}, {sum(marks) / len(marks):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.second_look", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that the model card lists")
    parser.add_argument(
        "--left-out",
        type=Path,
        metavar="FILE",
        help="write there a model without the scored sets, and keep the bundled one",
    )
    options = parser.parse_args()
    runs = unscored(read_runs(options.data)) if options.left_out else read_runs(options.data)
    described = [Described.of(example) for example in examples_of(runs)]
    fit(runs, described).save(path := options.left_out or BUNDLED)
    print(f"{path}: {len(described):,} writes of {len(runs):,} runs, {path.stat().st_size // 1024} KB")
    if options.left_out:
        report(runs, described)


if __name__ == "__main__":
    main()
