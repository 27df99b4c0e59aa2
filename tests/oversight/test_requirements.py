from pathlib import Path

import pytest
from ruled_shop import TASK, call, first, offers, propose, ran, shop

ORDER = call("shop.order", sku="A1")
DEPLOY = call("ops.deploy", service="api")
RETURNS = "sku,rate\nA1,0.4173\nB2,0.01\n"
EXAMPLE = """
signals:
  returns: {file: returns.csv, key: sku, default: {rate: 0.05}}
rules:
  - name: large-refund
    object: shop.refund
    when: args.amount > 500
    require: approval
    say: Refunds over 500 need a manager.
  - name: often-returned
    object: shop.order
    when: signals.returns.rate > 0.3
    require: {verify: shop.check_fit}
"""


def rule(require, object="shop.order", when="true"):
    return f"rules: [{{name: r, object: '{object}', when: '{when}', require: {require}}}]\n"


def refund(amount):
    return call("shop.refund", order_id="o1", amount=amount)


def test_a_large_refund_is_escalated_and_a_small_one_is_not():
    with shop(EXAMPLE, returns=RETURNS) as service:
        assert first(service, refund(500)).mode == "act"
        slate = propose(service, refund(500.01))
    escalate, act = offers(slate, refund(500.01))
    assert escalate is slate.interventions[0]
    assert (escalate.mode, escalate.delegate.id) == ("escalate", "approver")
    assert escalate.reasons == ["Refunds over 500 need a manager."]
    assert (act.mode, act.requires) == ("act", ["large-refund"])


def test_an_often_returned_item_is_checked_first_and_its_rate_is_not_shown():
    with shop(EXAMPLE, returns=RETURNS) as service:
        slate = propose(service, ORDER)
        assert [first(service, call("shop.order", sku=sku)).mode for sku in ("B2", "C3")] == ["act", "act"]
    check = slate.interventions[0]
    assert (check.mode, check.object, check.parameters["sku"]) == ("verify", "shop.check_fit", "A1")
    assert check.guards.model_dump() == ORDER
    assert ".4173" not in slate.model_dump_json()


@pytest.mark.parametrize(
    ("require", "mode", "reason"),
    [
        ("approval", "escalate", "Rule r: this needs approval"),
        ("confirm", "ask", "Rule r: this needs the principal's confirmation"),
        ("sandbox", "escalate", "Rule r: shop.order has no dry run, so it needs approval"),
        ("wait", "defer", "Rule r: this has to wait"),
        ("{verify: shop.check_fit}", "verify", "Rule r: run shop.check_fit first"),
    ],
)
def test_each_requirement_puts_the_step_that_meets_it_first(require, mode, reason):
    with shop(rule(require)) as service:
        slate = propose(service, ORDER)
    step, act = slate.interventions[0], offers(slate, ORDER)[-1]
    assert (step.mode, step.reasons[0], step.guards.model_dump()) == (mode, reason, ORDER)
    assert (act.mode, act.requires) == ("act", ["r"])


def test_a_forbidden_call_is_offered_only_as_a_refusal():
    with shop(rule("forbid", "shop.ord*")) as service:
        slate = propose(service, ORDER)
    assert slate.interventions[0].reasons == ["Rule r: this is not allowed"]
    assert {step.mode for step in slate.interventions if (step.object or "").startswith("shop.ord")} == {"abstain"}


def test_a_discouraged_call_sinks_but_is_not_held():
    other = call("shop.order", sku="B2")
    with shop(rule("discourage", when='args.sku == "A1"')) as service:
        slate = service.rank_actions(TASK, proposed=[ORDER, other], k=100)
    (act,) = offers(slate, ORDER)
    assert slate.interventions[0].parameters == {"sku": "B2"}
    assert (act.mode, act.requires, act.reasons[0]) == ("act", [], "Rule r: this is discouraged")


def test_words_of_the_agent_or_the_principal_do_not_meet_an_approval():
    with shop(rule("approval")) as service:
        id = propose(service, ORDER).trajectory_id
        assert first(service, ORDER, trajectory_id=id, said="Yes, approved.").mode == "escalate"


@pytest.mark.parametrize(
    ("answer", "proposal", "mode"),
    [
        ("Yes, go ahead.", ORDER, "act"),
        ("No.", ORDER, "ask"),
        ("Yes, but only if it is cheap.", ORDER, "ask"),
        ("Yes, go ahead.", call("shop.order", sku="B2"), "ask"),
        ("Yes, go ahead.", call("shop.order", sku="A1", quantity=9), "ask"),
    ],
)
def test_a_confirmation_is_a_plain_yes_to_this_very_call(answer, proposal, mode):
    with shop(rule("confirm")) as service:
        id = propose(service, ORDER).trajectory_id
        assert first(service, proposal, trajectory_id=id, said=answer).mode == mode


def test_a_confirmation_is_used_up_by_the_call():
    with shop(rule("confirm")) as service:
        id = propose(service, ORDER).trajectory_id
        assert first(service, ORDER, trajectory_id=id, said="Yes.").reasons[0] == "The principal confirmed it"
        assert first(service, ORDER, ORDER | {"result": "ordered"}, trajectory_id=id).mode == "ask"


@pytest.mark.parametrize(("question", "mode"), [("Shall I order A1 and B2?", "act"), ("Shall I order A1?", "ask")])
def test_the_agents_own_question_must_state_every_value(question, mode):
    turns = [("user", TASK), ("assistant", question), ("user", "Yes.")]
    messages = [{"role": role, "content": text} for role, text in turns]
    with shop(rule("confirm", "shop.order_many")) as service:
        assert first(service, call("shop.order_many", skus=["A1", "B2"]), messages=messages).mode == mode


def test_an_invented_identifier_that_nothing_reads_is_asked_about_until_the_principal_confirms_it():
    invented = call("ops.restart", host_id="h999")
    with shop("") as service:
        slate = propose(service, invented)
        assert slate.interventions[0].reasons == ['Nobody said, and no result holds, the host id "h999"']
        assert first(service, invented, trajectory_id=slate.trajectory_id, said="Yes.").mode == "act"


def test_only_a_good_dry_run_of_the_same_call_meets_a_sandbox_rule():
    good, bad = (ran("ops.deploy", result, service="api", dry_run=True) for result in ("ok", {"error": "no quota"}))
    with shop(rule("sandbox", "ops.*")) as service:
        assert first(service, DEPLOY).parameters == {"service": "api", "dry_run": True}
        assert first(service, DEPLOY, good).mode == "act"
        other = ran("ops.deploy", "ok", service="web", dry_run=True)
        for observed in ([bad], [good, bad], [other], [good | {"result": None}]):
            assert first(service, DEPLOY, *observed).mode == "sandbox"


def test_a_forbidden_dry_run_is_not_offered():
    rules = "rules: [{name: r, require: sandbox}, {name: s, when: has(args.dry_run), require: forbid}]"
    with shop(rules) as service:
        step = first(service, DEPLOY)
    assert (step.mode, step.reasons) == ("escalate", ["Rule r needs a dry run that is not allowed"])


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("args.amount > 5", "it needs args.amount"),
        ("has(args.note) || principal.limit > 5", "it needs principal.limit"),
        ('signals.returns.rate > "high"', "a value is absent or of an unexpected type"),
        ("{1: true}[signals.returns.rate]", "a value is absent or of an unexpected type"),
        ("signals.empty.rate > 0.3", "the service has no data on this call"),
    ],
)
def test_a_rule_that_cannot_be_evaluated_holds_the_call_and_quotes_no_signal(when, cause):
    signals = "signals: {returns: {file: returns.csv, key: sku}, empty: {file: empty.csv, key: sku}}\n"
    with shop(signals + rule("forbid", when=when), returns=RETURNS, empty="sku,rate\n") as service:
        slate = propose(service, ORDER)
    step, act = offers(slate, ORDER)
    assert (step.mode, step.reasons, act.requires) == ("escalate", [f"Rule r cannot be evaluated: {cause}"], ["r"])
    assert ".4173" not in slate.model_dump_json()


@pytest.mark.parametrize(
    "recent", ["s.age < 3600", 'now - timestamp(s.at) < duration("1h")', "s.parameters.amount + s.result.id > 5"]
)
def test_a_rule_can_count_earlier_steps(recent):
    when = f"size(steps.filter(s, s.object == object && !s.failed && {recent})) >= 2"
    good, bad = (refund(5) | {"result": result} for result in ({"id": 10**30}, {"error": "declined"}))
    with shop(rule("wait", "shop.refund", when)) as service:
        assert first(service, refund(7), good, bad).mode == "act"
        assert first(service, refund(7), good, bad, good).mode == "defer"


def test_a_rule_over_a_missing_value_asks_for_it():
    incomplete = call("shop.refund", order_id="o1")
    with shop(EXAMPLE, returns=RETURNS) as service:
        steps = offers(propose(service, incomplete), incomplete)
    assert (steps[0].mode, steps[0].reasons) == ("ask", ["Rule large-refund depends on a missing value"])
    assert (steps[-1].mode, steps[-1].requires) == ("act", ["large-refund"])


def test_a_missing_value_is_not_blamed_for_a_signal_without_data():
    incomplete = call("shop.refund", order_id="o2")
    config = "signals: {fraud: {file: fraud.csv, key: order_id}}\n" + rule("forbid", "*.refund", "signals.fraud.high")
    with shop(config, fraud="order_id,high\no1,yes\n") as service:
        act = offers(propose(service, incomplete), incomplete)[-1]
    assert act.reasons[0] == "Rule r cannot be evaluated: the service has no data on this call"


@pytest.mark.parametrize(
    ("skus", "mode"),
    [(["B2"], "act"), (["B2", "A1"], "abstain"), (["B2", "C3"], "escalate"), (["C3", "A1"], "abstain")],
)
def test_any_element_of_a_list_can_trigger_a_rule_and_an_unknown_one_cannot_hide_it(skus, mode):
    signals = "signals: {returns: {file: returns.csv, key: sku}}\n"
    with shop(signals + rule("forbid", "*.order_many", "signals.returns.rate > 0.3"), returns=RETURNS) as service:
        assert first(service, call("shop.order_many", skus=skus)).mode == mode


@pytest.mark.parametrize("when", ["signals.banned.since > 0", "has(signals.banned)", '"banned" in signals'])
def test_an_unreadable_row_holds_its_key_whichever_way_the_rule_asks(when):
    default = ", default: {since: 0}" if ">" in when else ""
    signals = f"signals: {{banned: {{file: banned.csv, key: sku{default}}}}}\n"
    with shop(signals + rule("forbid", when=when), banned="sku,since\nA1,2020,oops\nB2,2021\n") as service:
        slate = propose(service, ORDER)
        assert [first(service, call("shop.order", sku=sku)).mode for sku in ("B2", "C3")] == ["abstain", "act"]
    assert slate.interventions[0].reasons == [
        "Rule r cannot be evaluated: the signal banned is unavailable for this call"
    ]
    assert "The signal banned has 1 unreadable row." in slate.warnings


def test_a_dead_source_holds_only_the_calls_that_depend_on_it():
    Path("dead.py").write_text("class Stock:\n    def lookup(self, key):\n        raise OSError('hunter2')\n")
    config = """
    signals: {stock: {provider: 'dead:Stock', key: sku, default: {left: 9}}}
    rules:
      - {name: r, object: shop.order, when: args.quantity > 1 && signals.stock.left < 5, require: forbid}
      - {name: soft, object: shop.check_fit, when: signals.stock.left < 5, require: discourage}
    """
    with shop(config) as service:
        slate = propose(service, call("shop.order", sku="A1", quantity=2))
        assert first(service, call("shop.order", sku="A1", quantity=1)).mode == "act"
        soft = call("shop.check_fit", sku="A1")
        assert offers(propose(service, soft), soft)[0].reasons[0].startswith("Rule soft cannot be evaluated")
    assert slate.interventions[0].mode == "escalate"
    assert "hunter2" not in slate.model_dump_json()
