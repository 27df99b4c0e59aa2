"""Oversight's places in the pipeline: it joins the signals, adds the checks, and has the last word on the order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rsta.candidates.context import Context
from rsta.candidates.items.named import Basket
from rsta.config.rules import Risk
from rsta.config.schema import Config
from rsta.core.inventory import UNCHECKED, Candidate, Inventory, Ranking, tool_of
from rsta.core.ledger import HEALTH, Health
from rsta.core.telemetry.spans import stage
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.added_risks import with_risks
from rsta.oversight.asking import in_own_words
from rsta.oversight.context import RuleContext
from rsta.oversight.interventions import Overseer
from rsta.sources.signals.join import Signals


@dataclass(frozen=True)
class SignalStage:
    """Gives each call the private facts about it. It comes before oversight, because rules read them."""

    config: Config
    signals: Signals

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        principal, health, acts = context.state.principal, context.ledger.health, inventory.candidates
        with stage("signals"):
            tools = {at: tool_of(act, inventory.groundings) for at, act in enumerate(acts) if not act.ruled_out}
            self.signals.refresh()
            self.signals.prefetch(((acts[at], tool) for at, tool in tools.items()), principal)
            if self.config.signals or health or self.config.reads_health:
                acts = list(acts)
                for at, tool in tools.items():
                    given = acts[at].signals  # an imported run may say what they were at the time
                    acts[at] = replace(acts[at], signals=self.of(acts[at], tool, principal, health, given) | given)
        return replace(inventory, candidates=acts)

    def of(
        self,
        act: Candidate,
        tool: Tool,
        principal: JsonObject,
        health: Mapping[str, Health],
        given: Mapping[str, Json] = {},
    ) -> JsonObject:
        """One call's signals: the operator's, and the built-in one unless theirs has its name. `given` stands in."""
        signals = self.signals.for_call(act, tool, principal, without=given)
        if HEALTH not in self.config.signals and (tool.name in health or self.config.reads_health):
            signals[HEALTH] = health.get(tool.name, Health()).as_signal()
        return signals | {name: row for name, row in given.items() if name in (*self.config.signals, HEALTH)}


@dataclass(frozen=True)
class OversightStage:
    """Judges each call by the rules and risks, and adds the checks, questions and stops that compete with it."""

    config: Config
    joining: SignalStage
    """Checks are calls too, and need signals of their own."""

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        state, signals = context.state_as_calls, self.joining.signals
        with stage("oversight") as span:
            rule_context = RuleContext(self.config, state, context.ledger, context.tools.tool, signals.by_key)
            signals_for = partial(self.joining.of, principal=state.principal, health=context.ledger.health)
            acts = [_if_checkable(act, context) for act in inventory.candidates]
            steps = Overseer(rule_context, inventory.groundings, signals_for).complete(acts)
            if self.config.questions:
                steps = [in_own_words(step, self.config.questions) for step in steps]
            span.set_attribute("rsta.inventory.size", len(steps))
        return replace(inventory, candidates=steps, warnings=[*inventory.warnings, *signals.warnings()])

    def add_risks(self, steps: Sequence[Candidate], risks: Sequence[Risk], context: Context) -> list[Candidate]:
        """Applies learned risks to the steps that `apply` gave."""
        state, rows = context.state_as_calls, self.joining.signals.by_key
        rule_context = RuleContext(self.config, state, context.ledger, context.tools.tool, rows)
        signals_for = partial(self.joining.of, principal=state.principal, health=context.ledger.health)
        return with_risks(steps, risks, rule_context, signals_for)


def _if_checkable(act: Candidate, context: Context) -> Candidate:
    """Rules out a call that the gateway would refuse because it cannot check the stock or the budget."""
    tools = context.tools
    if act.ruled_out or act.effect == "read" or not tools.item_indexes or tools.items_given:
        return act
    tool = tools.tool(act.tool or act.object or "")
    cause = tool and Basket.of(tools.item_indexes, tool, act.parameters).unchecked(context.state.principal)
    return replace(act, ruled_out=f"{UNCHECKED}. {cause}") if tool and cause and context.ledger.runs(tool.name) else act


def enforce_rules(ranking: Ranking) -> Ranking:
    """Whatever a ranker said: drops what is ruled out, and lifts the steps that meet a held call's rules above it."""
    steps = ranking.inventory
    remedies: dict[int, list[int]] = defaultdict(list)
    for at, step in enumerate(steps):
        if step.serves is not None and step.unblocks is not None and not step.ruled_out:
            remedies[step.serves].append(at)
    allowed = [at for at in ranking.order if not any(steps[one].ruled_out for one in (at, *steps[at].parts))]
    held = {at for at in allowed if steps[at].mode == "act" and steps[at].requires}
    if not held:
        return replace(ranking, order=allowed)
    lawful: dict[object, int] = {}
    for at in allowed:
        for call in (at, *steps[at].parts) if at in held else ():
            for remedy in remedies[call] if steps[call].requires else ():
                lawful.setdefault(steps[remedy].identity, remedy)
        lawful.setdefault(steps[at].identity, at)
    return replace(ranking, order=list(lawful.values()))
