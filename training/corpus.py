"""Everything that the bundled model learns from."""

from collections.abc import Sequence
from pathlib import Path

from rsta.core.values import JsonObject
from training.conversations import run_moments
from training.errands import errand_moments
from training.moments import Moment, fold_of, read_lines
from training.requests import joined, misdirected, request_moments
from training.searches import dependency_moments, path_moments, search_moments
from training.simulated import simulated_moments

SERVICES = ("airline", "retail", "bfcl")


def all_moments(data: Path) -> list[Moment]:
    runs = [moment for name in SERVICES for moment in run_moments(data / "runs" / f"{name}.jsonl.gz")]
    requests = list(request_moments(data / "train" / "bfcl-live.jsonl.gz", mode_cases(data)))
    paths = list(path_moments(data, weight=0.7))
    return [
        *runs,
        *requests,
        *paths,
        *simulated_moments(),
        *errand_moments(),
        *joined(requests, count=350),
        *misdirected(requests, [*runs, *paths], count=400),
        *search_moments(data, "seal", every=1, weight=0.4),
        *search_moments(data, "metatool", every=3, weight=0.4),
        *dependency_moments(data, every=3, weight=0.4),
    ]


def mode_cases(data: Path) -> list[JsonObject]:
    """Training reads these only to stay away from them."""
    return list(read_lines(data / "mode" / "when2call.jsonl.gz"))


def kept(moment: Moment, without_service: str | None, without_fold: int | None) -> bool:
    return without_service not in (moment.source, moment.borrows) and fold_of(moment.task) != without_fold


def apart_from(cases: Sequence[JsonObject], moments: Sequence[Moment]) -> list[bool]:
    """False for the real requests that were put to a tool of these cases, and for all that is derived from them."""
    marks = {tool.get(key) for case in cases for tool in case["tools"] for key in ("name", "description")} - {"", None}

    def shares_a_tool(moment: Moment) -> bool:
        return any(tool.name in marks or tool.description in marks for tool in moment.catalog.tools)

    tasks = {m.task for m in moments if m.source == "requests" and not m.borrows and shares_a_tool(m)}
    return [m.source not in ("requests", "joined") or not (m.task in tasks or shares_a_tool(m)) for m in moments]
