"""What a rule sees of one call."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice, product
from typing import Any

from rsta.config.expressions import EvaluationError, Expression
from rsta.config.schema import Config
from rsta.core.approvals import Approval, call_key
from rsta.core.inventory import Candidate
from rsta.core.standing import Standing
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.totals import tally
from rsta.signals.sources import AWAITED, UNAVAILABLE

_MAX_COMBINATIONS = 1_000


class Situation:
    """The part of the context that all calls of a decision share."""

    def __init__(self, config: Config, state: State, standing: Standing) -> None:
        self.config, self.state, self.standing = config, state, standing
        self.believed = standing.witnessed or state
        """The calls that count for a rule."""

    @cached_property
    def requests(self) -> dict[str, list[Approval]]:
        """By `call_key`."""
        found: dict[str, list[Approval]] = {}
        for approval in self.standing.approvals:
            found.setdefault(call_key(approval.object, approval.parameters), []).append(approval)
        return found

    @cached_property
    def variables(self) -> JsonObject:
        state = self.believed
        steps = [
            {
                "object": step.object,
                "parameters": step.parameters,
                "result": step.content,
                "failed": step.failed,
                # CEL takes a datetime only as a declared variable, and fails on the whole list otherwise.
                "at": datetime.fromtimestamp(state.times[at], UTC).isoformat(),
                "age": state.now - state.times[at],
            }
            for at, step in state.steps
        ]
        return {"principal": self.state.principal, "steps": steps, "now": datetime.fromtimestamp(state.now, UTC)}


@dataclass(frozen=True)
class CallContext:
    act: Candidate
    tool: Tool
    situation: Situation

    @cached_property
    def arguments(self) -> JsonObject:
        return self.tool.with_defaults(self.act.parameters)

    @cached_property
    def variables(self) -> JsonObject:
        return self.situation.variables | {"args": self.arguments, "item": self.act.item, "object": self.act.object}

    def evaluate(self, expression: Expression, **extra: Any) -> Iterator[Any]:
        """Once for each row when a signal is keyed by a list, since any of the rows may be the bad one.

        A row that cannot be evaluated raises only at the end, so that it cannot hide one that decides the matter.
        """
        rows = self._rows(expression)
        extra["totals"] = {name: self._total(name) for name in self._totals_read(expression)}
        combinations = product(*rows.values())
        failure = None
        for combination in islice(combinations, _MAX_COMBINATIONS):
            signals = dict(zip(rows, combination, strict=True))
            try:
                yield expression.evaluate(self.variables | extra | {"signals": _known(signals, expression)})
            except EvaluationError as error:
                failure = failure or error
        if next(combinations, None) is not None:
            raise EvaluationError(f"the call's lists give more than {_MAX_COMBINATIONS} combinations of signal rows")
        if failure:
            raise failure

    def _totals_read(self, expression: Expression) -> list[str]:
        whole = ("totals",) in expression.references
        return list(self.situation.config.totals) if whole else expression.uses("totals")

    def _total(self, name: str) -> float:
        """With this call in it."""
        situation, total = self.situation, self.situation.config.totals[name]
        own = tally(total, self.tool, self.act.parameters, situation.state.principal)
        return own.amount + situation.standing.total(own.definition, own.key, situation.state.now - total.within)

    def _with_its_totals(self, expression: Expression) -> list[Expression]:
        totals = self.situation.config.totals
        return [expression, *(part for name in self._totals_read(expression) for part in totals[name].expressions)]

    def _rows(self, expression: Expression) -> dict[str, list[Json]]:
        signals = self.act.signals.items()
        return {name: rows if isinstance(rows, list) else [rows] for name, rows in signals if expression.may_read(name)}

    def unavailable(self, expression: Expression) -> list[str]:
        return [name for name, rows in self._rows(expression).items() if UNAVAILABLE in rows]

    def awaited(self, expression: Expression) -> bool:
        """Whether filling the call's missing parameters could make the expression computable."""
        lacks_key = any(AWAITED in rows for rows in self._rows(expression).values())
        needed = (name for part in self._with_its_totals(expression) for name in part.uses("args"))
        return lacks_key or any(name in self.act.missing for name in needed)

    def public_cause(self, expression: Expression) -> str:
        """Why it could not be evaluated, worked out without the error's text, which may quote a signal."""
        for part, variable in product(self._with_its_totals(expression), ("args", "item", "principal")):
            for name in part.uses(variable):
                if name not in self.variables[variable] and (variable, name) not in part.optional:
                    return f"it needs {variable}.{name}"
        if names := self.unavailable(expression):
            return f"the signal {names[0]} is unavailable for this call"
        rows = self._rows(expression)
        if any(not isinstance(row, dict) for name in expression.uses("signals") for row in rows.get(name, [None])):
            return "the service has no data on this call"
        return "a value is absent or of an unexpected type"


def _known(signals: JsonObject, expression: Expression) -> JsonObject:
    """The rows. A signal that is unknown must not pass for absent, or `has` would open a rule in an outage."""
    for name, row in signals.items():
        if row in (AWAITED, UNAVAILABLE) and expression.may_test(name):
            raise EvaluationError(f"signal {name}: {row}")
    return {name: row for name, row in signals.items() if isinstance(row, dict)}
