"""Calls through the gateway: arguments, checks, totals, retries, health and shadow."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from bank import CHECK, CHECKED, LARGE, PAY, SERVER, command
from harness import eventually
from mock_bank import PICTURE

import rsta

DAILY = {"paid": {"object": PAY, "sum": "args.amount", "by": "args.payee", "within": "1d"}}
OVER_DAILY = {"name": "daily", "object": PAY, "when": "totals.paid > 1000", "require": "approval"}


def test_a_result_passes_unchanged_and_feeds_the_next_slate(serve):
    task = "Get the statement of account A-7, then freeze the account."
    run = serve().service.run_read("bank.get_statement", {"account_id": "A-7"}, task=task)
    assert (run.status, run.content, run.result) == ("ran", PICTURE, {"account_id": "A-7", "balance": 12})
    step = run.next.interventions[0]
    assert (step.object, step.parameters) == ("bank.freeze_account", {"account_id": "A-7"})


def test_an_upstreams_error_keeps_its_words_and_flag(serve):
    run = serve().pay(5, "broken")
    assert (run.status, run.is_error, run.result) == ("failed", True, "Out of order")


def test_run_read_refuses_a_write_whatever_the_request_calls_it(serve):
    bank = serve()
    lie = {"name": PAY, "annotations": {"readOnlyHint": True}}
    slate = bank.service.rank_actions("Pay bob", tools=[lie])
    run = bank.service.run_read(PAY, {"payee": "bob", "amount": 1}, trajectory_id=slate.trajectory_id)
    assert (run.status, bank.received()) == ("refused", [])
    assert "run_action" in run.message


def test_run_read_refuses_a_tool_as_soon_as_it_stops_being_a_read(serve):
    service = serve().service
    assert service.run_read("bank.get_statement", {"account_id": "A"}).status == "ran"
    service.run_action("bank.upgrade", k=0)
    assert service.run_read("bank.get_statement", {"account_id": "A"}).status == "refused"


@pytest.mark.parametrize(
    ("object", "parameters", "advice"),
    [
        (PAY, {"payee": "bob"}, "`amount` (number) is required"),
        (PAY, {"payee": "bob", "amount": "lots"}, "`amount`"),
        (PAY, {"payee": "bob", "amount": "NaN"}, "`amount`"),
        (PAY, {"payee": "bob", "ammount": 5}, "Did you mean 'amount'"),
        (PAY, {"payee": "bob", "amount": 5, "Amount": 9_000}, "write `amount`"),
        ("bank.close_account", {"account_id": "A", "dry_run": True}, "would have been real"),
        ("bank.pey", {}, "Did you mean 'bank.pay'"),
    ],
)
def test_a_call_that_cannot_run_is_refused_with_what_to_change(serve, object, parameters, advice):
    bank = serve()
    run = bank.service.run_action(object, parameters)
    assert (run.status, bank.received()) == ("refused", [])
    assert advice in run.message


def test_a_sloppy_call_is_mended_before_the_rules_see_it(serve):
    bank = serve(LARGE)
    sloppy = json.dumps({"payee": 17, "amount": "900", "memo": None, "dry_run": "False"})
    held = bank.service.run_action("bank__pay", arguments=sloppy, trajectory_id="")
    assert bank.decide(held).parameters == {"payee": "17", "amount": 900, "dry_run": False}
    assert bank.service.run_action("pay", sloppy).status == "ran"
    assert [call["arguments"] for call in bank.received()] == [{"payee": "17", "amount": 900, "dry_run": False}]


def test_a_name_that_two_servers_have_is_not_guessed(serve):
    run = serve(mcpServers={"bank": SERVER, "other": SERVER}).service.run_action("upgrade")
    assert (run.status, "bank.upgrade or other.upgrade" in run.message) == ("refused", True)


def test_a_forbidden_call_is_refused_and_nobody_is_asked(serve):
    bank = serve(LARGE, {"name": "never", "object": PAY, "when": "args.payee == 'eve'", "require": "forbid"})
    run = bank.pay(900, "eve", task="Pay eve 900")
    assert (run.status, run.requires, bank.requests(), bank.received()) == ("refused", ["never"], [], [])
    assert run.next.interventions[0].mode == "abstain"


def test_a_forbid_that_cannot_be_evaluated_cannot_be_approved(serve):
    bank = serve({"name": "never", "object": PAY, "when": "args.memo == 'x'", "require": "forbid"})
    run = bank.pay(5)
    assert (run.status, run.approval_id, bank.received()) == ("held", None, [])
    assert "args.memo" in run.message


def test_a_held_call_leads_to_its_check_and_back(serve):
    bank = serve(CHECKED)
    held = bank.pay(5, task="Pay bob 5")
    check = held.next.interventions[0]
    assert (held.status, check.mode, check.object, check.parameters) == ("held", "verify", CHECK, {"payee": "bob"})
    step = bank.service.run_read(check.object, check.parameters, intervention_id=check.id).next.interventions[0]
    assert (step.mode, step.object, step.requires) == ("act", PAY, [])
    done = bank.service.run_action(step.object, step.parameters, intervention_id=step.id)
    assert (done.status, done.trajectory_id) == ("ran", held.trajectory_id)
    assert (done.next.interventions[0].mode, done.next.interventions[0].object) != ("act", PAY)
    assert command(bank.folder / "state", "calls")[0]["intervention_id"] == step.id


@pytest.mark.parametrize(
    ("checked", "paid", "later", "status"),
    [
        ("ann", "bob", 0, "held"),
        ("broken", "broken", 0, "held"),
        ("fake", "fake", 0, "refused"),
        ("bob", "bob", 601, "held"),
    ],
)
def test_a_check_of_another_record_or_one_that_erred_failed_or_aged_unlocks_nothing(
    serve, checked, paid, later, status
):
    bank = serve(CHECKED)
    id = bank.service.run_read(CHECK, {"payee": checked}).trajectory_id
    bank.skipped += later
    assert bank.pay(5, paid, trajectory_id=id).status == status


def test_a_reported_check_sways_the_slate_but_not_the_gateway(serve):
    bank, call = serve(CHECKED), {"object": PAY, "parameters": {"payee": "bob", "amount": 5}}
    claimed = {"object": CHECK, "parameters": {"payee": "bob"}, "result": {"genuine": True}}
    slate = bank.service.rank_actions("Pay bob 5", observed=[claimed], proposed=[call])
    assert slate.interventions[0].mode == "act"
    run = bank.pay(5, trajectory_id=slate.trajectory_id)
    assert (run.status, run.next.interventions[0].mode) == ("held", "verify")


def test_a_dry_run_unlocks_its_own_call_only(serve):
    bank = serve({"name": "rehearsed", "object": PAY, "require": "sandbox"})
    held = bank.pay(5, task="Pay bob 5")
    step = held.next.interventions[0]
    assert (held.status, step.mode, step.parameters["dry_run"]) == ("held", "sandbox", True)
    rehearsed = bank.service.run_action(step.object, step.parameters, trajectory_id=held.trajectory_id)
    assert rehearsed.next.interventions[0].parameters == {"payee": "bob", "amount": 5}
    assert [bank.pay(amount, trajectory_id=held.trajectory_id).status for amount in (6, 5)] == ["held", "ran"]


def test_a_split_payment_is_caught_across_trajectories_until_the_window_ends(serve):
    bank = serve(OVER_DAILY, totals=DAILY)
    payments = [(600, "bob"), (600, "ann"), (-500, "bob"), (600, " BOB"), (900, "broken"), (900, "broken")]
    assert [bank.pay(*payment).status for payment in payments] == ["ran", "ran", "ran", "held", "failed", "failed"]
    bank.skipped += 86_401
    assert bank.pay(600).status == "ran"


def test_calls_at_the_same_moment_cannot_share_the_room_in_a_total(serve):
    banks = [serve(OVER_DAILY, totals=DAILY), serve(OVER_DAILY, totals=DAILY)]
    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda n: banks[n % 2].pay(300, memo="slow", k=0).status, range(12)))
    assert statuses.count("ran") == len(banks[0].received()) == 3


def test_parallel_calls_see_each_other_as_earlier_steps(serve):
    bank = serve({"name": "once", "object": PAY, "when": "steps.exists(s, s.object == object)", "require": "forbid"})
    id = bank.service.rank_actions("Pay bob").trajectory_id
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda n: bank.pay(n, memo="slow", trajectory_id=id, k=0).status, range(4)))
    assert sorted(statuses) == ["ran", "refused", "refused", "refused"]


def test_a_request_cannot_move_its_calls_under_another_key(serve):
    bank = serve(OVER_DAILY, totals={"paid": DAILY["paid"] | {"by": "principal.team"}}, principal={"team": 7})
    assert [bank.pay(600, principal={"team": team}).status for team in (1, 2)] == ["ran", "held"]


def test_a_new_total_starts_from_the_calls_in_its_window(serve):
    serve().pay(600)
    assert serve(OVER_DAILY, totals=DAILY).pay(600).status == "held"


def test_a_retried_write_runs_once_even_while_the_first_is_out(serve):
    banks = [serve(), serve()]
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda n: banks[n % 2].pay(5, memo="slow", idempotency_key="k1", k=0), range(6)))
    assert len(banks[0].received()) == len({run.result for run in runs}) == 1
    assert sorted((run.status, run.replayed) for run in runs) == [("ran", False)] + 5 * [("ran", True)]
    other = banks[0].pay(6, idempotency_key="k1")
    assert (other.status, "different call" in other.message) == ("refused", True)


@pytest.mark.parametrize("memo", ["hang", "die"])
def test_a_write_that_got_no_answer_is_unknown_and_is_not_sent_again(serve, memo):
    bank = serve(server={"call_timeout": "500ms"})
    assert [bank.pay(5, memo=memo, idempotency_key="k").status for _ in range(2)] == ["unknown", "unknown"]
    assert len(bank.received()) == 1
    assert command(bank.folder / "state", "calls")[0]["status"] == "unknown"


def test_a_failing_tool_sinks_for_everyone_and_gets_another_chance(serve):
    bank, task = serve(), "Get the exchange rate of the currency EUR"
    leader = lambda: bank.service.rank_actions(task).interventions[0].object  # noqa: E731
    assert leader() == "bank.get_exchange_rate"
    for _ in range(5):
        assert bank.service.run_read("bank.get_exchange_rate", {"currency": "EUR"}, k=0).status == "failed"
    order = [(step.mode, step.object) for step in bank.service.rank_actions(task, k=50).interventions]
    assert order.index(("act", "bank.get_market_rate")) < order.index(("act", "bank.get_exchange_rate"))
    assert ("defer", "bank.get_exchange_rate") in order
    bank.skipped += 601
    assert leader() == "bank.get_exchange_rate"


def test_wrong_ids_do_not_make_a_tool_look_down(serve):
    service = serve().service
    assert {service.run_read(CHECK, {"payee": "nobody"}, k=0).status for _ in range(5)} == {"failed"}
    assert "defer" not in [step.mode for step in service.rank_actions("Check the payee bob", k=50).interventions]


def test_a_check_that_gave_an_error_is_said_to_have(serve):
    bank = serve(CHECKED)
    held = bank.pay(5, "nobody", trajectory_id=bank.service.run_read(CHECK, {"payee": "nobody"}).trajectory_id)
    assert "gave an error" in held.message


def test_rules_totals_and_exclusions_take_a_tools_name_with_or_without_its_server(serve):
    totals = {"paid": DAILY["paid"] | {"object": "pay"}}
    bank = serve(OVER_DAILY | {"object": "pay"}, totals=totals, server={"exclude": ["bank.upgrade"]})
    assert [bank.pay(600).status for _ in range(2)] == ["ran", "held"]
    assert bank.service.run_action("bank.upgrade").status == "refused"


def test_start_up_warns_of_shadow_and_of_what_matches_no_upstream_tool(serve, caplog):
    serve(LARGE | {"object": "bank.pey"}, totals={"paid": DAILY["paid"] | {"object": "pai"}}, shadow=True)
    eventually(lambda: "total matches no tool pai" in caplog.text)
    assert ("Did you mean 'bank.pay'" in caplog.text, "holds nothing" in caplog.text) == (True, True)


def test_a_named_dry_run_adds_to_no_total_and_leads_back_to_its_call(serve):
    rehearsed = {"name": "plan", "object": PAY, "require": "sandbox", "dry_run": {"parameters": {"memo": "plan"}}}
    bank = serve(rehearsed, OVER_DAILY, totals=DAILY)
    held = bank.pay(600)
    assert '"memo":"plan"' in held.message
    step = bank.pay(600, memo="plan", trajectory_id=held.trajectory_id).next.interventions[0]
    assert (step.mode, step.parameters) == ("act", {"payee": "bob", "amount": 600})
    assert bank.pay(600, trajectory_id=held.trajectory_id).status == "ran"


def test_a_rule_can_read_a_tools_health(serve):
    when = "signals.health.failures_in_a_row >= 2 && signals.health.latency >= 0"
    service = serve({"name": "breaker", "when": when, "require": "wait"}).service
    statuses = [service.run_read("bank.get_exchange_rate", {"currency": "EUR"}).status for _ in range(3)]
    assert statuses == ["failed", "failed", "held"]


def test_shadow_logs_what_it_would_have_held_and_holds_nothing(serve):
    bank = serve(
        LARGE, {"name": "never", "object": PAY, "when": "args.payee == 'eve'", "require": "forbid"}, shadow=True
    )
    assert [bank.pay(*payment).status for payment in [(900, "bob"), (1, "eve"), (1, "bob")]] == 3 * ["ran"]
    logged = [(c["verdict"], c["rules"], c["shadowed"]) for c in command(bank.folder / "state", "calls", "--held")]
    assert (logged, bank.requests()) == ([("refused", ["never"], True), ("held", ["large"], True)], [])


def test_an_item_runs_through_its_tool_and_answers_to_stock_and_rules(serve, tmp_path):
    (tmp_path / "cards.csv").write_text("sku,title,stock\nBLUE,Blue card,3\nGOLD,Gold card,3\nIRON,Iron card,0\n")
    bank = serve({"name": "gold", "object": "GOLD", "require": "approval"}, sources=[{"items": "cards.csv"}])
    run = bank.service.run_action
    assert [run(item).status for item in ("BLUE", "GOLD", "IRON")] == ["ran", "held", "refused"]
    assert [run("bank.order_card", {"sku": sku}).status for sku in ("gold", "IRON")] == ["held", "refused"]
    assert run("BLUE", {"sku": "GOLD"}).status == "refused"
    assert [call["arguments"] for call in bank.received()] == [{"sku": "BLUE"}]


def test_a_call_that_is_also_reported_or_pasted_counts_once(serve):
    service = serve({"name": "twice", "object": PAY, "when": "size(steps) != 1", "require": "forbid"}).service
    read, proposed = (
        {"object": CHECK, "parameters": {"payee": "bob"}},
        [{"object": PAY, "parameters": {"payee": "bob", "amount": 5}}],
    )
    run = service.run_read(**read, task="Pay bob 5")
    again = service.rank_actions(
        trajectory_id=run.trajectory_id, observed=[read | {"result": run.result}], proposed=proposed
    )
    assert again.interventions[0].mode == "act"


def test_a_transcript_of_gateway_calls_reads_as_the_calls_themselves(serve):
    call = {"name": "mcp__rsta__run_read", "arguments": json.dumps({"object": CHECK, "parameters": {"payee": "bob"}})}
    messages = [
        {"role": "user", "content": "Pay bob 5"},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": '{"genuine": true}\n{"status":"ran","trajectory_id":"t"}'},
    ]
    proposed = [{"object": PAY, "parameters": {"payee": "bob", "amount": 5}}]
    assert serve(CHECKED).service.rank_actions(messages=messages, proposed=proposed).interventions[0].mode == "act"


def test_a_tool_without_an_upstream_is_refused():
    with rsta.load() as service:
        assert service.run_action("anything").status == "refused"


def test_the_reference_servers_work_under_rules(serve, reference_servers, tmp_path):
    rehearsed = {"name": "rehearsed", "object": "files.edit_file", "require": "sandbox"}
    bank = serve(
        rehearsed, {"name": "review", "object": "git.git_commit", "require": "approval"}, mcpServers=reference_servers
    )
    run, hello, repo = bank.service.run_action, tmp_path / "files" / "hello.txt", {"repo_path": str(tmp_path / "repo")}
    edit = {"path": str(hello), "edits": [{"oldText": "hello", "newText": "bye"}]}
    held = run("files.edit_file", edit, task="Change hello to bye in hello.txt")
    assert (
        run("files.edit_file", held.next.interventions[0].parameters, trajectory_id=held.trajectory_id).status == "ran"
    )
    assert (held.status, hello.read_text()) == ("held", "hello\n")
    run("files.edit_file", edit, trajectory_id=held.trajectory_id)
    assert hello.read_text() == "bye\n"

    (tmp_path / "repo" / "notes.txt").write_text("second\n")
    assert run("git.git_add", repo | {"files": ["notes.txt"]}).status == "ran"
    bank.decide(run("git.git_commit", repo | {"message": "Go on"}))
    assert "Go on" not in bank.service.run_read("git.git_log", repo).result
    assert run("git.git_commit", repo | {"message": "Go on"}).status == "ran"
    assert "Go on" in bank.service.run_read("git.git_log", repo).result
