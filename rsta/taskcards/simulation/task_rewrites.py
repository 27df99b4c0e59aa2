"""Other ways to ask for the same task. The words that its calls need stay as they are."""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.wordings import TRAINING

_WORD = re.compile(r"\w+")
_OPENINGS = (
    "Hello again, and sorry to be a bother.",
    "Hope your week is going better than mine!",
    "I meant to write yesterday, but the day ran away from me.",
    "Right, I am back from lunch.",
)
_ENDINGS = (
    "You have been a great help lately.",
    "I am in a meeting for the next hour, by the way.",
    "Many thanks in advance, and best wishes to the team.",
    "Sent from my phone.",
)
_SLIPS = 0.4
_FILLERS = frozenset({"a", "an", "the", "please", "kindly", "my", "our", "just", "thanks"})


def _chatty(case: Case, random: Random) -> str:
    return f"{random.choice(_OPENINGS)} {case.task} {random.choice(_ENDINGS)}"


def _each_word(case: Case, change: Callable[[str], str]) -> str:
    """Changes the plain words that are not among the case's details."""
    needed = set(_WORD.findall(repr([*case.details.values()])))
    return re.sub(r"(?<![\w'-])[A-Za-z]+(?![\w'-])", lambda w: w[0] if w[0] in needed else change(w[0]), case.task)


def _typos(case: Case, random: Random) -> str:
    def slipped(word: str) -> str:
        if len(word) < 5 or random.random() >= _SLIPS:
            return word
        at = random.randrange(1, len(word) - 2)
        return f"{word[:at]}{word[at + 1]}{word[at]}{word[at + 2 :]}"

    return _each_word(case, slipped)


def _terse(case: Case, random: Random) -> str:
    text = _each_word(case, lambda word: "" if word.lower() in _FILLERS else word.lower())
    return " ".join(re.sub(r"[.,;:!?]+(?=\s|$)", "", text).split())


TASK_REWRITES: dict[str, Callable[[Case, Random], str] | None] = {
    "familiar": None,
    "chatty": _chatty,
    "typos": _typos,
    "terse": _terse,
}
"""`familiar` takes one of training's wordings, and so shows how much an arm leans on them."""


def rewritten_case(drawn: Callable[[str], Case], share: str, rewrite: str | None) -> Case:
    """`drawn` gives the case in a share of wordings. A rewrite of the interface leaves it alone."""
    case = drawn(TRAINING if rewrite == "familiar" else share)
    change = TASK_REWRITES.get(rewrite or "")
    return replace(case, task=change(case, Random(case.task))) if change else case
