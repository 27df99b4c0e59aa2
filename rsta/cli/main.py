"""The `rsta` command. Commands import their heavy parts when they run."""

import logging
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from rsta.cli.approvals import approvals
from rsta.cli.bench.cards import card
from rsta.cli.bench.experiments import ablate, claims, robustness
from rsta.cli.bench.teams import optimize, team
from rsta.cli.bench.worlds import worlds
from rsta.cli.calls import calls
from rsta.cli.db import db
from rsta.cli.demo import demo
from rsta.cli.doctor import doctor
from rsta.cli.explain import explain
from rsta.cli.importing import import_
from rsta.cli.index import index
from rsta.cli.init import init
from rsta.cli.inventory import inventory
from rsta.cli.judge import judge
from rsta.cli.keys import keys
from rsta.cli.logs import announce, set_up_logs
from rsta.cli.memory import memory
from rsta.cli.models import models
from rsta.cli.outcomes import outcomes
from rsta.cli.rank import rank
from rsta.cli.rules import rules
from rsta.cli.serve import serve
from rsta.cli.shield import shield
from rsta.cli.train import evaluate, train
from rsta.cli.why import why
from rsta.core.errors import RstaError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_GROUPS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": (demo, init, serve),
    "Look": (rank, inventory, explain, calls, why),
    "Maintain": (doctor, index),
    "For the principal": (shield,),
    "Research": (ablate, claims, robustness, team),
}
for group, commands in _GROUPS.items():
    for command in commands:
        app.command(rich_help_panel=group)(command)
app.command("import", rich_help_panel="Learn")(import_)
app.command(rich_help_panel="Learn")(train)
app.command(rich_help_panel="Learn")(evaluate)
app.add_typer(judge, name="judge", rich_help_panel="Learn")
app.command(rich_help_panel="Learn")(optimize)
app.add_typer(models, name="models", rich_help_panel="Learn")
app.add_typer(approvals, name="approvals", rich_help_panel="Oversee")
app.add_typer(rules, name="rules", rich_help_panel="Oversee")
app.add_typer(outcomes, name="outcomes", rich_help_panel="Learn")
app.add_typer(worlds, name="worlds", rich_help_panel="Research")
app.add_typer(card, name="card", rich_help_panel="Research")
app.add_typer(memory, name="memory", rich_help_panel="For the principal")
app.add_typer(db, name="db", rich_help_panel="Maintain")
app.add_typer(keys, name="keys", rich_help_panel="Oversee")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rsta {version('rsta')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tells an acting agent what to do next."""


def main() -> None:
    try:
        set_up_logs()
        app()
    except RstaError as error:
        announce(str(error), logging.ERROR)
        sys.exit(2)
