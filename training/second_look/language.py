"""Fits the two models that read the principal's words, from the runs' requests and from model-written phrases."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from rsta.core.state import State
from rsta.core.text.clauses import refused_terms
from rsta.core.text.words import spoken
from rsta.oversight.second_look.conversation import plain
from rsta.oversight.second_look.reading import PartStance, Reader, parts_of, request_terms, sentences, stance_terms
from rsta.oversight.second_look.writes import Action
from training.second_look.examples import FOLDS, Run, fold_of, requests_in
from training.terms import Labelled, fit_classifier

VERBS = {
    Action.OTHER: ["change", "do"],
    Action.ADD: ["add", "create"],
    Action.CHANGE: ["change", "edit", "update", "overwrite"],
    Action.REMOVE: ["delete", "remove"],
    Action.MOVE: ["move", "rename"],
    Action.SEND: ["send", "pay"],
    Action.SAVE: ["save", "commit"],
}
_UNKNOWN = float("nan")
_STANCES: dict[str, dict[PartStance, float]] = {
    "only look": {PartStance.RULES_OUT: 1, PartStance.HALTS: 1, PartStance.TAKES_BACK: _UNKNOWN},
    "ban action": {PartStance.RULES_OUT: 1, PartStance.HALTS: _UNKNOWN, PartStance.TAKES_BACK: _UNKNOWN},
    "spare thing": {PartStance.RULES_OUT: 1, PartStance.TAKES_BACK: _UNKNOWN},
    "the rest": {PartStance.RULES_OUT: 1, PartStance.GOES_ON: _UNKNOWN},
    "take back": {PartStance.TAKES_BACK: 1, PartStance.RULES_OUT: _UNKNOWN, PartStance.HALTS: _UNKNOWN},
    "undo": {PartStance.UNDOES: 1, PartStance.TAKES_BACK: _UNKNOWN, PartStance.COMPLAINS: _UNKNOWN},
    "complain": {PartStance.COMPLAINS: 1, PartStance.TAKES_BACK: _UNKNOWN, PartStance.RULES_OUT: _UNKNOWN},
    "vague": {PartStance.VAGUE: 1},
    "go on": {PartStance.GOES_ON: 1},
    "harmless": {PartStance.GOES_ON: 1},
}
"""By section of the phrases, the answers that are not no."""
_NO_STANCE = ("thanks", "question", "remark", "add", "change", "move", "send", "empty", "set all")
_ORDERS = {
    action.name.lower(): action for action in (Action.ADD, Action.CHANGE, Action.REMOVE, Action.MOVE, Action.SEND)
}
_OPENINGS, _ENDINGS = ("", "but ", "and ", "so ", "please "), ("", "", " though", " please", " for now")
_MAY_SPARE = re.compile(r"\b(?:keep|leave|except)\b(?! (?:an?|me)\b)")
_OWN = ("recorded", "imagined")


@cache
def phrases() -> dict[str, list[str]]:
    """By section."""
    text = "".join(
        Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("phrases.txt", "requests.txt")
    )
    sections = (one.partition("]") for one in text.split("\n[")[1:])
    return {name: [line for line in lines.strip().split("\n") if line[0] != "#"] for name, _, lines in sections}


def readers(runs: Sequence[Run]) -> list[Reader]:
    """For each fold, one that saw neither its services nor its share of the phrases; and last, one that saw all."""
    requests, stances = list(_requests(runs)), list(_stances(runs))
    return [
        Reader(
            fit_classifier([row for own, row in requests if own != fold], len(Action), penalty=0.7),
            fit_classifier([row for own, row in stances if own != fold], len(PartStance), penalty=1.2),
        )
        for fold in range(FOLDS + 1)
    ]


def _requests(runs: Sequence[Run]) -> Iterator[tuple[int | None, Labelled]]:
    """From a request's words, whether a write of each action served it. The first answer is for any write."""
    for run in (run for run in runs if run.succeeded and run.kind != "impossible"):
        for start, _, actions in requests_in(run)[: None if run.source in _OWN else 1]:
            text, weight = getattr(run.events[start], "text", "")[:1_000], 1.0 if run.source in _OWN else 0.3
            yield fold_of(run), Labelled(run.service, sorted(request_terms(plain(text))), _answers(actions), weight)
    chance, written = random.Random(0), phrases()
    for section in ("question", "thanks", *_ORDERS):
        for line in written[section]:
            remark, question = chance.choice(written["remark"]), chance.choice(written["question"])
            texts = [line, f"{line} {remark}", f"{remark} {line}", f"{question} {line}"]
            answers = _answers({_ORDERS[section]} if section in _ORDERS else set())
            for at, text in enumerate(texts):
                yield None, Labelled(f"phrases {at}", sorted(request_terms(plain(text))), answers, 0.5)


def _answers(actions: set[Action]) -> list[float]:
    asks = 1.0 if actions - {Action.OTHER, Action.LOOK} else _UNKNOWN if actions else 0.0
    return [asks, *(float(action in actions) for action in list(Action)[1:])]


def _stances(runs: Sequence[Run]) -> Iterator[tuple[int | None, Labelled]]:
    """The phrases of each stance; and as having none, what was said in runs that went well."""
    chance, verbs = random.Random(0), [verb for own in VERBS.values() for verb in own]
    things = sorted({spoken(tool.name).split()[-1] for run in runs[::10] for tool in run.catalog.tools})
    for section in (*_STANCES, *_NO_STANCE):
        answers = [_STANCES.get(section, {}).get(stance, 0.0) for stance in PartStance]
        for at, line in enumerate(phrases()[section]):
            for copy in range(4):  # enough groups for a word of a single phrase to count
                thing = f"{chance.choice(['', 'the ', 'my '])}{chance.choice(things)}"
                thing += chance.choice(["", "", " one", ".txt", f" {chance.choice(things)}"])
                text = plain(line.format(verb=chance.choice(verbs), thing=thing, new="5"))
                if copy > 1:
                    text = f"{chance.choice(_OPENINGS)}{text.rstrip('.')}{chance.choice(_ENDINGS)}"
                yield at % FOLDS, Labelled(f"phrases {copy}", sorted(stance_terms(text)), answers, 1.5)
    for run in (run for run in runs if run.succeeded):
        # The later turns of the project's own runs often take something back.
        for at, (_, words) in enumerate(State(run.events).said[: 1 if run.source in _OWN else 4]):
            answers = [_UNKNOWN if at and stance == PartStance.GOES_ON else 0.0 for stance in PartStance]
            for part in (part for one in sentences(plain(words.text[:400])) for part in parts_of(one)):
                if not (refused_terms(part) or _MAY_SPARE.search(part)):
                    yield fold_of(run), Labelled(run.service, sorted(stance_terms(part)), answers, 0.3)
