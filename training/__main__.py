"""Trains the bundled model, and with --held-out also the models that the benchmarks score."""

import argparse
from pathlib import Path

from training.corpus import SERVICES, all_moments, apart_from, kept, mode_cases
from training.fit import fit
from training.moments import FOLDS
from training.phrasings import phrasing_moments
from training.rows import retrieve_all, value_rows

BUNDLED = Path(__file__).parent.parent / "rsta" / "rankers" / "bundled.json.gz"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that the model card lists")
    parser.add_argument("--held-out", type=Path, help="write here the models that the benchmarks score")
    options = parser.parse_args()
    moments = all_moments(options.data)
    plans = {BUNDLED: [True] * len(moments)}
    if folder := options.held_out:
        folder.mkdir(parents=True, exist_ok=True)
        plans |= {folder / f"without-fold-{f}.json.gz": [kept(m, None, f) for m in moments] for f in range(FOLDS)}
        plans |= {folder / f"without-{name}.json.gz": [kept(m, name, None) for m in moments] for name in SERVICES}
        plans[folder / "without-mode-tools.json.gz"] = apart_from(mode_cases(options.data), moments)
    retrieved, values = retrieve_all(moments), value_rows(moments)
    phrasings = value_rows(list(phrasing_moments()))
    for path, used in plans.items():
        rows = [at for at, is_used in enumerate(used) if is_used]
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
