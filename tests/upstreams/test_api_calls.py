"""Which OpenAPI operations run, and what their responses become."""

import json
import logging
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from mock_api import ORDERS, api, document
from opentelemetry.sdk.trace import TracerProvider
from upstream_kit import SECRET, call, known, names

from rsta.core.errors import ConfigError

JSON = "application/json"


@pytest.fixture
def server(stack):
    return stack.enter_context(api())


@pytest.fixture
def sources(connect, server):
    return connect(document(ORDERS) | {"base_url": server.url, "headers": {"X-Key": SECRET}})


def test_without_a_base_url_nothing_runs_whatever_the_document_names(connect, server):
    sources = connect(document(ORDERS, {"openapi": "3.1.0", "servers": [{"url": server.url}]}))
    assert (sources.can_run, sources.runner("listOrders"), sources.exposed()) == (False, None, [])


def test_only_the_documents_own_operations_run_at_its_base_url(connect, server):
    route = {"rsta/http": {"method": "DELETE", "path": "/all", "in": {}, "content_type": None}}
    Path("tools.json").write_text(json.dumps([{"name": "look", "_meta": route}]))
    with pytest.raises(ConfigError, match="not an OpenAPI document"):
        connect({"openapi": "tools.json", "base_url": server.url})
    sources = connect({"tools": "tools.json"}, document(ORDERS) | {"base_url": server.url, "exclude": "create*"})
    assert (names(sources), sources.runner("look")) == (["look", "listOrders"], None)
    runner, forged = sources.runner("listOrders"), known(sources, "look")
    assert runner.run(forged, {}, None).status == "unsent"
    runner.run(replace(forged, name="listOrders", effect="read"), {}, None)
    assert [(request["method"], request["path"]) for request in server.seen] == [("GET", "/orders")]


def test_exposed_operations_follow_the_file_and_keep_their_own_names(connect, server):
    answer = {"200": {"content": {JSON: {"schema": {"properties": {"id": {"type": "string"}}}}}}}
    source = document({"/orders": {"get": {"operationId": "listOrders", "responses": answer}}})
    sources = connect(source | {"base_url": server.url, "prefix": "eu", "expose": "passthrough"})
    (exposed,) = sources.exposed()
    assert (exposed.object, exposed.source, exposed.passthrough) == ("eu.listOrders", "eu", True)
    assert exposed.definition.keys() == {"name", "description", "inputSchema", "annotations"}
    told = threading.Event()
    sources.subscribe(told.set)
    document(ORDERS)
    assert [each.definition["name"] for each in sources.exposed()] == ["listOrders", "createOrder"]
    assert told.wait(30)
    assert call(sources, "eu.createOrder").structured["method"] == "POST"


@pytest.mark.parametrize(
    ("kind", "body", "block", "structured"),
    [
        (JSON, b'[{"a": NaN}]', {"type": "text", "text": '[{"a": NaN}]'}, [{"a": None}]),
        (JSON, b"{broken", {"type": "text", "text": "{broken"}, None),
        (JSON, b"", {"type": "text", "text": "HTTP 200"}, None),
        ("text/plain; charset=latin-1", b"\xe9", {"type": "text", "text": "é"}, None),
        ("image/png", b"\x89P", {"type": "image", "data": "iVA=", "mimeType": "image/png"}, None),
        (
            "application/pdf",
            b"%P",
            {
                "type": "resource",
                "resource": {"uri": "rsta://results/listOrders", "mimeType": "application/pdf", "blob": "JVA="},
            },
            None,
        ),
    ],
)
def test_a_response_becomes_content_by_its_type(sources, server, kind, body, block, structured):
    server.answers.append((200, kind, body, {}))
    reply = call(sources, "listOrders")
    assert (reply.status, reply.content, reply.structured) == ("ran", [block], structured)


@pytest.mark.parametrize(
    ("tool", "status", "outcome"),
    [
        ("createOrder", 422, "failed"),
        ("createOrder", 500, "failed"),
        ("createOrder", 502, "unknown"),
        ("listOrders", 504, "failed"),
    ],
)
def test_an_error_gives_its_body_without_secrets(sources, server, caplog, tool, status, outcome):
    caplog.set_level(logging.DEBUG)
    server.answers.append((status, JSON, json.dumps({"error": f"no, {SECRET}"}).encode(), {"Retry_After": "30"}))
    reply = call(sources, tool)
    assert (reply.status, reply.structured, reply.retry_after) == (outcome, {"error": "no, [secret]"}, 30)
    assert f"billing answered with HTTP {status}." in reply.problem
    assert SECRET not in repr(reply) + caplog.text
    assert len(server.seen) == 1


@pytest.mark.parametrize(("header", "pause"), [("Sat, 01 Jan 2000 00:00:00 GMT", 0), ("soon", None), ("inf", None)])
def test_a_pause_may_be_a_date_or_nonsense(sources, server, header, pause):
    server.answers.append((429, JSON, b"", {"Retry_After": header}))
    assert call(sources, "listOrders").retry_after == pause


@pytest.mark.parametrize("answer", ["hang", "drop"])
def test_a_write_without_an_answer_is_unknown_and_is_sent_once(connect, server, answer):
    server.answers.append(answer)
    sources = connect(document(ORDERS) | {"base_url": server.url, "call_timeout": 0.5})
    assert (call(sources, "createOrder").status, len(server.seen)) == ("unknown", 1)


def test_a_host_that_is_not_there_gives_unsent(connect):
    with api() as gone:
        sources = connect(document(ORDERS) | {"base_url": f"{gone.url}?key={SECRET}"})
    reply = call(sources, "createOrder")
    assert (reply.status, reply.problem) == ("unsent", "billing cannot be reached. The call was not run.")


@pytest.mark.parametrize(
    ("tool", "status", "elsewhere", "outcome", "requests"),
    [
        ("listOrders", 302, False, "ran", 2),
        ("createOrder", 307, False, "ran", 2),
        ("createOrder", 303, False, "ran", 1),
        ("createOrder", 302, False, "unknown", 1),
        ("listOrders", 302, True, "failed", 1),
        ("createOrder", 307, True, "failed", 1),
    ],
)
def test_a_redirect_is_followed_only_within_the_origin_and_never_repeats_a_write(
    stack, sources, server, tool, status, elsewhere, outcome, requests
):
    other = stack.enter_context(api())
    server.answers.append((status, JSON, b"", {"Location": f"{other.url if elsewhere else ''}/moved"}))
    assert (call(sources, tool).status, len(server.seen), other.seen) == (outcome, requests, [])


def test_the_trace_is_passed_on_but_no_cookie_of_an_earlier_call(sources):
    call(sources, "listOrders")
    with TracerProvider().get_tracer("test").start_as_current_span("call") as span:
        headers = call(sources, "listOrders").structured["headers"]
    assert f"{span.get_span_context().trace_id:032x}" in headers["traceparent"]
    assert "cookie" not in headers
