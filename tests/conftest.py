"""Keeps every test away from the user's state, settings, collector and model hub."""

import gc
import logging
import os
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import alembic.command
import pytest
import typer.testing

_SETTINGS = ("RSTA_", "OTEL_")
# Tests run side by side, and these libraries' idle threads would spin.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
gc.set_threshold(50_000, 20, 100)
# A shell's background job ignores SIGINT, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The tests start many processes, each of which would otherwise compile every import again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs PostgreSQL, Chromium or the agent frameworks is a drill."""
    for item in items:
        if {"postgres", "browser", "outside"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.drill)


def pytest_collection_finish():
    gc.freeze()


def _give_up(reason):
    (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Fixtures that several tests share are built before any one test's own, so they need this too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
            patch.delenv(name)
        patch.setenv("RSTA_DATA_DIR", str(tmp_path_factory.mktemp("state")))
        patch.setenv("RSTA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("RSTA_ENCODER", "off")
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _built_once():
    """Hundreds of tests would each build the command line, and take an empty SQLite file through every migration."""
    upgrade, statements = alembic.command.upgrade, []

    def upgrade_or_copy(config, revision):
        connection = config.attributes["connection"]
        if connection.dialect.name != "sqlite" or connection.exec_driver_sql("SELECT 1 FROM sqlite_master").first():
            upgrade(config, revision)
        elif statements:
            for statement in statements:
                connection.exec_driver_sql(statement)
        else:
            upgrade(config, revision)
            _begin, *dumped, _commit = connection.connection.driver_connection.iterdump()
            statements.extend(dumped)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alembic.command, "upgrade", upgrade_or_copy)
        patch.setattr(typer.testing, "_get_command", cache(typer.main.get_command))
        yield


@pytest.fixture(autouse=True)
def _isolated_test(_isolated_session, monkeypatch, tmp_path, tmp_path_factory):
    """The working directory is `tmp_path`, which starts empty: state is kept beside it."""
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path)
    logging.getLogger("rsta").setLevel(logging.NOTSET)  # `rsta doctor` raises it for the rest of its process


@pytest.fixture(scope="session")
def _downloaded_encoder():
    from rsta.core.text.encoder import DEFAULT_ENCODER, find_encoder

    try:
        find_encoder(DEFAULT_ENCODER)
    except Exception as error:  # the hub client's errors share no base class
        _give_up(f"The encoder {DEFAULT_ENCODER} cannot be downloaded: {error}")
    return DEFAULT_ENCODER


@pytest.fixture
def with_encoder(_isolated_test, _downloaded_encoder, monkeypatch):
    """Turns the real encoder on, and gives its name. Without a model hub the test is skipped; in CI it fails."""
    monkeypatch.setenv("RSTA_ENCODER", _downloaded_encoder)
    return _downloaded_encoder


@pytest.fixture(scope="session")
def postgres():
    from benchmarks.operations.postgres import PostgresServer, programs

    if programs() is None:
        _give_up("PostgreSQL is not installed. Run: bash .ci/programs.sh")
    with PostgresServer(durable=False) as server:
        yield server


@pytest.fixture
def pooled_url(postgres, _isolated_test, monkeypatch):
    """An empty database behind PgBouncer in transaction mode, which RSTA_DATABASE_URL names."""
    from benchmarks.operations.postgres import pooler_program

    if pooler_program() is None:
        _give_up("PgBouncer is not installed. Run: bash .ci/programs.sh")
    with postgres.pooled(postgres.new_database(), connections=4) as url:
        monkeypatch.setenv("RSTA_DATABASE_URL", url)
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.drill)])
def url(request, _isolated_test, monkeypatch):
    """An empty database of each kind, which RSTA_DATABASE_URL names."""
    in_a_file = f"sqlite:///{os.environ['RSTA_DATA_DIR']}/rsta.sqlite"
    url = in_a_file if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("RSTA_DATABASE_URL", url)
    return url


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        _give_up("Chromium is not installed. Run: bash .ci/programs.sh")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def git_server(tmp_path):
    """The `mcpServers` entry of the reference git server. Its repository `tmp_path / "repo"` has one commit."""
    repo = tmp_path / "repo"
    repo.mkdir()
    (repo / "notes.txt").write_text("first\n")
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = [["config", "user.name", "Test"], ["config", "user.email", "test@example.com"]]
    for command in (["init", "-b", "main"], *identity, ["add", "."], ["commit", "-m", "Start the notes"]):
        subprocess.run(
            ["git", *command], cwd=repo, env=env | {"PATH": os.environ["PATH"]}, check=True, capture_output=True
        )
    arguments = ["-m", "mcp_server_git", "--repository", str(repo)]
    return {"command": sys.executable, "args": arguments, "env": env, "timeout": 60}


@pytest.fixture
def filesystem_server(tmp_path):
    """The entry of the reference filesystem server, which may use `tmp_path / "files"`. That holds `hello.txt`."""
    script = Path(sys.prefix, "servers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
    if not (script.is_file() and shutil.which("node")):
        _give_up("The reference filesystem server is not installed. Run: bash .ci/servers.sh")
    files = tmp_path / "files"
    files.mkdir()
    (files / "hello.txt").write_text("hello\n")
    return {"command": "node", "args": [str(script), str(files)], "timeout": 60}


@pytest.fixture
def reference_servers(git_server, filesystem_server):
    """Both, as the value of `mcpServers`."""
    return {"git": git_server, "files": filesystem_server}
