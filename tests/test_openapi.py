"""OpenAPI documents as MCP tools."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.core.tools import SetAside
from rsta.core.values import Json, JsonObject, flaw
from rsta.sources.openapi import is_openapi, operations

NOWHERE = Path("no-such-folder/spec.json")
TEXT = {"type": "string"}


def ref(name: str) -> JsonObject:
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema: Json, media_type: str = "application/json") -> JsonObject:
    return {"content": {media_type: {"schema": schema}}}


def spec(paths: JsonObject, **schemas: Json) -> JsonObject:
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def load(document: JsonObject, path: Path = NOWHERE) -> tuple[dict[str, JsonObject], list[SetAside]]:
    tools, set_aside = operations(document, path)
    for tool in tools:
        assert flaw(tool) is None
        jsonschema_rs.validator_for(tool["inputSchema"], offline=True).is_valid({"body": {}, "parent": {}})
        assert tool["inputSchema"]["properties"].keys() == tool["_meta"]["rsta/http"]["in"].keys()
    assert len({tool["name"] for tool in tools}) == len(tools)
    return {tool["name"]: tool for tool in tools}, set_aside


def posting(schema: Json, media_type: str = "application/json", **schemas: Json) -> JsonObject:
    tools, set_aside = load(spec({"/x": {"post": {"requestBody": content(schema, media_type)}}}, **schemas))
    assert set_aside == []
    return tools["POST /x"]


def accepts(tool: JsonObject, arguments: JsonObject) -> bool:
    return jsonschema_rs.validator_for(tool["inputSchema"], offline=True).is_valid(arguments)


PLANTS = spec(
    {
        "/plants/{id}": {
            "parameters": [
                {"name": "id", "in": "path", "schema": {"type": "integer"}},
                {"name": "lang", "in": "query", "schema": TEXT},
            ],
            "put": {
                "operationId": "updatePlant",
                "summary": "Update a plant",
                "description": "<p>Sets <code>name</code> &amp; more for <id>.</p>",
                "parameters": [
                    {"name": "lang", "in": "query", "required": True, "schema": {"enum": ["en"]}, "example": "en"},
                    {"name": "Authorization", "in": "header", "schema": TEXT},
                    {"name": "If-Match", "in": "header", "schema": TEXT},
                ],
                "requestBody": content(ref("Plant")),
                "responses": {"200": content({"type": "array", "items": ref("Plant")})},
            },
        }
    },
    Named={"type": "object", "properties": {"id": TEXT, "name": {"type": "string", "pattern": "^[a-z]"}}},
    Plant={
        "allOf": [ref("Named")],
        "required": ["name", "planted"],
        "properties": {
            "planted": {"type": "string", "readOnly": True},
            "height": {"type": "number", "minimum": 0, "exclusiveMinimum": True, "nullable": True},
            "pot": {"oneOf": [TEXT, ref("Named")]},
            "parent": ref("Plant"),
        },
    },
)


def test_documents_are_told_by_their_version() -> None:
    assert [is_openapi(d) for d in (PLANTS, {"swagger": 2.0}, {"tools": []}, [], None)] == [True] * 2 + [False] * 3


def test_parameters_and_body_become_one_flat_schema() -> None:
    tool = load(PLANTS)[0]["updatePlant"]
    assert tool["description"] == "Update a plant. Sets name & more for <id>."
    assert tool["inputSchema"]["required"] == ["id", "lang", "name"]
    assert tool["inputSchema"]["properties"]["lang"] == {"enum": ["en"], "examples": ["en"]}
    assert tool["_meta"]["rsta/http"] == {
        "method": "PUT",
        "path": "/plants/{id}",
        "content_type": "application/json",
        "in": {
            "id": {"in": "path", "name": "id"},
            "lang": {"in": "query", "name": "lang"},
            "body_id": {"in": "body", "name": "id"},
            **{name: {"in": "body", "name": name} for name in ("name", "height", "pot", "parent")},
            "If-Match": {"in": "header", "name": "If-Match"},
        },
    }


def test_a_cycle_is_one_definition_and_still_checks_at_depth() -> None:
    tool = load(PLANTS)[0]["updatePlant"]
    assert tool["inputSchema"]["$defs"]["Plant"]["properties"]["parent"] == {"$ref": "#/$defs/Plant"}
    call = {"id": 1, "lang": "en", "name": "fern"}
    assert accepts(tool, call | {"parent": {"name": "a", "parent": {"name": "b"}}})
    assert not accepts(tool, call | {"parent": {"name": "a", "parent": {"name": 5}}})


def test_the_outline_names_components_and_stops_at_three_levels() -> None:
    plant = load(PLANTS)[0]["updatePlant"]["outputSchema"]["items"]
    assert (plant["title"], plant["properties"]["planted"]) == ("Plant", TEXT)
    deepest = plant["properties"]["parent"]["properties"]["parent"]["properties"]["parent"]
    assert deepest == {"type": "object", "title": "Plant"}


@pytest.mark.parametrize(
    ("written", "translated"),
    [
        ({"type": "string", "nullable": True, "enum": ["a"]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"minimum": 1, "exclusiveMinimum": True, "maximum": 5}, {"exclusiveMinimum": 1, "maximum": 5}),
        ({"type": ["integer", "null"], "exclusiveMaximum": 3}, {"type": ["integer", "null"], "exclusiveMaximum": 3}),
        ({"type": "string", "example": "x", "xml": {}}, {"type": "string", "examples": ["x"]}),
        ({"type": "string", "pattern": "([", "required": True, "maxLength": "9"}, TEXT),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, {"enum": [1, 2]}),
    ],
)
def test_keywords_are_translated_or_dropped(written: JsonObject, translated: JsonObject) -> None:
    assert posting({"properties": {"a": written}})["inputSchema"]["properties"] == {"a": translated}


@pytest.mark.parametrize(
    ("schema", "media_type"),
    [({"type": "array", "items": TEXT}, "application/json"), ({"type": "object"}, "*/*"), (TEXT, "text/plain")],
)
def test_a_body_without_properties_is_one_argument(schema: JsonObject, media_type: str) -> None:
    tool = posting(schema, media_type)
    assert tool["inputSchema"]["properties"] == {"body": schema}
    assert tool["_meta"]["rsta/http"]["in"] == {"body": {"in": "whole-body", "name": "body"}}


def test_a_union_body_requires_what_every_branch_does() -> None:
    cat = {"properties": {"kind": {"const": "cat"}, "lives": TEXT}, "required": ["kind", "lives"]}
    tool = posting({"oneOf": [cat, {"properties": {"kind": {"const": "dog"}}, "required": ["kind"]}]})
    assert tool["inputSchema"]["properties"] == {"kind": {"enum": ["cat", "dog"]}, "lives": TEXT}
    assert tool["inputSchema"]["required"] == ["kind"]


def test_swagger_forms_files_and_bodies_are_read_without_credentials() -> None:
    upload = [
        {"name": "photo", "in": "formData", "type": "file", "required": True},
        {"name": "tags", "in": "query", "type": "array", "items": TEXT, "collectionFormat": "csv"},
        {"name": "key", "in": "query", "type": "string"},
    ]
    note = [{"name": "note", "in": "body", "schema": {"$ref": "#/definitions/Note"}}]
    tools, _ = load(
        {
            "swagger": "2.0",
            "securityDefinitions": {"k": {"type": "apiKey", "in": "query", "name": "key"}},
            "definitions": {"Note": {"properties": {"text": TEXT}}},
            "paths": {"/a": {"post": {"parameters": upload}, "put": {"parameters": note}}},
        }
    )
    assert tools["POST /a"]["inputSchema"]["properties"] == {
        "tags": {"type": "array", "items": TEXT},
        "photo": {"type": "string", "format": "binary"},
    }
    http = tools["POST /a"]["_meta"]["rsta/http"]
    assert (http["content_type"], http["in"]["tags"]["collectionFormat"]) == ("multipart/form-data", "csv")
    assert tools["PUT /a"]["_meta"]["rsta/http"]["in"] == {"text": {"in": "body", "name": "text"}}


@pytest.mark.parametrize(
    ("route", "operation_id", "summary", "effect"),
    [
        ("get /orders", "", "", "read"),
        ("get /refunds", "GetRefunds", "Returns a list of refunds.", "read"),
        ("get /invoice", "", "Download the invoice.", "read"),
        ("get /blog", "blogPost", "Post details and comments", "read"),
        ("get /transfers", "", "Transfers of an account", "read"),
        ("get /logout", "", "", "write"),
        ("get /jobs/{id}/cancel", "job", "", "destructive"),
        ("get /auth", "auth", "Revokes a token.", "destructive"),
        ("post /search", "", "", "read"),
        ("post /pages", "post-search", "Search by title", "read"),
        ("post /query", "", "Run a SQL query.", "write"),
        ("post /status", "", "", "write"),
        ("post /search", "", "Save a search.", "write"),
        ("post /notes", "PostNotes", "", "write"),
        ("post /refunds", "", "", "destructive"),
        ("post /orders/{id}/cancel", "", "", "destructive"),
        ("put /notes", "getNotes", "", "write"),
        ("delete /notes", "getNotes", "", "destructive"),
    ],
)
def test_the_effect_follows_method_and_wording(route: str, operation_id: str, summary: str, effect: str) -> None:
    method, path = route.split()
    (tool,) = load(spec({path: {method: {"operationId": operation_id, "summary": summary}}}))[0].values()
    assert tool["annotations"] == {"readOnlyHint": effect == "read", "destructiveHint": effect == "destructive"}


def test_shared_ids_get_names_that_do_not_depend_on_order() -> None:
    paths = {path: {"get": {"operationId": "list"}} for path in ("/a", "/b")}
    for ordered in (paths, dict(reversed(paths.items()))):
        routes = {name: tool["_meta"]["rsta/http"]["path"] for name, tool in load(spec(ordered))[0].items()}
        assert routes == {"list (GET /a)": "/a", "list (GET /b)": "/b"}


def test_references_in_a_sibling_file_are_relative_to_that_file(tmp_path: Path) -> None:
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/item.json").write_text(json.dumps({"post": {"requestBody": content({"$ref": "pot.yaml#/Pot"})}}))
    (tmp_path / "parts/pot.yaml").write_text("Pot: {properties: {size: {$ref: '#/Size'}}}\nSize: {type: integer}\n")
    tools, set_aside = load(spec({"/pots/{id}": {"$ref": "parts/item.json"}}), tmp_path / "spec.json")
    assert set_aside == []
    assert tools["POST /pots/{id}"]["inputSchema"]["properties"] == {"id": TEXT, "size": {"type": "integer"}}


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("https://schemas.invalid/pot.json", "never fetched"),
        ("file://{root}/private.json", "never fetched"),
        ("../private.json", "outside the spec's folder"),
        ("%2E%2E/private.json", "outside the spec's folder"),
        ("{root}/private.json", "outside the spec's folder"),
        ("link.json", "outside the spec's folder"),
        ("absent.json", "no such file"),
        ("broken.json", "cannot be read"),
        ("#/components/schemas/Absent", "points at nothing"),
    ],
)
def test_a_reference_that_is_not_followed_costs_only_what_needs_it(tmp_path: Path, reference: str, reason: str) -> None:
    folder = tmp_path / "api"
    folder.mkdir()
    (tmp_path / "private.json").write_text(json.dumps({"properties": {"secret": TEXT}}))
    (folder / "link.json").symlink_to(tmp_path / "private.json")
    (folder / "broken.json").write_text('{"a": ')
    body = content({"$ref": reference.format(root=tmp_path)})
    document = spec({"/x": {"post": {"requestBody": body}, "get": {"responses": {"200": body}}}})
    tools, (aside,) = load(document, folder / "spec.json")
    assert aside.name == "POST /x" and reason in aside.reason
    assert list(tools) == ["GET /x"] and "outputSchema" not in tools["GET /x"]


def test_bad_operations_are_named_and_the_rest_served() -> None:
    loop = {"$ref": "#/paths/~1c/get/parameters/0"}
    paths = {"/a": {"get": {}, "put": 7}, "/b": [], "/c": {"get": {"parameters": [loop]}}, "d": {}, "x-note": 1}
    tools, set_aside = load(spec(paths))
    assert list(tools) == ["GET /a"]
    assert {aside.name: aside.reason for aside in set_aside} == {
        "PUT /a": "it is not an object",
        "/b": "its path item is not an object",
        "GET /c": "its references lead in a circle",
        "d": "a path must start with one `/`",
    }


@pytest.mark.parametrize("joint", ["properties", "anyOf", "allOf"])
def test_schemas_that_fan_out_stay_small(joint: str) -> None:
    def parts(n: int) -> Json:
        return (
            {f"p{i}": ref(f"S{(n + i) % 300}") for i in range(30)}
            if joint == "properties"
            else [ref(f"S{n // 2}")] * 30
        )

    schemas = {f"S{n}": {joint: parts(n)} for n in range(300)}
    operation = {"requestBody": content({"properties": {"a": ref("S299")}}), "responses": {"200": content(ref("S9"))}}
    tools, set_aside = load(spec({"/x": {"post": operation}}, **schemas))
    assert set_aside == [] and len(json.dumps(tools)) < 100_000


def places(value: Json) -> Iterator[tuple[Json, ...]]:
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (key,)
        yield from ((key, *rest) for rest in places(inner))


_KEYS = "$ref type items properties required enum const allOf oneOf in name schema content pattern minimum nullable"
_LEAVES = [None, True, -1, 1.5, 10**30, float("nan"), "", "([", "\ud800", "#", "a\0", "body", "array", ref("Plant")]
_JUNK = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(list(places(PLANTS))), _JUNK), min_size=1, max_size=3))
def test_a_damaged_document_gives_valid_tools_or_reasons(changes: list[tuple[tuple[Json, ...], Json]]) -> None:
    document = copy.deepcopy(PLANTS)
    for (*route, key), junk in sorted(changes, key=lambda change: -len(change[0])):
        parent = document
        for step in route:
            parent = parent[step]
        parent[key] = junk
    before = json.dumps(document)
    _, set_aside = load(document)
    assert all(aside.name and aside.reason for aside in set_aside)
    assert json.dumps(document) == before
