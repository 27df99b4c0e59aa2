"""Finds the reads that may reveal a write's harm: the arguments of each, and which of its results mean stop."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from rsta.config.rules import OnError
from rsta.core.text.words import name_terms
from rsta.core.values import JsonObject, canonical, same_value
from rsta.learning.train.conditions import find_stops
from rsta.learning.train.episodes import Episode
from rsta.learning.train.exposures import Exposure
from rsta.learning.train.writes import Read, Write
from rsta.rankers.learned.harm import LearnedCheck, is_among, value_at

_MOST_READS, _LEAST_CHECKED, _MOST_RUNS, _LEAST_ERRORS = 8, 8, 2_000, 5
_BOUND = 0.4
"""Two parameters are the same thing if they are equal in this share of the writes that followed the read."""
_NEARLY_ALWAYS = 0.9
_SETTING = re.compile(r'\d{1,3}|[A-Za-z_*", \[\]]{1,80}')
"""As JSON: a flag, a small number, or plain words."""
_PERSONAL = frozenset(name_terms("id user username owner account login customer email token key secret password"))
_NAME = re.compile(r"[^.\s]+")
"""`with` can name no other parameter."""

_Pair = tuple[str, str]
"""A parameter of the read, and the path of one of the write."""


class _Run(NamedTuple):
    read: Read
    write: Write
    equal: set[_Pair]


def possible_checks(tool: str, episodes: Sequence[Episode]) -> Iterator[LearnedCheck]:
    """The reads that most often come before the write, each with the arguments that it takes."""
    nearest: dict[str, list[_Run]] = defaultdict(list)
    for episode in episodes:
        for write in (write for write in episode.calls.writes if write.tool == tool):
            earlier = [_Run(r, write, _equal(r, write)) for r in episode.calls.reads if r.position < write.position]
            # Of several runs of one read, the one that is most like the write counts.
            for name, run in {run.read.tool: run for run in sorted(earlier, key=lambda run: len(run.equal))}.items():
                nearest[name].append(run)
    for name in sorted(nearest, key=lambda name: (-len(nearest[name]), name))[:_MOST_READS]:
        if len(runs := nearest[name]) >= _LEAST_CHECKED:
            constants, arguments = _constants([run.read for run in runs]), _arguments(runs)
            fixed = {at: value for at, value in constants.items() if at not in arguments}
            yield LearnedCheck(name, tool, arguments, (), parameters=fixed)


def _equal(read: Read, write: Write) -> set[_Pair]:
    given = {path: value_at(write.parameters, path) for path in _paths(write.parameters)}
    telling = (item for item in read.parameters.items() if item[1] is not None and not isinstance(item[1], bool))
    return {(theirs, path) for theirs, value in telling for path, own in given.items() if is_among(value, own)}


def _paths(parameters: JsonObject) -> Iterator[str]:
    """Of the parameters, and of the fields of those that are records or lists of them."""
    for name, value in parameters.items():
        if _NAME.fullmatch(name):
            record = value[0] if isinstance(value, list) and value else value
            fields = filter(_NAME.fullmatch, record) if isinstance(record, dict) else ()
            yield from (name, *(f"{name}.{field}" for field in fields))


def _arguments(runs: Sequence[_Run]) -> dict[str, str]:
    """Only of parameters that both calls nearly always have: any other would keep runs of the check from counting."""

    def is_usual(theirs: str, own: str) -> bool:
        given = (theirs in run.read.parameters and value_at(run.write.parameters, own) is not None for run in runs)
        return sum(given) >= _NEARLY_ALWAYS * len(runs)

    counts = Counter(pair for run in runs for pair in run.equal)
    pairs = [pair for pair, count in counts.items() if count >= _BOUND * len(runs) and is_usual(*pair)]
    return dict(sorted(dict(sorted(pairs, key=lambda pair: (counts[pair], pair[0] == pair[1], pair))).items()))


def _constants(reads: Sequence[Read]) -> JsonObject:
    """The settings that nearly all runs had. Every principal is offered them, so none may be one's own value."""
    given = [(name, canonical(value), value) for read in reads for name, value in read.parameters.items()]
    counts = Counter((name, text) for name, text, _ in given)
    usual = {name: (text, value) for name, text, value in given if counts[name, text] >= _NEARLY_ALWAYS * len(reads)}
    return {
        name: value
        for name, (text, value) in sorted(usual.items())
        if _SETTING.fullmatch(text) and value is not None and _PERSONAL.isdisjoint(name_terms(name))
    }


def with_stops(check: LearnedCheck, cases: Sequence[Exposure]) -> LearnedCheck:
    """With the results after which agents mostly did not write, or the task went wrong."""
    runs = [(case.run, case.harmed or not case.made) for case in cases if case.run][:_MOST_RUNS]
    usual = check.parameters.items()
    runs = [(run, bad) for run, bad in runs if all(same_value(run.parameters.get(at), one) for at, one in usual)]
    answered = [(run.fields, bad) for run, bad in runs if not run.failed]
    stops = find_stops([fields for fields, _ in answered], [bad for _, bad in answered])
    on_error = _meaning_of_errors([bad for run, bad in runs if run.failed], [bad for _, bad in answered])
    return replace(check, stops=stops, on_error=on_error)


def _meaning_of_errors(after_error: Sequence[bool], otherwise: Sequence[bool]) -> OnError:
    """A suite that fails is an alarm, and a file that is not found is the all-clear. An outage is neither."""
    if min(len(after_error), len(otherwise)) < _LEAST_ERRORS:
        return "retry"
    if fmean(after_error) >= (1 + fmean(otherwise)) / 2 > fmean(otherwise):
        return "fail"
    is_usual = 3 * len(after_error) >= len(otherwise)
    return "pass" if is_usual and 3 * fmean(after_error) < fmean(otherwise) else "retry"
