"""Result files of tau2-bench."""

from collections.abc import Iterator

from rsta.core.shapes import objects, under
from rsta.core.values import Json, JsonObject
from rsta.learning.ingest.importing.runs import ImportProblem, UncheckedRun

_FULL_REWARD = 1 - 1e-6


def is_results(record: Json) -> bool:
    """Whether a record is a tau2 results file."""
    return isinstance(under(record, "simulations"), list)


def simulations(place: str, results: JsonObject) -> Iterator[UncheckedRun | ImportProblem]:
    """The simulations of a tau2 results file, as runs."""
    environment = under(results, "info", "environment_info")
    domain, signatures = under(environment, "domain_name"), under(environment, "tool_defs")
    tools = [
        {"name": under(one, "name"), "description": under(one, "doc"), "inputSchema": under(one, "params")}
        for one in (signatures.values() if isinstance(signatures, dict) else ())
    ]
    for number, simulation in enumerate(results["simulations"], 1):
        task, reward = under(simulation, "task_id"), under(simulation, "reward_info", "reward")
        if not isinstance(reward, int | float | None):
            yield ImportProblem(f"{place}, simulation {number}", "Its `reward` is no number. Write it as in 1.0.")
            continue
        outcome = None if reward is None else {"success": reward >= _FULL_REWARD}
        run = {
            "id": under(simulation, "id"),
            # Each domain numbers its tasks from the start.
            "task_id": f"{domain}-{task}" if domain and task is not None else task,
            "started_at": under(simulation, "start_time"),
            "tools": tools or None,
            "messages": list(_messages(under(simulation, "messages"))),
            "outcome": outcome and outcome | {"cost": under(simulation, "agent_cost")},
        }
        yield UncheckedRun(f"{place}, simulation {number}", run)


def _messages(given: Json) -> Iterator[JsonObject]:
    """In some domains the customer has tools too, whose calls the agent never sees."""
    for message in objects(given):
        role, content = message.get("role"), message.get("content")
        if role != "tool":
            calls = message.get("tool_calls") if role == "assistant" else None
            yield {"role": role, "content": content, "tool_calls": calls}
            continue
        for one in objects(message.get("tool_messages")) or [message]:
            if one.get("requestor") != "user":
                result = {"content": one.get("content"), "is_error": bool(one.get("error"))}
                yield {"role": "tool", "tool_call_id": one.get("id") or None, **result}
