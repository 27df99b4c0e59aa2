"""Servers that start slowly, page oddly, or take several rounds; and a client that watches or gives up."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from upstream_kit import call, child, eventually, known, names, started, trouble

from rsta.core.replies import CallWatch
from rsta.sources.upstreams.readers import normal_uri


@pytest.mark.drill
def test_a_first_start_that_outlasts_the_default_timeout_is_not_interrupted(connect, monkeypatch):
    monkeypatch.setattr("rsta.config.servers.Server.timeout", property(lambda _: 0.2), raising=False)
    sources = connect(shop=child("slow") | {"timeout": None})
    assert "did not list its tools within 0.2 s" in trouble(sources)
    assert eventually(lambda: sources.tools[0].trouble is None)
    assert (len(started()), call(sources, "shop.search").status) == (1, "ran")


@pytest.mark.drill
def test_a_server_that_outlasts_a_set_timeout_gets_longer_each_time(connect):
    sources = connect(shop=child("slow", timeout=0.4))
    assert eventually(lambda: names(sources))


@pytest.mark.parametrize(("behaviour", "listed"), [("empty-cursor", ["first", "second"]), ("empty-end", ["first"])])
def test_an_empty_cursor_is_followed_and_may_turn_out_to_be_the_end(connect, behaviour, listed):
    assert names(connect(shop=child(behaviour))) == [f"shop.{name}" for name in listed]


def test_a_call_is_continued_with_the_state_that_the_server_returns(connect, entry):
    reply = call(connect(shop=entry), "shop.change", do="rounds", rounds=3)
    assert (reply.status, reply.structured["params"]["requestState"]) == ("ran", "...")


def test_a_write_whose_rounds_never_end_is_unknown(connect):
    assert (
        call(connect(shop=child("modern", call_timeout=0.3)), "shop.change", do="rounds", rounds=999).status
        == "unknown"
    )


def test_each_of_many_calls_hears_only_its_own_progress(connect, entry):
    sources = connect(shop=entry)
    tool, runner = known(sources, "shop.search"), sources.runner("shop.search")

    def heard(step):
        notices = []
        runner.run(tool, {"do": "progress", "step": step}, None, CallWatch(notices.append))
        return [notice["progress"] for notice in notices]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(heard, range(8))) == [[step] for step in range(8)]


def test_a_write_that_is_cancelled_before_it_leaves_is_unsent(connect):
    sources, watch = connect(shop=child()), CallWatch()
    watch.cancelled.set_result(None)
    tool = known(sources, "shop.change")
    assert sources.runner("shop.change").run(tool, {}, None, watch).status == "unsent"
    assert [one[0] for one in call(sources, "shop.search", do="seen").structured["seen"]].count("tools/call") == 1


@pytest.mark.parametrize("uri", ["FILE://LocalHost/srv//%70ublic", "file:/srv/public", "file:////srv%2fpublic"])
def test_the_spellings_of_one_file_have_one_normal_form(uri):
    assert normal_uri(uri) == "file:///srv/public"


@pytest.mark.parametrize("uri", ["file:///a/../b", "file:///a/%2e%2E/b", "file:///a%2f..%5cb", "file:///se\ncret"])
def test_an_address_that_servers_resolve_differently_is_refused(uri):
    with pytest.raises(ValueError, match="it h"):
        normal_uri(uri)
