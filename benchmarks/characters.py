"""Counts the characters that recorded tasks cost an agent: directly, and through `expose: notes`.

    python -m benchmarks.characters home-folder sqlite-bikeshop

A service must be installed, as by `python -m training.recorder record NAME`.
Both ways make the same calls on newly seeded servers. A task counts what a model reads and writes, once: the
instructions, each tool's name, description and input schema, each call, and the text of each result. Through rsta,
the first call after each of the user's messages also carries that message.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, types

from rsta.config.folders import cache_folder
from rsta.core.values import JsonObject, compact
from rsta.mcp_server.noting import REQUEST
from training.recorder.episodes import Episode, Move, moves_of, tasks_of
from training.recorder.services import Instance, Service, running

_PASSED_ON = ("PATH", "HOME", "ROOT", "HERE", "PORT", "PORT2", "LANG", "DO_NOT_TRACK", "FASTMCP_CHECK_FOR_UPDATES")


@dataclass
class Tally:
    """What one task cost."""

    characters: int = 0
    calls: list[str] = field(default_factory=list)
    failed: int = 0
    notes: dict[int, str] = field(default_factory=dict)
    """By the number of calls made before it."""
    messages_sent: int = 0

    def recommended(self) -> list[bool]:
        """For each note that names a next call, whether the recorded agent called that tool next."""
        named = {at: note.split()[3].rstrip(".") for at, note in self.notes.items() if "Likely next: " in note}
        return [self.calls[at : at + 1] == [tool.split("__")[-1]] for at, tool in named.items()]


@dataclass
class Meter:
    """Stands in for one server's client during one move."""

    client: Client
    listed_as: str | None
    """The name under which rsta lists the move's tool. None for a direct call."""
    episode: Episode
    tally: Tally

    async def call_tool(self, name: str, arguments: JsonObject) -> types.CallToolResult:
        tally, meta = self.tally, None
        said = [message["content"] for message in self.episode.messages if message["role"] == "user"]
        if self.listed_as:
            # The recorded tasks are interleaved, so each gets a principal, and by that a trajectory, of its own.
            meta = cast(Any, {"rsta/principal": {"id": self.episode.task.id}})
            if unsent := said[tally.messages_sent :]:
                arguments, tally.messages_sent = arguments | {REQUEST: "\n".join(unsent)}, len(said)
        tally.calls.append(name)
        result = await self.client.call_tool(self.listed_as or name, arguments, meta=meta)
        texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
        tally.characters += len(name) + len(compact(arguments)) + sum(map(len, texts))
        tally.failed += result.is_error
        if texts and texts[-1].startswith("[rsta] "):
            tally.notes[len(tally.calls)] = texts[-1]
            return result.model_copy(update={"content": result.content[:-1]})
        return result


@contextmanager
def behind_rsta(service: Service) -> Iterator[Service]:
    """The same service with rsta as its only server."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, servers = Path(scratch), {}
        for name, command in service.servers.items():
            (script := folder / f"{name}.sh").write_text(command)
            env = {variable: f"${{{variable}}}" for variable in _PASSED_ON}
            servers[name] = {"command": "bash", "args": ["-e", str(script)], "cwd": "${ROOT}", "env": env}
        (folder / "rsta.yaml").write_text(json.dumps({"expose": "notes", "mcpServers": servers}))
        settings = {
            "RSTA_DATA_DIR": str(folder / "state"),
            "RSTA_CACHE_DIR": str(cache_folder()),
            "RSTA_ENCODER": os.environ.get("RSTA_ENCODER", ""),
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "PYTHONPATH": str(Path(__file__).parent.parent),
        }
        serve = [sys.executable, "-m", "rsta", "serve", "--config", str(folder / "rsta.yaml")]
        command = shlex.join(["exec", "env", *(f"{name}={value}" for name, value in settings.items()), *serve])
        yield service.model_copy(update={"servers": {"rsta": command}, "seed_calls": []})


def greeting(instance: Instance) -> int:
    """The characters that an agent reads before its first call."""
    read = [[one["name"].partition(".")[2], one.get("description", ""), one["inputSchema"]] for one in instance.tools]
    return len(compact(read)) + sum(len(client.instructions or "") for client in instance.clients.values())


def replay(service: Service, served: Service, moves: Sequence[Move], portal: BlockingPortal) -> dict[str, Tally]:
    """Makes the moves of `service` on `served`, which is that service or rsta in front of it."""
    episodes, through_rsta = {task.id: Episode(task) for task in tasks_of(service)}, served is not service
    with running(served, portal) as instance:
        tallies: dict[str, Tally] = defaultdict(lambda: Tally(greeting(instance)))

        def metered(episode: Episode, tally: Tally, tool: str) -> Instance:
            server, _, name = tool.partition(".")
            if (client := instance.clients.get("rsta" if through_rsta else server)) is None:
                return instance
            listed_as = name if any(one["name"] == f"rsta.{name}" for one in instance.tools) else f"{server}__{name}"
            meter = Meter(client, listed_as if through_rsta else None, episode, tally)
            return replace(instance, clients={server: cast(Client, meter)}, tools=[{"name": tool}])

        if through_rsta:
            list_again_when_up(instance, list(service.servers))
            for seed in service.seed_calls:
                metered(Episode(tasks_of(service)[0]), Tally(), seed.tool).call(seed.tool, seed.args)
        for move in moves:
            episode = episodes[move.task]
            episode.play(episode.with_present_ids(move), metered(episode, tallies[move.task], move.tool or ""))
        return tallies


def list_again_when_up(instance: Instance, servers: Sequence[str]) -> None:
    """On a busy machine rsta's first list lacks the slow servers. Asking for any tool of one waits for it."""
    client = instance.clients["rsta"]
    for server in servers:
        instance.portal.call(client.call_tool, "run_read", {"object": f"{server}.", "k": 0})
    listed = instance.portal.call(client.list_tools).tools
    instance.tools = [
        tool.model_dump(by_alias=True, exclude_none=True) | {"name": f"rsta.{tool.name}"} for tool in listed
    ]


def measure(service: Service, portal: BlockingPortal, most_tasks: int | None) -> None:
    wanted = [task.id for task in tasks_of(service)][:most_tasks]
    moves = [move for move in moves_of(service) if move.task in wanted]
    groups = [[move for move in moves if move.task == id] for id in wanted] if service.fresh_per_task else [moves]
    direct: dict[str, Tally] = {}
    noted: dict[str, Tally] = {}
    for group in filter(None, groups):
        direct |= replay(service, service, group, portal)
        with behind_rsta(service) as served:
            noted |= replay(service, served, group, portal)
    before, after = (sum(one.characters for one in way.values()) for way in (direct, noted))
    worst = max(noted[id].characters / direct[id].characters for id in direct)
    recommended = [right for one in noted.values() for right in one.recommended()]
    row = [
        service.name,
        len(direct),
        sum(len(one.calls) for one in noted.values()),
        " / ".join(str(sum(one.failed for one in way.values())) for way in (direct, noted)),
        f"{before // len(direct):,}",
        f"{after // len(direct):,}",
        f"{after / before:.2f}",
        f"{worst:.2f}",
        sum(len(one.notes) for one in noted.values()),
        f"{sum(recommended)} of {len(recommended)}",
    ]
    print(f"| {' | '.join(map(str, row))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("services", nargs="+", help="Folders of training/services that have a calls.jsonl.")
    parser.add_argument("--tasks", type=int, help="Only the first so many of each.")
    arguments = parser.parse_args()
    costs = "Failed, direct / rsta | Characters a task, direct | Through rsta | Ratio | Worst task"
    print(f"| Service | Tasks | Calls | {costs} | Notes | Next tool named rightly |\n{'|---' * 10}|")
    with start_blocking_portal() as portal:
        for name in arguments.services:
            measure(Service.load(name), portal, arguments.tasks)


if __name__ == "__main__":
    main()
