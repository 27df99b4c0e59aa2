import base64
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mock_api import ORDERS, api, document
from upstream_kit import SECRET, call, trouble


@pytest.fixture
def server(stack):
    with api() as server:
        server.admits = lambda given: given == f"Bearer token-{len(server.granted)}"
        yield server


def oauth(server, **more):
    return {"oauth": {"token_url": f"{server.url}/token", "client_id": "rsta", "client_secret": SECRET, **more}}


@pytest.fixture
def sources(connect, server):
    return connect(document(ORDERS) | {"base_url": server.url} | oauth(server, scope=["read", "write"], audience="api"))


def statuses(sources):
    with ThreadPoolExecutor(6) as pool:
        return set(pool.map(lambda _: call(sources, "createOrder").status, range(6)))


def test_concurrent_calls_share_one_token_and_one_renewal_after_it_is_revoked(sources, server):
    assert statuses(sources) == {"ran"}
    basic = f"Basic {base64.b64encode(f'rsta:{SECRET}'.encode()).decode()}"
    assert server.granted == [
        {"grant_type": "client_credentials", "scope": "read write", "audience": "api", "basic": basic}
    ]
    server.admits = lambda given: given == "Bearer token-2"
    assert (statuses(sources), len(server.granted)) == ({"ran"}, 2)


def test_a_token_is_renewed_before_it_expires(sources, server):
    server.lifetime = 0.4
    call(sources, "listOrders")
    threading.Event().wait(0.21)
    assert call(sources, "listOrders").structured["headers"]["authorization"] == "Bearer token-2"


def test_a_second_refusal_is_final_and_does_not_show_the_token(sources, server):
    server.admits = lambda _: False
    reply = call(sources, "createOrder")
    assert (reply.status, reply.structured) == ("failed", {"error": "Bearer [secret] is not valid"})
    assert len(server.seen) == 2


def test_an_endpoint_that_wants_the_secret_in_the_form_gets_it_there(sources, server):
    server.grants = lambda form: form.get("client_secret") == SECRET
    assert call(sources, "listOrders").status == "ran"


def test_without_a_token_nothing_is_sent_and_no_secret_is_told(sources, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.grants = lambda _: False
    reply = call(sources, "createOrder")
    assert (reply.status, server.seen) == ("unsent", [])
    assert "the token endpoint answered with HTTP 401" in reply.problem
    assert SECRET not in repr(reply) + caplog.text


@pytest.mark.parametrize(("family", "path"), [("legacy", "mcp"), ("modern", "mcp"), ("legacy", "sse")])
def test_an_mcp_server_gets_the_token_and_a_new_one_after_a_refusal(connect, on_http, server, family, path):
    upstream = on_http(family)
    upstream.admits = lambda given: given == "Bearer token-1"
    sources = connect(shop={"url": f"{upstream.url}/{path}"} | oauth(server))
    assert call(sources, "shop.change").status == "ran"
    upstream.admits = lambda given: given == "Bearer token-2"
    assert call(sources, "shop.change").status == "ran"


def test_the_operator_is_told_which_settings_to_check(connect, on_http, server):
    server.grants = lambda _: False
    assert trouble(connect(shop={"url": f"{on_http().url}/mcp"} | oauth(server))).endswith(
        "Check its `oauth` settings."
    )
