"""Sets what was said against what a tool takes, whether or not an argument could be composed from it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rsta.candidates.grounding.kinds import Kind, kind_of, values_in
from rsta.candidates.grounding.slots import slots_of
from rsta.core.retrieved import Coverage, Fill
from rsta.core.state import State
from rsta.core.text.clauses import bounded
from rsta.core.text.words import name_terms, term_set, terms
from rsta.core.tools import Tool

_TURNS = 4


class RequestCoverage:
    def __init__(self, state: State) -> None:
        self._terms = term_set(bounded(state.latest_words))
        self._latest = [(kind, term_set(text)) for kind, text in values_in(state.latest_words)]
        self._plain_terms = self._terms.difference(*(words for _, words in self._latest))
        held = Counter(kind for _, turn in state.recent_turns(_TURNS) for kind, _ in values_in(turn.text))
        # An id may be all digits, and a name may be a handle.
        self._held = held + Counter({Kind.CODE: held[Kind.NUMBER], Kind.NAME: held[Kind.CODE]})

    def coverage(self, tool: Tool, fills: Sequence[Fill]) -> Coverage:
        """`fills` are in the order of the tool's slots."""
        purpose, vocabulary, kinds = _profile(tool)
        wanted: dict[Kind, int] = {}
        lacking: dict[Kind, int] = {}
        free = 0
        for fill, kind in zip(fills, kinds, strict=True):
            if not fill.parameter.required or fill.parameter.default is not None or fill.seen_ago is not None:
                continue
            if kind is None:
                free += not fill.filled
            else:
                wanted[kind] = wanted.get(kind, 0) + 1
                lacking[kind] = lacking.get(kind, 0) + (not fill.filled)
        short = {kind: max(0, count - self._held[kind]) for kind, count in wanted.items()}
        absent = sum(min(count, lacking[kind]) for kind, count in short.items())
        unknown = [kind for kind, words in self._latest if not words <= vocabulary]
        plain = max(1, len(self._plain_terms))
        return Coverage(
            values_short=sum(short.values()),
            values_absent=absent,
            values_uncomposed=sum(lacking.values()) - absent,
            free_values_lacking=free,
            values_spare=len(unknown) - sum(fill.said_ago == 0 for fill in fills),
            values_untakeable=sum(kind not in kinds for kind in unknown),
            terms_spare=len(self._plain_terms - vocabulary),
            terms_known=len(self._plain_terms & vocabulary) / plain,
            terms_in_purpose=len(self._terms & purpose),
        )


@lru_cache(maxsize=20_000)
def _profile(tool: Tool) -> tuple[frozenset[str], frozenset[str], tuple[Kind | None, ...]]:
    """The terms that say what it does, those together with its parameters' terms, and the kind of each slot."""
    slots = [slot for slot, _, _ in slots_of(tool)]
    purpose = frozenset((*name_terms(tool.name), *terms(tool.description[:300])))
    choices = (words for slot in slots for _, words in slot.options[:30])
    vocabulary = purpose.union(*(slot.cues for slot in slots), *(slot.description for slot in slots), *choices)
    return purpose, vocabulary, tuple(map(kind_of, slots))
