"""The `rsta` command. Commands import their heavy parts when they run."""

import logging
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from rsta.core.errors import RstaError, explaining_missing_openmp
from rsta.frontends.cli.approvals import approvals
from rsta.frontends.cli.bench.cards import card
from rsta.frontends.cli.bench.experiments import ablate, claims, robustness
from rsta.frontends.cli.bench.playing import play, report
from rsta.frontends.cli.bench.teams import optimize, team
from rsta.frontends.cli.bench.worlds import worlds
from rsta.frontends.cli.calls import calls
from rsta.frontends.cli.db import db
from rsta.frontends.cli.demo import demo
from rsta.frontends.cli.doctor import doctor
from rsta.frontends.cli.explain import explain
from rsta.frontends.cli.grants import grants
from rsta.frontends.cli.importing import import_
from rsta.frontends.cli.index import index
from rsta.frontends.cli.init import init
from rsta.frontends.cli.inventory import inventory
from rsta.frontends.cli.judge import judge
from rsta.frontends.cli.keys import keys
from rsta.frontends.cli.logs import announce, set_up_logs
from rsta.frontends.cli.memory import memory
from rsta.frontends.cli.models import models
from rsta.frontends.cli.outcomes import outcomes
from rsta.frontends.cli.pairs import pairs
from rsta.frontends.cli.rank import rank
from rsta.frontends.cli.rules import rules
from rsta.frontends.cli.serve import serve
from rsta.frontends.cli.shield import shield
from rsta.frontends.cli.train import evaluate, train
from rsta.frontends.cli.why import why

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_GROUPS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": (demo, init, serve),
    "Look": (rank, inventory, explain, why),
    "Oversee": (calls,),
    "Learn": (import_, train, evaluate, pairs),
    "For the principal": (shield,),
    "Maintain": (doctor, index),
    "Tune a team": (team, optimize),
    "Research": (ablate, claims, robustness, play, report),
}
_FAMILIES = {
    "Oversee": {"approvals": approvals, "grants": grants, "rules": rules, "keys": keys},
    "Learn": {"outcomes": outcomes, "judge": judge, "models": models},
    "For the principal": {"memory": memory},
    "Maintain": {"db": db},
    "Research": {"worlds": worlds, "card": card},
}
for group, commands in _GROUPS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=group)(command)
    for name, family in _FAMILIES.get(group, {}).items():
        app.add_typer(family, name=name, rich_help_panel=group)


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
    """Runs the command line. An error of rsta's own ends it with its message and status 2."""
    try:
        set_up_logs()
        with explaining_missing_openmp():
            app()
    except RstaError as error:
        announce(str(error), logging.ERROR)
        sys.exit(2)
