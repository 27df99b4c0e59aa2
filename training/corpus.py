"""Everything that the bundled model learns from."""

from pathlib import Path

from training.conversations import run_moments
from training.moments import Moment, fold_of
from training.requests import misdirected, request_moments
from training.searches import dependency_moments, path_moments, search_moments
from training.simulated import simulated_moments

SERVICES = ("airline", "retail", "bfcl")


def all_moments(data: Path) -> list[Moment]:
    runs = [moment for name in SERVICES for moment in run_moments(data / "runs" / f"{name}.jsonl.gz")]
    requests = list(request_moments(data / "train" / "bfcl-live.jsonl.gz"))
    paths = list(path_moments(data, weight=0.7))
    return [
        *runs,
        *requests,
        *paths,
        *simulated_moments(),
        *misdirected(requests, [*runs, *paths], count=400),
        *search_moments(data, "seal", every=1, weight=0.4),
        *search_moments(data, "metatool", every=3, weight=0.4),
        *dependency_moments(data, every=3, weight=0.4),
    ]


def kept(moment: Moment, without_service: str | None, without_fold: int | None) -> bool:
    return without_service not in (moment.source, moment.borrows) and fold_of(moment.task) != without_fold
