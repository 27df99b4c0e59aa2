"""Counts what the player's moves cost and solved, and how well slates would have foreseen them."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

import rsta
from benchmarks.characters import Tally, greeting
from benchmarks.live.servers import direct, full_name, play
from benchmarks.live.tasks import CheckedTask, PlayedMove, read_moves, read_tasks
from rsta.core.slates import CALLING_MODES
from rsta.mcp_server.noting import REQUEST
from training.recorder.episodes import Episode
from training.recorder.services import Instance, running


def replay(task: CheckedTask, moves: list[PlayedMove], instance: Instance) -> tuple[Episode, Tally]:
    """Makes the same calls without rsta. The player's sentences stay out of the conversation."""
    episode, cost = Episode(task), Tally(greeting(instance))
    for move in moves:
        arguments = {name: value for name, value in move.args.items() if name != REQUEST}
        plain = episode.with_present_ids(move.model_copy(update={"args": arguments, "say": None}))
        play(plain, episode, cost, instance)
    return episode, cost


def first_entries(episode: Episode, calls: list[PlayedMove], instance: Instance, *, with_intent: bool) -> Counter[str]:
    """What led the slate before each call, from a service whose log starts empty."""
    led: Counter[str] = Counter()
    places = [at for at, message in enumerate(episode.messages) if "tool_calls" in message]
    with tempfile.TemporaryDirectory() as state, rsta.load(data_dir=state) as service:
        for at, call in zip(places, calls, strict=True):
            steering: dict[str, Any] = {"intent": call.say} if with_intent else {}
            slate = service.rank_actions(messages=episode.messages[:at], tools=instance.tools, **steering)
            for first in slate.interventions[:1]:
                led["tool"] += first.mode in CALLING_MODES and first.object == full_name(call.tool or "", instance)
                led["stop"] += first.mode in ("finish", "abstain")
    return led


def tally(path: Path) -> None:
    moves = read_moves(path)
    ends = {move.task: move for move in moves if move.solved is not None}
    if not ends:
        raise SystemExit(f"No task has ended in {path}. Play some first.")
    total: Counter[str] = Counter()
    led = {False: Counter[str](), True: Counter[str]()}
    ratios = []
    with start_blocking_portal() as portal, running(direct(), portal) as instance:
        for task in (task for task in read_tasks() if task.id in ends):
            own = [move for move in moves if move.task == task.id]
            calls = [move for move in own if move.tool]
            episode, cost = replay(task, own, instance)
            notes = {at: call.note for at, call in enumerate(calls, 1) if call.note}
            named = Tally(calls=[call.tool or "" for call in calls], notes=notes).recommended()
            noted = ends[task.id].characters or 0
            ratios.append(noted / cost.characters)
            total.update(calls=len(calls), direct=cost.characters, noted=noted)
            total.update(notes=len(notes), likely=len(named), right=sum(named))
            for with_intent, counts in led.items():
                counts.update(first_entries(episode, calls, instance, with_intent=with_intent))
    unsolved = [id for id, end in ends.items() if not end.solved]
    rows = {
        "Tasks solved": f"{len(ends) - len(unsolved)} of {len(ends)}",
        "Not solved": ", ".join(unsolved) or "none",
        "Calls": str(total["calls"]),
        "Characters a task, direct": f"{total['direct'] // len(ends):,}",
        "Through rsta": f"{total['noted'] // len(ends):,}",
        "Ratio, and that of the worst task": f"{total['noted'] / total['direct']:.2f}, {max(ratios):.2f}",
        "Notes": str(total["notes"]),
        '"Likely next" named the tool that was then called': f"{total['right']} of {total['likely']}",
    }
    for with_intent, counts in led.items():
        way = "with the intent" if with_intent else "without the intent"
        rows[f"The first entry was the call's tool, {way}"] = f"{counts['tool']} of {total['calls']}"
        rows[f"A stop led, {way}"] = f"{counts['stop']} of {total['calls']}"
    print("| | |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")
