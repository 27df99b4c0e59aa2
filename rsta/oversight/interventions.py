"""Completes the inventory: beside each act, the checks, questions and hand-overs that compete with it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from rsta.config.rules import Risk, Rule
from rsta.config.schema import Config
from rsta.core.inventory import DECLINED, Candidate, tool_of
from rsta.core.retrieved import Grounding
from rsta.core.slates import Delegate
from rsta.core.text.clauses import refused_terms
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.oversight.asking import answers, choice_question, unknown_values, value_question, with_choices_made
from rsta.oversight.context import CallContext, RuleContext
from rsta.oversight.findings import Findings, Unmet
from rsta.oversight.hazards import UNSEEN, as_guessed, examine, with_alarm_told, with_checked_first, with_next_best
from rsta.oversight.outages import FAILING, failure_reason, recovery
from rsta.oversight.questions import consent_question
from rsta.oversight.second_look.settling import settling_read
from rsta.oversight.side_calls import SideCalls
from rsta.oversight.steps import UNBLOCKS, about, awaiting, refusals

_NOTICES, _GOES_ON = 0.9, 0.95
_PASSES_NEXT_TIME = 0.15
_NOTHING = Findings()


def checkers_for(config: Config, names: Sequence[str]) -> list[str]:
    """The tools that rules and risks name as checks of any of these."""
    entries: list[Rule | Risk] = [*config.rules, *config.risks]
    return list(dict.fromkeys(entry.check.verify for entry in entries if entry.check and entry.covers(*names)))


class Overseer:
    """Adds the oversight that each proposed call needs.

    For one decision. Candidates refer to each other by position, so acts keep theirs and oversight is appended.
    """

    def __init__(
        self,
        rule_context: RuleContext,
        groundings: Mapping[str, Grounding],
        signals_for: Callable[[Candidate, Tool], JsonObject],
    ) -> None:
        self._rule_context = rule_context
        self._groundings, self._signals_for = groundings, signals_for
        self._tools = {name: grounding.tool for name, grounding in groundings.items()}
        self._inventory: list[Candidate] = []
        self._side_calls = SideCalls(rule_context, groundings, signals_for, self._inventory)
        self._choices: dict[str, Candidate | None] = {}

    def complete(self, acts: Sequence[Candidate]) -> list[Candidate]:
        acts = with_choices_made(acts, self._rule_context.state)
        examined = [None if act.ruled_out else self._examine(act) for act in acts]
        judged = [_judged(*pair) if pair else act for act, pair in zip(acts, examined, strict=True)]
        passed = {at for at, pair in enumerate(examined) if pair and pair[1].passed}
        judged = with_checked_first(judged, passed, self._rule_context.state)
        self._inventory += with_next_best(judged, self._rule_context.config.risks)
        for position, pair in enumerate(examined):
            if pair:
                self._inventory += list(self._oversight(position, *pair))
        self._inventory += refusals(acts)
        state = self._rule_context.state
        if not any(utterance.text for _, utterance in state.said):
            return self._inventory  # without a task, nothing is known to be done or impossible
        self._inventory.append(Candidate("abstain", None, reasons=("For when nothing on offer fits the request",)))
        if state.steps or len(state.said) > 1 or refused_terms(state.latest_words):
            self._inventory.append(
                Candidate("finish", None, reasons=("For when nothing that was asked is left to do",))
            )
        return with_alarm_told(self._inventory)

    def _examine(self, act: Candidate) -> tuple[CallContext, Findings]:
        call = CallContext(act, tool_of(act, self._groundings), self._rule_context)
        likely = as_guessed(act, call.tool, self._signals_for) if self._rule_context.config.risks else act
        guessed = None if likely is act else CallContext(likely, call.tool, self._rule_context)
        return call, examine(call, self._tools, guessed)

    def _oversight(self, position: int, call: CallContext, findings: Findings) -> Iterator[Candidate]:
        act = call.act
        serving = partial(about, act, serves=position)
        if findings.forbidden:
            decided = findings.rejected and findings.rejected.id
            yield serving("abstain", findings.forbidden, effect=None, missing={}, evidence={}, approval_id=decided)
            only_checks = len(findings.checks_failed) == len(findings.forbidden_by)
            for rule, failed in findings.checks_failed if only_checks else ():
                if rule.check and (check := self._side_calls.check(rule.check.verify, failed, call, findings)):
                    reason = "It did not pass; run it again if something has changed"
                    yield replace(check, reasons=(reason,), unblocks=_PASSES_NEXT_TIME, own=None, serves=position)
            return
        requires = _requires(findings)
        for unmet in (unmet for unmet in findings.unmet if unmet.need != "values"):
            yield replace(self._meeting(unmet, call, findings), requires=requires, serves=position)
        for risk, due in findings.checks_due:
            if risk.check and (check := self._side_calls.check(risk.check.verify, due, call, findings)):
                reason = risk.say or f"Can catch a problem before {act.object} runs"
                yield replace(check, reasons=(reason,), serves=position)
        if any(hazard.name == FAILING for hazard in findings.hazards) and not findings.unmet:
            health = self._rule_context.ledger.health[call.tool.name]
            seconds, recovers = recovery(health, call)
            reason = failure_reason(health, call)
            yield serving("defer", reason, wait_seconds=seconds, unblocks=recovers, outlasts=FAILING)
        steps = [*self._doubts(call, findings), *self._values(call, findings, requires)]
        settled = steps or act.missing or act.proposed or findings.unmet or findings.confirmed or findings.doubt
        if act.effect != "read" and act.row is not None and not settled:
            reason = "It cannot be undone" if act.effect == "destructive" else "It changes something"
            steps = [self._choice(call) or about(act, "ask", reason, question=consent_question(act, call.tool))]
        yield from (replace(step, serves=position) for step in steps)

    def _doubts(self, call: CallContext, findings: Findings) -> Iterator[Candidate]:
        """A look at the record where a read can take it, and only else a question."""
        act, (hazard, reason) = call.act, findings.doubt or ("", "")
        if hazard == UNSEEN:
            looks = [step for name in act.unseen if (step := self._side_calls.read(act.reads.get(name), call, reason))]
            if not looks and not act.missing:
                looks = [about(act, "ask", reason, question=consent_question(act, call.tool))]
            yield from (replace(step, detects={hazard: _NOTICES}) for step in looks)
        elif hazard == DECLINED and act.proposed and self._rule_context.state.questions and not findings.unmet:
            yield about(act, "abstain", reason)  # they have been asked already
        elif hazard and act.proposed:
            found = findings.second_look
            read = settling_read(found, act, call.tool, self._tools.values()) if found else None
            step = self._side_calls.read(read, call, reason)
            step = step or about(act, "ask", reason, question=consent_question(act, call.tool))
            # Whatever the answer, the agent then knows what to do, so the task goes on without the hazard.
            yield replace(step, detects={hazard: _NOTICES}, outlasts=hazard, unblocks=_GOES_ON)

    def _values(self, call: CallContext, findings: Findings, requires: tuple[str, ...]) -> Iterator[Candidate]:
        """For each missing value: its lookup, else a question, unless that has been asked."""
        act, state = call.act, self._rule_context.state
        if not act.missing:
            return
        held = next((unmet.reason for unmet in findings.unmet if unmet.need == "values"), None)
        as_needed = partial(replace, requires=requires, unblocks=UNBLOCKS["values"] if held else None)
        lookups = {
            name: step
            for name in act.missing
            if (step := self._side_calls.read(act.reads.get(name), call, f"May give the {name} for {act.object}"))
        }
        yield from (as_needed(step, supplies=True) for step in lookups.values())
        asked = answers(list(act.missing), state)
        askable = [name for name, value in act.missing.items() if not value.agent_writes]
        if unknown := unknown_values(act, state):
            yield about(act, "abstain", f"The principal does not know the {unknown[0]}, and nothing here looks it up")
        elif names := [name for name in askable if name not in lookups and name not in asked]:
            step = value_question(act, names, held or f"No value yet for {', '.join(names[:3])}")
            yield as_needed(step, guards=step.guards if held else None)
        elif held and not lookups:
            name = next(iter(asked or act.missing))
            lacks = f"The principal was asked for the {name}" if asked else f"The {name} is yours to write"
            reason = f"{lacks}: propose the call with it, or give it up"
            yield about(act, "abstain", reason, requires=requires)

    def _choice(self, call: CallContext) -> Candidate | None:
        name = call.tool.name
        if call.act.kind == "tool" and name not in self._choices:
            acts = [a for a in self._inventory if a.mode == "act" and a.object == name and not a.ruled_out]
            proposed = any(act.proposed for act in acts)
            self._choices[name] = (
                None if proposed else choice_question(acts, self._groundings[name], self._rule_context.state)
            )
        return self._choices.get(name) if call.act.kind == "tool" else None

    def _meeting(self, unmet: Unmet, call: CallContext, findings: Findings) -> Candidate:
        """The step that meets a rule."""
        act, need, reason = call.act, unmet.need, unmet.reason
        unblocks = UNBLOCKS[need]
        if request := unmet.pending:
            return awaiting(request, unmet, call)
        if need == "verify" and unmet.rule.check and unmet.due:
            if check := self._side_calls.check(unmet.rule.check.verify, unmet.due, call, findings):
                return replace(check, reasons=(reason,), unblocks=unblocks)
            reason, unblocks = f"Rule {unmet.rule.name} needs a check that is itself held", UNBLOCKS["approval"]
        if need == "confirm":
            return about(act, "ask", reason, question=consent_question(act, call.tool), unblocks=unblocks)
        if need == "wait":
            return about(act, "defer", reason, unblocks=unblocks, wait_seconds=unmet.wait_seconds)
        if need == "sandbox":
            if step := self._side_calls.rehearsal(unmet.rule, call, reason):
                return replace(step, unblocks=unblocks)
            reason, unblocks = f"Rule {unmet.rule.name} needs a dry run that is not allowed", UNBLOCKS["approval"]
        delegate = Delegate(id=unmet.rule.delegate, protocol="approval")
        step = about(act, "escalate", reason, delegate=delegate, unblocks=unblocks)
        opens = need == "approval" and unmet.rule.require != "forbid" and self._rule_context.ledger.runs(call.tool.name)
        return replace(step, reasons=(reason, "Running it opens the request")) if opens else step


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
        alarm=findings.alarm,
        asked=findings.asked,
        approval_id=findings.granted[0].id if findings.granted else None,
    )
