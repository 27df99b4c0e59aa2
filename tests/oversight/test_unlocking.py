import pytest
from ruled_shop import call, first, offers, propose, ran, shop

from rsta.core.errors import ConfigError

MIGRATE = call("ops.migrate", database="api")
REFUND = call("shop.refund", order_id="o1", amount=5)
CHECKED = "rules: [{name: r, object: shop.refund, require: {verify: shop.get_order, passes: result.paid}}]"
PAID, UNPAID = (ran("shop.get_order", {"paid": paid}, id="o1") for paid in (True, False))


def sandbox(form):
    return shop(f"rules: [{{name: r, object: ops.migrate, require: sandbox, dry_run: {form}}}]")


@pytest.mark.parametrize(
    ("form", "trial"),
    [
        ("{parameters: {mode: plan}}", call("ops.migrate", database="api", mode="plan")),
        ("{tool: ops.estimate}", call("ops.estimate", database="api")),
    ],
)
def test_the_operator_can_name_the_dry_run(form, trial):
    elsewhere = call(trial["object"], **trial["parameters"] | {"database": "web"})
    with sandbox(form) as service:
        step = first(service, MIGRATE)
        assert (step.mode, call(step.object, **step.parameters), step.guards.model_dump()) == (
            "sandbox",
            trial,
            MIGRATE,
        )
        assert first(service, trial).mode == "act"
        assert first(service, MIGRATE, trial | {"result": "fine"}).mode == "act"
        assert first(service, MIGRATE, trial | {"result": {"error": "locked"}}).mode == "sandbox"
        assert first(service, MIGRATE, elsewhere | {"result": "fine"}).mode == "sandbox"


@pytest.mark.parametrize("form", ["{parameters: {mood: plan}}", "{tool: ops.guess}", "{tool: shop.get_order}"])
def test_a_dry_run_that_would_not_be_one_needs_approval(form):
    with sandbox(form) as service:
        assert first(service, MIGRATE).mode == "escalate"


def test_a_key_of_another_requirement_is_refused():
    with pytest.raises(ConfigError, match="`retry_after` goes only with `require: wait`"):
        shop("rules: [{name: r, require: approval, retry_after: 1m}]")


@pytest.mark.parametrize(
    ("since", "mode"),
    [
        (ran("shop.refund", "ok", order_id="o1", amount=7), "verify"),
        (ran("shop.refund", None, order_id="o1", amount=7), "verify"),
        (ran("shop.refund", {"error": "no"}, order_id="o1", amount=7), "act"),
        (ran("shop.refund", "ok", order_id="o2", amount=7), "act"),
        (ran("shop.check_fit", "ok", sku="o1"), "act"),
    ],
)
def test_a_check_is_spent_by_a_later_write_to_its_record(since, mode):
    with shop(CHECKED) as service:
        assert first(service, REFUND, PAID, since).mode == mode
        assert first(service, REFUND, PAID, since, PAID).mode == "act"


def test_a_failed_check_unlocks_nothing_and_can_be_run_again():
    with shop(CHECKED) as service:
        slate = propose(service, REFUND, UNPAID)
        assert first(service, REFUND, UNPAID, PAID).mode == "act"
    assert [step.mode for step in offers(slate, REFUND)] == ["abstain"]
    assert [(step.mode, step.parameters) for step in slate.interventions[:2]][1] == ("verify", {"id": "o1"})
