"""The trial's servers, reached directly or through the entry that `rsta init` prints."""

import json
import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from mcp import Client
from ruamel.yaml import YAML

from benchmarks.characters import Meter, Tally
from benchmarks.live.tasks import HERE
from rsta.config.folders import cache_folder
from training.recorder.episodes import Episode, Move
from training.recorder.services import Instance, Service

_EXPORT = 'export MONGODB_URL="mongodb://127.0.0.1:$PORT"\n'
_INIT = 'cp "$HERE/mcp.json" .mcp.json\nrsta init .mcp.json --json | tee init.json\n'
_START_ENTRY = (
    "import json, os; entry = json.load(open('init.json'))['client_entry']; "
    "os.execvp(entry['command'], [entry['command'], *entry['args']])"
)


class LiveService(Service):
    @property
    def folder(self) -> Path:
        return HERE


def direct() -> Service:
    entries = json.loads((HERE / "mcp.json").read_text())["mcpServers"]
    servers = {name: _command(entry) for name, entry in entries.items()}
    return LiveService.model_construct(name="live", servers=servers, **YAML(typ="safe").load(HERE / "service.yaml"))


def _command(entry: dict[str, Any]) -> str:
    """In double quotes, so that the shell fills in the ports as an MCP client would."""
    variables = [f"{name}={value}" for name, value in entry.get("env", {}).items()]
    words = [*variables, entry["command"], *entry.get("args", [])]
    return f"{_EXPORT}exec env " + " ".join(f'"{word}"' for word in words)


def through_rsta() -> Service:
    """The README's set-up. rsta's state starts empty, in the scratch home; only the encoder's files are shared."""
    service, models = direct(), os.environ.get("HF_HOME", Path.home() / ".cache/huggingface")
    settings = ["-u", "RSTA_ENCODER", f"RSTA_CACHE_DIR={cache_folder()}", f"HF_HOME={models}"]
    command = _EXPORT + shlex.join(["exec", "env", *settings, "python", "-c", _START_ENTRY])
    return service.model_copy(update={"setup": service.setup + _INIT, "servers": {"rsta": command}})


def snapshot(instance: Instance) -> dict[str, str]:
    """All of the servers' data, read behind their backs."""
    root = next(real for real in instance.shown_as if Path(real).is_dir())
    command: list[Path | str] = [direct().environment / "pip/bin/python", HERE / "state.py", "show"]
    return dict(json.loads(subprocess.check_output(command, cwd=root)))


def full_name(tool: str, instance: Instance) -> str:
    """With the name of its server. No two of the trial's servers have a tool of the same name."""
    return next((one["name"] for one in instance.tools if one["name"].partition(".")[2] == tool), tool)


def play(move: Move, episode: Episode, tally: Tally, instance: Instance) -> str:
    """Makes a move and counts its characters. Through rsta, each task has its own principal, and so its trajectory."""
    if not move.tool:
        return episode.play(move, instance)
    tally.messages_sent = len(episode.messages)  # passing on the user's words is up to the player
    listed_as = move.tool if "rsta" in instance.clients else None
    meters = {name: cast(Client, Meter(one, listed_as, episode, tally)) for name, one in instance.clients.items()}
    named = move.model_copy(update={"tool": full_name(move.tool, instance)})
    return episode.play(named, replace(instance, clients=meters))
