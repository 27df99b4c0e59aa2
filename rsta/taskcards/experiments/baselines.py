"""Orders that need no model, written as a researcher's own arm would be."""

from collections import Counter
from collections.abc import Sequence

from rsta.core.slates import CALLING_MODES
from rsta.core.state import Step
from rsta.taskcards.simulation.views import Lesson, Moment


class Shuffled:
    """Orders steps at random."""

    def rank(self, moment: Moment) -> list[int]:
        return moment.random.sample(range(len(moment.steps)), len(moment.steps))


class Similarity:
    """Orders steps by their likeness to the request."""

    def rank(self, moment: Moment) -> list[int]:
        return _tool_by_tool(moment, moment.similarity)


class Popularity:
    """Orders steps by how often agents took their tool."""

    def __init__(self) -> None:
        self._calls: Counter[str | None] = Counter()

    def learn(self, lessons: Sequence[Lesson]) -> None:
        taken = (pair for lesson in lessons for pair in zip(lesson.moments, lesson.taken, strict=True))
        self._calls = Counter(moment.steps[at].object for moment, at in taken if at is not None)

    def rank(self, moment: Moment) -> list[int]:
        return _tool_by_tool(moment, [self._calls[step.object] * bool(step.object) for step in moment.steps])


def _tool_by_tool(moment: Moment, merit: Sequence[float]) -> list[int]:
    """One step of each tool before any second, and one that has done its work later, or the top would never change."""
    calls = [event for event in moment.transcript if "object" in event]
    made = [(call["object"], call["parameters"]) for call in calls]
    done = {call["object"] for call in calls if not Step(**call).failed}

    def within_tool(at: int) -> tuple[bool, bool, bool]:
        step = moment.steps[at]
        return (step.object, step.parameters) in made, step.mode not in CALLING_MODES, bool(step.missing)

    seen: Counter[str | None] = Counter()
    keys = {}
    for at in sorted(range(len(moment.steps)), key=within_tool):
        name = moment.steps[at].object
        keys[at] = seen[name] + (name in done) + (name is None) + bool(moment.steps[at].missing), -merit[at]
        seen[name] += 1
    return sorted(keys, key=keys.__getitem__)
