"""How soon an edit of rsta.yaml holds on two replicas, beside a restart: python -m benchmarks.operations.edits"""

import argparse
import json
import random
import secrets
import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.operations.servers import BANK, Server, until


def _set_limit(folder: Path, limit: int, other_rules: int) -> None:
    limits = [limit, *range(1_000, 1_000 + other_rules)]
    rules = [
        {"name": f"over-{one}", "object": "bank.pay", "when": f"args.amount > {one}", "require": "forbid"}
        for one in limits
    ]
    (folder / "new.yaml").write_text(json.dumps({"mcpServers": {"bank": BANK}, "encoder": "off", "rules": rules}))
    (folder / "new.yaml").replace(folder / "rsta.yaml")


def _all_answer(servers: list[Server], status: str) -> bool:
    call = {"object": "bank.pay", "parameters": {"payee": secrets.token_hex(4), "amount": 200}, "k": 0}
    return all(server.ask("/v1/run/action", call)[1]["status"] == status for server in servers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--rules", type=int, default=100)
    options, chance, seconds = parser.parse_args(), random.Random(0), []
    with TemporaryDirectory() as name:
        folder = Path(name)
        _set_limit(folder, 500, options.rules - 1)
        with Server(folder) as first, Server(folder) as second:
            until(partial(_all_answer, [first.ready(), second.ready()], "ran"))
            for number in range(options.edits):
                limit, status = (500, "ran") if number % 2 else (100, "refused")
                time.sleep(chance.random() / 2)  # or every edit would come at the same point between two looks
                _set_limit(folder, limit, options.rules - 1)
                started = time.monotonic()
                until(partial(_all_answer, [first, second], status))
                seconds.append(time.monotonic() - started)
            first.kill()
            _set_limit(folder, 100, options.rules - 1)
            started = time.monotonic()
            first.start()
            until(partial(_all_answer, [first.ready()], "refused"))
            restart = time.monotonic() - started
    print(f"An edit holds on both after {statistics.median(seconds):.2f} s (median), at most {max(seconds):.2f} s.")
    print(f"Restarting one takes {restart:.2f} s.")


if __name__ == "__main__":
    main()
