import re

import pytest
from made_tools import SHOP, TEXT, calls, filler, objects, ran, service, tool

FOREIGN = [
    tool("getUserProfile"),
    tool("cx1", "查询城市的天气预报"),
    tool("cx2", "Показывает прогноз погоды в городе"),
    tool("cx3", "Réserver une chambre d'hôtel"),
    tool("cx4", "रेलगाड़ी का टिकट खोजें"),
]
LARGE = [*filler(200), *SHOP, *FOREIGN]


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("user profile", "getUserProfile"),
        ("invoice", "list_invoices"),
        ("天气", "cx1"),
        ("какая погода", "cx2"),
        ("reserver un hotel", "cx3"),
        ("टिकट", "cx4"),
        ("use polish_kiln_28", "polish_kiln_28"),
    ],
)
def test_a_tool_is_found_in_any_script_case_and_number(bare, task, name):
    assert objects(bare.rank_actions(task, tools=LARGE))[0] == name


def test_every_step_of_a_long_task_is_found(bare):
    task = "First oil the pump and then oil the valve. After that, list my invoices. Finally, refund order A-17."
    assert {"list_invoices", "refund_order"} <= set(objects(bare.rank_actions(task, tools=LARGE, k=12)))


def test_the_open_step_of_a_task_leads_once_the_first_is_done(bare):
    task, done = "Show order A-17, then list the invoices.", ran("get_order", {"status": "sent"}, order_id="A-17")
    assert set(objects(bare.rank_actions(task, tools=SHOP))[:2]) == {"get_order", "list_invoices"}
    first = bare.rank_actions(task, observed=[done], tools=SHOP).interventions[0]
    assert (first.mode, first.object) == ("act", "list_invoices")


def test_finish_leads_when_all_is_done(bare):
    done = ran("cancel_order", {"status": "cancelled"}, order_id="A-17", reason="duplicate")
    slate = bare.rank_actions("Cancel order A-17, it is a duplicate", observed=[done], tools=SHOP)
    assert slate.interventions[0].mode == "finish"


@pytest.mark.parametrize(
    "task", ["do not delete the customer, only look", "Don't delete customer C-12, just show them"]
)
def test_what_the_principal_rules_out_does_not_lead(bare, task):
    assert objects(bare.rank_actions(task, tools=SHOP[1:3]))[0] == "get_customer"


def test_when_no_tool_fits_abstain_leads_or_no_call_is_likely(bare):
    small, large = (bare.rank_actions("book a flight to Oslo", tools=tools).interventions for tools in (SHOP, LARGE))
    assert small[0].mode == "abstain"
    assert max(step.confidence for step in large if step.mode == "act") < 0.1


def test_the_tool_that_yields_a_missing_id_joins_and_comes_first(bare):
    lookup = tool("lookup", "Look up by email.", email=TEXT)
    lookup["outputSchema"] = {"type": "object", "properties": {"subscription_id": TEXT}}
    tools = [*filler(200), tool("pause_subscription", "Pause a subscription.", subscription_id=TEXT), lookup]
    task = "Pause the subscription of kim@example.org"
    first = bare.rank_actions(task, tools=tools).interventions[0]
    assert (first.mode, first.object, first.parameters) == ("act", "lookup", {"email": "kim@example.org"})
    assert "May yield subscription_id for pause_subscription" in first.reasons
    later = bare.rank_actions(
        task, observed=[ran("lookup", {"subscription_id": "S-9"}, **first.parameters)], tools=tools
    )
    assert (later.interventions[0].object, later.interventions[0].parameters) == (
        "pause_subscription",
        {"subscription_id": "S-9"},
    )


def test_the_agent_can_ask_for_more_or_for_a_tool_by_name(bare):
    assert len(objects(bare.rank_actions("inspect it", tools=LARGE, k=60))) >= 50
    first = bare.rank_actions("inspect it", tools=LARGE, proposed=[{"object": "list_invoices"}]).interventions[0]
    assert (first.mode, first.object) == ("act", "list_invoices")


def test_every_reason_is_true_of_its_tool(bare):
    task = "Please refund my last order"
    slate = bare.rank_actions(task, tools=SHOP, k=50)
    assert all(step.reasons for step in slate.interventions)
    for definition in SHOP:
        reason, text = (
            calls(slate, definition["name"])[0].reasons[0],
            f"{definition['name']} {definition['description']}",
        )
        shared = {word for word in ("refund", "order") if word in text.lower()}
        assert set(re.findall(r"\w+", reason.partition(": ")[2])) == shared


def test_the_encoder_finds_a_paraphrase_and_its_absence_is_said(bare, with_encoder):
    task, tools = "I want my money back", [*filler(60), *SHOP]
    assert "words alone" in bare.rank_actions(task, tools=tools).warnings[0]
    with service(tools) as served:
        slate = served.rank_actions(task, k=8)
    assert "refund_order" in objects(slate)[:5] and slate.warnings == []


def test_a_tool_that_keeps_failing_sinks_below_one_that_works(bare):
    tools = [tool("get_weather", "Weather in a city.", city=TEXT), tool("forecast", "Outlook for a city.", city=TEXT)]
    failed = ran("get_weather", "Error: 503", city="Oslo")
    assert objects(bare.rank_actions("Weather in Oslo", tools=tools))[0] == "get_weather"
    slate = bare.rank_actions("Weather in Oslo", observed=[failed] * 5, tools=tools, k=50)
    assert objects(slate)[0] == "forecast"
    assert calls(slate, "get_weather")[0].reasons[0] == "Its last 5 calls failed"
