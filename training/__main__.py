"""Trains the bundled model, and with --held-out also the models that the benchmarks score."""

import argparse
from pathlib import Path

from training.corpus import SERVICES, all_moments, kept
from training.fit import fit
from training.moments import FOLDS
from training.phrasings import phrasing_moments
from training.rows import retrieve_all, value_rows

BUNDLED = Path(__file__).parent.parent / "rsta" / "rankers" / "bundled.json.gz"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that the model card lists")
    parser.add_argument("--held-out", type=Path, help="write here one model without each fold and each service")
    options = parser.parse_args()
    plans: dict[Path, tuple[str | None, int | None]] = {BUNDLED: (None, None)}
    if folder := options.held_out:
        folder.mkdir(parents=True, exist_ok=True)
        plans |= {folder / f"without-fold-{fold}.json.gz": (None, fold) for fold in range(FOLDS)}
        plans |= {folder / f"without-{service}.json.gz": (service, None) for service in SERVICES}
    moments = all_moments(options.data)
    retrieved, values = retrieve_all(moments), value_rows(moments)
    phrasings = value_rows(list(phrasing_moments()))
    for path, left_out in plans.items():
        rows = [at for at, moment in enumerate(moments) if kept(moment, *left_out)]
        model = fit(
            [moments[at] for at in rows], [retrieved[at] for at in rows], [values[at] for at in rows] + phrasings
        )
        model.save(path)
        print(
            f"{path}: {len(rows)} moments, temperature {model.temperature}, {path.stat().st_size // 1024} KB",
            flush=True,
        )


if __name__ == "__main__":
    main()
