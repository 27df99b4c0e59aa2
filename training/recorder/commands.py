"""The recorder's commands that start servers."""

import json
import traceback
from contextlib import closing
from multiprocessing.connection import Listener
from typing import Any

from anyio.from_thread import start_blocking_portal

from training.recorder.recording import Recording
from training.recorder.services import SERVICES, SeedCall, Service, running


def record(names: list[str]) -> None:
    """Installs each service, and records its runs from the committed calls."""
    for name in names or sorted(path.parent.name for path in SERVICES.glob("*/calls.jsonl")):
        service = Service.load(name)
        service.install()
        with start_blocking_portal() as portal, closing(Recording(service, portal)) as recording:
            recording.replay()
        print(f"Recorded {name}", flush=True)


def try_out(name: str, calls: str) -> None:
    """Installs and starts a service, and prints its tools, or the results of the calls given. Nothing is kept."""
    service = Service.load(name)
    service.install()
    with start_blocking_portal() as portal, running(service, portal) as instance:
        for call in map(SeedCall.model_validate_json, filter(str.strip, calls.split("\n"))):
            text, failed = instance.call(call.tool, call.args)
            print(f"[{call.tool}] {'FAILED: ' if failed else ''}{text[:1_500]}")
        if not calls.strip():
            print("\n".join(map(_signature, instance.tools)))


def host(name: str, address: str) -> None:
    """Keeps a service running for a player, until every task has ended."""
    service = Service.load(name)
    with start_blocking_portal() as portal, closing(Recording(service, portal)) as recording:
        recording.replay()
        with Listener(address) as listener:
            while not recording.is_over:
                with listener.accept() as player:
                    try:
                        player.send(recording.play(player.recv()))
                    except Exception:  # the player must hear of a server that broke
                        player.send(traceback.format_exc(limit=-2))


def _signature(tool: dict[str, Any]) -> str:
    required, parts = tool["inputSchema"].get("required", []), []
    for name, schema in tool["inputSchema"].get("properties", {}).items():
        shape = {key: value for key, value in schema.items() if key not in ("title", "description")}
        kind = shape["type"] if list(shape) == ["type"] else json.dumps(shape, separators=(",", ":"))[:260]
        parts.append(f"{name}{'' if name in required else '?'}: {kind} {schema.get('description', '')[:70]}".strip())
    return f"{tool['name']}({'; '.join(parts)})\n    {' '.join(tool.get('description', '').split())[:220]}"
