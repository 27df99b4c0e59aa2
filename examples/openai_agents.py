"""An agent of the OpenAI Agents SDK, with rsta as its MCP server.

pip install openai-agents
rsta serve --http --config examples/gateway.yaml
python examples/openai_agents.py "Refund 25 on order A-17"
"""

import asyncio
import json
import os
import sys
from typing import Any

from agents import Agent, Model, Runner, set_tracing_disabled
from agents.items import TResponseOutputItem
from agents.mcp import MCPServerStreamableHttp
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call

URL = os.environ.get("RSTA_URL", "http://127.0.0.1:8000")
TOKEN = os.environ.get("RSTA_TOKEN")
MAX_TURNS = 10
INSTRUCTIONS = """\
Call rank_actions with the user's task. Make the best step with run_action, whose result has the next steps. \
If a call does not run, tell the user why. At the step `finish`, call report_outcome."""


def take_first_step(turn: ModelCall) -> list[TResponseOutputItem]:
    """Stands in for a model: it takes the first step of each slate."""

    def call(name: str, **arguments: Any) -> list[TResponseOutputItem]:
        return [function_call(name, arguments, call_id=f"call_{len(turn.input)}")]

    last = turn.input[-1]
    if "output" not in last:
        return call("rank_actions", task=last["content"])
    text = last["output"][-1]["text"]  # rsta's block comes after the upstream's
    if not text.startswith("{"):
        return [assistant_message(text)]
    result = json.loads(text)
    if "outcome_id" in result:
        return [assistant_message("Done.")]
    if "message" in result:
        return [assistant_message(result["message"])]
    step = result.get("next", result)["interventions"][0]
    if step["mode"] == "finish":
        return call("report_outcome", trajectory_id=result["trajectory_id"], success=True)
    if step["mode"] in ("act", "verify", "sandbox", "escalate") and "missing" not in step:
        return call("run_action", object=step["object"], parameters=step["parameters"], intervention_id=step["id"])
    return [assistant_message(step.get("question") or f"I cannot go on. {' '.join(step['reasons'])}")]


# Put a real model here: its name as text, with OPENAI_API_KEY set.
MODEL: Model | str = ScriptedModel([ModelStep.respond(take_first_step)] * MAX_TURNS)


async def main(task: str) -> None:
    set_tracing_disabled(True)
    headers = {"Authorization": f"Bearer {TOKEN}"} if TOKEN else {}
    # The SDK's own 5 seconds are too few for a slow upstream.
    server = MCPServerStreamableHttp(
        {"url": f"{URL}/mcp", "headers": headers, "timeout": 120}, name="rsta", client_session_timeout_seconds=120
    )
    async with server:
        agent = Agent(name="Support", instructions=INSTRUCTIONS, model=MODEL, mcp_servers=[server])
        result = await Runner.run(agent, task, max_turns=MAX_TURNS)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "Refund 25 on order A-17"))
