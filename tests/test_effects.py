"""The effect of a tool without annotations. Every case is invented and model-labelled."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rsta.sources.tools import verbs
from rsta.sources.tools.effects import infer_effect, plainly_writes
from rsta.sources.tools.irreversible import THRESHOLD, chance_irreversible, is_irreversible
from training.effects import LabelledTool, fit, invented


@pytest.mark.parametrize(
    "name",
    [
        *("get_user", "getUserByID", "get-user", "users.get", "GetURLs", "List Users", "API-get-user"),
        *("git_log", "git_status", "crm.contacts_history", "coin_flip.get-odds", "deploy__list_sites", "order_get"),
        *("get_order_details", "get_post", "list_commits", "list_open_orders", "get_merge_request", "get_ban"),
        *("get_update_status", "list_deploy_keys", "get_orders_and_payments", "get_check_in_time"),
        *("ls", "cat", "grep", "pwd", "calculate_tax", "convert_currency", "convert_to_markdown", "is_holiday"),
    ],
)
def test_a_name_alone_can_show_a_read(name: str) -> None:
    assert infer_effect(name, "") == "read"


@pytest.mark.parametrize(
    "name",
    [
        *("checkout", "check_in", "check_out_book", "get_or_create_user", "findOneAndUpdate", "search_and_replace"),
        *("read_and_delete", "mark_as_read", "find_replace", "list_add", "search_index_create", "search_and_book"),
        *("login", "get_access_token", "git_fetch", "extract_archive", "convert_lead", "verify_email", "set_status"),
        *("query", "query_db", "query_run", "run_sql", "http_request", "bash", "mv", "touch", "frobnicate", "", "🙂"),
    ],
)
def test_a_name_that_writes_or_says_nothing_is_no_read(name: str) -> None:
    assert infer_effect(name, "") != "read"


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("API-post-search", "Wiki | Search by title"),
        ("forecasts", "Weather: Get the outlook for a city."),
        ("people", "[Beta] Lists people."),
        ("people", "This tool is part of the Acme suite. Retrieves a person."),
        ("people", "This tool is in a suite that lets users manage staff. Description: Get a person."),
        ("web", "Use this tool to search the web."),
        ("get_news", "Get news and updates."),
        ("get_order", "Order details for a customer."),
        ("fetch_page", "Fetch a page and return it as text."),
        ("list_runs", "List runs. Use delete_run to remove one."),
        ("get_file", "Gets a file. It will not modify or delete it."),
        ("add", "Add two numbers."),
        ("tianqi", "查询城市的天气和更新时间"),
        ("查询订单", ""),
    ],
)
def test_a_description_shows_a_read_through_labels_boilerplate_and_nouns(name: str, description: str) -> None:
    assert infer_effect(name, description) == "read"


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("get_messages", "Get messages and mark them as read."),
        ("get_messages", "Gets new messages. Marks them as read."),
        ("read_queue", "Read the next job. The job is removed after reading."),
        ("next_job", "Gets the next job, removing it from the queue."),
        ("get_config", "Get the settings. If missing, creates a default file."),
        ("fetch_paper", "Fetch a paper to a local file."),
        ("get_lock", "Acquire a lock."),
        ("search_flights", "Search flights and book the cheapest."),
        ("list_item", "List an item for sale."),
        ("return_item", "Return an item."),
        ("book_room", "Returns the booking details."),
        ("frob", "Frobnicates a widget. Returns the status."),
        ("frob", "Frobnicates the main widget. Check the status later."),
        ("files", "Files: read, write or delete files."),
        ("resolve_incident", "Resolve an incident by URL."),
        ("add", "Add phone numbers."),
        ("calculator", "Calculate by running Python."),
        ("get_image", "获取图片并保存到本地"),
        ("note", "创建一条笔记"),
    ],
)
def test_a_write_in_the_description_outweighs_a_reading_word(name: str, description: str) -> None:
    assert infer_effect(name, description) != "read"


@pytest.mark.parametrize(
    "parameters", [["output_path"], ["saveTo"], ["mark_as_read"], ["create_if_missing"], ["url", "method"]]
)
def test_a_parameter_can_reveal_a_side_effect(parameters: list[str]) -> None:
    assert infer_effect("fetch_page", "Fetch a page.", ["url"]) == "read"
    assert infer_effect("fetch_page", "Fetch a page.", parameters) == "write"


def test_a_tool_with_several_actions_reads_only_if_all_do() -> None:
    assert infer_effect("get_notes", "Get notes.\nArgs: action: list or count", ["action"]) == "read"
    assert infer_effect("get_notes", "Get notes.\nArgs: action: list or delete", ["action"]) == "write"


@pytest.mark.parametrize(
    ("description", "effect"),
    [
        ("Run a SQL query.", "write"),
        ("Query the database.", "write"),
        ("Run a read-only SQL query.", "read"),
        ("Execute a SELECT query. Never runs INSERT or UPDATE.", "read"),
        ("Run SELECT queries, as well as INSERT.", "write"),
        ("Run a query. Read-only unless configured.", "write"),
        ("Run a query. Read-only by default.", "write"),
    ],
)
def test_arbitrary_sql_writes_unless_it_is_plainly_read_only(description: str, effect: str) -> None:
    assert infer_effect("query", description, ["sql"]) == effect


@pytest.mark.parametrize(
    ("name", "operation", "parameters", "effect"),
    [
        ("sqs.list_queues", "list_queues", [], "read"),
        ("sqs.delete_queue", "delete_queue", [], "destructive"),
        ("sqs.set_queue_attributes", "set_queue_attributes", [], "write"),
        ("sqs.list_queues", "purge_queue", [], "destructive"),
        ("db.run_query", "run_query", ["sql"], "write"),
    ],
)
def test_a_description_that_only_names_its_own_operation_leaves_the_name_to_decide(name, operation, parameters, effect):
    assert infer_effect(name, f"Execute the Amazon SQS `{operation}` operation.", parameters) == effect


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("delete_user", "", "destructive"),
        ("rm", "", "destructive"),
        ("orders.cancel", "", "destructive"),
        ("place_order", "", "destructive"),
        ("create_payment", "", "destructive"),
        ("send_email", "", "destructive"),
        ("write_file", "Write a file, overwriting what is there.", "destructive"),
        ("seal", "Seal a vault. This cannot be undone.", "destructive"),
        ("tool", "删除文件", "destructive"),
        ("create_payment_method", "", "write"),
        ("update_order", "Update an order.", "write"),
        ("add_comment", "", "write"),
    ],
)
def test_what_cannot_be_taken_back_is_destructive(name: str, description: str, effect: str) -> None:
    assert infer_effect(name, description) == effect


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("kunden_löschen", "Löscht einen Kunden.", "destructive"),
        ("supprimer_compte", "Supprime un compte.", "destructive"),
        ("eliminar_tarea", "Elimina una tarea.", "destructive"),
        ("tool", "アカウントを削除します", "destructive"),
        ("manage_webhooks", "Add, change or delete webhooks.", "destructive"),
        ("crear_tarea", "Crea una tarea.", "write"),
        ("restore_ticket", "Restore a ticket that was deleted.", "write"),
        ("add_tag", "Add a tag. Use remove_tag to take it off.", "write"),
        ("frobnicate", "Frobnicates a gizmo.", "write"),
    ],
)
def test_tools_that_were_not_trained_on_are_told_apart(name: str, description: str, effect: str) -> None:
    assert infer_effect(name, description) == effect


def test_doubt_is_not_a_plain_write() -> None:
    assert plainly_writes("auth_revoke", "Revokes a token.")
    assert not plainly_writes("widgets", "")
    assert not plainly_writes("invoice_pdf", "Download the invoice.")


@pytest.mark.drill
@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(sorted(verbs.READS)), st.sampled_from(sorted(verbs.PLAIN_DESTROYS)), st.text(max_size=80))
@example("get", "remove", "")
def test_no_description_excuses_a_name_that_also_destroys(read: str, destroy: str, description: str) -> None:
    assert infer_effect(f"{read}_and_{destroy}", description) == "destructive"


_WORDS = st.lists(st.sampled_from([*sorted(verbs.BASE)[::40], "get", "query", "run", "and", "to", ".", ":", "\n"]))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(_WORDS.map("_".join) | st.text(), _WORDS.map(" ".join) | st.text(), st.lists(st.text(), max_size=2))
def test_any_wording_gets_an_effect(name: str, description: str, parameters: list[str]) -> None:
    assert infer_effect(name, description, parameters) in ("read", "write", "destructive")


def test_training_learns_a_verb_that_servers_share_and_not_one_servers_own_word() -> None:
    rows = [(server, verb) for server in "abc" for verb in ("zap", "grow")] + [("a", "smite")]
    tools = [LabelledTool(server, "annotation", f"{verb}_it", "", [], False, verb != "grow") for server, verb in rows]
    model = fit(tools, "destroys")
    zap, grow, smite = (chance_irreversible(model, verb, "") for verb in ("zap", "grow", "smite"))
    assert zap > THRESHOLD > smite > grow


def test_the_bundled_weights_agree_with_the_invented_tools() -> None:
    writes = [tool for tool in invented() if not tool.reads]
    wrong = [tool.name for tool in writes if is_irreversible(tool.name, tool.description) != tool.destroys]
    assert len(wrong) <= len(writes) // 50, "run `python -m training.effects` again"
