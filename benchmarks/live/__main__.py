"""A live trial: a language model plays 20 tasks from a shell, on real servers behind the README's set-up.

    python -m benchmarks.live install   # needs npm, micromamba and memcached
    python -m benchmarks.live start
    python -m benchmarks.live tools
    python -m benchmarks.live task
    python -m benchmarks.live call TOOL '{"name": "value"}' 'What I mean to do, in a sentence.'
    python -m benchmarks.live ask 'A question for the user?'
    python -m benchmarks.live reply 'The final answer.'
    python -m benchmarks.live stop
    python -m benchmarks.live tally

The player must not read this folder, which holds the data and the checks. For a new trial, give `start` and `tally`
another file with --moves.
"""

import argparse
import json
import subprocess
import sys
import time
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

ADDRESS = user_cache_path("rsta") / "live.socket"
_NOT_RUNNING = "The trial is not running. Run `python -m benchmarks.live start`."


def send(command: str, given: dict[str, Any]) -> str | None:
    """The host's answer, or None if there is no host."""
    try:
        with Client(str(ADDRESS)) as host:
            host.send((command, given))
            return str(host.recv())
    except (FileNotFoundError, ConnectionRefusedError):
        return None


def start(moves: Path) -> None:
    """Starts the host in the background, and waits until it listens."""
    if send("task", {}) is not None:
        raise SystemExit("A trial is running already. Go on with it, or stop it.")
    ADDRESS.parent.mkdir(parents=True, exist_ok=True)
    ADDRESS.unlink(missing_ok=True)
    with ADDRESS.with_suffix(".log").open("w") as log:
        command = [sys.executable, "-m", "benchmarks.live", "host", "--moves", str(moves)]
        host = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    while not ADDRESS.exists():
        if host.poll() is not None:
            raise SystemExit(f"The trial did not start. The cause is in {log.name}.")
        time.sleep(0.5)
    print("Ready.")


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError(text)
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    for name in ("start", "host", "tally"):
        commands.add_parser(name).add_argument("--moves", type=Path, default=Path(__file__).parent / "moves.jsonl")
    for name in ("install", "tools", "task", "stop"):
        commands.add_parser(name)
    for name in ("ask", "reply"):
        commands.add_parser(name).add_argument(name, metavar="TEXT")
    call = commands.add_parser("call")
    call.add_argument("tool")
    call.add_argument("args", type=json_object)
    call.add_argument("say", metavar="intent")
    given = vars(parser.parse_args())
    command = given.pop("command")
    if command == "start":
        start(given["moves"])
    elif command in ("install", "host", "tally"):
        # Loaded late, so that the player's commands are quick.
        from benchmarks.live import host, servers, tally

        if command == "install":
            servers.direct().install()
        elif command == "host":
            host.host(given["moves"], ADDRESS)
        else:
            tally.tally(given["moves"])
    elif (answer := send(command, given)) is None:
        raise SystemExit(_NOT_RUNNING)
    else:
        print(answer)


if __name__ == "__main__":
    main()
