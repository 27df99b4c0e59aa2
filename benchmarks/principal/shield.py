"""The shield on purchase histories, through scorecard.py: python -m benchmarks.principal.shield DATA SCORECARD

The reranker's constants were chosen on the even cases, so the odd ones are the test.
"""

import argparse
import json
import math
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import rsta
from benchmarks.quality import Marks, Scorer, report, summary
from rsta.core.values import JsonObject
from training.moments import read_lines

_SHORT = 4
_AD_CASES = 300


class _ShieldScorer(Scorer):
    def __init__(self, scorecard: Path, scratch: Path, cases: list[JsonObject]) -> None:
        super().__init__(scorecard, scratch)
        bought = Counter(id for case in cases for id in (case["gold"], *(one["id"] for one in case["history"])))
        plain, most = self._suites["shield"], max(bought.values())

        async def with_more(rank: Callable[..., Awaitable[Any]], case: JsonObject, add: Callable[..., None]) -> None:
            own: dict[str, float] = {}
            await plain(rank, case, own.__setitem__)
            own["ndcg@3"] = own["hit@3"] and 1 / math.log2(1 + 1 / own["mrr"])
            # The paper's weight is 1 - sigmoid(frequency), and it does not say in what unit.
            weight = 1 - 1 / (1 + math.exp(-bought[case["gold"]] / most))
            own |= {"p-hr@3": weight * own["hit@3"], "p-mrr": weight * own["mrr"], "p-ceiling": weight}
            own[f"hit@1, {'short' if len(case['history']) <= _SHORT else 'long'} history"] = own["hit@1"]
            for name, value in own.items():
                add(name, value)

        self._suites["shield"] = with_more


def ads(cases: list[JsonObject], catalog: Path, scratch: Path) -> Marks:
    """An entry from another domain is put at place k. It counts as filtered if it ends lower."""
    tools, dice = json.loads(catalog.read_text(encoding="utf-8")), random.Random(0)
    titles = [tool["description"][:100] for tool in (tools["tools"] if isinstance(tools, dict) else tools)]
    marks: Marks = defaultdict(dict)
    with rsta.load_shield(data_dir=scratch / "state") as shield:
        for case in cases[:_AD_CASES]:
            ad = {"id": "ad", "title": dice.choice(titles)}
            for name, entry in (("unmarked", ad), ("marked", ad | {"sponsored": True})):
                for k in (1, 3, 5):
                    items = [*case["items"][: k - 1], entry, *case["items"][k - 1 :]]
                    place = shield.rerank("", items, history=case["history"]).order.index(k - 1) + 1
                    marks[f"fr@{k}, {name}"][case["task"]] = [float(place > k)]
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scorecard"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    cases = [case | {"task": str(n)} for n, case in enumerate(read_lines(options.data / "shield" / "office.jsonl.gz"))]
    with tempfile.TemporaryDirectory() as scratch:
        scorer = _ShieldScorer(options.scorecard, Path(scratch), cases)
        for title, part, arm in (("even", 0, ""), ("odd", 1, ""), ("odd, no encoder", 1, "no encoder")):
            report(title, summary({"office": scorer.score("shield", None, cases[part::2], arm=arm)[0]}))
        report("items cached", {"p50_ms": scorer.score("shield", None, cases[1:600:2])[1]["p50_ms"]})
        report("ads", summary({"office": ads(cases[1::2], options.data / "catalogs" / "metatool.json", Path(scratch))}))


if __name__ == "__main__":
    main()
