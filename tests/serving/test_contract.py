"""The contract, as each kind of caller meets it."""

import json

import jsonschema
import pytest
from harness import MALFORMED, TASK, TOOLS, RefusedError, rows, tool

ALWAYS = {"id", "object", "parameters", "mode", "delegate", "kind", "effect", "reasons", "confidence"}
IF_NOT_EMPTY = {"tool", "missing", "evidence", "requires", "guards", "question"}
RANK_ARGUMENTS = {
    *("task", "messages", "trajectory_id", "said", "observed"),
    *("tools", "items", "proposed", "principal", "k", "intent"),
}
OPERATIONS = {"rank_actions", "describe_action", "report_outcome"}
LOOKUP = {"object": "get_order", "parameters": {"order_id": "W1001"}, "result": {"order_id": "W1001", "sku": "BOOT-42"}}
WEATHER = tool("get_weather", "Get the weather forecast for a city.", "city", read=True)


def steps(slate):
    return [(step["mode"], step["object"], step["parameters"]) for step in slate["interventions"]]


def without_ids(slate):
    return [step | {"id": None} for step in slate["interventions"]]


def play(frontend):
    first = frontend.call("rank_actions", task=TASK, k=50)
    later = {"trajectory_id": first["trajectory_id"], "observed": [LOOKUP], "said": "Now buy product BOOT-42 again."}
    return first, frontend.call("rank_actions", **later, k=50)


def test_an_agent_ranks_continues_describes_and_reports(frontend, shared_state):
    first, second = play(frontend)
    trajectory = first["trajectory_id"]

    assert ("verify", "get_order", {"order_id": "W1001"}) in steps(first)[:2]
    assert "BOOT-42" not in json.dumps(first)
    assert second["trajectory_id"] == trajectory
    assert second["slate_id"] != first["slate_id"]
    buy = second["interventions"][steps(second).index(("act", "buy_product", {"sku": "BOOT-42"}))]
    assert (buy["effect"], buy["evidence"]["sku"]["source"]) == ("destructive", "result")

    assert frontend.call("describe_action", object="buy_product") == {
        "object": "buy_product",
        "kind": "tool",
        "description": "Buy a product.",
        "effect": "destructive",
        "effect_guessed": False,
        "input_schema": TOOLS[3]["inputSchema"],
    }

    receipt = frontend.call(
        "report_outcome", trajectory_id=trajectory, success=True, taken=[buy["id"]], outcome_id="one"
    )
    assert receipt == {"outcome_id": "one", "trajectory_id": trajectory, "duplicate": False}
    assert rows(shared_state, "SELECT id, success FROM outcomes WHERE trajectory_id = ?", trajectory) == [("one", 1)]


def test_every_frontend_gives_the_slates_that_python_gets(frontend, python):
    assert [*map(without_ids, play(frontend))] == [*map(without_ids, play(python))]


def test_a_slate_has_the_fields_of_the_contract_and_no_others(frontend):
    slates = play(frontend)
    interventions = [step for slate in slates for step in slate["interventions"]]

    assert [set(slate) for slate in slates] == [{"slate_id", "trajectory_id", "interventions", "warnings"}] * 2
    assert all(ALWAYS <= set(step) <= ALWAYS | IF_NOT_EMPTY for step in interventions)
    assert len({step["id"] for step in interventions}) == len(interventions)
    assert "string" in [step["missing"]["sku"]["type"] for step in interventions if "sku" in step.get("missing", {})]
    assert {"object": "buy_product", "parameters": {"sku": "BOOT-42"}} in [step.get("guards") for step in interventions]


def test_k_is_the_length_of_the_slate_and_five_by_default(rest):
    assert len(rest.call("rank_actions", task=TASK)["interventions"]) == 5
    assert len(rest.call("rank_actions", task=TASK, k=1)["interventions"]) == 1


def test_null_for_an_optional_argument_means_leaving_it_out(frontend):
    assert len(frontend.call("rank_actions", **dict.fromkeys(RANK_ARGUMENTS) | {"task": TASK})["interventions"]) == 5


def test_a_sound_proposal_comes_first_with_its_parameters(frontend):
    proposal = {"object": "check_fit", "parameters": {"sku": "SOCK-7"}}
    slate = frontend.call("rank_actions", task="Will SOCK-7 suit me? And show order W1001.", proposed=[proposal])
    assert steps(slate)[0][1:] == ("check_fit", {"sku": "SOCK-7"})


def test_tools_that_came_with_a_request_stay_with_its_trajectory(frontend):
    first = frontend.call("rank_actions", task="What is the weather in Oslo?", tools=[WEATHER, MALFORMED], k=50)
    second = frontend.call("rank_actions", trajectory_id=first["trajectory_id"], said="And in Bergen?", k=50)

    assert {name for _, name, _ in steps(first) + steps(second)} - {None} == {"get_weather"}
    assert any(warning.startswith("broken_tool is set aside") for warning in first["warnings"])
    described = frontend.call("describe_action", object="get_weather", trajectory_id=first["trajectory_id"])
    assert described["input_schema"] == WEATHER["inputSchema"]
    with pytest.raises(RefusedError, match="add `trajectory_id`"):
        frontend.call("describe_action", object="get_weather")


def test_rest_describes_a_tool_whose_name_has_slashes(rest):
    slate = rest.call("rank_actions", task="List pets.", tools=[tool("GET /pets/{id}", "Get a pet.", "id")])
    described = rest.call("describe_action", object="GET /pets/{id}", trajectory_id=slate["trajectory_id"])
    assert described["description"] == "Get a pet."


def test_mcp_lists_three_tools_with_the_arguments_of_the_contract(mcp):
    tools = mcp.tools()

    assert set(tools) == OPERATIONS
    assert set(tools["rank_actions"].input_schema["properties"]) == RANK_ARGUMENTS
    assert tools["describe_action"].input_schema["required"] == ["object"]
    assert tools["report_outcome"].input_schema["required"] == ["trajectory_id", "success"]
    assert "get_order" in tools["rank_actions"].description
    assert {name for name in tools if tools[name].annotations.read_only_hint} == OPERATIONS - {"report_outcome"}


def test_the_listed_schemas_accept_what_the_service_does_and_state_its_limits(http_modern):
    tools = http_modern.tools()
    rank, report = tools["rank_actions"].input_schema, tools["report_outcome"].input_schema

    jsonschema.validate({"task": TASK, "observed": [LOOKUP], "tools": TOOLS, "k": 50}, rank)
    jsonschema.validate({"trajectory_id": "t", "success": None, "cost": 0.5}, report)
    assert (rank["properties"]["k"]["minimum"], rank["properties"]["k"]["maximum"]) == (1, 100)
    assert "$ref" not in json.dumps([rank, report])


def test_the_openapi_document_describes_the_routes_and_their_answers(http):
    document = http.client.get("/openapi.json").json()
    routes = {(method, path): op for path, item in document["paths"].items() for method, op in item.items()}

    assert {route: operation["operationId"] for route, operation in routes.items()} == {
        ("post", "/v1/rank"): "rank_actions",
        ("get", "/v1/actions/{object}"): "describe_action",
        ("post", "/v1/outcomes"): "report_outcome",
        ("post", "/v1/outcomes/operator"): "add_operator_outcomes",
        ("get", "/v1/why"): "tally_failures",
        ("get", "/v1/why/{trajectory_id}"): "why",
        ("post", "/v1/run/read"): "run_read",
        ("post", "/v1/run/action"): "run_action",
        ("post", "/v1/hand-offs"): "hand_off",
        ("get", "/v1/memory"): "list_memories",
        ("post", "/v1/memory"): "add_memory",
        ("post", "/v1/memory/feedback"): "give_feedback",
        ("delete", "/v1/memory/{id}"): "forget_memory",
        ("get", "/v1/approvals"): "list_approvals",
        ("get", "/v1/approvals/{id}"): "get_approval",
        ("post", "/v1/approvals/{id}/approve"): "approve",
        ("post", "/v1/approvals/{id}/reject"): "reject",
        ("post", "/v1/approvals/decisions"): "decide_approvals",
        ("get", "/v1/grants"): "list_grants",
        ("post", "/v1/grants"): "add_grant",
        ("post", "/v1/grants/{id}/revoke"): "revoke_grant",
        ("get", "/healthz"): "health",
        ("get", "/readyz"): "readiness",
    }
    schemas = document["components"]["schemas"]
    assert set(schemas["RankRequest"]["properties"]) == {*RANK_ARGUMENTS, "hand_off_id"}
    assert set(schemas["Intervention"]["properties"]) == ALWAYS | IF_NOT_EMPTY | {
        "wait_seconds",
        "approval_id",
        "steps",
        "explanation",
        "confidence",
    }
    for status, body in (("200", {"task": TASK, "k": 50}), ("422", {"k": 0}), ("404", {"trajectory_id": "t_0"})):
        response = http.rest.post("/v1/rank", body)
        schema = routes["post", "/v1/rank"]["responses"][status]["content"]["application/json"]["schema"]
        assert str(response.status_code) == status
        jsonschema.validate(response.json(), schema | {"components": document["components"]})


def test_the_example_in_the_docs_can_be_sent_as_it_is(http):
    body = http.client.get("/openapi.json").json()["paths"]["/v1/rank"]["post"]["requestBody"]
    [example] = body["content"]["application/json"]["examples"].values()
    assert "get_weather" in [name for _, name, _ in steps(http.rest.call("rank_actions", **example["value"]))]


def test_the_docs_page_and_the_health_check_answer(http):
    assert "/openapi.json" in http.client.get("/docs").text
    assert http.client.get("/healthz").json() == {"status": "ok"}
