"""Serves the episodes of one cell to an outside agent over MCP, one after another, and scores each as it ends."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from importlib.metadata import version
from typing import Any, TypeVar

import anyio.to_thread
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject, flaw
from rsta.mcp_server.running import is_modern
from rsta.mcp_server.streams import arguments_of
from rsta.taskcards.experiments.black_box_jobs import BlackBoxBench
from rsta.taskcards.experiments.black_box_plan import BlackBoxPlan
from rsta.taskcards.experiments.jobs import Cell, Workbench
from rsta.taskcards.experiments.plan import Plan
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.sweep import settings_of
from rsta.taskcards.sessions.session import ENDED, ROLE, Sitting, ToolAnswer, own_tool

logger = logging.getLogger(__name__)

NEXT = "next_task"
_T = TypeVar("_T")
_NEXT_TASK = own_tool(NEXT, "Get the user's request. While a task is open, this repeats it.", {})
_HOW = f"Call {NEXT}, and work on that request until you are told that the task has ended. Then call {NEXT} again."
_NONE_LEFT = "There are no more tasks."
_CHANGED = "The tools have changed. List them again."
_FAILED = ToolAnswer(
    f"The bench has failed, and this task does not count. Call {NEXT}, or tell its operator.", failed=True
)


class TaskQueue:
    """Hands out the episodes that nobody has finished and no other player holds. One left unfinished starts anew."""

    def __init__(self, plan: Plan, results: Results, trained: Mapping[str, JsonObject], most: int) -> None:
        self._plan, self._results, self._trained, self._left = plan, results, trained, most
        self._cell, self._settings = Cell(plan.arms[0], plan.ks[0], plan.lengths[0]), settings_of(plan)
        self._bench = BlackBoxBench(plan) if isinstance(plan, BlackBoxPlan) else Workbench(plan)
        self._sitting: Sitting | None = None
        self._open, self._told = ExitStack(), False
        self.instructions, self.tools = "", list[JsonObject]()
        """Those of the open episode, or of the last. Clients read them as they connect, so the first is opened now."""
        try:
            self._begin()
        except BaseException:
            self.close()
            raise

    def call(self, name: str, arguments: JsonObject) -> ToolAnswer:
        try:
            if name == NEXT:
                self._begin()
                self._told = True
                return ToolAnswer(f"The user says: {self._sitting.session.request}" if self._sitting else _NONE_LEFT)
            if not (self._sitting and self._told):
                if name == "report_outcome":  # agents report after their last words, which have ended the task
                    return ToolAnswer(f"That task has been scored already. Call {NEXT}.")
                return ToolAnswer(f"No task is open. Call {NEXT}.", failed=True)
            answer = self._sitting.session.call(name, arguments)
            if not self._sitting.session.over:
                self.tools = self._sitting.session.tools()
                return answer
            self._end(self._sitting)
            return answer._replace(text=f"{answer.text.removesuffix(ENDED)}\n{ENDED} Call {NEXT}.".strip())
        except Exception:  # its text may quote a signal or a score
            logger.exception("An episode could not be played")
            self._leave()
            return _FAILED

    def close(self) -> None:
        self._leave()
        self._bench.close()

    def _begin(self) -> None:
        for number in range(self._plan.episodes):
            if self._sitting or not self._left:
                return
            if not self._open.enter_context(self._results.reserved(self._cell.id(number))):
                self._open.close()
                continue
            self._sitting = sitting = self._open.enter_context(self._bench.sitting(number, self._cell, self._trained))
            if sitting.session.over:  # the world broke at its reset
                self._end(sitting)
            else:
                self.instructions, self.tools = sitting.session.instructions, sitting.session.tools()

    def _end(self, sitting: Sitting) -> None:
        record = sitting.record({}) | {"source": self._plan.sources_of_arms()[self._cell.arm]}
        with self._results.claimed(self._settings, wait=True):
            self._results.add([record])
        if record.get("broken"):
            words = "The world broke in %s, the task %s. %s To play it again, delete its line from episodes.jsonl."
            logger.warning(words, record["id"], record["task_id"], record["broken"])
        else:
            self._left -= 1
        self._leave()

    def _leave(self) -> None:
        self._sitting, self._told = None, False
        self._open.close()


class TaskServer(Server[Any]):
    """For one agent at a time."""

    def __init__(self, tasks: TaskQueue) -> None:
        self._tasks, self._turn, self._bus = tasks, threading.Lock(), InMemorySubscriptionBus()
        super().__init__(
            "tasks",
            version=version("rsta"),
            instructions=f"{ROLE} {_HOW}\n\n{tasks.instructions}".strip(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._bus),
        )

    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *others: Any, **named: Any
    ) -> InitializationOptions:
        ours = notification_options or NotificationOptions(tools_changed=True)
        return super().create_initialization_options(ours, *others, **named)

    async def _list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, [_NEXT_TASK, *self._tasks.tools])))

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        before = self._tasks.tools
        try:
            if problem := flaw(arguments := arguments_of(params)):
                raise RequestError(f"Nothing ran: {problem}.")
            answer = await self._in_turn(lambda: self._tasks.call(params.name, arguments))
        except RequestError as error:
            answer = ToolAnswer(str(error), failed=True)
        content: list[Any] = [types.TextContent(text=answer.text)]
        if self._tasks.tools != before:
            content.append(types.TextContent(text=_CHANGED))
            await self._bus.publish(ToolsListChanged())
            if not is_modern(context):
                with suppress(Exception):  # a client may have gone in any of several ways
                    await context.session.send_tool_list_changed()
        return types.CallToolResult(content=content, is_error=answer.failed)

    async def _in_turn(self, work: Callable[[], _T]) -> _T:
        """An agent may send several calls at once, and a world takes one at a time."""

        def alone() -> _T:
            with self._turn:
                return work()

        return await anyio.to_thread.run_sync(alone)
