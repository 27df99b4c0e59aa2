"""Says in plain words what training found of harm and of oversight, or why the outcomes could teach it nothing."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ruamel.yaml import YAML

from rsta.config.schema import Config
from rsta.core.utility import Costs
from rsta.core.values import JsonObject
from rsta.learning.train.constants import Rate
from rsta.learning.train.episodes import LEAST_TASKS, Episode
from rsta.learning.train.harm_splits import HarmSplits
from rsta.rankers.learned.constants import Constants
from rsta.rankers.learned.guarded import Routine
from rsta.rankers.learned.harm import LearnedCheck, LearnedRisk

_LEAST_UNUSUAL = 5
_STEPS = {
    "verify": "A check",
    "sandbox": "A dry run",
    "ask": "A question",
    "escalate": "An approval",
    "defer": "A wait",
}
_HOLDS = {
    "approval": "requests for approval",
    "confirm": "requests for confirmation",
    "verify": "checks that a rule required",
    "sandbox": "dry runs that a rule required",
}


def findings(harm: HarmSplits, routines: Mapping[str, Routine]) -> JsonObject:
    """For the report: each risk in words, and as an entry of `risks:`."""
    found = []
    for risk in harm.risks:
        sentences, declared = list(_sentences(risk, routines.get(risk.tool))), harm.is_declared(risk)
        if declared:
            sentences.append("You have declared such a risk, and yours holds.")
        found.append({"tool": risk.tool, "says": " ".join(sentences), "entry": risk.entry(), "declared": declared})
    return {"harm": found}


def measured(constants: Constants, rates: Sequence[Rate], config: Config) -> JsonObject:
    """For the report: the constants that the log has measured, and a sentence for each."""
    says = []
    for name, cost in constants.costs.items():
        given = getattr(config.costs, name)
        instead = f"in place of {given:g}" if given == getattr(Costs(), name) else f"but your {given:g} holds"
        says.append(f"{_STEPS[name]} costs {cost:g} of a completed task, {instead}.")
    for rate in rates:
        says.append(
            f"`{rate.tool}` went ahead after {rate.freed:,} of {rate.held:,} {_HOLDS[rate.need]}, so that chance is "
            f"{rate.chance:.0%}, in place of {rate.assumed:.0%}."
        )
    return {"costs": constants.costs, "unblocks": constants.unblocks, "measured": says}


def _sentences(risk: LearnedRisk, routine: Routine | None) -> Iterator[str]:
    *banded, rest = risk.bands
    chances = [
        f"{_percent(band.probability)} of the time when {' and '.join(one.words() for one in band.conditions)}"
        for band in banded
    ]
    usual = f"otherwise {_percent(rest.probability)}" if banded else f"{_percent(rest.probability)} of the time"
    yield f"`{risk.tool}` does harm {'; '.join([*chances, usual])}."
    if (check := risk.check) and check.tells:
        yield f"`{check.tool}` reveals {check.detects:.0%} of it: {_when_to_stop(check)}."
    elif check:
        yield f"It is {check.detects:.0%} rarer after `{check.tool}`, whatever that returns."
    else:
        yield "No read in the log reveals it."
    if routine and routine.after_alarm:
        yield f"After such a stop, `{routine.after_alarm}` mostly follows."
    if risk.loss:
        yield f"A harm loses {risk.loss:g} times what a task is worth."
    yield f"That is from {risk.writes:,} calls, of which {risk.harmed:,} ended badly."


def _when_to_stop(check: LearnedCheck) -> str:
    stops = [stop.words("the result") for stop in check.stops]
    if check.on_error == "pass":
        return f"go on if it gives an error, and stop if {', or if '.join(stops) or 'it does not'}"
    return "stop if " + ", or if ".join([*stops, "it gives an error"] if check.on_error == "fail" else stops)


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"


def as_yaml(report: JsonObject) -> str:
    """The part of rsta.yaml that declares what a report found."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4_096
    yaml.indent(mapping=2, sequence=4, offset=2)
    sections = {"risks": [finding["entry"] for finding in report["harm"]], "costs": report["costs"]}
    yaml.dump({key: section for key, section in sections.items() if section}, text)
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
