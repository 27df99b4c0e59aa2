import json
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from mock_http_upstream import mcp_on_http
from upstream_kit import child

from rsta.config.loader import load_config
from rsta.wiring import _sources


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("rsta.sources.upstreams.connection.FIRST_PAUSE", 0.02)
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def connect(stack):
    """Gives the sources of a configuration: entries of `sources` by position, and servers by name."""

    def connect(*sources, **servers):
        Path("rsta.yaml").write_text(json.dumps({"sources": sources, "mcpServers": servers}))
        return stack.enter_context(closing(_sources(load_config(None), [])))

    return connect


@pytest.fixture
def on_http(stack):
    return lambda *arguments: stack.enter_context(mcp_on_http(*arguments))


@pytest.fixture(params=["stdio legacy", "stdio modern", "mcp legacy", "mcp modern", "sse legacy"])
def entry(request, on_http):
    """The mock server's entry, for each transport and protocol family."""
    transport, family = request.param.split()
    return child(family) if transport == "stdio" else {"url": f"{on_http(family).url}/{transport}", "timeout": 30}
