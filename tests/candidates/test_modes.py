"""Whether to call, ask, abstain or finish, on tools that the bundled model never saw."""

import pytest
from made_tools import SHOP, TEXT, ran, service, tool

TOOLS = [
    *SHOP,
    tool("email_receipt", "Email an order's receipt.", order_id=TEXT, to=TEXT),
    tool("stage", "Add a file to the next commit.", path=TEXT),
    tool("commit", "Record the staged changes.", message=TEXT),
    tool("create_folder", "Create a folder.", path=TEXT),
    tool("write_file", "Write text to a file.", path=TEXT, content=TEXT),
    tool("find_ferries", "Find the ferries that leave a port on a date.", port=TEXT, date=TEXT),
]
TWO_PARTS = {
    "cancel order A1 and then email the receipt to kim@example.org": [
        ran("cancel_order", "Cancelled", order_id="A1"),
        ran("email_receipt", "Sent", order_id="A1", to="kim@example.org"),
    ],
    "stage the file and commit it": [ran("stage", "Staged", path="a.py"), ran("commit", "Committed", message="Fix")],
    "create the folder, then write notes.txt in it": [
        ran("create_folder", "Created", path="new"),
        ran("write_file", "Written", path="new/notes.txt", content="Notes"),
    ],
}


@pytest.fixture(params=["words alone", "with the encoder"])
def first(request):
    if request.param == "with the encoder":
        request.getfixturevalue("with_encoder")
    with service(TOOLS) as served:
        yield lambda task, observed=(): served.rank_actions(task, observed=list(observed)).interventions[0]


@pytest.mark.parametrize("task", TWO_PARTS)
def test_finish_leads_only_after_both_parts(first, task):
    calls = TWO_PARTS[task]
    halfway = first(task, calls[:1])
    assert (halfway.guards or halfway).object == calls[1]["object"]
    assert first(task, calls).mode == "finish"


def test_an_absent_value_is_asked_for_but_not_one_that_is_only_hard_to_spell(first):
    absent, relative = (
        first("Find ferries from the port of Kiel"),
        first("Find ferries from the port of Kiel next Friday"),
    )
    assert list(absent.missing) == list(relative.missing) == ["date"]
    assert (absent.mode, relative.mode) == ("ask", "act")


def test_a_lookup_comes_before_asking_for_what_it_yields(first):
    step = first("Cancel my order, my email is kim@example.org")
    assert (step.object, step.mode) in (("find_customer", "act"), ("find_customer", "verify"))
