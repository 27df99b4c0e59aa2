"""Grades the log's trajectories, keeps the grades as outcomes, and compares them with labels."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rsta.config.rubrics import Rubric, RubricFile
from rsta.config.rules import tool_pattern
from rsta.core.errors import ConfigError, NotFoundError, RequestError, did_you_mean
from rsta.core.utility import Weights
from rsta.core.values import JsonObject, digest, shorten
from rsta.learning.diagnose.judging.evidence import JudgeEvidence
from rsta.learning.diagnose.judging.grading import Grade, Judge
from rsta.learning.train.estimators import resampled
from rsta.store.endings import endings
from rsta.store.history import Heading, headings, last_active, recorded, tools_seen
from rsta.store.log import Log
from rsta.store.outcomes import judged_before, put_grade

Progress = Callable[[int, int], None]
_AT_ONCE = 100
_FEW = "With under 10 labels of either kind, these figures and their intervals mean little."


def ended(log: Log, since: float, idle: float) -> list[Heading]:
    """Those with an outcome or that were imported, and those in which nothing has happened for `idle` seconds."""
    active, now = last_active(log), time.time()
    return [one for one in headings(log) if one.created_at >= since and active.get(one.id, now) <= now - idle]


def named(log: Log, ids: Sequence[str]) -> list[Heading]:
    """The headings of the trajectories with these ids. Raises NotFoundError."""
    if unknown := [id for id in ids if not headings(log, id)]:
        raise NotFoundError(f"The log has no trajectory {shorten(unknown[0], 60)}. Use the `trajectory_id` of a slate.")
    return [headings(log, id)[0] for id in ids]


def check_tools(log: Log, rubric: Rubric) -> None:
    """A misspelt tool would switch its check off. Only a near miss counts: it may be another service's."""
    known = tools_seen(log)
    short = {*known, *(name.partition(".")[2] for name in known)}
    for _, check in rubric.checks():
        for name in (name for name in check.each or () if not any(map(tool_pattern([name]).match, known))):
            if guess := did_you_mean(name, short, cutoff=0.9):
                raise ConfigError(f"The check {check.name} names {name}, which is no tool in the log.{guess}")


def grade_all(
    log: Log, judge: Judge, file: RubricFile, wanted: Sequence[Heading], progress: Progress, *, keep: bool
) -> Iterator[Grade]:
    """A whole grade stands until the rubric or the trajectory changes, so a run that was cut short goes on."""
    for start in range(0, len(wanted), _AT_ONCE):
        for done, record in enumerate(list(recorded(log, wanted[start : start + _AT_ONCE], time.time())), start + 1):
            basis = digest(file.hash + "".join(event.key for event in JudgeEvidence.of(record).events))
            before = judged_before(log.database, record.heading.id)
            is_current = keep and before.get("basis") == basis
            grade = Grade(**before["grade"]) if is_current else None
            if grade is None or any(finding.is_open for finding in grade.checks.values()):
                grade = judge.grade(record)
                report: JsonObject = {"success": grade.passed, "match": grade.score, "event": file.rubric.name}
                report |= {"basis": basis, "grade": grade.model_dump(exclude_defaults=True)}
                if keep and report != before:
                    put_grade(log.database, record.heading.id, report)
            progress(done, len(wanted))
            yield grade


def summary(grades: Sequence[Grade]) -> JsonObject:
    """Grades counted by result and by check, for a report."""
    verdicts, names = Counter(grade.passed for grade in grades), grades[0].checks if grades else {}
    return {
        "passed": verdicts[True],
        "failed": verdicts[False],
        "undecided": verdicts[None],
        "checks": {name: dict(Counter(grade.checks[name].status for grade in grades)) for name in names},
        "grades": [grade.model_dump(exclude_defaults=True) for grade in grades],
    }


def calibrate(log: Log, judge: Judge, file: RubricFile, since: float, progress: Progress) -> JsonObject:
    """A label is the operator's word on success, or else an imported run's. Nothing is stored."""
    said = {id: one.sources for id, one in endings(log.database, Weights()).items()}
    words = {id: sources.get("import", {}) | sources.get("operator", {}) for id, sources in said.items()}
    labels = {id: bool(terms["success"]) for id, terms in words.items() if "success" in terms}
    wanted = [one for one in headings(log) if one.id in labels and one.created_at >= since]
    if not wanted:
        raise RequestError(
            "No trajectory has a label. Give some their `success` with `rsta outcomes add`, or import runs."
        )
    grades = list(grade_all(log, judge, file, wanted, progress, keep=False))
    decided = [(one, grade) for one, grade in zip(wanted, grades, strict=True) if grade.passed is not None]
    return {
        "labelled": len(wanted),
        "undecided": len(wanted) - len(decided),
        "warnings": [_FEW]
        if min(sum(labels[one.id] is kind for one, _ in decided) for kind in (True, False)) < 10
        else [],
        **agreement([(one.task_key or one.id, labels[one.id], bool(grade.passed)) for one, grade in decided]),
        "disagreements": [
            {"trajectory_id": one.id, "label": labels[one.id], "passed": grade.passed, "failed": grade.named("fail")}
            for one, grade in decided
            if grade.passed != labels[one.id]
        ],
    }


def agreement(pairs: Sequence[tuple[str, bool, bool]]) -> JsonObject:
    """Of a task, its label and the verdict. Intervals are 95%, from resampling tasks."""
    tasks = {task: row for row, task in enumerate(dict.fromkeys(task for task, _, _ in pairs))}
    if not tasks:
        return {"figures": {}}
    counts = np.zeros((len(tasks), 4))
    for task, label, verdict in pairs:
        counts[tasks[task], 2 * label + verdict] += 1
    tables = np.vstack([counts.sum(axis=0), resampled(counts)])
    both_fail, lenient, harsh, both_pass = (tables / tables.sum(axis=1, keepdims=True)).T
    agreed, good, passed = both_fail + both_pass, harsh + both_pass, lenient + both_pass
    by_chance = good * passed + (1 - good) * (1 - passed)
    kappa = (agreed - by_chance) / np.maximum(1 - by_chance, 1e-12)
    figures = {"agreement": agreed, "always_pass": good, "above_always_pass": agreed - good, "kappa": kappa}
    return {
        "figures": {
            name: dict(
                zip(
                    ("value", "low", "high"),
                    np.round([own[0], *np.percentile(own[1:], [2.5, 97.5])], 3).tolist(),
                    strict=True,
                )
            )
            for name, own in figures.items()
        }
    }
