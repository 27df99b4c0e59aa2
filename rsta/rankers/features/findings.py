"""What the results so far have shown: whether they answer the request, and which tools they make possible."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rsta.candidates.grounding.facts import facts_of
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.words import term_set, terms
from rsta.core.tools import own_name
from rsta.core.values import compact
from rsta.rankers.features.columns import Columns
from rsta.rankers.features.traits import Toolset

_READ_TEXT, _STEPS = 4_000, 8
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


def result_features(state: State, tools: Toolset) -> Columns:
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
    for tool, traits in zip(tools.names, tools.traits, strict=True):
        name, required = traits.name, traits.required
        rows.append(
            (
                len(last.terms.intersection(name[1:])) / (len(name) - 1) if len(name) > 1 else math.nan,
                len(name) > 1 and own_name(tool) in last.text and tool != steps[-1].object,
                _mean([in_results.issuperset(term_set(one)) for one in required]),
                _mean([one in required for one in steps[-1].parameters]),
            )
        )
    return dict(zip(_OF_THE_LAST_RESULT, of_the_last, strict=True)) | dict(zip(per_tool, np.array(rows).T, strict=True))


def _mean(marks: list[bool]) -> float:
    return sum(marks) / len(marks) if marks else math.nan
