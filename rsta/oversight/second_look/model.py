"""Weighs the clues against a write. `python -m training.second_look` fits the model."""

import gzip
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import lightgbm
import numpy as np

from rsta.core.errors import ConfigError
from rsta.core.inventory import Doubt, Mistake
from rsta.core.text.classifier import TermClassifier
from rsta.core.values import Floats
from rsta.oversight.second_look import intent_checks, record_checks, scope_checks
from rsta.oversight.second_look.clues import Check, Clue, share
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.wording import request_terms
from rsta.oversight.second_look.writes import Action, WriteCall

BUNDLED = Path(__file__).with_name("bundled.json.gz")
FORMAT = 1

CHECKS: dict[str, tuple[Mistake, Check]] = {
    "unasked": ("unasked", intent_checks.unasked),
    "graver": ("unasked", intent_checks.graver),
    "unchecked": ("unasked", intent_checks.unchecked),
    "forbidden": ("forbidden", intent_checks.forbidden),
    "taken_back": ("forbidden", intent_checks.taken_back),
    "invented": ("wrong value", record_checks.invented),
    "invented_address": ("wrong value", record_checks.invented_address),
    "rival": ("wrong value", record_checks.rival),
    "unread": ("unread", scope_checks.unread),
    "discards": ("too wide", scope_checks.discards),
    "everything": ("too wide", scope_checks.everything),
    "broad": ("too wide", scope_checks.broad),
    "container": ("too wide", scope_checks.container),
    "tie": ("ambiguous", record_checks.tie),
    "vague": ("ambiguous", intent_checks.vague),
    "repeated": ("repeated", scope_checks.repeated),
}
"""Each check, with the mistake that it looks for. Each has trees of its own, so a doubt has a true reason."""
_OF_A_LOOK = ("invented", "repeated")


def clues_against(write: WriteCall, conversation: Conversation) -> Iterator[tuple[str, Clue]]:
    for name in _OF_A_LOOK if write.action == Action.LOOK else CHECKS:
        yield from ((name, clue) for clue in CHECKS[name][1](write, conversation))


def reading(requests: TermClassifier, turns: Sequence[str], action: Action) -> dict[str, float]:
    """How likely the open turns are to ask for any write, and for one of this action.

    `requests` answers for each action. Its first answer, that of `Action.OTHER`, is for any write.
    """
    if not turns:
        return {}
    chances = [requests.chances(request_terms(text)) for text in turns]
    words = [term for term in request_terms(turns[-1]) if " " not in term]
    return {
        "asks_write": max(one[0] for one in chances),
        "last_asks_write": chances[-1][0],
        "asks_action": max(one[action] for one in chances),
        "asks_change": max(one[Action.CHANGE] for one in chances),
        "known_words": share(term in requests.weights for term in words),
    }


def table_of(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=np.float32)


class SecondLook:
    """The model of requests, and the trees of each check."""

    def __init__(self, requests: TermClassifier, trees: Mapping[str, lightgbm.Booster]) -> None:
        self.requests, self.trees = requests, trees
        self._names = {check: booster.feature_name() for check, booster in trees.items()}

    def doubt(self, write: WriteCall, conversation: Conversation, vouched: Collection[str] = ()) -> Doubt | None:
        """The weightiest clue, with the chance that the write is a mistake. None for a read or a trial.

        `vouched` names the parameters whose ids have a source outside the conversation.
        """
        if write.only_reads or write.is_trial:
            return None
        read = reading(self.requests, conversation.open_turns, write.action)
        weighed = []
        for name, found in groupby(clues_against(write, conversation), key=lambda pair: pair[0]):
            clues = [c for _, c in found if not (name == "invented" and c.value and c.value.parameter in vouched)]
            if clues and name in self.trees:
                table = table_of([clue.features | read for clue in clues], self._names[name])
                chances = np.asarray(self.trees[name].predict(table, num_threads=1))
                weighed.append((float(chances.max()), name, clues[int(chances.argmax())]))
        if not weighed:
            return None
        chance, name, clue = max(weighed, key=lambda one: one[0])
        return Doubt(CHECKS[name][0], round(chance, 3), clue.reason, clue.value.parameter if clue.value else None)

    def save(self, path: Path) -> None:
        trees = {check: booster.model_to_string() for check, booster in self.trees.items()}
        text = json.dumps({"format": FORMAT, "requests": self.requests.weights, "trees": trees}, separators=(",", ":"))
        path.write_bytes(gzip.compress(text.encode(), mtime=0))


@lru_cache(maxsize=4)
def second_look(path: Path | None = None) -> SecondLook:
    """The bundled model, unless a file is named. Raises ConfigError."""
    try:
        stored = json.loads(gzip.decompress((path or BUNDLED).read_bytes()))
        if stored["format"] > FORMAT or not stored["trees"].keys() <= CHECKS.keys():
            raise ValueError("it is from a newer rsta")
        trees = {check: lightgbm.Booster(model_str=text) for check, text in stored["trees"].items()}
        return SecondLook(TermClassifier(stored["requests"]), trees)
    except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError, lightgbm.basic.LightGBMError) as error:
        remedy = "Name one that `python -m training.second_look` wrote."
        raise ConfigError(f"{path or BUNDLED} is no model for the second look ({error}). {remedy}") from None
