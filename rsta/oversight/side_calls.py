"""Builds the oversight that is itself a call. It answers to the rules too, or its name would be a way around them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rsta.config.rules import Rule
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding
from rsta.core.slates import Call, Evidence, Missing
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value
from rsta.oversight.checks import CheckStatus, check_call
from rsta.oversight.context import CallContext, RuleContext
from rsta.oversight.dry_runs import dry_run_of
from rsta.oversight.findings import Findings, apply_rules
from rsta.oversight.steps import about

_MAKES_DRY = Evidence(source="enum", label="makes it a dry run")


class SideCalls:
    """Makes the checks, reads and dry runs that stand beside a call."""

    def __init__(
        self,
        rule_context: RuleContext,
        groundings: Mapping[str, Grounding],
        signals_for: Callable[[Candidate, Tool], JsonObject],
        inventory: Sequence[Candidate],
    ) -> None:
        self._rule_context, self._groundings, self._signals_for = rule_context, groundings, signals_for
        self._tools = {name: grounding.tool for name, grounding in groundings.items()}
        self._inventory = inventory

    def check(self, name: str, due: CheckStatus, call: CallContext, findings: Findings) -> Candidate | None:
        """The check that a rule or a risk names. None if the rules hold it."""
        step = self._verify(check_call(call, self._groundings[name], due), self._tools[name], call)
        risks = (risk for risk, _ in findings.checks_due if risk.check and risk.check.verify == name)
        return step and replace(step, detects={risk.name: risk.detects for risk in risks})

    def read(self, read: Call | None, call: CallContext, reason: str) -> Candidate | None:
        """A read that shows the call's record or supplies a value, as a step. None if it cannot be made."""
        act = call.act
        if read is None or (tool := self._rule_context.tool(read.object)) is None:
            return None
        grounded = self._groundings[tool.name].calls if tool.name in self._groundings else []
        theirs = Evidence(source="call", label=f"as for {act.object}")
        evidence = next(
            (one.evidence for one in grounded if same_value(one.parameters, read.parameters)),
            {name: act.evidence.get(name, theirs) for name in read.parameters},
        )
        step = Candidate("act", tool.name, read.parameters, effect=tool.effect, reasons=(reason,), evidence=evidence)
        return self._verify(step, tool, call)

    def _verify(self, check: Candidate, tool: Tool, call: CallContext) -> Candidate | None:
        check = replace(check, signals=self._signals_for(check, tool))
        findings = apply_rules(CallContext(check, tool, self._rule_context), self._tools)
        if findings.forbidden or findings.unmet:
            return None
        same = (at for at, other in enumerate(self._inventory) if other.mode == "act" and other.object == tool.name)
        return replace(
            check,
            mode="verify",
            guards=Call(object=call.act.object or "", parameters=call.act.parameters),
            own=next((at for at in same if same_value(self._inventory[at].parameters, check.parameters)), None),
        )

    def rehearsal(self, rule: Rule, call: CallContext, reason: str) -> Candidate | None:
        """None if the dry run, which is another call, is forbidden."""
        act, form = call.act, dry_run_of(rule, call)
        if form is None:
            return None
        tool, parameters = form
        same_tool = tool.name == call.tool.name
        trial = replace(act, parameters=parameters) if same_tool else self._joined(tool, parameters)
        if apply_rules(CallContext(trial, tool, self._rule_context), self._tools).forbidden:
            return None
        own = {name for name, value in call.arguments.items() if same_value(parameters.get(name), value)}
        evidence = {name: act.evidence[name] for name in parameters if name in own and name in act.evidence}
        evidence |= {name: _MAKES_DRY for name in parameters if name not in own}
        missing = {
            p.name: act.missing.get(p.name, Missing(type=p.type))
            for p in tool.parameters
            if p.required and p.name not in parameters
        }
        guards = Call(object=act.object or "", parameters=act.parameters)
        return about(trial, "sandbox", reason, evidence=evidence, missing=missing, guards=guards)

    def _joined(self, tool: Tool, parameters: JsonObject) -> Candidate:
        act = Candidate("act", tool.name, parameters, effect=tool.effect)
        return replace(act, signals=self._signals_for(act, tool))
