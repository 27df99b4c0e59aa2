"""What outcomes have shown of a service's writes: how likely each is to do harm, and which read reveals that.

A learned risk is served as an entry of `risks:`, so it acts as the same entry would if the operator declared it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product
from typing import Literal, TypeAlias

from rsta.config.rules import OnError, Risk
from rsta.core.inventory import FAILED_CHECK_HARM, Candidate
from rsta.core.ledger import HEALTH
from rsta.core.slates import Call
from rsta.core.state import State
from rsta.core.values import Json, JsonObject, same_value
from rsta.rankers.learned.conditions import ERROR, Condition, Fields, all_of, fields_of, result_fields

CheckState: TypeAlias = Literal["not run", "passed", "failed"]

LEARNED = "learned: "
"""Begins the name of a learned risk's hazard."""
_MOST_ROWS = 1_000


@dataclass(frozen=True)
class Band:
    """The calls whose signals meet all the conditions, and their chance of harm."""

    conditions: tuple[Condition, ...]
    probability: float


@dataclass(frozen=True)
class LearnedCheck:
    """A read that reveals the harm of a write."""

    tool: str
    guards: str
    arguments: dict[str, str]
    """For each parameter of the read, the path of the write's parameter that has its value."""
    stops: tuple[Condition, ...]
    """A result that meets any of these means stop. With none, running the read is what helps."""
    detects: float = 0.9
    false_alarms: float = 0.0
    parameters: JsonObject = field(default_factory=dict)
    """See `Check.parameters`."""
    on_error: OnError = "retry"

    @property
    def tells(self) -> bool:
        """Whether its result matters, and not only that it was run."""
        return bool(self.stops) or self.on_error != "retry"

    @property
    def feature(self) -> str:
        """The name under which the other models see how it came out."""
        return f"check of {self.guards}="

    def passes(self, result: Fields) -> bool | None:
        if ERROR in result:
            return None if self.on_error == "retry" else self.on_error == "pass"
        if self.on_error == "pass" and not self.stops:
            return False
        return all_of(None if (holds := stop.holds(result)) is None else not holds for stop in self.stops)

    def is_for(self, read: JsonObject, write: JsonObject) -> bool:
        """Whether a run of the read was about this call."""
        return all(
            read.get(theirs) is not None and is_among(read[theirs], value_at(write, own))
            for theirs, own in self.arguments.items()
        )

    def after(self, probability: float, state: CheckState) -> float:
        """The chance of harm once the check has come out so, by Bayes' rule."""
        if state == "not run":
            return probability
        found = (self.detects, self.false_alarms) if state == "failed" else (1 - self.detects, 1 - self.false_alarms)
        return probability * found[0] / max(probability * found[0] + (1 - probability) * found[1], 1e-12)


def value_at(parameters: Json, path: str) -> Json:
    """At a dotted path, which leads through lists as in a check's `with`. None if there is none."""
    name, _, rest = path.partition(".")
    value = parameters.get(name) if isinstance(parameters, dict) else None
    if rest and isinstance(value, list):
        return [value_at(element, rest) for element in value]
    return value_at(value, rest) if rest else value


def is_among(value: object, given: object) -> bool:
    """Whether a value is the given one, or an element of it."""
    return same_value(value, given) or (isinstance(given, list) and any(same_value(value, one) for one in given))


@dataclass(frozen=True)
class LearnedRisk:
    """The harm that one tool does."""

    tool: str
    bands: tuple[Band, ...]
    """The first that fits a call counts. The last has no condition."""
    background: float
    """The chance that the task goes wrong anyway."""
    check: LearnedCheck | None = None
    loss: float | None = None
    """None if the outcomes do not tell."""
    substitute: bool = False
    """See `Risk.substitute`."""
    writes: int = 0
    harmed: int = 0
    """How many calls it was learned from, and after how many of them the task went wrong."""

    def probability(self, signals: Fields) -> float:
        """Before any check. As for a declared risk, no data is no risk."""
        for band in self.bands:
            if (fits := all_of(condition.holds(signals) for condition in band.conditions)) is not False:
                return band.probability if fits else 0.0
        return 0.0

    def fears(self, chance: float) -> bool:
        """Whether this chance that the task goes wrong is clearly above the usual one."""
        return chance >= self.background + 0.1

    @property
    def signals(self) -> set[str]:
        """The fields that it reads, as SIGNAL.FIELD."""
        return {".".join(condition.path[:2]) for band in self.bands for condition in band.conditions}

    def entry(self) -> JsonObject:
        """As the operator would write it under `risks:`."""
        *banded, rest = self.bands
        tests = (" && ".join(condition.cel("signals") for condition in band.conditions) for band in banded)
        choices = "".join(f"{test} ? {band.probability} : " for test, band in zip(tests, banded, strict=True))
        entry: JsonObject = {"name": f"{self.tool}-harm", "object": self.tool}
        entry["probability"] = f"{choices}{rest.probability}" if banded else rest.probability
        if self.loss is not None:
            entry["loss"] = self.loss
        if check := self.check:
            entry["check"] = {"verify": check.tool, "with": {at: f"args.{own}" for at, own in check.arguments.items()}}
            if check.parameters:
                entry["check"]["parameters"] = check.parameters
            if check.stops or check.on_error == "pass":
                passes = " && ".join(stop.cel("result", negated=True) for stop in check.stops)
                entry["check"]["passes"] = passes or "false"
            if check.on_error != "retry":
                entry["on_error"] = check.on_error
            entry["detects"] = check.detects
            entry["substitute"] = self.substitute
        return entry

    @cached_property
    def as_risk(self) -> Risk:
        return Risk.model_validate(self.entry() | {"name": LEARNED + self.tool})

    def is_declared(self, declared: Sequence[Risk]) -> bool:
        """Whether the operator has a risk on this tool with the same check or signal, which then holds instead."""
        for risk in (risk for risk in declared if risk.covers(self.tool)):
            read = {".".join(path[1:]) for path in risk.probability.references if path[0] == "signals"}
            if read & self.signals or (risk.check and self.check and risk.check.verify == self.check.tool):
                return True
        return False


@dataclass(frozen=True)
class Assessment:
    """What was learned says this of one write."""

    probability: float
    """That it does harm, given its signals and any check that came before it. It may give a signal away."""
    check: Call | None
    """The read that reveals the harm, with the arguments that it takes from this write."""
    check_state: CheckState


@dataclass(frozen=True)
class Harm:
    """The risks that a service has learned, at most one for each tool."""

    risks: tuple[LearnedRisk, ...] = ()

    def of(self, tool: str | None) -> LearnedRisk | None:
        return next((risk for risk in self.risks if risk.tool == tool), None)

    def assess(self, write: Candidate, state: State) -> Assessment | None:
        """For a write with its signals, in the state before it. None if nothing was learned of its tool."""
        if (risk := self.of(write.tool or write.object)) is None:
            return None
        probability = max(map(risk.probability, signal_rows(write.signals)))
        if (check := risk.check) is None:
            return Assessment(probability, None, "not run")
        runs = (step for _, step in reversed(state.steps) if step.object == check.tool)
        run = next((one for one in runs if check.is_for(one.parameters, write.parameters)), None)
        found = check_state(None if run is None or run.result is None else check.passes(result_fields(run)))
        bound = {at: value_at(write.parameters, own) for at, own in check.arguments.items()}
        arguments = check.parameters | {at: value for at, value in bound.items() if value is not None}
        return Assessment(check.after(probability, found), Call(object=check.tool, parameters=arguments), found)


def check_state(passed: bool | None) -> CheckState:
    """A result that cannot be judged counts as none."""
    return "not run" if passed is None else "passed" if passed else "failed"


def latest_verdicts(checks: Sequence[LearnedCheck], calls: Sequence[tuple[str, Fields]]) -> dict[str, str]:
    """As features: for each guarded tool, how its check last came out since the tool was last called."""
    verdicts: dict[str, str] = {}
    for check in checks:
        tool, result = next((call for call in reversed(calls) if call[0] in (check.tool, check.guards)), ("", {}))
        if tool == check.tool:
            verdicts[check.feature] = check_state(check.passes(result))
    return verdicts


def signal_rows(signals: JsonObject) -> Iterator[Fields]:
    """The operator's signals of a call: once, or for each combination of rows where a key is a list."""
    joined = {name: rows for name, rows in signals.items() if name != HEALTH and "[" not in name}
    choices = (rows if isinstance(rows, list) and rows else [rows] for rows in joined.values())
    for rows in islice(product(*choices), _MOST_ROWS):
        yield fields_of({name: row for name, row in zip(joined, rows, strict=True) if isinstance(row, dict)})


def without_learned(steps: Sequence[Candidate]) -> list[Candidate]:
    """A logged inventory without the risks that the model of its time added. Positions stay as they are."""
    return list(map(_unlearned, steps))


def _unlearned(step: Candidate) -> Candidate:
    if any(name.startswith(LEARNED) for name in step.detects):
        return replace(step, ruled_out="Only another model offers it")
    own = tuple(hazard for hazard in step.hazards if not hazard.name.startswith(LEARNED))
    alarm = step.alarm if any(hazard.probability >= FAILED_CHECK_HARM for hazard in own) else None
    return step if len(own) == len(step.hazards) else replace(step, hazards=own, alarm=alarm)
