"""rsta as an A2A agent, and delegates that are A2A agents, both through the SDK."""

import asyncio
import json
import os
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Role, SendMessageRequest
from bank import command
from google.protobuf.json_format import ParseDict
from harness import HttpServer, eventually, mcp_frontend, mock_server
from starlette.applications import Starlette
from test_delegates import TASK, TOOLS, first, open_team

import rsta


@contextmanager
def agent(reply, skill="translate"):
    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            said = reply(get_data_parts(context.message.parts)[0])
            await event_queue.enqueue_event(new_text_message(said) if isinstance(said, str) else new_data_message(said))

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        interface = {"url": f"{url}/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        card = ParseDict({"name": "x", "supportedInterfaces": [interface], "skills": [{"id": skill}]}, AgentCard())
        handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
        app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            eventually(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


def test_skills_come_from_cards_and_rsta_runs_the_protocol():
    def doer(brief):
        return {"text": "Bonjour" if "objection" in brief else "Bonjur", "words": 1}

    def critic(brief):
        return json.dumps({"accepts": brief["answers"]["a"]["text"] == "Bonjour", "reason": "Spelling"})

    with agent(doer) as one, agent(critic) as other, agent(doer, "*") as greedy:
        team = {"a": {"card": one}, "critic": {"card": other, "kind": "verifier", "cost": 0}, "z": {"card": greedy}}
        with open_team(**team) as service:
            eventually(lambda: not any("card" in text for text in service.rank_actions(TASK).warnings))
            assert first(service, "summarise").delegate is None
            handed = service.hand_off(first(service).id)
    assert (handed.status, json.dumps(handed.answer, sort_keys=True)) == ("done", '{"text": "Bonjour", "words": 1}')


def test_a_critic_that_rambles_has_not_accepted():
    with agent(lambda brief: "Looks fine to me!") as url:
        team = {"a": {"skills": "*"}, "critic": {"skills": "*", "url": f"{url}/rpc", "kind": "verifier", "cost": 0}}
        with open_team(**team) as service:
            handed = service.hand_off(hand_off_id=service.hand_off(first(service).id).hand_off_id, answer="Bonjour")
    assert (handed.status, handed.answer) == ("garbled", None)


@pytest.mark.parametrize(("status", "failure"), [(503, "unreachable"), (None, "unreachable"), (200, "garbled")])
def test_an_agent_that_is_down_or_empty_is_recorded_as_such(status, failure):
    with mock_server(lambda path, body: status) as url:
        team = {"a": {"skills": "*", "url": url, "timeout": 60 if status else 1}}
        with open_team(**team) as service:
            assert service.hand_off(first(service).id).status == failure


def test_a_card_that_cannot_be_read_leaves_its_delegate_out_visibly():
    with mock_server(lambda path, body: 404) as url, open_team(a={"card": url}) as service:
        assert "card of the delegate a cannot be read" in service.rank_actions(TASK).warnings[-1]


@pytest.mark.drill
def test_rsta_answers_by_a2a_mcp_and_rest_behind_the_same_tokens():
    Path("tools.json").write_text(json.dumps(TOOLS))
    settings = {"http": {"a2a": True}, "delegates": {"a": {"skills": "*"}}, "k": 2}
    Path("rsta.yaml").write_text(json.dumps({"sources": [{"tools": "tools.json"}]} | settings))

    async def ask(key, message):
        async with httpx.AsyncClient(headers={"authorization": f"Bearer {key}"}, timeout=60) as http:
            client = await create_client(server.url, ClientConfig(httpx_client=http, streaming=False))
            replies = [reply async for reply in client.send_message(SendMessageRequest(message=message))]
        return get_data_parts(replies[0].message.parts)[0]

    def skill(name, **arguments):
        return new_data_message({"skill": name, "arguments": arguments}, role=Role.ROLE_USER)

    with HttpServer() as server:
        with mcp_frontend(f"{server.url}/mcp", "modern") as frontend:
            step = frontend.call("rank_actions", task=TASK)["interventions"][0]
            assert "hand_off" in frontend.tools()
            assert list(frontend.call("hand_off", intervention_id=step["id"])["waiting_for"]) == ["a"]
        own, other = (command(os.environ["RSTA_DATA_DIR"], "keys", "create", name)["key"] for name in ("own", "other"))
        assert server.client.post("/a2a", json={}).status_code == 401
        slate = asyncio.run(ask(own, new_text_message(TASK, role=Role.ROLE_USER)))
        assert [step["object"] for step in slate["interventions"]][::2] == ["translate"]
        again = skill("rank_actions", trajectory_id=slate["trajectory_id"], k=1)
        assert len(asyncio.run(ask(own, again))["interventions"]) == 1
        assert "no trajectory" in asyncio.run(ask(other, again))["error"]
        assert "The skills are" in asyncio.run(ask(own, skill("close")))["error"]
        with rsta.Client(server.url, token=own) as client:
            assert len(client.rank_actions(TASK).interventions) == 2
            handed = client.hand_off(slate["interventions"][0]["id"])
            assert client.hand_off(hand_off_id=handed.hand_off_id, answer="Bonjour").status == "done"
