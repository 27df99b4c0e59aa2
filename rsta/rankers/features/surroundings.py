"""Where each tool stands in its service: its role, its server, and its kinship with the tools called so far."""

import math
import re
from collections.abc import Sequence

import numpy as np

from rsta.candidates.grounding.facts import NAMING_TERMS
from rsta.core.retrieved import ROLES, By, Grounding, Retrieved, blend
from rsta.core.state import State
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Tool, server_of
from rsta.rankers.features.columns import Column, Columns, behind, behind_in_group, best_in_group
from rsta.rankers.features.learned_words import is_plural, short_name

_EXTENSION = re.compile(r"(?<=\w)\.([A-Za-z]\w{1,4})\b")
_UNSPACED_WORD = re.compile(r"[\w.-]{1,200}")


def role_features(retrieved: Retrieved) -> Columns:
    """Likeness to each role, for the tool, the last call and the request. Without an encoder there is none."""
    count, unknown = len(retrieved.tools), np.full(len(ROLES), np.nan)
    own = np.tile(unknown, (count, 1)) if retrieved.roles is None else retrieved.roles
    last = unknown if retrieved.last_roles is None else retrieved.last_roles
    said = unknown[None] if retrieved.turns[-1].roles is None else retrieved.turns[-1].roles
    columns: Columns = {f"role_{name}": column for name, column in zip(ROLES, own.T, strict=True)}
    columns |= {f"last_role_{name}": value for name, value in zip(ROLES, last, strict=True)}
    columns |= {f"said_role_{name}": value for name, value in zip(ROLES, said.max(axis=0), strict=True)}
    return columns | {
        "role_asked_behind": behind((own[:, None] * said).sum(axis=2).max(axis=1) * 10),
        "role_like_last": (own * last).sum(axis=1) * 10,
        "last_role_asked": (said * last).sum(axis=1).max() * 10,
    }


def server_features(state: State, retrieved: Retrieved, known: Columns) -> Columns:
    tools = retrieved.tools
    servers = [server_of(tool.name) for tool in tools]
    numbers = np.unique(servers, return_inverse=True)[1]
    together = numbers[:, None] == numbers[None, :]
    match, theme = known["overall_behind"], known["theme_behind"]
    top_three = np.sort(np.where(together, theme, -0.5), axis=1)[:, -3:].mean(axis=1)
    used = [server_of(step.object) for _, step in state.steps]
    said = frozenset().union(*(term_set(bounded(turn.text)) for turn in retrieved.turns))
    extensions = {found.lower() for turn in retrieved.turns for found in _EXTENSION.findall(bounded(turn.text))}
    knows_extension = np.array([any(one in tool.description.lower() for one in extensions) for tool in tools])
    required = np.array([sum(p.required for p in tool.parameters) for tool in tools])
    reads = np.asarray(known["effect"]) == 0
    return {
        "server_number": numbers,
        "servers": min(numbers.max() + 1, 5),
        "server_size": together.sum(axis=1),
        "server_best_behind": best_in_group(theme, numbers),
        "server_open_behind": best_in_group(known["open_behind"], numbers),
        "server_top_behind": behind(top_three),
        "server_named": [not said.isdisjoint(name_terms(server)) for server in servers],
        "server_calls": [used.count(server) / len(used) for server in servers] if used else np.nan,
        "server_of_last": [server == used[-1] for server in servers] if used else np.nan,
        "server_knows_extension": best_in_group(knows_extension, numbers) if extensions else np.nan,
        "in_server_behind": behind_in_group(match, numbers),
        "in_server_peers_behind": behind_in_group(match, 2 * numbers + reads),
        "in_server_rank": np.minimum((together & (match[None, :] > match[:, None])).sum(axis=1), 10),
        "simpler_reads_in_server": np.minimum((together & reads & (required[None, :] < required[:, None])).sum(1), 6),
        "central_in_server": behind_in_group((retrieved.likeness * together).sum(1) / together.sum(1), numbers),
        "server_leader_ready": _of_leaders(known["ready"], match, together),
        "server_leader_writes": _of_leaders(~reads, match, together),
        "like_server_leader": retrieved.likeness[np.arange(len(tools)), np.where(together, match, -9).argmax(axis=1)],
    }


def _of_leaders(column: Column, match: Column, together: Column) -> Column:
    """For each tool, the value of its server's best match."""
    return np.asarray(column, dtype=np.float32)[np.where(together, match, -np.inf).argmax(axis=1)]


def kinship_features(state: State, retrieved: Retrieved, known: Columns) -> Columns:
    """A look is about the same thing as the change that it prepares, and the next call about the same as the last."""
    tools = retrieved.tools
    names = [frozenset(name_terms(tool.name.rsplit(".", 1)[-1])) for tool in tools]
    places = {tool.name: at for at, tool in enumerate(tools)}
    called = [places[step.object] for _, step in state.steps[-12:] if step.object in places]
    this_turn = [places[s.object] for s in state.steps_this_turn[-12:] if s.object in places and not s.failed]
    said = frozenset().union(*(term_set(bounded(turn.text)) for turn in retrieved.turns))
    writes, match = np.asarray(known["effect"]) > 0, known["overall_behind"]
    best_write = int(np.where(writes, match, -np.inf).argmax())
    spoken = {word for turn in retrieved.turns[-1:] for word in _UNSPACED_WORD.findall(bounded(turn.text))}
    named = np.array([is_named(tool, spoken) for tool in tools])
    made = [at for at in this_turn if writes[at]]
    return {
        "name_length": [len(name) for name in names],
        "name_unsaid": [len(name - said) for name in names],
        "parameters": [min(len(tool.parameters), 12) for tool in tools],
        "description_length": [math.log2(1 + len(tool.description)) // 1 for tool in tools],
        "deprecated": ["deprecated" in tool.description[:400].lower() for tool in tools],
        "exactly_named": named & (np.asarray(known["calls_this_turn"]) == 0),
        "exactly_named_left": min((named & (np.asarray(known["calls_this_turn"]) == 0)).sum(), 3),
        "like_called": retrieved.likeness[:, called].max(axis=1) if called else np.nan,
        "name_like_last": [len(name & names[called[-1]]) for name in names] if called else np.nan,
        "like_best_write": retrieved.likeness[:, best_write] if writes.any() else np.nan,
        "name_like_best_write": [len(name & names[best_write]) for name in names] if writes.any() else np.nan,
        "best_write_match": match[best_write] if writes.any() else np.nan,
        "best_write_called": best_write in this_turn,
        "best_write_ready": known["ready"][best_write] if writes.any() else np.nan,
        "best_match_called": int(match.argmax()) in this_turn,
        "called_match": match[this_turn].max() if this_turn else np.nan,
        "last_match": match[called[-1]] if called else np.nan,
        "written_match": match[made].max() if made else np.nan,
        "writes_this_turn": min(len(made), 5),
        "same_tool_in_a_row": next((at for at, one in enumerate(called[::-1]) if one != called[-1]), len(called)),
        "last_requires": sum(p.required for p in tools[called[-1]].parameters) if called else np.nan,
    }


def subject_features(state: State, retrieved: Retrieved, groundings: Sequence[Grounding], known: Columns) -> Columns:
    """A tool that lists accounts opens the way for those that need an account, and is followed by one of them."""
    tools = retrieved.tools
    subjects, numbers = [_subject(tool.name) for tool in tools], known["server_number"]
    needs = [{term for p in tool.parameters if p.required for term in _thing(p.name)} for tool in tools]
    lacks = [
        {term for f in g.fills if f.parameter.required and f.confidence < 0.5 for term in _thing(f.parameter.name)}
        for g in groundings
    ]
    shows = [subject - own for subject, own in zip(subjects, needs, strict=True)]
    together = numbers[:, None] == numbers[None, :]
    opens = np.array([[not shown.isdisjoint(lacking) for lacking in lacks] for shown in shows]) & together
    opens &= (np.asarray(known["effect"]) == 0)[:, None]
    called = [_subject(step.object) for _, step in state.steps[-12:] if not step.failed]
    met = frozenset[str]().union(*called)
    columns: Columns = {
        "plural": [is_plural(tool.name) for tool in tools],
        "opens_share": opens.sum(axis=1) / together.sum(axis=1),
        "opens_behind": behind_in_group(opens.sum(axis=1) / together.sum(axis=1), numbers),
        "opens_match": np.where(opens, known["overall_behind"], -1.0).max(axis=1),
        "waits_for_a_look": opens.any(axis=0),
        "subject_common": ((np.array([[bool(a & b) for a in subjects] for b in subjects]) & together).sum(axis=1))
        / together.sum(axis=1),
    }
    if not called:
        after = ("same_subject", "subject_met", "takes_last_subject", "needs_unmet", "same_verb", "last_plural")
        return columns | dict.fromkeys(after, np.nan)
    last = next(step.object for _, step in reversed(state.steps) if not step.failed)
    return columns | {
        "same_subject": [len(subject & called[-1]) / max(1, len(subject | called[-1])) for subject in subjects],
        "subject_met": [len(subject & met) / max(1, len(subject)) for subject in subjects],
        "takes_last_subject": [bool(own & called[-1]) for own in needs],
        "needs_unmet": [min(len(lacking - met), 3) for lacking in lacks],
        "same_verb": [short_name(tool.name)[:1] == short_name(last)[:1] for tool in tools],
        "last_plural": is_plural(last),
    }


def _subject(name: str) -> frozenset[str]:
    """What the tool is about: the terms of its name but the first, which is mostly a verb."""
    own = short_name(name)
    return frozenset(own[1:] or own)


def _thing(parameter: str) -> frozenset[str]:
    return term_set(parameter) - NAMING_TERMS


def is_named(tool: Tool, words: set[str]) -> bool:
    """A one-word name such as "find" is in many a sentence by chance."""
    short = tool.name.rsplit(".", 1)[-1]
    return any(len(name_terms(name)) > 1 and (name in words or f"{name}." in words) for name in (tool.name, short))


def intent_features(retrieved: Retrieved, groundings: Sequence[Grounding]) -> Columns:
    """How each tool matches the agent's own sentence on what it will do next."""
    if (intent := retrieved.intent) is None:
        return {}
    whole, by_clause = blend(intent.whole), blend(intent.clauses)
    said, words = term_set(intent.text), set(_UNSPACED_WORD.findall(intent.text))
    names = [name_terms(tool.name.rsplit(".", 1)[-1]) for tool in retrieved.tools]
    columns: Columns = {
        "intent_behind": behind(0.5 * whole + 0.5 * by_clause[-1]),
        "intent_last_behind": behind(by_clause[-1]),
        "intent_clause_behind": behind(by_clause.max(axis=0)),
        "intent_best": by_clause.max(),
        "intent_clauses": len(by_clause),
        "intent_exact_name": [is_named(tool, words) for tool in retrieved.tools],
        "intent_name_share": [len(said.intersection(name)) / max(1, len(name)) for name in names],
        "intent_verb_name": [bool(said.intersection(name[:1])) for name in names],
        "intent_values_share": [
            sum(str(value) in intent.text for value in g.calls[0].parameters.values()) for g in groundings
        ],
        "intent_role_behind": np.nan,
    }
    if retrieved.roles is not None and intent.roles is not None:
        columns["intent_role_behind"] = behind((retrieved.roles * intent.roles[-1]).sum(axis=1) * 10)
    for way in (By.WORDS, By.NAME, By.PARAMETERS, By.MEANING, By.NAME_MEANING):
        columns[f"intent_{way.name.lower()}_behind"] = behind(intent.whole[way])
        columns[f"intent_last_{way.name.lower()}_behind"] = behind(intent.clauses[-1, way])
    return columns
