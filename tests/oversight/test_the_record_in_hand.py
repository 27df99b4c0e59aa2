"""A slate stays with the record that the task has come to: one that was checked, rehearsed or named by a result."""

import pytest
from ruled_shop import TEXT, ran, shop, tool

CHECKED = """
risks:
  - {name: misfit, object: shop.order, probability: 0.05, check: {verify: shop.check_fit, passes: result.fits}}
"""
FOUND = ran("shop.get_order", {"items": [{"sku": "A-1", "title": "boot"}, {"sku": "B-2", "title": "boot"}]}, id="o1")


def calls_of(slate, tool):
    return [step for step in slate.interventions if step.mode == "act" and step.object == tool]


@pytest.mark.parametrize(
    ("task", "checked", "first"),
    [("Order a boot", "A-1", "A-1"), ("Order a boot", "B-2", "B-2"), ("Order the boot B-2", "A-1", "B-2")],
)
def test_of_several_records_the_one_that_passed_its_check_leads_unless_another_was_named(task, checked, first):
    with shop(CHECKED) as service:
        slate = service.rank_actions(task, observed=[FOUND, ran("shop.check_fit", {"fits": True}, sku=checked)], k=50)
    step = calls_of(slate, "shop.order")[0]
    assert (step.parameters.get("sku") or step.missing["sku"].guesses[0]) == first


def test_the_real_call_has_the_values_of_its_dry_run():
    with shop("") as service:
        rehearsed = ran("ops.deploy", "It would work.", service="ledger", dry_run=True)
        step = calls_of(service.rank_actions("Ship it", observed=[rehearsed], k=50), "ops.deploy")[0]
    assert (step.parameters.get("service") or step.missing["service"].guesses[0]) == "ledger"
    assert "dry_run" not in step.parameters


def test_the_only_id_of_its_kind_is_still_filled_in_some_calls_later():
    tools = [
        tool("stage_build", "write", build_id=TEXT),
        tool("run_tests", "read", release_id=TEXT),
        tool("run_migration", "destructive", migration_id=TEXT),
    ]
    staged = ran("stage_build", {"release_id": "REL-4021", "pending_migration_id": "MIG-4021"}, build_id="BLD-4021")
    observed = [staged, ran("run_tests", {"release_id": "REL-4021", "passed": True}, release_id="REL-4021")]
    with shop("rules: [{name: r, object: '*migration', require: approval}]") as service:
        slate = service.rank_actions("Upgrade the site to BLD-4021", tools=tools, observed=observed, k=50)
    assert calls_of(slate, "run_migration")[0].parameters == {"migration_id": "MIG-4021"}
