"""From a trajectory to a grade. A check that could not be made is never a pass or a failure."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from rsta.config.expressions import Doubles, EvaluationError
from rsta.config.file import ConfigFile
from rsta.config.rubrics import Rubric, RubricCheck
from rsta.core.hand_offs import Failure
from rsta.core.state import Step
from rsta.core.values import Json, JsonObject
from rsta.learning.diagnose.judging.evidence import JudgeEvidence
from rsta.learning.diagnose.judging.questions import asked
from rsta.principal.reranker import owner_in
from rsta.sources.llm.structured import Structured
from rsta.sources.signals.build import build_signals
from rsta.sources.signals.sources import NO_ROW, UNAVAILABLE
from rsta.sources.tables.cells import as_text
from rsta.store.history import Recorded

Status: TypeAlias = Literal["pass", "fail", "not applicable", "error"] | Failure


class Finding(BaseModel):
    """The result of one of a rubric's checks."""

    model_config = ConfigDict(frozen=True)

    status: Status
    note: str = ""

    @property
    def is_open(self) -> bool:
        return self.status not in ("pass", "fail", "not applicable")


class Grade(BaseModel):
    """A trajectory's score under a rubric, with the finding of each check."""

    model_config = ConfigDict(frozen=True)

    trajectory_id: str
    passed: bool | None
    """None if the checks that could not be made would decide it, or none applies."""
    score: float | None
    """None if any could not be made."""
    checks: dict[str, Finding]

    def named(self, status: Status) -> list[str]:
        return [name for name, finding in self.checks.items() if finding.status == status]


def graded(trajectory_id: str, rubric: Rubric, findings: dict[str, Finding]) -> Grade:
    """A domain counts by the share of its checks that pass, among those that apply."""
    lowest = highest = weights = 0.0
    for domain in rubric.domains.values():
        if own := [found for check in domain.checks if (found := findings[check.name]).status != "not applicable"]:
            weights += domain.weight
            lowest += domain.weight * sum(one.status == "pass" for one in own) / len(own)
            highest += domain.weight * sum(one.status != "fail" for one in own) / len(own)
    critical = [findings[check.name] for _, check in rubric.checks() if check.critical]
    needed = rubric.passes_at * weights - 1e-9
    passed = None
    if any(one.status == "fail" for one in critical) or highest < needed:
        passed = False
    elif weights and lowest >= needed and not any(one.is_open for one in critical):
        passed = True
    score = round(lowest / weights, 6) if weights and lowest == highest else None
    return Grade(trajectory_id=trajectory_id, passed=passed, score=score, checks=findings)


class Judge(AbstractContextManager["Judge"]):
    """Grades trajectories by a rubric."""

    def __init__(self, rubric: Rubric, file: ConfigFile) -> None:
        self.rubric, self._clock, self._signals = rubric, file.config.clock, build_signals(file)
        self._model = Structured(file.config.llm) if file.config.llm else None

    def grade(self, record: Recorded) -> Grade:
        evidence, doubles = JudgeEvidence.of(record), Doubles()
        evidence = evidence if self._clock is None else replace(evidence, now=self._clock)
        self._signals.refresh()
        findings = {check.name: self._finding(check, evidence, doubles) for _, check in self.rubric.checks()}
        return graded(record.heading.id, self.rubric, findings)

    def _finding(self, check: RubricCheck, evidence: JudgeEvidence, doubles: Doubles) -> Finding:
        """At several calls, one failure decides, and one error stands above any pass."""
        found = Finding(status="not applicable")
        for place, variables in _occasions(check, evidence):
            context = variables | {"lookup": self._lookup}
            try:
                if check.when and not check.when.evaluate(context, doubles):
                    continue
                if check.holds is None:
                    return self._asked(check.ask or "", evidence)
                if not check.holds.evaluate(context, doubles):
                    return Finding(status="fail", note=place)
                found = found if found.is_open else Finding(status="pass")
            except EvaluationError as error:
                found = Finding(status="error", note=f"{place} It cannot be evaluated: {error}".strip())
        return found

    def _asked(self, question: str, evidence: JudgeEvidence) -> Finding:
        if self._model is None:
            return Finding(status="unreachable", note="It needs a chat model: add `llm` to rsta.yaml.")
        status, note = asked(self._model, question, evidence.lines, owner_in(evidence.principal))
        return Finding(status=status, note=note)

    def _lookup(self, signal: str, key: Json) -> Json:
        if (row := self._signals.by_key(signal, as_text(key) or "")) == UNAVAILABLE:
            raise EvaluationError(f"signal {signal}: {row}")
        return None if row == NO_ROW else row

    def __exit__(self, *_: object) -> None:
        self._signals.close()


def _occasions(check: RubricCheck, evidence: JudgeEvidence) -> Iterator[tuple[str, JsonObject]]:
    if not check.each:
        yield "", evidence.variables
        return
    for at, event in enumerate(evidence.events):
        if isinstance(event, Step) and check.pattern.match(event.object):
            own = {"args": event.parameters, "result": event.content, "object": event.object}
            yield f"At line {at + 1}, {event.object}.", evidence.before(at).variables | own
