"""Simulated agents. They know how the world works but no signal, weigh only K steps, and can always stop."""

from collections.abc import Iterable

from rsta.taskcards.simulation.views import View

_NOISE = 0.1
"""The standard deviation of a judgement, in completed tasks."""
_SKIPS, _PER_PLACE = 0.3, 0.1
_CHECKS = 1


def _best(view: View, inspected: Iterable[int], per_place: float = 0.0) -> int | None:
    judged = {at: view.worth[at] + _NOISE * view.noise[at] for at in inspected}
    better = [at for at, worth in judged.items() if worth > view.worth_of_stopping]
    return max(better, key=lambda at: judged[at] - per_place * at, default=None)


class Noisy:
    """Takes what seems best among the first K."""

    def choose(self, view: View) -> int | None:
        return _best(view, range(min(view.k, len(view.slate))))


class PositionBiased:
    """Always reads the first step, skims past some others until it has read K, and thinks less of each later place."""

    def choose(self, view: View) -> int | None:
        read = [at for at in range(len(view.slate)) if at == 0 or view.random.random() >= _SKIPS]
        return _best(view, read[: view.k], _PER_PLACE)


class Budgeted:
    """Pays for one check or question in an episode. After that it takes only those that a rule or a value needs."""

    def choose(self, view: View) -> int | None:
        optional = [
            step.mode in ("verify", "ask", "sandbox") and not (step.requires or step.missing) for step in view.slate
        ]
        spent = sum(step.mode in ("verify", "ask", "sandbox") for step in view.taken) >= _CHECKS
        return _best(view, (at for at in range(min(view.k, len(view.slate))) if not (spent and optional[at])))


AGENTS = {
    "noisy": f"{__name__}:Noisy",
    "position": f"{__name__}:PositionBiased",
    "budget": f"{__name__}:Budgeted",
}
