"""Replicas in one process, and a look at all that a log holds."""

import gzip
import json
import os
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from bank import command, open_bank

from rsta.store.database import Database
from rsta.store.places import place_at


@pytest.fixture
def replica(url, tmp_path):
    """Each call starts another service on the same database."""
    with ExitStack() as stack:
        yield lambda *rules, **settings: stack.enter_context(open_bank(tmp_path, *rules, url=url, **settings))


def database_at(url):
    return closing(Database(place_at(url)))


def released_log(format, path):
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / f"released/log-{format}.sqlite.gz").read_bytes()))
    return path


def rsta_json(*arguments):
    return command(os.environ["RSTA_DATA_DIR"], *map(str, arguments))


def exported():
    """By table, the rows of the log that the environment names."""
    with TemporaryDirectory() as folder:
        rsta_json("db", "export", folder)
        tables = {path.stem: path.read_text().split("\n")[:-1] for path in Path(folder).iterdir()}
    return {name: [json.loads(line) for line in sorted(lines)] for name, lines in tables.items()}
