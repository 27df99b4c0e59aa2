"""Puts an operator's example cases to the rules, as the gateway would."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rsta.config.cases import RuleCase
from rsta.core.authority import Caller
from rsta.core.errors import did_you_mean
from rsta.core.ledger import HEALTH, Health, Ledger, TotalIncrement
from rsta.core.state import State, Step, Utterance
from rsta.core.values import Json, JsonObject
from rsta.gateway.arguments import as_meant, faults, paths_read
from rsta.gateway.rulings import CallUnderReview, Ruling
from rsta.learning.diagnose.rule_bench import Bench
from rsta.oversight.context import looked_up_as
from rsta.oversight.totals import tallies
from rsta.sources.signals.sources import NO_ROW


class Totals:
    """Running totals in memory."""

    def __init__(self) -> None:
        self._added: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)

    def add(self, amounts: list[TotalIncrement], at: float) -> None:
        """In the order of time."""
        for tally in amounts:
            self._added[tally.definition, tally.key].append((at, tally.amount))

    def total(self, definition: str, key: str, since: float) -> float:
        added = self._added[definition, key]
        return sum(amount for _, amount in added[bisect_right(added, since, key=lambda entry: entry[0]) :])


def said_of(ruling: Ruling) -> JsonObject:
    """What a ruling says, as JSON."""
    reasons = [ruling.refusal] if ruling.refusal else [unmet.reason for unmet in ruling.unmet]
    return {"verdict": ruling.verdict, "rules": ruling.rules, "reasons": reasons, "notes": ruling.notes}


def run_case(bench: Bench, line: int, example: RuleCase) -> JsonObject:
    """Puts one example to the rules, and reports whether they said what it expects."""
    ruling, flaws = _ruling(bench, example)
    waits = max((unmet.wait_seconds or 0 for unmet in ruling.unmet), default=0)
    if ruling.verdict != example.expect:
        flaws.append(f"Expected {example.expect}, but it is {ruling.verdict}.")
    elif example.rules is not None and set(example.rules) != set(ruling.rules):
        flaws.append(f"Expected {_rules(example.rules)}, but got {_rules(ruling.rules)}.")
    elif example.wait is not None and waits != round(example.wait):
        flaws.append(f"Expected a wait of {example.wait:,.0f} seconds, but it is {waits:,}.")
    return {"name": example.name, "line": line, "passed": not flaws, "problems": flaws} | said_of(ruling)


def _rules(names: list[str]) -> str:
    return f"the {'rule' if len(names) == 1 else 'rules'} {', '.join(names)}" if names else "no rule"


def _ruling(bench: Bench, example: RuleCase) -> tuple[Ruling, list[str]]:
    """Also what keeps the case from reaching the rules as written."""
    config, call = bench.config, example.call
    now = next(moment for moment in (example.time, config.clock, time.time()) if moment is not None)
    others = [(one.object, one.parameters) for one in (*example.steps, *example.earlier)]
    action_space, tool = bench.action_space(call.object, call.parameters, others)
    arguments = as_meant(tool, call.parameters)
    flaws = [
        f"The gateway would turn the call away: {fault}"
        for fault in faults(tool, arguments, paths_read(config, tool.name))
    ]
    flaws += dict.fromkeys(_misspellings(bench, example, [(call.object, call.parameters), *others]))
    caller = Caller(principal=config.principal)
    principal = caller.narrowed(example.principal)

    totals = Totals()
    counted = [(step, principal) for step in example.steps if not step.failed]
    made = [*counted, *((one, principal if one.principal is None else one.principal) for one in example.earlier)]
    for one, who in sorted(made, key=lambda pair: -pair[0].age):
        if used := action_space.tool(one.object):
            totals.add(tallies(config.totals.values(), used, one.parameters, who, config.rules), now - one.age)

    steps = tuple(Step(step.object, step.parameters, step.result, step.failed) for step in example.steps)
    witnessed = State(steps, tuple(now - step.age for step in example.steps), now=now)
    said = tuple(Utterance("principal", text) for text in example.said)
    pipeline = replace(bench.pipeline, config=config.model_copy(update={"clock": None}))
    case = CallUnderReview(
        pipeline, action_space, tool, arguments, principal, caller.principal, {}, _signals(bench, example)
    )
    return case.rule(State(said, (now,) * len(said), principal, now=now), Ledger(witnessed, total=totals.total)), flaws


def _misspellings(bench: Bench, example: RuleCase, calls: list[tuple[str, JsonObject]]) -> Iterator[str]:
    """No rule matches a name that is mistyped, so a case that expects `clear` would pass for the wrong reason."""
    for name, parameters in calls:
        tool = bench.definition(name)
        if tool is None and (known := bench.all_names()):
            yield f"There is no tool {name}.{did_you_mean(name, known)}"
        declared = [parameter.name for parameter in tool.parameters] if tool else []
        for unknown in (key for key in parameters if declared and key not in declared):
            yield from (
                [f"{name} has no parameter {unknown}.{guess}"] if (guess := did_you_mean(unknown, declared)) else []
            )
    for name, rows in example.signals.items():
        columns = bench.pipeline.signals.columns(name)
        for row in (row for row in (rows if isinstance(rows, list) else [rows]) if columns and isinstance(row, dict)):
            yield from (
                f"The signal {name} has no field {key}.{did_you_mean(key, columns)}"
                for key in row
                if key not in columns
            )


def _signals(bench: Bench, example: RuleCase) -> JsonObject:
    """As a source would give them: with its defaults."""

    def filled(name: str, row: Json) -> Json:
        signal = bench.config.signals.get(name)
        default = signal.default if signal else Health().as_signal() if name == HEALTH else None
        if isinstance(row, list):
            return [filled(name, one) for one in row]
        return (default or NO_ROW) if row is None else (default or {}) | row if isinstance(row, dict) else row

    looked_up = {
        looked_up_as(name, key): filled(name, row)
        for name, rows in example.lookups.items()
        for key, row in rows.items()
    }
    return {name: filled(name, row) for name, row in example.signals.items()} | looked_up
