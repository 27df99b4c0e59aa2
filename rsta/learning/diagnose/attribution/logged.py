"""Verdicts on the log's trajectories, one at a time or summed."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from rsta.core.errors import NotFoundError, RequestError
from rsta.core.utility import Weights
from rsta.core.values import shorten
from rsta.learning.diagnose.attribution.forks import Label, Story
from rsta.learning.diagnose.attribution.suspects import Suspects
from rsta.learning.diagnose.attribution.verdicts import FAILURE_MODES, STAGES, Basis, Fork, Verdict, emit, verdict_of
from rsta.store.endings import Ending, endings
from rsta.store.history import Heading, Recorded, headings, one_recorded, recorded
from rsta.store.log import Log
from rsta.store.outcomes import LoggedOutcome

MOST_TRAJECTORIES = 10_000
_NO_WITNESS = "No label, rule or score points to a step. Name it as `wrong_step` in an operator's outcome."


class Tally(BaseModel):
    """The verdicts on many trajectories, counted by stage and failure mode."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    failed: int
    """Trajectories that failed, had a violation or were labelled."""
    stages: dict[str, int]
    failure_modes: dict[str, int]
    verdicts: list[Verdict]
    """Newest first."""


def why(
    log: Log, trajectory_id: str, k: int | None = None, label: Label | None = None, model: Path | None = None
) -> Verdict:
    """`label` stands in for those in the log, and `model` for the bundled second look."""
    if not (found := headings(log, trajectory_id)):
        raise NotFoundError(
            f"The log has no trajectory {shorten(trajectory_id, 60)}. `rsta outcomes list` names those that ended."
        )
    ending = endings(log.database, Weights(), [trajectory_id]).get(trajectory_id)
    record = one_recorded(log, found[0], time.time())
    story = Story(record, ending, k, log)
    # A stored label that is of no use is only reported; this one raises.
    given = label and story.by_label(label)
    labels = [label] if label else _labels(log.outcomes(trajectory_id))
    verdict = (
        verdict_of(trajectory_id, given, "label")
        if given
        else _verdict(record, story, ending, labels, Suspects(log, model))
    )
    emit(verdict)
    return verdict.model_copy(update={"steps": story.steps})


def verdict_on(
    log: Log, record: Recorded, ending: Ending | None, k: int | None, suspects: Suspects | None = None
) -> Verdict:
    """Where one logged trajectory went wrong."""
    labels = _labels(log.outcomes(record.heading.id)) if ending and "operator" in ending.sources else []
    return _verdict(record, Story(record, ending, k, log), ending, labels, suspects or Suspects(log))


def verdicts_on(log: Log, wanted: Sequence[Heading], ended: Mapping[str, Ending], k: int | None) -> Iterator[Verdict]:
    suspects = Suspects(log)
    return (
        verdict_on(log, record, ended[record.heading.id], k, suspects) for record in recorded(log, wanted, time.time())
    )


def tally(log: Log, since: float = 0.0, k: int | None = None, most: int = MOST_TRAJECTORIES) -> Tally:
    """The verdicts on the latest trajectories that went wrong, summed."""
    return tally_of(list(_verdicts(log, since, k, most)))


def tally_of(verdicts: list[Verdict]) -> Tally:
    """Counts verdicts by stage and failure mode."""
    stages = Counter(verdict.stage for verdict in verdicts)
    modes = Counter(mode for verdict in verdicts for mode in verdict.failure_modes)
    return Tally(
        failed=len(verdicts),
        stages={name: stages[name] for name in STAGES},
        failure_modes={name: modes[name] for name in FAILURE_MODES},
        verdicts=verdicts,
    )


def _verdicts(log: Log, since: float, k: int | None, most: int) -> Iterator[Verdict]:
    ended = endings(log.database, Weights())
    recent = (one for one in headings(log) if one.id in ended and ended[one.id].at >= since)
    labels = {one: _labels(log.outcomes(one.id)) if "operator" in ended[one.id].sources else [] for one in recent}
    wanted = [one for one, own in labels.items() if own or went_wrong(ended[one.id])][:most]
    return verdicts_on(log, wanted, ended, k)


def went_wrong(ending: Ending) -> bool:
    """Whether a trajectory failed or broke a rule."""
    return ending.success is False or ending.violations > 0


def _labels(outcomes: Sequence[LoggedOutcome]) -> list[Label]:
    """The latest first, and those that name a step before those that only hold a call's value."""
    reports = [one for one in reversed(outcomes) if one.source == "operator"]
    harmful = [one for one in reports if one.success is False or one.risk or one.violations or one.better_step]
    return [
        *(Label(one.wrong_step, one.better_step) for one in reports if one.wrong_step),
        *(Label(None, one.better_step, next(iter(one.by.items()))) for one in harmful if one.by),
    ]


def _verdict(
    record: Recorded, story: Story, ending: Ending | None, labels: Sequence[Label], suspects: Suspects
) -> Verdict:
    id, failed = record.heading.id, ending is not None and went_wrong(ending)
    try:
        labelled = next(filter(None, map(story.by_label, labels)), None)
    except RequestError as error:
        return Verdict(trajectory_id=id, stage="unknown", summary=f"{error} Add a corrected label.")
    witnesses: list[tuple[Basis, Fork | None]] = [("label", labelled), ("rules", story.by_rules())]
    if failed and not any(fork for _, fork in witnesses):
        mishap, (write, is_suspect) = story.by_mishap() or story.by_hand_off(), story.by_model(suspects)
        # A write that was likely wrong comes before any later mishap. A mere guess does not come before a fault of
        # the service or a held call, but before a failed read, or a failed write that it has been weighed against.
        weighed = mishap and not mishap.held and (mishap.fault is None or _is_a_failed_read(mishap))
        comes_first = (is_suspect or weighed) and write and mishap and write.step < mishap.step
        witnesses += [("log", None if comes_first else mishap), ("model", write)]
    for basis, fork in witnesses:
        if fork:
            return verdict_of(id, fork, basis)
    well = ending is not None and ending.success
    summary = _NO_WITNESS if failed or labels else "It ended well." if well else "Nobody has said that it went wrong."
    return Verdict(trajectory_id=id, stage="unknown", summary=summary)


def _is_a_failed_read(fork: Fork) -> bool:
    return fork.fault == "execution" and fork.taken is not None and fork.taken.effect == "read"
