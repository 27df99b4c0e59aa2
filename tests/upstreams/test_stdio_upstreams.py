import json
import subprocess
import sys
from pathlib import Path

import pytest
from upstream_kit import SECRET, call, child, eventually, known, names, running, started, trouble

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads the state of processes from /proc")


@pytest.mark.parametrize("behaviour", ["fragile", "deaf", "text-ids", "chatty"])
def test_a_server_that_strays_in_its_greeting_or_ids_is_served(connect, behaviour):
    assert call(connect(shop=child(behaviour)), "shop.search").status == "ran"


@pytest.mark.drill
def test_a_server_that_hangs_on_the_modern_probe_is_greeted_the_old_way_next(connect):
    sources = connect(shop=child("choking", timeout=0.5))
    assert eventually(lambda: known(sources, "shop.search"))


def test_a_stated_protocol_is_the_only_one_spoken(connect):
    seen = call(connect(shop=child(protocol="legacy")), "shop.search", do="seen").structured["seen"]
    assert [method for method, *_ in seen] == ["initialize", "notifications/initialized", "tools/list", "tools/call"]


def test_a_disabled_server_is_not_started(connect):
    sources = connect(shop=child(disabled=True))
    assert (names(sources), sources.can_run, started()) == ([], False, [])


def test_a_child_gets_its_folder_arguments_and_only_its_own_variables(connect, tmp_path, monkeypatch):
    monkeypatch.setenv("UNRELATED_TOKEN", "private")
    Path("inner").mkdir()
    sources = connect(beside=child("legacy", "a b", 8080), inner=child(cwd="inner"))
    beside, inner = (call(sources, f"{name}.search", do="surroundings").structured for name in ("beside", "inner"))
    assert (beside["cwd"], inner["cwd"]) == (str(tmp_path), str(tmp_path / "inner"))
    assert beside["args"] == ["a b", "8080"]
    assert beside["env"]["TOKEN"] == SECRET
    assert "UNRELATED_TOKEN" not in beside["env"]


def test_a_childs_chatter_reaches_neither_stdout_nor_the_log(connect, capfd, caplog):
    assert call(connect(shop=child("noisy", protocol="legacy")), "shop.search").status == "ran"
    assert tuple(capfd.readouterr()) == ("", "starting up\n")
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("behaviour", "more", "cause"),
    [
        ("exits", {}, "exited. See what it wrote to stderr"),
        ("exits-late", {}, "exited. See what it wrote to stderr"),
        ("silent", {"timeout": "300ms"}, "did not list its tools within 0.3 s"),
        ("failing", {}, "answered with the MCP error -32603"),
        ("not-a-list", {}, "gave an answer that is not MCP"),
        ("legacy", {"command": f"absent --token {SECRET}"}, "cannot be started: its command is not found"),
        ("legacy", {"cwd": "absent"}, "cannot be started: its working folder does not exist"),
    ],
)
def test_a_failure_names_the_server_and_the_cause_but_no_secret(connect, caplog, behaviour, more, cause):
    sources = connect(shop=child(behaviour, **more))
    assert trouble(sources).startswith(f"The server 'shop' {cause}")
    assert "shop is down" in sources.trouble_with("shop.search")
    assert SECRET not in trouble(sources) + sources.trouble_with("shop.search") + caplog.text


@pytest.mark.parametrize(("tool", "status"), [("shop.search", "failed"), ("shop.change", "unknown")])
def test_a_server_that_dies_in_mid_call_keeps_its_tools_listed_and_is_started_again(connect, tool, status):
    sources = connect(shop=child(call_timeout="1h"))
    first = call(sources, "shop.search").structured["pid"]
    Path("hold-legacy").touch()
    assert call(sources, tool, do="exit").status == status
    meanwhile = call(sources, "shop.change")
    assert (meanwhile.status, meanwhile.problem) == ("unsent", "shop is down: it exited. The call was not run.")
    assert sources.warnings() == ["shop cannot be read, so its last good copy is in use."]
    Path("hold-legacy").unlink()
    assert eventually(lambda: sources.trouble_with(tool) is None)
    after = call(sources, "shop.search", do="seen").structured
    assert after["pid"] != first
    assert [method for method, *_ in after["seen"]].count("tools/call") == 1


@needs_proc
def test_the_number_of_children_stays_flat_through_crashes_and_is_zero_after_closing(connect):
    sources = connect(shop=child())
    for _ in range(3):
        call(sources, "shop.change", do="exit")
        assert eventually(lambda: call(sources, "shop.search").status == "ran")
        assert len(running()) == 1
    sources.close()
    assert (len(started()), running()) == (4, [])
    assert call(sources, "shop.change").status == "unsent"


@needs_proc
@pytest.mark.parametrize("behaviour", ["parent", "stubborn"])
def test_a_servers_own_children_end_with_it_even_if_it_ignores_its_input_and_sigterm(connect, behaviour):
    sources = connect(shop=child(behaviour))
    assert eventually(lambda: len(running()) == 2)
    sources.close()
    assert eventually(lambda: running() == [])


@needs_proc
def test_closing_while_a_stubborn_server_is_being_stopped_leaves_no_child(connect):
    sources = connect(shop=child("stubborn", timeout=0.3))
    assert eventually(started) and trouble(sources)
    sources.close()
    assert eventually(lambda: running() == [])


@pytest.mark.drill
@needs_proc
def test_no_child_outlives_an_rsta_that_is_killed():
    script = (
        "import json, pathlib, sys; from rsta.sources.upstreams.connection import Connection, Server;"
        "Connection('shop', Server(**json.loads(sys.argv[1])), pathlib.Path(), dict).start(); input()"
    )
    command = [sys.executable, "-c", script, json.dumps(child("stubborn"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as rsta:
        try:
            assert eventually(lambda: len(running()) == 2)
        finally:
            rsta.kill()
    assert eventually(lambda: running() == [])
