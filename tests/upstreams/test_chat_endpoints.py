"""Chat endpoints that are only nearly OpenAI's."""

import json

import pytest
from upstream_kit import Handler, serving

from rsta.config.principal import Llm
from rsta.sources.llm.structured import Structured, StructuredReply, UnavailableError

ANSWER = '{"colour": "red"}'


class Choice(StructuredReply):
    colour: str


class Endpoint(Handler):
    def post(self):
        request = json.loads(self.body())
        self.server.seen.append(request | {"path": self.path, "key": self.headers["api-key"]})
        answer = self.server.answer(request)
        if isinstance(answer, int):
            self.reply(answer, {"error": "no"}, Retry_After="0")
        else:
            self.reply(200, {"choices": [{"message": {"content": answer}}]})


@pytest.fixture
def endpoint(stack, monkeypatch, tmp_path):
    monkeypatch.setenv("RSTA_CACHE_DIR", str(tmp_path))

    def endpoint(answer, path="/v1"):
        server = stack.enter_context(serving(Endpoint, answer=answer, seen=[]))
        model = Structured(Llm(url=server.url + path, model="m", key="k"))
        return lambda thing: model.ask("Name its colour.", thing, Choice).colour, server.seen

    return endpoint


def format_of(request):
    return request.get("response_format", {}).get("type")


def by_the_prompt(request):
    """As a model that sees only the messages."""
    return ANSWER if "properties" in json.dumps(request["messages"]) else "It is red."


@pytest.mark.parametrize("refused", [["json_schema"], ["json_schema", "json_object"]])
def test_a_refused_format_gives_way_to_a_plainer_one_and_is_not_tried_again(endpoint, refused):
    ask, seen = endpoint(lambda request: 400 if format_of(request) in refused else by_the_prompt(request))
    assert (ask("cherry"), ask("blood")) == ("red", "red")
    assert [format_of(request) for request in seen[:-2]] == refused


def test_a_request_that_is_refused_for_another_reason_leaves_the_format_in_use(endpoint, monkeypatch):
    monkeypatch.setattr("rsta.sources.llm.structured._REST_SECONDS", 0)
    ask, seen = endpoint(lambda request: 400 if "long" in str(request["messages"]) else ANSWER)
    with pytest.raises(UnavailableError):
        ask("long")
    assert (ask("cherry"), format_of(seen[-1])) == ("red", "json_schema")


def test_an_endpoint_that_ignores_the_schema_is_told_it(endpoint):
    assert endpoint(by_the_prompt)[0]("cherry") == "red"


@pytest.mark.parametrize(
    "content",
    [
        f'<think>Not {{"colour": "blue"}}.</think>\n{ANSWER}',
        f'Not {{"colour": "blue"}}.</think>{ANSWER}',
        [{"type": "thinking", "text": "{"}, {"type": "text", "text": ANSWER[:5]}, {"type": "text", "text": ANSWER[5:]}],
    ],
)
def test_the_answer_is_found_after_reasoning_and_among_parts(endpoint, content):
    ask, seen = endpoint(lambda _: content)
    assert (ask("cherry"), len(seen)) == ("red", 1)


def test_a_tag_inside_the_answer_stays_text(endpoint):
    assert endpoint(lambda _: '{"colour": "a</think>b"}')[0]("cherry") == "a</think>b"


def test_an_overloaded_endpoint_is_asked_again(endpoint):
    answers = [529, ANSWER]
    assert endpoint(lambda _: answers.pop(0))[0]("cherry") == "red"


@pytest.mark.parametrize("end", ["", "/", "/chat/completions"])
def test_a_query_stays_at_the_end_of_the_address(endpoint, end):
    ask, seen = endpoint(lambda _: ANSWER, f"/deployments/d{end}?api-version=1")
    assert ask("cherry") == "red"
    assert (seen[0]["path"], seen[0]["key"]) == ("/deployments/d/chat/completions?api-version=1", "k")
