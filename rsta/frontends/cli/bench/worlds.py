"""rsta worlds"""

from pathlib import Path
from typing import Annotated

import typer

from rsta.core.values import JsonObject
from rsta.frontends.cli.bench.options import SeedOption
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import print_json, print_table, say

worlds = typer.Typer(no_args_is_help=True, help="The simulated and black-box services that experiments run in.")

_World = Annotated[str, typer.Argument(metavar="WORLD", help="One of `rsta worlds list`, or module:Class.")]
_Episode = Annotated[int, typer.Option(metavar="N", min=0, max=99_999, help="Which case, as a sweep numbers them.")]


@worlds.command("list")
def list_worlds(as_json: JsonOption = False) -> None:
    """Name each world and say what it is about."""
    import inspect

    from rsta.taskcards.environments import ENVIRONMENTS
    from rsta.taskcards.environments.black_box import environment_class
    from rsta.taskcards.experiments.plan import find_world
    from rsta.taskcards.worlds import WORLDS

    def entry(name: str, kind: str, source: object, tools: list[str]) -> JsonObject:
        about = (inspect.getdoc(inspect.getmodule(source)) or "").partition("\n\n")[0]
        return {"name": name, "kind": kind, "about": about, "tools": tools}

    found = [entry(name, "simulated", find_world(name), list(find_world(name).signatures)) for name in WORLDS]
    # A black-box world need not be installed, and its tools are known only within a task.
    found += [entry(name, "black-box", environment_class(name), []) for name in ENVIRONMENTS]
    if as_json:
        print_json(found)
    else:
        print_table(("world", "kind", "about"), ((one["name"], one["kind"], one["about"]) for one in found))


@worlds.command()
def install(world: _World, as_json: JsonOption = False) -> None:
    """Download the packages that a world needs, into a Python environment of its own in the cache folder."""
    from rsta.taskcards.environments.black_box import environment_class, is_black_box
    from rsta.taskcards.experiments.plan import find_world

    if not is_black_box(world):
        find_world(world)  # says what is wrong with an unknown name
    kind = environment_class(world)
    folder = kind.install() if kind else None
    if as_json:
        print_json({"world": world, "folder": folder and str(folder)})
    else:
        said = f"{world} is installed in {folder}." if folder else f"{world} needs no installation."
        say(f"{said}\nNext: rsta ablate --world {world}")


@worlds.command()
def export(
    world: _World,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    episode: _Episode = 0,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write one case as an ordinary service, which `rsta serve` runs as a gateway."""
    from rsta.taskcards.simulation.serving import export_case

    config, task = export_case(world, seed, episode, folder)
    if as_json:
        print_json({"config": str(config), "task": task})
    else:
        say(f"The task: {task}\nNext: rsta serve --config {config}")


@worlds.command()
def serve(world: _World, episode: _Episode = 0, seed: SeedOption = 0) -> None:
    """Serve one case's own tools over MCP on stdio, without rsta in front."""
    import anyio

    from rsta.mcp_server.streams import serve_stdio
    from rsta.taskcards.simulation.serving import server_of

    anyio.run(serve_stdio, server_of(world, seed, episode))
