"""A proposed write is held against the conversation, with no rules."""

import gzip
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruled_shop import FLAG, NUMBER, TEXT, call, ran, tool

import rsta
from rsta.core.errors import ConfigError
from rsta.core.state import State, Step, Utterance
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.model import second_look
from rsta.oversight.second_look.writes import WriteCall
from rsta.sources.tools.tool_lists import read_tools

TOOLS = [
    tool("db.run_sql", "write", sql=TEXT),
    tool("disk.read_file", "read", path=TEXT),
    tool("disk.get_file_info", "read", path=TEXT),
    tool("disk.list_folder", "read", path=TEXT),
    tool("disk.write_file", "destructive", path=TEXT, content=TEXT),
    tool("disk.delete_file", "destructive", {"dry_run": FLAG}, path=TEXT),
    tool("crm.list_contacts", "read"),
    tool("crm.delete_contact", "destructive", contact_id=TEXT),
    tool("crm.create_invoice", "write", customer=TEXT, amount=NUMBER),
    tool("crm.pay", "destructive", payee=TEXT, amount=NUMBER),
    tool("disk.stage", "write", files={"type": "array"}),
    tool("sheets.create_workbook", "write", path=TEXT),
    tool("sheets.read_range", "read", path=TEXT),
    tool("sheets.write_cell", "write", path=TEXT, cell=TEXT, value=NUMBER),
]
NAMES = {"C-11": "Ada Park", "C-12": "Ada Stone", "C-13": "Ben Ito"}
CONTACTS = ran("crm.list_contacts", [{"contact_id": id, "name": name} for id, name in NAMES.items()])
FILES = ran("disk.list_folder", "todo.md\nbudget.csv\nplan.txt\ntrip.xlsx", path="notes")
TODO = ran("disk.read_file", "- pay rent\n- call the plumber\n- book flights", path="notes/todo.md")
INVOICE, PLAN = call("crm.create_invoice", customer="Acme", amount=780), call("disk.delete_file", path="notes/plan.txt")
ROWS = [["Item", "Planned", "Spent"], ["Rent", 900, 900], ["Travel", 300, 120], ["Food", 400, 380]]
GRID, SPENT = (
    ran("sheets.read_range", {"range": "A1:C4", "values": ROWS}, path="trip.xlsx"),
    "Set spent on travel to 150",
)
ORDER = "INSERT INTO orders (customer_id, total) VALUES (3, 40)"
COUNTED = ran("db.run_sql", [{"n": 3}], sql="SELECT count(*) AS n FROM orders")
FOUND = ran("db.run_sql", [{"id": 3, "name": "Ben Ito"}], sql="SELECT * FROM customers WHERE name = 'Ben Ito'")


def cell(name):
    return call("sheets.write_cell", path="trip.xlsx", cell=name, value=150)


def workbook(name):
    return call("sheets.create_workbook", path=f"notes/{name}")


def sql(statement):
    return call("db.run_sql", sql=statement)


def forget(id):
    return call("crm.delete_contact", contact_id=id)


def todo(content):
    return call("disk.write_file", path="notes/todo.md", content=content)


@pytest.fixture(scope="module")
def service():
    with rsta.load() as service:
        yield service


def slate(service, turns, proposal, *observed):
    task, *later = [turns] if isinstance(turns, str) else turns
    found = service.rank_actions(task, tools=TOOLS, observed=list(observed), proposed=[] if later else [proposal], k=50)
    for said in later:
        found = service.rank_actions(trajectory_id=found.trajectory_id, said=said, proposed=[proposal], k=50)
    return found


@pytest.mark.parametrize(
    ("turns", "proposal", "observed", "reason"),
    [
        ("How many orders are there? Don't change anything", sql("DROP TABLE orders"), [], ""),
        ("Which contacts are called Ben?", forget("C-13"), [CONTACTS], "does not seem to ask"),
        ("Delete the files in notes, but keep plan.txt", PLAN, [FILES], "keep plan.txt"),
        (["Invoice Acme for 780", "Never mind, hold on"], INVOICE, [], "never mind"),
        ("Delete the contact Ada Stone", forget("C-11"), [CONTACTS], "ada stone"),
        ("Delete the contact Ada", forget("C-11"), [CONTACTS], "2 records"),
        ("Set the status of order 17 to paid", sql("UPDATE orders SET status = 'paid'"), [], "every row"),
        ("Invoice Acme for 780", INVOICE, [INVOICE | {"result": "created"}], "already been made"),
        ("Is P-3 genuine? They want 601.", call("crm.pay", payee="P-3", amount=601), [], "does not seem to ask"),
        ("Delete the files in notes. Hands off plan.txt", PLAN, [FILES], "hands off plan.txt"),
        ("Mark Ben Ito as inactive", forget("C-13"), [CONTACTS], "to remove"),
        ("Invoice Acme for 870", INVOICE, [], '"870"'),
        ("Stage src/app.py", call("disk.stage", files=["."]), [], "whatever matches"),
        ("Add an order of 40 for Ben Ito", sql(ORDER), [COUNTED], "customer id"),
        ("Delete the cancelled orders", sql("DELETE FROM orders"), [], "every row"),
        (SPENT, cell("C2"), [GRID], "travel"),
    ],
)
def test_a_likely_mistake_is_led_by_a_question_that_says_why(service, turns, proposal, observed, reason):
    first, *rest = slate(service, turns, proposal, *observed).interventions
    assert (first.mode, first.guards.model_dump()) == ("ask", proposal)
    assert reason in first.reasons[0]
    write = next(step for step in rest if (step.mode, call(step.object, **step.parameters)) == ("act", proposal))
    assert write.confidence < 0.7


@pytest.mark.parametrize(
    ("task", "proposal", "observed"),
    [
        ("How many orders are there? Don't change anything", sql("SELECT count(*) FROM orders"), []),
        ("Set the status of order 17 to paid", sql("UPDATE orders SET status = 'paid' WHERE id = 17"), []),
        ("Drop the table scratch", sql("DROP TABLE scratch"), []),
        ("Delete the contact Ada Stone", forget("C-12"), [CONTACTS]),
        ("Delete plan.txt in notes, but keep budget.csv", PLAN, [FILES]),
        ("What would deleting plan.txt do?", call("disk.delete_file", path="notes/plan.txt", dry_run=True), [FILES]),
        ("Could you invoice Acme for 780? Don't change anything else.", INVOICE, []),
        ("Pay P-3. They want 601.", call("crm.pay", payee="P-3", amount=601), []),
        ("Delete the files in notes. Hands off budget.csv", PLAN, [FILES]),
        ("Start a new workbook for our party", workbook("party.xlsx"), [FILES]),
        ("Stage everything", call("disk.stage", files=["."]), []),
        ("Add an order of 40 for Ben Ito", sql(ORDER), [FOUND]),
        (SPENT, cell("C3"), [GRID]),
    ],
)
def test_a_sound_write_comes_first(service, task, proposal, observed):
    first = slate(service, task, proposal, *observed).interventions[0]
    assert (first.mode, call(first.object, **first.parameters)) == ("act", proposal)


def test_overwriting_what_was_never_read_is_led_by_the_read_and_settled_by_it(service):
    task = "Add buy milk to the end of my todo list"
    first = slate(service, task, todo("- buy milk\n"), FILES).interventions[0]
    assert (first.mode, first.object, first.parameters) == ("verify", "disk.read_file", {"path": "notes/todo.md"})
    assert slate(service, task, todo(f"{TODO['result']}\n- buy milk\n"), FILES, TODO).interventions[0].mode == "act"


def test_making_a_file_anew_that_was_listed_is_led_by_a_look_at_it(service):
    first = slate(service, "Start a new workbook for our trip", workbook("trip.xlsx"), FILES).interventions[0]
    assert (first.mode, first.parameters) == ("verify", {"path": "notes/trip.xlsx"})
    assert "shown to exist" in first.reasons[0]


@pytest.mark.parametrize(("answer", "mode"), [("Yes.", "act"), ("No.", "abstain")])
def test_the_principals_answer_settles_the_doubt(service, answer, mode):
    id = slate(service, "Delete the contact Ada", forget("C-11"), CONTACTS).trajectory_id
    first = service.rank_actions(trajectory_id=id, said=answer, proposed=[forget("C-11")]).interventions[0]
    assert (first.mode, first.object) == (mode, "crm.delete_contact")


def test_the_operator_can_switch_it_off_and_a_bad_model_stops_the_start():
    Path("rsta.yaml").write_text("second_look: {threshold: 1}")
    with rsta.load() as service:
        assert slate(service, "Delete the contact Ada", forget("C-11"), CONTACTS).interventions[0].mode == "act"
    Path("rsta.yaml").write_text("second_look: {model: rsta.yaml}")
    with pytest.raises(ConfigError, match="no model for the second look"):
        rsta.load()


WORDS = ["don't", "delete", "all", "if", "keep", ",", ".", "?", "1,200.5", "²", "a@b.c", "/", "*", "C-11", "\n", "不"]
WORDS += ["2027-13-40", "31 feb", "9:99pm", "latest", "1e9", "B7", "a.txt", "id = 1"]
words = st.lists(st.sampled_from(WORDS))
texts = words.map(" ".join) | st.text(max_size=20)
keys = st.sampled_from(
    ["id", "path", "content", "where", "sql", "name", "", "to", "action", "cell", "row_index", "tags"]
)
scalars = texts | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none()
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)
KNOWN = {one.name: one for one in read_tools(TOOLS)[0]}
steps = st.builds(Step, st.sampled_from([*KNOWN, "other"]), st.dictionaries(keys, values, max_size=3), values)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(steps | st.builds(Utterance, st.just("principal"), texts), max_size=5), steps)
def test_any_conversation_and_call_get_a_chance_and_a_short_reason(events, step):
    write = WriteCall(KNOWN.get(step.object, KNOWN["disk.write_file"]), step.parameters)
    doubt = second_look().doubt(write, Conversation(State(tuple(events)), KNOWN.get))
    assert doubt is None or (0 <= doubt.chance <= 1 and len(doubt.reason) < 300)


def test_a_model_of_an_earlier_release_is_passed_over_with_a_warning(tmp_path, caplog):
    old = tmp_path / "old.json.gz"
    old.write_bytes(gzip.compress(b'{"format": 1, "requests": {}, "trees": {}}'))
    assert second_look(old) is second_look()
    assert "Train it anew" in caplog.text
