"""A sweep's whole report, as summary.json has it."""

from collections import defaultdict

from rsta.core.errors import NotFoundError
from rsta.core.values import JsonObject, shorten
from rsta.taskcards.experiments.arms import ARMS
from rsta.taskcards.experiments.claims import judge
from rsta.taskcards.experiments.figures import summarise
from rsta.taskcards.experiments.jobs import Cell
from rsta.taskcards.experiments.measures import measured
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.sweep import Sweep, training_in

_ABOUT = ("world", "agent", "train", "seed", "wordings", "black_box", "encoder_off", "played_by", "model", "warnings")


def report_on(sweep: Sweep, known: JsonObject) -> JsonObject:
    """`known` is what was known before any episode."""
    rows, measures = summarise(sweep), measured(sweep)
    of_all_tasks = (one["figures"] for one in measures.get("measures", ()) if one["kind"] is None)
    for row, figures in zip(rows, of_all_tasks, strict=False):
        for name, one in figures.items():
            row |= {name: one["mean"], f"{name}_low": one["low"], f"{name}_high": one["high"]}
    if unlisted := _unlisted(sweep):
        known = known | {"warnings": [*known.get("warnings", ()), unlisted]}
    return known | {"training": sweep.training, "rows": rows, "claims": judge(sweep)} | measures


def _unlisted(sweep: Sweep) -> str | None:
    every = (episode for episodes in sweep.episodes.values() for episode in episodes)
    named = sorted({f"{tool} in the task {one['task_id']}" for one in every for tool in one.get("unlisted", ())})
    if not named:
        return None
    return (
        "A key calls a tool that the world did not list when it was due, which counts as a miss. "
        f"See whether it is misspelt or hidden: {shorten(', '.join(named), 400)}."
    )


def report_of_folder(results: Results, arms: tuple[str, ...] = ()) -> JsonObject:
    """Of these arms, or of all that the folder holds, on the cases that each has finished at every K."""
    known, by_cell = results.about(), _by_cell(results, arms)
    numbers = sorted(set.intersection(*map(set, by_cell.values()))) if by_cell else []
    counts = ", ".join(f"{cell.arm} at K={cell.k or 'all'} has {len(own)}" for cell, own in by_cell.items())
    if not numbers:
        raise NotFoundError(
            f"No task in {results.folder} has been finished under every arm: {counts or 'it has none'}."
        )
    names = list(dict.fromkeys(cell.arm for cell in by_cell))
    sweep = Sweep({cell: [own[n] for n in numbers] for cell, own in by_cell.items()}, training_in(results, names))
    head = {"wordings": None} | {name: known[name] for name in _ABOUT if name in known}
    head |= {"episodes": len(numbers), "arms": {name: _about_arm(name, known) for name in names}}
    if any(len(own) > len(numbers) for own in by_cell.values()):
        tasks, verb = ("1 task", "counts") if len(numbers) == 1 else (f"{len(numbers)} tasks", "count")
        unpaired = f"Only the {tasks} that every arm has finished {verb}: {counts}."
        head["warnings"] = [*known.get("warnings", ()), unpaired]
    return report_on(sweep, head)


def _about_arm(name: str, known: JsonObject) -> str:
    return str(known.get("arms", {}).get(name) or (ARMS[name].about if name in ARMS else ""))


def _by_cell(results: Results, arms: tuple[str, ...]) -> dict[Cell, dict[int, JsonObject]]:
    """An arm that has no K stands at each K of the others, whichever it was played under."""
    found: dict[Cell, dict[int, JsonObject]] = defaultdict(dict)
    for episode in (one for one in results.episodes() if not arms or one["arm"] in arms):
        found[Cell(episode["arm"], episode["k"], episode["length"])][episode["episode"]] = episode
    without_k = [cell for cell in found if cell.arm in ARMS and not ARMS[cell.arm].has_k]
    places = {(cell.k, cell.length) for cell in found if cell not in without_k}
    places = places or {(cell.k, cell.length) for cell in without_k[:1]}
    for cell, own in [(cell, found.pop(cell)) for cell in without_k]:
        for place in places:
            found[Cell(cell.arm, *place)] |= own
    order = list(dict.fromkeys([*arms, *ARMS, *(cell.arm for cell in found)]))
    cells = sorted(found, key=lambda cell: (order.index(cell.arm), cell.k is None, cell.k, cell.length))
    return {cell: found[cell] for cell in cells}
