"""How each tool matches what was said, and which parts of the request are still open."""

import numpy as np

from rsta.core.retrieved import By, Retrieved, blend
from rsta.core.state import State
from rsta.core.text.clauses import bounded, clauses, inquires
from rsta.core.text.words import name_terms, term_set
from rsta.core.values import Floats
from rsta.rankers.features.columns import Column, Columns, behind, behind_peers, rank, shares

_SHARP = 0.06


def wording_features(state: State, retrieved: Retrieved) -> Columns:
    reads = np.array([tool.effect == "read" for tool in retrieved.tools])
    latest = retrieved.turns[-1]
    whole, by_clause = blend(latest.whole), blend(latest.clauses)
    overall = 0.4 * whole + (by_clause - 0.7 * by_clause.max(axis=1, keepdims=True)).max(axis=0)
    best_clause = latest.clauses.max(axis=0)
    said = term_set(bounded(latest.text))
    names = [name_terms(tool.name.rsplit(".", 1)[-1]) for tool in retrieved.tools]
    columns: Columns = {
        "latest": whole,
        "latest_behind": behind(whole),
        "latest_rank": rank(whole),
        "clause": by_clause.max(axis=0),
        "clause_behind": behind(by_clause.max(axis=0)),
        "clause_behind_peers": behind_peers(by_clause.max(axis=0), reads),
        "clause_lead": behind(by_clause).max(axis=0),
        "overall_behind": behind(overall),
        "overall_rank": rank(overall),
        "clause_rank": (by_clause[:, None, :] > by_clause[:, :, None]).sum(axis=2).min(axis=0).clip(max=10),
        "verb_said": [bool(said.intersection(name[:1])) for name in names],
        "plain_name": [len(said.intersection(name)) / max(1, len(name)) for name in names],
    }
    for way in (way for way in By if way != By.SERVER):
        name = way.name.lower()
        columns[f"latest_{name}"] = latest.whole[way]
        columns[f"latest_{name}_behind"] = behind(latest.whole[way])
        columns[f"clause_{name}_behind"] = behind(best_clause[way])
    columns |= _open_clauses(state, retrieved, by_clause)
    columns |= _earlier_turns(state, retrieved, reads)
    columns |= _other_text("agent", retrieved.agent, reads)
    columns |= _other_text("result", retrieved.last_result, reads)
    return columns


def _open_clauses(state: State, retrieved: Retrieved, by_clause: Floats) -> Columns:
    """A clause is closed by a call that matches it about as well as any tool does."""
    places = {tool.name: at for at, tool in enumerate(retrieved.tools)}
    called = [places[s.object] for s in state.steps_this_turn[-20:] if s.object in places and not s.failed]
    strength = by_clause.max(axis=1)
    still_open = np.ones(len(by_clause))
    for tool in set(called):
        still_open *= 1 - np.exp((by_clause[:, tool] - strength) / 0.08)
    asks_something = 1 / (1 + np.exp(-(strength - 0.65 * strength.max() - 0.05) / 0.04))
    weight = still_open * asks_something
    earlier = np.cumsum(weight) - weight
    share = shares(by_clause, _SHARP)
    own = by_clause.argmax(axis=0)
    open_match = (by_clause * still_open[:, None]).max(axis=0)
    due = (share * (weight * np.exp(-earlier))[:, None]).sum(axis=0)
    return {
        "open": open_match,
        "open_behind": behind(open_match),
        "open_rank": rank(open_match),
        "open_share": (share * weight[:, None]).max(axis=0),
        "due": due,
        "due_rank": rank(due),
        "own_clause_inquires": np.array([inquires(text) for text in clauses(retrieved.turns[-1].text)])[own],
        "own_clause_open": still_open[own],
        "clauses_before_own": own,
        "open_before_own": earlier[own],
        "clauses_past_last_call": own - own[called[-1]] if called else np.nan,
        "open_clauses": weight.sum(),
        "best_open": open_match.max(),
        "best_clause": strength.max(),
    }


def _earlier_turns(state: State, retrieved: Retrieved, reads: Column) -> Columns:
    turns = retrieved.turns
    last_call = {step.object: at for at, step in state.steps if not step.failed}
    called_at = np.array([last_call.get(tool.name, -1) for tool in retrieved.tools])
    by_turn = np.stack([blend(turn.clauses).max(axis=0) for turn in turns])
    unserved = np.array([turn.position for turn in turns])[:, None] > called_at
    # A request stays alive through the turns of talk that follow it, and fades with each write.
    writing = {tool.name for tool in retrieved.tools if tool.effect != "read"}
    writes = [at for at, step in state.steps if step.object in writing]
    fade = np.array([0.7 ** sum(at > turn.position for at in writes[-8:]) for turn in turns])
    recency = fade * 0.8 ** np.arange(len(turns))[::-1]
    outstanding = (by_turn * unserved * fade[:, None]).max(axis=0)
    theme = recency @ by_turn / recency.sum()
    named = (np.stack([turn.whole[By.NAME] for turn in turns]) * fade[:, None]).max(axis=0)
    alone = len(turns) == 1
    return {
        "task_behind": np.nan if alone else behind(by_turn[0]),
        "previous_behind": np.nan if alone else behind(by_turn[-2]),
        "previous_behind_peers": np.nan if alone else behind_peers(by_turn[-2], reads),
        "outstanding": outstanding,
        "outstanding_behind": behind(outstanding),
        "outstanding_behind_peers": behind_peers(outstanding, reads),
        "theme_behind": behind(theme),
        "theme_behind_peers": behind_peers(theme, reads),
        "theme_rank": rank(theme),
        "name_said": named,
        "best_ever": by_turn.max(),
    }


def _other_text(name: str, match: Floats | None, reads: Column) -> Columns:
    if match is None:
        return dict.fromkeys((f"{name}_behind", f"{name}_behind_peers", f"{name}_name"), np.nan)
    return {
        f"{name}_behind": behind(blend(match)),
        f"{name}_behind_peers": behind_peers(blend(match), reads),
        f"{name}_name": match[By.NAME],
    }
