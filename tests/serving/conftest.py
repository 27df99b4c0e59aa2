"""Servers that the tests share, because each takes seconds to start. They keep one log between them."""

import os

import pytest
from harness import CONFIG, RSTA, Collector, HttpServer, PythonFrontend, mcp_frontend, mock_server, write_shop
from mcp import StdioServerParameters

import rsta

MCP_FRONTENDS = ["stdio_modern", pytest.param("stdio_legacy", marks=pytest.mark.drill), "http_modern", "http_legacy"]

_NO_PRECEDENTS = "learning: {precedents: false}\n"
"""The tests share a log, and one test's outcome would move the slates that another compares."""


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return write_shop(tmp_path_factory.mktemp("shop"), CONFIG + _NO_PRECEDENTS)


@pytest.fixture(scope="session")
def shared_state(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-state")


@pytest.fixture(scope="session")
def collector():
    receiver = Collector()
    with mock_server(receiver) as receiver.url:
        yield receiver


@pytest.fixture(scope="session")
def settings(shared_state, collector):
    return {
        "RSTA_DATA_DIR": str(shared_state),
        "RSTA_ENCODER": "off",
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }


@pytest.fixture(scope="session")
def http(shop, settings):
    with HttpServer("--config", shop, **settings) as server:
        yield server


@pytest.fixture(scope="session")
def stdio_command(shop, settings):
    arguments = [*RSTA[1:], "serve", "--config", str(shop)]
    return StdioServerParameters(command=RSTA[0], args=arguments, env=os.environ | settings)


@pytest.fixture(scope="session")
def python(shop, shared_state):
    with rsta.load(shop, data_dir=shared_state) as service:
        yield PythonFrontend(service)


@pytest.fixture(scope="session")
def rest(http):
    return http.rest


@pytest.fixture(scope="session")
def stdio_modern(stdio_command):
    with mcp_frontend(stdio_command, "modern") as frontend:
        yield frontend


@pytest.fixture(scope="session")
def stdio_legacy(stdio_command):
    with mcp_frontend(stdio_command, "legacy") as frontend:
        yield frontend


@pytest.fixture(scope="session")
def http_modern(http):
    with mcp_frontend(f"{http.url}/mcp", "modern") as frontend:
        yield frontend


@pytest.fixture(scope="session")
def http_legacy(http):
    with mcp_frontend(f"{http.url}/mcp", "legacy") as frontend:
        yield frontend


@pytest.fixture(params=["python", "rest", *MCP_FRONTENDS])
def frontend(request):
    """Each way into the service."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=MCP_FRONTENDS)
def mcp(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def state(tmp_path, monkeypatch):
    """A data folder of the test's own."""
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def service(shop, state):
    with rsta.load(shop) as service:
        yield service
