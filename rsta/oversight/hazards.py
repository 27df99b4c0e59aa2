"""The ways in which a call may do harm: the operator's declared risks, and the doubts that need no declaring."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from rsta.config.expressions import EvaluationError
from rsta.config.rules import Risk, Rule
from rsta.core.inventory import DECLINED, FAILED_CHECK_HARM, MISTAKE, Candidate, Hazard
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.oversight.asking import unknown_values
from rsta.oversight.bindings import bind
from rsta.oversight.checks import verdict
from rsta.oversight.context import CallContext
from rsta.oversight.findings import Findings, apply_rules, default_loss, names_of
from rsta.oversight.outages import FAILING, failure_chance, failure_reason
from rsta.oversight.questions import is_declined, seems_confirmed

UNSEEN = "unseen record"
DOUBTS = frozenset({DECLINED, MISTAKE, UNSEEN, "value from nowhere"})
"""The last is only in older logs."""
_UNSEEN_HARM, _GUESS_FAILS = 0.1, 0.9
_A_RIVAL = 0.3
"""A call with this share of the likeliest one's fit may well be the one that is meant."""
_UNKNOWN_HARM = 0.25
"""For a risk whose signal is down: enough to bring its check forward, not enough to stop all work."""


def examine(call: CallContext, checkers: Mapping[str, Tool], guessed: CallContext | None = None) -> Findings:
    """Applies the rules to a call, and adds its declared risks and its chance of failing.

    Risks judge `guessed`, if that is given: the call as an agent would likely complete it.
    """
    findings = apply_rules(call, checkers)
    act, state = call.act, call.rule_context.state
    for risk in call.rule_context.config.risks:
        if risk.covers(*names_of(act)):
            apply_risk(risk, guessed or call, checkers, findings)
    if act.effect != "read" and (doubt := _doubt(call, checkers, findings)):
        findings.hazards.append(Hazard(doubt[0], doubt[1], default_loss(call)))
        findings.reasons.append(doubt[2])
        findings.doubt = doubt[0], doubt[2]
    if act.missing and state.questions and unknown_values(act, state):
        findings.hazards.append(Hazard("unknown value", _GUESS_FAILS, 0.0))
    if (health := call.rule_context.ledger.health.get(call.tool.name)) and (chance := failure_chance(health, call)):
        findings.hazards.append(Hazard(FAILING, chance, 0.0))
        findings.reasons.append(failure_reason(health, call))
    return findings


def as_guessed(act: Candidate, tool: Tool, signals_for: Callable[[Candidate, Tool], JsonObject]) -> Candidate:
    """With the guesses that an agent would fill in, or a write could slip past its failed check by lacking its id."""
    guesses = {name: missing.guesses[0] for name, missing in act.missing.items() if len(missing.guesses) == 1}
    if not guesses:
        return act
    lacking = {name: missing for name, missing in act.missing.items() if name not in guesses}
    guessed = replace(act, parameters=act.parameters | guesses, missing=lacking)
    return replace(guessed, signals=act.signals | signals_for(guessed, tool))


def with_next_best(acts: Sequence[Candidate], risks: Sequence[Risk]) -> list[Candidate]:
    """Once a tool's likeliest call has failed a risk's check, its next likeliest is what is wanted."""
    final = DOUBTS | {risk.name for risk in risks if not risk.substitute}
    failed = [any(h.probability >= FAILED_CHECK_HARM and h.name not in final for h in act.hazards) for act in acts]
    made = list(acts)
    for object in {act.object for act, out in zip(acts, failed, strict=True) if out}:
        own = [at for at, act in enumerate(acts) if act.object == object and not act.ruled_out]
        if best_left := max((acts[at].fit for at in own if not failed[at]), default=0.0):
            gain = max(acts[at].fit for at in own) / best_left
            for at in (at for at in own if not failed[at]):
                made[at] = replace(acts[at], fit=acts[at].fit * gain)
    return made


def with_alarm_told(inventory: Sequence[Candidate]) -> list[Candidate]:
    """Stopping after a failed check must not read as a task that is done."""
    stopped = max((act for act in inventory if act.was_stopped), key=lambda act: act.fit, default=None)
    if stopped is None:
        return list(inventory)
    reason = f"{stopped.alarm} did not pass, so say why {stopped.object} was not run"
    return [replace(step, reasons=(reason,)) if step.mode == "finish" else step for step in inventory]


def with_checked_first(acts: Sequence[Candidate], passed: Collection[int], state: State) -> list[Candidate]:
    """Of several records that could be meant, one that has passed its check is wanted, unless another was named."""
    made = list(acts)
    for at in passed:
        act, said = acts[at], " ".join(utterance.text for _, utterance in state.said)
        own = [other for other, one in enumerate(acts) if one.object == act.object and not one.ruled_out]
        best = max((acts[other] for other in own), key=lambda one: one.fit, default=act)
        is_named = any(
            str(value) in said for name, value in best.parameters.items() if value != act.parameters.get(name)
        )
        is_made = any((step.object, step.parameters) == (act.object, act.parameters) for _, step in state.steps)
        if act.fit >= _A_RIVAL * best.fit and not (act.ruled_out or is_named or is_made):
            for other in (other for other in own if other not in passed):
                made[other] = replace(acts[other], fit=min(acts[other].fit, _A_RIVAL * best.fit))
            made[at] = replace(act, fit=best.fit)
    return made


def _doubt(call: CallContext, checkers: Mapping[str, Tool], findings: Findings) -> tuple[str, float, str] | None:
    """The weightiest reason to think that the principal does not want this write: its name, chance and words."""
    act, state = call.act, call.rule_context.state
    declined = is_declined(act, state)
    if not (declined or act.proposed or act.unseen):
        return None
    confirmed = seems_confirmed(act, state)
    if declined and not confirmed:
        return DECLINED, 1.0, "The principal said not to"
    if findings.granted:
        return None
    found = call.doubt if act.proposed and not confirmed else None
    if found and found.chance > call.rule_context.config.second_look.threshold:
        if findings.unmet:  # the rule's step leads, and the call is looked at again once that is done
            findings.reasons.append(found.reason)
            return None
        findings.second_look = found
        return MISTAKE, found.chance, found.reason
    # A yes does not show the record, so it settles the matter only where no read can.
    unseen = [name for name in act.unseen if name in act.reads or not confirmed]
    if act.effect == "destructive" and not findings.unmet:
        for name in (name for name in unseen if not _has_own_check(name, call, checkers)):
            return UNSEEN, _UNSEEN_HARM, f"It cannot be undone, and no result has shown this {name}"
    return None


def _has_own_check(name: str, call: CallContext, checkers: Mapping[str, Tool]) -> bool:
    """Then the operator has said when a look at this record is worth its cost."""
    entries: list[Rule | Risk] = [*call.rule_context.config.rules, *call.rule_context.config.risks]
    checks = (entry.check for entry in entries if entry.check and entry.covers(*names_of(call.act)))
    return any(name in bind(c, call, checkers[c.verify]).pairs.values() for c in checks if c.verify in checkers)


def _probability(risk: Risk, call: CallContext, findings: Findings) -> float | None:
    """The highest over the call's rows; None if the risk does not apply. No data is no risk, but an outage is."""
    found = [0.0]
    try:
        if risk.when and not any(call.evaluate(risk.when)):
            return None
        for probability in call.evaluate(risk.probability):
            found.append(probability)
    except EvaluationError as error:
        findings.notes.append(f"Risk {risk.name} is unknown: {error}")
        if any(call.unavailable(expression) for expression in (risk.when, risk.probability) if expression):
            found.append(_UNKNOWN_HARM)
    return min(1.0, max(found))


def apply_risk(risk: Risk, call: CallContext, checkers: Mapping[str, Tool], findings: Findings) -> None:
    """Adds a risk's hazard to the findings, and its check if that is due."""
    probability = _probability(risk, call, findings)
    if probability is None:
        return
    loss = default_loss(call) if risk.loss is None else risk.loss
    check = risk.check
    if check and check.verify in checkers and check.verify != call.act.object:
        found = verdict(check, call, checkers[check.verify], risk.on_error)
        findings.asked = call.rule_context.asked(call.tool)
        findings.notes += filter(None, [found.note])
        if found.status == "passed":
            findings.passed = True
            undetected = probability * (1 - risk.detects)
            probability = undetected / max(undetected + 1 - probability, 1e-9)
            findings.reasons.append(f"{check.verify} has passed" if check.passes else f"{check.verify} has run")
        elif found.status == "failed":
            probability = max(probability, FAILED_CHECK_HARM)
            findings.reasons.append(f"{check.verify} did not pass")
            findings.alarm = check.verify
        elif probability and loss and not (found.note or found.binding.lacks):
            findings.checks_due.append((risk, found))
    if probability:
        findings.hazards.append(Hazard(risk.name, probability, loss))
