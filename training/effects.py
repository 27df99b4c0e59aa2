"""Fits the model that tells irreversible tools from plain writes, and scores it on whole servers left out.

Run `python -m training.recorder record` first, since the recorded servers' annotations are labels. A model of the same
kind is also scored at telling reads from writes, beside the word lists that do that job.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from benchmarks.effects import by_method, load
from rsta.core.text.classifier import BIAS, TermClassifier
from rsta.core.values import JsonObject
from rsta.sources.tools.effects import infer_effect
from rsta.sources.tools.irreversible import THRESHOLD, WEIGHTS, chance_irreversible, tool_terms
from training.recorder.episodes import RUNS

_INVENTED = Path(__file__).with_suffix(".txt")
_FOLDS = 5
_PENALTY = 0.3
_PRIOR = -2.0
"""The log-odds before any word. It is not fitted, so that wording the model does not know makes a plain write."""
_WEIGHT = {"invented": 2.0, "annotation": 1.0, "method": 0.3}
"""Servers disagree on what is destructive, while the invented tools all follow one definition."""
_SMALLEST_WEIGHT = 0.02
_SCORED_ONLY = "excel"
"""The benchmark scores a spreadsheet server, so none is trained on."""


class LabelledTool(NamedTuple):
    server: str
    labelled_by: Literal["invented", "annotation", "method"]
    name: str
    description: str
    parameters: list[str]
    reads: bool
    destroys: bool | None
    """None for a read, and where the source does not say."""


def invented() -> Iterator[LabelledTool]:
    for line in _INVENTED.read_text(encoding="utf-8").splitlines():
        if line and line[0] not in "#[":
            effect, name, description, *rest = line.split(" | ")
            destroys = {"r": None, "w": False, "d": True}[effect]
            yield LabelledTool("", "invented", name, description, " ".join(rest).split(), effect == "r", destroys)


def _declared(server: str, tools: list[JsonObject]) -> Iterator[LabelledTool]:
    hinted = [(tool, tool["annotations"]) for tool in tools if "readOnlyHint" in (tool.get("annotations") or {})]
    # A server that calls every write destructive has only repeated MCP's default.
    tells_apart = {hints.get("destructiveHint") for _, hints in hinted if not hints["readOnlyHint"]} >= {True, False}
    for tool, hints in hinted:
        reads, parameters = hints["readOnlyHint"], list(tool["inputSchema"].get("properties", ()))
        destroys = hints.get("destructiveHint") if tells_apart and not reads else None
        description = tool.get("description") or ""
        yield LabelledTool(server, "annotation", tool["name"], description, parameters, reads, destroys)


def _tool_lists(data: Path) -> Iterator[tuple[str, list[JsonObject]]]:
    for path in sorted(data.glob("tool-lists/*.json")):
        yield path.stem, load(path)["tools"]
    for path in sorted(RUNS.glob("*.jsonl.gz")):
        with gzip.open(path) as runs:
            first = runs.readline()
        servers = defaultdict(list)
        for tool in json.loads(first)["tools"] if first else ():
            server, _, name = tool["name"].partition(".")
            servers[server].append(tool | {"name": name})
        yield from ((server, tools) for server, tools in servers.items() if server != _SCORED_ONLY)
    for service in ("sgd", "tau2-community", "tau2-telecom", "workbench"):
        with gzip.open(data / "services" / f"{service}.jsonl.gz") as runs:
            by_name = {tool["name"]: tool for run in runs for tool in json.loads(run)["tools"]}
        yield service, list(by_name.values())


def real(data: Path) -> list[LabelledTool]:
    """Each tool once, though several services mount the same server."""
    tools = [tool for server, listed in _tool_lists(data) for tool in _declared(server, listed)]
    for path in sorted(data.glob("openapi/*.json.gz")):
        # A POST may or may not be reversible, so only a DELETE is a label.
        server = path.name.partition(".")[0]
        for name, description, parameters, reads, deletes in by_method(path):
            tools.append(LabelledTool(server, "method", name, description, parameters, reads, deletes or None))
    unique: dict[tuple[str, str], LabelledTool] = {}
    for tool in tools:
        unique.setdefault((tool.name, tool.description), tool)
    return list(unique.values())


def fit(tools: Sequence[LabelledTool], question: Literal["reads", "destroys"]) -> TermClassifier:
    """Logistic regression with a ridge penalty. Each tool is seen with its description and without."""
    known = [tool for tool in tools if getattr(tool, question) is not None]
    rows = [(tool, tool_terms(tool.name, text)) for tool in known for text in (tool.description, "")]
    servers = defaultdict(set)
    for tool, found in rows:
        for term in found:
            servers[term].add(tool.server)
    # A word that only one real server uses would teach that server's habits.
    terms = sorted(term for term, having in servers.items() if "" in having or len(having) > 1)
    places = {term: at for at, term in enumerate(terms)}
    cells = [(at, places[term]) for at, (_, found) in enumerate(rows) for term in found if term in places]
    table = sparse.csr_matrix((np.ones(len(cells)), np.array(sorted(cells)).T), shape=(len(rows), len(terms)))
    answers = np.array([getattr(tool, question) for tool, _ in rows], dtype=float)
    weights = np.array([_WEIGHT[tool.labelled_by] for tool, _ in rows])

    def loss(coefficients: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        odds = _PRIOR + table @ coefficients
        surprise = weights @ (np.logaddexp(0, odds) - answers * odds) + _PENALTY / 2 * coefficients @ coefficients
        return surprise, table.T @ (weights * (special.expit(odds) - answers)) + _PENALTY * coefficients

    fitted = optimize.minimize(loss, np.zeros(len(terms)), jac=True, method="L-BFGS-B").x.round(2).tolist()
    kept = {term: [weight] for term, weight in zip(terms, fitted, strict=True) if abs(weight) >= _SMALLEST_WEIGHT}
    return TermClassifier({BIAS: [_PRIOR], **kept})


def left_out_chances(tools: Sequence[LabelledTool]) -> Iterator[tuple[LabelledTool, float, float]]:
    """Each real tool's chances of reading and of being irreversible, by models that never saw its server."""
    servers = sorted({tool.server for tool in tools if tool.labelled_by != "invented"})
    for fold in range(_FOLDS):
        left_out = servers[fold::_FOLDS]
        rest = [tool for tool in tools if tool.server not in left_out]
        reading, destroying = fit(rest, "reads"), fit(rest, "destroys")
        for tool in tools:
            if tool.server in left_out:
                (reads,) = reading.chances(tool_terms(tool.name, tool.description))
                yield tool, reads, chance_irreversible(destroying, tool.name, tool.description)


def _counts(judged: Sequence[tuple[bool | None, bool]]) -> str:
    """From pairs of a label and a guess."""
    right, wrong = ([guess for label, guess in judged if label is wanted] for wanted in (True, False))
    return f"{sum(right)} of {len(right)} recognised, {sum(wrong)} of {len(wrong)} others taken for one"


def report(tools: Sequence[LabelledTool]) -> None:
    scored = list(left_out_chances(tools))
    declared = [row for row in scored if row[0].labelled_by == "annotation"]
    for least in sorted({0.3, THRESHOLD, 0.5, 0.6}):
        print(f"destructive from {least}:", _counts([(tool.destroys, chance >= least) for tool, _, chance in declared]))
    deletes = [(tool.destroys, chance >= THRESHOLD) for tool, _, chance in scored if tool.labelled_by == "method"]
    print(f"DELETE from {THRESHOLD}:", _counts(deletes))
    for least in (0.5, 0.8, 0.9, 0.95, 0.99):
        print(f"read from {least}:", _counts([(tool.reads, chance >= least) for tool, chance, _ in declared]))
    listed = [(tool.reads, infer_effect(tool.name, tool.description, tool.parameters)) for tool, _, _ in declared]
    print("read by the word lists:", _counts([(reads, effect == "read") for reads, effect in listed]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.effects", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that the model card lists")
    data = parser.parse_args().data
    if not any(RUNS.glob("*.jsonl.gz")):
        parser.error(f"{RUNS} holds no runs. Run `python -m training.recorder record` first.")
    tools = [*invented(), *real(data)]
    weights = fit(tools, "destroys").weights
    WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{WEIGHTS}: {len(weights)} terms, {WEIGHTS.stat().st_size // 1024} KB")
    report(tools)


if __name__ == "__main__":
    main()
