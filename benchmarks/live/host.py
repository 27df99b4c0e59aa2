"""Keeps an MCP client connected to rsta between the player's commands, and writes down each move."""

import traceback
from multiprocessing.connection import Listener
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

from benchmarks.characters import Tally, greeting, list_again_when_up
from benchmarks.live.servers import direct, play, snapshot, through_rsta
from benchmarks.live.tasks import PlayedMove, read_moves, read_tasks
from rsta.core.values import compact
from training.recorder.episodes import Episode
from training.recorder.services import Instance, running

_OVER = "All tasks are done."


class Trial:
    """Plays the tasks in order on one set of servers. It goes on from the moves that are in the file."""

    def __init__(self, instance: Instance, moves: Path) -> None:
        self._instance, self._moves, self._tasks = instance, moves, read_tasks()
        self._begin(snapshot(instance))
        for move in read_moves(moves):
            self._play(PlayedMove(**self._episode.with_present_ids(move).model_dump()))

    def answer(self, command: str, given: dict[str, Any]) -> str:
        if command == "tools":
            return self._greeting()
        if not self._tasks:
            return _OVER
        task = self._tasks[0]
        if command == "task":
            return f"Task {task.id}\nUSER: {task.task}"
        move = PlayedMove(**self._episode.with_id_places(PlayedMove(task=task.id, **given)).model_dump())
        seen = self._play(move)
        with self._moves.open("a", encoding="utf-8") as file:
            print(move.model_dump_json(exclude_defaults=True), file=file)
        return seen

    def _greeting(self) -> str:
        tools = [
            compact(
                {"name": one["name"].partition(".")[2]} | {key: one.get(key) for key in ("description", "inputSchema")}
            )
            for one in self._instance.tools
        ]
        return "\n".join([f"INSTRUCTIONS: {self._instance.clients['rsta'].instructions}", "TOOLS:", *tools])

    def _begin(self, state: dict[str, str]) -> None:
        if self._tasks:
            self._episode, self._tally, self._before = Episode(self._tasks[0]), Tally(greeting(self._instance)), state

    def _play(self, move: PlayedMove) -> str:
        """Gives what the player sees, which never includes the verdict, and adds to the move what came of it."""
        calls = len(self._tally.calls)
        seen = play(move, self._episode, self._tally, self._instance)
        if note := self._tally.notes.get(calls + 1):
            move.note = self._instance.shown(note)
            return f"{seen}\n{move.note}"
        if self._episode.success is None:
            return seen
        words = "\n".join(message["content"] for message in self._episode.messages if "move" in message)
        after = snapshot(self._instance)
        move.solved, move.characters = self._tasks.pop(0).is_solved(words, self._before, after), self._tally.characters
        self._begin(after)
        return f"The task has ended.\n\n{self.answer('task', {})}"


def host(moves: Path, address: Path) -> None:
    """Serves the player until told to stop."""
    service = through_rsta()
    with start_blocking_portal() as portal, running(service, portal) as instance:
        list_again_when_up(instance, list(direct().servers))
        trial = Trial(instance, moves)
        with Listener(str(address)) as listener:
            while True:
                with listener.accept() as player:
                    command, given = player.recv()
                    try:
                        player.send("Stopped." if command == "stop" else trial.answer(command, given))
                    except Exception:  # the player must hear of a server that broke
                        player.send(traceback.format_exc(limit=-2))
                if command == "stop":
                    return
