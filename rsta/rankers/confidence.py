"""Says how sure each step of a slate is, and keeps a doubtful write from being handed over ready to run."""

from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.core.inventory import MISTAKE, Candidate, Ranking
from rsta.rankers.expected_utility import chances_of_being_right
from rsta.rankers.learned.harm import LEARNED

_WANTED = 0.45
"""A write comes filled in only if the task is this likely to call for its tool."""


@dataclass(frozen=True)
class Confidence:
    """The last reranker. It changes no order, so a decision replays without it."""

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        steps, shown = list(ranking.inventory), ranking.order[: context.k]
        # The ranking's chances are the bundled model's, which has seen no signal.
        for at, chance in zip(shown, chances_of_being_right(steps, ranking.chances, shown), strict=True):
            doubted = _is_doubtful_write(steps[at], ranking, at)
            # A second look's doubt is public too, and goes from the write to the step that settles it.
            guarded = steps[at] if (serves := steps[at].serves) is None else steps[serves]
            if mistake := sum(hazard.probability for hazard in guarded.hazards if hazard.name == MISTAKE):
                chance *= 1 - mistake if serves is None else mistake
            elif _checks_a_learned_risk(steps[at]) and guarded.row is not None and ranking.chances.wanted:
                # A check is in order whenever its call is still to come, and not only if that is the very next.
                chance = max(chance, ranking.chances.wanted[guarded.row] * guarded.fit)
            steps[at] = replace(steps[at], confidence=round(min(chance, 1.0), 2), doubted=doubted)
        return replace(ranking, inventory=steps)


def _checks_a_learned_risk(step: Candidate) -> bool:
    return step.mode == "verify" and any(name.startswith(LEARNED) for name in step.detects)


def _is_doubtful_write(step: Candidate, ranking: Ranking, at: int) -> bool:
    if step.mode != "act" or step.kind != "tool" or step.effect == "read" or step.proposed:
        return False
    # One that lacks a value cannot be run unread anyway.
    if step.row is None or not ranking.chances.wanted or step.missing or step.unsure:
        return False
    # The service's own model may be surer than the bundled one, or know a better tool for a write that is wanted.
    rows = {step.row}
    if ranking.policy.learned_hash and at == ranking.order[0]:
        rows |= {one.row for one in ranking.inventory if one.row is not None and one.effect not in (None, "read")}
    return max(*(ranking.chances.wanted[row] for row in rows), ranking.scores[at].p) < _WANTED
