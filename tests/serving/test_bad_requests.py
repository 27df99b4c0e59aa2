"""A bad request gets an error that says what to change, and the service goes on."""

import json
from functools import partial

import pytest
from harness import FAMILIES, TASK, TOOLS, RefusedError, StdioServer, nested, rows, tool_call
from mcp import MCPError

import rsta

BAD = {
    "no task": ({}, "there is no task; send `task`"),
    "blank task": ({"task": " \n"}, "there is no task; send `task`"),
    "only the agent spoke": ({"messages": [{"role": "assistant", "content": "Hi"}]}, "Add a user message"),
    "k too small": ({"task": TASK, "k": 0}, "`k` must be a whole number from 1 to 100, not 0."),
    "k too large": ({"task": TASK, "k": 101}, "`k` must be a whole number from 1 to 100, not 101."),
    "k a fraction": ({"task": TASK, "k": 2.5}, "`k` must be a whole number from 1 to 100, not 2.5."),
    "k true": ({"task": TASK, "k": True}, "`k` must be a whole number from 1 to 100, not True."),
    "unknown trajectory": ({"trajectory_id": "t_0"}, "There is no trajectory t_0. Use the `trajectory_id` of a slate"),
    "misspelt": ({"task": TASK, "trajectoryId": "t"}, "Unknown argument `trajectoryId`. Did you mean 'trajectory_id'?"),
    "named self": ({"task": TASK, "self": 1}, "Unknown argument `self`."),
    "misspelt within": (
        {"task": TASK, "observed": [{"object": "get_order", "params": {}}]},
        "Unknown argument `observed.0.params`. Did you mean 'parameters'?",
    ),
    "call without a name": ({"task": TASK, "proposed": [{}]}, "`proposed.0.object` is required"),
    "call as text": ({"task": TASK, "proposed": ["get_order"]}, "`proposed.0` must be an object with `object`"),
    "too deep": ({"task": TASK, "principal": {"a": nested(70)}}, "is nested more than 64 levels deep; flatten it"),
    "too long": ({"task": "a" * 200_001}, "`task` has 200001 characters; send at most 200000."),
    "too many": ({"task": TASK, "proposed": [{"object": "a"}] * 51}, "`proposed` has 51 entries; send at most 50."),
}


def with_result(text):
    return f'{{"task": "Cancel it.", "observed": [{{"object": "get_order", "result": {text}}}]}}'


# Client libraries turn these into null or refuse to send them, so they go as text.
RAW = {
    "NaN": (with_result("NaN"), "observed.0.result is not a finite number; send a finite one"),
    "Infinity": (with_result('{"total": -Infinity}'), "observed.0.result.total is not a finite number"),
    "overflow": (with_result("1e999"), "observed.0.result is not a finite number"),
    "k NaN": ('{"task": "Cancel it.", "k": NaN}', "k is not a finite number"),
    "half a pair": (r'{"task": "Cancel it \ud83d"}', "task holds half of a surrogate pair; send valid Unicode"),
    "half a pair in a key": (r'{"task": "Cancel it.", "\ud83d": 1}', "holds half of a surrogate pair"),
    "very deep": (with_result("[" * 400 + "]" * 400), "is nested more than 64 levels deep; flatten it"),
}


@pytest.fixture(scope="module")
def raw_stdio(shop, settings):
    with StdioServer("--config", shop, **settings) as modern, StdioServer("--config", shop, **settings) as legacy:
        legacy.shake_hands()
        yield {"modern": modern, "legacy": legacy}


@pytest.fixture(
    params=[
        "python",
        "rest",
        *(f"http {family}" for family in FAMILIES),
        *(pytest.param(f"stdio {family}", marks=pytest.mark.drill) for family in FAMILIES),
    ]
)
def send_text(request):
    """Sends the arguments of rank_actions as they are written; gives the slate or raises RefusedError."""
    via, _, family = request.param.partition(" ")
    if not family:
        frontend = request.getfixturevalue(via)
        return lambda text: frontend.call("rank_actions", **json.loads(text))
    if via == "http":
        exchange = partial(request.getfixturevalue("http").exchange, family)
    else:
        exchange = request.getfixturevalue("raw_stdio")[family].exchange

    def send(text):
        result = exchange(tool_call(family, text))["result"]
        if result.get("isError"):
            raise RefusedError(result["content"][0]["text"])
        return result["structuredContent"]

    return send


def refusal(call, /, *arguments, **keywords):
    with pytest.raises(RefusedError) as refused:
        call(*arguments, **keywords)
    return str(refused.value)


def test_each_bad_request_is_told_what_to_change_and_logs_nothing(frontend, shared_state):
    before = rows(shared_state, "SELECT count(*) FROM slates")
    for name, (arguments, advice) in BAD.items():
        assert advice in refusal(frontend.call, "rank_actions", **arguments), name

    assert rows(shared_state, "SELECT count(*) FROM slates") == before
    assert len(frontend.call("rank_actions", task=TASK)["interventions"]) == 5


def test_values_that_are_not_plain_json_are_named(send_text):
    for name, (text, advice) in RAW.items():
        assert advice in refusal(send_text, text), name
    assert len(send_text(json.dumps({"task": TASK}))["interventions"]) == 5


@pytest.mark.parametrize(
    "flaw",
    [{"description": "Cut short \ud83d"}, {"inputSchema": {"default": float("nan")}}, {"inputSchema": nested(400)}],
    ids=["half a pair", "NaN", "very deep"],
)
def test_a_tool_that_is_not_plain_json_is_set_aside_and_the_rest_are_ranked(send_text, flaw):
    slate = send_text(json.dumps({"task": TASK, "tools": [TOOLS[0], {"name": "odd_tool", **flaw}], "k": 50}))

    assert {step["object"] for step in slate["interventions"]} - {None} == {"get_order"}
    assert slate["warnings"][0].startswith("odd_tool is set aside")


def test_a_bad_outcome_is_told_what_to_change_and_is_not_counted(frontend, shared_state):
    trajectory = frontend.call("rank_actions", task=TASK)["trajectory_id"]
    foreign = frontend.call("rank_actions", task=TASK)["interventions"][0]["id"]
    report = partial(refusal, frontend.call, "report_outcome", trajectory_id=trajectory)

    assert "`success` is required" in report()
    assert "There is no trajectory t_0" in report(trajectory_id="t_0", success=True)
    assert "Did you mean 'cost'?" in report(success=True, costs=1)
    assert "`cost`: Input should be a finite number" in report(success=True, cost="NaN")
    assert "`cost`: should be a number" in report(success=True, cost=True)
    assert f"`taken` names {foreign}, which no slate of this trajectory" in report(success=True, taken=[foreign])
    assert rows(shared_state, "SELECT * FROM outcomes WHERE trajectory_id = ?", trajectory) == []


def test_describing_a_misspelt_tool_suggests_the_right_one(frontend):
    assert "Did you mean 'get_order'?" in refusal(frontend.call, "describe_action", object="get_ordr")


def test_calling_a_slates_tool_on_rsta_says_where_to_call_it(mcp):
    assert "the tools in a slate you call where they live" in refusal(mcp.call, "get_order", order_id="W1001")


def test_python_raises_the_exported_errors(service):
    with pytest.raises(rsta.NotFoundError):
        service.rank_actions(trajectory_id="t_0")
    with pytest.raises(rsta.RequestError, match=r"principal\.tags is a set; send a JSON value"):
        service.rank_actions(TASK, principal={"tags": {"a"}})


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ('{"task": ', "The body is not JSON: correct it at character 9."),
        ("[]", "Send a JSON object"),
        ("", "Send a JSON object"),
        (b'{"task": "caf\xe9"}', "Send a JSON object in UTF-8"),
        (with_result("[" * 100_000 + "]" * 100_000), "nested at most 64 levels deep"),
        (with_result("9" * 5_000), "very long numbers as text"),
    ],
    ids=["cut short", "a list", "empty", "Latin-1", "deeper than any parser", "endless number"],
)
def test_rest_explains_a_body_that_it_cannot_read(rest, body, advice):
    response = rest.post("/v1/rank", body)
    assert response.status_code == 400
    assert advice in response.json()["detail"]


def test_rest_asks_for_the_content_type_that_curl_leaves_out(http):
    response = http.client.post("/v1/rank", data={json.dumps({"task": TASK}): ""})
    assert response.status_code == 400
    assert "Content-Type: application/json" in response.json()["detail"]


@pytest.mark.drill
@pytest.mark.parametrize("family", FAMILIES)
def test_stdio_goes_on_after_lines_that_no_parser_can_read(raw_stdio, family):
    server = raw_stdio[family]
    server.send("not JSON")
    server.send("")
    reply = server.exchange(tool_call(family, with_result("[" * 100_000 + "]" * 100_000)))

    assert reply["error"]["code"] == -32700
    assert len(server.rank(family, task=TASK)["interventions"]) == 5


@pytest.mark.parametrize("path", ["/v1/rank", "/mcp"])
@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
def test_a_body_over_the_limit_is_refused(rest, path, declared):
    chunks = [b" " * 2**20] * 17
    response = rest.post(path, b"".join(chunks) if declared else iter(chunks))

    assert response.status_code == 413
    assert "The body is over 16 MiB" in response.text
    assert len(rest.call("rank_actions", task=TASK)["interventions"]) == 5


@pytest.mark.parametrize("family", FAMILIES)
def test_an_mcp_client_hears_why_its_call_was_too_large(request, family):
    frontend = request.getfixturevalue(f"http_{family}")
    with pytest.raises(MCPError, match="The body is over 16 MiB"):
        frontend.call("rank_actions", task=TASK, observed=[{"object": "get_order", "result": "a" * 2**24}])
    assert len(frontend.call("rank_actions", task=TASK)["interventions"]) == 5


@pytest.mark.parametrize("path", ["/v1/rank", "/v1/outcomes", "/mcp", "/docs", "/console/"])
@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("host", "shop.example", 421),
        ("host", "localhost.shop.example:80", 421),
        ("origin", "https://shop.example", 403),
        ("origin", "http://127.0.0.1.shop.example", 403),
        ("origin", "null", 403),
    ],
)
def test_a_page_from_another_site_is_refused_on_every_route(rest, path, header, value, status):
    assert rest.post(path, {"task": TASK}, **{header: value}).status_code == status


@pytest.mark.parametrize("name", ["localhost", "localhost:6274", "127.0.0.1:1", "[::1]:8000"])
def test_any_name_of_loopback_is_accepted_as_host_and_origin(http, name):
    headers = {"host": name, "origin": f"http://{name}"}
    assert http.rest.post("/v1/rank", {"task": TASK}, **headers).status_code == 200
    assert http.exchange("modern", tool_call("modern", {"task": TASK}), **headers)["result"]["isError"] is False
