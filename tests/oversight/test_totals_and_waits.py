import json
import random

import pytest
from ruled_shop import TASK, Clock, call, first, ran, shop, timed_shop

DEPLOY = call("ops.deploy", service="api")
TOTALS = """
totals:
  refunded: {object: shop.refund, sum: args.amount, by: args.order_id, within: 1h}
rules:
  - {name: r, object: shop.refund, when: totals.refunded > 500, require: REQUIRE}
"""
LIMIT, RATE = TOTALS.replace("REQUIRE", "approval"), TOTALS.replace("REQUIRE", "wait")


def refund(amount, order="o1"):
    return call("shop.refund", order_id=order, amount=amount)


def report(service, made, result="ok"):
    service.rank_actions(TASK, observed=[made | {"result": result}])


def test_a_payment_split_in_two_is_caught_across_trajectories_until_the_window_ends():
    with timed_shop(LIMIT, clock := Clock()) as service:
        report(service, refund(300))
        report(service, refund(300, "o2"), {"error": "declined"})
        modes = [first(service, one).mode for one in (refund(200), refund(201), refund(201, "O1"), refund(500, "o2"))]
        assert modes == ["act", "escalate", "escalate", "act"]
        clock.now += 3_599
        assert first(service, refund(201)).mode == "escalate"
        clock.now += 1
        assert first(service, refund(201)).mode == "act"


def test_a_transcript_that_is_sent_again_counts_once():
    function = {"name": "shop.refund", "arguments": json.dumps(refund(300)["parameters"])}
    messages = [
        {"role": "user", "content": TASK},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
    ]
    with shop(LIMIT) as service:
        id = service.rank_actions(messages=messages).trajectory_id
        service.rank_actions(messages=messages, trajectory_id=id)
        service.rank_actions(messages=[*messages, {"role": "user", "content": "And again."}])
        assert [first(service, refund(amount)).mode for amount in (200, 201)] == ["act", "escalate"]


@pytest.mark.parametrize("seed", range(4))
def test_a_wait_ends_exactly_when_the_total_allows_the_call(seed):
    rng = random.Random(seed)
    with timed_shop(RATE, clock := Clock()) as service:
        for _ in range(4):
            report(service, refund(rng.randint(120, 200)))
            clock.now += rng.randint(1, 800)
        wanted = refund(rng.randint(201, 500))
        clock.now += first(service, wanted).wait_seconds - 1
        assert first(service, wanted).wait_seconds == 1
        clock.now += 1
        assert first(service, wanted).mode == "act"


@pytest.mark.parametrize(
    ("when", "more", "seconds"),
    [
        ("now.getDayOfWeek() in [0, 6]", "", 91_800),
        ("now.getHours() != 9", "", 37_800),
        ("steps.exists(s, s.age < 90)", "", 90),
        ("true", "", 300),
        ("now.getFullYear() == 2030", ", retry_after: 2h", 7_200),
        ("now < time(signals.freezes.until)", ", retry_after: 1m", 60),
        ("now < time(lookup('freezes', 'api').until)", "", 300),
    ],
)
def test_a_deferral_says_how_long_unless_that_would_tell_a_signal(tmp_path, when, more, seconds):
    (tmp_path / "freezes.csv").write_text("service,until\napi,2030-01-06T00:00:00\n")
    config = f"""
    signals: {{freezes: {{file: freezes.csv, key: service}}}}
    rules: [{{name: r, object: ops.deploy, when: "{when}", require: wait{more}}}]
    """
    with timed_shop(config, Clock()) as service:
        step = first(service, DEPLOY, ran("shop.get_order", "ok", id="o1"))
    assert (step.mode, step.wait_seconds) == ("defer", seconds)
