"""Installs, seeds and starts one of the services under `training/services`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict
from ruamel.yaml import YAML

SERVICES = Path(__file__).parent.parent / "services"
CACHE = user_cache_path("rsta") / "recorder"
RESULT_LIMIT = 8_000
_CALL_SECONDS = 60
_SHOWN_ADDRESS = "127.0.0.1:8000"
_GATEWAY_TOOLS = {"rank_actions", "describe_action", "report_outcome", "run_read", "run_action"}


class SeedCall(BaseModel):
    tool: str
    args: dict[str, Any] = {}


class Service(BaseModel):
    """A `service.yaml`. Its commands run in the scratch folder, and see `ROOT`, `HERE`, `PORT` and `PORT2`."""

    model_config = ConfigDict(extra="forbid")

    name: str
    about: str
    pip: list[str] = []
    npm: list[str] = []
    conda: list[str] = []
    programs: list[str] = []
    """What the machine itself must have on its PATH."""
    setup: str = ""
    """Seeds the scratch folder, and starts any back end in the background."""
    servers: dict[str, str]
    """By name, a command that speaks MCP on stdio."""
    seed_calls: list[SeedCall] = []
    fresh_per_task: bool = False
    """For servers with a current page, branch or document, which tasks cannot share."""

    @classmethod
    def load(cls, name: str) -> "Service":
        return cls(name=name, **YAML(typ="safe").load(SERVICES / name / "service.yaml"))

    @property
    def folder(self) -> Path:
        return SERVICES / self.name

    @property
    def environment(self) -> Path:
        return CACHE / "environments" / self.name

    def install(self) -> None:
        """Each service gets packages of its own, since their pins clash."""
        if missing := [program for program in self.programs if not shutil.which(program)]:
            raise SystemExit(f"{self.name} needs these on the PATH: {', '.join(missing)}.")
        folder, uv = self.environment, [sys.executable, "-m", "uv"]
        folder.mkdir(parents=True, exist_ok=True)
        commands: list[list[str | Path]] = []
        if self.pip:
            commands.append([*uv, "venv", "-q", "--allow-existing", "--python", sys.executable, folder / "pip"])
            commands.append([*uv, "pip", "install", "-q", "--python", folder / "pip/bin/python", *self.pip])
        if self.npm:
            commands.append(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--silent", *self.npm])
        if self.conda and not (folder / "conda").exists():
            commands.append(["micromamba", "create", "-qy", "-p", folder / "conda", "-c", "conda-forge", *self.conda])
        for command in commands:
            subprocess.run(command, check=True)


@dataclass
class Instance:
    """A running service. Its scratch folder and port appear under fixed names, so that calls can be replayed."""

    portal: BlockingPortal
    clients: dict[str, Client]
    tools: list[dict[str, Any]]
    shown_as: dict[str, str]

    def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The result's text, and whether the call failed."""
        server, _, name = tool.partition(".")
        if not any(known["name"] == tool for known in self.tools):
            return f"Error: unknown tool {tool}", True
        sent = json.dumps(arguments).replace("localhost:8000", _SHOWN_ADDRESS)
        for real, shown in self.shown_as.items():
            sent = sent.replace(shown, real)
        try:
            result = self.portal.call(self.clients[server].call_tool, name, json.loads(sent))
        except (MCPError, RuntimeError, ValueError) as error:
            return self.shown(f"Error: {error}")[:RESULT_LIMIT], True
        text = "\n".join(getattr(block, "text", f"[{block.type}]") for block in result.content)
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content)
        return self.shown(text)[:RESULT_LIMIT], result.is_error

    def shown(self, text: str) -> str:
        for real, shown in self.shown_as.items():
            text = text.replace(real, shown)
        return text


@contextmanager
def running(service: Service, portal: BlockingPortal) -> Iterator[Instance]:
    """Starts the service on newly seeded scratch data, and stops all of its processes afterwards."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rec", ignore_cleanup_errors=True)))
        scratch.chmod(0o755)  # a database server drops to a user of its own
        root, home = scratch / "root", scratch / "home"
        root.mkdir()
        home.mkdir()
        environment = _environment(service, root, home)
        log = stack.enter_context((CACHE / f"{service.name}.log").open("w"))
        setup = subprocess.Popen(
            ["bash", "-ec", service.setup], cwd=root, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        stack.callback(_stop_group, setup.pid)
        if setup.wait(300):
            raise RuntimeError(f"The setup of {service.name} failed. Its output is in {log.name}.")
        shown_as = {str(root): f"/home/user/{service.name}", f"127.0.0.1:{environment['PORT']}": _SHOWN_ADDRESS}
        instance = Instance(portal, {}, [], shown_as)
        for name, command in service.servers.items():
            parameters = StdioServerParameters(command="bash", args=["-ec", command], env=environment, cwd=root)
            client = Client(stdio_client(parameters, errlog=log), mode="legacy", read_timeout_seconds=_CALL_SECONDS)
            instance.clients[name] = stack.enter_context(portal.wrap_async_context_manager(client))
            for tool in portal.call(client.list_tools).tools:
                if tool.name not in _GATEWAY_TOOLS:
                    definition = json.loads(instance.shown(tool.model_dump_json(by_alias=True, exclude_none=True)))
                    instance.tools.append(definition | {"name": f"{name}.{tool.name}"})
        for seed in service.seed_calls:
            text, failed = instance.call(seed.tool, seed.args)
            if failed:
                raise RuntimeError(f"The seed call of {seed.tool} failed: {text}")
        yield instance


def _environment(service: Service, root: Path, home: Path) -> dict[str, str]:
    installed = [service.environment / folder for folder in ("pip/bin", "node_modules/.bin", "conda/bin")]
    return {
        "PATH": os.pathsep.join([*map(str, installed), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(home),
        "ROOT": str(root),
        "HERE": str(service.folder),
        "PORT": _free_port(),
        "PORT2": _free_port(),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "RSTA_ENCODER": "off",
    }


def _free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def _stop_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGTERM)
