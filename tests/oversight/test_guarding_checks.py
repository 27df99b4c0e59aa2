import pytest
from ruled_shop import call, first, offers, propose, ran, shop

ORDER = call("shop.order", sku="A1")
REFUND = call("shop.refund", order_id="o1", amount=5)
RESERVE = call("shop.reserve", product="A1", quantity=2)
RISK = """
signals: {returns: {file: returns.csv, key: sku}}
risks:
  - name: wrong-item
    object: shop.order*
    probability: signals.returns.rate
    check: {verify: shop.check_fit, passes: result.fits}
"""
RETURNS = "sku,rate\nA1,0.4\nB2,0.02\n"


def guarded(object, check):
    return f"rules: [{{name: r, object: '{object}', require: {{verify: {check}}}}}]"


def fit(sku, fits=True, **more):
    return ran("shop.check_fit", {"fits": fits}, sku=sku, **more)


@pytest.mark.parametrize(
    ("proposal", "own", "other"),
    [
        (ORDER, fit("A1"), fit("B2")),
        (call("shop.order", sku="A1", quantity=9), fit("A1", quantity=9.0), fit("A1", quantity=1)),
        (call("shop.order", sku="A1", SKU="B2"), fit("A1"), fit("B2")),
        (REFUND, ran("shop.get_order", "paid", id="o1"), ran("shop.get_order", "paid", id="o2")),
        (RESERVE, fit("A1", quantity=2), fit("B2", quantity=2)),
    ],
)
def test_a_check_counts_only_for_the_guarded_calls_own_arguments(proposal, own, other):
    with shop(guarded(proposal["object"], own["object"])) as service:
        assert offers(propose(service, proposal, other), proposal)[-1].requires == ["r"]
        act = first(service, proposal, own, other)
    assert (act.mode, act.requires, act.reasons[0]) == ("act", [], f"{own['object']} has run")


def test_a_list_is_checked_element_by_element():
    both = call("shop.order_many", skus=["A1", "B2"])
    with shop(guarded("shop.order_many", "shop.check_fit, passes: result.fits")) as service:
        assert first(service, both).parameters["sku"] == "A1"
        assert first(service, both, fit("A1")).parameters["sku"] == "B2"
        assert first(service, both, fit("A1"), fit("B2")).mode == "act"
        assert first(service, both, fit("B2", False)).mode == "abstain"


def test_with_says_where_a_checks_arguments_come_from():
    seven, eight = (ran("shop.verify_user", "ok", user_id=id) for id in ("u7", "u8"))
    with shop(guarded("shop.refund", "shop.verify_user, with: {user_id: principal.id}")) as service:
        check = first(service, REFUND, eight, principal={"id": "u7"})
        assert (check.mode, check.parameters) == ("verify", {"user_id": "u7"})
        assert first(service, REFUND, seven, principal={"id": "u7"}).mode == "act"
        assert first(service, REFUND, seven).reasons == ["Rule r cannot be evaluated: it needs principal.id"]


ERRED = "shop.check_fit gave an error for these values, and rule r needs it to succeed"


@pytest.mark.parametrize(
    ("observed", "mode", "reason"),
    [
        ([fit("A1")], "act", "shop.check_fit has passed"),
        ([fit("A1") | {"result": '{"fits": true}'}], "act", "shop.check_fit has passed"),
        ([fit("A1", False), fit("A1")], "act", "shop.check_fit has passed"),
        ([fit("A1"), fit("A1", False)], "abstain", "shop.check_fit did not pass, and rule r requires it to"),
        ([fit("A1") | {"is_error": True}], "verify", ERRED),
        ([fit("A1") | {"result": None}], "verify", "Rule r: run shop.check_fit first"),
        ([fit("A1", "no")], "escalate", "Rule r cannot be evaluated on the result of shop.check_fit"),
    ],
)
def test_the_latest_result_decides_whether_a_check_passes(observed, mode, reason):
    with shop(guarded("shop.order", "shop.check_fit, passes: result.fits")) as service:
        step = first(service, ORDER, *observed)
    assert (step.mode, step.reasons[0]) == (mode, reason)


def test_a_check_expires_after_within(monkeypatch):
    with shop(guarded("shop.order", "shop.check_fit, within: 10m")) as service:
        monkeypatch.setattr(service.parts.loader, "_clock", lambda: 1_000.0)
        id = propose(service, ORDER, fit("A1")).trajectory_id
        monkeypatch.setattr(service.parts.loader, "_clock", lambda: 1_600.0)
        assert first(service, ORDER, trajectory_id=id).mode == "act"
        monkeypatch.setattr(service.parts.loader, "_clock", lambda: 1_601.0)
        assert first(service, ORDER, trajectory_id=id).mode == "verify"
        assert first(service, ORDER, fit("A1"), trajectory_id=id).mode == "act"


def test_a_check_that_the_glob_covers_does_not_wait_for_itself():
    with shop(guarded("shop.*", "shop.check_fit")) as service:
        assert first(service, ORDER).mode == "verify"


@pytest.mark.parametrize("require", ["forbid", "approval"])
def test_naming_a_call_a_check_does_not_get_it_past_its_own_rules(require):
    rules = f"""
    rules:
      - {{name: r, object: shop.order, require: {{verify: shop.check_fit}}}}
      - {{name: s, object: shop.check_fit, require: {require}}}
    """
    with shop(rules) as service:
        slate = propose(service, ORDER)
    assert slate.interventions[0].reasons == ["Rule r needs a check that is itself held"]
    assert "verify" not in {step.mode for step in slate.interventions}


def test_a_risks_check_leads_at_a_high_rate_and_gives_way_at_a_low_one_or_once_passed():
    with shop(RISK, returns=RETURNS) as service:
        slate = propose(service, ORDER)
        assert (slate.interventions[0].mode, offers(slate, ORDER)[-1].requires) == ("verify", [])
        assert first(service, call("shop.order", sku="B2")).mode == "act"
        assert first(service, ORDER, fit("A1")).object == "shop.order"


def test_a_failed_check_sinks_the_call():
    with shop(RISK, returns=RETURNS) as service:
        last = propose(service, ORDER, fit("A1", False)).interventions[-1]
    assert (last.object, last.parameters, last.reasons[0]) == (
        "shop.order",
        {"sku": "A1"},
        "shop.check_fit did not pass",
    )


def test_no_data_is_no_risk_but_an_unreadable_row_brings_the_check_forward():
    with shop(RISK, returns="sku,rate\nA1,0,4\nB2,0.02\n") as service:
        assert first(service, call("shop.order", sku="C3")).mode == "act"
        assert first(service, ORDER).mode == "verify"


def test_the_riskiest_element_of_a_list_counts_even_beside_one_without_data():
    with shop(RISK, returns=RETURNS) as service:
        assert first(service, call("shop.order_many", skus=["C3", "A1"])).mode == "verify"
