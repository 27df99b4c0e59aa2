"""Puts one exact call to the rules, as the gateway enforces them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.named import Basket
from rsta.config.rules import Rule
from rsta.core.approvals import Approval
from rsta.core.calls import Verdict
from rsta.core.grants import Grant
from rsta.core.inventory import OVER_BUDGET, Candidate, Doubt
from rsta.core.ledger import Health, Ledger
from rsta.core.state import State, Step
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, same_value
from rsta.oversight.context import CallContext, RuleContext, doubt_about, looked_up_as
from rsta.oversight.findings import Unmet, apply_rules, names_of
from rsta.oversight.second_look.conversation import Conversation
from rsta.pipeline import LivePipeline

MAX_ITEMS = 250
"""The rules look at the whole call once for each item, which takes quadratic time."""


@dataclass
class Ruling:
    """What the rules say of one call: clear, held or refused, and why."""

    refusal: str | None = None
    refused_by: list[str] = field(default_factory=list)
    rejected: Approval | None = None
    unmet: list[Unmet] = field(default_factory=list)
    granted: list[Approval] = field(default_factory=list)
    grants: dict[str, Grant] = field(default_factory=dict)
    """By rule, the grant that stands in for its approval."""
    notes: list[str] = field(default_factory=list)
    """For the operator: they may quote a signal."""

    @property
    def verdict(self) -> Verdict:
        return "refused" if self.refusal else "held" if self.unmet else "clear"

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(self.refused_by if self.refusal else (one.rule.name for one in self.unmet)))


class CallUnderReview:
    """A call with its signals. Fetching them may be slow, so it comes before the transaction in which `rule` runs.

    The call is looked at once for each item that it names, and for both the principal of the request and the verified
    one. All must be clear, which is why nothing that a request says can widen its authority.
    """

    def __init__(
        self,
        pipeline: LivePipeline,
        action_space: ActionSpace,
        tool: Tool,
        arguments: JsonObject,
        principal: JsonObject,
        verified: JsonObject | None,
        health: Mapping[str, Health],
        recorded: JsonObject | None = None,
        *,
        first_view_only: bool = False,
    ) -> None:
        """`recorded` signals stand in for those of the sources. The log has only those of the first view."""
        self.tool, self.arguments = tool, arguments
        self._config, self._action_space = pipeline.config, action_space
        self._fetch, self._recorded = pipeline.signals.by_key, recorded or {}
        self._looked_up: JsonObject = {}
        self._doubts: list[Doubt | None] = []
        principals = [principal] if verified is None or same_value(verified, principal) else [principal, verified]
        plain = Candidate("act", tool.name, arguments, effect=tool.effect)
        basket = Basket.of(action_space.item_indexes, tool, arguments)
        self.views: list[tuple[Candidate, JsonObject]] = []
        for who in principals:
            act = plain if tool.effect == "read" else replace(plain, ruled_out=_obstacle(basket, who))
            self.views += [(replace(act, item=one.item), who) for one in basket.items] or [(act, who)]
        self.rules: list[Rule] = [
            rule for rule in self._config.rules if any(rule.covers(*names_of(act)) for act, _ in self.views)
        ]
        if self.rules and len(self.views) > MAX_ITEMS * len(principals):
            too_many = f"A call under a rule may name up to {MAX_ITEMS} different items"
            self.views, self.rules = [(replace(plain, ruled_out=too_many), principal)], []
        # Harm is learned from a write's signals, and behind passthrough no slate has logged them.
        teaches = self._config.signals and tool.effect != "read" and len(self.views) <= len(principals)
        if teaches or (self.rules and (self._config.signals or self._config.reads_health)):
            pipeline.signals.refresh(any_case=True)
            for at, (act, who) in enumerate(self.views):
                given = {} if at and first_view_only else self._recorded
                self.views[at] = replace(act, signals=pipeline.signals_for(act, tool, who, health, given)), who
            wanted = (name for rule in self.rules for part in rule.expressions for name in part.lookups)
            if any(not self._config.signals[name].is_table for name in wanted):
                self.rule(State((), now=time.time()), Ledger())  # fetches the rows whose keys the call alone gives

    @property
    def signals(self) -> JsonObject:
        """After `rule`, also the rows that it looked up."""
        return self.views[0][0].signals | self._looked_up

    def take_second_look(self, state: State, arguments: JsonObject) -> Doubt | None:
        """Gives the call the doubt that its rules will read. `arguments` are masked as `state` is."""
        self._doubts = [self._doubt_in(state, arguments)]
        return self._doubts[0]

    def _doubt_in(self, state: State, arguments: JsonObject) -> Doubt | None:
        act = replace(self.views[0][0], parameters=arguments)
        return doubt_about(self._config, Conversation(state, self._action_space.tool), act, self.tool)

    def _doubt(self, state: State, ledger: Ledger) -> Doubt | None:
        """A call that is judged again, from the log or a test case, comes with its words and its calls apart."""
        if self._doubts:
            return self._doubts[0]
        if ledger.witnessed and not state.steps:
            timed = [pair for one in (state, ledger.witnessed) for pair in zip(one.times, one.events, strict=True)]
            # A test case's words have the time of the call itself, and come before its steps.
            timed.sort(key=lambda pair: 0.0 if pair[0] >= state.now and not isinstance(pair[1], Step) else pair[0])
            state = State(tuple(event for _, event in timed), principal=state.principal)
        return self._doubt_in(state, self.arguments)

    def _row(self, signal: str, key: str) -> Json:
        name = looked_up_as(signal, key)
        if name not in self._looked_up:
            self._looked_up[name] = self._recorded[name] if name in self._recorded else self._fetch(signal, key)
        return self._looked_up[name]

    def rule(self, state: State, ledger: Ledger) -> Ruling:
        """`state` gives the clock and the conversation; the calls that count are `standing.witnessed`."""
        checks = (rule.check.verify for rule in self.rules if rule.check)
        checkers = {name: tool for name in checks if (tool := self._action_space.tool(name))}
        ruling = Ruling(refusal=next(filter(None, (act.ruled_out for act, _ in self.views)), None))
        ledger = replace(ledger, enforcing=True)
        rule_context = None
        for act, who in self.views if self.rules else ():
            if rule_context is None or rule_context.state.principal is not who:
                theirs = replace(state, principal=who)
                rule_context = RuleContext(self._config, theirs, ledger, self._action_space.tool, self._row)
                rule_context.doubt = lambda act, tool: self._doubt(state, ledger)
            findings = apply_rules(CallContext(act, self.tool, rule_context), checkers)
            ruling.refusal = ruling.refusal or findings.forbidden
            ruling.rejected = ruling.rejected or findings.rejected
            ruling.refused_by += findings.forbidden_by
            known = {(one.rule.name, one.need) for one in ruling.unmet}
            ruling.unmet += [one for one in findings.unmet if (one.rule.name, one.need) not in known]
            ruling.granted += findings.granted
            ruling.grants |= findings.grants
            ruling.notes += findings.notes
        return ruling


def _obstacle(basket: Basket, principal: JsonObject) -> str | None:
    """Stock and permissions are private; the budget is the principal's own fact."""
    cause = basket.obstacle(principal)
    if cause is None:
        return basket.unchecked(principal)
    return cause if cause.startswith(OVER_BUDGET) else "The item is not available to this principal"
