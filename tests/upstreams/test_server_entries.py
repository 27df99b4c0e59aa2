import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from rsta.config.loader import load_config
from rsta.config.servers import Server
from rsta.core.errors import ConfigError

SECRET = "s3cr3t-value"
URL = f"https://shop.example/mcp?key={SECRET}"
OAUTH = {"token_url": URL, "client_id": "rsta", "client_secret": SECRET}


def test_numbers_and_booleans_become_the_text_that_a_process_takes():
    server = Server(command="shop", args=["--port", 8080], env={"DEBUG": True}, autoApprove=["search"], cwd=None)
    assert (server.args, server.env, server.timeout) == (["--port", "8080"], {"DEBUG": "true"}, 10)


@pytest.mark.parametrize("key", ["type", "transport"])
@pytest.mark.parametrize("spelling", ["http", "streamable-http", "streamableHttp", "streamable_http"])
def test_every_clients_spelling_of_http_is_understood(key, spelling):
    assert Server.model_validate({"url": URL, key: spelling}).stated_transport == "http"


def test_a_printed_server_shows_no_secret():
    local = Server(command="shop", args=[SECRET], env={"TOKEN": SECRET})
    assert SECRET not in repr([local, Server(url=URL, headers={"Key": SECRET}, oauth=OAUTH)])


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        (URL, "a server needs keys"),
        ({}, "exactly one of `command` and `url`"),
        ({"command": "shop", "url": URL}, "exactly one of `command` and `url`"),
        ({"command": "shop", "type": "sse"}, "the transport sse needs `url`"),
        ({"command": "shop", "env": f"TOKEN={SECRET}"}, "write names with their values"),
        ({"command": "shop", "env": {"TOKEN": [SECRET]}}, "one piece of text"),
        ({"command": "shop", "env": {f"TOKEN={SECRET}": ""}}, "a name in `env`"),
        ({"command": "shop", "headers": {"Key": SECRET}}, "`headers` are for a `url`"),
        ({"command": "shop", "timeout": 0}, "more than 0"),
        ({"url": URL, "type": "websocket"}, "use stdio, http"),
        ({"url": URL, "type": "http", "transport": "sse"}, "disagree"),
        ({"url": URL, "env": {"TOKEN": SECRET}}, "are for a `command`"),
        ({"url": URL, "headers": {"Key": f"{SECRET}\nmore"}}, "one line of ASCII"),
        ({"url": URL.removeprefix("https://")}, "must start with http"),
        ({"url": URL, "call_timeout": 0}, "more than 0"),
        ({"url": URL, "oauth": SECRET}, "it needs keys"),
        ({"url": URL, "oauth": OAUTH | {"client_secret": [SECRET]}}, "one piece of text"),
        ({"url": URL, "oauth": OAUTH | {"token_url": SECRET}}, "must start with http"),
        ({"url": URL, "oauth": OAUTH, "headers": {"authorization": SECRET}}, "sets the Authorization header"),
        ({"url": URL, "principal_header": "X User"}, "the name of a header"),
        ({"url": URL, "principal_header": "key", "headers": {"Key": SECRET}}, "already in use"),
        ({"command": "shop", "principal_header": "X-User-Id"}, "`principal_header` is for a `url`"),
    ],
)
def test_a_mistake_gets_advice_that_quotes_no_value(entry, advice):
    with pytest.raises(ValidationError) as caught:
        Server.model_validate(entry)
    (problem,) = caught.value.errors()
    # The loader quotes the input of every other type of error.
    assert problem["type"] == "value_error"
    assert advice in problem["msg"]
    assert SECRET not in problem["msg"]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ({"openapi": "a.json", "headers": {"Key": SECRET}}, "which needs `base_url`"),
        ({"openapi": "a.json", "base_url": SECRET}, "must start with http"),
        ({"tools": "a.json", "base_url": URL}, "`base_url` has no meaning"),
        ({"items": "a.csv", "exclude": "a*"}, "`exclude` has no meaning"),
    ],
)
def test_a_source_with_a_misplaced_setting_gets_advice_that_quotes_no_value(source, advice):
    Path("rsta.yaml").write_text(json.dumps({"sources": [source]}))
    with pytest.raises(ConfigError, match=advice) as caught:
        load_config(None)
    assert SECRET not in str(caught.value)
