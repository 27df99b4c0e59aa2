"""Utility, interruptions and failures over time. Each period is sampled, so the work does not grow with the log."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from rsta.core.utility import Weights
from rsta.learning.diagnose.attribution.logged import verdicts_on, went_wrong
from rsta.learning.diagnose.attribution.verdicts import Verdict
from rsta.store.browsing import interruptions, sample
from rsta.store.endings import endings
from rsta.store.history import Heading
from rsta.store.log import Log

SAMPLED, JUDGED = 200, 20
UNNAMED = "none named"


@dataclass(frozen=True)
class Period:
    """The figures of one stretch of time.

    Counts are scaled from the sample to all trajectories that began in it.
    """

    start: float
    trajectories: int
    known: float
    """Those whose success is known."""
    successes: float
    utility: float | None
    questions: float
    requests: float
    stages: dict[str, float]
    failure_modes: dict[str, float]


def trends(log: Log, weights: Weights, now: float, seconds: float, count: int) -> list[Period]:
    """The last of the `count` periods holds `now`."""
    first = (now // seconds - count + 1) * seconds
    return [_period(log, weights, first + number * seconds, seconds) for number in range(count)]


def modes_of(verdict: Verdict) -> list[str]:
    """The failure modes under which a verdict is counted."""
    return [*verdict.failure_modes] or [UNNAMED]


def _period(log: Log, weights: Weights, start: float, seconds: float) -> Period:
    total, ids = sample(log.database, start, start + seconds, SAMPLED)
    ended, asked = endings(log.database, weights, ids), interruptions(log.database, ids).values()
    scale = total / max(len(ids), 1)
    utilities = [ending.utility for ending in ended.values() if ending.utility is not None]
    wrong = [id for id in ids if id in ended and went_wrong(ended[id])]
    verdicts = list(verdicts_on(log, [Heading(id, start, None) for id in wrong[:JUDGED]], ended, None))
    each = scale * len(wrong) / max(len(verdicts), 1)
    stages = Counter(verdict.stage for verdict in verdicts)
    modes = Counter(mode for verdict in verdicts for mode in modes_of(verdict))
    return Period(
        start,
        total,
        known=scale * len(utilities),
        successes=scale * sum(ending.success is True for ending in ended.values()),
        utility=fmean(utilities) if utilities else None,
        questions=scale * sum(one.questions for one in asked),
        requests=scale * sum(one.requests for one in asked),
        stages={name: each * times for name, times in stages.items()},
        failure_modes={name: each * times for name, times in modes.items()},
    )
