"""Applies the operator's rules to one call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from rsta.config.expressions import EvaluationError, Expression
from rsta.config.rules import Check, Risk, Rule
from rsta.core.approvals import Approval, call_key
from rsta.core.grants import Grant
from rsta.core.inventory import Candidate, Doubt, Hazard
from rsta.core.slates import Call
from rsta.core.tools import Tool
from rsta.core.utility import DEFAULT_LOSS
from rsta.oversight.checks import CheckStatus, verdict
from rsta.oversight.context import CallContext
from rsta.oversight.dry_runs import dry_run_of, was_rehearsed
from rsta.oversight.questions import is_confirmed
from rsta.oversight.waits import wait_seconds

CONFIRMED = "The principal confirmed it"
_DISCOURAGED_HARM = 0.6

Need = Literal["approval", "confirm", "sandbox", "wait", "verify", "values"]
_DEFAULT_SAY = {
    "approval": "needs approval",
    "confirm": "needs the principal's confirmation",
    "sandbox": "needs a dry run first",
    "wait": "has to wait",
    "forbid": "is not allowed",
    "discourage": "is discouraged",
}
AWAITS_A_VALUE = "depends on a missing value"


@dataclass(frozen=True, slots=True)
class Unmet:
    """A rule that a call does not meet yet, and what would meet it."""

    rule: Rule
    need: Need
    reason: str
    due: CheckStatus | None = None
    pending: Approval | None = None
    wait_seconds: int | None = None
    """For `wait`: when to try again."""
    dry_run: Call | None = None
    """For `sandbox`: the call to make."""


@dataclass(slots=True)
class Findings:
    """All that the rules and risks say of one call."""

    forbidden: str | None = None
    unmet: list[Unmet] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    checks_due: list[tuple[Risk, CheckStatus]] = field(default_factory=list)
    checks_failed: list[tuple[Rule, CheckStatus]] = field(default_factory=list)
    doubt: tuple[str, str] | None = None
    """The name of a built-in hazard, and its reason."""
    second_look: Doubt | None = None
    """What gave rise to that hazard, if the second look did."""
    alarm: str | None = None
    asked: float | None = None
    """See `Candidate` for both."""
    passed: bool = False
    """A risk's check has passed for this very call."""
    confirmed: bool = False
    forbidden_by: list[str] = field(default_factory=list)
    granted: list[Approval] = field(default_factory=list)
    grants: dict[str, Grant] = field(default_factory=dict)
    """By rule, the grant that stands in for its approval."""
    rejected: Approval | None = None
    reasons: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def names_of(act: Candidate) -> tuple[str | None, ...]:
    """What rules match. One on an item also holds when the agent names it only as an argument."""
    return act.object, act.tool, str(act.item["id"]) if act.item and act.effect != "read" else None


def apply_rules(call: CallContext, checkers: Mapping[str, Tool]) -> Findings:
    """The part that the gateway enforces."""
    findings = Findings()
    for rule in call.rule_context.config.rules:
        if rule.covers(*names_of(call.act)):
            _apply_rule(rule, call, checkers, findings)
    if findings.unmet and call.rule_context.ledger.approvals:
        _apply_decisions(call, findings)
    if findings.unmet and not findings.forbidden:
        _apply_grants(call, findings)
    return findings


def _apply_grants(call: CallContext, findings: Findings) -> None:
    """Only for a rule that itself requires approval. Where another falls back on an approver, a person must look."""
    for one in [one for one in findings.unmet if one.need == one.rule.require == "approval"]:
        for grant in call.rule_context.ledger.grants_for(call.tool.name, call.act.parameters):
            if one.rule.name in grant.rules and one.rule.delegate == grant.delegate:
                findings.unmet.remove(one)
                findings.grants[one.rule.name] = grant
                findings.reasons.append(f"The {grant.delegate} has allowed such calls for a while")
                break


def _apply_decisions(call: CallContext, findings: Findings) -> None:
    """A decision counts for this very call, and only for the rules that its request named."""
    requests = call.rule_context.requests.get(call_key(call.tool.name, call.act.parameters), [])
    unmet, findings.unmet = findings.unmet, []
    for one in unmet:
        about = {r.status: r for r in requests if r.kind == one.need and one.rule.name in r.rules}
        if rejected := about.get("rejected"):
            why = f": {rejected.reason}" if rejected.reason else ""
            findings.forbidden = findings.forbidden or f"Rejected by the {rejected.delegate}{why}"
            findings.forbidden_by.append(one.rule.name)
            findings.rejected = rejected
        elif approved := about.get("approved"):
            findings.granted.append(approved)
            findings.confirmed = True
            findings.reasons.append(
                f"{'Confirmed' if one.need == 'confirm' else 'Approved'} by the {approved.delegate}"
            )
        else:
            findings.unmet.append(replace(one, pending=about.get("pending")))


def default_loss(call: CallContext) -> float:
    """What a call's harm costs if the operator has not said, by its effect."""
    return DEFAULT_LOSS[call.act.effect or "write"]


def _apply_rule(rule: Rule, call: CallContext, checkers: Mapping[str, Tool], findings: Findings) -> None:
    try:
        if rule.when and not any(call.evaluate(rule.when)) and not _is_still_doubted(rule, call):
            return
    except EvaluationError as error:
        findings.notes.append(f"Rule {rule.name} could not be evaluated: {error}")
        if rule.when:
            _hold(rule, rule.when, call, findings)
        return
    if isinstance(rule.require, Check):
        _require_check(rule, rule.require, call, checkers, findings)
        return
    reason = rule.say or f"Rule {rule.name}: this {_DEFAULT_SAY[rule.require]}"
    if rule.reads_doubt and call.doubt and not rule.say:
        reason = f"{call.doubt.reason}. {reason}"
    if rule.require == "forbid":
        findings.forbidden = findings.forbidden or reason
        findings.forbidden_by.append(rule.name)
        findings.notes.append(f"Forbidden by rule {rule.name}")
    elif rule.require == "discourage":
        _discourage(rule, reason, call, findings)
    elif rule.require == "confirm" and _yes_counts(rule, call):
        findings.reasons.append(CONFIRMED)
        findings.confirmed = True
    elif rule.require == "wait":
        findings.unmet.append(Unmet(rule, "wait", reason, wait_seconds=wait_seconds(rule, call)))
    elif rule.require == "sandbox":
        if (form := dry_run_of(rule, call)) is None:
            reason = f"Rule {rule.name}: {call.tool.name} has no dry run, so it needs approval"
            findings.unmet.append(Unmet(rule, "approval", reason))
        elif not was_rehearsed(*form, call):
            findings.unmet.append(Unmet(rule, "sandbox", reason, dry_run=Call(object=form[0].name, parameters=form[1])))
    else:
        incomplete = call.act.missing and rule.require == "confirm"
        findings.unmet.append(Unmet(rule, "values" if incomplete else rule.require, reason))


def _is_still_doubted(rule: Rule, call: CallContext) -> bool:
    """The doubt rests on the agent's account of the task, so other words must not get a held call past its person."""
    if not rule.reads_doubt:
        return False
    requests = call.rule_context.requests.get(call_key(call.tool.name, call.act.parameters), [])
    return any(rule.name in one.rules and one.status in ("pending", "rejected") for one in requests)


def _yes_counts(rule: Rule, call: CallContext) -> bool:
    """A slate believes the conversation until the gateway has held a call, and then only as far as the gateway will."""
    ledger = call.rule_context.ledger
    believed = not ledger.enforcing and (ledger.witnessed is None or "relay" in rule.accept)
    return believed and is_confirmed(call.act, call.rule_context.state)


def _hold(rule: Rule, when: Expression, call: CallContext, findings: Findings) -> None:
    """For a rule that cannot be evaluated. A soft one applies as if it had matched."""
    if call.awaited(when):
        if rule.require != "discourage":
            findings.unmet.append(Unmet(rule, "values", f"Rule {rule.name} {AWAITS_A_VALUE}"))
        return
    reason = f"Rule {rule.name} cannot be evaluated: {call.public_cause(when)}"
    if rule.require == "discourage":
        _discourage(rule, reason, call, findings)
    else:
        findings.unmet.append(Unmet(rule, "approval", reason))


def _discourage(rule: Rule, reason: str, call: CallContext, findings: Findings) -> None:
    # A risk may have the rule's name, and its check does not make the call any less discouraged.
    findings.hazards.append(Hazard(f"rule {rule.name}", _DISCOURAGED_HARM, default_loss(call)))
    findings.reasons.append(reason)


def _require_check(
    rule: Rule, check: Check, call: CallContext, checkers: Mapping[str, Tool], findings: Findings
) -> None:
    if call.act.object == check.verify:
        return  # a glob may cover the check too, which cannot wait for itself
    checker = checkers.get(check.verify)
    if checker is None:
        findings.unmet.append(Unmet(rule, "approval", f"Rule {rule.name} needs {check.verify}, which is not on offer"))
        return
    found = verdict(check, call, checker)
    findings.notes += filter(None, [found.note])
    if found.status == "failed":
        findings.forbidden = findings.forbidden or f"{check.verify} did not pass, and rule {rule.name} requires it to"
        findings.checks_failed.append((rule, found))
        findings.forbidden_by.append(rule.name)
    elif found.status == "passed":
        findings.reasons.append(f"{check.verify} has passed" if check.passes else f"{check.verify} has run")
    elif found.binding.lacks:
        findings.unmet.append(Unmet(rule, "approval", f"Rule {rule.name} cannot be evaluated: {found.binding.lacks}"))
    elif found.note:
        reason = f"Rule {rule.name} cannot be evaluated on the result of {check.verify}"
        findings.unmet.append(Unmet(rule, "approval", reason))
    else:
        reason = rule.say or f"Rule {rule.name}: run {check.verify} first"
        if found.erred:
            reason = f"{check.verify} gave an error for these values, and rule {rule.name} needs it to succeed"
        findings.unmet.append(Unmet(rule, "values" if found.binding.awaited else "verify", reason, found))
