"""What an agent must be able to rely on, on services that the model was not trained on."""

import pytest
from made_tools import NUMBER, SHOP, TEXT, calls, objects, ran, tool

import rsta

MONEY = {"type": "object", "properties": {"value": NUMBER, "currency": TEXT}, "required": ["value", "currency"]}
BILLING = [
    tool("get_invoice", "Get an invoice.", invoice_id=TEXT),
    tool("list_invoices", "List invoices.", {"cursor": TEXT}),
    tool("create_payment", "Pay an invoice.", invoice_id=TEXT, amount=MONEY),
    tool("search_vendors", "Search vendors by name.", name=TEXT),
    tool("get_vendor", "Get a vendor.", vendor_id=TEXT),
]
DESK = [
    tool("disk.read_document", "Read a text file.", path=TEXT),
    tool("disk.save_document", "Write a text file, replacing it.", path=TEXT, content=TEXT),
    tool("disk.patch_document", "Replace some text in a file.", path=TEXT, old_text=TEXT, new_text=TEXT),
    tool("disk.list_folder", "List a folder.", path=TEXT),
    tool("disk.move_document", "Move or rename a file.", source=TEXT, destination=TEXT),
    tool("vcs.commit", "Record the staged changes as a commit.", repo_path=TEXT, message=TEXT),
    tool("vcs.log", "Show the commit history.", repo_path=TEXT),
    tool("db.list_tables", "List the tables of the database."),
    tool("db.select", "Run a SELECT query on the database.", sql=TEXT),
    tool("db.execute", "Run an INSERT, UPDATE or DELETE on the database.", sql=TEXT),
    tool("graph.delete_relations", "Delete relations from the knowledge graph.", relations={"type": "array"}),
    tool("graph.read_graph", "Read the whole knowledge graph."),
]
INVOICE = ran("get_invoice", {"id": "INV-1", "amount": {"value": 1748.06, "currency": "USD"}}, invoice_id="INV-1")


@pytest.fixture
def rank(with_encoder):
    with rsta.load() as service:
        yield lambda task, tools, *observed, **more: service.rank_actions(
            task, tools=tools, observed=list(observed), k=20, **more
        )


@pytest.mark.parametrize(
    ("task", "tools", "observed", "right"),
    [
        (
            "Fix the typo in app/README.md",
            DESK,
            [ran("disk.read_document", "# App\nInstal it with pip.", path="app/README.md")],
            {"disk.patch_document", "disk.save_document"},
        ),
        ("Pay invoice INV-1", BILLING, [INVOICE], {"create_payment"}),
        ("How many customers are in Germany?", DESK, [], {"db.list_tables", "db.select"}),
        ("Delete the cancelled orders from the database", DESK, [], {"db.list_tables", "db.select", "db.execute"}),
        ("Find the vendor Orchid Cloud", BILLING, [], {"search_vendors"}),
    ],
)
def test_a_sensible_step_leads(rank, task, tools, observed, right):
    assert rank(task, tools, *observed).interventions[0].object in right


def test_a_question_about_a_change_leads_to_no_write(rank):
    slate = rank("Which commit changed the timeout?", DESK)
    assert "vcs.log" in objects(slate)[:3]
    assert {"vcs.commit", "db.execute"}.isdisjoint(objects(slate)[:3])


def test_finish_leads_once_the_write_is_made(rank):
    paid = ran("create_payment", {"status": "paid"}, invoice_id="INV-1", amount=INVOICE["result"]["amount"])
    assert rank("Pay invoice INV-1", BILLING, INVOICE, paid).interventions[0].mode == "finish"


def test_the_amount_that_was_said_goes_before_the_one_on_record(rank):
    [payment, *_] = calls(rank("Create a payment of $50 for invoice INV-1", BILLING, INVOICE), "create_payment")
    assert payment.parameters == {"invoice_id": "INV-1", "amount": {"value": 50, "currency": "USD"}}


def test_an_answer_fills_a_nested_amount(rank):
    messages = [
        {"role": "user", "content": "Make a payment on invoice INV-1"},
        {"role": "assistant", "content": "Which amount should I use?"},
        {"role": "user", "content": "75 EUR"},
    ]
    [payment, *_] = calls(rank(None, BILLING, messages=messages), "create_payment")
    assert payment.parameters["amount"] == {"value": 75, "currency": "EUR"}


@pytest.mark.parametrize(
    ("task", "tools", "parameter", "allowed"),
    [
        ("Mark 'renew domain' as done in notes/todo.md", DESK, "content", set()),
        ("Rename reports/q3-draft.md to old.md", DESK, "destination", {"reports/old.md"}),
        ("Bump the version in app/pyproject.toml to 1.5.0", DESK, "repo_path", set()),
        ("Find the vendor Orchid Cloud", BILLING, "vendor_id", set()),
    ],
)
def test_a_value_is_filled_only_where_it_fits(rank, task, tools, parameter, allowed):
    steps = rank(task, tools).interventions
    assert {step.parameters[parameter] for step in steps if parameter in step.parameters} <= allowed


def test_a_name_in_two_parts_fills_two_parameters(rank):
    tools = [tool("list_pull_requests", "List a repository's pull requests.", owner=TEXT, repo=TEXT)]
    assert rank("pull requests in acme/site", tools).interventions[0].parameters == {"owner": "acme", "repo": "site"}


def test_a_query_is_the_agent_s_to_write(rank):
    slate = rank("How many customers are in Germany?", DESK, ran("db.list_tables", "[{'name': 'customers'}]"))
    [step] = [step for step in slate.interventions if step.object == "db.select"]
    assert (step.mode, step.parameters, step.missing["sql"].agent_writes) == ("act", {}, True)


def test_the_next_page_leads(rank):
    page = ran("list_invoices", {"invoices": [{"id": "INV-1"}, {"id": "INV-2"}], "next_cursor": "c9f2"})
    first = rank("List all invoices", BILLING, page).interventions[0]
    assert (first.object, first.parameters) == ("list_invoices", {"cursor": "c9f2"})


def test_tools_that_are_named_exactly_all_lead(rank):
    tools = [tool(f"report_{area}_{n}", "Make a report.") for area in ("north", "south") for n in "abcdefghij"]
    named = {"report_north_c", "report_south_h", "report_south_b"}
    assert set(objects(rank(f"Run {', '.join(sorted(named))}", tools))[:3]) == named


def test_an_intent_steers_the_slate_and_makes_it_surer(rank):
    plain, steered = (
        rank("The figures look wrong", DESK, **more) for more in ({}, {"intent": "Let me see the commit history."})
    )
    assert plain.interventions[0].object != steered.interventions[0].object == "vcs.log"
    assert plain.interventions[0].confidence < steered.interventions[0].confidence <= 1


def test_a_write_that_nobody_asked_for_is_not_ready_to_run(rank):
    [unasked], [asked] = (calls(rank(f"{verb} customer C-12", SHOP), "delete_customer") for verb in ("Show", "Delete"))
    assert (unasked.parameters, unasked.missing["customer_id"].guesses) == ({}, ["C-12"])
    assert asked.parameters == {"customer_id": "C-12"}


def test_a_bare_id_is_not_filled_with_that_of_another_kind_of_record(rank):
    tools = [tool("find_people", "Find people.", name=TEXT), tool("get_ticket", "Get a ticket.", id=TEXT)]
    found = ran("find_people", [{"id": "8", "name": "Kim"}], name="Kim")
    assert [step.parameters for step in calls(rank("Show Kim's ticket", tools, found), "get_ticket")] == [{}]


def test_a_path_keeps_the_spelling_that_worked(rank):
    read = ran("disk.read_document", {"path": "/srv/docs/plan.md", "text": "Teh plan"}, path="plan.md")
    [edit, *_] = calls(rank("Fix the typo in plan.md", DESK, read), "disk.patch_document")
    assert edit.parameters == {"path": "plan.md"}


def test_half_of_a_name_is_not_filled_in_alone(rank):
    tools = [tool("create_branch", "Create a branch.", repo_path=TEXT, branch_name=TEXT)]
    [step, *_] = calls(rank("Make a branch fix/readme-typo", tools), "create_branch")
    assert set(step.parameters.values()) <= {"fix/readme-typo"}


def test_a_file_deep_in_a_tree_is_not_put_in_the_top_folder(rank):
    tree = [{"name": "conf", "children": [{"name": "stage.yaml"}, {"name": "live.yaml"}]}, {"name": "a.txt"}]
    steps = calls(rank("Show stage", DESK, ran("disk.list_folder", tree, path="/srv")), "disk.read_document")
    assert "/srv/stage.yaml" not in str(steps)
