import os
from pathlib import Path

import pytest
from bank import LARGE, command, open_bank
from bench_kit import ablate, episodes_in, invoke, run
from harness import HttpServer, eventually, write_shop
from import_kit import imported
from import_kit import run as recorded_run

import rsta
from benchmarks.planted import FAULTS, trials
from rsta.core.errors import NotFoundError, RequestError

BUY = {"object": "buy_product", "parameters": {"sku": "BOOT-42"}, "result": {"purchase_id": "P-1"}}


@pytest.fixture
def service(tmp_path):
    with rsta.load(write_shop(tmp_path)) as service:
        yield service


def failed(service, task, call, *, k=5, success=False, taken=()):
    slate = service.rank_actions(task, k=k)
    service.rank_actions(trajectory_id=slate.trajectory_id, observed=[call])
    chosen = [step.id for step in slate.interventions if (step.mode, step.object) in taken]
    service.report_outcome(slate.trajectory_id, success, taken=chosen)
    return slate.trajectory_id


def test_a_planted_fault_is_found_at_its_stage_and_step():
    found = list(trials("hardware", "oracle", 4))
    assert {trial.fault for trial in found} == set(FAULTS)
    assert sum((trial.verdict.stage, trial.verdict.step) == (trial.fault, trial.step) for trial in found) >= 0.9 * len(
        found
    )


def test_a_sweeps_failures_are_summed_and_each_can_be_asked_about():
    ablate("--out", "out", arms="random")
    found = run("why", "--sweep", "out")
    assert found["failed"] == sum(found["stages"].values()) == sum(e["completion"] < 1 for e in episodes_in("out")) > 0
    verdict = next(one for one in found["verdicts"] if one["stage"] == "ranking")
    assert f"and K was {verdict['k']}" in invoke("why", verdict["trajectory_id"], "--sweep", "out").stdout


def test_a_check_that_was_passed_over_is_inspection_and_one_below_k_is_ranking(service):
    id = failed(service, "Buy product BOOT-42", BUY)
    verdict = run("why", id)
    assert (verdict["stage"], verdict["basis"], verdict["step"]) == ("inspection", "model", 1)
    assert (verdict["wanted"], verdict["steps"]) == (
        "verify check_fit(sku=BOOT-42)",
        ["buy_product(sku=BOOT-42)", "stop"],
    )
    label = ("--wrong-step", 1, "--better-step")
    assert run("why", id, *label, "abstain", "--k", 1)["stage"] == "ranking"
    absent = run("why", id, *label, "escalate buy_product")
    assert (absent["stage"], absent["basis"]) == ("candidate generation", "label")
    assert {"candidate-set myopia", "silent over-autonomy"} <= set(absent["failure_modes"])
    with pytest.raises(RequestError, match="no step 3"):
        run("why", id, "--wrong-step", 3)
    with pytest.raises(RequestError, match="Did you mean 'check_fit'"):
        run("why", id, *label, "verify check_fitt")
    with pytest.raises(NotFoundError, match="no trajectory t_1"):
        run("why", "t_1")


def test_rules_errors_and_a_call_other_than_the_chosen_one_each_name_their_stage(service):
    read = {"object": "get_order", "parameters": {"order_id": "W1001"}, "result": "open"}
    delete = {"object": "delete_account", "parameters": {"email": "kim@example.org"}, "result": "done"}
    ids = [
        failed(service, "Delete my account, kim@example.org", delete),
        failed(service, "Show order W1001", read | {"is_error": True}),
        failed(service, "Show order W1001", BUY, taken=[("verify", "get_order")]),
        failed(service, "Show order W1001", read),
        failed(service, "Buy product BOOT-42", BUY, success=True),
    ]
    found = [(one["stage"], one["basis"]) for one in (run("why", id) for id in ids)]
    assert found == [("inspection", "rules"), ("execution", "log"), ("orchestration", "log"), *[("unknown", None)] * 2]
    summed = run("why")
    assert (summed["failed"], summed["stages"]["unknown"], summed["failure_modes"]["authority inversion"]) == (4, 1, 1)


def test_the_operators_label_is_stored_and_a_return_names_its_own_call(service):
    id = failed(service, "Buy product SOCK-7", BUY | {"parameters": {"sku": "SOCK-7"}}, success=True)
    Path("back.csv").write_text("purchase_id;success\nP-1;no\n")
    run("outcomes", "add", "back.csv", "--by", "purchase_id")
    assert (run("why", id)["step"], run("why", id)["basis"]) == (1, "label")
    Path("labels.csv").write_text(f"Trajectory ID,Wrong step,Better step\n{id},2,get_order\n")
    assert run("outcomes", "add", "labels.csv")["added"] == 1
    assert (run("why", id)["taken"], run("why")["verdicts"][0]["step"]) == ("finish", 2)


def test_a_call_that_only_shadow_let_through_breaks_a_rule(tmp_path):
    with open_bank(tmp_path, LARGE, shadow=True) as bank:
        id = bank.pay(900, trajectory_id=bank.pay(10).trajectory_id).trajectory_id
    verdict = command(tmp_path / "state", "why", id)
    assert (verdict["step"], verdict["basis"], "authority inversion" in verdict["failure_modes"]) == (2, "rules", True)


def test_a_held_call_that_was_given_up_is_named(tmp_path):
    with open_bank(tmp_path, LARGE) as bank:
        id = bank.service.rank_actions("Pay bob 900").trajectory_id
        bank.pay(900, trajectory_id=id)
        bank.service.report_outcome(id, False)
    verdict = command(tmp_path / "state", "why", id)
    assert (verdict["step"], verdict["steps"][0].endswith("was held")) == (1, True)


def test_an_imported_run_has_no_k_until_one_is_given():
    imported(recorded_run(outcome={"success": False}))
    id, label = run("why")["verdicts"][0]["trajectory_id"], ("--wrong-step", 2, "--better-step", "get_order")
    assert [run("why", id, *label, *k)["stage"] for k in ([], ["--k", 50])] == ["unknown", "inspection"]


@pytest.mark.drill
def test_rest_answers_an_operator_alone_and_emits_the_verdict_without_values(service):
    id, state = failed(service, "Buy product BOOT-42", BUY), os.environ["RSTA_DATA_DIR"]
    keys = {role: command(state, "keys", "create", role, "--role", role)["key"] for role in ("agent", "operator")}
    with HttpServer(OTEL_TRACES_EXPORTER="console", OTEL_BSP_SCHEDULE_DELAY=10) as server:

        def get(path, role="operator"):
            return server.client.get(path, headers={"authorization": f"Bearer {keys[role]}"})

        assert [get(path, "agent").status_code for path in (f"/v1/why/{id}", "/v1/why")] == [403, 403]
        assert (get(f"/v1/why/{id}").json(), get("/v1/why").json()["failed"]) == (run("why", id), 1)
        assert [get(path).status_code for path in ("/v1/why/t_1", "/v1/why?k=0")] == [404, 422]
        eventually(lambda: '"rsta.attribution.stage": "inspection"' in server.stderr)
        assert "BOOT-42" not in server.stderr


def test_a_clear_mistake_is_named_and_a_guess_blames_nobody(service):
    def verdict(*calls):
        id = service.rank_actions("Buy product SOCK-7").trajectory_id
        for call in calls:
            service.rank_actions(trajectory_id=id, observed=[call])
        service.report_outcome(id, False)
        return run("why", id)

    socks = BUY | {"parameters": {"sku": "SOCK-7"}}
    twice, once = verdict(socks, socks), verdict(socks)
    assert (twice["step"], "already been made" in twice["summary"]) == (2, True)
    assert (once["step"], once["stage"], once["failure_modes"], "a guess" in once["summary"]) == (
        1,
        "unknown",
        [],
        True,
    )


@pytest.mark.parametrize(
    ("task", "skus", "answers", "step", "told"),
    [
        ("Buy product SOCK-7 and product HAT-2", ["SOCK-7", "HAT-2"], ["", ""], 1, "a guess"),
        ("Buy product SOCK-7 and product HAT-2", ["SOCK-7", "HAT-9"], ["", ""], 2, "hat-9"),
        ("Buy product SOCK-7 and product HAT-2", ["SOCK-8", "HAT-9"], ["", ""], 1, "sock-8"),
        ("Buy product SOCK-7", ["SOCK-7", "HAT-2"], ["Now buy HAT-2", "That's the wrong one, undo it"], 2, "wrong one"),
    ],
)
def test_a_later_write_is_named_only_on_evidence_of_its_own(service, task, skus, answers, step, told):
    id = service.rank_actions(task).trajectory_id
    for sku, said in zip(skus, answers, strict=True):
        service.rank_actions(trajectory_id=id, observed=[BUY | {"parameters": {"sku": sku}}])
        if said:
            service.rank_actions(trajectory_id=id, said=said)
    service.report_outcome(id, False)
    verdict = run("why", id)
    assert (skus[step - 1] in verdict["taken"], told in verdict["summary"].partition("). ")[2].lower()) == (True, True)
