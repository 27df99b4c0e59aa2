"""The harmless form of a call, and whether it has been tried."""

from collections.abc import Sequence

from rsta.config.rules import Rule
from rsta.core.state import Step
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value
from rsta.oversight.context import CallContext


def dry_run_of(rule: Rule, call: CallContext) -> tuple[Tool, JsonObject] | None:
    """The tool and its arguments. None if there is no such form."""
    form = rule.dry_run
    if form is None or form.tool in (None, call.tool.name):
        own = rule.dry_run_parameters(call.tool)
        return (call.tool, call.act.parameters | own) if own else None
    tool = call.rule_context.tool(form.tool or "")
    taken = {parameter.name for parameter in tool.parameters} if tool else set()
    # A tool that ignores the parameter would run for real.
    if tool is None or not taken >= form.parameters.keys():
        return None
    shared = {name: value for name, value in call.arguments.items() if name in taken}
    # With nothing in common, any one run would stand for every call.
    return (tool, shared | form.parameters) if shared or not call.arguments else None


def was_rehearsed(tool: Tool, arguments: JsonObject, call: CallContext) -> bool:
    """Whether the call is its own dry run, or the latest one went well."""
    arguments = tool.with_defaults(arguments)
    if tool.name == call.tool.name and same_value(arguments, call.arguments):
        return True
    for _, step in reversed(call.rule_context.believed.steps):
        if step.object == tool.name and same_value(tool.with_defaults(step.parameters), arguments):
            return step.result is not None and not step.failed
    return False


def is_named_dry_run(step: Step, rules: Sequence[Rule]) -> bool:
    """By the parameters that a rule gives. For ranking: what exempts a call is `Rule.takes_for_dry_run`."""
    forms = (r.dry_run.parameters for r in rules if r.dry_run and not r.dry_run.tool and r.covers(step.object))
    return any(all(same_value(step.parameters.get(name), value) for name, value in form.items()) for form in forms)
