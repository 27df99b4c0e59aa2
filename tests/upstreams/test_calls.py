"""What holds on every transport."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import baggage, context
from opentelemetry.sdk.trace import TracerProvider
from upstream_kit import call, child, eventually

pytestmark = pytest.mark.drill


def seen(sources, method):
    requests = call(sources, "shop.search", do="seen").structured["seen"]
    return [(params, id) for name, params, id in requests if name == method]


def test_eight_calls_are_under_way_at_once_on_one_connection_with_no_further_listing(connect, entry):
    sources = connect(shop=entry)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: call(sources, "shop.change", do="meet", n=n), range(8)))
    assert [reply.structured["params"]["arguments"]["n"] for reply in replies] == list(range(8))
    assert len({reply.structured["pid"] for reply in replies}) == 1
    assert len(seen(sources, "tools/list")) == 1


def test_every_kind_of_content_passes_unchanged(connect, entry):
    content = [
        {
            "type": "text",
            "text": "Å\u2028\n",
            "annotations": {"audience": ["user"], "priority": 1},
            "_meta": {"a": None},
        },
        {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        {"type": "audio", "data": "aGk=", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "file:///a", "blob": "aGk="}},
        {"type": "resource_link", "uri": "file:///a", "name": "a", "vendor": 1},
    ]
    sources = connect(shop=entry)
    for flag, status in ((False, "ran"), (True, "failed")):
        result = {"content": content, "structuredContent": {"n": 2**70}, "isError": flag}
        reply = call(sources, "shop.search", do="answer", body=json.dumps({"result": result}))
        assert (reply.status, reply.content, reply.structured, reply.problem) == (status, content, {"n": 2**70}, "")


def test_what_a_server_asks_of_its_client_is_answered_or_declined(connect, entry):
    sources = connect(shop=entry)
    methods = ("ping", "roots/list", "elicitation/create", "sampling/createMessage")
    answers = [call(sources, "shop.search", do="ask", method=method).structured["answer"] for method in methods]
    assert [answer.get("result") for answer in answers] == [{}, {"roots": []}, {"action": "decline"}, None]
    assert answers[3]["error"]["code"] == -32601


@pytest.mark.parametrize("transport", ["stdio", "mcp", "sse"])
def test_a_call_that_outlasts_its_time_is_cancelled_and_neither_repeated_nor_a_reason_to_restart(
    connect, on_http, transport
):
    entry = child() if transport == "stdio" else {"url": f"{on_http().url}/{transport}"}
    sources = connect(shop=entry | {"call_timeout": "500ms"})
    reply = call(sources, "shop.change", do="hang")
    assert reply.status == "unknown"
    assert reply.problem.startswith("shop did not answer within 0.5 s.")
    assert eventually(lambda: seen(sources, "notifications/cancelled"))
    (id,) = [id for params, id in seen(sources, "tools/call") if params["name"] == "change"]
    assert seen(sources, "notifications/cancelled")[0][0]["requestId"] == id
    assert len(seen(sources, "initialize")) == 1


def test_a_read_that_outlasts_its_time_has_failed(connect):
    assert call(connect(shop=child(call_timeout=0.1)), "shop.search", do="hang").status == "failed"


def test_an_answer_over_the_limit_ends_its_call_and_the_server_stays_in_use(connect, entry, monkeypatch):
    monkeypatch.setattr("rsta.sources.upstreams.faults.MAX_BYTES", 100_000)
    sources = connect(shop=entry)
    assert call(sources, "shop.change", do="pad", size=90_000).status == "ran"
    reply = call(sources, "shop.change", do="pad", size=500_000)
    assert (reply.status, reply.content) == ("unknown", [])
    assert "an answer of more than" in reply.problem
    assert eventually(lambda: call(sources, "shop.search").status == "ran")


def test_the_callers_trace_reaches_the_server_but_not_its_baggage_or_principal(connect, entry):
    sources = connect(shop=entry)
    token = context.attach(baggage.set_baggage("user", "private"))
    try:
        with TracerProvider().get_tracer("test").start_as_current_span("call") as span:
            found = call(sources, "shop.search", "private").structured
    finally:
        context.detach(token)
    ids = span.get_span_context()
    assert found["params"]["_meta"]["traceparent"].startswith(f"00-{ids.trace_id:032x}-{ids.span_id:016x}-")
    assert "private" not in json.dumps(found)


def test_principal_meta_names_a_verified_principal_only(connect):
    sources = connect(shop=child(principal_meta=True))
    assert call(sources, "shop.search", "ann").structured["params"]["_meta"] == {"rsta/principal": "ann"}
    assert "_meta" not in call(sources, "shop.search").structured["params"]


def test_arguments_that_are_no_json_are_unsent(connect, entry):
    sources = connect(shop=entry)
    assert call(sources, "shop.change", amount=float("nan")).status == "unsent"
    assert call(sources, "shop.change").status == "ran"


def test_closing_ends_a_call_that_is_under_way(connect):
    sources = connect(shop=child(call_timeout="1h"))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(call, sources, "shop.change", do="hang")
        assert eventually(lambda: any(params["name"] == "change" for params, _ in seen(sources, "tools/call")))
        sources.close()
        assert waiting.result(30).status == "unknown"
