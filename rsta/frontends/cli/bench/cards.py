"""rsta card"""

from pathlib import Path
from typing import Annotated

import typer

from rsta.core.errors import ConfigError, RequestError
from rsta.frontends.cli.index import indexed_pipeline
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, print_table, say

card = typer.Typer(no_args_is_help=True, help="One page that says what an evaluation ranks and how it is judged.")

_Card = Annotated[str, typer.Argument(metavar="CARD", help="A file, or the name of a world.")]
_Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write this new file instead of printing.")]
_ANSWERS = {True: "yes", False: "no", None: "not given"}


@card.command()
def new(
    sweep: Annotated[Path | None, typer.Option(metavar="DIR", help="The --out of `rsta ablate`.")] = None,
    world: Annotated[str | None, typer.Option(metavar="NAME", help="A world that has not been run.")] = None,
    config: ConfigOption = None,
    tools: ToolsOption = None,
    out: _Out = None,
    as_json: JsonOption = False,
) -> None:
    """Fill in what can be measured: of a sweep, of a world, or by default of the service and its log."""
    from rsta.store.database import opened_if_any
    from rsta.store.log import Log
    from rsta.taskcards.cards import measuring
    from rsta.taskcards.cards.schema import as_yaml

    if sum(map(bool, (sweep, world, config or tools))) > 1:
        raise RequestError("A card is of one thing. Give --sweep, --world or the service's --config and --tools.")
    if sweep or world:
        made = measuring.of_sweep(sweep) if sweep else measuring.of_world(world or "")
    else:
        with indexed_pipeline(config, tools) as pipeline, opened_if_any() as database:
            log = Log(database) if database else None
            made = measuring.of_service(
                (config or Path("rsta.yaml")).absolute().parent.name or "service", pipeline, log
            )
    _put(made.model_dump_json(indent=2) + "\n" if as_json else as_yaml(made), out)


@card.command()
def check(name: _Card, as_json: JsonOption = False) -> None:
    """Validate a card and apply the boundary test. Exits with 1 unless it is complete and passes."""
    from rsta.taskcards.cards.review import review
    from rsta.taskcards.cards.schema import load_card

    found = review(load_card(name))
    if as_json:
        print_json(found)
    else:
        print_table(("boundary test", "holds"), ((text, _ANSWERS[holds]) for text, holds in found["boundary"].items()))
        say()
        for problem in [*found["contradictions"], *(f"Fill in {field}" for field in found["unfilled"])]:
            say(f"{problem}.", "yellow")
        verdict = {True: "This is", False: "This is not", None: "The card does not say whether this is"}
        say(f"{verdict[found['is_rsta']]} recommendation towards agents.", "bold")
    raise typer.Exit(0 if found["passed"] else 1)


@card.command()
def render(name: _Card, out: _Out = None) -> None:
    """Print a card as Markdown."""
    from rsta.taskcards.cards.rendering import as_markdown
    from rsta.taskcards.cards.schema import load_card

    _put(as_markdown(load_card(name)), out)


def _put(text: str, out: Path | None) -> None:
    if out is None:
        say(text.rstrip("\n"))
        return
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ConfigError(f"{out} was not written: {error.strerror}. Name another file.") from None
