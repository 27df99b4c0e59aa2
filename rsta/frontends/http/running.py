"""Runs a call for an HTTP request. While it waits for a decision it holds no thread."""

from functools import partial

from starlette.requests import Request

from rsta.core.slates import Run
from rsta.core.values import JsonObject
from rsta.gateway.executor import CallOptions
from rsta.gateway.thread_pools import ThreadPool
from rsta.gateway.waiting import waited
from rsta.mcp_server.running import hung_up
from rsta.service import Service


async def run_call(service: Service, pool: ThreadPool, http: Request, arguments: JsonObject, *, read_only: bool) -> Run:
    """`Service.run_action` or `run_read`, off the event loop."""
    executed = await pool.run(partial(service.run, arguments, CallOptions(read_only=read_only, waits=True)))
    while paused := executed.paused:
        async with waited(service.waiting_room, paused.wait, pool.resuming, partial(hung_up, http)):
            executed = await pool.run(partial(paused.resume, None))
    return executed.run
