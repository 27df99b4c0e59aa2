"""Record runs on real servers.

record [NAME ...]  record runs from the committed calls; all services by default
tools NAME         print a service's tools
try NAME           make the calls on standard input, `{"tool", "args"}` a line, and keep nothing
play NAME          make the moves on standard input, and print their results and the next tasks
"""

import argparse
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Client
from pathlib import Path


def play(name: str, moves: str) -> str:
    """Hands the moves to the service's host, which is started if there is none."""
    address = Path(tempfile.gettempdir()) / f"rsta-recorder-{name}"
    if not address.exists():
        with address.with_suffix(".log").open("w") as log:
            command = [sys.executable, "-m", "training.recorder", "host", name, str(address)]
            host = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        while not address.exists():
            if host.poll() is not None:
                return f"All tasks are played, or the service did not start.\n{Path(log.name).read_text()[-2_000:]}"
            time.sleep(0.1)
    with Client(str(address)) as connection:
        connection.send(moves)
        return str(connection.recv())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["record", "tools", "try", "play", "host"])
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    if options.command != "record" and not options.names:
        parser.error("name a folder of training/services")
    if options.command == "play":
        print(play(options.names[0], sys.stdin.read()))
        return
    from training.recorder import commands  # late, since a player's every turn would wait for the MCP SDK

    if options.command == "record":
        commands.record(options.names)
    elif options.command == "host":
        commands.host(*options.names)
    else:
        commands.try_out(options.names[0], sys.stdin.read() if options.command == "try" else "")


if __name__ == "__main__":
    main()
