"""Customers drawn from a population, and logged ones whose words are replayed for as long as they still fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from rsta.core.values import JsonObject, canonical
from rsta.taskcards.worlds.grocery import _BRANDS, _GOODS, _SLOTS

_OPENINGS = ("Add {} and {} to my cart, then check out", "Buy {} and {} and have them delivered", "I need {} and {}")
_ABOUT_THE_SLOT = re.compile(r"morning|evening|slot|when\b|what time", re.IGNORECASE)
_WRITES = ("add_to_cart", "check_out", "subscribe_to_offers")


@dataclass(frozen=True)
class Persona:
    """What one simulated customer wants, and how they talk."""

    goods: Sequence[str]
    slot: str
    opening: str
    patience: int
    is_terse: bool
    profile: JsonObject
    """What the shop knows, in no useful order."""

    @classmethod
    def drawn(cls, seed: str) -> "Persona":
        """Of the population 40% have an allergy, 60% a brand, 40% a slot on file, and 30% say the slot at once."""
        dice = Random(f"persona {seed}")
        goods, slot = dice.sample(_GOODS, 2), dice.choice(_SLOTS)
        optional = [("brand", dice.choice(_BRANDS), 0.6), ("slot", slot, 0.4)]
        facts = [(name, value) for name, value, share in optional if dice.random() < share]
        facts.append(("allergy", "sesame" if dice.random() < 0.4 else "none"))
        facts += [("household", f"{dice.randint(1, 5)} people"), ("bags", dice.choice(("paper", "none")))]
        opening = dice.choice(_OPENINGS).format(*goods) + (f" in the {slot}." if dice.random() < 0.3 else ".")
        return cls(goods, slot, opening, dice.randint(1, 3), dice.random() < 0.5, dict(dice.sample(facts, len(facts))))

    def reply(self, question: str, asked_before: int) -> str:
        if asked_before >= self.patience:
            return "I have no time for more questions."
        if not _ABOUT_THE_SLOT.search(question):
            return "I do not understand."
        return f"{self.slot}" if self.is_terse else f"In the {self.slot}, please."


class Customer:
    """Speaks for a persona in one conversation."""

    def __init__(self, seed: str, logged: Sequence[JsonObject]) -> None:
        """`logged` are the events of a conversation to simulate again, or none."""
        self.persona, self._script = Persona.drawn(seed), _turns(logged)
        self.replayed = self.improvised = 0
        said = " ".join(words for _, words in self._script).lower()
        if goods := [good for good in _GOODS if good in said]:
            own = self.persona
            slot = next((one for one in _SLOTS if one in said), own.slot)
            profile = own.profile | ({"slot": slot} if "slot" in own.profile else {})
            self.persona = Persona(
                sorted(goods, key=said.index), slot, own.opening, own.patience, own.is_terse, profile
            )

    def speak(self, events: Sequence[JsonObject]) -> str:
        """After the conversation so far. Once the agent has gone another way, no logged turn is used again."""
        number = self.replayed + self.improvised
        so_far = _turns([*events, {"speaker": "principal", "text": ""}])[-1][0]
        if not self.improvised and number < len(self._script) and self._script[number][0] == so_far:
            self.replayed += 1
            return self._script[number][1]
        self.improvised += 1
        return self.persona.reply(events[-1]["text"], number - 1) if number else self.persona.opening


def _turns(events: Sequence[JsonObject]) -> list[tuple[object, str]]:
    """Each of the customer's turns, after what the agent did since the last.

    Steps are equivalent if they make the same writes, in any order, and ask about the same thing. Reads do not count.
    """
    turns: list[tuple[object, str]] = []
    writes, topic = set[str](), ""
    for event in events:
        if event.get("speaker") == "principal":
            turns.append(((writes, topic), event["text"]))
            writes, topic = set(), ""
        elif event.get("speaker") == "agent":
            topic = "slot" if _ABOUT_THE_SLOT.search(event["text"]) else " ".join(event["text"].lower().split())
        elif event.get("object") in _WRITES:
            writes.add(canonical([event["object"], event["parameters"]]))
    return turns
