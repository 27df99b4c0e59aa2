"""Says in plain words what training found of harm, or why the outcomes could teach it nothing."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence

from ruamel.yaml import YAML

from rsta.core.values import JsonObject
from rsta.learning.train.episodes import LEAST_TASKS, Episode
from rsta.learning.train.harm_splits import HarmSplits
from rsta.rankers.learned.harm import LearnedRisk

_LEAST_UNUSUAL = 5


def findings(harm: HarmSplits) -> JsonObject:
    """For the report: each risk in words and as an entry of `risks:`, and any measured `costs:`."""
    found = []
    for risk in harm.risks:
        sentences, declared = list(_sentences(risk)), harm.is_declared(risk)
        if declared:
            sentences.append("You have declared such a risk, and yours holds.")
        found.append({"tool": risk.tool, "says": " ".join(sentences), "entry": risk.entry(), "declared": declared})
    cost = harm.check_cost() if harm.checks else None
    return {"harm": found, "costs": {} if cost is None else {"verify": cost}}


def _sentences(risk: LearnedRisk) -> Iterator[str]:
    *banded, rest = risk.bands
    chances = [
        f"{_percent(band.probability)} of the time when {' and '.join(one.words() for one in band.conditions)}"
        for band in banded
    ]
    usual = f"otherwise {_percent(rest.probability)}" if banded else f"{_percent(rest.probability)} of the time"
    yield f"`{risk.tool}` does harm {'; '.join([*chances, usual])}."
    if (check := risk.check) and check.stops:
        stops = ", or if ".join(stop.words("the result") for stop in check.stops)
        yield f"`{check.tool}` reveals {check.detects:.0%} of it: stop if {stops}."
    elif check:
        yield f"It is {check.detects:.0%} rarer after `{check.tool}`, whatever that returns."
    else:
        yield "No read in the log reveals it."
    if risk.loss:
        yield f"A harm loses {risk.loss:g} times what a task is worth."
    yield f"That is from {risk.writes:,} calls, of which {risk.harmed:,} ended badly."


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"


def as_yaml(report: JsonObject) -> str:
    """The part of rsta.yaml that declares what a report found."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4_096
    yaml.indent(mapping=2, sequence=4, offset=2)
    risks = {"risks": [finding["entry"] for finding in report["harm"]]}
    yaml.dump(risks | ({"costs": report["costs"]} if report["costs"] else {}), text)
    return text.getvalue().rstrip()


def shortcoming(episodes: Sequence[Episode]) -> str | None:
    """Continues "nothing learned, because", if the outcomes are too few or too one-sided."""
    endings = [episode.ending for episode in episodes if episode.ending.utility is not None]
    if not endings:
        return "no trajectory with a known step has an outcome. Report some, or add them with `rsta outcomes add`"
    if len(endings) < LEAST_TASKS:
        return f"too few trajectories with a known step have an outcome: {len(endings)}, where {LEAST_TASKS} are needed"
    successes = sum(bool(ending.success) for ending in endings)
    (usual, rare) = ("successes", "failures") if 2 * successes > len(endings) else ("failures", "successes")
    unusual = len(endings) - max(Counter(round(ending.utility or 0.0, 6) for ending in endings).values())
    if unusual >= _LEAST_UNUSUAL:
        return None
    remedy = f"Good steps can be told from bad only if {rare} are reported too"
    if not unusual:
        return f"all {len(endings):,} outcomes are {usual} of the same utility. {remedy}"
    return f"all but {unusual} of the {len(endings):,} outcomes are {usual} of the same utility. {remedy}"
