"""Trains the second look, and says how it does on services that were left out in turn.

Run `python -m training.recorder record` first.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rsta.config.second_look import SecondLookSettings
from rsta.oversight.second_look.model import BUNDLED, CHECKS, SecondLook, odds_of, together
from training.second_look.examples import FOLDS, Example, fold_of, is_principal, read_runs, unscored
from training.second_look.fit import Described, described, fit_trees, weigh
from training.second_look.language import readers

_UNREAD_FOLDS = (0, 1)
"""No miss on their services was read while the checks were written."""


def report(examples: Sequence[Described]) -> None:
    """The share of writes that are doubted, each by a model that never saw its service."""
    doubted, threshold = defaultdict(list), SecondLookSettings().threshold
    for fold in range(FOLDS):
        own = [one for one in examples if fold_of(one.example.run) == fold and one.example.origin != "derived"]
        trees = fit_trees([one for one in examples if fold_of(one.example.run) != fold])
        for one, found in zip(own, weigh(trees, own), strict=True):
            odds = [odds_of(check, chance, one.clues[check][at]) for check, (chance, at) in found.items()]
            for group in _groups(one.example):
                doubted[group].append(together(odds) > threshold)
    for group, marks in sorted(doubted.items()):
        print(f"{group}: {sum(marks)} of {len(marks)}, {sum(marks) / len(marks):.0%}")


def _groups(example: Example) -> Iterator[str]:
    if not any(map(is_principal, example.events)):
        return
    group = f"{'wrong' if example.checks else 'right'}, {example.run.source if example.origin == 'made' else 'written'}"
    yield group
    if example.run.source == "recorded" and fold_of(example.run) in _UNREAD_FOLDS:
        yield f"{group}, unread services"
    if example.origin == "written" and example.checks:
        yield f"{group}, {CHECKS[example.checks[0]][0]}"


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
    examples = described(runs, by_fold := readers(runs))
    SecondLook(by_fold[-1], fit_trees(examples)).save(path := options.left_out or BUNDLED)
    print(f"{path}: {len(examples):,} writes of {len(runs):,} runs, {path.stat().st_size // 1024} KB")
    if options.left_out:
        report(examples)


if __name__ == "__main__":
    main()
