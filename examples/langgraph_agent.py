"""A LangGraph agent whose tools are rsta's operations, through `rsta.Client`.

pip install langgraph
rsta serve --http --config examples/gateway.yaml
python examples/langgraph_agent.py "Refund 25 on order A-17"
"""

import json
import os
import sys
from typing import Any, Self

import langsmith
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import rsta

INSTRUCTIONS = """\
Call rank_actions with the user's task. Make the best step with run_action, whose result has the next steps. \
If a call does not run, tell the user why. At the step `finish`, call report_outcome."""

client = rsta.Client(os.environ.get("RSTA_URL", "http://127.0.0.1:8000"), token=os.environ.get("RSTA_TOKEN"))


@tool
def rank_actions(task: str) -> str:
    """Get the best next steps for a task, best first."""
    return client.rank_actions(task).model_dump_json()


@tool
def run_action(object: str, parameters: dict[str, Any], intervention_id: str) -> str:
    """Run the `object` of a step under the service's rules. `intervention_id` is the step's `id`."""
    return client.run_action(object, parameters, intervention_id=intervention_id).model_dump_json(exclude={"content"})


@tool
def report_outcome(trajectory_id: str, success: bool) -> str:
    """Report how the task ended."""
    return client.report_outcome(trajectory_id, success).model_dump_json()


class ScriptedModel(BaseChatModel):
    """Stands in for a model: it takes the first step of each slate."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _reply(self, messages: list[BaseMessage]) -> AIMessage:
        def call(name: str, **arguments: Any) -> AIMessage:
            return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call_{len(messages)}"}])

        last = messages[-1]
        if not isinstance(last, ToolMessage):
            return call("rank_actions", task=last.text)
        if last.status == "error":
            return AIMessage(last.text)
        result = json.loads(last.text)
        if "outcome_id" in result:
            return AIMessage("Done.")
        if "message" in result:
            return AIMessage(result["message"])
        step = result.get("next", result)["interventions"][0]
        if step["mode"] == "finish":
            return call("report_outcome", trajectory_id=result["trajectory_id"], success=True)
        if step["mode"] in ("act", "verify", "sandbox", "escalate") and "missing" not in step:
            return call("run_action", object=step["object"], parameters=step["parameters"], intervention_id=step["id"])
        return AIMessage(step.get("question") or f"I cannot go on. {' '.join(step['reasons'])}")


# Put a real model here, such as langchain.chat_models.init_chat_model("PROVIDER:MODEL").
MODEL: BaseChatModel = ScriptedModel()


def main(task: str) -> None:
    langsmith.configure(enabled=False)
    tools = [rank_actions, run_action, report_outcome]
    model = MODEL.bind_tools(tools)

    def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
        return {"messages": [model.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", think)
    # The model hears of what it can correct. A lost answer stops the graph, since the call may have run.
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=(rsta.RequestError, ToolException)))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")

    with client:
        state = graph.compile().invoke({"messages": [HumanMessage(task)]}, {"recursion_limit": 20})
    print(state["messages"][-1].text)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]) or "Refund 25 on order A-17")
