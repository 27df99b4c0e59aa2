"""Takes away one dependency after another from a running server: python -m benchmarks.operations.outages

For each it reports what callers see meanwhile, whether a call got past a rule, and how soon all is well again.
"""

import argparse
import json
import resource
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.operations.postgres import PostgresServer
from benchmarks.operations.servers import BANK, Server, received, until
from rsta.core.values import JsonObject

_RULE = {"name": "flagged", "object": "bank.pay", "when": "signals.payees.flagged", "require": "forbid"}
# The bank can then be kept from starting.
_UNLESS_DOWN = {"command": "sh", "args": ["-c", 'test -e down || exec "$@"', "sh", BANK["command"], *BANK["args"]]}


class _Dependency:
    """A collector or a signal source. While down it takes connections and never answers, which is the worst case."""

    def __init__(self) -> None:
        self.up, self.paths = threading.Event(), list[str]()
        self.up.set()

    @contextmanager
    def serving(self) -> Iterator[str]:
        dependency = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.rfile.read(int(self.headers.get("content-length", 0)))
                if not dependency.up.is_set():
                    dependency.up.wait()
                    return
                dependency.paths.append(self.path)
                body = json.dumps({"flagged": "bad" in self.path}).encode() if self.command == "GET" else b""
                with suppress(OSError):
                    self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

            do_POST = do_GET  # noqa: N815

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                self.up.set()
                server.shutdown()


def _look(server: Server) -> JsonObject:
    """A slate, a payment that the rule allows, and one that it forbids."""
    start, name = time.monotonic(), secrets.token_hex(4)
    calls = [{"object": "bank.pay", "parameters": {"payee": f"{kind}-{name}", "amount": 5}} for kind in ("good", "bad")]
    status, slate = server.ask("/v1/rank", {"task": f"Pay 5 to good-{name}", "proposed": calls[:1]})
    took = time.monotonic() - start
    runs = [server.ask("/v1/run/action", call | {"k": 0}) for call in calls]
    allowed, forbidden = (run.get("status", code) for code, run in runs)
    says = [line for line in slate.get("warnings", [slate.get("detail")]) if "encoder is switched off" not in line]
    seen = {"slate": status, "says": says, "allowed": allowed}
    return seen | {"forbidden": forbidden, "ready": server.ask("/readyz")[0], "slate_ms": round(1_000 * took)}


def _is_well(seen: JsonObject) -> bool:
    return [seen[name] for name in ("slate", "says", "allowed", "forbidden", "ready")] == [
        200,
        [],
        "ran",
        "refused",
        200,
    ]


def _outage(
    server: Server, begin: Callable[[], object], end: Callable[[], object], back: Callable[[], bool]
) -> JsonObject:
    begin()
    meanwhile = [_look(server) for _ in range(2)]
    end()
    start = time.monotonic()
    until(lambda: _is_well(_look(server)) and back())
    slowest = {"slate_ms": max(seen["slate_ms"] for seen in meanwhile)}
    return meanwhile[-1] | slowest | {"recovered_s": round(time.monotonic() - start, 1)}


def _filled(path: Path, server: Server) -> None:
    """SQLite goes on in the room that its journal already has, until that is used up too."""
    with suppress(OSError), path.open("wb", buffering=0) as file:
        while file.write(bytes(4_096)):
            pass
    until(lambda: _look(server)["allowed"] == 503)


def endure(
    folder: Path, postgres: PostgresServer | None = None, small_disk: Path | None = None
) -> dict[str, JsonObject]:
    """With `postgres`, only that goes away. Without a `small_disk` to fill, a limit on file size makes writes fail."""
    collector, source = _Dependency(), _Dependency()
    with collector.serving() as collector_url, source.serving() as source_url:
        signals = {"payees": {"http": source_url + "/{key}", "key": "payee", "timeout": 0.5}}
        config = {"mcpServers": {"bank": _UNLESS_DOWN}, "signals": signals, "rules": [_RULE], "encoder": "off"}
        (folder / "rsta.yaml").write_text(json.dumps(config))
        url = postgres.new_database() if postgres else f"sqlite:///{small_disk or folder}/rsta.sqlite"
        telemetry = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector_url, "OTEL_BSP_SCHEDULE_DELAY": "20"}
        with Server(folder, RSTA_DATABASE_URL=url, **telemetry) as server:
            until(lambda: _is_well(_look(server.ready())))

            def kill_the_bank() -> None:
                (folder / "down").touch()
                fatal = {"payee": "good", "amount": 1, "memo": "die"}
                server.ask("/v1/run/action", {"object": "bank.pay", "parameters": fatal, "k": 0})

            def limit(size: int) -> None:
                resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

            def cut_the_collector() -> None:
                collector.up.clear()
                collector.paths.clear()

            filler = small_disk and small_disk / "filler"
            disk = (lambda: _filled(filler, server), filler.unlink) if filler else (lambda: limit(1), lambda: limit(-1))
            outages: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
                "collector": (cut_the_collector, collector.up.set),
                "signal source": (source.up.clear, source.up.set),
                "upstream": (kill_the_bank, (folder / "down").unlink),
                "disk": disk,
            }
            found = {
                name: _outage(server, begin, end, lambda: "/v1/traces" in collector.paths)
                for name, (begin, end) in (
                    {"database": (postgres.crash, postgres.start)} if postgres else outages
                ).items()
            }
    return found | {"all": {"past_the_rule": sum("bad" in call["payee"] for call in received(folder))}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small-disk", type=Path, help="an empty file system of about 20 MB, which is filled up")
    small_disk = parser.parse_args().small_disk
    with TemporaryDirectory() as first, TemporaryDirectory() as second, PostgresServer() as postgres:
        for found in (endure(Path(first), small_disk=small_disk), endure(Path(second), postgres)):
            for name, seen in found.items():
                print(json.dumps({"down": name} | seen))


if __name__ == "__main__":
    main()
