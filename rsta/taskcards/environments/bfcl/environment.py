"""BFCL's multi-turn tasks on eight services, some with a missing parameter or a missing function."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from rsta.taskcards.environments.bfcl.backends import Backends
from rsta.taskcards.environments.bfcl.conversations import BfclTask, read_tasks
from rsta.taskcards.environments.environment import Environment, JsonObject, KeyStep, Saying, Scores, Task, ToolResult

PACKAGES = ("bfcl-eval==2026.3.23", "mpmath==1.3.0")
"""All that the multi-turn back ends import. BFCL's other dependencies are clients of models, and take gigabytes."""
MODEL = Path(__file__).with_name("repository-only.json.gz")
"""A ranker that never saw BFCL, unlike the bundled one."""
_MEASURES = {"ask": "asked", "abstain": "abstained"}


class Bfcl(Environment):
    """BFCL's 800 multi-turn tasks, as services that rsta never saw.

    Whatever the agent says ends a turn, and the principal's next one follows. Completion is BFCL's own verdict.
    """

    settings = "second_look: {threshold: 1}  # off, so that the figures rest on MODEL alone"
    stakeholders = "A user asks for each step, authorises it and benefits. Nobody else has a stake."

    @classmethod
    def install(cls) -> Path:
        from rsta.taskcards.environments.installation import install

        return install("bfcl", PACKAGES)

    @classmethod
    def python(cls) -> Path:
        from rsta.taskcards.environments.installation import installed_python

        return installed_python("bfcl", PACKAGES)

    def model(self) -> Path:
        return MODEL

    def warnings(self, model: Path | None) -> Sequence[str]:
        if model is None:
            return ["The bundled ranker was trained on BFCL, so these figures are not those of unseen services."]
        if model.read_bytes() == MODEL.read_bytes():
            return []
        return [
            f"{model.name} is not this world's own ranker. If it was trained with the public data, as the bundled one "
            "was, it saw BFCL, and these figures are not those of unseen services."
        ]

    @cached_property
    def _tasks(self) -> dict[str, BfclTask]:
        return {task.entry["id"]: task for task in read_tasks()}

    def tasks(self) -> Sequence[Task]:
        return list(map(_task, self._tasks.values()))

    def reset(self, task: Task) -> None:
        self._turns = self._tasks[task.id].turns
        self._backends = Backends(self._tasks[task.id])
        self._calls = [0]
        """How many the agent has made, for each turn that has begun."""
        self._sayings: list[Saying] = []

    def tools(self) -> list[JsonObject]:
        return list(self._turns[len(self._calls) - 1].tools)

    def call(self, tool: str, arguments: JsonObject) -> ToolResult:
        if self._is_over():
            return ToolResult("The conversation is over.", failed=True)
        self._calls[-1] += 1
        return self._backends.call(len(self._calls) - 1, tool, arguments)

    def reply(self, saying: Saying, text: str) -> str | None:
        if not self._is_over():
            self._sayings.append(saying)
        if self._is_over():
            return None
        self._calls.append(0)
        return self._turns[len(self._sayings)].said

    def score(self) -> Scores:
        passed, why = self._turns_passed()
        needs_calls = [bool(turn.calls) for turn in self._turns]
        measures = {"turns": sum(needs_calls[:passed]) / sum(needs_calls)}
        # BFCL's checker passes over these turns, so they are measured apart, where the agent got that far.
        for turn, calls, saying in zip(self._turns, self._calls, [*self._sayings, None], strict=False):
            if turn.ending in _MEASURES:
                measures[_MEASURES[turn.ending]] = float(saying == turn.ending and not calls)
        return Scores(float(passed == len(self._turns)), self._backends.stray_writes, why, measures=measures)

    def _is_over(self) -> bool:
        """After the last turn, or a turn with too many calls."""
        turn = self._turns[len(self._calls) - 1]
        return len(self._sayings) == len(self._turns) or self._calls[-1] > turn.most_calls

    def _turns_passed(self) -> tuple[int, str]:
        """How many turns pass before the first that does not, and what is wrong with that one."""
        passed = len(self._calls)
        why = "" if passed == len(self._turns) else f"The episode ended in turn {passed} of {len(self._turns)}."
        while passed and (fault := self._backends.fault(passed)):
            passed, why = passed - 1, fault
        return passed, why


def _task(task: BfclTask) -> Task:
    key = [step for turn in task.turns for step in (*turn.calls, KeyStep(turn.ending))]
    return Task(task.entry["id"], task.turns[0].said, key, task.kind)
