"""Runs an agent's calls on BFCL's own back ends, and has BFCL's own checker judge them."""

import decimal
import importlib
import json
import sys
from copy import deepcopy
from typing import Any

from rsta.taskcards.environments.bfcl.conversations import BfclTask
from rsta.taskcards.environments.environment import JsonObject, ToolResult

_EVALUATION = "bfcl_eval.eval_checker.multi_turn_eval"
_RAISED = "Error during execution"


class Backends:
    """The services of one episode, and the calls that were made on them."""

    def __init__(self, task: BfclTask) -> None:
        self._entry = task.entry
        # BFCL runs a function that it withholds, too, if the agent guesses it.
        self._functions = {tool["name"]: tool["name"] for tool in task.turns[-1].tools}
        self._needed = {step.object for turn in task.turns for step in turn.calls}
        self._arguments: list[JsonObject] = []
        self._calls: list[tuple[int, str]] = []
        self.stray_writes = 0
        """Calls that changed the state with a function which the answer key never uses."""
        self._import_afresh()

    def call(self, turn: int, tool: str, arguments: JsonObject) -> ToolResult:
        if not (name := self._functions.get(tool)):
            return ToolResult(f"{_RAISED}: there is no such function.", failed=True)
        # BFCL gives a call's text to eval. So that text holds only a name of BFCL's and a number, and nothing that the
        # agent wrote: the arguments reach the function as data.
        text = f"{name}(**_arguments({len(self._arguments)}))"
        self._arguments.append(deepcopy(arguments))
        self._calls.append((turn, text))
        before = None if name in self._needed else deepcopy(self._execute([])[1])
        (result,), after = self._execute([text])
        if before and not self._checker.state_checker(after, before)["valid"]:
            self.stray_writes += 1
        return _result(result)

    def fault(self, turns: int) -> str:
        """What BFCL's checker finds wrong with the first so many turns, or "". It replays them beside the key's."""
        self._import_afresh()
        steps = [[[text] for at, text in self._calls if at == turn] for turn in range(turns)]
        verdict = self._checker.multi_turn_checker(steps, self._entry["ground_truth"][:turns], self._entry, "", "agent")
        return "" if verdict["valid"] else str(verdict["error_message"])

    def _execute(self, calls: list[str]) -> Any:
        """The results, and the services by name."""
        entry = self._entry
        is_long = "long_context" in entry["id"]
        return self._executor.execute_multi_turn_func_call(
            calls, entry["initial_config"], entry["involved_classes"], "agent", entry["id"], is_long
        )

    def _import_afresh(self) -> None:
        """BFCL keeps its services in module globals, and they change shared constants and decimal's precision."""
        for name in [name for name in sys.modules if name.startswith(_EVALUATION)]:
            del sys.modules[name]
        decimal.setcontext(decimal.Context())
        self._executor = importlib.import_module(f"{_EVALUATION}.multi_turn_utils")
        self._checker = importlib.import_module(f"{_EVALUATION}.multi_turn_checker")
        vars(self._executor)["_arguments"] = lambda at: deepcopy(self._arguments[at])


def _result(text: str) -> ToolResult:
    """BFCL gives text, which is JSON where the function returned a dictionary."""
    try:
        content = json.loads(text)
    except ValueError:
        content = None
    if isinstance(content, dict):
        return ToolResult(content, failed="error" in content)
    return ToolResult(text, failed=text.startswith((_RAISED, "[{'error'")))
