import json
from pathlib import Path

import pytest
from ruled_shop import call, first, propose, ran, shop

from rsta.core.errors import ConfigError

REFUND = call("shop.refund", order_id="o1", amount=40)
DATABASE = {
    "shop": {
        "orders": {"o1": {"customer": "u7", "lines": [{"price": 10}, {"price": 25.5}]}, "o2": {"customer": "u8"}},
        "customers": {"u7": {"id": "u7", "tier": "platinum-4173"}},
    }
}
SIGNALS = """
signals:
  orders: {file: db.json, path: shop.orders, key: id, by: lookup}
  customers: {file: db.json, path: shop.customers, key: id, by: lookup}
"""


def ruled(when, **more):
    Path("db.json").write_text(json.dumps(DATABASE))
    more["rules"] = [{"name": "r", "object": "shop.refund", "when": when, "require": "forbid"}]
    return shop(SIGNALS + "".join(f"{key}: {json.dumps(value)}\n" for key, value in more.items()))


def matches(when, *observed, **more):
    """None if it cannot be evaluated."""
    with ruled(when, **more) as service:
        return {"abstain": True, "act": False, "escalate": None}[first(service, REFUND, *observed).mode]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("sum(lookup('orders', args.order_id).lines.map(l, l.price)) == 35.5", True),
        ("sum([]) == 0", True),
        ("sum(['1']) == 1", None),
        ("lookup('customers', lookup('orders', 'o1').customer).tier.startsWith('plat')", True),
        ("['o1', 'o2'].all(id, lookup('orders', id).customer == 'u7')", False),
        ("lookup('orders', 'o3') == null", True),
        ("lookup('orders', null) == null", None),
        ("coalesce(lookup('orders', 'o3'), {'customer': 'x'}).customer == 'x'", True),
        ("time('2030-07-01 12:00', 'Europe/Berlin') == timestamp('2030-07-01T10:00:00Z')", True),
        ("time('2030-07-01') == time('2030-07-01T02:00:00+02:00', 'Asia/Tokyo')", True),
        ("time('soon') < now", None),
        ("said.exists(turn, turn.contains('customer u7'))", True),
    ],
)
def test_functions(when, expected):
    assert matches(when) is expected


def test_the_clock_can_be_fixed():
    assert matches("now == time('2001-02-03T04:00:00')", clock="2001-02-03T05:00:00+01:00")


def test_latest_is_the_last_good_result_for_the_same_record():
    steps = [
        ran("shop.get_order", {"state": "open"}, id="o1"),
        ran("shop.reserve", {"id": "o1", "state": "paid"}, product="A1", quantity=1),
        ran("shop.get_order", {"state": "lost"}, id="o2"),
        ran("shop.get_order", {"error": "down"}, id="o1"),
    ]
    assert matches("latest('shop.*', {'id': args.order_id}).state == 'paid'", *steps)
    assert matches("latest(['shop.get_order'], {'id': args.order_id}).state == 'open'", *steps)
    assert matches("latest('shop.get_order').state == 'lost' && latest('ops.*') == null", *steps)


def test_names_keep_precedence_and_capture_nothing():
    names = {"fee": "1 + 2  // a comment", "listed(x)": "[1, 2].exists(n, n == x)", "twice(x)": "x * 2"}
    assert matches("fee * 2 == 6 && twice(fee + 1) == 8 && {'fee': 1}.fee == 1 && size('fee') == 3", let=names)
    assert matches("[5].exists(n, listed(n))", let=names) is False


@pytest.mark.parametrize(
    ("when", "names", "complaint"),
    [
        ("true", {"a": "b", "b": "1"}, "line 6: `a`: CEL does not know `b`"),
        ("true", {"args": "1"}, "`args` already has a meaning"),
        ("twice(1, 2) > 0", {"twice(x)": "x * 2"}, r"write it as twice\(x\)"),
        ("[1].all(fee, fee > 0)", {"fee": "1"}, "a loop cannot use it too"),
        ("feee > 0", {"fee": "1"}, "Did you mean 'fee'"),
        ("lookup('order', 'o1') == null", {}, "no signal named 'order'. Did you mean 'orders'"),
        ("lookup(args.order_id, 'o1') == null", {}, "name in quotes"),
        ("has(signals.orders)", {}, "joins no call"),
    ],
)
def test_a_mistake_stops_start_up(when, names, complaint):
    with pytest.raises(ConfigError, match=complaint):
        ruled(when, let=names)


def test_a_row_that_was_looked_up_reaches_no_agent():
    with ruled("lookup('customers', 'u7').tier > 1") as service:
        slate = propose(service, REFUND)
    assert slate.interventions[0].mode == "escalate"
    assert "4173" not in slate.model_dump_json()


@pytest.mark.parametrize("when", ["row != null", "has(row.flag)", "coalesce(row, {}) != {}", "[1].exists(n, row.flag)"])
def test_an_outage_does_not_pass_for_no_row(when):
    Path("lost_flags.py").write_text("class Flags:\n    def lookup(self, key):\n        raise OSError('down')\n")
    config = f"""
    signals: {{flags: {{provider: "lost_flags:Flags", by: lookup}}}}
    let: {{row: "lookup('flags', args.order_id)"}}
    rules: [{{name: r, object: shop.refund, when: "{when}", require: forbid}}]
    """
    with shop(config) as service:
        step = first(service, REFUND)
    assert step.mode == "escalate"
    assert "the signal flags is unavailable" in step.reasons[0]
