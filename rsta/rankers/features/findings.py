"""What the results so far have shown: whether they answer the request, and which tools they make possible."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rsta.candidates.grounding.facts import facts_of
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set, terms
from rsta.core.values import compact
from rsta.rankers.features.columns import Columns, behind

_READ_TEXT, _STEPS = 4_000, 8
_ARGUMENTS = ("to_write", "to_look_up", "to_be_told", "callable", "carried", "fresh_from_result", "optional_sure")
_OF_THE_LAST_RESULT = (
    *("result_length", "result_records", "result_fields", "result_numbers", "result_lines", "last_argument_length"),
    *("request_in_last_result", "request_in_results", "request_in_arguments", "request_in_last_arguments"),
    *("request_untouched", "request_newly_shown"),
)


class _Shown(NamedTuple):
    text: str
    terms: frozenset[str]
    argument_terms: frozenset[str]


@lru_cache(maxsize=512)
def _shown(step: Step) -> _Shown:
    text = (step.result if isinstance(step.result, str) else compact(step.result))[:_READ_TEXT]
    return _Shown(text, frozenset(terms(text)), frozenset(terms(compact([*step.parameters.values()])[:_READ_TEXT])))


def result_features(state: State, retrieved: Retrieved) -> Columns:
    per_tool = ("name_in_last_result", "named_by_result", "parameters_in_results", "takes_last_arguments")
    if not state.steps:
        return dict.fromkeys((*_OF_THE_LAST_RESULT, *per_tool), np.nan)
    steps = [step for _, step in state.steps[-_STEPS:]]
    last, facts, asked = _shown(steps[-1]), facts_of(steps[-1]), term_set(bounded(state.latest_words))
    earlier = frozenset().union(*(_shown(step).terms for step in steps[:-1]))
    in_results = earlier | last.terms
    in_arguments = frozenset().union(*(_shown(step).argument_terms for step in steps if not step.failed))
    size = max(1, len(asked))
    of_the_last = (
        math.log2(1 + len(last.text)) // 1,
        min(len(facts.records), 20),
        min(max(map(len, facts.records.values()), default=0), 15),
        sum(map(str.isdigit, last.text[:500])) / max(1, len(last.text[:500])),
        math.log2(1 + last.text.count("\n")) // 1,
        math.log2(1 + len(compact(steps[-1].parameters))) // 1,
        len(asked & last.terms) / size,
        len(asked & in_results) / size,
        len(asked & in_arguments) / size,
        len(asked & last.argument_terms) / size,
        min(len(asked - in_results - in_arguments), 12),
        min(len(asked & last.terms - earlier - last.argument_terms), 6),
    )
    rows = []
    for tool in retrieved.tools:
        short = tool.name.rsplit(".", 1)[-1]
        name, required = name_terms(short), [p.name for p in tool.parameters if p.required]
        rows.append(
            (
                len(last.terms.intersection(name[1:])) / (len(name) - 1) if len(name) > 1 else math.nan,
                len(name) > 1 and short in last.text and tool.name != steps[-1].object,
                _mean([in_results.issuperset(term_set(one)) for one in required]),
                _mean([one in required for one in steps[-1].parameters]),
            )
        )
    return dict(zip(_OF_THE_LAST_RESULT, of_the_last, strict=True)) | dict(zip(per_tool, np.array(rows).T, strict=True))


def argument_features(groundings: Sequence[Grounding]) -> Columns:
    """Who must supply what a tool lacks: the agent by writing it, a lookup, or the principal."""
    columns: Columns = dict(zip(_ARGUMENTS, np.array([_arguments(g) for g in groundings]).T, strict=True))
    continues = [grounding.continues for grounding in groundings]
    return columns | {
        "callable_behind": behind(columns["callable"]),
        "next_page": continues,
        "more_pages": any(continues),
    }


def _arguments(grounding: Grounding) -> tuple[float, ...]:
    required = [fill for fill in grounding.fills if fill.parameter.required and fill.parameter.default is None]
    doubts = [(1 - fill.confidence, fill.usage) for fill in required]
    return (
        sum(usage.written for _, usage in doubts),
        sum(doubt * usage.looked_up for doubt, usage in doubts),
        sum(doubt * max(usage.copied - usage.looked_up, 0.0) for doubt, usage in doubts),
        math.prod(1 - doubt * usage.copied * (1 - usage.written) for doubt, usage in doubts),
        sum(fill.confidence for fill in grounding.fills if fill.carried),
        max((fill.confidence for fill in grounding.fills if fill.seen_ago == 0 and fill.unused), default=0.0),
        sum(fill.confidence for fill in grounding.fills if not fill.parameter.required),
    )


def _mean(marks: list[bool]) -> float:
    return sum(marks) / len(marks) if marks else math.nan
