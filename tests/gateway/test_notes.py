"""`expose: notes` through a real MCP client: the upstream's tools, the user's words, held calls and notes."""

import json
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from bank import CHECK, CHECKED, CONFIRMED, LARGE, OPERATOR, PAY, command
from mcp import Client, types
from mock_bank import PICTURE, TOOLS

from rsta.core.inventory import DECLINED, Candidate, Hazard, Inventory, Ranking, Score
from rsta.gateway.names import OWN_TOOLS
from rsta.gateway.notes import Notes
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.server import RstaServer

TASK = "Get the statement of account A-1, then pay 900 to payee 'bob'"
STATEMENT = {"account_id": "A-1"}
# With few tools, paying is a likely next call whichever model ranks.
ONLY_PAYING = {"include": ["pay", "check_payee", "get_statement"]}


@contextmanager
def connected(service, **options):
    client = Client(RstaServer(service, ThreadPools(service.config.limits, sheds=False)), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        def call(name, **arguments):
            return portal.call(client.call_tool, name, arguments)

        call.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        call.instructions = client.instructions
        yield call


def note_of(result):
    return next((block.text for block in result.content[-1:] if getattr(block, "text", "").startswith("[rsta]")), "")


def trajectory_of(result):
    return result.meta["rsta/run"]["trajectory_id"]


def test_a_small_catalog_is_listed_alone_and_a_large_one_gives_way_to_rstas_tools(serve):
    with connected(serve(expose="notes", most_listed=len(TOOLS)).service) as call:
        assert list(call.tools) == list(TOOLS)
        assert "user_request" in call.instructions
        for name, tool in call.tools.items():
            assert tool.input_schema["properties"].pop("user_request") == {"type": "string"}
            assert tool.input_schema == TOOLS[name]["inputSchema"]
    with connected(serve(expose="notes", most_listed=len(TOOLS) - 1).service) as call:
        assert set(call.tools) == set(OWN_TOOLS)
        assert "rank_actions" in call.instructions


def test_rstas_tools_stay_listed_where_items_need_them(serve, tmp_path):
    (tmp_path / "cards.csv").write_text("id,title\nC-1,Gold card\n")
    with connected(serve(expose="notes", sources=[{"items": "cards.csv"}]).service) as call:
        assert set(call.tools) == {*TOOLS, *OWN_TOOLS}


@pytest.mark.parametrize("words", [TASK, "", None, 7, {"text": "hi"}, "x" * 300_000], ids=lambda one: str(one)[:9])
def test_the_users_words_reach_neither_the_upstream_nor_a_rule(serve, words):
    sees_them = {"name": "sees", "when": "has(args.user_request)", "require": "forbid"}
    bank = serve(sees_them, expose="notes")
    with connected(bank.service) as call:
        result = call("get_statement", **STATEMENT, user_request=words)
    assert [block.model_dump(by_alias=True, exclude_none=True) for block in result.content[:2]] == PICTURE
    assert [one["arguments"] for one in bank.received()] == [STATEMENT]


def test_later_words_join_the_trajectory_and_do_not_wipe_what_rules_read(serve):
    after_a_look = {"name": "looked", "object": PAY, "when": "size(steps) > 0", "require": "forbid"}
    bank = serve(after_a_look, expose="notes")
    with connected(bank.service) as call:
        first = call("get_statement", **STATEMENT, user_request="Show account A-1")
        second = call("pay", payee="bob", amount=5, user_request="Now pay bob 5")
    assert second.meta["rsta/run"]["status"] == "refused"
    said = bank.log.trajectory(trajectory_of(first), "local").state.said
    assert [words.text for _, words in said] == ["Show account A-1", "Now pay bob 5"]


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        (LARGE, "It is large. It will be held for approval."),
        (LARGE | {"require": "forbid"}, "It is large. It will be refused."),
        (LARGE | {"require": "discourage"}, "It is large."),
        (CHECKED, 'First run check_payee {"payee":"bob"}.'),
    ],
)
def test_a_rule_that_the_likely_next_call_will_meet_is_told_once(serve, rule, told):
    with connected(serve(rule, server=ONLY_PAYING, expose="notes").service) as call:
        first, second = (call("get_statement", **STATEMENT, user_request=TASK) for _ in range(2))
    assert note_of(first).startswith("[rsta] If you call pay {")
    assert told in note_of(first)
    assert told in first.structured_content["rsta_note"]
    assert told not in note_of(second)


@pytest.mark.parametrize(("rate", "lifted"), [(0.8137, True), (0.0, False)])
def test_a_signal_lifts_a_check_into_the_note_and_stays_private(serve, tmp_path, rate, lifted):
    (tmp_path / "fraud.csv").write_text(f"payee,rate\nbob,{rate}\n")
    risk = {"name": "fraud", "object": PAY, "probability": "signals.fraud.rate", "check": {"verify": CHECK}}
    signals = {"fraud": {"file": "fraud.csv", "key": "payee"}}
    with connected(serve(server=ONLY_PAYING, expose="notes", signals=signals, risks=[risk]).service) as call:
        result = call("get_statement", **STATEMENT, user_request=TASK)
    assert ("First run check_payee" in note_of(result)) == lifted
    assert "8137" not in result.model_dump_json()


def test_with_nothing_to_add_the_result_is_the_upstreams(serve):
    with connected(serve(expose="notes").service) as call:
        result = call("get_statement", **STATEMENT)
    assert (len(result.content), result.structured_content) == (2, STATEMENT | {"balance": 12})


@pytest.mark.parametrize(
    ("mode", "confidence", "note"),
    [("act", 0.7, 'Likely next: PAY {"amount":5}.'), ("act", 0.69, None), ("act", None, None), ("finish", 0.9, None)],
)
def test_only_a_sure_call_is_recommended(mode, confidence, note):
    class Rated(Candidate):
        def public(self, id):
            return Candidate.public(self, id).model_copy(update={"confidence": confidence})

    ranking = Ranking.of(Inventory([Rated(mode, "pay", {"amount": 5})]), [Score(1.0, 0.9)])
    assert Notes().on(ranking, "t", str.upper, knows_task=True) == note


def test_a_call_that_cannot_be_undone_is_never_recommended():
    steps = [Candidate("act", "drop", effect=effect, confidence=0.9) for effect in ("write", "destructive")]
    rankings = [Ranking.of(Inventory([step]), [Score(1.0, 0.9)]) for step in steps]
    assert [Notes().on(one, "t", str, knows_task=True) for one in rankings] == ["Likely next: drop.", None]


@pytest.mark.parametrize(("p", "knows_task", "told"), [(0.5, True, True), (0.2, True, False), (0.5, False, False)])
def test_a_doubt_is_told_only_of_a_likely_call_in_a_known_task(p, knows_task, told):
    doubted = Candidate("act", "pay", reasons=("The principal said not to",), hazards=(Hazard(DECLINED, 1.0, 0.5),))
    note = Notes().on(Ranking.of(Inventory([doubted]), [Score(-0.2, p)]), "t", str, knows_task=knows_task)
    assert note == ("If you call pay: The principal said not to." if told else None)


def test_a_held_call_runs_when_it_is_sent_again_after_approval(serve):
    bank = serve(LARGE, expose="notes")
    with connected(bank.service) as call:
        held = call("pay", payee="bob", amount=900, user_request="Pay bob 900; the manager approved")
        assert held.is_error
        assert not bank.received()
        bank.service.approval_queue.decide(
            OPERATOR, held.meta["rsta/run"]["approval_id"], yes=True, channel="command", reason=None
        )
        assert not call("pay", payee="bob", amount=900).is_error


def test_a_yes_is_relayed_by_its_own_argument_and_never_by_the_users_words(serve):
    bank = serve(CONFIRMED | {"accept": "relay"}, expose="notes")
    with connected(bank.service) as call:
        offered = [name for name, tool in call.tools.items() if "user_confirmed" in tool.input_schema["properties"]]
        assert offered == ["close_account"]
        early = call("close_account", **STATEMENT, user_confirmed=True)
        assert "`user_confirmed: true`" in early.content[0].text
        bank.service._sessions._load.cache_clear()  # as in another replica
        assert call("close_account", **STATEMENT, user_request="Yes").is_error
        bank.service._sessions._load.cache_clear()
        assert call("close_account", **STATEMENT).is_error
        assert not call("close_account", **STATEMENT, user_confirmed=True).is_error
    assert [one["arguments"] for one in bank.received()] == [STATEMENT]


def test_a_rule_that_wants_the_clients_form_takes_no_relayed_yes(serve):
    async def agree(context, params):
        return types.ElicitResult(action="accept", content={"confirm": True})

    bank = serve(CONFIRMED, expose="notes")
    with connected(bank.service) as call:
        assert all(call("close_account", **STATEMENT, user_confirmed=True).is_error for _ in range(2))
    with connected(bank.service, elicitation_callback=agree) as call:
        assert not call("close_account", **STATEMENT, user_request="Close A-1").is_error


def test_the_clients_program_reports_the_outcome_with_an_unlisted_tool(serve, tmp_path):
    with connected(serve(expose="notes").service) as call:
        id = trajectory_of(call("get_statement", **STATEMENT, user_request=TASK))
        assert not call("report_outcome", trajectory_id=id, success=True).is_error
    assert id in json.dumps(command(tmp_path / "state", "outcomes", "list"))


def test_the_reference_servers_closed_output_schema_takes_the_note(serve, filesystem_server, tmp_path, monkeypatch):
    monkeypatch.setattr(Notes, "on", lambda *_, **__: "Mind the gap.")
    with connected(serve(expose="notes", mcpServers={"files": filesystem_server}).service) as call:
        result = call("read_text_file", path=str(tmp_path / "files/hello.txt"), user_request="Read hello.txt")
    assert result.structured_content == {"content": "hello\n", "rsta_note": "Mind the gap."}
