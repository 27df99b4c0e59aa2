"""Tells whether the principal has said not to use a tool."""

from collections.abc import Sequence

from rsta.core.text.clauses import bounded, refused_terms, says_yes
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import own_name


def refuses(turns: Sequence[str], tool: str) -> bool:
    """The latest turn that uses the tool's verb does so only under a negation, and no yes has followed."""
    words = name_terms(own_name(tool))
    for text in reversed(turns):
        if says_yes(text):
            return False
        if not term_set(bounded(text)).isdisjoint(words[:1]):
            return words[0] in refused_terms(text)
    return False
