"""Compares inferred effects with declared ones, and prints counts for each set as JSON.

    python benchmarks/effects.py DATA [MORE_TOOL_LISTS ...] [--misses]

Tool lists are scored against their own annotations. OpenAPI operations are scored against their method, which is
hidden from the wording; that label is rough, since some POSTs only read and some GETs write.
"""

import argparse
import gzip
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rsta.core.values import Json, JsonObject
from rsta.sources.openapi import operations
from rsta.sources.tools.effects import infer_effect

# Only where it is the method: Stripe's PostCharges and TMDB's GET_movie, but not Discord's get_channel.
_METHOD = re.compile(r"^(?:(?:Get|Post|Put|Patch|Delete)(?=[A-Z])|(?:GET|POST|PUT|PATCH|DELETE)[_ ])")


class Case(NamedTuple):
    name: str
    description: str
    parameters: list[str]
    reads: bool
    destroys: bool


def load(path: Path) -> Json:
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)


def annotated(path: Path) -> Iterator[Case]:
    for tool in load(path)["tools"]:
        hints = tool.get("annotations") or {}
        if hints.get("readOnlyHint") is not None or hints.get("destructiveHint") is not None:
            reads = hints.get("readOnlyHint") is True
            destroys = not reads and hints.get("destructiveHint") is True
            yield Case(tool["name"], tool.get("description") or "", _parameters(tool), reads, destroys)


def by_method(path: Path) -> Iterator[Case]:
    for tool in operations(load(path), path)[0]:
        method = tool["_meta"]["rsta/http"]["method"]
        name = _METHOD.sub("", tool["name"])
        yield Case(name, tool["description"], _parameters(tool), method in ("GET", "HEAD"), method == "DELETE")


def _parameters(tool: JsonObject) -> list[str]:
    return list(tool["inputSchema"].get("properties", ()))


def score(cases: list[Case], with_misses: bool) -> JsonObject:
    started = time.perf_counter()
    effects = [infer_effect(case.name, case.description, case.parameters) for case in cases]
    seconds = time.perf_counter() - started
    pairs = list(zip(cases, effects, strict=True))
    unsafe = [case.name for case, effect in pairs if not case.reads and effect == "read"]
    missed = [case.name for case, effect in pairs if case.reads and effect != "read"]
    plain = [effect for case, effect in pairs if not (case.reads or case.destroys)]
    reads = sum(case.reads for case in cases)
    counts: JsonObject = {
        "reads": reads,
        "reads_recognised": reads - len(missed),
        "writes": len(cases) - reads,
        "writes_taken_for_reads": len(unsafe),
        "destructive": sum(case.destroys for case in cases),
        "destructive_recognised": sum(case.destroys and effect == "destructive" for case, effect in pairs),
        "plain_writes": len(plain),
        "plain_writes_taken_for_destructive": plain.count("destructive"),
        "reads_taken_for_destructive": sum(case.reads and effect == "destructive" for case, effect in pairs),
        "microseconds_each": round(seconds / len(cases) * 1e6),
    }
    return counts | ({"taken_for_reads": unsafe, "missed_reads": missed} if with_misses else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of outside data")
    parser.add_argument("more", type=Path, nargs="*", help="further annotated tools/list results")
    parser.add_argument("--misses", action="store_true", help="name the tools that were judged wrongly")
    given = parser.parse_args()
    sets = {
        "tool-lists": [case for path in sorted(given.data.glob("tool-lists/*.json")) for case in annotated(path)],
        "livemcp": list(annotated(given.data / "catalogs" / "livemcp.json")),
    }
    for path in sorted(given.data.glob("openapi/*.json.gz")):
        sets[f"openapi/{path.name.partition('.')[0]}"] = list(by_method(path))
    sets |= {path.stem: list(annotated(path)) for path in given.more}
    print(json.dumps({name: score(cases, given.misses) for name, cases in sets.items() if cases}, indent=2))


if __name__ == "__main__":
    main()
