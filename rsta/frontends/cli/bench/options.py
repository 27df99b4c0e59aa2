"""Options that the bench's commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from rsta.core.errors import RequestError

if TYPE_CHECKING:
    from rsta.taskcards.experiments.plan import Plan

LONGEST_SLATE = 50
DEFAULT_EPISODES, DEFAULT_TRAIN, DEFAULT_LENGTH = 200, 300, 10

WorldOption: TypeAlias = Annotated[
    str, typer.Option(metavar="NAME", help="One of `rsta worlds list`, or your own as module:Class or FILE.yaml.")
]
EpisodesOption: TypeAlias = Annotated[int, typer.Option(metavar="N", help="Cases that every arm plays.")]
SeedOption: TypeAlias = Annotated[int, typer.Option(metavar="S", help="The same seed gives the same results.")]
AgentOption: TypeAlias = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="noisy (the default), position, budget, llm, or your own as module:Class. "
        "In a black-box world: scripted (the default), trusting or llm.",
    ),
]
ModelOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The ranker, in place of the bundled one or the world's own.")
]
TrainOption: TypeAlias = Annotated[int, typer.Option(metavar="N", help="Other cases that each learned arm trains on.")]
WordingsOption: TypeAlias = Annotated[
    str, typer.Option(metavar="SHARE", help="How the played tasks are worded: test, development, or as in training.")
]
OutOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Keeps the episodes and the report. Run again to resume or extend.")
]
WorkersOption: TypeAlias = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, max=1024, help="Processes. Default: enough for all cores."),
]
RayOption: TypeAlias = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster; `local` starts one.")
]
RankerOption: TypeAlias = Annotated[
    list[str] | None, typer.Option("--ranker", metavar="MODULE:CLASS", help="An arm of your own. Repeatable.")
]
KOption: TypeAlias = Annotated[
    int, typer.Option("--k", metavar="K", min=1, max=LONGEST_SLATE, help="How many steps the agent inspects.")
]


def plan_for(world: str, arms: tuple[str, ...], agent: str, **fields: Any) -> "Plan":
    """Of the kind that the world needs, and checked. Without `arms` or an `agent` it has the usual ones."""
    from rsta.taskcards.environments.black_box import is_black_box
    from rsta.taskcards.experiments.black_box_plan import BlackBoxPlan
    from rsta.taskcards.experiments.plan import Plan

    kind = BlackBoxPlan if is_black_box(world) else Plan
    fields |= {name: fields[name].absolute() for name in ("model", "config") if fields.get(name)}
    plan = kind(world, arms, agent=agent or kind.agent, **fields).fitted()
    plan.check()
    return plan


def names_in(text: str) -> tuple[str, ...]:
    """The distinct names in a list written with commas or spaces."""
    return tuple(dict.fromkeys(text.replace(",", " ").split()))


def counts_in(text: str, flag: str, *, all_too: bool = False) -> list[int | None]:
    """In rising order. None stands for `all`."""
    names = names_in(text.lower())
    known = {str(count): count for count in range(1, LONGEST_SLATE + 1)}
    if not names or not all(name in known or (all_too and name == "all") for name in names):
        example = "or `all`, as in 1,2,all" if all_too else "as in 5,10"
        raise RequestError(f"{flag} takes numbers from 1 to {LONGEST_SLATE}, {example}; not {text!r}.")
    return [*sorted(known[name] for name in names if name in known), *[None] * ("all" in names)]


@contextmanager
def resumable(out: Path | None) -> Iterator[Path]:
    """The folder for a run, temporary unless `out` names one. On Ctrl-C, says whether it can be resumed."""
    try:
        if out:
            yield out
        else:
            with TemporaryDirectory(prefix="rsta-bench-") as scratch:
                yield Path(scratch)
    except KeyboardInterrupt:
        kept = f"Finished episodes are in {out}; run again to go on." if out else "With --out it could be resumed."
        print(f"rsta: stopped. {kept}", file=sys.stderr)
        raise typer.Exit(130) from None
