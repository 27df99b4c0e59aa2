"""Trains the bundled model, from the repository's own runs and any public data."""

import argparse
from pathlib import Path

from rsta.rankers.trained_on import write_openings
from training.corpus import is_tested, openings, public_moments, repository_moments
from training.fit import Trainer
from training.phrasings import phrasing_moments
from training.rows import encoder_for

BUNDLED = Path(__file__).parent.parent / "rsta" / "rankers" / "bundled.json.gz"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public data that the model card lists")
    parser.add_argument("--held-out", type=Path, help="also write into this folder a model that saw no test set")
    parser.add_argument("--keep-bundled", action="store_true", help="write only the model that saw no test set")
    options = parser.parse_args()
    moments = [*repository_moments(), *(public_moments(options.data) if options.data else ())]
    trainer = Trainer(moments, encoder_for(moments), is_tested, list(phrasing_moments()))
    plans = {} if options.keep_bundled else {BUNDLED: True}
    if folder := options.held_out:
        folder.mkdir(parents=True, exist_ok=True)
        plans = {folder / ("left-out.json.gz" if options.data else "repository-only.json.gz"): False} | plans
    for path, with_tested in plans.items():
        model = trainer.model(with_tested=with_tested)
        model.save(path)
        write_openings(path, model, openings(one for one in moments if with_tested or not is_tested(one)))
        print(f"{path}: temperature {model.temperature}, {path.stat().st_size // 1024} KB", flush=True)


if __name__ == "__main__":
    main()
