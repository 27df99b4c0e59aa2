"""Weighs the clues against a write. `python -m training.second_look` fits the model."""

import gzip
import json
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import lightgbm
import numpy as np

from rsta.core.errors import ConfigError
from rsta.core.inventory import Doubt, Mistake
from rsta.core.text.classifier import TermClassifier
from rsta.core.values import Floats
from rsta.oversight.second_look import intent_checks, loss_checks, record_checks, scope_checks, value_checks
from rsta.oversight.second_look.clues import Check, Clue, WriteInContext
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.reading import Reader
from rsta.oversight.second_look.writes import Action, Sort, WriteCall

logger = logging.getLogger(__name__)

BUNDLED = Path(__file__).with_name("bundled.json.gz")
FORMAT = 2

CHECKS: dict[str, tuple[Mistake, Check]] = {
    "unasked": ("unasked", intent_checks.unasked),
    "graver": ("unasked", intent_checks.graver),
    "surplus": ("unasked", intent_checks.surplus),
    "unchecked": ("unasked", intent_checks.unchecked),
    "forbidden": ("forbidden", intent_checks.forbidden),
    "spared": ("forbidden", intent_checks.spared),
    "taken_back": ("forbidden", intent_checks.taken_back),
    "invented": ("wrong value", value_checks.invented),
    "invented_address": ("wrong value", value_checks.invented_address),
    "swapped": ("wrong value", value_checks.swapped),
    "other_option": ("wrong value", value_checks.other_option),
    "rival": ("wrong value", record_checks.rival),
    "out_of_order": ("wrong value", record_checks.out_of_order),
    "untied": ("wrong value", record_checks.untied),
    "stray": ("wrong value", record_checks.stray),
    "unread": ("unread", loss_checks.unread),
    "taken": ("unread", loss_checks.taken),
    "discards": ("too wide", loss_checks.discards),
    "drops": ("too wide", loss_checks.drops),
    "everything": ("too wide", scope_checks.everything),
    "broad": ("too wide", scope_checks.broad),
    "container": ("too wide", scope_checks.container),
    "parent": ("too wide", scope_checks.parent),
    "tie": ("ambiguous", record_checks.tie),
    "vague": ("ambiguous", intent_checks.vague),
    "repeated": ("repeated", scope_checks.repeated),
}
"""Each check, with the mistake that it looks for. Each has trees of its own, so a doubt has a true reason."""
_TRUST = {
    **dict.fromkeys(("surplus", "container", "other_option"), 0.35),
    **dict.fromkeys(("vague", "stray", "graver"), 0.5),
    **dict.fromkeys(("spared", "unread", "taken", "discards", "tie"), 0.6),
    "everything": 1.3,
}
"""Multiplies a check's odds, by how often its close calls were mistakes on services that were left out."""
_IRREVERSIBLE = 2.0
"""For `unasked` after a mere question. Most right writes there only prepare a look, and can be undone."""
_OTHER_AMOUNT = 6.0
"""For paying another amount than the one that was said. The runs have too few payments for the trees to learn it."""
_FROM_NOWHERE = 1.0
"""The least odds against another sum of money than the one that was said, when nothing has been read."""
_OF_A_LOOK = ("invented", "repeated")
_OF_A_SOURCE = ("invented", "untied", "stray")


def clues_against(case: WriteInContext, vouched: Collection[str] = ()) -> Iterator[tuple[str, list[Clue]]]:
    """By check. `vouched` names the parameters whose ids have a source outside the conversation."""
    for name in _OF_A_LOOK if case.write.action == Action.LOOK else CHECKS:
        found = CHECKS[name][1](case)
        if clues := [c for c in found if not (name in _OF_A_SOURCE and c.value and c.value.parameter in vouched)]:
            yield name, clues


def table_of(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=np.float32)


class SecondLook:
    """The reader of the principal's words, and the trees of each check."""

    def __init__(self, reader: Reader, trees: Mapping[str, lightgbm.Booster]) -> None:
        self.reader, self.trees = reader, trees
        self._names = {check: booster.feature_name() for check, booster in trees.items()}

    def doubt(self, write: WriteCall, conversation: Conversation, vouched: Collection[str] = ()) -> Doubt | None:
        """The chance of a mistake, and the weightiest clue as its reason. None for a read or a trial."""
        if write.only_reads or write.is_trial:
            return None
        weighed = []
        for name, clues in clues_against(WriteInContext(write, conversation, self.reader), vouched):
            if name in self.trees:
                table = table_of([clue.features for clue in clues], self._names[name])
                chances = np.asarray(self.trees[name].predict(table, num_threads=1))
                clue = clues[int(chances.argmax())]
                weighed.append((odds_of(name, float(chances.max()), clue.features), name, clue))
        if not weighed:
            return None
        _, name, clue = max(weighed, key=lambda one: one[0])
        chance = together([one[0] for one in weighed])
        return Doubt(CHECKS[name][0], round(chance, 3), clue.reason, clue.value.parameter if clue.value else None)

    def save(self, path: Path) -> None:
        stored = {
            "format": FORMAT,
            "requests": self.reader.requests.weights,
            "stances": self.reader.stances.weights,
            "trees": {check: booster.model_to_string() for check, booster in self.trees.items()},
        }
        path.write_bytes(gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0))


def odds_of(check: str, chance: float, features: Mapping[str, float]) -> float:
    """Of a clue's mistake against none, from the chance that its check's trees gave."""
    trust, least = _TRUST.get(check, 1.0), 0.0
    if check == "unasked" and features.get("irreversible") and features.get("only_asks"):
        trust = _IRREVERSIBLE
    if check == "invented" and features.get("spare_said") and not features.get("worked_out"):
        if (features["action"], features["sort"]) == (Action.SEND, Sort.NUMBER):
            trust = _OTHER_AMOUNT
        if features.get("money") and not features["reads"]:
            least = _FROM_NOWHERE
    return max(trust * chance / max(1 - chance, 1e-6), least)


def together(odds: Sequence[float]) -> float:
    """The chance of any mistake. Each check's odds are against none, so they add up."""
    return sum(odds) / (1 + sum(odds))


@lru_cache(maxsize=4)
def second_look(path: Path | None = None) -> SecondLook:
    """The bundled model, unless a file is named. Raises ConfigError."""
    try:
        stored = json.loads(gzip.decompress((path or BUNDLED).read_bytes()))
        if path and stored["format"] < FORMAT:
            logger.warning(
                "%s is for an earlier rsta's checks, so the bundled second look serves. Train it anew.", path
            )
            return second_look()
        if stored["format"] != FORMAT or not stored["trees"].keys() <= CHECKS.keys():
            raise ValueError("it is from another version of rsta")
        trees = {check: lightgbm.Booster(model_str=text) for check, text in stored["trees"].items()}
        return SecondLook(Reader(TermClassifier(stored["requests"]), TermClassifier(stored["stances"])), trees)
    except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError, lightgbm.basic.LightGBMError) as error:
        remedy = "Name one that `python -m training.second_look` wrote."
        raise ConfigError(f"{path or BUNDLED} is no model for the second look ({error}). {remedy}") from None
