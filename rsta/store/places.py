"""Where a log is: in an SQLite file, or in a PostgreSQL database."""

import os
from pathlib import Path
from typing import TypeAlias

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from rsta.config.folders import data_folder
from rsta.core.errors import StoreError

Place: TypeAlias = Path | sa.URL

_POSTGRES = ("postgres", "postgresql", "postgresql+psycopg")


def log_place(folder: Path | None = None) -> Place:
    """Where the log is: in `folder` if given, else at `RSTA_DATABASE_URL`, else in the data folder."""
    url = os.environ.get("RSTA_DATABASE_URL")
    if folder or not url:
        return (folder or data_folder()) / "rsta.sqlite"
    return place_at(url)


def place_at(url: str) -> Place:
    """The place that a database URL names."""
    try:
        parsed = sa.make_url(url.strip())
    except (ArgumentError, ValueError):
        parsed = None
    # An @ that is left over means that part of the password would be taken for the host, and shown.
    if parsed and parsed.drivername in _POSTGRES and "@" not in f"{parsed.host}{parsed.database}":
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return Path(str(parsed.database))
    raise StoreError(
        "RSTA_DATABASE_URL must name an SQLite file or a PostgreSQL database, as in sqlite:////srv/rsta.sqlite "
        "or postgresql://USER:PASSWORD@HOST/DATABASE. In a password, write @ as %40 and / as %2F."
    )


def name_of(place: Place) -> str:
    """Without credentials."""
    if isinstance(place, Path):
        return str(place)
    return f"postgresql://{place.host or ''}{f':{place.port}' if place.port else ''}/{place.database or ''}"
