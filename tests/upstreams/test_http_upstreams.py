import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
from mock_http_upstream import mcp_on_http
from upstream_kit import SECRET, call, eventually, known, names, trouble


def guarded(server, path="mcp", token=SECRET, **more):
    server.admits = lambda given: given == f"Bearer {SECRET}"
    return {"url": f"{server.url}/{path}?key={SECRET}", "headers": {"Authorization": f"Bearer {token}"}, **more}


def calls(server):
    return [request for request in server.mock.seen if request.get("method") == "tools/call"]


@pytest.mark.parametrize(
    ("behaviour", "path", "more"),
    [("large", "mcp", {}), ("modern", "moved", {}), ("legacy", "sse", {"type": "sse"}), ("legacy", "sse", {})],
)
def test_a_server_on_http_is_reached_with_its_headers(connect, on_http, behaviour, path, more):
    assert call(connect(shop=guarded(on_http(behaviour), path, **more)), "shop.search").status == "ran"


@pytest.mark.parametrize(
    ("behaviour", "more", "cause"),
    [
        ("legacy", {"token": f"{SECRET}-expired"}, "refused access (HTTP 401)"),
        ("legacy", {"path": "absent"}, "answered with HTTP 404"),
        ("failing", {}, "answered with the MCP error -32603"),
        ("silent", {"timeout": 0.3}, "did not list its tools within 0.3 s"),
    ],
)
def test_a_failure_on_http_gives_its_cause_and_no_secret_is_logged(connect, on_http, caplog, behaviour, more, cause):
    caplog.set_level(logging.DEBUG)
    found = trouble(connect(shop=guarded(on_http(behaviour), **more)))
    assert found.startswith(f"The server 'shop' {cause}")
    assert SECRET not in found + caplog.text


def test_a_port_that_nobody_listens_on_cannot_be_reached(connect):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        sources = connect(shop={"url": f"http://user:{SECRET}@127.0.0.1:{held.getsockname()[1]}/mcp"})
        assert trouble(sources) == "The server 'shop' cannot be reached. Check its `url`, and that it is running."


def test_credentials_that_a_refusal_echoes_are_masked(connect, on_http):
    server = on_http()
    sources = connect(shop=guarded(server))
    names(sources)
    server.admits = lambda _: False
    reply = call(sources, "shop.change")
    assert (reply.status, reply.result) == ("failed", '{"error": "bad credentials: [secret]"}')


def test_an_sse_endpoint_on_another_origin_gets_nothing(connect, on_http):
    server, other = on_http(), on_http()
    server.endpoint = f"{other.url}/messages"
    assert "another host" in trouble(connect(shop=guarded(server, "sse", type="sse")))
    assert other.mock.seen == []


@pytest.mark.parametrize("status", [404, 400])
def test_calls_that_meet_a_lost_session_each_run_once_in_a_new_one(connect, on_http, status):
    server = on_http()
    sources = connect(shop=guarded(server))
    names(sources)
    server.session, server.lost_status = "two", status
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: call(sources, "shop.change", n=n), range(4)))
    assert [reply.status for reply in replies] == ["ran"] * 4
    assert len(calls(server)) == 4
    assert replies[0].structured["headers"]["cookie"] == "replica=2"
    sources.close()
    assert server.ended == ["two"]


@pytest.mark.parametrize(("family", "path"), [("legacy", "mcp"), ("modern", "mcp"), ("legacy", "sse")])
def test_a_server_that_goes_away_gives_unsent_until_it_is_back(connect, family, path):
    with mcp_on_http(family) as server:
        sources = connect(shop={"url": f"{server.url}/{path}"})
        names(sources)
    assert call(sources, "shop.change").status == "unsent"
    assert eventually(lambda: sources.trouble_with("shop.change"))
    with mcp_on_http(family, server.server_port) as server:
        assert eventually(lambda: call(sources, "shop.change").status == "ran")
    assert len(calls(server)) == 1


def test_a_write_whose_connection_drops_is_unknown_and_is_not_sent_again(connect, on_http):
    server = on_http()
    sources = connect(shop=guarded(server))
    assert call(sources, "shop.change", do="exit").status == "unknown"
    assert call(sources, "shop.search").status == "ran"
    assert [request["params"]["name"] for request in calls(server)] == ["change", "search"]


def test_an_answer_that_comes_on_a_resumed_stream_is_taken(connect, on_http):
    assert call(connect(shop=guarded(on_http())), "shop.change", do="resume").status == "ran"


def test_a_modern_call_is_cancelled_by_hanging_up(connect, on_http):
    server = on_http("modern")
    assert call(connect(shop=guarded(server, call_timeout=0.3)), "shop.change", do="hang").status == "unknown"
    assert eventually(lambda: server.hung_up == [calls(server)[0]["id"]])


@pytest.mark.parametrize(("status", "outcome"), [(429, "failed"), (503, "failed"), (504, "unknown")])
def test_an_http_error_gives_its_body_and_pause(connect, on_http, status, outcome):
    reply = call(connect(shop=guarded(on_http())), "shop.change", do="status", status=status)
    assert (reply.status, reply.result, reply.retry_after) == (outcome, '"busy"', 7)


@pytest.mark.parametrize(("family", "path"), [("legacy", "mcp"), ("modern", "mcp"), ("legacy", "sse")])
def test_concurrent_calls_each_name_their_own_principal_in_one_header(connect, on_http, family, path):
    sources = connect(shop=guarded(on_http(family), path, principal_header="X-User-Id"))
    ids = ["ann@example.com", "a\r\nX-Admin: 1", "Åse, Bo", "50%25", " x ", "d", "e", None]
    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(lambda id: call(sources, "shop.search", id, do="meet").structured["headers"], ids))
    assert [unquote(headers["x-user-id"]) if "x-user-id" in headers else None for headers in seen] == ids
    assert seen[0]["x-user-id"] == ids[0]
    assert not any("x-admin" in headers or "," in headers.get("x-user-id", "") for headers in seen)


@pytest.mark.parametrize("family", ["legacy", "modern"])
def test_a_change_made_while_the_stream_of_notices_was_down_is_found(connect, on_http, family):
    server = on_http(family)
    sources = connect(shop=guarded(server))
    assert known(sources, "shop.search").effect == "read"
    server.mock.search_reads = False
    server.events.put(None)
    assert eventually(lambda: known(sources, "shop.search").effect == "destructive")
