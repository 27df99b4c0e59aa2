"""Short reasons for an act, each read off the decision itself."""

from functools import lru_cache

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.core.retrieved import By, Grounding, Retrieved
from rsta.core.state import State
from rsta.core.text.clauses import bounded, refused_terms
from rsta.core.text.words import terms, tokens

_TURNS = 6
_CLOSE_IN_MEANING = 0.35


def reasons_for(
    catalog: Catalog, state: State, retrieved: Retrieved, groundings: list[Grounding]
) -> list[tuple[str, ...]]:
    """For each retrieved tool."""
    likeness = retrieved.turns[-1].clauses[:, By.MEANING].max(axis=0)
    supplied = _supplied(retrieved, groundings)
    reasons = []
    for at, tool in enumerate(retrieved.tools):
        row = catalog.rows[tool.name]
        own = [*catalog.title_terms[row], *catalog.summary_terms[row]]
        found = list(filter(None, [shared_words(own, state)]))
        if not found and likeness[at] >= _CLOSE_IN_MEANING:
            found.append("Close in meaning to the request")
        if at in supplied:
            found.append(supplied[at])
        if not found and any(fill.filled for fill in groundings[at].fills):
            found.append("Takes values that are at hand")
        reasons.append(tuple(found) or ("Available, but has little in common with the request",))
    return reasons


def shared_words(own: list[str], state: State) -> str | None:
    """Quotes the principal's latest words that are among these terms."""
    for ago, (_, utterance) in enumerate(reversed(state.recent_turns(_TURNS))):
        words = _words_by_term(utterance.text)
        if shared := list(dict.fromkeys(words[term] for term in own if term in words))[:3]:
            return f"Matches {'earlier words' if ago else 'the request'}: {', '.join(shared)}"
    return None


@lru_cache(maxsize=256)
def _words_by_term(text: str) -> dict[str, str]:
    refused = refused_terms(text)
    words = [word for word in tokens(bounded(text)) if not word.isdigit() and (len(word) > 2 or not word.isascii())]
    return {
        term: word.lower() if word.isascii() or len(word) <= 12 else term
        for word in words
        for term in terms(word)
        if term not in refused
    }


def _supplied(retrieved: Retrieved, groundings: list[Grounding]) -> dict[int, str]:
    """What a tool may yield for one of the few that match the request best."""
    relevance = np.sum([turn.whole[By.WORDS] for turn in retrieved.turns], axis=0)
    leaders = [at for at in sorted(range(len(groundings)), key=lambda at: -relevance[at])[:3] if relevance[at] > 0]
    notes = {}
    for edge in sorted(retrieved.supplies, key=lambda edge: edge.strength):
        if (
            edge.strength >= 0.6
            and edge.consumer in leaders
            and edge.parameter in groundings[edge.consumer].calls[0].missing
        ):
            notes[edge.producer] = f"May yield {edge.parameter} for {retrieved.tools[edge.consumer].name}"
    return notes
