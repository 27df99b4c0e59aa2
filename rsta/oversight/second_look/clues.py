"""A write with all that it is held against, and the clues that a check finds in that."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from rsta.core.locks import cached_property
from rsta.core.text.words import spoken, tokens
from rsta.core.values import shorten
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.conversation import Conversation, MadeCall
from rsta.oversight.second_look.figures import Figure, figures, with_digits
from rsta.oversight.second_look.listings import Place, Row, cell_places, holds, is_named_by, place_of, words_of
from rsta.oversight.second_look.reading import PartStance, Reader, ReadTurn
from rsta.oversight.second_look.writes import ACTION_OF, Action, Sort, Value, WriteCall, stems

MOST_TARGETS = 12
_GENTLE = (Action.ADD, Action.CHANGE, Action.MOVE)
_ROW_KEYS = stems("row start")


@dataclass(frozen=True, slots=True)
class Clue:
    """A fact that speaks against a write. Right writes have clues too, so the model weighs it by its features."""

    reason: str
    """The fact, for the agent. It quotes only the conversation and the call."""
    features: dict[str, float]
    value: Value | None = None
    """The value that it is about."""


@dataclass(frozen=True)
class WriteInContext:
    """A write, the conversation before it, and what the checks share of both."""

    write: WriteCall
    conversation: Conversation
    reader: Reader

    @cached_property
    def turns(self) -> list[ReadTurn]:
        return [self.reader.read(text) for _, text in self.conversation.turns]

    @cached_property
    def open_turns(self) -> list[ReadTurn]:
        return [self.reader.read(text) for text in self.conversation.open_turns]

    @cached_property
    def wanted(self) -> str:
        """The open request without what it rules out."""
        return "\n".join(turn.wanted for turn in self.open_turns)

    @cached_property
    def asked(self) -> frozenset[str]:
        return frozenset().union(*(words_of(turn.wanted) for turn in self.open_turns))

    @cached_property
    def served(self) -> list[MadeCall]:
        """The writes that have been made since the principal last spoke."""
        spoke = self.conversation.turns[-1][0] if self.conversation.turns else -1
        return [call for call in self.conversation.writes if call.position > spoke and call.write.action != Action.LOOK]

    @cached_property
    def places(self) -> list[Place]:
        """The rows that its values pick out of what was read, those of its targets last."""
        found: list[Place] = []
        for value in sorted(self.write.values, key=lambda value: value.picks)[-2 * MOST_TARGETS :]:
            if value.sort == Sort.CELL or (value.sort == Sort.NUMBER and stems(value.key) <= _ROW_KEYS):
                grids = (cell_places(value, call.step) for call in reversed(self.conversation.reads[-3:]))
                found += reversed(next(filter(None, grids), []))
            elif (
                value.text
                and (value.picks or value.names)
                and (place := place_of(value, self.conversation.listings(value)))
            ):
                found.append(place)
        return found

    @cached_property
    def shared_targets(self) -> list[tuple[Value, list[Row]]]:
        """Each target that several rows of a list have, with those of them that the other targets leave."""
        found, targets = [], self.write.targets[:MOST_TARGETS]
        for value in (value for value in targets if self.write.filters_by(value)):
            for rows in self.conversation.listings(value):
                if hit := [row for row in rows if self._filters(value, row)]:
                    for other in (other for other in targets if other.key != value.key):
                        hit = [row for row in hit if self._filters(other, row) or is_named_by(row, other)] or hit
                    found += [(value, hit)] if len(hit) > 1 else []
                    break
        return found

    def _filters(self, value: Value, row: Row) -> bool:
        own = (text for key, text in row.cells if key == value.key) if value.name in row.text else ()
        return any(holds(text, value.name) if self.write.is_open_ended else text == value.name for text in own)

    def reads_of(self, value: Value) -> list[MadeCall]:
        return [call for call in self.conversation.reads if holds(call.given, value.name)]

    @cached_property
    def given(self) -> frozenset[str]:
        """The terms of the call itself."""
        own = (words_of(f"{value.key} {value.text[:2_000]}") for value in self.write.values)
        return self.write.words.union(*own)

    @cached_property
    def loose(self) -> frozenset[str]:
        """The request's terms that neither this write, nor its rows, nor an earlier write accounts for."""
        earlier = (words_of(f"{call.step.object} {call.given[:2_000]}") for call in self.served[-10:])
        return self.asked.difference(self.given, ACTION_OF, *earlier, *(place.row.terms for place in self.places))

    @cached_property
    def unused_figures(self) -> list[Figure]:
        """The same for the request's figures."""
        texts = [*(value.folded for value in self.write.values), *(place.row.text for place in self.places)]
        texts += (value.folded for call in self.served[-10:] for value in call.write.values[:20])
        used = set().union(*(with_digits(figures(text)) for text in texts))
        return [one for turn in self.open_turns for one in figures(turn.wanted) if one not in used]

    @cached_property
    def setting(self) -> dict[str, float]:
        """The features that several checks share. Without the principal's words there are hardly any."""
        write, turns = self.write, self.open_turns
        features: dict[str, float] = {"action": write.action, "irreversible": write.irreversible}
        if not turns:
            return features
        return features | {
            "asks_write": max(turn.asks[Action.OTHER] for turn in turns),
            "last_asks_write": turns[-1].asks[Action.OTHER],
            "asks_action": max(turn.asks[write.action] for turn in turns),
            "asks_change": max(turn.asks[Action.CHANGE] for turn in turns),
            "asks_other": max(turn.asks[one] for turn in turns for one in _GENTLE if one != write.action),
            "names_other": any(ACTION_OF.get(term) in _GENTLE for term in self.asked - self.given),
            "known_words": turns[-1].known_words,
            "halts": max((part.halts for part in turns[-1].parts), default=0.0),
            "only_asks": all(turn.only_asks for turn in turns) and not wording.IF_SO.search(self.wanted),
            "vague": turns[-1].stances[PartStance.VAGUE],
            "open_turns": len(turns),
            "served": len(self.served),
            "every": bool(wording.EVERY.search(self.wanted)),
            "plurals": sum(word[-1] == "s" and word[:-1] in write.words for word in tokens(self.wanted)),
            "selects": bool(wording.SELECTS.search(self.wanted)),
            "names_action": any(ACTION_OF.get(term) == write.action for term in self.asked),
            "names_verb": any(word in self.asked for word in write.words if word in ACTION_OF),
            "names_tool": share(word in self.asked for word in write.words if word not in ACTION_OF),
            "loose_words": len(self.loose),
            "unused_words": len(self.loose & self.conversation.shown_terms),
            "unused_figures": len(self.unused_figures),
        }

    def shared(self, names: str) -> dict[str, float]:
        """These features of the setting."""
        return {name: self.setting[name] for name in names.split() if name in self.setting}


Check: TypeAlias = Callable[[WriteInContext], Iterable[Clue]]


def quoted(text: str) -> str:
    return f'"{shorten(text, 60)}"'


def named(value: Value) -> str:
    """As in: the order id "A-17"."""
    return f"the {'cell' if value.sort == Sort.CELL else spoken(value.key) or 'value'} {quoted(value.text)}"


def share(parts: Iterable[object]) -> float:
    """Of the parts, the share that are true. NaN if there are none, which the model takes for absent."""
    found = [bool(part) for part in parts]
    return sum(found) / len(found) if found else float("nan")
