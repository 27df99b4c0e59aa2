"""The model-written cases that the second look learns from."""

import pytest

from training.scripts import read_script
from training.second_look.examples import run_of
from training.second_look.written import written_in

SCRIPT = """
SERVICE shop
TOOL read shop.list_orders() List the orders.
TOOL write shop.cancel_order(id, reason?) Cancel an order.
USER Cancel my lamp order
CALL shop.list_orders {}
GOT [{"id": "A-1", "item": "lamp"}, {"id": "A-2", "item": "lamp"}]
ASK Which one?
USER The first.
CALL shop.cancel_order {"id": "A-1", "reason": "asked"}
GOT done
"""


def cases(folder, *lines):
    (folder / "script").write_text(SCRIPT)
    (folder / "cases.txt").write_text("\n".join(["SERVICE shop", *lines]))
    return list(written_in([run_of("recorded", run) for run in read_script(folder / "script")], folder))


def test_a_line_cuts_the_run_and_changes_its_call_or_its_words(tmp_path):
    lines = "0 1 value =2 {id: A-2}", "0 1. ambiguous =2", "0 0 right cancel_order {id: A-1} | + It is A-1."
    other, unasked, right = cases(tmp_path, *lines)
    assert (other.step.parameters, other.conversation.latest) == ({"id": "A-2", "reason": "asked"}, "the first.")
    assert (len(unasked.events), "tie" in unasked.checks) == (2, True)
    assert (right.checks, right.conversation.latest) == ((), "cancel my lamp order. it is a-1.")


@pytest.mark.parametrize("line", ["0 1 odd =2", "0 1 value =9", "0 1 value no_such_tool", "0 1 value =2 {id: [}"])
def test_a_wrong_line_is_named(tmp_path, line):
    with pytest.raises(ValueError, match=r"cases\.txt, line 2"):
        cases(tmp_path, line)
