"""Guesses whether a write can be taken back, with a linear model that `python -m training.effects` fits."""

import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from rsta.core.text.classifier import TermClassifier
from rsta.core.text.words import name_terms, terms

WEIGHTS = Path(__file__).with_suffix(".json")
THRESHOLD = 0.4
"""Below a half, because a missed deletion costs more than a needless check."""

_MAX_NAME = 300
_MAX_DESCRIPTION = 800
_JOINT = re.compile(r"[-_ ](?:and|or|then)[-_ ]|(?<=[a-z])(?:And|Or|Then)(?=[A-Z])")
# A short label such as "[Beta]" or "Wiki |" stands before the description's verb.
_LABEL = re.compile(r"\A\s*(?:\[[^\]]{0,30}\]|\w+(?: \w+)?(?::| [-|–—]) )")


def is_irreversible(name: str, description: str) -> bool:
    """For a tool that is known to write: whether it deletes, overwrites, moves money or reaches other people."""
    return chance_irreversible(_bundled(), name, description) >= THRESHOLD


def chance_irreversible(model: TermClassifier, name: str, description: str) -> float:
    """Each act in the name is also judged alone, so that neither the description nor `get_and_` can excuse it."""
    wordings = [(name, description), *((act, "") for act in _JOINT.split(name[:_MAX_NAME]))]
    return max(model.chances(tool_terms(*wording))[0] for wording in wordings)


def tool_terms(name: str, description: str) -> set[str]:
    """The tool's words, each marked with where it stands: "delete" says more in a name than in later advice."""
    named = name_terms(name[:_MAX_NAME])
    text = description[:_MAX_DESCRIPTION]
    opening = terms(_LABEL.sub("", text)[:60])[:1]
    return {
        *(f"name:{term}" for term in named),
        *(f"pair:{one} {other}" for one, other in pairwise((*named, "$"))),
        *(f"first:{term}" for term in (*named[:1], *opening)),
        *(f"act:{term}" for term in (*named, *opening)),
        *(f"text:{term}" for term in terms(text)),
    }


@cache
def _bundled() -> TermClassifier:
    return TermClassifier(json.loads(WEIGHTS.read_text(encoding="utf-8")))
