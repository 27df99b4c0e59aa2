"""The files of a report."""

import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rsta.core.errors import ConfigError
from rsta.core.values import Json, JsonObject
from rsta.learning.diagnose.attribution.verdicts import STAGES
from rsta.taskcards.experiments.reports.plots import COLOURS, by_k, intervals
from rsta.taskcards.simulation.turns import COUNTS, TERMS
from rsta.taskcards.simulation.wordings import sentence_on


def write_report(folder: Path, report: JsonObject, name: str = "summary") -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(report, indent=2), encoding="utf-8")
        _write_csv(folder / f"{name}.csv", report.get("rows") or report["rewrites"])
        if "rows" in report:
            (folder / "report.html").write_text(_page(report), encoding="utf-8")
    except OSError as error:
        raise ConfigError(
            f"{error.filename} cannot be written: {error.strerror}. Close it, or use another --out."
        ) from None


def _write_csv(path: Path, rows: Sequence[JsonObject]) -> None:
    flat = [dict(pair for name, value in row.items() for pair in _cells(name, value)) for row in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in flat for name in row)))
        writer.writeheader()
        writer.writerows(flat)


def _cells(name: str, value: Json) -> list[tuple[str, Json]]:
    if isinstance(value, dict):
        return [(f"{name}.{key}", inner) for key, inner in value.items()]
    # A spreadsheet would run it as a formula.
    return [(name, f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value)]


def _best(rows: Sequence[JsonObject], measure: str) -> list[JsonObject]:
    """The rows with the highest figure at their K and length. The oracle is a ceiling, and does not compete."""
    rivals = defaultdict(list)
    for row in rows:
        if row["arm"] != "oracle":
            rivals[row["k"], row.get("length")].append(row)
    tops = ((max(row[measure] for row in own), own) for own in rivals.values() if len(own) > 1)
    return [row for top, own in tops for row in own if row[measure] == top]


def _page(report: JsonObject) -> str:
    rows = report["rows"]
    measure = "utility" if "world" in report else "hit"
    lengths = list(dict.fromkeys(row.get("length") for row in rows))
    loader = PackageLoader(__package__, ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html").render(
        report=report,
        measure=measure,
        best=_best(rows, measure),
        wordings=sentence_on(report.get("wordings")),
        claims=(claims := sorted(report.get("claims", ()), key=lambda claim: claim["claim"])),
        plots={length: by_k([row for row in rows if row.get("length") == length], measure) for length in lengths},
        effects=intervals([claim["utility"] for claim in claims]),
        columns=(*TERMS, *COUNTS),
        stages=dict(zip(STAGES, (*COLOURS[:5], "#bbbbbb"), strict=True)),
    )
