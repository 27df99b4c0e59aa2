"""What a rule sees of one call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice, product
from typing import Any, TypeAlias

from rsta.config.expressions import Doubles, EvaluationError, Expression
from rsta.config.schema import Config
from rsta.core.approvals import Approval, call_key
from rsta.core.inventory import Candidate, Doubt
from rsta.core.ledger import Ledger
from rsta.core.locks import cached_property
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.history import latest_result
from rsta.oversight.resources import changes
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.model import second_look
from rsta.oversight.second_look.requests import chance_of_asking
from rsta.oversight.second_look.writes import WriteCall
from rsta.oversight.totals import tally
from rsta.sources.signals.sources import AWAITED, NO_ROW, UNAVAILABLE
from rsta.sources.tables.cells import as_text

ToolNamed: TypeAlias = Callable[[str], Tool | None]
RowByKey: TypeAlias = Callable[[str, str], Json]
"""Of a signal: the row, or a word for why there is none."""

_MAX_COMBINATIONS = 1_000


def looked_up_as(signal: str, key: str) -> str:
    """The name under which a row that was looked up stands among a call's signals."""
    return f"{signal}[{key}]"


class RuleContext:
    """The part of the context that all calls of a decision share."""

    def __init__(self, config: Config, state: State, ledger: Ledger, tool: ToolNamed, row: RowByKey) -> None:
        self.config, self.state, self.ledger, self.tool, self.row = config, state, ledger, tool, row
        self.doubles = Doubles()
        self.waits: dict[str, int] = {}
        self._asked: dict[str, float] = {}
        self._filled: tuple[Tool, JsonObject, JsonObject] | None = None
        self.believed = ledger.witnessed or state
        """The calls that count for a rule."""
        self.conversation = Conversation(state, tool)
        self.doubt: Callable[[Candidate, Tool], Doubt | None] = partial(doubt_about, config, self.conversation)
        """Takes a second look at a call."""

    def with_defaults(self, tool: Tool, parameters: JsonObject) -> JsonObject:
        """Worked out once for a call that is judged for each of its items."""
        if self._filled is None or self._filled[0] is not tool or self._filled[1] is not parameters:
            self._filled = tool, parameters, tool.with_defaults(parameters)
        return self._filled[2]

    def asked(self, tool: Tool) -> float:
        """See `Candidate.asked`."""
        if tool.name not in self._asked:
            self._asked[tool.name] = asked_for(self.config, self.conversation, tool)
        return self._asked[tool.name]

    def later(self, seconds: float) -> "RuleContext":
        """If nothing happens until then."""
        state = replace(self.state, now=self.state.now + seconds)
        witnessed = self.ledger.witnessed and replace(self.believed, now=self.believed.now + seconds)
        then = RuleContext(self.config, state, replace(self.ledger, witnessed=witnessed), self.tool, self.row)
        then.doubt = self.doubt
        return then

    @cached_property
    def requests(self) -> dict[str, list[Approval]]:
        """By `call_key`."""
        found: dict[str, list[Approval]] = {}
        for approval in self.ledger.approvals:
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
        return {
            "principal": self.state.principal,
            "said": [utterance.text for _, utterance in self.state.said if utterance.text],
            "steps": steps,
            "now": datetime.fromtimestamp(state.now if self.config.clock is None else self.config.clock, UTC),
            "latest": partial(latest_result, state),
        }


@dataclass(frozen=True)
class CallContext:
    """One call, with the variables that rules are evaluated on."""

    act: Candidate
    tool: Tool
    rule_context: RuleContext
    looked_up: JsonObject = field(default_factory=dict)
    """The rows that expressions have asked for by key, for the log."""

    @cached_property
    def arguments(self) -> JsonObject:
        return self.rule_context.with_defaults(self.tool, self.act.parameters)

    @cached_property
    def variables(self) -> JsonObject:
        own = {"args": self.arguments, "item": self.act.item, "object": self.act.object, "lookup": self._lookup}
        return self.rule_context.variables | own | {"changes": partial(changes, self.tool, self.arguments)}

    @cached_property
    def doubt(self) -> Doubt | None:
        """What a second look has against the call, however little. None for an item, or a call that lacks a value."""
        if self.act.kind != "tool" or self.act.missing:
            return None
        return self.rule_context.doubt(self.act, self.tool)

    def _lookup(self, signal: str, key: Json) -> Json:
        """Null says that the source has no such row, so neither an outage nor a missing key may give it."""
        if type(key) not in (str, int, float):
            raise EvaluationError(f"the key for the signal {signal} is neither text nor a number")
        text = as_text(key) or ""
        name = looked_up_as(signal, text)
        if name not in self.looked_up:
            self.looked_up[name] = self.rule_context.row(signal, text)
        if (row := self.looked_up[name]) == UNAVAILABLE:
            raise EvaluationError(f"signal {signal}: {row}")
        return None if row == NO_ROW else row

    def evaluate(self, expression: Expression, **extra: Any) -> Iterator[Any]:
        """Once for each row when a signal is keyed by a list, since any of the rows may be the bad one.

        A row that cannot be evaluated raises only at the end, so that it cannot hide one that decides the matter.
        """
        rows = self._rows(expression)
        extra["totals"] = {name: self._total(name) for name in self.totals_read(expression)}
        if expression.reads("doubt"):
            extra["doubt"] = self.doubt.chance if self.doubt else 0.0
        combinations = product(*rows.values())
        failure = None
        for combination in islice(combinations, _MAX_COMBINATIONS):
            signals = dict(zip(rows, combination, strict=True))
            try:
                context = self.variables | extra | {"signals": _known(signals, expression)}
                yield expression.evaluate(context, self.rule_context.doubles)
            except EvaluationError as error:
                failure = failure or error
        if next(combinations, None) is not None:
            raise EvaluationError(f"the call's lists give more than {_MAX_COMBINATIONS} combinations of signal rows")
        if failure:
            raise failure

    def totals_read(self, expression: Expression) -> list[str]:
        whole = ("totals",) in expression.references
        return list(self.rule_context.config.totals) if whole else expression.uses("totals")

    def _total(self, name: str) -> float:
        """With this call in it."""
        rule_context, total = self.rule_context, self.rule_context.config.totals[name]
        own = tally(total, self.tool, self.act.parameters, rule_context.state.principal, rule_context.config.rules)
        return own.amount + rule_context.ledger.total(own.definition, own.key, rule_context.state.now - total.within)

    def _with_its_totals(self, expression: Expression) -> list[Expression]:
        totals = self.rule_context.config.totals
        return [expression, *(part for name in self.totals_read(expression) for part in totals[name].expressions)]

    def _rows(self, expression: Expression) -> dict[str, list[Json]]:
        signals = self.act.signals.items()
        return {name: rows if isinstance(rows, list) else [rows] for name, rows in signals if expression.may_read(name)}

    def unavailable(self, expression: Expression) -> list[str]:
        down = {name.partition("[")[0] for name, row in self.looked_up.items() if row == UNAVAILABLE}
        joined = [name for name, rows in self._rows(expression).items() if UNAVAILABLE in rows]
        return [*joined, *(name for name in expression.lookups if name in down)]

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


def doubt_about(config: Config, conversation: Conversation, act: Candidate, tool: Tool) -> Doubt | None:
    """What a second look has against a call."""
    # An item's id has a source even if the conversation lacks it: a slate may have offered it.
    vouched = act.parameters.keys() - act.unsourced if act.item else ()
    return second_look(config.second_look.model).doubt(WriteCall(tool, act.parameters), conversation, vouched)


def asked_for(config: Config, conversation: Conversation, tool: Tool) -> float:
    """See `Candidate.asked`."""
    return chance_of_asking(second_look(config.second_look.model).reader, conversation, WriteCall(tool, {}).action)


def _known(signals: JsonObject, expression: Expression) -> JsonObject:
    """The rows. A signal that is unknown must not pass for absent, or `has` would open a rule in an outage."""
    for name, row in signals.items():
        if row in (AWAITED, UNAVAILABLE) and expression.may_test(name):
            raise EvaluationError(f"signal {name}: {row}")
    return {name: row for name, row in signals.items() if isinstance(row, dict)}
