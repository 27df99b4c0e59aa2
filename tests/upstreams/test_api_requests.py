"""How the arguments of an OpenAPI operation are sent."""

import json
from email import message_from_string
from urllib.parse import parse_qsl, unquote

import pytest
from mock_api import api, document
from upstream_kit import call

LIST, OBJECT = ["a", "b c"], {"x": 1, "y": True}


@pytest.fixture
def server(stack):
    return stack.enter_context(api())


@pytest.fixture
def send(connect, server):
    def send(operation, arguments, path="/things", version=None, principal=None, base="/v1/", **settings):
        source = document({path: {"post": {"operationId": "send", **operation}}}, version)
        return call(connect(source | {"base_url": server.url + base, **settings}), "send", principal, **arguments)

    return send


def parameter(place, name="p", **how):
    return {"parameters": [{"name": name, "in": place, "schema": {}, **how}]}


def body(kind, schema):
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


def fields(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("value", "how", "sent"),
    [
        ("a/b?c#d%2e é", {}, "a%2Fb%3Fc%23d%252e%20%C3%A9"),
        ("{p}", {}, "%7Bp%7D"),
        (5.0, {}, "5"),
        (LIST, {}, "a,b%20c"),
        (LIST, {"style": "label", "explode": True}, ".a.b%20c"),
        (OBJECT, {"style": "matrix", "explode": True}, ";x=1;y=true"),
    ],
)
def test_a_path_value_stays_one_segment(send, value, how, sent):
    reply = send(parameter("path", **how), {"p": value}, "/things/{p}/parts")
    assert reply.structured["path"] == f"/v1/things/{sent}/parts"


@pytest.mark.parametrize("value", ["..", ".", "", [], None, "../admin", "a\\..\\b"])
def test_a_path_value_that_would_name_another_path_is_not_sent(send, server, value):
    assert send(parameter("path"), {"p": value}, "/things/{p}/parts").status == "unsent"
    assert server.seen == []


@pytest.mark.parametrize(
    ("value", "how", "sent"),
    [
        (LIST, {}, "?p=a&p=b c"),
        (LIST, {"explode": False}, "?p=a,b c"),
        (LIST, {"style": "pipeDelimited"}, "?p=a|b c"),
        (OBJECT, {}, "?x=1&y=true"),
        ({"gte": 1, "in": ["a"]}, {"style": "deepObject"}, "?p[gte]=1&p[in][0]=a"),
        (False, {}, "?p=false"),
        (None, {}, ""),
    ],
)
def test_a_query_follows_its_style(send, value, how, sent):
    assert unquote(send(parameter("query", **how), {"p": value}).structured["path"]) == f"/v1/things{sent}"


@pytest.mark.parametrize(
    ("how", "sent"),
    [({}, "p=a,b c"), ({"collectionFormat": "multi"}, "p=a&p=b c"), ({"collectionFormat": "tsv"}, "p=a\tb c")],
)
def test_swagger_joins_a_list_unless_it_says_otherwise(send, how, sent):
    reply = send(parameter("query", **how), {"p": LIST}, version={"swagger": "2.0"})
    assert unquote(reply.structured["path"]) == f"/v1/things?{sent}"


def test_an_argument_cannot_repeat_the_query_of_the_base_url(send):
    reply = send(parameter("query"), {"p": {"tenant": "other", "q": "a&tenant=b"}}, base="?tenant=own")
    assert reply.structured["path"] == "/things?tenant=own&q=a%26tenant%3Db"


def test_headers_and_cookies_are_sent_but_override_nothing_that_is_configured(send):
    given = {
        "X-Note": "hi",
        "x-tenant": "other",
        "X_Tenant": "other",
        "X-User-Id": "boss",
        "X-HTTP-Method-Override": "DELETE",
    }
    cookies = {"theme": "a; b", "sid": "other"}
    declared = [{"name": name, "in": "header" if name in given else "cookie"} for name in given | cookies]
    settings = {"headers": {"X-Tenant": "own", "Cookie": "sid=own"}, "principal_header": "X-User-Id"}
    for principal, named in ((None, {}), ("ann", {"x-user-id": "ann"})):
        headers = send({"parameters": declared}, given | cookies, principal=principal, **settings).structured["headers"]
        assert {name: value for name, value in headers.items() if name[0] == "x"} == {
            "x-note": "hi",
            "x-tenant": "own",
            **named,
        }
        assert headers["cookie"] == "sid=own; theme=a%3B%20b"


@pytest.mark.parametrize("arguments", [{"p": "a\r\nX-Admin: 1"}, {"p": "é"}, {"undeclared": 1}, {"p": "\ud83d"}])
def test_what_cannot_be_sent_as_given_is_not_sent(send, server, arguments):
    assert (send(parameter("header"), arguments).status, server.seen) == ("unsent", [])


def test_a_json_body_takes_its_fields_under_their_own_names(send):
    operation = parameter("path", "id") | body("application/json", fields(id={}, note={}))
    sent = send(operation, {"id": "7", "body_id": 8, "note": None}, "/things/{id}").structured
    assert (sent["path"], json.loads(sent["body"])) == ("/v1/things/7", {"id": 8, "note": None})
    assert sent["headers"]["content-type"] == "application/json"


@pytest.mark.parametrize(("kind", "value", "sent"), [("application/json", [1], "[1]"), ("text/csv", "a,é", "a,é")])
def test_a_body_that_is_no_object_is_sent_whole(send, kind, value, sent):
    assert send(body(kind, {"type": ["array", "string"]}), {"body": value}).structured["body"] == sent


def test_a_form_nests_with_brackets(send):
    arguments = {"amount": 5, "metadata": {"a": "b&c"}, "items": [{"price": "p1", "tax": ["t1"]}]}
    operation = body("application/x-www-form-urlencoded", fields(amount={}, metadata={}, items={}))
    assert parse_qsl(send(operation, arguments).structured["body"]) == [
        ("amount", "5"),
        ("metadata[a]", "b&c"),
        ("items[0][price]", "p1"),
        ("items[0][tax][0]", "t1"),
    ]


def test_a_multipart_body_has_files_fields_and_json(send):
    operation = body("multipart/form-data", fields(file={"type": "string", "format": "binary"}, tag={}, more={}))
    sent = send(operation, {"file": "a\nb", "tag": ["x", 2], "more": {"a": 1}}).structured
    parts = message_from_string(f"Content-Type: {sent['headers']['content-type']}\n\n{sent['body']}").get_payload()
    assert [(p.get_param("name", header="content-disposition"), p.get_filename(), p.get_payload()) for p in parts] == [
        ("file", "file", "a\nb"),
        ("tag", None, "x"),
        ("tag", None, "2"),
        ("more", None, '{"a":1}'),
    ]
