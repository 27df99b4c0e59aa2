import pytest
from made_tools import SHOP, ran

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
    assert steps(lean)[0] == ("act", "get_order", {"order_id": "A-17"})
    assert steps(bare.rank_actions(messages=OPENAI, tools=SHOP)) == steps(lean)
    assert steps(bare.rank_actions(messages=ANTHROPIC, tools=SHOP)) == steps(lean)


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
