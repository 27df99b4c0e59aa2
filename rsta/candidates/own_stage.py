"""Lets a stage of the user's own change the proposed calls, and carries on without it if it fails."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from rsta.candidates.context import Context
from rsta.candidates.proposals import with_proposals
from rsta.core.errors import PluginError
from rsta.core.inventory import Candidate, Inventory
from rsta.core.slates import Call, Evidence
from rsta.core.values import flaw

logger = logging.getLogger(__name__)

MOST_ADDED = 200
_BY_THE_SERVICE = Evidence(source="default", label="set by the service")


@dataclass(frozen=True)
class OwnStage:
    """Runs a user's stage as part of the pipeline.

    Runs before the shield and the rules, which therefore judge whatever it adds or changes.
    """

    name: str
    stage: Any

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        try:
            return self.strictly(inventory, context)
        except (Exception, SystemExit):
            logger.exception("The stage %s failed", self.name)
            warning = f"The stage {self.name} failed, so it is left out. The server's log has the cause."
            return replace(inventory, warnings=[*inventory.warnings, warning])

    def strictly(self, inventory: Inventory, context: Context) -> Inventory:
        """Like `apply`, but raises what the stage raises, and PluginError if it returns anything but sound calls."""
        returned, most = self.stage.apply(inventory.copy(), context), len(inventory) + MOST_ADDED
        if not isinstance(returned, Iterable) or isinstance(returned, str | bytes | Mapping):
            raise PluginError(f"{self.name} returned {returned!r:.80}. Return the candidates to keep.")
        if len(wanted := list(islice(returned, most + 1))) > most:
            raise PluginError(f"{self.name} returned too many candidates. Add at most {MOST_ADDED}.")
        before, kept = {act.identity: act for act in inventory}, {}
        for given in map(self._well_formed, wanted):
            act = before.get(given.identity) or self._checked(given, inventory, context)
            reasons, ruled_out = tuple(given.reasons), act.ruled_out or given.ruled_out
            kept[given.identity] = replace(act, reasons=reasons, fit=float(given.fit), ruled_out=ruled_out)
        # What was ruled out stays, so that the slate can still say why it cannot be had.
        dropped = [act for identity, act in before.items() if act.ruled_out and identity not in kept]
        return replace(inventory, candidates=[*kept.values(), *dropped])

    def _well_formed(self, given: object) -> Candidate:
        if not isinstance(given, Candidate) or given.mode != "act" or not isinstance(given.object, str):
            raise PluginError(f"{self.name} returned {given!r:.80}. Return a Candidate of mode `act` for each call.")
        if not isinstance(given.parameters, dict) or flaw(given.parameters):
            raise PluginError(f"{self.name} gave {given.object} parameters that are no JSON object. Use plain values.")
        if not (isinstance(given.fit, int | float) and 0 <= given.fit <= 1):
            raise PluginError(f"{self.name} gave {given.object} the fit {given.fit!r:.40}. Use a number from 0 to 1.")
        texts = [*given.reasons, given.ruled_out or ""] if isinstance(given.reasons, tuple | list) else [None]
        if not all(isinstance(text, str) and not flaw(text) for text in texts):
            raise PluginError(f"For {given.object}, {self.name} must give `reasons` as a list and `ruled_out` as text.")
        return given

    def _checked(self, given: Candidate, inventory: Inventory, context: Context) -> Candidate:
        """A new or changed call is checked as the agent's proposals are, and gets none of the belief that they do."""
        tools = inventory.matched.retrieved.tools if inventory.matched else []
        call = Call(object=given.tool or given.object or "", parameters=given.parameters)
        [act], problems = with_proposals([], [call], context.tools, tools, context.state_as_calls)
        if problems:
            raise PluginError(f"{self.name} returned a call that cannot be made. {problems[0]}")
        evidence = {name: _BY_THE_SERVICE if one.source == "proposal" else one for name, one in act.evidence.items()}
        act = replace(act, evidence=evidence, proposed=False, unsourced=(), repeats=False)
        same_item = (one for one in inventory if one.kind == "item" and one.object == str(act.item.get("id")))
        if item := next((one for one in same_item if one.tool == (act.tool or given.tool)), None):
            return replace(act, object=item.object, kind="item", tool=item.tool, row=item.row, match=item.match)
        return act
