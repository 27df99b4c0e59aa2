"""Builds the check for a call, and finds out whether it has been run."""

from dataclasses import dataclass, replace
from typing import Literal

from rsta.config.expressions import EvaluationError
from rsta.config.rules import Check, OnError
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding
from rsta.core.slates import Evidence, Missing
from rsta.core.state import Step
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value
from rsta.oversight.bindings import Binding, bind, is_run_of, records_named
from rsta.oversight.context import CallContext


@dataclass(frozen=True, slots=True)
class CheckStatus:
    """Whether a call's check has been run, and how it came out."""

    status: Literal["due", "passed", "failed"]
    binding: Binding
    arguments: JsonObject
    """Of the run that decided, or that is due."""
    note: str = ""
    """For the operator: why `passes` could not be evaluated."""
    erred: bool = False
    """Its latest run gave an error."""


def verdict(check: Check, call: CallContext, checker: Tool, on_error: OnError = "retry") -> CheckStatus:
    """One run that failed fails the call; else the first that is due is due."""
    binding = bind(check, call, checker)
    if binding.lacks:
        return CheckStatus("due", binding, {})
    found = [_latest(arguments, binding, check, call, checker) for arguments in binding.runs]
    if on_error != "retry":
        status: Literal["failed", "passed"] = "failed" if on_error == "fail" else "passed"
        found = [replace(one, status=status) if one.erred else one for one in found]
    worst = min(found, key=lambda one: ("failed", "due", "passed").index(one.status))
    return replace(worst, arguments=check.parameters | worst.arguments) if check.parameters else worst


def _latest(arguments: JsonObject, binding: Binding, check: Check, call: CallContext, checker: Tool) -> CheckStatus:
    state = call.rule_context.believed
    since: list[Step] = []
    for at, step in reversed(state.steps):
        if not is_run_of(step, arguments, binding, call, checker):
            since.append(step)
            continue
        expired = check.within is not None and abs(state.now - state.times[at]) > check.within
        if step.failed:
            return CheckStatus("due", binding, arguments, erred=True)
        if step.result is None or expired or any(_changes(one, step, call) for one in since):
            break
        try:
            passed = check.passes is None or all(call.evaluate(check.passes, result=step.content))
        except EvaluationError as error:
            if not all(same_value(step.parameters.get(name), value) for name, value in check.parameters.items()):
                break
            note = f"`passes` could not be evaluated on the result of {checker.name}: {error}"
            return CheckStatus("due", binding, arguments, note)
        return CheckStatus("passed" if passed else "failed", binding, arguments)
    return CheckStatus("due", binding, arguments)


def _changes(step: Step, check: Step, call: CallContext) -> bool:
    """Whether a later call may have changed the record that the check looked at."""
    tool = call.rule_context.tool(step.object)
    # A result that only reads like an error may be that of a write which went through.
    failed = step.is_error if call.rule_context.ledger.enforcing else step.failed
    if tool is None or tool.effect == "read" or failed:
        return False
    if any(rule.takes_for_dry_run(tool, step.parameters) for rule in call.rule_context.config.rules):
        return False
    return not records_named(check.parameters, only_ids=True).isdisjoint(records_named(step.parameters))


def check_call(call: CallContext, checker: Grounding, due: CheckStatus) -> Candidate:
    """The check as an act: the guarded call's own arguments, and the rest as grounded."""
    tool, grounded, paired = checker.tool, checker.calls[0], due.binding.pairs
    own = call.act.parameters.values()
    parameters = {
        name: value
        for name, value in grounded.parameters.items()
        if name not in paired and (name not in due.binding.loose or any(same_value(value, ours) for ours in own))
    } | due.arguments
    problems = tool.problems(parameters)
    parameters = {
        p.name: parameters[p.name] for p in tool.parameters if p.name in parameters and p.name not in problems
    }
    guarded = Evidence(source="call", label=f"as for {call.act.object}")
    return Candidate(
        "act",
        tool.name,
        parameters,
        effect=tool.effect,
        reasons=(f"Checks {call.act.object}",),
        missing={
            p.name: grounded.missing.get(p.name, Missing(type=p.type))
            for p in tool.parameters
            if p.required and p.name not in parameters
        },
        evidence={
            name: call.act.evidence.get(paired.get(name, ""), guarded)
            if name in due.arguments
            else grounded.evidence[name]
            for name in parameters
        },
    )
