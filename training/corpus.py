"""Everything that the bundled model learns from, and what is left out to measure it."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from rsta.core.openings import opening_of
from rsta.core.values import JsonObject
from training.conversations import run_moments
from training.drills import drill_moments
from training.errands import errand_moments
from training.moments import Moment, fold_of, read_lines
from training.recorder.episodes import RUNS
from training.requests import joined, misdirected, put_to_others, request_moments
from training.scripts import FOLDER as IMAGINED
from training.scripts import read_script
from training.searches import dependency_moments, path_moments, search_moments
from training.simulated import simulated_moments

KNOWN = ("airline", "retail", "bfcl")
"""Public runs on which the model is scored as on services that it knows, with tasks left out."""
LEFT_OUT = {
    "databases": ("postgres-billing", "meilisearch-shop"),
    "office": ("office-calendar", "roundup-helpdesk"),
    "documents": ("pdf-paperwork", "slipbox"),
    "REST": ("gitea", "stripe-billing"),
    "statebench": ("statebench",),
    "apibank": ("apibank",),
    "workbench": ("workbench",),
}
"""The test sets. None shares a server with another source, and no feature or setting was chosen on them."""
PUBLIC_RUNS = {
    "desk": (1.0, 700),
    "workbench": (0.8, 1_200),
    "statebench": (0.7, 1_300),
    "carbench": (0.7, 900),
    "enterpriseops": (0.8, 700),
    "complexmcp": (0.7, 450),
    "apibank": (0.8, 1_100),
    "tau2-community": (0.8, 800),
    "tau2-telecom": (0.8, 500),
    "nemogym": (0.8, 220),
    "toolalpaca": (0.6, 450),
    "traject-sequential": (0.3, 1_000),
    "taskmaster4": (0.4, 300),
    "glaive": (0.4, 400),
}
"""By file in `services/`: the weight of a moment, and how many are taken."""
_RECORDED_WEIGHT, _IMAGINED_WEIGHT = 1.2, 1.0
_DESK_FAMILY = "home-folder"
_WITH_ANOTHER_SERVICE, _SHARED_TOOLS = 0.3, 5


def recorded_runs() -> dict[str, list[JsonObject]]:
    """By service."""
    recorded = {path.name.split(".")[0]: list(read_lines(path)) for path in sorted(RUNS.glob("*.jsonl.gz"))}
    recorded = {name: runs for name, runs in recorded.items() if runs}
    if not recorded:
        raise SystemExit("No runs are recorded on this machine. Run: python -m training.recorder record")
    return recorded


def repository_moments() -> list[Moment]:
    """From what the repository holds: the recorded runs, and the simulated ones."""
    recorded = recorded_runs()
    families, tested = _families(recorded), {name for names in LEFT_OUT.values() for name in names}
    moments = []
    for name, runs in recorded.items():
        others = [
            own[0]["tools"]
            for other, own in recorded.items()
            if families[other] != families[name] and other not in tested
        ]
        varied = list(_beside_other_services(name, runs, others))
        moments += [replace(one, family=families[name]) for one in run_moments(name, varied, _RECORDED_WEIGHT)]
    for path in sorted(IMAGINED.glob("*.txt")):
        for name, written in groupby(read_script(path), key=lambda run: run["service"]):
            own = run_moments("imagined", list(written), _IMAGINED_WEIGHT)
            moments += (replace(moment, family=f"imagined {name}") for moment in own)
    openings = [one for one in moments if one.source == "imagined" and len(one.events) == 1]
    return [*moments, *put_to_others(openings, count=700), *simulated_moments(), *errand_moments(), *drill_moments()]


def _families(recorded: dict[str, list[JsonObject]]) -> dict[str, str]:
    """Services that share a server are one family, since each would teach the other's tools."""
    families = {name: name for name in recorded}
    tools = {name: {tool.get("description") for tool in runs[0]["tools"]} for name, runs in recorded.items()}
    for name in recorded:
        for other in (other for other in recorded if len(tools[name] & tools[other]) >= _SHARED_TOOLS):
            both = families[name], families[other]
            joint = _DESK_FAMILY if _DESK_FAMILY in both else min(both)
            families = {one: joint if family in both else family for one, family in families.items()}
    return families


def _beside_other_services(name: str, runs: list[JsonObject], others: list[list[JsonObject]]) -> Iterator[JsonObject]:
    """Agents often have servers that their task does not need."""
    chance, taken = random.Random(name), {tool["name"].partition(".")[0] for tool in runs[0]["tools"]}
    fitting = [tools for tools in others if taken.isdisjoint(tool["name"].partition(".")[0] for tool in tools)]
    neighbours = chance.sample(fitting, min(3, len(fitting)))
    for run in runs:
        # Another service may be able to do what this one could not.
        mixed = neighbours and run["kind"] != "impossible" and chance.random() < _WITH_ANOTHER_SERVICE
        yield run | {"tools": [*run["tools"], *chance.choice(neighbours)]} if mixed else run


def public_moments(data: Path) -> list[Moment]:
    known = [one for name in KNOWN for one in run_moments(name, list(read_lines(data / "runs" / f"{name}.jsonl.gz")))]
    runs: list[Moment] = []
    for name, (weight, most) in PUBLIC_RUNS.items():
        found = list(read_lines(data / "services" / f"{name}.jsonl.gz"))
        found = [run for run in found if run["outcome"]["success"] is not False or name == "enterpriseops"]
        # The desk has the reference servers, as some recorded services do.
        family = _DESK_FAMILY if name == "desk" else ""
        runs += (replace(moment, family=family) for moment in run_moments(name, found, weight, most))
    requests = list(request_moments(data / "train" / "bfcl-live.jsonl.gz", mode_cases(data)))
    paths = list(path_moments(data, weight=0.7))
    return [
        *known,
        *runs,
        *requests,
        *paths,
        *joined(requests, count=350),
        *misdirected(requests, [*known, *paths], count=400),
        *search_moments(data, "seal", every=1, weight=0.4),
        *search_moments(data, "metatool", every=3, weight=0.4),
        *dependency_moments(data, every=3, weight=0.4),
    ]


def mode_cases(data: Path) -> list[JsonObject]:
    """Training reads these only to stay away from them."""
    return list(read_lines(data / "mode" / "when2call.jsonl.gz"))


def openings(moments: Iterable[Moment]) -> set[str]:
    """Of the runs among these, so that `rsta ablate --runs` can tell one that a model was trained on."""
    found = (opening_of([*moment.events, *(moment.later or ())]) for moment in moments if moment.is_of_a_run)
    return {opening for opening in found if opening}


def is_tested(moment: Moment) -> bool:
    """Whether the model that the benchmarks score must not see it: a test set, or a third of any scored source."""
    if moment.source in (*KNOWN, "seal", "metatool"):
        return fold_of(moment.task) == 0
    return any(moment.source in names for names in LEFT_OUT.values())
