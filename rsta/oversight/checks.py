"""Ties a check to the call that it guards, and finds out whether it has been run."""

from dataclasses import dataclass
from typing import Literal

from rsta.config.expressions import EvaluationError
from rsta.config.rules import Check
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding
from rsta.core.slates import Evidence, Missing
from rsta.core.state import Step
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value
from rsta.oversight.context import CallContext
from rsta.text.words import name_terms

_ID_TERMS = frozenset(name_terms("id sku uuid"))
_DRY_RUN = {name_terms(name) for name in ("dry_run", "dryrun", "preview", "simulate", "validate_only", "check_only")}


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Literal["due", "passed", "failed"]
    note: str = ""


def _pairs(call: CallContext, checker: Tool) -> dict[str, str]:
    """The check's parameters that must equal the guarded call's, each with its name there."""
    names = {name_terms(name): name for name in (*(p.name for p in call.tool.parameters), *call.arguments)}
    shared = {p.name: names[name_terms(p.name)] for p in checker.parameters if name_terms(p.name) in names}
    if shared:
        return shared
    ours = [name for words, name in names.items() if _ID_TERMS.intersection(words)]
    required = [p.name for p in checker.parameters if p.required]
    theirs = [name for name in required if _ID_TERMS.intersection(name_terms(name))] or required
    # `id` beside `order_id` is the same thing; `user_id` beside `order_id` is not.
    if len(ours) == len(theirs) == 1 and any(_ID_TERMS.issuperset(name_terms(name)) for name in (*ours, *theirs)):
        return {theirs[0]: ours[0]}
    return {}


def _bound(call: CallContext, checker: Tool) -> JsonObject:
    bound = {name: call.arguments[own] for name, own in _pairs(call, checker).items() if own in call.arguments}
    if call.tool.kind == "item" and not bound:
        required = [p.name for p in checker.parameters if p.required]
        return dict.fromkeys(
            [n for n in required if _ID_TERMS.intersection(name_terms(n))][:1] or required[:1], call.tool.name
        )
    return bound


def awaits_values(call: CallContext, checker: Tool) -> bool:
    return any(own in call.act.missing for own in _pairs(call, checker).values())


def check_call(call: CallContext, checker: Grounding) -> Candidate:
    """The check as an act: the guarded call's own arguments, and the rest as grounded."""
    tool, grounded, bound = checker.tool, checker.calls[0], _bound(call, checker.tool)
    paired = _pairs(call, tool)
    parameters = {name: value for name, value in grounded.parameters.items() if name not in paired} | bound
    problems = tool.problems(parameters)
    parameters = {
        p.name: parameters[p.name] for p in tool.parameters if p.name in parameters and p.name not in problems
    }
    guarded = Evidence(source="call", label=f"as in {call.act.object}")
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
            name: call.act.evidence.get(paired.get(name, ""), guarded) if name in bound else grounded.evidence[name]
            for name in parameters
        },
    )


def verdict(check: Check, call: CallContext, checker: Tool) -> Verdict:
    """The latest run of the check on this call's own arguments decides."""
    state = call.situation.state
    for at, step in reversed(state.steps):
        if step.object != checker.name or not _is_about(step, call, checker):
            continue
        if (
            step.failed
            or step.result is None
            or (check.within is not None and state.now - state.times[at] > check.within)
        ):
            break
        try:
            passed = check.passes is None or all(call.evaluate(check.passes, result=step.content))
        except EvaluationError as error:
            return Verdict("due", f"`passes` could not be evaluated on the result of {checker.name}: {error}")
        return Verdict("passed" if passed else "failed")
    return Verdict("due")


def _is_about(step: Step, call: CallContext, checker: Tool) -> bool:
    given = checker.with_defaults(step.parameters)
    if awaits_values(call, checker):
        return False
    if bound := _bound(call, checker):
        return all(name in given and same_value(given[name], value) for name, value in bound.items())
    if not any(parameter.required for parameter in checker.parameters):
        return True
    return any(same_value(theirs, ours) for theirs in step.parameters.values() for ours in call.act.parameters.values())


def dry_run_flag(tool: Tool) -> str | None:
    return next((p.name for p in tool.parameters if p.type == "boolean" and name_terms(p.name) in _DRY_RUN), None)


def was_rehearsed(call: CallContext) -> bool:
    """Whether this call is a dry run, or has had one that did not fail."""
    flag = dry_run_flag(call.tool)
    if flag is None:
        return False
    rehearsal = call.arguments | {flag: True}
    return call.arguments.get(flag) is True or any(
        step.object == call.tool.name
        and not step.failed
        and same_value(call.tool.with_defaults(step.parameters), rehearsal)
        for _, step in call.situation.state.steps
    )
