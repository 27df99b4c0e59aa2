"""`values()`, by which an expression reads a result of any shape."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.config.expressions import CHECK_VARIABLES, Expression
from rsta.core.text.result_values import values_by_name


@pytest.mark.parametrize(
    ("result", "holds"),
    [
        ([{"lag": 3}, {"lag": "12"}], 'values(result, "lag").max == 12 && values(result, "lag").min == 3'),
        ("| host | state |\n|---|---|\n| a | up |\n| b | down |", 'values(result, "state").text == "down, up"'),
        ("host,lag\na,3\nb,9", 'values(result, "host").count == 2'),
        ("Balance is $1,204.50 after 1 fee", 'values(result, "balance").max == 1204.5'),
        ("Found 1 error", 'values(result, "errors").max == 1'),
        ("p95: 820 ms", 'values(result, "p95").max == 820'),
        ("Invoice INV-1204 of 2031-02-01, version 1.2.3", '!has(values(result, "invoice").max)'),
        ({"ok": True}, '!has(values(result, "lag").count) && values(result, "ok").text == "true"'),
        ("[]", 'values(result, "").count == 0'),
    ],
)
def test_it_sums_up_records_tables_and_prose(result, holds):
    assert Expression(holds, CHECK_VARIABLES, bool).evaluate({"result": result})


_TEXTS = st.text('ab1.,:|-\n{["$ ²٣', max_size=40)
_PLAIN = st.none() | st.booleans() | st.integers() | _TEXTS
_RESULTS = st.recursive(_PLAIN, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXTS, inner, max_size=3))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(_RESULTS)
def test_any_result_can_be_summed_up(result):
    assert all(one.get("min", 0) <= one.get("max", 0) for one in values_by_name(result).values())
