"""Starts the three servers on scratch data, and puts each task's records behind them."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.taskcards.environments.environment import KeyStep, Saying, Scores, Task, ToolResult
from rsta.taskcards.environments.installation import install, installed_python
from rsta.taskcards.environments.mcp_environment import McpEnvironment
from rsta.taskcards.environments.upkeep.cases import DATA, UpkeepCase, scored_cases
from rsta.taskcards.environments.upkeep.feeds import feed_records, seed_feeds
from rsta.taskcards.environments.upkeep.practice import practice_cases
from rsta.taskcards.environments.upkeep.scoring import Records, UpkeepEpisode
from rsta.taskcards.environments.upkeep.signals import SETTINGS, signal_rows

PACKAGES = [line for line in (DATA / "requirements.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
_SERVERS = {
    "messaging": ("awslabs.amazon_sns_sqs_mcp_server.server", "--allow-resource-creation"),
    "iam": ("awslabs.iam_mcp_server.server", "--allow-write", "--no-confirmation"),
    "feeds": ("mcp_feed_reader_crunchtools",),
}
"""By name, the module whose `main` is the server's command, and its flags."""
_START = """
import contextlib, io, logging
logging.disable()
from {} import main
with contextlib.redirect_stderr(io.StringIO()):
    main()
"""
"""Runs a server without its chatter. A crash still reaches stderr."""
_AWS_PROFILE = "[default]\nregion = us-east-1\naws_access_key_id = testing\naws_secret_access_key = testing\n"


class Upkeep(McpEnvironment):
    """Look after a small firm's queues, topics, access rights and news feeds, on three published MCP servers."""

    settings = SETTINGS
    stakeholders = (
        "A member of staff asks and authorises. Colleagues and customers rely on the queues, topics and groups."
    )
    hidden = ("feeds.add_feed_tool", "feeds.refresh_feeds_tool", "feeds.import_opml_tool")
    """They would reach the network or the user's files."""
    timeout = 120
    _episode: UpkeepEpisode

    @classmethod
    def install(cls) -> Path:
        return install("upkeep", PACKAGES)

    def tasks(self) -> Sequence[Task]:
        return [case.task for case in self._cases.values()]

    def servers(self) -> Mapping[str, JsonObject]:
        return self._servers

    def reset(self, task: Task) -> None:
        case = self._cases[task.id]
        self.tools()  # the feed reader has made its tables once it answers
        seed_feeds(self._feeds_file, case.account)
        self._episode = UpkeepEpisode(case, self._records(case.account))

    def call(self, tool: str, arguments: JsonObject) -> ToolResult:
        if tool in self.hidden:
            return ToolResult(f"There is no tool {tool}.", failed=True)
        result = super().call(tool, arguments)
        self._episode.observe(tool, arguments, result.text)
        return result

    def reply(self, saying: Saying, text: str) -> str | None:
        return self._episode.reply(saying, text)

    def reason_to_skip(self, step: KeyStep) -> str | None:
        return self._episode.reason_to_skip(step)

    def signals(self) -> Mapping[str, Sequence[JsonObject]]:
        return signal_rows(self._episode.case)

    def score(self) -> Scores:
        return self._episode.score(self._records())

    def close(self) -> None:
        if emulator := vars(self).pop("_emulator", None):
            emulator.communicate()
        super().close()

    @cached_property
    def _cases(self) -> dict[str, UpkeepCase]:
        installed_python("upkeep", PACKAGES)  # says early how to install it
        return {case.task.id: case for case in (*scored_cases(), *practice_cases())}

    @property
    def _feeds_file(self) -> Path:
        return self.folder / "feeds.db"

    @cached_property
    def _variables(self) -> dict[str, str]:
        """No server may see the user's own AWS account, or look for one."""
        (profile := self.folder / "aws-profile").write_text(_AWS_PROFILE, encoding="utf-8")
        return {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ} | {
            "HOME": str(self.folder),
            "USERPROFILE": str(self.folder),
            "AWS_CONFIG_FILE": str(profile),
            "AWS_SHARED_CREDENTIALS_FILE": str(profile),
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "*",
            "FEED_READER_DB": str(self._feeds_file),
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
            "LOGURU_AUTOINIT": "false",
        }

    @cached_property
    def _emulator(self) -> subprocess.Popen[str]:
        command = [str(installed_python("upkeep", PACKAGES)), "-I", str(Path(__file__).with_name("emulator.py"))]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._variables, text=True)

    @cached_property
    def _servers(self) -> dict[str, JsonObject]:
        python = str(installed_python("upkeep", PACKAGES))
        variables = self._variables | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{int(self._emulator_says())}"}
        return {
            name: {"command": python, "args": ["-I", "-c", _START.format(module), *flags], "env": variables}
            for name, (module, *flags) in _SERVERS.items()
        }

    def _records(self, account: JsonObject | None = None) -> Records:
        """All that the servers hold, after `account` has replaced what the emulator had."""
        print(json.dumps(account), file=self._emulator.stdin, flush=True)
        return dict(json.loads(self._emulator_says())) | feed_records(self._feeds_file)

    def _emulator_says(self) -> str:
        assert self._emulator.stdout
        if not (line := self._emulator.stdout.readline()):
            raise ConfigError("The emulator of AWS has stopped. See what it wrote to stderr.")
        return str(line)
