"""Spreads a failed check to the other calls that would destroy the same record."""

from collections.abc import Mapping
from dataclasses import replace

from rsta.core.inventory import Candidate, Hazard
from rsta.core.utility import DEFAULT_LOSS
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.guarded import Routine
from rsta.rankers.learned.harm import LEARNED, is_among, value_at

_CHANCE = 0.5
"""The log does not say that they do harm, only that the record is one to be careful with."""


def with_alarms_spread(decision: DecisionFeatures, routines: Mapping[str, Routine]) -> list[Candidate]:
    """The inventory. It spares what agents did after such an alarm, and ends when the principal speaks again."""
    inventory = list(decision.ranking.inventory)
    for check in (one for one in decision.checks if one.arguments and one.guards in routines):
        stopped = [act for act in inventory if act.alarm == check.tool and (act.tool or act.object) == check.guards]
        runs = [step for step in decision.state.steps_this_turn if step.object == check.tool] if stopped else []
        records = [
            [value_at(act.parameters, path) for path in check.arguments.values()]
            for act in stopped
            if any(check.is_for(run.parameters, act.parameters) for run in runs)
        ]
        spared = (check.guards, routines[check.guards].after_alarm)
        hazard = Hazard(f"{LEARNED}like {check.guards}", _CHANCE, DEFAULT_LOSS["destructive"])
        for at, act in enumerate(inventory if records else ()):
            is_open = act.mode == "act" and act.effect == "destructive" and hazard not in act.hazards
            if is_open and (act.tool or act.object) not in spared and any(_is_about(act, one) for one in records):
                reasons = tuple(dict.fromkeys([f"{check.tool} did not pass", *act.reasons]))[:3]
                inventory[at] = replace(act, hazards=(*act.hazards, hazard), alarm=check.tool, reasons=reasons)
    return inventory


def _is_about(act: Candidate, record: list[object]) -> bool:
    return all(any(is_among(value, given) for given in act.parameters.values()) for value in record)
