"""The cases that a risk is learned from: each write with the check before it, and each check that no write followed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

from rsta.learning.train.episodes import Episode
from rsta.learning.train.writes import Read, Write, unknown_signals
from rsta.rankers.learned.conditions import Fields
from rsta.rankers.learned.guarded import FINISH
from rsta.rankers.learned.harm import CheckState, LearnedCheck, LearnedRisk, check_state

LEAST_STOPPED = 3


@dataclass(frozen=True, slots=True)
class Exposure:
    """A write that was made, or a run of its check that no write followed."""

    episode: Episode
    position: int
    signals: Fields | None
    made: bool
    run: Read | None = None
    """The latest of the check."""
    weight: float = 1.0

    @property
    def harmed(self) -> bool:
        """The write was made, and the task then failed or had a `risk`."""
        ending = self.episode.ending
        return self.made and (ending.success is False or ending.terms.get("risk", 0) > 0)

    def state(self, check: LearnedCheck | None) -> CheckState:
        return check_state(check.passes(self.run.fields) if check and self.run else None)

    def surprise(self, chance: float) -> float:
        """Its weighted log loss, given this chance that the task goes wrong."""
        return -self.weight * log(chance if self.harmed else 1 - chance)


def cases_of(tool: str, check: LearnedCheck | None, episodes: Sequence[Episode]) -> list[Exposure]:
    """A trajectory weighs once, however many writes share its outcome."""
    cases = []
    for episode in episodes:
        writes = [write for write in episode.calls.writes if write.tool == tool]
        runs = [read for read in episode.calls.reads if check and read.tool == check.tool]
        for write in writes:
            earlier = [run for run in runs if run.position < write.position and _is_about(check, run, write)]
            latest = earlier[-1] if earlier else None
            cases.append(Exposure(episode, write.position, write.signals, True, latest, 1 / len(writes)))
        unused = {repr(run.parameters): run for run in runs if not any(_is_about(check, run, one) for one in writes)}
        for run in unused.values():
            offers = [one for one in episode.calls.offered if one.tool == tool and _is_about(check, run, one)]
            known = [offer.signals for offer in offers if offer.signals is not None]
            signals = min(known, key=lambda own: len(unknown_signals(own)), default=None)
            cases.append(Exposure(episode, run.position, signals, False, run, 1 / len(unused)))
    return cases


def _is_about(check: LearnedCheck | None, run: Read, write: Write) -> bool:
    return check is not None and check.is_for(run.parameters, write.parameters)


def with_signals(cases: Sequence[Exposure]) -> list[Exposure]:
    """Those whose signals are known, less any signal that mostly is not. If none has any, all count."""
    if not any(case.signals for case in cases):
        return [replace(case, signals={}) for case in cases]
    known = [(case, case.signals) for case in cases if case.signals is not None]
    lacking = Counter(name for _, signals in known for name in unknown_signals(signals))
    ignored = {name for name, count in lacking.items() if 2 * count > len(known)}
    return [
        replace(case, signals={path: value for path, value in signals.items() if path[0] not in ignored})
        for case, signals in known
        if unknown_signals(signals) <= ignored
    ]


def judged(risk: LearnedRisk, episodes: Sequence[Episode]) -> list[tuple[Exposure, float]]:
    """The writes of a risk's tool whose signals are known, each with its chance that the task goes wrong."""
    found, read = [], {name.partition(".")[0] for name in risk.signals}
    least = max(2 / (risk.writes + 20), 1e-3)  # few writes cannot show that something never happens
    for case in cases_of(risk.tool, risk.check, episodes):
        if case.made and (not read or (case.signals is not None and read.isdisjoint(unknown_signals(case.signals)))):
            harmful = risk.probability(case.signals or {})
            harmful = risk.check.after(harmful, case.state(risk.check)) if risk.check else harmful
            found.append((case, min(max(risk.background + (1 - risk.background) * harmful, least), 1 - least)))
    return found


def after_alarm(stopped: Sequence[Exposure]) -> str | None:
    """See `Routine.after_alarm`. `stopped` are the failed checks that kept a write from being made."""
    following = Counter(
        next((write.tool for write in case.episode.calls.writes if write.position > case.position), FINISH)
        for case in stopped
    )
    return next((name for name, n in following.most_common(1) if n >= max(LEAST_STOPPED, len(stopped) * 0.6)), None)
