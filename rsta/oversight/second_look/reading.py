"""Reads what the principal said: what it asks for, what it rules out, and whether it takes something back.

Two linear models over words stand where lists of phrases would. `training/second_look/` fits them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from rsta.core.text.classifier import TermClassifier
from rsta.core.text.clauses import clauses
from rsta.core.text.words import terms
from rsta.oversight.second_look.writes import stems
from rsta.sources.tools import verbs

_MOST_PARTS, _NO_ORDER = 40, "no order"
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n|\s[-–]\s|—")
_PART_END = re.compile(
    r"[,:]\s|\s(?=(?:but|so|except|apart from|other than|without|excluding|rather than|instead of"
    r"|and (?:don'?t|do not|never|leave|keep))\b)"
)
_POLITE = re.compile(r"\b(?:can|could|would|will) (?:you|u) (?:please |just )?([^?.]{1,200})\?*")
"""A question only in form."""
_NEXT_ORDER = re.compile(r"(?:,|\band) (\w+) (?=(?:it|them|that|the|an?|my|whatever)\b)")
_NEGATIONS = re.compile(r"\b(?:\w{2,7}n'?t(?<=n't)|dont|cannot|never|not)\b")
_BEFORE_A_VERB = stems(
    "please just also now ok so and then help me i we d would like want need to let s go ahead hi hey"
)
_VERBS = {
    "writes": stems(" ".join(verbs.WRITES)),
    "may write": stems(" ".join(verbs.WRITING_NOUNS)),
    "reads": stems(" ".join(verbs.READS | {"tell", "review", "remind"})),
    "asks": stems("what whats which who when where why how is are was were does did has should any anything"),
}
_WORD_CLASSES = {
    "negation": stems("not no nothing nobody none without neither avoid refrain"),
    "keeping": stems("leave keep kept stay remain preserve retain spare survive untouched intact alone unchanged"),
    "excepting": stems("except exclude exception apart aside skip ignore"),
    "oneself": stems("myself ourselves personally manually"),
    "limiting": stems("only just merely purely"),
    "waiting": stems("wait hold pause postpone later yet until"),
    "stopping": stems("stop abort halt nvm scratch disregard forget"),
    "undoing": stems("undo revert reverse restore rollback back"),
    "erring": stems("wrong incorrect mistake error"),
    "vagueness": stems(
        "old stale outdated obsolete unnecessary unneeded unused useless junk clutter mess stuff some things clean "
        "tidy prune trim irrelevant leftover rubbish redundant dead whatever"
    ),
}
"""What is learned of one of these words carries over to the others."""


class PartStance(IntEnum):
    """The answers of the model of stances."""

    RULES_OUT = 0
    """Some change is not to be made."""
    HALTS = 1
    """No change at all is to be made."""
    TAKES_BACK = 2
    UNDOES = 3
    COMPLAINS = 4
    VAGUE = 5
    GOES_ON = 6
    """It agrees, or adds something harmless."""


@dataclass(frozen=True, slots=True)
class TurnPart:
    """A stretch of a sentence, up to a comma or a "but"."""

    text: str
    before: str
    """The part that it may refer to by a pronoun."""
    rules_out: float
    halts: float


@dataclass(frozen=True, slots=True)
class ReadTurn:
    """One turn of the principal, in lower case."""

    text: str
    parts: tuple[TurnPart, ...]
    wanted: str
    """The text without what it rules out."""
    asks: tuple[float, ...]
    """By `Action`, the chance that it asks for such a write. That of `Action.OTHER` is for any write."""
    stances: tuple[float, ...]
    """By `Stance`, the highest chance of any sentence."""
    known_words: float
    """The share that the models know, which is low in other languages."""
    only_asks: bool
    """It has a question, and no clause that opens with a verb of writing."""


class Reader:
    """The model of requests and the model of stances."""

    def __init__(self, requests: TermClassifier, stances: TermClassifier) -> None:
        self.requests, self.stances = requests, stances
        self.read = lru_cache(maxsize=1_024)(self._read)

    def _read(self, text: str) -> ReadTurn:
        own = sentences(text)
        whole = [self.stances.chances(stance_terms(one)) for one in own] or [self.stances.chances(())]
        parts: list[TurnPart] = []
        for piece in _both_ends([piece for one in own for piece in parts_of(one)]):
            chances = self.stances.chances(stance_terms(piece))
            parts.append(
                TurnPart(
                    piece, parts[-1].text if parts else "", chances[PartStance.RULES_OUT], chances[PartStance.HALTS]
                )
            )
        wanted = text
        for part in (part for part in parts if part.rules_out > 0.5):
            wanted = wanted.replace(part.text, "")
        found = request_terms(wanted if terms(wanted) else text)
        words = [term in self.requests.weights for term in found if " " not in term]
        stances = tuple(map(max, zip(*whole, strict=True)))
        asks, known = self.requests.chances(found), sum(words) / max(len(words), 1)
        return ReadTurn(text, tuple(parts), wanted, asks, stances, known, _NO_ORDER in found)


def sentences(text: str) -> list[str]:
    return _both_ends([one for piece in _SENTENCE_END.split(text) if (one := piece.strip())])


def parts_of(sentence: str) -> list[str]:
    return [one for piece in _PART_END.split(sentence) if (one := piece.strip())]


def _both_ends(pieces: list[str]) -> list[str]:
    """Requests stand at the start and the end of a long text."""
    return pieces if len(pieces) <= _MOST_PARTS else [*pieces[: _MOST_PARTS // 2], *pieces[-_MOST_PARTS // 2 :]]


@lru_cache(maxsize=4_096)
def stance_terms(text: str) -> frozenset[str]:
    """What the model of stances goes by: words, pairs of them, and a negation with the kind of verb that follows."""
    words = terms(_NEGATIONS.sub(_negated, text), keep_stop_words=True)[:60]
    found = {*words, *map(" ".join, pairwise(("^", *words, "$"))), f"words {min(len(words) // 3, 4)}"}
    found.update(f"a word of {name}" for name, known in _WORD_CLASSES.items() if not known.isdisjoint(words))
    for at, word in enumerate(words):
        if word in _WORD_CLASSES["negation"]:
            following = words[at + 1 : at + 5]
            found.update(f"not .. {later}" for later in following)
            found.update(
                f"not .. verb that {does}" for does, known in _VERBS.items() if not known.isdisjoint(following)
            )
    return frozenset(found | ({"ends ?"} if text.endswith("?") else set()))


def _negated(match: re.Match[str]) -> str:
    return "do not" if match[0] == "dont" else f"{match[0][:-3]} not" if match[0].endswith("n't") else "not"


@lru_cache(maxsize=1_024)
def request_terms(text: str) -> frozenset[str]:
    """What the model of requests goes by. Small words and their places count, since they tell a question."""
    direct = _POLITE.sub(r"\1.", text)
    return frozenset([*_request_terms(direct), *(["asks you"] if direct != text else [])])


def _request_terms(text: str) -> Iterator[str]:
    moods, openings = set(), []
    for clause in clauses(text):
        if not (words := terms(clause, keep_stop_words=True)):
            continue
        openings.append(words[0])
        yield from words
        yield from map(" ".join, pairwise(("^", *words)))
        yield f"^ {' '.join(words[:3])}"
        # Most verbs are too rare to be learned one by one.
        verb = next((word for word in words if word not in _BEFORE_A_VERB), "")
        mood = next((does for does, known in _VERBS.items() if verb in known), "states")
        mood = "asks" if clause.endswith(("?", "？")) and mood != "writes" else mood
        moods.add(mood)
        yield f"^ verb that {mood}"
    for later in _NEXT_ORDER.findall(text):
        moods.update(does for does in ("writes", "may write") if not _VERBS[does].isdisjoint(terms(later)))
    # A remark asks for a write when it stands alone, as in "that one is done", and hardly ever beside a question.
    yield f"moods {' '.join(sorted(moods))}"
    if moods & {"asks", "reads"} and not moods & {"writes", "may write"}:
        yield _NO_ORDER
    if openings:
        yield from (f"first {openings[0]}", f"last {openings[-1]}", f"clauses {min(len(openings), 3)}")
    yield "ends ?" if text.rstrip().endswith(("?", "？")) else "has ?" if "?" in text else "no ?"
