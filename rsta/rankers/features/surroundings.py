"""Where each tool stands in its service: its role, its server, and its kinship with the tools called so far."""

import re
from collections.abc import Sequence

import numpy as np

from rsta.core.retrieved import ROLES, By, Grounding, Retrieved
from rsta.core.state import State
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import server_of
from rsta.rankers.features.columns import Columns, behind, behind_in_group, best_in_group, overlap
from rsta.rankers.features.fills import Filling
from rsta.rankers.features.learned_words import is_plural, short_name
from rsta.rankers.features.traits import Toolset, subject_of

_ROLE_FEATURES = [f"{whose}role_{name}" for whose in ("", "last_", "said_") for name in ROLES]
_EXTENSION = re.compile(r"(?<=\w)\.([A-Za-z]\w{1,4})\b")
_UNSPACED_WORD = re.compile(r"[\w.-]{1,200}")


def role_features(retrieved: Retrieved) -> Columns:
    """Likeness to each role, for the tool, the last call and the request. Without an encoder there is none."""
    count, unknown = len(retrieved.tools), np.full(len(ROLES), np.nan)
    own = np.full((count, len(ROLES)), np.nan) if retrieved.roles is None else retrieved.roles
    last = unknown if retrieved.last_roles is None else retrieved.last_roles
    said = unknown[None] if retrieved.turns[-1].roles is None else retrieved.turns[-1].roles
    values = (*own.T, *last.tolist(), *said.max(axis=0).tolist())
    columns: Columns = dict(zip(_ROLE_FEATURES, values, strict=True))
    return columns | {
        "role_asked_behind": behind((own[:, None] * said).sum(axis=2).max(axis=1) * 10),
        "role_like_last": (own * last).sum(axis=1) * 10,
        "last_role_asked": (said * last).sum(axis=1).max() * 10,
    }


def server_features(state: State, retrieved: Retrieved, tools: Toolset, known: Columns) -> Columns:
    servers, numbers, together, reads = tools.servers, tools.server_numbers, tools.together, tools.reads
    match, theme, size = known["overall_behind"], known["theme_behind"], together.sum(axis=1)
    top_three = np.sort(np.where(together, theme, -0.5), axis=1)[:, -3:].mean(axis=1)
    used = [server_of(step.object) for _, step in state.steps]
    said = _all_said(retrieved)
    extensions = {found.lower() for turn in retrieved.turns for found in _EXTENSION.findall(bounded(turn.text))}
    descriptions = [tool.description.lower() for tool in retrieved.tools] if extensions else []
    knows_extension = np.array([any(one in text for one in extensions) for text in descriptions])
    required = np.array([len(one.required) for one in tools.traits])
    leaders = np.where(together, match, -np.inf).argmax(axis=1)
    return {
        "server_number": numbers,
        "servers": min(len(servers), 5),
        "server_size": size,
        "server_best_behind": best_in_group(theme, numbers),
        "server_open_behind": best_in_group(known["open_behind"], numbers),
        "server_top_behind": behind(top_three),
        "server_named": tools.by_server([not said.isdisjoint(name_terms(server)) for server in servers]),
        "server_calls": tools.by_server([used.count(server) / len(used) for server in servers]) if used else np.nan,
        "server_of_last": tools.by_server([server == used[-1] for server in servers]) if used else np.nan,
        "server_knows_extension": best_in_group(knows_extension, numbers) if extensions else np.nan,
        "in_server_behind": match - match[leaders],
        "in_server_peers_behind": behind_in_group(match, 2 * numbers + reads),
        "in_server_rank": np.minimum((together & (match > match[:, None])).sum(axis=1), 10),
        "simpler_reads_in_server": np.minimum((together & reads & (required < required[:, None])).sum(axis=1), 6),
        "central_in_server": behind_in_group((retrieved.likeness * together).sum(axis=1) / size, numbers),
        "server_leader_ready": known["ready"][leaders],
        "server_leader_writes": ~reads[leaders],
        "like_server_leader": retrieved.likeness[np.arange(len(leaders)), leaders],
    }


def _all_said(retrieved: Retrieved) -> frozenset[str]:
    return frozenset[str]().union(*(term_set(bounded(turn.text)) for turn in retrieved.turns))


def kinship_features(state: State, retrieved: Retrieved, tools: Toolset, known: Columns) -> Columns:
    """A look is about the same thing as the change that it prepares, and the next call about the same as the last."""
    names, places, said = [one.name_set for one in tools.traits], tools.places, _all_said(retrieved)
    called = [places[step.object] for _, step in state.steps[-12:] if step.object in places]
    this_turn = [places[s.object] for s in state.steps_this_turn[-12:] if s.object in places and not s.failed]
    writes, match = ~tools.reads, known["overall_behind"]
    can_write, best_write = writes.any(), int(np.where(writes, match, -np.inf).argmax())
    spoken = set(_UNSPACED_WORD.findall(bounded(retrieved.turns[-1].text)))
    named = tools.named_in(spoken) & (known["calls_this_turn"] == 0)
    made = [at for at in this_turn if writes[at]]
    return {
        "name_unsaid": [len(name - said) for name in names],
        "exactly_named": named,
        "exactly_named_left": min(named.sum(), 3),
        "like_called": retrieved.likeness[:, called].max(axis=1) if called else np.nan,
        "name_like_last": [len(name & names[called[-1]]) for name in names] if called else np.nan,
        "like_best_write": retrieved.likeness[:, best_write] if can_write else np.nan,
        "name_like_best_write": [len(name & names[best_write]) for name in names] if can_write else np.nan,
        "best_write_match": match[best_write] if can_write else np.nan,
        "best_write_called": best_write in this_turn,
        "best_write_ready": known["ready"][best_write] if can_write else np.nan,
        "best_match_called": int(match.argmax()) in this_turn,
        "called_match": match[this_turn].max() if this_turn else np.nan,
        "last_match": match[called[-1]] if called else np.nan,
        "written_match": match[made].max() if made else np.nan,
        "writes_this_turn": min(len(made), 5),
        "same_tool_in_a_row": next((at for at, one in enumerate(called[::-1]) if one != called[-1]), len(called)),
        "last_requires": len(tools.traits[called[-1]].required) if called else np.nan,
    }


def subject_features(state: State, tools: Toolset, fillings: Sequence[Filling], known: Columns) -> Columns:
    """A tool that lists accounts opens the way for those that need an account, and is followed by one of them."""
    subjects, lacks = [one.subject for one in tools.traits], [one.lacks for one in fillings]
    opens = overlap([one.shows for one in tools.traits], lacks) & tools.together & tools.reads[:, None]
    opens_share = opens.sum(axis=1) / known["server_size"]
    called = [subject_of(step.object) for _, step in state.steps[-12:] if not step.failed]
    met = frozenset[str]().union(*called)
    columns: Columns = {
        "opens_share": opens_share,
        "opens_behind": behind_in_group(opens_share, tools.server_numbers),
        "opens_match": np.where(opens, known["overall_behind"], -1.0).max(axis=1),
        "waits_for_a_look": opens.any(axis=0),
        "subject_common": (overlap(subjects, subjects) & tools.together).sum(axis=1) / known["server_size"],
    }
    if not called:
        after = ("same_subject", "subject_met", "takes_last_subject", "needs_unmet", "same_verb", "last_plural")
        return columns | dict.fromkeys(after, np.nan)
    last = next(step.object for _, step in reversed(state.steps) if not step.failed)
    last_verb = short_name(last)[:1]
    return columns | {
        "same_subject": [len(subject & called[-1]) / max(1, len(subject | called[-1])) for subject in subjects],
        "subject_met": [len(subject & met) / max(1, len(subject)) for subject in subjects],
        "takes_last_subject": [not one.needs.isdisjoint(called[-1]) for one in tools.traits],
        "needs_unmet": [min(len(lacking - met), 3) for lacking in lacks],
        "same_verb": [short_name(name)[:1] == last_verb for name in tools.names],
        "last_plural": is_plural(last),
    }


def intent_features(retrieved: Retrieved, tools: Toolset, groundings: Sequence[Grounding]) -> Columns:
    """How each tool matches the agent's own sentence on what it will do next."""
    if (intent := retrieved.intent) is None:
        return {}
    whole, by_clause = intent.blended
    said, words = term_set(intent.text), set(_UNSPACED_WORD.findall(intent.text))
    columns: Columns = {
        "intent_behind": behind(0.5 * whole + 0.5 * by_clause[-1]),
        "intent_last_behind": behind(by_clause[-1]),
        "intent_clause_behind": behind(by_clause.max(axis=0)),
        "intent_best": by_clause.max(),
        "intent_clauses": len(by_clause),
        "intent_exact_name": tools.named_in(words),
        "intent_name_share": [len(said & one.name_set) / (len(one.name) or 1) for one in tools.traits],
        "intent_verb_name": [one.verb in said for one in tools.traits],
        "intent_values_share": [
            sum(str(value) in intent.text for call in g.calls[:1] for value in call.parameters.values())
            for g in groundings
        ],
        "intent_role_behind": np.nan,
    }
    if retrieved.roles is not None and intent.roles is not None:
        columns["intent_role_behind"] = behind((retrieved.roles * intent.roles[-1]).sum(axis=1) * 10)
    for way in (By.WORDS, By.NAME, By.PARAMETERS, By.MEANING, By.NAME_MEANING):
        columns[f"intent_{way.name.lower()}_behind"] = behind(intent.whole[way])
        columns[f"intent_last_{way.name.lower()}_behind"] = behind(intent.clauses[-1, way])
    return columns
