"""Lets a ranker of the user's own order the slate, and takes over if it fails."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from rsta.candidates.context import Context
from rsta.core.errors import PluginError
from rsta.core.inventory import Candidate, Inventory, Ranking, order
from rsta.core.values import JsonObject

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OwnRanker:
    """Orders the slate by a user's ranker.

    The first reranker, so that rsta's scores are at hand: for the user's class to build on, and to fall back to.
    """

    name: str
    ranker: Any

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        try:
            return self.strictly(ranking, context)
        except (Exception, SystemExit):
            logger.exception("The ranker %s failed", self.name)
            # The cause may quote a signal, so the agent does not get it.
            warning = f"The ranker {self.name} failed, so this order is rsta's own. The server's log has the cause."
            return replace(ranking, warnings=[*ranking.warnings, warning])

    def strictly(self, ranking: Ranking, context: Context) -> Ranking:
        """Like `rerank`, but raises what the ranker raises, and PluginError if it returns anything but scores."""
        steps = ranking.inventory
        numbers = self._numbers(self.ranker.score(shown_to_ranker(ranking), context), len(steps))
        numbers = _with_checks_named(steps, numbers)
        scores = [replace(score, utility=number) for score, number in zip(ranking.scores, numbers, strict=True)]
        policy = replace(ranking.policy, ranker=self.name)
        return replace(ranking, scores=scores, order=order(steps, scores), policy=policy)

    def _numbers(self, returned: object, count: int) -> list[float]:
        remedy = f"Return one finite number for each of the {count} candidates, in order."
        if not isinstance(returned, Iterable) or isinstance(returned, str | bytes | Mapping | Set):
            raise PluginError(f"{self.name} returned {returned!r:.80}. {remedy}")
        values = list(islice(returned, count + 1))
        if len(values) != count:
            raise PluginError(f"{self.name} returned too {'few' if len(values) < count else 'many'} scores. {remedy}")
        for value in values:
            if not _is_finite(value):
                raise PluginError(f"{self.name} returned the score {value!r:.80}. {remedy}")
        return list(map(float, values))


def shown_to_ranker(ranking: Ranking) -> Inventory:
    """A copy with rsta's scores, in which a check or a question has the signals of the call that it guards."""
    steps = ranking.inventory
    guarded = ({} if step.serves is None else steps[step.serves].signals for step in steps)
    joined = [replace(step, signals=_rows(step.signals | theirs)) for step, theirs in zip(steps, guarded, strict=True)]
    return replace(ranking.unranked(), candidates=joined, scores=[one.utility for one in ranking.scores]).copy()


def _rows(signals: JsonObject) -> JsonObject:
    """Only what is known. In place of a row that is lacking, the join leaves the reason, which is for rules."""
    return {
        name: [row for row in found if isinstance(row, dict)] if isinstance(found, list) else found
        for name, found in signals.items()
        if isinstance(found, dict | list)
    }


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except (TypeError, OverflowError):
        return False


def _with_checks_named(steps: Sequence[Candidate], numbers: list[float]) -> list[float]:
    """A rule's check that is also a plain call is shown once. It must be as the check, which says what it guards."""
    as_calls = {step.identity: number for step, number in zip(steps, numbers, strict=True) if step.mode == "act"}
    named = list(numbers)
    for at, step in enumerate(steps):
        if step.mode == "verify" and step.unblocks is not None and step.identity in as_calls:
            just_above = math.nextafter(as_calls[step.identity], math.inf)
            if math.isfinite(just_above):
                named[at] = max(numbers[at], just_above)
    return named
