"""Guesses what an unannotated tool does from its wording. Doubt means write."""

import re
from collections.abc import Sequence

from rsta.candidates.verbs import DESTROYS, READS, WRITES, WRITING_NOUNS
from rsta.core.tools import Effect

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def infer_effect(name: str, description: str, parameters: Sequence[str] = ()) -> Effect:
    named = [word.lower() for word in _WORD.findall(name)]
    told = [word.lower().removesuffix("s") for word in _WORD.findall(description[:80])[:3]]
    if DESTROYS.intersection(named):
        return "destructive"
    if WRITES.intersection(named) or WRITES.intersection(told[:1]) or "sql" in parameters:
        return "write"
    for word in named + told:
        if word in READS:
            return "read"
        if word in WRITING_NOUNS:
            break
    return "write"
