"""An OpenAPI operation is sent as its document means, or set aside by name."""

import json
from pathlib import Path

import pytest
from mock_api import api, document

import rsta

PATCH, MERGE = "application/json-patch+json", "application/merge-patch+json"
STEPS, CHANGE = [{"op": "remove", "path": "/a"}], {"a": 1}
OBJECT, LIST, TEXT = {"type": "object"}, {"type": "array", "items": {"type": "object"}}, {"type": "string"}
NAMED = OBJECT | {"properties": {"name": TEXT}}


@pytest.fixture
def run(stack):
    """Gives the run of one call, and the requests that the API saw."""

    def run(item, arguments, version=None, tool="run_action"):
        server = stack.enter_context(api())
        source = document({"/things": item}, version) | {"base_url": server.url}
        Path("rsta.yaml").write_text(json.dumps({"sources": [source]}))
        with rsta.load() as service:
            return getattr(service, tool)("things", arguments, k=0), server.seen

    return run


def taking(content, required=True):
    body = {"required": required, "content": {kind: {"schema": schema} for kind, schema in content.items()}}
    return {"operationId": "things", "requestBody": body}


@pytest.mark.parametrize(
    ("content", "body", "kind"),
    [
        ({PATCH: OBJECT, MERGE: OBJECT}, CHANGE, MERGE),
        ({MERGE: LIST, PATCH: LIST}, STEPS, PATCH),
        ({PATCH: LIST, MERGE: OBJECT}, STEPS, PATCH),
        ({PATCH: {}, MERGE: {}}, STEPS, PATCH),
        ({PATCH: {}, MERGE: {}}, CHANGE, MERGE),
        ({PATCH: OBJECT}, STEPS, PATCH),
    ],
)
def test_a_patch_is_sent_as_the_type_that_fits_it(run, content, body, kind):
    _, (seen,) = run({"patch": taking(content)}, {"body": body})
    assert (seen["headers"]["content-type"], json.loads(seen["body"])) == (kind, body)


def test_swaggers_several_patch_types_are_told_apart_too(run):
    operation = {"operationId": "things", "consumes": [PATCH, MERGE], "parameters": [{"in": "body", "schema": OBJECT}]}
    _, (seen,) = run({"patch": operation}, {"body": CHANGE}, {"swagger": "2.0"})
    assert seen["headers"]["content-type"] == MERGE


@pytest.mark.parametrize(
    ("kind", "schema", "body"),
    [
        ("multipart/form-data", LIST, STEPS),
        ("multipart/related", NAMED, {"name": "a"}),
        ("application/xml", NAMED, {"name": "a"}),
        ("application/atom+xml; charset=utf-8", LIST, STEPS),
        ("application/x-www-form-urlencoded", LIST, STEPS),
    ],
)
@pytest.mark.parametrize("required", [True, False])
def test_a_body_that_rsta_cannot_write_is_never_sent_as_json(run, kind, schema, body, required):
    done, seen = run({"post": taking({kind: schema}, required)}, {"body": body})
    assert (done.status, seen) == ("refused" if required else "failed", [])
    assert kind.partition(";")[0] in done.message
    assert ("things is set aside" in done.message) == required


@pytest.mark.parametrize(
    ("kind", "schema", "body", "sent"),
    [("application/xml", TEXT, "<a/>", "<a/>"), ("application/x-ndjson", LIST, [CHANGE, {}], '{"a":1}\n{}\n')],
)
def test_other_formats_are_sent_as_text(run, kind, schema, body, sent):
    _, (seen,) = run({"post": taking({kind: schema})}, {"body": body})
    assert (seen["headers"]["content-type"], seen["body"]) == (kind, sent)


def test_a_vendors_own_meaning_of_a_format_is_left_to_the_vendor(run):
    given = {"duration": "30s", "date-time": "2030-01-31", "uri": "/a", "int-or-string": 8080}
    fields = {name: TEXT | {"format": name} for name in given} | {"count": {"type": "integer"}}
    item = {"post": taking({"application/json": OBJECT | {"properties": fields}})}
    _, (seen,) = run(item, given)
    assert json.loads(seen["body"]) == given
    assert run(item, given | {"count": "many"})[0].status == "refused"


def test_a_query_operation_is_a_read_with_a_body(run):
    _, (seen,) = run({"query": taking({"application/json": NAMED})}, {"name": "a"}, {"openapi": "3.2.0"}, "run_read")
    assert (seen["method"], seen["body"]) == ("QUERY", '{"name":"a"}')


def test_an_additional_operation_is_a_write(run):
    item, version = {"additionalOperations": {"COPY": {"operationId": "things"}}}, {"openapi": "3.2.0"}
    assert run(item, {}, version, "run_read")[0].status == "refused"
    assert [request["method"] for request in run(item, {}, version)[1]] == ["COPY"]
