import json
import shutil
import sys
from pathlib import Path

import anyio
import pytest
from made_tools import SHOP, filler, objects, service, tool
from mcp import Client
from typer.testing import CliRunner

from rsta.core.errors import ConfigError
from rsta.frontends.cli.main import app
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.server import RstaServer

SERVER = """
from mcp.server import MCPServer

server = MCPServer("notes")

@server.tool()
def search(query: str) -> str:
    "Search the notes."

server.run()
"""


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_changed_tool_file_is_served_and_a_broken_one_leaves_the_old():
    with service(SHOP) as served:
        Path("tools.json").write_text(json.dumps([tool("water_plants")]))
        assert objects(served.rank_actions("water the plants")) == ["water_plants"]
        Path("tools.json").write_text('[{"name": "secret')
        slate = served.rank_actions("water the plants")
    assert objects(slate) == ["water_plants"]
    assert "tools.json cannot be read, so its last good copy is in use." in slate.warnings


@pytest.mark.drill
def test_servers_tools_are_named_after_them_and_a_dead_one_is_reported():
    Path("notes.py").write_text(SERVER)
    working = {"command": sys.executable, "args": ["notes.py"], "timeout": 60}
    servers = {"home": working, "work": working, "dead": {"command": sys.executable, "args": ["-c", "pass"]}}
    with service([], f"mcpServers: {json.dumps(servers)}") as served:
        served.pipeline.sources.wait()
        slate = served.rank_actions("search my notes for tax")
    assert sorted(objects(slate)) == ["home.search", "work.search"]
    assert "dead cannot be read, so it is left out." in slate.warnings


def test_doctor_reports_counts_collisions_set_aside_tools_guesses_and_idle_rules():
    Path("a.json").write_text(json.dumps([*SHOP, tool("typo", a={"type": "strng"})]))
    Path("b.json").write_text(json.dumps([tool("get_order", "Another.") | {"annotations": {"readOnlyHint": True}}]))
    Path("items.csv").write_text("id,title\n1,Desk\n1,Chair\n")
    Path("rsta.yaml").write_text(
        "sources: [{tools: a.json}, {tools: b.json}, {tools: b.json, prefix: eu}, {items: items.csv}]\n"
        "rules:\n"
        "  - {name: idle, object: refund_ordr, require: forbid}\n"
        "  - {name: blind, object: refund_order, when: args.amont > 5, require: approval}\n"
        "  - {name: fine, object: '1', require: confirm}\n"
    )
    report = json.loads(run("doctor", "--json"))
    assert (report["tools"], report["items"]) == (len(SHOP) + 1, 1)
    assert [entry["name"] for entry in report["collisions"]] == ["get_order", "line 3"]
    assert [entry["name"] for entry in report["set_aside"]] == ["typo"]
    assert (
        report["guessed_effects"]["delete_customer"] == "destructive"
        and "eu.get_order" not in report["guessed_effects"]
    )
    idle = {entry["name"]: entry["reason"].rsplit(" ", 1)[-1] for entry in report["unmatched_rules"]}
    assert idle == {"idle": "'refund_order'?", "blind": "'amount'?"}
    assert all(word in run("doctor") for word in ("Collisions (2)", "strng", "refund_ordr", "prefix"))


def test_a_redacted_field_that_is_nearly_an_argument_is_doubted(caplog):
    service(SHOP, "redact: {fields: [custmer_id, orderId, order_ids, iban], key: sixteen-or-more-letters}").close()
    assert [entry["name"] for entry in json.loads(run("doctor", "--json"))["unmatched_rules"]] == ["custmer_id"]
    assert "custmer_id: no tool has this argument, and 'customer_id' is not redacted" in caplog.text


def test_doctor_names_a_delegate_whose_key_is_missing_or_revoked():
    def cautions():
        return " ".join(json.loads(run("doctor", "--json"))["cautions"])

    service(SHOP, "delegates: {clerk: {skills: '*', caller: 'key:clerk'}}").close()
    run("keys", "create", "clerks")
    assert cautions() == "Delegate clerk answers as key:clerk, but no such key is active. Did you mean 'key:clerks'?"
    run("keys", "create", "clerk")
    assert not cautions()
    run("keys", "revoke", "clerk")
    assert "no such key is active" in cautions()


def test_inventory_is_the_same_each_time_and_names_what_is_ruled_out():
    service(SHOP, "rules: [{name: keep, object: delete_*, require: forbid, say: Customers are kept.}]").close()
    shown = run("inventory", "delete customer C-12", "--json")
    assert shown == run("inventory", "delete customer C-12", "--json")
    found = json.loads(shown)
    assert [(entry["object"], entry["reason"]) for entry in found["ruled_out"]] == [
        ("delete_customer", "Customers are kept.")
    ]
    assert {entry["object"] for entry in found["inventory"]} == {None, *(definition["name"] for definition in SHOP)}
    assert "delete_customer(customer_id=C-12)" in run("inventory", "delete customer C-12")


def test_index_encodes_each_text_once(with_encoder, monkeypatch, tmp_path):
    from rsta.core.text.encoder import Encoder

    encoded, encode = [], Encoder.encode_once
    monkeypatch.setattr(Encoder, "encode_once", lambda self, text: encoded.append(text) or encode(self, text))
    monkeypatch.setenv("RSTA_CACHE_DIR", str(tmp_path / "cache"))
    for tools in (SHOP, [*SHOP, tool("water_plants", "Water them.")]):
        encoded.clear()
        Path("tools.json").write_text(json.dumps(tools))
        counts = json.loads(run("index", "--tools", "tools.json", "--json"))
    assert counts == {"tools": len(SHOP) + 1, "items": 0, "set_aside": 0, "warnings": []}
    assert sorted(filter(None, encoded)) == ["water plants", "water plants: Water them."]


def test_a_source_names_exactly_one_kind():
    with pytest.raises(ConfigError, match=r"line 2.*exactly one of"):
        service(SHOP, "    items: products.csv")


def test_an_encoder_can_be_a_folder_and_a_wrong_one_leaves_words(with_encoder, monkeypatch):
    from rsta.core.text.encoder import find_encoder

    monkeypatch.delenv("RSTA_ENCODER")
    Path("own").mkdir()
    with service(SHOP, "encoder: own") as served:
        assert served.rank_actions("refund").warnings == [
            "Ranked by words alone: the text encoder could not be loaded."
        ]
    for file in find_encoder(with_encoder):
        shutil.copy(file, "own")
    with service(SHOP, "encoder: own") as served:
        assert served.rank_actions("refund").warnings == []


def test_a_multilingual_encoder_needs_no_shared_word(with_encoder, monkeypatch):
    # The default encoder stands in for the far larger one, and a synonym for another language.
    def confidence(task, object):
        with service(SHOP) as served:
            steps = served.rank_actions(task, k=50).interventions
        return sum(step.confidence for step in steps if step.object == object)

    monolingual = confidence("reimburse me", "refund_order")
    monkeypatch.setattr("rsta.core.text.encoder._ONE_LANGUAGE_VOCABULARY", 0)
    assert confidence("reimburse me", "refund_order") > monolingual
    assert confidence("compose a sonnet", None) > 2 * confidence("reimburse me", None)


@pytest.mark.parametrize(
    ("tools", "named"),
    [
        (SHOP, ["refund_order"]),
        ([t | {"name": f"plant.{t['name']}"} for t in filler(100)], ["100 tools from plant", "kiln"]),
    ],
)
def test_an_agent_that_reads_only_the_tool_list_learns_what_is_behind_it(tools, named):
    async def listed(server):
        async with Client(server) as client:
            return client.instructions, (await client.list_tools()).tools[0].description

    with service(tools) as served:
        texts = anyio.run(listed, RstaServer(served, ThreadPools(served.config.limits, sheds=False)))
    assert all(words in text for words in named for text in texts)
