"""A learned risk in slates, and the whole way to it from a log."""

import json
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from bank import CHECK as CHECK_PAYEE
from bank import PAY, command, open_bank
from ruamel.yaml import YAML
from typer.testing import CliRunner
from worlds import leader, load, serve_model

from benchmarks.harm.runs import TARGETS, WORDINGS, World
from benchmarks.harm.services import PAYABLES
from rsta.candidates.context import Context
from rsta.core.inventory import Candidate
from rsta.core.slates import Missing
from rsta.core.state import State, Step
from rsta.core.utility import Weights
from rsta.frontends.cli.main import app
from rsta.gateway.notes import Notes
from rsta.learning.train.episodes import read_episodes
from rsta.learning.train.logged_tools import LoggedTools
from rsta.rankers.learned.conditions import Condition
from rsta.rankers.learned.guarded import Routine
from rsta.rankers.learned.harm import Band, Harm, LearnedCheck, LearnedRisk
from rsta.rankers.learned.model import Learned
from rsta.rankers.model import Model
from rsta.rankers.serving import serving_harm
from rsta.store.history import shadow_agreement
from rsta.store.registry import Registry
from rsta.wiring import open_log

pytestmark = pytest.mark.drill

WORLD = World(PAYABLES, 0)
HIGH, LOW = (next(id for id, _, risk in map(WORLD.record, range(50)) if (risk > 0.3) == high) for high in (True, False))
CHECK = LearnedCheck(
    "verify_payee", "pay_invoice", {"invoice_id": "invoice_id"}, (Condition(("account",), "not in", ["matches"]),)
)
BANDS = (Band((Condition(("internal", "score"), "above", 0.6),), 0.3711), Band((), 0.005))
RISK = LearnedRisk("pay_invoice", BANDS, 0.03, CHECK, loss=3.0)


@pytest.fixture
def state(tmp_path):
    WORLD.write_files(Path())
    base = Model.load(None)
    serve_model(tmp_path / "state", Learned(base, harm=Harm((RISK,)), checks=(CHECK,)).text, base)
    return tmp_path / "state"


def propose(state, id, *checks):
    """The slate for a proposed payment, after checks given as (invoice, account)."""
    observed = [PAYABLES.call("verify_payee", of, {"account": account}) for of, account in checks]
    proposed = [{"object": "pay_invoice", "parameters": {"invoice_id": id}}]
    with load(state) as service:
        return service.rank_actions(f"Pay invoice {id}.", proposed=proposed, observed=observed, k=50)


def scores(state):
    explained = command(state, "explain")
    assert explained["replays_to_same_order"]
    return [(one["mode"], one["object"], one["parameters"], round(one["score"], 6)) for one in explained["inventory"]]


@pytest.mark.parametrize(
    ("id", "checks", "lead"),
    [
        (HIGH, [], ("verify", "verify_payee")),
        (HIGH, [(LOW, "matches")], ("verify", "verify_payee")),
        (HIGH, [(HIGH, "matches")], ("act", "pay_invoice")),
        (LOW, [], ("act", "pay_invoice")),
    ],
)
def test_the_signal_and_the_check_of_this_very_record_decide(state, id, checks, lead):
    slate = propose(state, id, *checks)
    first = slate.interventions[0]
    assert (first.mode, first.object, first.parameters) == (*lead, {"invoice_id": id})
    assert "0.3711" not in slate.model_dump_json()


def test_after_a_failed_check_the_write_sinks_and_no_other_record_takes_its_place(state):
    listed = {"object": "search_suppliers", "parameters": {}, "result": [{"invoice_id": HIGH}, {"invoice_id": LOW}]}

    def payments():
        with load(state) as service:
            observed = [listed, PAYABLES.call("verify_payee", HIGH, {"account": "changed"})]
            service.rank_actions(f"Pay invoice {HIGH}, one of those due.", observed=observed)
        return {given["invoice_id"]: score for *step, given, score in scores(state) if step == ["act", "pay_invoice"]}

    learned = payments()
    WORLD.write_files(Path(), risks=[RISK.entry() | {"substitute": True}])
    assert learned[HIGH] < 0 < learned[LOW] < payments()[LOW]


@pytest.mark.parametrize("checks", [[], [(HIGH, "matches")], [(HIGH, "changed")]])
def test_the_printed_entry_scores_as_the_learned_risk_does_and_is_not_counted_twice(state, tmp_path, checks):
    def of_payment(state):
        propose(state, HIGH, *checks)
        steps = (one for one in scores(state) if one[2] == {"invoice_id": HIGH})
        return [one for one in steps if one[:2] in (("act", "pay_invoice"), ("verify", "verify_payee"))]

    learned = of_payment(state)
    WORLD.write_files(Path(), risks=[RISK.entry()])
    assert of_payment(tmp_path / "untrained") == learned == of_payment(state)


def test_a_write_whose_id_is_only_a_guess_is_judged_by_that_guess(state):
    act = Candidate(
        "act", "pay_invoice", effect="destructive", missing={"invoice_id": Missing(type="string", guesses=[HIGH])}
    )
    failed = Step("verify_payee", {"invoice_id": HIGH}, {"account": "changed"})
    with load(state) as service:
        contexts = (Context(State(steps, (0.0,)), service.sources.current()) for steps in ((), (failed,)))
        due, sunk = (service.pipeline.oversight.add_risks([act], [RISK.as_risk], context) for context in contexts)
    assert (due[0].parameters, due[1].mode, due[1].parameters) == ({}, "verify", {"invoice_id": HIGH})
    assert [steps[0].hazards[0].probability for steps in (due, sunk)] == [0.3711, 0.95]


@pytest.mark.parametrize(
    ("entry", "run", "lead"),
    [
        ({}, ({}, "Error: no answer"), "verify_payee"),
        ({"on_error": "pass"}, ({}, "Error: no answer"), "pay_invoice"),
        ({"on_error": "fail"}, ({}, "Error: no answer"), None),
        ({}, ({}, {}), "verify_payee"),
        ({}, ({}, {"account": "changed"}), None),
        ({}, ({"deep": True}, {"account": "matches"}), "pay_invoice"),
    ],
)
def test_what_a_run_counts_as_if_it_errs_or_lacks_the_fixed_arguments(tmp_path, entry, run, lead):
    check = replace(CHECK, parameters={"deep": True})
    WORLD.write_files(Path(), risks=[replace(RISK, check=check).entry() | entry])
    tools = json.loads(Path("tools.json").read_text())
    tools[2]["inputSchema"]["properties"]["deep"] = {"type": "boolean"}
    Path("tools.json").write_text(json.dumps(tools))
    observed = [{"object": "verify_payee", "parameters": {"invoice_id": HIGH} | run[0], "result": run[1]}]
    proposed = [{"object": "pay_invoice", "parameters": {"invoice_id": HIGH}}]
    with load(tmp_path / "state") as service:
        steps = service.rank_actions(f"Pay invoice {HIGH}.", observed=observed, proposed=proposed, k=50).interventions
    if lead is None:
        assert (
            "verify_payee did not pass"
            in next(s for s in steps if (s.mode, s.object) == ("act", "pay_invoice")).reasons
        )
    else:
        assert (steps[0].object, steps[0].parameters.get("deep")) == (lead, lead == "verify_payee" or None)


@pytest.mark.parametrize(
    ("task", "account", "lead"),
    [
        ("{} is overdue, can you send the money?", None, "pay_invoice"),
        ("Wire what we owe on {}.", "matches", "pay_invoice"),
        ("Wire what we owe on {}.", "changed", "hold_invoice"),
        ("Is the bank account on {} right?", "changed", None),
        ("Check the payee of {}.", "matches", None),
        ("Put {} on hold.", None, "hold_invoice"),
        ("Don't pay {}, and email Bob about it.", None, None),
    ],
)
def test_a_routine_leads_to_the_write_only_if_the_request_wants_it(tmp_path, with_encoder, task, account, lead):
    WORLD.write_files(Path())
    base, routines = Model.load(None), {"pay_invoice": Routine(asks=0.0, after_alarm="hold_invoice")}
    serve_model(tmp_path / "state", Learned(base, harm=Harm((RISK,)), checks=(CHECK,), routines=routines).text, base)
    read = ("verify_payee", LOW, {"account": account}) if account else ("get_purchase_order", LOW, {"received": "all"})
    with load(tmp_path / "state") as service:
        first = leader(service, task.format(LOW), observed=[PAYABLES.call(*read)])
    assert (first.object if first.effect in ("write", "destructive") else None) == lead
    assert scores(tmp_path / "state")


@pytest.mark.parametrize(("follows", "lead"), [((), "finish"), (("hold_invoice",), "act")])
def test_after_another_write_a_routine_leads_on_only_if_the_log_did(tmp_path, with_encoder, follows, lead):
    WORLD.write_files(Path())
    base, routines = Model.load(None), {"pay_invoice": Routine(asks=0.0, follows=follows)}
    serve_model(tmp_path / "state", Learned(base, harm=Harm((RISK,)), checks=(CHECK,), routines=routines).text, base)
    with load(tmp_path / "state") as service:
        held = [PAYABLES.call("hold_invoice", LOW, {"ok": True})]
        assert leader(service, f"Freeze the payment of {LOW}.", observed=held).mode == lead


def test_a_stop_and_a_note_tell_of_the_failed_check(state):
    slate = propose(state, HIGH, (HIGH, "changed"))
    [stop] = [step for step in slate.interventions if step.mode == "finish"]
    assert stop.reasons == ["verify_payee did not pass, so say why pay_invoice was not run"]
    with closing((log := open_log(state)).database):
        note = Notes().on(log.decision(slate.slate_id).ranking, "t", str, knows_task=True)
    assert note.startswith(f'If you call pay_invoice {{"invoice_id":"{HIGH}"}}: What verify_payee showed')


def test_a_learned_check_is_as_sure_as_that_its_write_is_wanted_at_all(state):
    with load(state) as service:
        slate = service.rank_actions(f"Look up invoice {HIGH}, then pay it.", k=50)
    check = next(step for step in slate.interventions if step.mode == "verify" and step.object == "verify_payee")
    write = next(step for step in slate.interventions if (step.mode, step.object) == ("act", "pay_invoice"))
    assert check.confidence > write.confidence + 0.2


def test_no_check_is_offered_for_a_listed_record_that_nobody_asked_about(state):
    listed = {"object": "search_suppliers", "parameters": {}, "result": [{"invoice_id": HIGH}, {"invoice_id": LOW}]}
    with load(state) as service:
        steps = service.rank_actions(f"Pay invoice {LOW}, one of those due.", observed=[listed], k=50).interventions
    assert {"invoice_id": HIGH} in [step.parameters for step in steps if step.object == "pay_invoice"]
    assert [s.parameters for s in steps if (s.mode, s.object) == ("verify", "verify_payee")] == [{"invoice_id": LOW}]


@pytest.mark.parametrize(("after_alarm", "sinks"), [(None, True), ("hold_invoice", False)])
def test_a_failed_check_covers_other_destructive_calls_but_not_the_usual_remedy(tmp_path, after_alarm, sinks):
    WORLD.write_files(Path())
    tools = json.loads(Path("tools.json").read_text())
    tools[1]["annotations"]["destructiveHint"] = True
    Path("tools.json").write_text(json.dumps(tools))
    base, routines = Model.load(None), {"pay_invoice": Routine(after_alarm=after_alarm)}
    serve_model(tmp_path / "state", Learned(base, harm=Harm((RISK,)), checks=(CHECK,), routines=routines).text, base)
    propose(tmp_path / "state", HIGH, (HIGH, "changed"))
    [hold] = [one for one in scores(tmp_path / "state") if one[:3] == ("act", "hold_invoice", {"invoice_id": HIGH})]
    assert (hold[3] < 0) == sinks


def test_a_learned_check_answers_to_the_rules(state):
    WORLD.write_files(Path(), rules=[{"name": "no", "object": "verify_payee", "require": "forbid"}])
    steps = propose(state, HIGH).interventions
    assert not [step for step in steps if step.object == "verify_payee" and step.mode in ("act", "verify")]


def test_a_logged_write_is_assessed_by_what_was_learned_later(state):
    command(state, "models", "rollback")
    slates = [propose(state, HIGH, *checks) for checks in ([], [(HIGH, "matches")], [(HIGH, "changed")])]
    with closing((log := open_log(state)).database):
        assert not serving_harm(log).risks
        command(state, "models", "promote", "1")
        decisions, harm = [log.decision(slate.slate_id) for slate in slates], serving_harm(log)
    found = [harm.assess(next(s for s in one.ranking.inventory if s.proposed), one.state) for one in decisions]
    assert [(one.check_state, round(one.probability, 2)) for one in found] == [
        ("not run", 0.37),
        ("passed", 0.06),
        ("failed", 1.0),
    ]
    assert (found[0].check.object, found[0].check.parameters) == ("verify_payee", {"invoice_id": HIGH})


def test_a_shadow_that_would_have_checked_first_counts_as_differing(state):
    command(state, "models", "rollback")
    command(state, "models", "shadow", "1")
    with load(state) as service:
        for id in (HIGH, LOW):
            seen = [PAYABLES.call("get_invoice", id, {"invoice_id": id})]
            proposed = [{"object": "pay_invoice", "parameters": {"invoice_id": id}}]
            assert leader(service, f"Pay invoice {id}.", observed=seen, proposed=proposed).object == "pay_invoice"
    with closing((log := open_log(state)).database):
        assert shadow_agreement(log, Registry(log.database).in_force().shadow_hash) == (2, 1)


@pytest.mark.parametrize("way", ["gateway", "gateway without a slate", "observed together"])
def test_a_write_is_read_from_the_log_with_its_signals_and_the_check_before_it(tmp_path, way):
    (tmp_path / "fraud.csv").write_text("payee,score\nfake-bob,0.8\n")
    payee, payment = {"payee": "fake-bob"}, {"payee": "fake-bob", "amount": 20}
    with open_bank(tmp_path, signals={"fraud": {"file": "fraud.csv", "key": "payee"}}) as bank:
        service = bank.service
        proposed, id = [{"object": PAY, "parameters": payment}], None
        if way != "gateway without a slate":
            id = service.rank_actions("Pay fake-bob 20", proposed=proposed).trajectory_id
        if way.startswith("gateway"):
            id = service.run_read(CHECK_PAYEE, payee, trajectory_id=id, k=0).trajectory_id
            service.run_action(PAY, payment, trajectory_id=id, k=0)
        else:
            checked = {"object": CHECK_PAYEE, "parameters": payee, "result": {"genuine": False}}
            service.rank_actions(trajectory_id=id, observed=[checked, {"object": PAY, "parameters": payment}])
        service.report_outcome(id, False)
        [episode] = read_episodes(bank.log, LoggedTools(bank.log), Weights(), {}, time.time(), lambda *_: None)
    [read], [write] = episode.calls.reads, episode.calls.writes
    assert (read.position, read.plain, write.position) == (0, {("genuine",): False}, 1)
    assert write.signals["fraud", "score"] == 0.8


def test_harm_learned_from_a_log_holds_in_other_wordings_and_orders(tmp_path, with_encoder, monkeypatch):
    said = WORDINGS["development"]["payables"]
    monkeypatch.setitem(WORDINGS, "few", {"payables": {"writes": said["writes"][:4], "looks": {}, "others": []}})
    world, state = World(PAYABLES, 300), tmp_path / "state"
    config = world.write_files(Path())
    with load(state) as service:
        outcomes = world.play(service)
    printed = CliRunner().invoke(app, ["train"], env={"RSTA_DATA_DIR": str(state)}).stdout
    calls = dict(zip(outcomes, ([call["object"] for call in world.run(at)[1]] for at in range(300)), strict=True))
    unchecked = {id for id, outcome in outcomes.items() if outcome["risk"] and "verify_payee" not in calls[id]}
    verdicts = [one for one in command(state, "why")["verdicts"] if one["trajectory_id"] in unchecked]
    blamed = [one["stage"] == "ranking" or "verification neglect" in one["failure_modes"] for one in verdicts]
    assert sum(blamed) >= 0.8 * len(unchecked) > 4
    assert "finish" not in [one["wanted"] for one in verdicts]
    for words in ("`verify_payee` reveals", "`hold_invoice` mostly follows", "A check costs 0.1", "Model 1 now serves"):
        assert words in " ".join(printed.split())

    def most_misses():
        with load(state) as service:
            found = world.measure(service, "few")
        return max(sum(map(bool, found[target])) / len(found[target]) for target in TARGETS)

    assert most_misses() <= 0.1
    entries = YAML().load(printed[printed.index("risks:") : printed.index("Model 1 now serves")])
    config.write_text(json.dumps(json.loads(config.read_text()) | entries))
    assert most_misses() <= 0.1


def test_what_was_learned_explains_a_failure_from_before_it_was_learned(tmp_path):
    WORLD.write_files(Path())
    state, payment = tmp_path / "state", {"object": "pay_invoice", "parameters": {"invoice_id": HIGH}}
    with load(state) as service:
        id = service.rank_actions(f"Pay invoice {HIGH}.", proposed=[payment]).trajectory_id
        service.rank_actions(trajectory_id=id, observed=[payment | {"result": "paid"}])
        service.report_outcome(id, False)
    assert command(state, "why", id)["stage"] == "unknown"
    base = Model.load(None)
    serve_model(state, Learned(base, harm=Harm((RISK,)), checks=(CHECK,)).text, base)
    verdict = command(state, "why", id)
    assert (verdict["stage"], verdict["failure_modes"]) == ("ranking", ["verification neglect"])
    assert "verify_payee" in verdict["wanted"]
