import json
import threading
from pathlib import Path

import pytest
from upstream_kit import call, child, eventually, known, names, trouble


@pytest.mark.parametrize(
    ("behaviour", "expected"),
    [
        ("paged", ["t0", "t1", "t2", "t3", "t4"]),
        ("circular", ["t0", "t1", "t2"]),
        ("long-names", ["x" * 69 + "a", "x" * 69 + "b"]),
        ("toolless", []),
    ],
)
def test_each_tool_is_listed_once_and_is_called_by_its_own_name(connect, behaviour, expected):
    sources = connect(shop=child(behaviour))
    assert (names(sources), trouble(sources)) == ([f"shop.{name}" for name in expected], None)
    assert [call(sources, name).structured["params"]["name"] for name in names(sources)] == expected


def test_endless_pages_are_an_error_rather_than_a_shortened_list(connect, monkeypatch):
    monkeypatch.setattr("rsta.sources.upstreams.session.MAX_PAGES", 20)
    assert "more than 20 pages" in trouble(connect(shop=child("endless")))


def test_malformed_tools_are_set_aside_and_the_rest_keep_the_prefix(connect):
    sources = connect(shop=child("malformed"))
    assert names(sources) == ["shop.first", "shop.wrapped"]
    assert [entry.name for entry in sources.current().catalog.set_aside] == ["shop.bad", "tool 3", "tool 4"]


def test_two_servers_with_the_same_tool_each_run_their_own(connect):
    sources = connect(**{"eu": child("legacy", "eu"), "eu.north": child("legacy", "north")})
    for server, argument in (("eu", "eu"), ("eu.north", "north")):
        assert call(sources, f"{server}.search", do="surroundings").structured["args"] == [argument]


def test_an_excluded_tool_is_neither_listed_nor_run(connect):
    sources = connect(all=child("paged"), some=child("paged", include=["t[0-2]"], exclude="*1"))
    assert [name for name in names(sources) if name.startswith("some")] == ["some.t0", "some.t2"]
    assert sources.runner("some.t1") is None
    excluded = known(sources, "all.t1")
    renamed = type(excluded)("some.t1", "", excluded.effect, excluded.definition)
    assert sources.runner("some.t0").run(renamed, {}, None).status == "unsent"


def test_exposed_tools_have_the_upstreams_own_definition_and_a_plain_list_has_none(connect):
    Path("tools.json").write_text(json.dumps([{"name": "plain"}]))
    sources = connect({"tools": "tools.json"}, a=child(expose="passthrough", include="search"), b=child(include="c*"))
    sources.wait()
    search, change = exposed = sources.exposed()
    assert (search.object, search.source, search.passthrough, change.passthrough) == ("a.search", "a", True, False)
    assert search.definition == {
        "name": "search",
        "title": "Search",
        "icons": [{"src": "data:,"}],
        "inputSchema": {"type": "object"},
        "outputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": True},
        "_meta": {"shop/tier": 1},
    }
    assert sources.exposed() is exposed
    assert (sources.can_run, sources.runner("plain"), sources.trouble_with("plain")) == (True, None, None)


def test_a_healthy_server_is_served_while_another_never_answers(connect, monkeypatch):
    monkeypatch.setattr("rsta.candidates.sources.PATIENCE_SECONDS", 3_600)
    monkeypatch.setattr("rsta.candidates.sources.STRAGGLER_SECONDS", 0.05)
    sources = connect(mute=child("silent", timeout="1h"), dead=child("exits"), shop=child())
    assert call(sources, "shop.search").status == "ran"
    assert list(sources.current().catalog.rows) == ["shop.search", "shop.change"]
    assert "mute is still being read, so it is left out for now." in sources.warnings()
    assert sources.trouble_with("mute.search").startswith("The server mute has not listed its tools yet.")


def test_an_announced_change_of_effect_is_heard_on_every_transport(connect, entry):
    sources = connect(shop=entry)
    assert known(sources, "shop.search").effect == "read"
    told = threading.Event()
    sources.subscribe(lambda: sources.exposed()[0].definition["annotations"]["readOnlyHint"] or told.set())
    call(sources, "shop.change", do="flip")
    assert told.wait(30)
    assert known(sources, "shop.search").effect == "destructive"


@pytest.mark.parametrize("family", ["legacy", "modern"])
def test_once_a_change_is_announced_the_old_read_is_neither_given_nor_run(connect, family):
    sources = connect(first=child(family), second=child(family))
    call(sources, "first.change", do="flip")
    assert known(sources, "first.search").effect == "destructive"
    stale = known(sources, "second.search")
    call(sources, "second.change", do="flip")
    assert sources.runner("second.search").run(stale, {}, None).status == "unsent"


def test_nothing_runs_while_the_list_cannot_be_renewed(connect, on_http):
    server = on_http()
    sources = connect(shop={"url": f"{server.url}/sse", "type": "sse"})
    call(sources, "shop.change", do="flip", fail=True)
    assert call(sources, "shop.search").status == "unsent"
    server.mock.lists_fail = False
    assert eventually(lambda: call(sources, "shop.search").status == "ran")
    assert known(sources, "shop.search").effect == "destructive"


def test_a_list_is_not_believed_past_its_ttl(connect):
    sources = connect(shop=child("modern-ttl"))
    call(sources, "shop.change", do="flip")
    threading.Event().wait(0.06)
    assert known(sources, "shop.search").effect == "destructive"


def test_a_server_that_announces_nothing_is_asked_now_and_then(connect, monkeypatch):
    monkeypatch.setattr("rsta.sources.upstreams.connection.POLL_SECONDS", 0.05)
    sources = connect(shop=child("unannounced"))
    call(sources, "shop.change", do="flip")
    assert eventually(lambda: known(sources, "shop.search").effect == "destructive")
