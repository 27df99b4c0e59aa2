"""What has been called, and where the conversation stands."""

import re
from collections import Counter

import numpy as np

from rsta.core.retrieved import Retrieved, blend
from rsta.core.state import State
from rsta.core.text.clauses import bounded, clauses, refused_terms, says_no, says_yes
from rsta.core.text.refusals import refuses
from rsta.core.text.words import terms
from rsta.core.values import Json, compact
from rsta.rankers.features.columns import Columns
from rsta.rankers.features.traits import EFFECTS, Toolset, sorts_of

_FAREWELL = re.compile(
    r"\b(?:good ?bye|bye|that['’]?s (?:all|everything|it)|that is all|nothing else|have a \w+ day)\b", re.I
)
_CODE = re.compile(r"\b[A-Za-z]+[-_]?\d[\w-]*|\b\d{4,}\b")
_THANKS = re.compile(r"\b(?:thanks?|appreciate)\b", re.IGNORECASE)
_UNSURE = re.compile(r"\b(?:don['’]?t|do not|can['’]?t|not) (?:know|have|remember|recall|sure|find)\b", re.IGNORECASE)
_WANTS_PERSON = re.compile(r"\b(?:human|supervisor|manager|representative|someone|escalat\w+|real person)\b", re.I)
_ASKS_CONSENT = re.compile(r"\b(?:confirm|proceed|go ahead|shall i|should i)\b", re.IGNORECASE)


def progress_features(state: State, retrieved: Retrieved, tools: Toolset) -> Columns:
    steps = [step for _, step in state.steps]
    ever, this_turn = Counter(s.object for s in steps), Counter(s.object for s in state.steps_this_turn)
    turns, none = [turn.text for turn in retrieved.turns], np.zeros(len(tools.names))
    wants_person = bool(_WANTS_PERSON.search(bounded(state.latest_words) + bounded(state.agent_words)[-300:]))
    refused = [refuses(turns, name) for name in tools.names] if any(map(refused_terms, turns)) else False
    return {
        "person_wanted": tools.features["hands_over"] * wants_person,
        "refused": ~tools.reads & refused,
        "calls": np.minimum(tools.by_name(ever, 0), 10),
        "calls_this_turn": np.minimum(none + tools.by_name(this_turn, 0), 10),
        "called_ago": tools.by_name({s.object: min(len(steps) - 1 - at, 20) for at, s in enumerate(steps)}, np.nan),
        "failed_last_time": tools.by_name({step.object: step.failed for step in steps}, np.nan),
        "like_last_tool": np.nan if retrieved.last_tool is None else blend(retrieved.last_tool),
    }


def moment_features(state: State, retrieved: Retrieved) -> Columns:
    """The same for every tool."""
    effects = {tool.name: EFFECTS[tool.effect] for tool in retrieved.tools}
    done = [effects.get(step.object, np.nan) for _, step in state.steps]
    latest, agent = bounded(state.latest_words), bounded(state.agent_words)
    last = state.steps[-1][1] if state.steps else None
    earlier_turn = state.said[-2][0] if len(state.said) > 1 else None
    return {
        "turns": min(len(state.said), 10),
        "steps": min(len(done), 15),
        "steps_this_turn": min(len(state.steps_this_turn), 10),
        "steps_last_turn": np.nan
        if earlier_turn is None
        else min(sum(earlier_turn < at < state.said[-1][0] for at, _ in state.steps), 5),
        "writes": min(sum(effect > 0 for effect in done), 5),
        "last_effect": done[-1] if done else np.nan,
        "last_sort": next((at for at, has in enumerate(sorts_of(last.object)) if has), -1) if last else np.nan,
        "last_arguments": min(len(last.parameters), 4) if last else np.nan,
        "last_result_size": _size(last.content) if last else np.nan,
        "last_failed": last.failed if last else np.nan,
        "codes_unused": min(_codes_unused(state), 3),
        "said_refusal": bool(refused_terms(state.latest_words)),
        "said_yes": says_yes(latest),
        "said_no": says_no(latest),
        "said_thanks": bool(_THANKS.search(latest)),
        "said_farewell": bool(_FAREWELL.search(latest)),
        "said_unsure": bool(_UNSURE.search(latest)),
        "said_question": "?" in latest,
        "said_terms": min(len(terms(latest)), 40) // 4,
        "said_clauses": len(clauses(state.latest_words)),
        "agent_asked_consent": bool(_ASKS_CONSENT.search(agent[-400:])) if agent else np.nan,
    }


def _codes_unused(state: State) -> int:
    """Ids in the latest words that no call has taken: "cancel A-1 and A-2" is not done after one."""
    taken = " ".join(compact(step.parameters) for _, step in state.steps[-24:])
    return sum(code not in taken for code in set(_CODE.findall(bounded(state.latest_words))))


def _size(result: Json) -> int:
    """Entries of a list or record, or -1 for a plain value."""
    return min(len(result), 10) if isinstance(result, list | dict) else -1
