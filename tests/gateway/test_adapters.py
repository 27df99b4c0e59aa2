"""The gateway through real servers and clients: MCP in both families, passthrough, elicitation, links and tokens."""

import json
import os
import time
from contextlib import contextmanager

import anyio
import httpx2
import jwt
import pytest
from anyio.from_thread import start_blocking_portal
from bank import CHECKED, CONFIRMED, LARGE, PAY, SERVER, command, fresh, received, write_config
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from harness import FAMILIES, PATIENCE, RSTA, HttpServer, Server, eventually, mock_server
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mock_bank import PICTURE, TOOLS

pytestmark = pytest.mark.drill

SIGNER = ec.generate_private_key(ec.SECP256R1())
ISSUER = {"issuer": "https://id.example", "audience": "rsta", "public_key": "issuer.pem"}
RULES = [
    LARGE | {"when": "args.amount > principal.limit", "delegate": "manager"},
    CHECKED | {"when": "args.amount == 13"},
    CONFIRMED,
    {"name": "by-link", "object": "bank.freeze_account", "require": "confirm", "accept": "link"},
]
KEYS = {
    "agent": ["--principal", "u1", "--set", "limit=500"],
    "other": ["--acts-for", "shop-*", "--set", "limit=500"],
    "manager": ["--role", "approver", "--delegate", "manager"],
    "lawyer": ["--role", "approver", "--delegate", "legal"],
    "both": ["--role", "agent", "--role", "approver", "--set", "limit=0"],
}


class Site:
    def __init__(self, folder, server, events):
        self.folder, self.server, self.events, self.state = folder, server, events, folder / "state"
        self.keys = {name: command(self.state, "keys", "create", name, *more)["key"] for name, more in KEYS.items()}

    def send(self, who, method, path, body=None, **headers):
        headers["authorization"] = f"Bearer {self.keys.get(who, who)}"
        return self.server.client.request(method, path, json=body, headers=headers)

    def pay(self, who, amount, payee, **more):
        return self.send(
            who, "POST", "/v1/run/action", {"object": PAY, "parameters": {"payee": payee, "amount": amount}} | more
        )

    def link(self, account):
        return eventually(lambda: next((e["link"] for e in self.events if account in json.dumps(e)), None))

    @contextmanager
    def mcp(self, family, **options):
        http = httpx2.AsyncClient(headers={"authorization": f"Bearer {self.keys['agent']}"}, timeout=PATIENCE)
        with connected(
            streamable_http_client(f"{self.server.url}/mcp", http_client=http), family, http, **options
        ) as call:
            yield call


@contextmanager
def connected(target, family, *also, **options):
    client = Client(target, read_timeout_seconds=PATIENCE, mode="legacy" if family == "legacy" else "auto", **options)
    with start_blocking_portal() as portal:
        with portal.wrap_async_context_manager(client):

            def call(name, arguments):
                return portal.call(client.call_tool, name, arguments)

            call.portal, call.client = portal, client
            yield call
        for http in also:
            portal.call(http.aclose)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("site"), []
    public = SIGNER.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    (folder / "issuer.pem").write_bytes(public)
    with mock_server(lambda _, body: events.append(json.loads(body)) or 204) as webhook:
        server = {"expose": "passthrough", "principal_meta": True}
        http = {"hosts": ["rsta.example"], "origins": ["https://app.example"]}
        config = write_config(folder, *RULES, server=server, approvals={"webhook": webhook}, auth=ISSUER, http=http)
        with HttpServer("--config", config, RSTA_DATA_DIR=folder / "state") as served:
            yield Site(folder, served, events)


def token(signer=SIGNER, algorithm="ES256", **claims):
    usual = {"iss": ISSUER["issuer"], "aud": "rsta", "sub": "u9", "exp": time.time() + 600, "roles": ["agent"]}
    return jwt.encode({k: v for k, v in (usual | claims).items() if v is not None}, signer, algorithm)


@pytest.mark.parametrize("family", FAMILIES)
def test_run_tools_give_the_upstreams_blocks_then_one_of_their_own(site, family):
    with site.mcp(family) as call:
        read = call("run_read", {"object": "bank.get_statement", "parameters": {"account_id": "A"}, "task": "Get it"})
        failed = call("run_action", {"object": PAY, "parameters": {"payee": "broken", "amount": 1}})
        held = call("run_action", {"object": PAY, "parameters": {"payee": fresh(), "amount": 900}})
    assert [block.model_dump(by_alias=True, exclude_none=True) for block in read.content[:-1]] == PICTURE
    assert list(read.structured_content) == ["status", "trajectory_id", "result", "next"]
    assert json.loads(read.content[-1].text)["next"] == read.structured_content["next"]
    assert (read.is_error, failed.is_error, failed.content[0].text) == (False, True, "Out of order")
    assert json.loads(held.content[0].text)["approval_id"] == held.structured_content["approval_id"]


@pytest.mark.parametrize("family", FAMILIES)
def test_passthrough_keeps_names_schemas_and_results_under_the_same_rules(site, family):
    large, checked = {"payee": fresh(), "amount": 900}, {"payee": fresh(), "amount": 13}
    with site.mcp(family) as call:
        listed = {tool.name: tool for tool in call.portal.call(call.client.list_tools).tools}
        assert {name: listed[name].model_dump(by_alias=True, exclude_none=True) for name in TOOLS} == TOOLS
        assert "bank.freeze_account" in listed["rank_actions"].description
        statement = call("get_statement", {"account_id": "A"})
        assert (len(statement.content), statement.structured_content) == (2, {"account_id": "A", "balance": 12})
        held = call("pay", large)
        assert (held.is_error, received(site.folder, about=large["payee"])) == (True, [])
        command(site.state, "approvals", "approve", held.meta["rsta/run"]["approval_id"])
        assert [call("pay", large).is_error for _ in range(2)] == [False, True]
        assert "Run check_payee" in call("pay", checked).content[0].text
        call("check_payee", {"payee": checked["payee"]})
        done = call("pay", checked)
        assert not done.is_error
        assert not call(
            "report_outcome", {"trajectory_id": done.meta["rsta/run"]["trajectory_id"], "success": True}
        ).is_error
        assert "Did you mean 'pay'" in call("pey", {}).content[0].text


@pytest.mark.parametrize("family", FAMILIES)
def test_passthrough_on_stdio_tells_rivals_apart_and_announces_changes(tmp_path, family):
    long = "x" * 69
    servers = {"bank": SERVER, f"{long}a": SERVER | {"include": "pay"}, f"{long}b": SERVER | {"include": "pay"}}
    config, heard = write_config(tmp_path, mcpServers=servers, expose="passthrough"), []

    async def hear(message):
        heard.append(message)

    async def upgrade(client):
        if family == "legacy":
            return await client.call_tool("upgrade", {})
        async with client.listen(tools_list_changed=True) as changes:
            await client.call_tool("upgrade", {})
            with anyio.fail_after(PATIENCE):
                heard.append(await anext(changes))
        return None

    process = StdioServerParameters(
        command=RSTA[0], args=[*RSTA[1:], "serve", "--config", str(config)], env=dict(os.environ)
    )
    with connected(process, family, message_handler=hear) as call:
        tools = lambda: {tool.name: tool for tool in call.portal.call(call.client.list_tools).tools}  # noqa: E731
        rivals = [name for name, tool in tools().items() if tool.description.startswith("Pay")]
        assert (len(rivals), rivals[0], max(map(len, rivals))) == (3, "bank__pay", 64)
        assert not call(rivals[2], {"payee": "bob", "amount": 1}).is_error
        assert "Name one" in call("pay", {"payee": "bob", "amount": 1}).content[0].text
        heard.clear()
        call.portal.call(upgrade, call.client)
        eventually(lambda: heard)
        assert tools()["get_statement"].annotations.read_only_hint is False


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("tool", ["run_action", "close_account"])
def test_a_confirmation_goes_through_the_clients_own_form(site, family, tool):
    answers = [("accept", {"confirm": True}), ("accept", {"confirm": False}), ("decline", None), ("cancel", None)]
    accounts, asked = [fresh() for _ in answers], []

    async def elicit(context, params):
        asked.append(params.message)
        action, content = answers[len(asked) - 1]
        return types.ElicitResult(action=action, content=content)

    with site.mcp(family, elicitation_callback=elicit) as call:
        wrap = lambda given: {"object": "bank.close_account", "parameters": given} if tool == "run_action" else given  # noqa: E731
        results = [call(tool, wrap({"account_id": account})) for account in accounts]
        assert call("freeze_account", {"account_id": fresh()}).is_error
    statuses = [(result.structured_content or result.meta["rsta/run"])["status"] for result in results]
    assert statuses == ["ran", "refused", "refused", "held"]
    assert [account in message for account, message in zip(accounts, asked, strict=True)] == 4 * [True]
    assert [len(received(site.folder, about=account)) for account in accounts] == [1, 0, 0, 0]
    assert site.link(accounts[3])
    assert not any(account in json.dumps(site.events) for account in accounts[:3])


def test_without_a_form_the_principal_gets_a_link_that_works_once(site):
    account, browser = f"{fresh()}<script>", site.server.client
    close = lambda: site.send(  # noqa: E731
        "agent", "POST", "/v1/run/action", {"object": "bank.close_account", "parameters": {"account_id": account}}
    )
    held = close()
    link = site.link(account)
    assert link.rsplit("/", 1)[1] not in held.text + close().text
    page = browser.get(link).text
    assert ("&lt;script&gt;" in page, "<script>" in page, close().json()["status"]) == (True, False, "held")
    assert site.send("manager", "POST", f"/v1/approvals/{held.json()['approval_id']}/approve").status_code == 403
    assert browser.post(link, data={"answer": "yes"}, headers={"origin": "https://evil.example"}).status_code == 403
    assert [browser.post(target, data={"answer": "yes"}).status_code for target in (link + "x", link)] == [404, 200]
    assert [browser.post(link, data={"answer": answer}).status_code for answer in ("yes", "no")] == [200, 409]
    assert [close().json()["status"] for _ in range(2)] == ["ran", "held"]


def test_only_the_right_approver_decides_over_rest(site):
    payee = fresh()
    id = site.pay("both", 5, payee).json()["approval_id"]
    approve = lambda who: site.send(who, "POST", f"/v1/approvals/{id}/approve", {"reason": "Fine"})  # noqa: E731
    assert [approve(who).status_code for who in ("rsta_wrong", "agent", "both", "lawyer")] == [401, 403, 403, 403]
    assert [id in site.send(who, "GET", "/v1/approvals").text for who in ("manager", "lawyer", "agent")] == [
        True,
        False,
        False,
    ]
    assert site.pay("manager", 5, payee).status_code == 403
    decided = approve("manager").json()
    assert (decided["decided_by"], decided["reason"], decided["channel"]) == ("key:manager", "Fine", "rest")
    assert site.pay("both", 5, payee).json()["status"] == "ran"
    assert site.send("manager", "POST", f"/v1/approvals/{id}/reject").status_code == 409


def test_upstreams_hear_the_verified_principal_and_never_the_token(site):
    payees = [fresh() for _ in range(4)]
    assert site.pay("agent", 1, payees[0]).json()["status"] == "ran"
    site.pay("other", 1, payees[1], principal={"id": "shop-7"})
    site.pay("other", 1, payees[2])
    site.pay(token(principal={"limit": 5}), 1, payees[3])
    calls = [received(site.folder, about=payee)[0] for payee in payees]
    assert [call.get("_meta", {}).get("rsta/principal") for call in calls] == ["u1", "shop-7", None, "u9"]
    assert not any(key in (site.folder / "calls.jsonl").read_text() for key in site.keys.values())
    assert [site.pay(who, 1, "bob", principal={"id": "u2"}).status_code for who in ("agent", "other")] == [403, 403]


def test_a_key_is_stored_hashed_and_stops_when_revoked_or_expired(site):
    key = command(site.state, "keys", "create", "brief")["key"]
    gone = command(site.state, "keys", "create", "gone", "--expires", "1ms")["key"]
    assert not any(key.encode() in path.read_bytes() for path in site.state.iterdir())
    assert [site.pay(one, 1, "bob").status_code for one in (key, gone)] == [200, 401]
    command(site.state, "keys", "revoke", "brief")
    assert site.pay(key, 1, "bob").status_code == 401


@pytest.mark.parametrize(
    ("make", "status"),
    [
        (lambda: token(principal={"limit": 5}), 200),
        (lambda: token(roles=None), 403),
        (lambda: token(exp=time.time() - 120), 401),
        (lambda: token(exp=None), 401),
        (lambda: token(aud="another"), 401),
        (lambda: token(iss="https://other.example"), 401),
        (lambda: token(ec.generate_private_key(ec.SECP256R1())), 401),
        (lambda: token(None, "none"), 401),
        (lambda: token("s" * 64, "HS256"), 401),
        (lambda: "not.a.token", 401),
    ],
)
def test_a_jwt_must_be_the_issuers_and_for_this_service(site, make, status):
    assert site.pay(make(), 1, "bob").status_code == status


@pytest.mark.parametrize(
    "path", ["/mcp", "/v1/rank", "/v1/run/read", "/v1/approvals", "/console/", "/confirm/x", "/docs"]
)
def test_host_and_origin_are_checked_on_every_route(site, path):
    status = lambda **headers: site.send("agent", "POST", path, {}, **headers).status_code  # noqa: E731
    assert (status(host="evil.example"), status(origin="https://evil.example"), status(origin="null")) == (
        421,
        403,
        403,
    )
    assert status(host="rsta.example", origin="https://app.example") == status() != 421


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_load_balancer_probes_under_any_host_but_no_page_does(site, path):
    probes = [site.server.client.get(path, headers={name: "https://evil.example"}) for name in ("host", "origin")]
    assert [probe.status_code for probe in probes] == [200, 403]


def test_a_client_without_a_token_is_pointed_to_the_issuer(site):
    refused = site.server.client.post("/mcp", json={})
    pointer = refused.headers["www-authenticate"].split('"')[1]
    assert (refused.status_code, site.server.client.get(pointer).json()["authorization_servers"]) == (
        401,
        [ISSUER["issuer"]],
    )


def test_an_open_server_lets_no_one_approve_and_closes_with_the_first_key(tmp_path):
    with HttpServer("--config", write_config(tmp_path, LARGE), RSTA_DATA_DIR=tmp_path / "state") as server:
        call = {"object": PAY, "parameters": {"payee": "bob", "amount": 900}}
        id = server.client.post("/v1/run/action", json=call).json()["approval_id"]
        assert server.client.post(f"/v1/approvals/{id}/approve").status_code == 403
        command(tmp_path / "state", "keys", "create", "first")
        command(tmp_path / "state", "keys", "revoke", "first")
        assert server.client.post("/v1/run/action", json=call).status_code == 401


def test_binding_beyond_loopback_without_tokens_is_refused():
    with Server("--http", "--host", "0.0.0.0", "--port", 0) as server:
        assert (server.wait(), "rsta keys create" in server.stderr) == (2, True)


def test_a_write_that_was_out_when_rsta_was_killed_is_never_sent_again(tmp_path, serve):
    config, call = (
        write_config(tmp_path, LARGE),
        {"object": PAY, "parameters": {"payee": "bob", "amount": 900, "memo": "hang"}},
    )
    with HttpServer("--config", config, RSTA_DATA_DIR=tmp_path / "state") as server:
        id = server.client.post("/v1/run/action", json=call).json()["approval_id"]
        command(tmp_path / "state", "approvals", "approve", id)
        with pytest.raises(httpx2.TimeoutException):
            server.client.post("/v1/run/action", json=call, timeout=0.3)
        eventually(lambda: received(tmp_path))
    bank = serve(LARGE)
    bank.skipped += 600
    assert [bank.service.run_action(**call, approval_id=given).status for given in (id, None)] == ["unknown", "held"]
    assert len(bank.received()) == 1


def test_an_approver_decides_several_at_once_and_grants_over_rest(site):
    payee = fresh()
    ids = [site.pay("agent", 600 + n, payee).json()["approval_id"] for n in range(3)]
    page = site.send("manager", "GET", f"/v1/approvals?search={payee}&limit=1&after={ids[2]}")
    assert ([one["id"] for one in page.json()], page.headers["x-total-count"]) == ([ids[1]], "3")
    several = {"ids": [*ids[:2], "a_wrong"], "answer": "reject"}
    assert site.send("agent", "POST", "/v1/approvals/decisions", several).status_code == 403
    results = site.send("manager", "POST", "/v1/approvals/decisions", several).json()
    assert [one["request"] and one["request"]["status"] for one in results] == ["rejected", "rejected", None]

    terms = {"approval_id": ids[2], "scope": "principal", "lasts": "1h", "same": ["payee"]}
    assert "Did you mean 'up_to'" in site.send("manager", "POST", "/v1/grants", terms | {"upto": 5}).json()["detail"]
    grant = site.send("manager", "POST", "/v1/grants", terms).json()["grant"]
    assert site.pay("agent", 700, payee).json()["status"] == "ran"
    assert [one["calls"] for one in site.send("manager", "GET", "/v1/grants").json()] == [1]
    assert site.send("manager", "POST", f"/v1/grants/{grant['id']}/revoke").json()["status"] == "revoked"
    assert site.pay("agent", 701, payee).json()["status"] == "held"
