"""The words of a request that a finished task must have answered: its verbs, and the values that it spells out."""

import re
from functools import lru_cache

from rsta.core.text.clauses import bounded, refused_terms
from rsta.core.text.words import terms

_OPENING = re.compile(
    r"(?:^|[.,;!?]\s|\b(?:and|then|also|please|you|afterwards|first|finally)\s)\s*(?=([^\W\d_]+))", re.IGNORECASE
)
_LITERAL = re.compile(
    r"(?<!\w)['\"]([^'\"\n]{1,80})['\"](?!\w)|(?<![\w@./-])([\w-]*(?:[@./][\w-]+)+|[A-Za-z_-]*\d[\w-]*)"
)
_MOST = 20


@lru_cache(maxsize=1_024)
def opening_terms(text: str) -> tuple[str, ...]:
    """The terms that stand where an order has its verb: "stage it and commit" gives stage, commit."""
    found = dict.fromkeys(term for word in _OPENING.findall(bounded(text)) for term in terms(word))
    return tuple(term for term in found if term not in refused_terms(text))[:_MOST]


@lru_cache(maxsize=1_024)
def literals(text: str) -> tuple[str, ...]:
    """Quotes, addresses, file names, codes and numbers."""
    return tuple(dict.fromkeys(quoted or bare for quoted, bare in _LITERAL.findall(bounded(text))))[:_MOST]
