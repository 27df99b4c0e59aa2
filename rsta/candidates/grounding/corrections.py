"""Overrules the value model where the wording is plain but the training data seldom shows it."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from rsta.candidates.grounding.options import Option
from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import Form, shapes
from rsta.core.state import State
from rsta.core.text.clauses import corrects
from rsta.core.text.words import name_terms
from rsta.core.tools import Tool, own_name

_SURE, _DOUBTED = 0.7, 0.1


class Choice(NamedTuple):
    chance: float
    option: Option


Ranked: TypeAlias = dict[Slot, list[Choice]]


class Corrections:
    def __init__(self, state: State, options: Iterable[tuple[Slot, list[Option]]]) -> None:
        identifiers = [(slot, found) for slot, found in options if slot.role == Role.IDENTIFIER]
        self._things = {term for slot, _ in identifiers for term in slot.things}
        self._taking_back = len(state.said) > 1 and corrects(state.latest_words)
        said = (option.said for _, found in identifiers for option in found if option.said)
        self._by_prefix = {_prefix(offer.identity): offer.names for offer in said if offer.names in self._things}

    def apply(self, tool: Tool, ranked: Ranked) -> Ranked:
        """Each parameter's choices, likeliest first."""
        verb = frozenset(name_terms(own_name(tool.name))[:1]) if tool.effect != "read" else frozenset()
        corrected = {}
        for slot, choices in ranked.items():
            if slot.role == Role.IDENTIFIER:
                choices = [_unless_already_so(choice, verb) for choice in choices]
            if self._things:
                choices = [self._as_introduced(slot, choice, ranked) for choice in choices]
            choices = sorted(choices, key=lambda choice: -choice.chance)
            corrected[slot] = _as_corrected(choices) if self._taking_back and choices else choices
        return corrected

    def _as_introduced(self, slot: Slot, choice: Choice, ranked: Ranked) -> Choice:
        """In "refund order 1042" the number is the order's id: no amount, and no id of anything else."""
        option = choice.option
        if option.said is None or (option.seen and option.seen.source != "call"):
            return choice
        value, thing = option.said.identity, option.said.names
        if thing not in self._things:
            thing = self._by_prefix.get(_prefix(value), "") if option.said.form == Form.CODE else ""
        if not thing or (value.isdigit() and len(value) < 3):  # "order 2 lamps" names no order
            return choice
        if thing in slot.things:
            return Choice(max(choice.chance, _SURE * (slot.role == Role.IDENTIFIER and not option.used)), option)
        of_another = slot.things if slot.role == Role.IDENTIFIER else any(thing in other.things for other in ranked)
        return Choice(choice.chance * _DOUBTED, option) if of_another else choice


def _prefix(code: str) -> tuple[str, str]:
    """BK-1 and BK-20 are ids of one sort."""
    return code.rstrip("0123456789"), shapes(code)[0]


def _unless_already_so(choice: Choice, verb: frozenset[str]) -> Choice:
    """A badge whose status is "revoked" is not the one to revoke."""
    done = verb and any(not verb.isdisjoint(record.states) for record in choice.option.records)
    return Choice(choice.chance * _DOUBTED, choice.option) if done else choice


def _as_corrected(choices: list[Choice]) -> list[Choice]:
    """After "no, I meant March 4th", the new value replaces the old one, if it is the only one of its form."""
    old = choices[0]
    if not old.option.said_ago or old.option.offer.form not in (Form.CODE, Form.DATE, Form.EMAIL, Form.PATH):
        return choices
    shape = shapes(old.option.offer.identity)[0]
    new = [c for c in choices if c.option.said_ago == 0 and shapes(c.option.offer.identity)[0] == shape]
    if len(new) != 1:
        return choices
    rest = (Choice(c.chance * _DOUBTED, c.option) for c in choices if c is not new[0])
    return [Choice(old.chance, new[0].option), *rest]
