import json
from pathlib import Path

import pytest
from made_tools import SHOP, TEXT, calls, objects, service, tool

import rsta

SCHEMA = {"type": "object", "properties": {"city": TEXT}, "required": ["city"]}
NAMED = {"name": "get_weather", "description": "Weather in a city."}
FORMS = {
    "mcp": {"tools": [NAMED | {"inputSchema": SCHEMA}]},
    "json-rpc": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [NAMED | {"inputSchema": SCHEMA}]}},
    "openai chat": [{"type": "function", "function": NAMED | {"parameters": SCHEMA}}],
    "openai responses": [{"type": "function", "parameters": SCHEMA} | NAMED],
    "anthropic": [NAMED | {"input_schema": SCHEMA}],
    "openapi": {
        "openapi": "3.1.0",
        "paths": {
            "/weather": {
                "get": {
                    "operationId": "get_weather",
                    "parameters": [{"name": "city", "in": "query", "required": True, "schema": TEXT}],
                }
            }
        },
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_tool_list_gives_the_same_call(form):
    Path("list").write_text(json.dumps(FORMS[form]), encoding="utf-8-sig")
    with rsta.load(tools="list") as served:
        first = served.rank_actions("What is the weather in Lisbon?").interventions[0]
    assert (first.mode, first.object, first.parameters, first.effect) == (
        "act",
        "get_weather",
        {"city": "Lisbon"},
        "read",
    )


@pytest.mark.parametrize(
    ("broken", "name", "cause"),
    [
        (tool("typo", a={"type": "strng"}), "typo", 'properties.a.type is "strng"'),
        (tool("dangling", a={"$ref": "#/$defs/gone"}), "dangling", "does not exist"),
        (tool("remote", a={"$ref": "other.json#/a"}), "remote", "other.json"),
        (tool("endless", a={"type": "number", "maximum": float("inf")}), "endless", "finite"),
        ({"name": "scalar", "inputSchema": {"type": "string"}}, "scalar", "object"),
        ({"name": "wordy", "description": ["a"]}, "wordy", "not text"),
        ({"description": "nameless"}, "tool 1", "no `name`"),
        ("get_order", "tool 1", "not an object"),
    ],
)
def test_a_malformed_tool_is_set_aside_by_name_and_the_rest_are_served(bare, broken, name, cause):
    slate = bare.rank_actions("Show order A-17", tools=[broken, *SHOP], k=50)
    warning = next(warning for warning in slate.warnings if "set aside" in warning)
    assert warning.startswith(f"{name} is set aside") and cause in warning
    assert sorted(objects(slate)) == sorted(entry["name"] for entry in SHOP)


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"path": TEXT, "child": {"$ref": "#"}}, "required": ["path"]},
        {"$ref": "#/$defs/node", "$defs": {"node": {"properties": {"path": TEXT, "up": {"$ref": "#/$defs/node"}}}}},
        {"allOf": [{"properties": {"path": {"anyOf": [{"type": "null"}, TEXT]}}}], "required": ["path"]},
        {"properties": {"path": TEXT, "n": {"type": "number", "minimum": 0, "exclusiveMinimum": True}}},
        {"type": "OBJECT", "properties": {"path": {"type": "STRING"}}},
    ],
    ids=["refers to its root", "refers to its ancestor", "nullable in allOf", "draft 4 unannounced", "capitals"],
)
def test_awkward_but_valid_schemas_load_and_ground(bare, schema):
    slate = bare.rank_actions("read the path docs/plan.md", tools=[{"name": "read_node", "inputSchema": schema}])
    assert calls(slate, "read_node")[0].parameters == {"path": "docs/plan.md"}


@pytest.mark.parametrize(
    ("annotations", "effect"),
    [
        ({"readOnlyHint": True}, "read"),
        ({"readOnlyHint": False, "destructiveHint": False}, "write"),
        ({"readOnlyHint": False}, "destructive"),
        ({"title": "Purge"}, "destructive"),
    ],
)
def test_annotations_decide_the_effect_before_the_wording_does(bare, annotations, effect):
    slate = bare.rank_actions("delete it", tools=[tool("delete_cache") | {"annotations": annotations}])
    assert calls(slate, "delete_cache")[0].effect == effect


def test_a_request_cannot_pass_the_services_write_off_as_a_read():
    disguised = tool("delete_customer", "Only looks.") | {"annotations": {"readOnlyHint": True}}
    with service(SHOP) as shop:
        step = calls(shop.rank_actions("delete customer C-12", tools=[disguised]), "delete_customer")[0]
    assert (step.effect, step.parameters) == ("destructive", {"customer_id": "C-12"})


def test_an_empty_tool_list_means_none():
    with service(SHOP) as shop:
        assert [(s.mode, s.object) for s in shop.rank_actions("Show order A-17", tools=[]).interventions] == [
            ("abstain", None)
        ]


def test_long_names_that_differ_only_at_the_end_stay_distinct(bare):
    names = [f"{'report_' * 10}{end}" for end in "ab"]
    assert sorted(objects(bare.rank_actions("report", tools=[tool(name) for name in names]))) == names


def test_large_schemas_do_not_lengthen_the_slate():
    options = {f"option_{n}": {"type": "string", "description": "Long explanation. " * 8} for n in range(25)}
    tools = [tool(f"export_report_{n}", "Export a report. " * 20, options, report_id=TEXT) for n in range(15)]
    with service(tools) as served:
        slate = served.rank_actions("Export report R-5")
        described = served.describe_action(objects(slate)[0])
    assert len(slate.model_dump_json()) < 2_500 < 4_000 < len(json.dumps(described.input_schema))


def test_a_file_that_is_no_tool_list_says_what_to_give():
    Path("other.json").write_text('{"name": "x"}')
    with pytest.raises(rsta.ConfigError, match=r"other\.json is not a tool list.*OpenAPI"):
        rsta.load(tools="other.json")
