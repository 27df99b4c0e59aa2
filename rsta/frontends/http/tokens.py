"""Tells who a bearer token stands for: one of rsta's keys, or a JWT of the operator's issuer."""

import logging
import time
from functools import partial
from typing import Any, get_args

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from rsta.config.gateway import Auth
from rsta.core.authority import Caller, Role
from rsta.core.errors import ConfigError, StoreError
from rsta.core.values import Json, JsonObject, flaw
from rsta.gateway.thread_pools import ThreadPool
from rsta.store.keys import PREFIX, Keys

logger = logging.getLogger(__name__)

# Never a shared secret or "none": a public key must not pass for either.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_LEEWAY_SECONDS = 30
_THREADS, _MOST_WAITING = 8, 1_024


class UnauthenticatedError(Exception):
    """A request has no valid token.

    The message is for the caller, and never quotes the token.
    """


class Tokens:
    """Turns a bearer token into the `Caller` that it stands for."""

    def __init__(self, keys: Keys, auth: Auth | None) -> None:
        self.address: str | None = None
        """Where clients reach the service, once that is known."""
        self.auth, self._pool = auth, ThreadPool(_THREADS, _MOST_WAITING)
        self._keys, self._required = keys, auth is not None
        self._key_set = jwt.PyJWKClient(auth.jwks_url, timeout=5) if auth and auth.jwks_url else None
        self._public_key = _public_key(auth) if auth else None

    @property
    def required(self) -> bool:
        """From the moment that the first key exists, without a restart."""
        self._required = self._required or self._keys.exist()
        return self._required

    def metadata(self) -> JsonObject:
        """The protected resource's metadata (RFC 9728), by which MCP clients find the issuer."""
        assert self.auth
        found = {"resource": f"{self.address}/mcp", "authorization_servers": [self.auth.issuer]}
        return found | {"scopes_supported": scopes} if (scopes := self.auth.scopes_for("agent")) else found

    def challenge(self, lacking: str | None = None) -> dict[str, str]:
        """The header for a 401, or for a 403 to a token that lacks a role (RFC 6750)."""
        fields = {"error": "insufficient_scope"} if lacking else {}
        if self.auth:
            fields["resource_metadata"] = f"{self.address}{RESOURCE_METADATA}/mcp"
            fields["scope"] = " ".join(self.auth.scopes_for(lacking or "agent"))
        listed = ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)
        return {"WWW-Authenticate": f"Bearer {listed}".strip()}

    async def caller(self, authorization: str) -> Caller | None:
        """None if this service takes calls without a token. The log or the issuer may be slow, so this runs aside."""
        return await self._pool.run(partial(self.bearer_of, authorization))

    def bearer_of(self, authorization: str) -> Caller | None:
        if not self.required:
            return None
        scheme, _, token = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise UnauthenticatedError("Send the header `Authorization: Bearer TOKEN`. The operator issues tokens.")
        if self.auth and not token.startswith(PREFIX):
            return self._from_jwt(self.auth, token)
        if caller := self._keys.caller(token, time.time()):
            return caller
        raise UnauthenticatedError("The key is unknown, revoked or expired. Ask the operator for a new one.")

    def _from_jwt(self, auth: Auth, token: str) -> Caller:
        try:
            key: Any = _signing_key(self._key_set, token) if self._key_set else self._public_key
            claims = jwt.decode(
                token,
                key,
                _ALGORITHMS,
                {"require": ["exp", "sub"]},
                issuer=auth.issuer,
                # A client that follows the metadata asks for the resource named there (RFC 8707).
                audience=[auth.audience, *([f"{self.address}/mcp"] if self.address else [])],
                leeway=_LEEWAY_SECONDS,
            )
        except jwt.PyJWKClientConnectionError:
            logger.warning("The issuer's keys cannot be fetched from `auth.jwks_url`.")
            raise StoreError("The issuer's keys cannot be fetched, so no token can be checked. Try again.") from None
        except jwt.ExpiredSignatureError:
            raise UnauthenticatedError("The token has expired. Get a new one.") from None
        except (jwt.InvalidAudienceError, jwt.InvalidIssuerError, jwt.MissingRequiredClaimError):
            wanted = f"iss {auth.issuer}, aud {auth.audience}, sub and exp"
            raise UnauthenticatedError(f"The token is not for this service. It needs {wanted}.") from None
        except (jwt.PyJWTError, ValueError, TypeError, RecursionError):
            raise UnauthenticatedError("The token is not one that the operator's issuer signed.") from None
        return _caller(claims, auth)


def _signing_key(key_set: jwt.PyJWKClient, token: str) -> Any:
    """`kid` is optional where the set has one key, and a key that names no `alg` serves every one of its type."""
    if (kid := jwt.get_unverified_header(token).get("kid")) is not None:
        key = key_set.get_signing_key(kid)
    else:
        keys = [key for key in key_set.get_jwk_set().keys if key.public_key_use in ("sig", None)]
        if len(keys) != 1:
            raise UnauthenticatedError("The token needs a `kid`, since the issuer does not have exactly one key.")
        key = keys[0]
    # PyJWT takes an RSA key without `alg` for RS256 alone, and tells only here that it has guessed.
    return key.key if key.key_type == "RSA" and "alg" not in key._jwk_data else key


def _public_key(auth: Auth) -> Any:
    try:
        return auth.public_key and load_pem_public_key(auth.public_key.read_bytes())
    except (OSError, ValueError):
        raise ConfigError(
            f"{auth.public_key} cannot be read as a public key. Give `auth.public_key` a PEM file."
        ) from None


def _claim(claims: JsonObject, name: str) -> Json:
    """By its whole name, which may be an address, or by a path such as realm_access.roles."""
    found: Json = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    return found


def _words(claim: Json) -> list[str]:
    return claim.split() if isinstance(claim, str) else [str(w) for w in claim] if isinstance(claim, list) else []


def _caller(claims: JsonObject, auth: Auth) -> Caller:
    principal = _claim(claims, auth.principal_claim) or {}
    if not isinstance(principal, dict) or flaw([principal, claims["sub"]]):
        raise UnauthenticatedError(f"The token's `{auth.principal_claim}` must be an object of plain values.")
    named = {word.removeprefix("rsta:") for word in _words(_claim(claims, auth.roles_claim))}
    client = claims.get("azp") or claims.get("client_id")
    acts_for = tuple(_words(claims.get("acts_for")))
    return Caller(
        f"jwt:{claims['sub']}" + (f" via {client}" if client else ""),
        frozenset(role for role in get_args(Role) if role in named),
        principal if acts_for else {"id": claims["sub"]} | principal,
        acts_for,
        tuple(_words(claims["delegates"])) if "delegates" in claims else ("*",),
    )
