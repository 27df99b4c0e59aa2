import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mock_upstream
import pytest

from rsta.candidates.tool_lists import read_tools
from rsta.config.servers import Server
from rsta.upstreams import listing
from rsta.upstreams.listing import UpstreamError, list_server

SECRET = "s3cr3t-value"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads the state of processes from /proc")


def settings(behaviour, *args, **more):
    arguments = ["-S", mock_upstream.__file__, behaviour, *args]
    return {"command": sys.executable, "args": arguments, "env": {"TOKEN": SECRET}, **more}


def listed(behaviour, *args, **more):
    return list_server("shop", Server(**settings(behaviour, *args, **more)), Path.cwd())


def names(behaviour):
    return [tool["name"] for tool in listed(behaviour)]


def eventually(condition):
    for _ in range(1_000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def running():
    def state(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        except OSError:
            return "X"

    return [pid for pid in json.loads(Path("pids.json").read_text()) if state(pid) not in "XZ"]


@pytest.mark.parametrize("behaviour", ["legacy", "modern", "fragile"])
def test_both_protocol_families_give_tools_in_wire_form_under_the_servers_name(behaviour):
    assert listed(behaviour) == [
        {"name": "shop.search", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    ]


def test_a_server_that_lists_one_tool_a_page_gives_them_all():
    assert names("paged") == ["shop.t0", "shop.t1", "shop.t2", "shop.t3", "shop.t4"]


def test_a_repeating_cursor_ends_the_list_without_repeating_a_tool():
    assert names("circular") == ["shop.t0", "shop.t1", "shop.t2"]


def test_endless_pages_are_an_error_rather_than_a_shortened_list(monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES", 20)
    with pytest.raises(UpstreamError, match="more than 20 pages"):
        listed("endless")


def test_malformed_tools_are_set_aside_and_the_rest_keep_the_prefix():
    tools, set_aside = read_tools(listed("malformed"))
    assert [tool.name for tool in tools] == ["shop.first", "shop.wrapped"]
    assert [entry.name for entry in set_aside] == ["shop.bad", "tool 3", "tool 4"]


def test_a_server_without_tools_lists_none():
    assert listed("toolless") == []


def test_a_disabled_server_is_not_started():
    assert listed("legacy", disabled=True) == []
    assert not Path("pids.json").exists()


def test_a_child_gets_its_folder_arguments_and_only_its_own_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("UNRELATED_TOKEN", "private")
    (tmp_path / "config" / "inner").mkdir(parents=True)
    (beside,) = list_server("shop", Server(**settings("surroundings", "a b", 8080)), tmp_path / "config")
    (inner,) = list_server("shop", Server(**settings("surroundings", cwd="inner")), tmp_path / "config")
    assert (beside["cwd"], inner["cwd"]) == (str(tmp_path / "config"), str(tmp_path / "config" / "inner"))
    assert beside["args"] == ["a b", "8080"]
    assert beside["env"]["TOKEN"] == SECRET
    assert "UNRELATED_TOKEN" not in beside["env"]


def test_a_childs_chatter_reaches_neither_stdout_nor_the_log(capfd, caplog):
    assert names("noisy") == ["shop.search"]
    assert tuple(capfd.readouterr()) == ("", "starting up\n")
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("behaviour", "more", "cause"),
    [
        ("exits", {}, "exited before it listed its tools"),
        ("exits-late", {}, "exited before it listed its tools"),
        ("silent", {"timeout": "300ms"}, "did not list its tools within 0.3 s"),
        ("failing", {}, "answered with the MCP error -32603"),
        ("not-a-list", {}, "gave an answer that is not MCP"),
        ("legacy", {"command": f"absent --token {SECRET}"}, "cannot be started: its command is not found"),
        ("legacy", {"cwd": "absent"}, "cannot be started: its working folder does not exist"),
    ],
)
def test_a_failure_names_the_server_and_the_cause_but_no_secret(behaviour, more, cause):
    with pytest.raises(UpstreamError) as caught:
        listed(behaviour, **more)
    assert str(caught.value).startswith(f"The server 'shop' {cause}")
    assert SECRET not in str(caught.value)
    assert caught.value.__context__ is None


def test_servers_can_be_listed_from_several_threads_at_once(tmp_path):
    def first_name(name):
        (tmp_path / name).mkdir()
        return list_server(name, Server(**settings("legacy")), tmp_path / name)[0]["name"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(first_name, "abc")) == ["a.search", "b.search", "c.search"]


@needs_proc
def test_a_servers_own_children_end_with_it():
    assert names("parent") == ["shop.search"]
    assert eventually(lambda: running() == [])


@needs_proc
def test_a_server_that_ignores_its_input_and_sigterm_is_killed(monkeypatch):
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.5)
    monkeypatch.setattr("mcp.client.stdio.FORCE_KILL_TIMEOUT", 0.1)
    with pytest.raises(UpstreamError, match="did not list its tools"):
        listed("stubborn", timeout=1)
    assert eventually(lambda: running() == [])


@needs_proc
def test_no_child_outlives_an_rsta_that_is_killed_while_it_lists():
    script = (
        "from pathlib import Path; from rsta.upstreams.listing import Server, list_server;"
        f"list_server('shop', Server(**{settings('stubborn', timeout=60)!r}), Path.cwd())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as rsta:
        try:
            assert eventually(Path("pids.json").exists)
            assert len(running()) == 2
        finally:
            rsta.kill()
    assert eventually(lambda: running() == [])
