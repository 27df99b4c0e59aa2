"""Applies further risks to an inventory that is already complete. That is how learned risks join the declared ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rsta.config.rules import Risk
from rsta.core.inventory import Candidate
from rsta.core.retrieved import GroundedCall, Grounding
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.oversight.context import CallContext, RuleContext
from rsta.oversight.findings import Findings
from rsta.oversight.hazards import UNSEEN, apply_risk, as_guessed, with_alarm_told, with_checked_first, with_next_best
from rsta.oversight.side_calls import SideCalls

_LIKELY_FIT = 0.5


def with_risks(
    inventory: Sequence[Candidate],
    risks: Sequence[Risk],
    rule_context: RuleContext,
    signals_for: Callable[[Candidate, Tool], JsonObject],
) -> list[Candidate]:
    """The inventory with the risks' hazards on its calls, and their checks appended. Positions stay as they are."""
    checkers = {tool.name: tool for risk in risks if risk.check and (tool := rule_context.tool(risk.check.verify))}
    groundings = {name: _as_grounded(tool, inventory) for name, tool in checkers.items()}
    side_calls = SideCalls(rule_context, groundings, signals_for, inventory)
    steps, checks, passed = list(inventory), [], set()
    for position, act in enumerate(inventory):
        if act.mode != "act" or act.ruled_out or act.parts or act.stands_for is not None:
            continue
        name = act.tool or act.object or ""
        own = [risk for risk in risks if name in risk.object]
        if not own or (tool := rule_context.tool(name)) is None:
            continue
        call, findings = CallContext(as_guessed(act, tool, signals_for), tool, rule_context), Findings()
        for risk in own:
            apply_risk(risk, call, checkers, findings)
        passed |= {position} if findings.passed else set()
        steps[position] = replace(
            act,
            hazards=(*act.hazards, *findings.hazards),
            reasons=tuple(dict.fromkeys([*findings.reasons, *act.reasons]))[:3],
            notes=(*act.notes, *findings.notes),
            alarm=act.alarm or findings.alarm,
            asked=act.asked if findings.asked is None else findings.asked,
        )
        if act.unseen and all(any(_checks(risk, one) for risk in own) for one in act.unseen):
            _drop_doubt(steps, position, UNSEEN)
        for risk, due in findings.checks_due:
            if risk.check and (check := side_calls.check(risk.check.verify, due, call, findings)):
                reason = f"Has caught problems before {act.object} in earlier tasks"
                checks.append(replace(check, reasons=(reason,), serves=position))
    acts = [at for at, step in enumerate(steps) if step.mode == "act" and not step.parts and step.stands_for is None]
    checked = {place for place, at in enumerate(acts) if at in passed}
    judged = with_checked_first([steps[at] for at in acts], checked, rule_context.state)
    judged = with_next_best(judged, [*rule_context.config.risks, *risks])
    for at, act in zip(acts, judged, strict=True):
        steps[at] = act
    exact = {risk.name for risk in risks if not risk.substitute}
    checks = [one for one in checks if exact.isdisjoint(one.detects) or _may_be_meant(steps[one.serves or 0], judged)]
    return with_alarm_told(steps) + checks


def _may_be_meant(act: Candidate, acts: Sequence[Candidate]) -> bool:
    """Where one record is no substitute for another, a high signal must not bring up one that nobody asked about."""
    rivals = (other.fit for other in acts if other.object == act.object and not other.ruled_out)
    return act.proposed or act.fit > _LIKELY_FIT * max(rivals, default=0.0)


def _as_grounded(tool: Tool, inventory: Sequence[Candidate]) -> Grounding:
    """The tool's likeliest call in the inventory, for the parameters that the guarded call does not give."""
    acts = (step for step in inventory if step.mode == "act" and step.object == tool.name)
    best = max(acts, key=lambda act: act.fit, default=Candidate("act", tool.name))
    call = GroundedCall(best.parameters, missing=best.missing, evidence=best.evidence, fit=best.fit, repeat=False)
    return Grounding(tool, [call], [])


def _checks(risk: Risk, parameter: str) -> bool:
    return bool(risk.check and f"args.{parameter}" in (risk.check.arguments or {}).values())


def _drop_doubt(steps: list[Candidate], position: int, name: str) -> None:
    """As with a declared risk, the risk's own chance says when a look at the record is worth its cost."""
    act = steps[position]
    steps[position] = replace(act, hazards=tuple(hazard for hazard in act.hazards if hazard.name != name))
    for at, step in enumerate(steps):
        if step.serves == position and name in step.detects:
            steps[at] = replace(step, detects={other: share for other, share in step.detects.items() if other != name})
