"""The ordinary ways in which answers stray from the specification."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.types import CallToolResult
from upstream_kit import SECRET, call, child

from rsta.candidates.sources import Sources
from rsta.config.servers import Server
from rsta.core.values import flaw
from rsta.sources.tools.tool_servers import ToolServer
from rsta.sources.upstreams.results import tool_result

IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def text(*words):
    return [{"type": "text", "text": each} for each in words]


@pytest.fixture(scope="module")
def answered(_isolated_session):
    server = Server(**child("legacy", "--api-key", "another-key"))
    with closing(Sources([ToolServer("shop", server, Path.cwd())], [])) as sources:
        yield lambda **body: call(sources, "shop.change", do="answer", body=json.dumps(body))


@pytest.mark.parametrize(
    ("result", "content", "structured"),
    [
        ({}, [], None),
        (None, [], None),
        ("done", text("done"), None),
        ({"content": None}, [], None),
        ({"content": "done"}, text("done"), None),
        ({"content": IMAGE}, [IMAGE], None),
        ({"content": ["a", None, {"text": "b"}, {"type": "text", "text": {"c": 1}}]}, text("a", "b", '{"c":1}'), None),
        ({"content": [{"type": "video", "url": "x"}]}, text('{"type":"video","url":"x"}'), None),
        ({"content": [{"type": "image", "data": "aGk="}]}, text('{"type":"image","data":"aGk="}'), None),
        (
            {"content": [{"type": "image", "data": "aGk=", "mime_type": "image/png", "annotations": None}]},
            [IMAGE],
            None,
        ),
        ({"content": [{"type": "text", "text": "a", "annotations": {"priority": 7}}]}, text("a"), None),
        ({"content": text("half \ud83d")}, text("half ?"), None),
        ({"structuredContent": {"n": 1}}, text('{"n":1}'), {"n": 1}),
        ({"toolResult": [1]}, text("[1]"), [1]),
        ({"total": 5}, text('{"total":5}'), {"total": 5}),
        ({"content": [], "structuredContent": [1, "no object"]}, [], [1, "no object"]),
        ({"content": [], "structuredContent": {"mean": float("nan"), "n": 0}}, [], {"mean": None, "n": 0}),
    ],
)
def test_an_answer_whose_meaning_is_plain_is_served(answered, result, content, structured):
    reply = answered(result=result, error=None)
    assert (reply.status, reply.content, reply.structured) == ("ran", content, structured)


def test_deep_nesting_is_cut_off_as_text(answered):
    deep = json.loads("[" * 200 + '"core"' + "]" * 200)
    reply = answered(result={"content": [], "structuredContent": deep})
    assert flaw(reply.structured) is None
    assert "core" in json.dumps(reply.structured)


def test_an_error_has_failed_with_the_upstreams_words_but_not_its_secrets(answered):
    reply = answered(error={"code": -32602, "message": f"No order 7 for {SECRET}.", "data": {"key": "another-key"}})
    assert (reply.status, reply.problem) == ("failed", "shop answered with the MCP error -32602.")
    assert reply.content == text("No order 7 for [secret].", '{"key":"[secret]"}')
    assert answered(error="Out of stock.").content == text("Out of stock.")


def test_a_request_for_input_has_failed_and_says_why(answered):
    reply = answered(
        result={
            "resultType": "input_required",
            "requestState": "sealed",
            "inputRequests": {"size": {"method": "elicitation/create"}},
        }
    )
    assert (reply.status, reply.content) == ("failed", [])
    assert "asks for more input" in reply.problem


WORDS = st.sampled_from(
    ["type", "text", "image", "data", "mimeType", "resource", "uri", "annotations", "_meta", "\ud83d"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)
BLOCKS = st.builds(
    lambda good, noise: good | noise, st.sampled_from([IMAGE, *text("a")]), st.dictionaries(WORDS, VALUES, max_size=2)
)


@settings(deadline=None, database=None, max_examples=60)
@given(VALUES | st.lists(BLOCKS, max_size=3), VALUES)
def test_whatever_comes_back_is_valid_content_and_plain_json(content, structured):
    reply = tool_result("shop", {"content": content, "structuredContent": structured})
    assert flaw([reply.content, reply.structured]) is None
    CallToolResult.model_validate({"content": reply.content}, by_name=False)
