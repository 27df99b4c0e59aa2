"""What a rule sees of one call."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice, product
from typing import Any

from rsta.config.expressions import EvaluationError, Expression
from rsta.core.inventory import Candidate
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import JsonObject

_MAX_COMBINATIONS = 1_000


class Situation:
    """The part of the context that all calls of a decision share."""

    def __init__(self, state: State) -> None:
        self.state = state

    @cached_property
    def variables(self) -> JsonObject:
        state = self.state
        steps = [
            {
                "object": step.object,
                "parameters": step.parameters,
                "result": step.content,
                "failed": step.failed,
                "at": datetime.fromtimestamp(state.times[at], UTC),
            }
            for at, step in state.steps
        ]
        return {"principal": state.principal, "steps": steps, "now": datetime.fromtimestamp(state.now, UTC)}


@dataclass(frozen=True)
class CallContext:
    act: Candidate
    tool: Tool
    situation: Situation

    @cached_property
    def arguments(self) -> JsonObject:
        return self.tool.with_defaults(self.act.parameters)

    def evaluate(self, expression: Expression, **extra: Any) -> list[Any]:
        """Once for each row when a signal is keyed by a list, since any of the rows may be the bad one."""
        variables = self.situation.variables | extra
        variables |= {
            "args": self.arguments,
            "item": self.tool.definition if self.tool.kind == "item" else {},
            "object": self.act.object,
        }
        signals = self.act.signals
        several = {name: rows for name, rows in signals.items() if isinstance(rows, list)}
        combinations = list(islice(product(*several.values()), _MAX_COMBINATIONS + 1))
        if len(combinations) > _MAX_COMBINATIONS:
            raise EvaluationError(f"the call's lists give more than {_MAX_COMBINATIONS} combinations of signal rows")
        return [
            expression.evaluate(variables | {"signals": signals | dict(zip(several, rows, strict=True))})
            for rows in combinations
        ]

    def awaited(self, expression: Expression) -> bool:
        """Whether filling the call's missing parameters could make the expression computable."""
        lacks_signal = any(name not in self.act.signals for name in expression.uses("signals"))
        return bool(self.act.missing) and (lacks_signal or any(n in self.act.missing for n in expression.uses("args")))

    def public_cause(self, expression: Expression) -> str:
        """Why it could not be evaluated, worked out without the error's text, which may quote a signal."""
        for variable, known in (("args", self.arguments), ("principal", self.situation.state.principal)):
            if absent := [name for name in expression.uses(variable) if name not in known]:
                return f"it needs {variable}.{absent[0]}"
        if any(name not in self.act.signals for name in expression.uses("signals")):
            return "the service has no data on this call"
        return "a value is absent or of an unexpected type"
