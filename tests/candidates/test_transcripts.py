import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tools import SHOP, calls, likeliest, ran
from message_kit import FORMS, in_form

import rsta
from rsta.candidates.transcript import read_messages

TASK, RESULT = "Where is my order? I am customer C-12.", '{"customer_id": "C-12", "orders": ["A-17"]}'
ARGUMENTS = {"customer_id": "C-12"}
OPENAI = [
    {"role": "user", "content": TASK},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "function": {"name": "get_customer", "arguments": '{"customer_id": "C-12"}'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": RESULT},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": TASK}, {"type": "image", "source": {}}]},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "get_customer", "input": ARGUMENTS}]},
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": RESULT}]}],
    },
]


def steps(slate):
    return [(step.mode, step.object, step.parameters) for step in slate.interventions]


def test_both_message_forms_and_the_lean_path_give_one_slate(bare):
    opening = bare.rank_actions(TASK, tools=SHOP)
    wrapped = {"content": [{"type": "text", "text": RESULT}], "isError": False}
    lean = bare.rank_actions(trajectory_id=opening.trajectory_id, observed=[ran("get_customer", wrapped, **ARGUMENTS)])
    assert likeliest(calls(lean, "get_order")[0], "order_id") == "A-17"
    assert steps(bare.rank_actions(messages=OPENAI, tools=SHOP)) == steps(lean)
    assert steps(bare.rank_actions(messages=ANTHROPIC, tools=SHOP)) == steps(lean)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events_and_slate(bare, form):
    assert read_messages(in_form(form, OPENAI)) == read_messages(OPENAI)
    slates = (bare.rank_actions(messages=messages, tools=SHOP) for messages in (OPENAI, in_form(form, OPENAI)))
    assert steps(next(slates)) == steps(next(slates))


@pytest.mark.parametrize("name", ["get_customer", "mcp__shop__get_customer", "shop_get_customer"])
def test_a_call_under_a_clients_own_name_for_the_tool_counts_as_made(bare, name):
    tools = [tool | {"name": f"shop.{tool['name']}"} for tool in SHOP]

    def after(name):
        call = {"type": "mcp_call", "id": "1", "name": name, "arguments": ARGUMENTS, "output": RESULT}
        return steps(bare.rank_actions(messages=[OPENAI[0], call], tools=tools, k=50))

    assert after(name) == after("shop.get_customer") != after("fetch_weather")


@pytest.mark.parametrize(
    "result",
    [
        {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"json": {}}], "status": "error"}}]},
        {"role": "user", "parts": [{"function_response": {"name": "get_customer", "response": {"error": "Down"}}}]},
        {"type": "tool", "data": {"tool_call_id": "1", "content": "Down", "status": "error"}},
        {"role": "tool", "content": [{"type": "tool-result", "output": {"type": "error-text", "value": "Down"}}]},
        {"role": "tool", "content": [{"type": "tool-result", "output": {"type": "execution-denied"}}]},
        {"role": "tool", "content": [{"type": "tool-result", "result": "Down", "isError": True}]},
        {"role": "tool", "content": {"content": [{"type": "text", "text": "Down"}], "isError": True}},
    ],
)
def test_a_failure_is_read_as_one_and_never_as_the_principals_words(result):
    (_, step), warnings = read_messages([*OPENAI[:2], result])
    assert (step.failed, warnings) == (True, [])


def test_free_text_and_a_providers_own_tools_are_calls_too():
    events, _ = read_messages(
        [
            {"type": "custom_tool_call", "call_id": "1", "name": "run_sql", "input": "SELECT 1"},
            {"type": "web_search_call", "id": "2", "action": {"query": "rain"}, "status": "completed"},
            {"type": "custom_tool_call_output", "call_id": "1", "output": [{"type": "input_text", "text": "1"}]},
        ]
    )
    found = [(step.object, step.parameters, step.result) for step in events]
    assert found == [("run_sql", {"input": "SELECT 1"}, "1"), ("web_search", {"query": "rain"}, None)]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"role": "assistant", "content": [{"type": "invoke", "name": "cancel_order"}]}, "'invoke'"),
        ({"role": "assistant", "parts": [{"useTool": {"name": "cancel_order"}}]}, "'useTool'"),
        ({"role": "assistant", "function_calls": [{"name": "cancel_order"}]}, "'function_calls'"),
        ({"type": "item_reference", "id": "fc_1"}, "'item_reference'"),
    ],
)
def test_what_may_be_a_call_in_an_unknown_form_is_named(message, named):
    [warning] = read_messages([OPENAI[0], message])[1]
    assert f"{named} in messages.1" in warning


_KEYS = st.sampled_from(
    [
        "role",
        "type",
        "content",
        "parts",
        "text",
        "data",
        "kwargs",
        "id",
        "name",
        "input",
        "output",
        "value",
        "state",
        "toolCallId",
        "tool_call_id",
        "tool_calls",
        "function",
        "custom",
        "function_call",
        "functionCall",
        "functionResponse",
        "response",
        "toolUse",
        "toolResult",
        "toolInvocation",
        "json",
    ]
)
_WORDS = st.sampled_from(
    [
        "user",
        "assistant",
        "tool",
        "ai",
        "constructor",
        "text",
        "tool_use",
        "tool-result",
        "tool-invocation",
        "mcp_call",
        "shell_call",
        "result",
        "{",
    ]
)
_ANY = st.recursive(
    _WORDS | st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)
_BLOCKS = st.builds(dict.__or__, st.dictionaries(_KEYS, _ANY, max_size=4), st.fixed_dictionaries({"type": _WORDS}))


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(_BLOCKS | st.fixed_dictionaries({"role": _WORDS, "content": st.lists(_BLOCKS, max_size=2)}))
def test_any_message_is_read_or_refused_by_name(message):
    try:
        events, _ = read_messages([*OPENAI[:2], message])
    except rsta.RequestError as error:
        events = read_messages(OPENAI)[0]
        assert "messages.2" in str(error)
    assert events[1].object == "get_customer"


def test_results_find_their_calls_in_any_order():
    made = [{"id": id, "function": {"name": id, "arguments": "{}"}} for id in ("first", "second")]
    results = [{"role": "tool", "tool_call_id": id, "content": f"of {id}"} for id in ("second", "first")]
    events, _ = read_messages([{"role": "assistant", "tool_calls": made}, *results])
    assert [(event.object, event.result) for event in events] == [("first", "of first"), ("second", "of second")]


def test_broken_arguments_and_stray_results_are_warned_of_not_refused(bare):
    broken = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "get_order", "arguments": "{oops"}}]}
    stray = {"role": "tool", "tool_call_id": "9", "content": "?"}
    warnings = bare.rank_actions(messages=[OPENAI[0], broken, stray], tools=SHOP).warnings
    assert "arguments of get_order in messages.1" in warnings[0] and "messages.2 answers no earlier call" in warnings[1]


@pytest.mark.parametrize(
    ("messages", "advice"),
    [
        ([{"role": "customer", "content": "hi"}], "messages.0` has the role 'customer'; use user"),
        ([{"role": "system", "content": "Be kind."}], "no words of the user"),
        ([{"role": "user", "content": 5}], "must be text"),
    ],
)
def test_an_unusable_conversation_says_what_to_change(bare, messages, advice):
    with pytest.raises(rsta.RequestError, match=advice):
        bare.rank_actions(messages=messages)


def test_a_trajectory_cannot_change_hands(bare):
    slate = bare.rank_actions(TASK, principal={"id": "ann"})
    with pytest.raises(rsta.RequestError, match="another principal"):
        bare.rank_actions(trajectory_id=slate.trajectory_id, principal={"id": "bob"})


def test_a_result_that_is_not_json_is_named(bare):
    with pytest.raises(rsta.RequestError, match=r"observed\.0\.result has a key that is not text"):
        bare.rank_actions(TASK, observed=[ran("count", {1: 2})])
