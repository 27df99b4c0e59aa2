"""The file beside a ranker that says which runs it was trained on: `bundled.runs.gz` for `bundled.json.gz`."""

import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path

from rsta.rankers.model import Model

_BUNDLED = Path(__file__).with_name("bundled.json.gz")


def _beside(path: Path | None) -> Path:
    path = path or _BUNDLED
    return path.with_name(f"{path.name.removesuffix('.gz').removesuffix('.json')}.runs.gz")


def write_openings(path: Path | None, model: Model, openings: Iterable[str]) -> None:
    """`path` is the model's, or None for the bundled one. The first line is its hash, and each other an opening."""
    _beside(path).write_bytes(gzip.compress("\n".join([model.hash, *sorted(set(openings))]).encode(), mtime=0))


def read_openings(path: Path | None, model: Model) -> frozenset[str] | None:
    """None if the file is missing or damaged, or was written for another model."""
    try:
        hash, *openings = gzip.decompress(_beside(path).read_bytes()).decode().split()
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return frozenset(openings) if hash == model.hash else None
