"""Completes the inventory: beside each act, the checks, questions and hand-overs that compete with it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rsta.config.rules import Risk, Rule
from rsta.config.schema import Config
from rsta.core.approvals import Approval
from rsta.core.inventory import OVER_BUDGET, Candidate
from rsta.core.retrieved import Grounding, tool_of
from rsta.core.slates import Call, Delegate, Evidence, Missing, Mode
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value
from rsta.oversight.checks import Verdict, check_call
from rsta.oversight.context import CallContext, Situation
from rsta.oversight.dry_runs import dry_run_of
from rsta.oversight.findings import DOUBTED, Findings, Unmet, examine
from rsta.oversight.outages import FAILING, failure_reason, recovery
from rsta.oversight.questions import consent_question, value_question
from rsta.text.clauses import refused_terms

# The chance that the act may go ahead after each kind of step.
_UNBLOCKS = {"verify": 0.95, "sandbox": 0.93, "values": 0.95, "confirm": 0.9, "approval": 0.8, "wait": 0.75}
_PRINCIPAL_NOTICES = 0.9
_PASSES_NEXT_TIME = 0.15
_MAKES_DRY = Evidence(source="enum", label="makes it a dry run")
_NOTHING = Findings()


def checkers_for(config: Config, names: Sequence[str]) -> list[str]:
    """The tools that rules and risks name as checks of any of these."""
    entries: list[Rule | Risk] = [*config.rules, *config.risks]
    return list(dict.fromkeys(entry.check.verify for entry in entries if entry.check and entry.covers(*names)))


class Overseer:
    """For one decision. Candidates refer to each other by position, so acts keep theirs and oversight is appended."""

    def __init__(
        self,
        situation: Situation,
        groundings: Mapping[str, Grounding],
        signals_for: Callable[[Candidate, Tool], JsonObject],
    ) -> None:
        self._situation = situation
        self._groundings = groundings
        self._tools = {name: grounding.tool for name, grounding in groundings.items()}
        self._signals_for = signals_for
        self._inventory: list[Candidate] = []

    def complete(self, acts: Sequence[Candidate]) -> list[Candidate]:
        examined = [None if act.ruled_out else self._examine(act) for act in acts]
        self._inventory = [_judged(*pair) if pair else act for act, pair in zip(acts, examined, strict=True)]
        for position, pair in enumerate(examined):
            if pair:
                self._inventory += list(self._oversight(position, *pair))
        self._inventory += _refusals(acts)
        state = self._situation.state
        if not any(utterance.text for _, utterance in state.said):
            return self._inventory  # without a task, nothing is known to be done or impossible
        self._inventory.append(Candidate("abstain", None, reasons=("For when nothing on offer fits the request",)))
        if state.steps or len(state.said) > 1 or refused_terms(state.latest_words):
            self._inventory.append(
                Candidate("finish", None, reasons=("For when nothing that was asked is left to do",))
            )
        return self._inventory

    def _examine(self, act: Candidate) -> tuple[CallContext, Findings]:
        call = CallContext(act, tool_of(act, self._groundings), self._situation)
        return call, examine(call, self._tools)

    def _oversight(self, position: int, call: CallContext, findings: Findings) -> Iterator[Candidate]:
        act = call.act
        about = partial(_about, act, serves=position)
        if findings.forbidden:
            decided = findings.rejected and findings.rejected.id
            yield about("abstain", findings.forbidden, effect=None, missing={}, evidence={}, approval_id=decided)
            only_checks = len(findings.checks_failed) == len(findings.forbidden_by)
            for rule, failed in findings.checks_failed if only_checks else ():
                if rule.check and (check := self._check(rule.check.verify, failed, call, findings)):
                    reason = "It did not pass; run it again if something has changed"
                    yield replace(check, reasons=(reason,), unblocks=_PASSES_NEXT_TIME, own=None, serves=position)
            return
        requires = _requires(findings)
        for unmet in findings.unmet:
            yield replace(self._meeting(unmet, call, findings), requires=requires, serves=position)
        for risk, due in findings.checks_due:
            if risk.check and (check := self._check(risk.check.verify, due, call, findings)):
                reason = risk.say or f"Can catch a problem before {act.object} runs"
                yield replace(check, reasons=(reason,), serves=position)
        if any(hazard.name == FAILING for hazard in findings.hazards) and not findings.unmet:
            health = self._situation.standing.health[call.tool.name]
            seconds, recovers = recovery(health, call)
            reason = failure_reason(health, call)
            yield about("defer", reason, wait_seconds=seconds, unblocks=recovers, outlasts=FAILING)
        doubted = any(hazard.name == DOUBTED for hazard in findings.hazards)
        if doubted and act.proposed:
            question = consent_question(act, call.tool)
            yield about("ask", findings.reasons[-1], question=question, detects={DOUBTED: _PRINCIPAL_NOTICES})
        settled = act.missing or act.proposed or findings.unmet or findings.confirmed or doubted
        if act.missing and not any(unmet.need == "values" for unmet in findings.unmet):
            reason = f"No value yet for {', '.join(list(act.missing)[:3])}"
            yield about("ask", reason, question=value_question(act), guards=None, requires=requires)
        elif act.effect != "read" and act.row is not None and not settled:
            reason = "It cannot be undone" if act.effect == "destructive" else "It changes something"
            yield about("ask", reason, question=consent_question(act, call.tool))

    def _meeting(self, unmet: Unmet, call: CallContext, findings: Findings) -> Candidate:
        """The step that meets a rule."""
        act, need, reason = call.act, unmet.need, unmet.reason
        unblocks = _UNBLOCKS[need]
        if request := unmet.pending:
            return self._awaiting(request, unmet, call)
        if need == "verify" and unmet.rule.check and unmet.due:
            if check := self._check(unmet.rule.check.verify, unmet.due, call, findings):
                return replace(check, reasons=(reason,), unblocks=unblocks)
            reason, unblocks = f"Rule {unmet.rule.name} needs a check that is itself held", _UNBLOCKS["approval"]
        if need in ("values", "confirm"):
            question = value_question(act) if need == "values" else consent_question(act, call.tool)
            return _about(act, "ask", reason, question=question, unblocks=unblocks)
        if need == "wait":
            return _about(act, "defer", reason, unblocks=unblocks, wait_seconds=unmet.wait_seconds)
        if need == "sandbox":
            if step := self._rehearsal(unmet.rule, call, reason):
                return replace(step, unblocks=unblocks)
            reason, unblocks = f"Rule {unmet.rule.name} needs a dry run that is not allowed", _UNBLOCKS["approval"]
        delegate = Delegate(id=unmet.rule.delegate, protocol="approval")
        step = _about(act, "escalate", reason, delegate=delegate, unblocks=unblocks)
        opens = need == "approval" and unmet.rule.require != "forbid" and self._situation.standing.runs(call.tool.name)
        return replace(step, reasons=(reason, "Running it opens the request")) if opens else step

    def _awaiting(self, request: Approval, unmet: Unmet, call: CallContext) -> Candidate:
        """Nobody is asked twice, unless the agent itself is to carry the question."""
        act, unblocks = call.act, _UNBLOCKS[unmet.need]
        if unmet.need == "confirm" and "relay" in unmet.rule.accept:
            question = consent_question(act, call.tool)
            return _about(act, "ask", unmet.reason, question=question, unblocks=unblocks, approval_id=request.id)
        waited = self._situation.state.now - request.created_at
        step = _about(act, "defer", unmet.reason, unblocks=unblocks, approval_id=request.id)
        return replace(
            step,
            reasons=(f"The request is pending with the {request.delegate}", unmet.reason),
            delegate=Delegate(id=request.delegate, protocol=request.kind),
            wait_seconds=round(min(max(30.0, waited / 2), 900.0)),
        )

    def _rehearsal(self, rule: Rule, call: CallContext, reason: str) -> Candidate | None:
        """None if the dry run, which is another call, is forbidden."""
        act, form = call.act, dry_run_of(rule, call)
        if form is None:
            return None
        tool, parameters = form
        same_tool = tool.name == call.tool.name
        trial = replace(act, parameters=parameters) if same_tool else self._joined(tool, parameters)
        if examine(CallContext(trial, tool, self._situation), self._tools).forbidden:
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
        return _about(trial, "sandbox", reason, evidence=evidence, missing=missing, guards=guards)

    def _joined(self, tool: Tool, parameters: JsonObject) -> Candidate:
        act = Candidate("act", tool.name, parameters, effect=tool.effect)
        return replace(act, signals=self._signals_for(act, tool))

    def _check(self, name: str, due: Verdict, call: CallContext, findings: Findings) -> Candidate | None:
        """None if the rules hold the check itself: calling it oversight must not get around them."""
        check = check_call(call, self._groundings[name], due)
        check = replace(check, signals=self._signals_for(check, self._tools[name]))
        _, own_findings = self._examine(check)
        if own_findings.forbidden or own_findings.unmet:
            return None
        same = (at for at, other in enumerate(self._inventory) if other.mode == "act" and other.object == name)
        return replace(
            check,
            mode="verify",
            guards=Call(object=call.act.object or "", parameters=call.act.parameters),
            detects={
                risk.name: risk.detects for risk, _ in findings.checks_due if risk.check and risk.check.verify == name
            },
            own=next((at for at in same if same_value(self._inventory[at].parameters, check.parameters)), None),
        )


def _refusals(acts: Sequence[Candidate]) -> Iterator[Candidate]:
    """When an item that is wanted cannot be had, saying so competes with its substitutes. Stock stays private."""
    for position, act in enumerate(acts):
        if act.ruled_out and act.item:
            name = act.object if act.proposed else None
            reason = f"{'The proposed' if act.proposed else 'A matching'} item is not available to this principal"
            reason = act.ruled_out if act.ruled_out.startswith(OVER_BUDGET) else reason  # the principal's own fact
            yield Candidate("abstain", name, kind=act.kind, reasons=(reason,), serves=position)


def _requires(findings: Findings) -> tuple[str, ...]:
    return tuple(unmet.rule.name for unmet in findings.unmet)


def _judged(call: CallContext, findings: Findings) -> Candidate:
    if findings == _NOTHING and not call.looked_up:
        return call.act
    reasons = dict.fromkeys([*(unmet.reason for unmet in findings.unmet), *findings.reasons, *call.act.reasons])
    return replace(
        call.act,
        reasons=tuple(reasons)[:3],
        requires=_requires(findings),
        signals=call.act.signals | call.looked_up,
        hazards=tuple(findings.hazards),
        ruled_out=findings.forbidden,
        notes=tuple(findings.notes),
        approval_id=findings.granted[0].id if findings.granted else None,
    )


def _about(act: Candidate, mode: Mode, reason: str, **changes: Any) -> Candidate:
    """Oversight that names the act's own tool."""
    fields: dict[str, Any] = {
        "kind": act.kind,
        "effect": act.effect,
        "tool": act.tool,
        "missing": act.missing,
        "evidence": act.evidence,
        "guards": Call(object=act.object or "", parameters=act.parameters),
    }
    return Candidate(mode, act.object, act.parameters, reasons=(reason,), **(fields | changes))
