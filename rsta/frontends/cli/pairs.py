"""rsta pairs"""

import time
from pathlib import Path
from typing import Annotated

import typer

from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.options import ConfigOption, JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say

_NONE = (
    "The log has no pair, so nothing was written. A pair needs a labelled step, a broken rule, a skipped check, a "
    "mended call, or two runs of one conversation that ended differently."
)


def pairs(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="The JSON Lines file to make.")],
    since: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Only trajectories that began within this time.")
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export chosen and rejected steps for TRL's DPO trainer, redacted and without signals."""
    from rsta.config.loader import load_config
    from rsta.learning.train.dpo import write_pairs
    from rsta.learning.train.logged_tools import LoggedTools
    from rsta.learning.train.pairs import find_pairs
    from rsta.store.database import opened_existing
    from rsta.store.log import Log

    file, now = load_config(config), time.time()
    earliest = now - seconds_of(since, "--since") if since else 0.0
    with opened_existing() as database, progress_bars() as progress:
        log = Log(database)
        found = find_pairs(log, file.config.weights, earliest, now, progress)
        counts = write_pairs(found, path, LoggedTools(log), file.redactor)
    if as_json:
        print_json({"file": str(path) if counts else None, "pairs": sum(counts.values()), "bases": counts})
    elif counts:
        say(f"Wrote {path}.")
        print_table(("evidence", "pairs"), ((basis, f"{count:,}") for basis, count in counts.items()))
    else:
        say(_NONE)
