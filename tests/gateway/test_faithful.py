"""An agent that changes only the address keeps its server's instructions, progress, resources and prompts."""

import json
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import anyio
import mock_upstream
import pytest
from anyio.from_thread import start_blocking_portal
from bank import command, fresh
from harness import FAMILIES, PATIENCE, HttpServer, eventually
from mcp import Client, MCPError, types
from typer.testing import CliRunner

import rsta
from rsta.frontends.cli.main import app
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.server import RstaServer
from rsta.oversight.checkup import checkup

pytestmark = pytest.mark.drill

RULES = [
    {"name": "staff", "object": "resources/read", "when": "args.uri.endsWith('/staff')", "require": "forbid"},
    {"name": "minors", "object": "town.resources/read", "when": "args.uri.contains('/minor')", "require": "approval"},
    {"name": "own", "object": "town.resources/read", "when": "args.uri.endsWith('/me')", "require": "confirm"},
    {"name": "calm", "object": "*.prompts/get", "when": "args.arguments.genre == 'horror'", "require": "forbid"},
]


def library(name, **more):
    program = str(Path(__file__).with_name("library_server.py"))
    return {"command": sys.executable, "args": [program, name], "timeout": 60, **more}


@contextmanager
def connected(target, family="modern", **options):
    """Gives the client, and a way to run its methods."""
    client = Client(target, read_timeout_seconds=PATIENCE, mode="legacy" if family == "legacy" else "auto", **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield client, lambda method, *arguments, **named: portal.call(partial(method, *arguments, **named))


class Site:
    def __init__(self, folder, url):
        self.folder, self.url = folder, f"{url}/mcp"

    def journal(self):
        path = self.folder / "journal.txt"
        return path.read_text().splitlines() if path.exists() else []

    def logged(self, words):
        return [call for call in command(self.folder / "state", "calls") if words in json.dumps(call["parameters"])]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    servers = {
        "town": library("town", expose="passthrough"),
        "school": library("school", protocol="legacy"),
        "vault": library("vault", exclude=["resources/*", "prompts/*"]),
    }
    (folder / "rsta.yaml").write_text(json.dumps({"mcpServers": servers, "rules": RULES}))
    with HttpServer("--config", folder / "rsta.yaml", RSTA_DATA_DIR=folder / "state") as served:
        for name in servers:
            served.client.post("/v1/run/read", json={"object": f"{name}.count_books", "k": 0}).raise_for_status()
        yield Site(folder, served.url)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_servers_instructions_follow_rstas_own(site, family):
    with connected(site.url, family) as (client, _):
        assert client.instructions.startswith("rsta recommends")
        for name in ("town", "school"):
            assert f"server {name}:\nThe {name} library lends for three weeks." in client.instructions


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("call", [("count_books", {}), ("run_read", {"object": "school.count_books"})])
def test_progress_reaches_the_client_before_the_result(site, family, call):
    heard = []

    async def hear(*notice):
        heard.append(notice)

    with connected(site.url, family) as (client, run):
        assert run(client.call_tool, *call, progress_callback=hear).content[0].text == "12"
        assert eventually(lambda: heard == [(1, 2, "shelf 1"), (2, 2, "shelf 2")])


async def abandon(site, client, call):
    async with anyio.create_task_group() as group:
        group.start_soon(client.call_tool, "run_action", call)
        while f"started {call['parameters']['mark']}" not in site.journal():
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("server", ["town", "school"])
def test_a_cancelled_write_stops_upstream_and_is_logged_as_unknown(site, family, server):
    mark = fresh()
    with connected(site.url, family) as (client, run):
        run(abandon, site, client, {"object": f"{server}.books.rebind", "parameters": {"mark": mark, "seconds": 600}})
        assert eventually(lambda: f"cancelled {mark}" in site.journal())
        assert eventually(lambda: [call["status"] for call in site.logged(mark)] == ["unknown"])


def test_a_cancelled_call_with_a_key_runs_on_for_its_retry(site):
    mark = fresh()
    call = {"object": "town.books.rebind", "parameters": {"mark": mark, "seconds": 1}, "idempotency_key": mark}
    with connected(site.url) as (client, run):
        run(abandon, site, client, call)
        assert run(client.call_tool, "run_action", call).content[0].text == "rebound"
    assert [line for line in site.journal() if mark in line] == [f"started {mark}"]


def test_a_respelt_tool_runs_under_its_new_name_and_its_old(site):
    with connected(site.url) as (client, run):
        assert "books_rebind" in [tool.name for tool in run(client.list_tools).tools]
        for name in ("books_rebind", "books.rebind"):
            assert run(client.call_tool, name, {"mark": name, "seconds": 0}).content[0].text == "rebound"


@pytest.mark.parametrize("family", FAMILIES)
def test_every_listed_resource_and_prompt_comes_from_its_own_server(site, family):
    with connected(site.url, family) as (client, run):
        uris = [resource.uri for resource in run(client.list_resources).resources]
        read = {uri: run(client.read_resource, uri).contents[0] for uri in uris}
        assert {uri: getattr(part, "text", None) or part.blob for uri, part in read.items()} == {
            "rsta://servers/town/library://hours": "town opens at nine",
            "library://town/cover%2dart": "iVBORw==",
            "rsta://servers/school/library://hours": "school opens at nine",
            "library://school/cover%2dart": "iVBORw==",
        }
        assert [part.uri for part in read.values()] == uris
        templates = run(client.list_resource_templates).resource_templates
        assert [one.uri_template for one in templates] == ["town://members/{id}", "school://members/{id}"]
        assert [one.name for one in run(client.list_prompts).prompts] == ["town__recommend", "school__recommend"]
        prompt = run(client.get_prompt, "school__recommend", {"genre": "poem"})
        assert prompt.messages[0].content.text == "Recommend a poem from the school library."
        with pytest.raises(MCPError, match="Several servers"):
            run(client.read_resource, "library://hours")
        for uri in ("vault://members/1", "rsta://servers/vault/library://hours"):
            with pytest.raises(MCPError, match="No server"):
                run(client.read_resource, uri)
        with pytest.raises(MCPError, match="Unknown resource"):
            run(client.read_resource, "rsta://servers/town/library://attic")


@pytest.mark.parametrize("family", FAMILIES)
def test_reading_a_resource_is_logged_and_meets_the_rules(site, family):
    plain, minor = fresh(), f"minor{fresh()}"
    with connected(site.url, family) as (client, run):
        assert run(client.read_resource, f"school://members/{plain}").contents[0].text == f"member {plain}"
        assert [(call["object"], call["status"]) for call in site.logged(plain)] == [("school.resources/read", "ran")]
        for spelling in ("staff", "%73taff", "staff/.", "staff "):
            with pytest.raises(MCPError, match="Refused"):
                run(client.read_resource, f"rsta://servers/town/town://members/{spelling}")
        with pytest.raises(MCPError, match="Refused"):
            run(client.get_prompt, "town__recommend", {"genre": "horror"})
        with pytest.raises(MCPError, match="Held") as held:
            run(client.read_resource, f"town://members/{minor}")
        assert not [line for line in site.journal() if "taff" in line or minor in line]
        about = held.value.data["rsta/run"]
        assert not run(client.call_tool, "rank_actions", {"trajectory_id": about["trajectory_id"]}).is_error
        command(site.folder / "state", "approvals", "approve", about["approval_id"])
        assert run(client.read_resource, f"town://members/{minor}").contents[0].text == f"member {minor}"
        with pytest.raises(MCPError, match="Held"):
            run(client.read_resource, f"town://members/{minor}")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_principal_can_confirm_a_read_in_the_clients_form(site, family):
    async def agree(context, params):
        return types.ElicitResult(action="accept", content={"confirm": True})

    with connected(site.url, family, elicitation_callback=agree) as (client, run):
        assert run(client.read_resource, "town://members/me").contents[0].text == "member me"


def test_a_server_that_starts_late_is_named_and_its_instructions_still_arrive(monkeypatch):
    monkeypatch.setattr("rsta.mcp_server.greeting.WAIT_SECONDS", 0)
    late = {"command": sys.executable, "args": ["-S", mock_upstream.__file__, "legacy"]}
    rules = [{"name": name, "object": f"{name}.resources/read", "require": "forbid"} for name in ("bakery", "bakry")]
    Path("rsta.yaml").write_text(json.dumps({"mcpServers": {"bakery": late}, "rules": rules}))
    Path("hold-legacy").touch()
    with rsta.load() as service:
        server = RstaServer(service, ThreadPools(service.config.limits, sheds=False))
        with connected(server) as (client, run):
            assert "Not up yet: bakery." in client.instructions
            Path("hold-legacy").unlink()
            service.sources.wait()
            assert mock_upstream.RULE in run(client.list_tools).tools[0].description
        with connected(server) as (client, _):
            assert "bakery.search" in client.instructions
            assert mock_upstream.RULE in client.instructions
            assert "Not up yet" not in client.instructions
        assert [entry["name"] for entry in checkup(service.config, service.sources)["unmatched_rules"]] == ["bakry"]


def test_a_rule_on_resources_can_be_tried_with_a_case(site):
    call = {"object": "town.resources/read", "parameters": {"uri": "town://members/staff"}}
    Path("cases.yaml").write_text(json.dumps({"cases": [{"name": "staff", "call": call, "expect": "refused"}]}))
    arguments = ["rules", "test", "cases.yaml", "--config", str(site.folder / "rsta.yaml")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
