"""Which Host and Origin values are this service's own."""

import ipaddress
from urllib.parse import urlsplit

from rsta.config.gateway import Http

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _parts(address: str) -> tuple[str, str, int | None]:
    """Scheme, host and port. The host is empty if the address is malformed."""
    try:
        parts = urlsplit(address.lower())
        host = "" if "@" in parts.netloc else parts.hostname or ""
        return parts.scheme, host, parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return "", "", None


class Sites:
    """Tells this service's own Host and Origin values from those of other sites.

    A web page can reach this service through someone's browser, under its own Host or Origin.
    """

    def __init__(self, settings: Http, bound_to: str) -> None:
        self._exposed = not is_loopback(bound_to)
        own = [settings.url] if settings.url else []
        named = (host if "://" in host else f"//{host}" for host in settings.hosts or ())
        self.names = {bound_to.lower() if self._exposed else "", *(_parts(one)[1] for one in (*own, *named))} - {""}
        self._origins = {_parts(origin) for origin in (*own, *(settings.origins or ()))}

    def has_host(self, header: str) -> bool:
        host = "" if set(header) & set("/?#") else _parts(f"//{header}")[1]
        # Only a name can be rebound, so a bare address is safe.
        return is_loopback(host) or host in self.names or (self._exposed and _is_address(host))

    def has_origin(self, header: str) -> bool:
        scheme, host, _ = parts = _parts(header)
        return bool(host) and ((scheme in _DEFAULT_PORTS and is_loopback(host)) or parts in self._origins)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
