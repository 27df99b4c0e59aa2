"""Every passed-through tool is one that Anthropic's and OpenAI's APIs accept."""

import json
import re
from pathlib import Path

import anyio
import jsonschema
import pytest
from harness import mock_server
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client

import rsta
from rsta.gateway.names import OWN_TOOLS, Names
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.portable import own_arguments, portable_schema
from rsta.mcp_server.server import RstaServer
from rsta.sources.tools.listings import Exposed

NAME, KEY = re.compile(r"[A-Za-z0-9_-]{1,64}"), re.compile(r"[A-Za-z0-9_.-]{1,64}")
TEXT = {"type": "string"}
WORDS = st.text("ab_.$[/ é", min_size=1, max_size=4) | st.sampled_from(["x" * 64, "x" * 65, "s__a", "run.read"])


def assert_accepted(schema):
    def arrays_have_items(node):
        if isinstance(node, dict) and node.get("type") == "array" and not isinstance(node.get("items"), dict):
            return False
        inner = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return all(map(arrays_have_items, inner))

    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object"
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"}
    assert all(map(KEY.fullmatch, schema["properties"]))
    assert arrays_have_items(schema)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("st"), WORDS), unique=True, max_size=8))
def test_every_tool_gets_an_accepted_name_of_its_own_and_keeps_one_that_was(tools):
    exposed = [Exposed(f"{source}.{name}", source, {"name": name}, True) for source, name in tools]
    names = Names(exposed, all_pass=True)
    assert sorted(names.passed(name) for name in names.listed) == sorted(tool.object for tool in exposed)
    assert all(NAME.fullmatch(name) and name not in OWN_TOOLS for name in names.listed)
    for source, name in tools:
        if [other for _, other in tools].count(name) == 1 and name != "s__a":
            assert names.passed(name) == f"{source}.{name}"
            assert (name in names.listed) == bool(NAME.fullmatch(name))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(WORDS, unique=True, min_size=1, max_size=8))
def test_every_parameter_gets_an_accepted_name_that_maps_back(keys):
    schema = {"type": "object", "properties": {key: {"const": key} for key in keys}, "required": keys}
    listed = portable_schema(schema)
    assert_accepted(listed)
    sent = {key: listed["properties"][key]["const"] for key in listed["required"]}
    assert own_arguments(schema, sent) == own_arguments(schema, {key: key for key in keys}) == {k: k for k in keys}
    assert (listed == schema) == all(map(KEY.fullmatch, keys))


@pytest.mark.parametrize(
    ("schema", "call"),
    [
        ({}, {}),
        (
            {"oneOf": [{"properties": {"a": TEXT}, "required": ["a"]}, {"properties": {"a": {"type": "null"}}}]},
            {"a": None},
        ),
        ({"allOf": [{"$ref": "#/$defs/x"}], "$defs": {"x": {"properties": {"a": TEXT}}}}, {"a": "1"}),
        ({"$ref": "#", "properties": {"a": {"type": "array"}}}, {"a": [1]}),
        ({"properties": {"a": {"type": "array", "items": [TEXT, {"type": "integer"}]}}}, {"a": ["x", 1]}),
        ({"properties": {"a": {"minimum": 0, "exclusiveMinimum": True, "examples": "1"}}}, {"a": 1}),
        ({"anyOf": [{"properties": {"a": TEXT, "b": {"$ref": "#/anyOf/0/properties/a"}}}]}, {"a": "1", "b": "2"}),
    ],
)
def test_a_refused_schema_is_restated_and_still_takes_its_calls(schema, call):
    listed = portable_schema(schema)
    assert_accepted(listed)
    assert listed["properties"].keys() == call.keys()
    jsonschema.Draft202012Validator(listed).validate(call)


def test_respelt_names_reach_the_api_and_the_rules_as_the_document_has_them():
    query = [{"name": name, "in": "query", "schema": {"type": "integer"}} for name in ("page[size]", "$top")]
    paths = {"/users": {"post": {"operationId": "users.get", "parameters": query, "responses": {}}}}
    Path("api.json").write_text(json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}))
    rule = {"name": "small", "object": "users.get", "when": "args['page[size]'] > 50", "require": "forbid"}
    calls = [
        ("users_get", {"page_size": 5, "top": 1}),
        ("users.get", {"page[size]": 6}),
        ("users_get", {"page_size": 99}),
        ("users_get", {"page_size": 99, "page[size]": 1}),
    ]

    async def use(server):
        async with Client(server) as client:
            return (await client.list_tools()).tools, [(await client.call_tool(*call)).is_error for call in calls]

    asked = []
    with mock_server(lambda path, _: asked.append(path) or 204) as url:
        config = {"expose": "passthrough", "sources": [{"openapi": "api.json", "base_url": url}], "rules": [rule]}
        Path("rsta.yaml").write_text(json.dumps(config))
        with rsta.load() as service:
            tools, errors = anyio.run(use, RstaServer(service, ThreadPools(service.config.limits, sheds=False)))
    for tool in tools:
        assert NAME.fullmatch(tool.name)
        assert_accepted(tool.input_schema)
    assert errors == [False, False, True, True]
    assert asked == ["/users?page%5Bsize%5D=5&%24top=1", "/users?page%5Bsize%5D=6"]
