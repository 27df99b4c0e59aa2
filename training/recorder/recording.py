"""All tasks of one service, played live or replayed from the committed calls."""

import gzip
import json
from contextlib import ExitStack
from typing import Any

from anyio.from_thread import BlockingPortal
from pydantic import ValidationError

from training.recorder.episodes import RUNS, Episode, Move, moves_of, tasks_of
from training.recorder.services import Instance, Service, running

_OPEN_TASKS, _OPEN_INSTANCES = 14, 5
_SHOWN = 1_800


class Recording:
    def __init__(self, service: Service, portal: BlockingPortal) -> None:
        self._service, self._portal = service, portal
        self._episodes = {task.id: Episode(task) for task in tasks_of(service)}
        self._instances: dict[str, tuple[Instance, ExitStack]] = {}
        self._given: set[str] = set()
        self._tools: list[dict[str, Any]] = []

    def replay(self) -> None:
        """Makes the committed moves again."""
        for move in moves_of(self._service):
            self._make(self._episodes[move.task].with_present_ids(move))
            self._given.add(move.task)
        self.save()

    def play(self, lines: str) -> str:
        """Makes and keeps a player's moves, at most one a task, and gives their results and any new tasks."""
        shown, moved = [], set()
        for line in filter(str.strip, lines.split("\n")):
            try:
                move = Move.model_validate_json(line)
            except ValidationError as error:
                shown.append(f"[not played] {line[:80]}: {error.errors()[0]['loc']} {error.errors()[0]['msg']}")
                continue
            one_kind = sum(map(bool, (move.tool, move.ask, move.reply, move.refuse))) == 1
            if move.task not in self._open() or move.task in moved or not one_kind:
                shown.append(f"[not played] {line[:80]}: give one tool, ask, reply or refuse for each open task")
                continue
            moved.add(move.task)
            move = self._episodes[move.task].with_id_places(move)
            seen = self._make(move)
            with (self._service.folder / "calls.jsonl").open("a", encoding="utf-8") as calls:
                print(move.model_dump_json(exclude_defaults=True), file=calls)
            shown.append(f"[{move.task}] {seen[:_SHOWN]}{' ...(cut)' if len(seen) > _SHOWN else ''}")
        self.save()
        return "\n".join([*shown, *self._new_tasks(), f"open: {' '.join(self._open()) or 'none, all are played'}"])

    def _make(self, move: Move) -> str:
        key = move.task if self._service.fresh_per_task else ""
        if key not in self._instances:
            stack = ExitStack()
            self._instances[key] = stack.enter_context(running(self._service, self._portal)), stack
            self._tools = self._instances[key][0].tools
        episode = self._episodes[move.task]
        seen = episode.play(move, self._instances[key][0])
        if key and episode.success is not None:
            self._instances.pop(key)[1].close()
        return seen

    def _open(self) -> list[str]:
        return [id for id, episode in self._episodes.items() if id in self._given and episode.success is None]

    def _new_tasks(self) -> list[str]:
        room = (_OPEN_INSTANCES if self._service.fresh_per_task else _OPEN_TASKS) - len(self._open())
        new = [id for id in self._episodes if id not in self._given][: max(room, 0)]
        self._given.update(new)
        return [f"[{id}] NEW TASK: {self._episodes[id].task.task}" for id in new]

    @property
    def is_over(self) -> bool:
        return all(episode.success is not None for episode in self._episodes.values())

    def save(self) -> None:
        """Writes the tasks that have ended, in the runs format."""
        RUNS.mkdir(parents=True, exist_ok=True)
        ended = [episode for episode in self._episodes.values() if episode.success is not None]
        with gzip.open(RUNS / f"{self._service.name}.jsonl.gz", "wt", compresslevel=1, encoding="utf-8") as file:
            for episode in ended:
                print(json.dumps(episode.as_run(self._service, self._tools)), file=file)

    def close(self) -> None:
        for _, stack in self._instances.values():
            stack.close()
