"""Corrects the chances around a write that has a learned check."""

import re
from dataclasses import replace

from rsta.core.inventory import Chances
from rsta.rankers.learned.features import DecisionFeatures

_USUALLY_ONLY_LOOKS, _LEAST_FACTOR = 0.5, 0.25
_POLITE, _MOST_TEXT = re.compile(r"\b(?:can|could|would|will) you\b", re.IGNORECASE), 2_000
_LIKENESS = "latest_behind"


def before_a_write(decision: DecisionFeatures, chances: Chances) -> Chances:
    """Lowers the odds of `finish` while a checked write is still to come, as far as such tasks went on to it.

    Unlike `Stops` it needs no known words, so it is bounded, and leaves alone a request that may want only a look.
    """
    called = {step.object for step in decision.state.steps_this_turn if not step.failed}
    check = next((check for check in decision.checks if check.guards == decision.lead), None)
    if check is None or not called or check.guards in called or not (going := sum(chances.right)):
        return chances
    if decision.verdicts.get(check.feature) == "failed" or _may_want_only_a_look(decision, called):
        return chances
    factor = min(max(check.only_looks / _USUALLY_ONLY_LOOKS, _LEAST_FACTOR), 1.0)
    done = (chances.done + going) * chances.done * factor / (chances.done * factor + going)
    right = [one * (1 + (chances.done - done) / going) for one in chances.right]
    return replace(chances, right=right, done=done)


def _may_want_only_a_look(decision: DecisionFeatures, called: set[str]) -> bool:
    """It is a question, or sounds more like a read that was made than like the write."""
    words, features = decision.state.latest_words[:_MOST_TEXT], decision.ranking.features
    if ("?" in words and not _POLITE.search(words)) or _LIKENESS not in features.names:
        return True
    likeness = dict(zip(features.objects, features.values[:, features.names.index(_LIKENESS)].tolist(), strict=True))
    return any(likeness[name] > likeness[decision.lead] for name in called if name in likeness)
