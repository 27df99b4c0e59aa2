"""rsta rank"""

from pathlib import Path
from typing import Annotated

import typer

from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, print_slate, say


def rank(
    task: Annotated[str, typer.Argument(metavar="TEXT", help="What the principal wants.")],
    config: ConfigOption = None,
    tools: ToolsOption = None,
    k: Annotated[int, typer.Option("--k", "-k", help="How many steps to show.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Print the slate for a task, as an agent would get it. It is logged like any other."""
    from rsta.wiring import load

    with load(config, tools=tools or []) as service:
        slate = service.rank_actions(task, k=k).model_dump(mode="json")
    if as_json:
        print_json(slate)
        return
    print_slate(slate)
    if not (config or tools or Path("rsta.yaml").exists()):
        say("There are no tools to rank. Name a list with --tools FILE, or a service with --config FILE.", "yellow")
    say(f"For the whole inventory: rsta explain {slate['slate_id']}", "dim")
