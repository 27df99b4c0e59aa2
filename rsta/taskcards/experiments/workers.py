"""Where a sweep's jobs run: in this process, on all cores, or on a Ray cluster."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import get_context, util
from typing import Any, NamedTuple
from unittest.mock import patch

from rsta.core.errors import ConfigError
from rsta.taskcards.experiments.worker_cache import put_away

_ONLY_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


class Workers(NamedTuple):
    """A pool that a sweep submits its jobs to."""

    size: int
    submit: Callable[..., Future[Any]]

    def as_done(self, jobs: list[tuple[Any, ...]]) -> Iterator[Any]:
        """Few are handed out at a time, so that each result is kept as soon as it exists."""
        waiting, running = deque(jobs), set[Future[Any]]()
        while waiting or running:
            while waiting and len(running) < 2 * self.size - 1:
                running.add(self.submit(*waiting.popleft()))
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                yield future.result()


@contextmanager
def workers(count: int | None = None, ray: str | None = None) -> Iterator[Workers]:
    """`ray` is a cluster's address, or `local` to start one."""
    cores = (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    # Three arms train on two cores sooner side by side than with one core waiting for the third.
    count = count or (3 if cores == 2 else cores)
    with _on_ray(ray, count) if ray else _in_processes(count) if count > 1 else _here() as chosen:
        yield chosen


@contextmanager
def _here() -> Iterator[Workers]:
    def submit(job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(job(*arguments))
        return future

    try:
        yield Workers(1, submit)
    finally:
        put_away()


@contextmanager
def _in_processes(count: int) -> Iterator[Workers]:
    # A fork would inherit threads that no longer run.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _start_worker)
    try:
        yield Workers(count, pool.submit)
    except BaseException:
        for process in list(pool._processes.values()):  # a training job would otherwise run on for a minute
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    util.Finalize(None, put_away, exitpriority=1)


@contextmanager
def _on_ray(address: str, count: int) -> Iterator[Workers]:
    local = address == "local"
    os.environ.update(_ONLY_LOOPBACK if local else {})
    try:
        import ray
    except ImportError:
        raise ConfigError("--ray needs Ray. Install rsta with its extra `ray`.") from None
    own = {"num_cpus": count, "include_dashboard": False} if local else {}
    try:
        # Even with the dashboard and usage statistics off, that process would query the cloud's metadata addresses.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address, log_to_driver=False, logging_level="error", **own)
    except (ConnectionError, ValueError) as error:
        raise ConfigError(f"No Ray cluster answers at {address}: {error} Use `--ray local` to start one.") from None
    remote = ray.remote(_run)
    try:
        yield Workers(int(ray.cluster_resources().get("CPU", 1)), lambda *job: remote.remote(*job).future())
    finally:
        ray.shutdown()


def _run(job: Callable[..., Any], *arguments: Any) -> Any:
    return job(*arguments)
