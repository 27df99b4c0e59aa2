"""rsta db"""

import time
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.options import ConfigOption, JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say, time_text

db = typer.Typer(no_args_is_help=True, help="Upgrade, copy, export and prune the log, or erase a principal from it.")

_DryRun: TypeAlias = Annotated[bool, typer.Option("--dry-run", help="Only count.")]


class _Format(StrEnum):
    JSONL = "jsonl"
    PARQUET = "parquet"


@db.command()
def status(as_json: JsonOption = False) -> None:
    """Say where the log is, and how much it holds."""
    from rsta.store.database import HEAD, opened_existing
    from rsta.store.upkeep.copying import row_counts

    with opened_existing() as database:
        size, rows = database.size(), row_counts(database)
    facts = {"log": database.name, "format": HEAD, "bytes": size}
    _report(f"{database.name} has format {HEAD}, and takes {size / 1e6:,.1f} MB.", facts, rows, as_json)


@db.command()
def upgrade(as_json: JsonOption = False) -> None:
    """Make the tables, or bring them up to date. A server does the same when it starts."""
    from rsta.store.database import HEAD, opened

    with opened() as database:
        before = database.format_found
    done = "was made with" if before is None else "already has" if before == HEAD else f"went from {before} to"
    _report(f"{database.name} {done} format {HEAD}.", {"log": database.name, "from": before, "to": HEAD}, {}, as_json)


@db.command()
def copy(
    source: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="An SQLite log. Default: the one in RSTA_DATA_DIR.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Copy an SQLite log into the empty database at RSTA_DATABASE_URL. Stop its servers first."""
    from rsta.config.folders import data_folder
    from rsta.store.cautions import mark_as_copied
    from rsta.store.database import Database, opened
    from rsta.store.places import log_place
    from rsta.store.upkeep import copying

    folder = source or data_folder()
    path, target = folder / "rsta.sqlite" if folder.is_dir() else folder, log_place()
    if not path.is_file():
        raise RequestError(f"There is no log at {path}. Name the rsta.sqlite to copy.")
    if isinstance(target, Path) and target.resolve() == path.resolve():
        raise RequestError(f"That would copy {path} onto itself. Set RSTA_DATABASE_URL to the database to fill.")
    with closing(Database(path)) as old, opened() as new, progress_bars() as progress:
        rows = copying.copy(old, new, progress)
    mark_as_copied(path, new.name)
    _report(f"Copied {old.name} to {new.name}.", {"from": old.name, "to": new.name}, rows, as_json)


@db.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Gets one file for each table.")],
    format: Annotated[_Format, typer.Option(case_sensitive=False, help="Parquet needs that extra.")] = _Format.JSONL,
    as_json: JsonOption = False,
) -> None:
    """Write the log as JSON Lines or Parquet. The files hold conversations and signals, but no keys."""
    from rsta.store.database import opened_existing
    from rsta.store.upkeep import exporting

    with opened_existing() as database, progress_bars() as progress:
        rows = exporting.export(database, folder, format.value, progress)
    _report(f"Exported {database.name} to {folder}.", {"folder": str(folder), "format": format.value}, rows, as_json)


@db.command()
def prune(
    older_than: Annotated[str, typer.Option(metavar="DURATION", help="Such as 90d.")],
    dry_run: _DryRun = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete the trajectories in which nothing has happened for so long. Models, keys and running totals stay."""
    from rsta.config.loader import load_config
    from rsta.store.database import opened_existing
    from rsta.store.upkeep import deleting

    if older_than.strip().replace(".", "").isdigit():
        raise RequestError(
            f"--older-than {older_than} has no unit, and this deletes for good. Write {older_than}d for days."
        )
    now, windows = time.time(), dict[str, float]()
    before = now - seconds_of(older_than, "--older-than")
    for total in load_config(config).config.totals.values():
        windows[total.definition] = max(total.within, windows.get(total.definition, 0))
    with opened_existing() as database, progress_bars() as progress:
        rows = deleting.prune(database, before, now, windows, progress, dry_run=dry_run)
    headline = f"{'Would delete' if dry_run else 'Deleted'} from {database.name}, as idle since {time_text(before)}:"
    _report(headline, {"dry_run": dry_run, "before": before}, rows, as_json)


@db.command()
def erase(
    principal: Annotated[str, typer.Argument(metavar="PRINCIPAL", help="Their id, exactly.")],
    dry_run: _DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Delete a principal's trajectories and memory, with all that only those hold, and revoke their keys."""
    from rsta.sources.llm.chat import erase_replies
    from rsta.store.database import opened_existing
    from rsta.store.memories import owner_of
    from rsta.store.upkeep import deleting

    with opened_existing() as database, progress_bars() as progress:
        rows = deleting.erase(database, principal, time.time(), progress, dry_run=dry_run)
    if not dry_run:
        erase_replies(owner_of(principal))
    headline = f"{'Would erase' if dry_run else 'Erased'} from {database.name}:"
    if not (rows["trajectories"] or rows["keys"] or rows["memories"]):
        headline = f"{database.name} has nothing of the principal {principal!r}. Ids match exactly, letter case too."
    _report(headline, {"principal": principal, "dry_run": dry_run}, rows, as_json)


def _report(headline: str, facts: JsonObject, rows: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(facts | ({"rows": rows} if rows else {}))
        return
    say(headline)
    if rows:
        print_table(("table", "rows"), ((name, f"{count:,}") for name, count in rows.items()))
