"""Writes a world out as the files of an ordinary service."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rsta.core.values import JsonObject
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.perturbations import Perturbation

_FROM_FILE = "sources:\n  - tools: tools.json\nencoder: off\n"


def write_service(
    folder: Path, surface: Perturbation, cases: Iterable[Case], *, signals: bool = True, head: str = _FROM_FILE
) -> Path:
    """Without `signals` their files have no rows, so every key gets the default. `head` says where the tools are."""
    folder.mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[JsonObject]] = defaultdict(list)
    for case in cases:
        for name, rows in case.signals.items():
            tables[name] += rows
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(column for row in table for column in row)))
            writer.writeheader()
            writer.writerows(table if signals else ())
    (folder / "tools.json").write_text(json.dumps(surface.tools, indent=2), encoding="utf-8")
    (folder / "rsta.yaml").write_text(head + surface.settings.lstrip("\n"), encoding="utf-8")
    return folder / "rsta.yaml"
