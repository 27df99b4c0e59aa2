"""Tells the formats apart by content, record by record."""

from collections.abc import Iterator
from pathlib import Path

from rsta.learning.importing.records import records
from rsta.learning.importing.runs import Found, Problem


def runs_in(path: Path) -> Iterator[Found | Problem]:
    for record in records(path):
        yield record if isinstance(record, Problem) else Found(*record)
