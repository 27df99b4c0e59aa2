"""JWTs as real issuers make them, and the way to them for OAuth and A2A clients."""

import asyncio
import json
import time

import httpx
import jwt
import pytest
from a2a.client import AuthInterceptor, ClientConfig, CredentialService, create_client
from a2a.helpers import get_data_parts, new_text_message
from a2a.types import Role, SendMessageRequest
from cryptography.hazmat.primitives.asymmetric import rsa
from harness import HttpServer
from upstream_kit import Handler, serving

from rsta.config.gateway import Auth
from rsta.frontends.http.tokens import Tokens, UnauthenticatedError

SIGNER, OTHER = (rsa.generate_private_key(65_537, 2_048) for _ in range(2))
AUTH = {"issuer": "https://id.example", "audience": "rsta", "roles_claim": "scope"}


class KeySet(Handler):
    def get(self):
        self.reply(200, {"keys": self.server.keys})


def public(key=SIGNER, **more):
    return jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | more


def token(algorithm="RS256", kid=None, signer=SIGNER, **claims):
    usual = {"iss": AUTH["issuer"], "aud": "rsta", "sub": "u1", "exp": time.time() + 600, "scope": "rsta:agent"}
    return jwt.encode(usual | claims, signer, algorithm, {"kid": kid} if kid else {})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("issuer")
    with serving(KeySet, keys=[public()]) as issuer:
        (folder / "rsta.yaml").write_text(json.dumps({"auth": AUTH | {"jwks_url": issuer.url}, "http": {"a2a": True}}))
        with HttpServer("--config", folder / "rsta.yaml", RSTA_DATA_DIR=folder / "state", no_proxy="*") as served:
            yield served


def post(server, path, bearer, body=None):
    return server.client.post(path, json=body or {"task": "Pay"}, headers={"authorization": f"Bearer {bearer}"})


@pytest.mark.parametrize(
    ("keys", "signed", "accepted"),
    [
        ([public(kid="a")], {"algorithm": "PS256", "kid": "a"}, True),
        ([public(kid="a", alg="RS256")], {"algorithm": "PS256", "kid": "a"}, False),
        ([public()], {}, True),
        ([public(kid="a"), public(OTHER, kid="b", use="enc")], {}, True),
        ([public(kid="a"), public(OTHER, kid="b")], {}, False),
        ([public()], {"signer": OTHER}, False),
        ([public()], {"algorithm": "HS256", "signer": "x" * 32}, False),
    ],
)
def test_a_key_needs_no_alg_and_a_lone_key_no_kid(monkeypatch, keys, signed, accepted):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(KeySet, keys=keys) as issuer:
        tokens = Tokens(None, Auth(**AUTH, jwks_url=issuer.url))
        if accepted:
            assert tokens.bearer_of(f"Bearer {token(**signed)}").id == "jwt:u1"
        else:
            with pytest.raises(UnauthenticatedError):
                tokens.bearer_of(f"Bearer {token(**signed)}")


def test_a_token_made_as_the_metadata_says_is_accepted(server):
    told = server.client.get("/.well-known/oauth-protected-resource/mcp").json()
    scope = " ".join(told["scopes_supported"])
    assert post(server, "/v1/rank", token(aud=told["resource"], scope=scope)).status_code == 200
    refused = post(server, "/v1/rank", token(aud="https://other.example/mcp"))
    assert (refused.status_code, f'scope="{scope}"' in refused.headers["www-authenticate"]) == (401, True)


@pytest.mark.parametrize("path", ["/mcp", "/a2a", "/v1/rank"])
def test_too_narrow_a_scope_gets_403_and_the_scope_to_ask_for(server, path):
    refused = post(server, path, token(scope="openid"))
    assert refused.status_code == 403
    for words in ('Bearer error="insufficient_scope"', 'scope="rsta:agent"', "resource_metadata="):
        assert words in refused.headers["www-authenticate"]


def test_the_a2a_sdks_interceptor_learns_from_the_card_to_send_its_token(server):
    class Wallet(CredentialService):
        async def get_credentials(self, security_scheme_name, context):
            return token()

    async def ask():
        async with httpx.AsyncClient(timeout=60, trust_env=False) as http:
            config = ClientConfig(httpx_client=http, streaming=False)
            client = await create_client(server.url, config, interceptors=[AuthInterceptor(Wallet())])
            request = SendMessageRequest(message=new_text_message("Pay", role=Role.ROLE_USER))
            return [reply async for reply in client.send_message(request)]

    assert "slate_id" in get_data_parts(asyncio.run(ask())[0].message.parts)[0]


def test_an_a2a_0_3_client_finds_the_address_and_is_served_as_its_caller(server):
    card = server.client.get("/.well-known/agent-card.json").json()
    assert (card["protocolVersion"][:3], card["security"]) == ("0.3", [{"bearer": []}])

    def send(sub, part):
        message = {"kind": "message", "messageId": "m", "role": "user", "parts": [part]}
        request = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
        return post(server, card["url"], token(sub=sub), request).json()["result"]["parts"][0]["data"]

    id = send("u1", {"kind": "text", "text": "Pay"})["trajectory_id"]
    again = {"kind": "data", "data": {"skill": "rank_actions", "arguments": {"trajectory_id": id}}}
    assert send("u1", again)["trajectory_id"] == id
    assert "no trajectory" in send("u2", again)["error"]
