"""How each tool matches what was said, and which parts of the request are still open."""

import numpy as np

from rsta.core.retrieved import By, Retrieved, blend
from rsta.core.state import State
from rsta.core.text.clauses import bounded, clauses, inquires
from rsta.core.text.words import STOP_WORDS, term_set
from rsta.core.values import Floats
from rsta.rankers.features.columns import Column, Columns, behind, behind_peers, rank, shares
from rsta.rankers.features.traits import Toolset

_SHARP = 0.06
_WAYS = [(int(way), way.name.lower()) for way in By if way != By.SERVER]


def overall_match(whole: Floats, by_clause: Floats) -> Floats:
    """Each tool's match with a request, where the best tool for a weak clause counts too."""
    return np.asarray(0.4 * whole + (by_clause - 0.7 * by_clause.max(axis=1, keepdims=True)).max(axis=0))


def wording_features(state: State, retrieved: Retrieved, tools: Toolset) -> Columns:
    reads, latest = tools.reads, retrieved.turns[-1]
    whole, by_clause = latest.blended
    overall = overall_match(whole, by_clause)
    in_a_clause = by_clause.max(axis=0)
    said = term_set(bounded(latest.text))
    columns: Columns = {
        "latest": whole,
        "latest_behind": behind(whole),
        "latest_rank": rank(whole),
        "clause": in_a_clause,
        "clause_behind": behind(in_a_clause),
        "clause_behind_peers": behind_peers(in_a_clause, reads),
        "clause_lead": behind(by_clause).max(axis=0),
        "overall_behind": behind(overall),
        "overall_rank": rank(overall),
        "clause_rank": np.array([rank(own) for own in by_clause]).min(axis=0),
        "verb_said": [one.verb in said for one in tools.traits],
        "plain_name": [len(said & one.name_set) / (len(one.name) or 1) for one in tools.traits],
    }
    best_clause = latest.clauses.max(axis=0)
    whole_behind, clause_behind = behind(latest.whole), behind(best_clause)
    for way, name in _WAYS:
        columns[f"latest_{name}"] = latest.whole[way]
        columns[f"latest_{name}_behind"] = whole_behind[way]
        columns[f"clause_{name}_behind"] = clause_behind[way]
    words = bounded(latest.text).lower().split()[:60]
    columns |= {
        "top_meaning_clause": best_clause[By.MEANING].max(),
        "top_meaning_name": latest.whole[By.NAME_MEANING].max(),
        # Few shared words mean less where the request is in another language, or is data.
        "said_in_english": sum(word in STOP_WORDS for word in words) / max(1, len(words)),
    }
    columns |= _open_clauses(state, retrieved, tools.places, by_clause)
    columns |= _earlier_turns(state, retrieved, tools)
    columns |= _other_text("agent", retrieved.agent, reads)
    columns |= _other_text("result", retrieved.last_result, reads)
    return columns


def _open_clauses(state: State, retrieved: Retrieved, places: dict[str, int], by_clause: Floats) -> Columns:
    """A clause is closed by a call that matches it about as well as any tool does."""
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


def _earlier_turns(state: State, retrieved: Retrieved, tools: Toolset) -> Columns:
    turns, reads = retrieved.turns, tools.reads
    last_call = {step.object: at for at, step in state.steps if not step.failed}
    called_at = tools.by_name(last_call, -1)
    by_turn = np.array([turn.blended[1].max(axis=0) for turn in turns])
    unserved = np.array([turn.position for turn in turns])[:, None] > called_at
    # A request stays alive through the turns of talk that follow it, and fades with each write.
    writes = [at for at, step in state.steps if step.object in tools.places and not reads[tools.places[step.object]]]
    fade = np.array([0.7 ** sum(at > turn.position for at in writes[-8:]) for turn in turns])
    recency = fade * 0.8 ** np.arange(len(turns))[::-1]
    outstanding = (by_turn * unserved * fade[:, None]).max(axis=0)
    theme = recency @ by_turn / recency.sum()
    named = (np.array([turn.whole[By.NAME] for turn in turns]) * fade[:, None]).max(axis=0)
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
    blended = blend(match)
    return {
        f"{name}_behind": behind(blended),
        f"{name}_behind_peers": behind_peers(blended, reads),
        f"{name}_name": match[By.NAME],
    }
