"""Edits of rsta.yaml while a service runs, and the check that comes before one."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from bank import LARGE, PAY, SERVER, open_bank, write_config
from harness import CONFIG, HttpServer, eventually, mock_server, write_shop
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from typer.testing import CliRunner

import rsta
from rsta.core.authority import Caller
from rsta.frontends.cli.main import app
from rsta.gateway.executor import CallOptions
from rsta.wiring import rebuild_pipeline

pytestmark = pytest.mark.drill

TIGHT = LARGE | {"when": "args.amount > 100"}
DAILY = {"paid": {"object": PAY, "sum": "args.amount", "within": "1d"}}
CAPPED = {"name": "capped", "object": PAY, "when": "totals.paid > 1000", "require": "forbid"}


@pytest.fixture
def serve(tmp_path):
    """Gives a bank that follows its file. Those in other folders share the log of the first."""
    url = f"sqlite:///{tmp_path}/log.sqlite"
    with ExitStack() as stack:
        yield lambda *rules, folder="first", **settings: stack.enter_context(
            open_bank(tmp_path / folder, *rules, url=url, rebuild=rebuild_pipeline, **settings)
        )


def notice(service):
    """The two looks that the service would take within a second."""
    service.config_watch.look()
    service.config_watch.look()


def edit(bank, *rules, **settings):
    write_config(bank.folder, *rules, **settings)
    notice(bank.service)


def warnings_of(bank):
    return [warning for warning in bank.service.rank_actions("Pay bob").warnings if "rsta.yaml" in warning]


def test_a_tightened_limit_holds_in_calls_slates_and_views_made_earlier(serve, caplog):
    bank = serve(LARGE)
    view = bank.service.for_caller(Caller("key:agent"))
    assert bank.pay(200, k=0).status == "ran"
    edit(bank, TIGHT)
    call = {"object": PAY, "parameters": {"payee": "eve", "amount": 200}}
    assert bank.service.rank_actions("Pay eve 200", proposed=[call]).interventions[0].mode == "escalate"
    assert [bank.pay(200, "eve").status, view.run_action(**call).status] == ["held", "held"]
    assert (bank.received("eve"), warnings_of(bank)) == ([], [])
    assert "is in force as edited: rules." in caplog.text


def test_requests_carry_on_but_an_approval_passes_no_new_forbid(serve):
    bank = serve(LARGE)
    to_bob, to_eve = bank.pay(900, k=0), bank.pay(900, "eve", k=0)
    edit(bank, TIGHT, {"name": "not-eve", "object": PAY, "when": "args.payee == 'eve'", "require": "forbid"})
    bank.decide(to_bob), bank.decide(to_eve)
    assert [bank.pay(900, payee, k=0).status for payee in ("bob", "eve")] == ["ran", "refused"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rules: [", "rsta.yaml"),
        ("rulez: []", "line 1: unknown key `rulez`"),
        ("rules:\n- {name: x, when: 'signals.no.rate > 1', require: forbid}", "line 2: there is no signal named"),
        ("signals: {s: {file: absent.csv, key: id}}", "rsta.yaml"),
        ("http: {grace: soon}", "is not a duration"),
        ("", "is empty"),
        (None, "rsta.yaml"),
    ],
)
def test_an_invalid_edit_leaves_the_rules_and_is_reported_until_it_is_mended(serve, caplog, text, cause):
    bank = serve(LARGE)
    file = bank.folder / "rsta.yaml"
    file.unlink() if text is None else file.write_text(text)
    notice(bank.service)
    assert [bank.pay(amount, k=0).status for amount in (900, 200)] == ["held", "ran"]
    (error,) = (record.getMessage() for record in caplog.records if record.levelno == logging.ERROR)
    assert "NOT in force" in error and cause in error
    assert warnings_of(bank) == [
        "An edit of rsta.yaml cannot be used, so the last good rules hold. The server's log has the cause."
    ]
    edit(bank, TIGHT)
    assert (bank.pay(200, k=0).status, warnings_of(bank)) == ("held", [])


def test_a_file_that_is_still_being_written_is_not_read(serve):
    bank = serve(LARGE)
    bank.service.config_watch.close()  # so that only the test looks
    write_config(bank.folder)
    bank.service.config_watch.look()
    write_config(bank.folder, TIGHT)
    bank.service.config_watch.look()
    assert [bank.pay(amount, k=0).status for amount in (900, 200)] == ["held", "ran"]


def test_a_key_that_takes_a_restart_is_named_and_the_rest_holds(serve, caplog):
    bank = serve(LARGE, server={"env": {"API_TOKEN": "old-token-12345"}})
    edit(bank, TIGHT, server={"env": {"API_TOKEN": "new-token-67890"}}, expose="notes")
    assert bank.pay(200, memo="old-token-12345 new-token-67890", k=0).status == "held"
    assert "token-" not in bank.requests()[0].parameters["memo"]
    assert bank.service.config.expose == "slate"
    assert warnings_of(bank) == ["rsta.yaml has changed in `mcpServers`, `expose`, which takes a restart."]
    assert "which takes a restart" in caplog.text
    edit(bank, TIGHT, server={"env": {"API_TOKEN": "old-token-12345"}})
    assert warnings_of(bank) == []


@pytest.mark.parametrize("rules", [[], [LARGE | {"object": "treasury.pay"}]])
def test_a_server_that_is_renamed_or_removed_keeps_its_rules_while_it_is_served(serve, caplog, rules):
    bank = serve(LARGE)
    edit(bank, *rules, mcpServers={"treasury": SERVER})
    assert (bank.pay(900, k=0).status, bank.service.config_watch.status) == ("held", "invalid")
    assert "need the rule 'large'" in caplog.text


def test_an_edit_does_not_wipe_the_steps_of_an_agent_that_names_no_trajectory(serve):
    tainted = {"name": "tainted", "object": PAY, "when": "size(steps) > 0", "require": "forbid"}
    bank = serve(tainted, expose="passthrough")

    def call(name, **parameters):
        return bank.service.run({"object": name, "parameters": parameters, "k": 0}, CallOptions(passed_through=True))

    assert call("get_statement", account_id="A").run.status == "ran"
    edit(bank, tainted, LARGE, expose="passthrough")
    assert call("pay", payee="bob", amount=1).run.status == "refused"


def test_a_new_total_counts_earlier_calls_and_those_of_a_replica_that_lagged(serve):
    first, second = serve(), serve(folder="second")
    assert first.pay(300, k=0).status == "ran"
    edit(first, CAPPED, totals=DAILY)
    assert [bank.pay(300, k=0).status for bank in (first, second)] == ["ran", "ran"]
    assert first.pay(50, k=0).status == "ran"
    first.skipped += 60
    assert [first.pay(amount, k=0).status for amount in (100, 50)] == ["refused", "ran"]


def test_signals_the_principal_effects_and_redaction_follow_too(serve):
    bank = serve(principal={"limit": 500})
    (bank.folder / "payees.csv").write_text("payee,blocked\nbob,false\neve,true\n")
    edit(
        bank,
        {"name": "blocked", "object": PAY, "when": "signals.payees.blocked", "require": "forbid"},
        LARGE | {"when": "args.amount > principal.limit"},
        signals={"payees": {"file": "payees.csv", "key": "payee"}},
        principal={"limit": 100},
        effects={"get_statement": "write"},
        redact={"fields": ["memo"], "key": "0123456789abcdef"},
    )
    assert [bank.pay(1, "eve", k=0).status, bank.pay(200, memo="rent", k=0).status] == ["refused", "held"]
    assert bank.requests()[0].parameters["memo"].startswith("redacted_")
    assert bank.service.run_read("bank.get_statement", {"account_id": "A"}, k=0).status == "refused"


def test_an_unchanged_signal_keeps_its_last_good_copy_through_an_edit(tmp_path):
    config = write_shop(tmp_path)
    with rsta.load(config) as service:
        (tmp_path / "returns.csv").unlink()
        config.write_text(CONFIG.replace("Only staff", "Only the owners"))
        notice(service)
        assert service.config.rules[0].say == "Only the owners delete accounts."
        assert service.pipeline.signals.report()[0]["rows"] == 2


def test_calls_during_edits_all_meet_a_whole_configuration(serve):
    bank = serve(LARGE)
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(bank.pay, 900, k=1) for _ in range(20)]
        for number in range(6):
            edit(bank, LARGE | {"when": f"args.amount > limit{number}"}, let={f"limit{number}": 100 + number})
    assert {(run.result().status, run.result().next is None) for run in runs} == {("held", False)}


def test_servers_notice_edits_by_themselves_and_report_them_in_probes_and_metrics(tmp_path):
    config, stale = write_config(tmp_path, LARGE), {}
    call = {"object": PAY, "parameters": {"payee": "bob", "amount": 200}, "k": 0}

    def collect(_, body):
        for batch in ExportMetricsServiceRequest.FromString(body).resource_metrics:
            for metric in (metric for scope in batch.scope_metrics for metric in scope.metrics):
                for point in metric.gauge.data_points if metric.name == "rsta.config.stale" else ():
                    stale[point.attributes[0].value.string_value] = point.as_int
        return 200

    def holds(server):
        return server.client.post("/v1/run/action", json=call).json()["status"] == "held"

    with mock_server(collect) as collector:
        exported = {"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": collector, "OTEL_METRIC_EXPORT_INTERVAL": 200}
        with HttpServer("--config", config, **exported) as first, HttpServer("--config", config) as second:
            assert not holds(first)
            write_config(tmp_path, TIGHT)
            eventually(lambda: holds(first) and holds(second))
            config.write_text("rules: 7")
            eventually(lambda: stale == {"invalid": 1, "needs restart": 0})
            assert first.client.get("/readyz").json() == {"status": "ready", "config": "invalid"}
            assert holds(first) and "`rules` must be a list" in first.stderr
            write_config(tmp_path, TIGHT, limits={"rate": 1_000})
            eventually(lambda: stale == {"invalid": 0, "needs restart": 1})
            assert first.client.get("/readyz").json() == {"status": "ready", "config": "needs restart"}


@pytest.mark.parametrize(
    ("added", "finding"),
    [
        ("", None),
        ("  - {name: typo, object: cancel_ordre, require: forbid}", "typo: no tool or item matches cancel_ordre"),
        ("shadow: true", "`shadow` is on"),
        ("mcpServers: {gone: {command: ./absent}}", "gone"),
    ],
)
def test_a_strict_doctor_fails_on_a_finding(tmp_path, added, finding):
    write_shop(tmp_path, CONFIG + added)
    strict, lenient = (CliRunner().invoke(app, ["doctor", *flags]) for flags in (["--strict", "--json"], []))
    findings = json.loads(strict.stdout)["findings"]
    assert (strict.exit_code, lenient.exit_code) == (1 if finding else 0, 0)
    assert [finding in one for one in findings] == ([True] if finding else [])
