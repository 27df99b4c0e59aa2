"""The trial's tasks with their checks, and the file of the player's moves."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from ruamel.yaml import YAML

from training.recorder.episodes import Move, Task

HERE = Path(__file__).parent


class CheckedTask(Task):
    """An entry of `tasks.yaml`, which explains the check."""

    says: list[str] = []
    changes: dict[str, str | None] = {}

    def is_solved(self, words: str, before: dict[str, str], after: dict[str, str]) -> bool:
        changed = {place: after.get(place) for place in before | after if before.get(place) != after.get(place)}
        wanted = [
            next((place for place, value in changed.items() if _fits(place, value, pattern, expected)), None)
            for pattern, expected in self.changes.items()
        ]
        if None in wanted or not all(re.search(expression, words, re.IGNORECASE) for expression in self.says):
            return False
        # A document that was rightly added or removed takes all of its fields along.
        whole = {one for one in changed for place in wanted if f"{place}/".startswith(f"{one}/")}
        return all(place in wanted or place in whole or place.rpartition("/")[0] in whole for place in changed)


def _fits(place: str, value: str | None, pattern: str, expected: str | None) -> bool:
    if not fnmatchcase(place, pattern):
        return False
    return value is expected if value is None or expected is None else bool(re.fullmatch(expected, value))


class PlayedMove(Move):
    """A move with what came of it. `tool` is the name that rsta lists, and `say` is the player's intent."""

    note: str | None = None
    solved: bool | None = None
    """With a task's last move: the check's verdict."""
    characters: int | None = None
    """With a task's last move: what the whole task cost through rsta."""


def read_tasks() -> list[CheckedTask]:
    return [CheckedTask(**task) for task in YAML(typ="safe").load(HERE / "tasks.yaml")]


def read_moves(path: Path) -> list[PlayedMove]:
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    return [PlayedMove.model_validate_json(line) for line in lines if line]
