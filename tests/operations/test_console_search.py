"""What the console finds and reads, without a browser."""

import random
import threading
import time
from pathlib import Path

import pytest
from bank import LARGE, PAY
from fastapi import Request, Response
from harness import eventually
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.datastructures import QueryParams

from rsta.core.errors import RequestError
from rsta.core.requests import RankRequest
from rsta.core.state import Utterance
from rsta.core.utility import Weights
from rsta.core.values import visible
from rsta.frontends.http.console.drafts import Draft
from rsta.frontends.http.console.jobs import Jobs
from rsta.frontends.http.console.pages import render
from rsta.frontends.http.console.timeline import TimelineEntry, sources_of
from rsta.learning.diagnose.search import Filter, search
from rsta.learning.diagnose.what_if import what_if
from rsta.store.browsing import Selection


def found(bank, wanted, most=50, seconds=60):
    """All pages of a search."""
    ids, after = [], ""
    while True:
        page = search(bank.log, Weights(), wanted, after, most, seconds)
        ids += [listed.id for listed, _ in page.trajectories]
        if not page.stopped_at:
            return ids
        after = page.stopped_at.id


def test_a_search_finds_words_and_parts_of_ids(replica):
    bank = replica(LARGE)
    plain = bank.service.rank_actions('Refund 100% of the "Überweisung"', principal={"id": "kim@example.org"})
    chat = bank.service.rank_actions(messages=[{"role": "user", "content": "Refund my lamp"}])
    held = bank.pay(900, task="Pay the rent")
    first, second, third = plain.trajectory_id, chat.trajectory_id, held.trajectory_id
    expected = {
        "refund": [second, first],
        "LAMP refund": [second],
        '"überweisung"': [first],
        "100%": [first],
        "%": [first],
        "kim@": [first],
        "messages": [],  # a key of the stored JSON
        first[5:15]: [first],
        chat.slate_id[:10]: [second],
        chat.interventions[0].id: [second],
        held.approval_id[6:]: [third],
    }
    assert {words: found(bank, Filter(Selection(words))) for words in expected} == expected


def test_filters_agree_with_the_log_however_the_search_is_cut_into_pages(replica):
    bank, ids, now = replica(LARGE), [], time.time()
    for day, (amount, success) in enumerate([(1, True), (900, False), (2, None), (901, True), (3, False)]):
        bank.skipped = -86_400 * day
        ids.append(bank.pay(amount, k=0).trajectory_id)
        bank.service.report_outcome(ids[-1], success)
    expected = {
        Filter(): [0, 1, 2, 3, 4],
        Filter(outcome="success"): [0, 3],
        Filter(outcome="wrong"): [1, 4],
        Filter(outcome="none"): [2],
        Filter(asked="request"): [1, 3],
        Filter(asked="question"): [],
        Filter(stage="unknown", failure_mode="none named"): [1, 4],
        Filter(stage="ranking"): [],
        Filter(Selection(since=now - 3.5 * 86_400, until=now - 0.5 * 86_400), outcome="known"): [1, 3],
    }
    for wanted, places in expected.items():
        for limits in ({}, {"most": 1}, {"seconds": 0}):
            assert found(bank, wanted, **limits) == [ids[at] for at in places], (wanted, limits)


def test_a_number_in_the_playground_is_read_as_meant_or_asked_about(replica):
    Path("payees.csv").write_text("payee,fraud,limit\nP-17,0.617,1500\n")
    service = replica(signals={"payees": {"file": "payees.csv", "key": "payee"}}).service
    request = RankRequest(
        task="Pay 90 to P-17", proposed=[{"object": PAY, "parameters": {"payee": "P-17", "amount": 9}}]
    )
    cells = {cell.column: cell for cell in what_if(service, request, {}, 0).cells}

    def read(column, text):
        return what_if(service, request, {cells[column].id: text}, 0).cells[cells[column]][1]

    typed = {"40%": 0.4, "0,001": 0.001, "1.234": 1.234, "1,200.50": 1200.5, "1.200,50": 1200.5, "$1 200": 1200}
    assert {text: read("fraud", text) for text in typed} == typed
    for column, text, question in (("limit", "1,200", "1200 or 1.2"), ("limit", "40%", "0.4 or 40")):
        with pytest.raises(RequestError, match=f"could mean {question}"):
            read(column, text)


def test_a_quick_count_is_made_anew_and_a_slow_one_leaves_the_last_standing_with_its_own_time():
    quick, slow, may_end = Jobs(60, lambda took: 0), Jobs(0, lambda took: 0), threading.Event()
    eventually(lambda: quick.result("key", lambda: "old"))
    asked_at = time.time()
    begun, figures = quick.result("key", lambda: "new")
    assert (figures, begun >= asked_at) == ("new", True) or (figures, begun < asked_at) == ("old", True)
    assert quick.result("key", lambda: "new")[1] == "new"
    eventually(lambda: slow.result("key", lambda: "old"))
    asked_at = time.time()
    begun, figures = slow.result("key", lambda: may_end.wait(60))
    may_end.set()
    assert (figures, begun < asked_at) == ("old", True)


@pytest.mark.parametrize(("length", "is_kept"), [(200, True), (2_000, False)])
def test_a_draft_fits_a_cookie_or_says_that_it_did_not(length, is_kept):
    reason = "".join(random.Random(0).choices([chr(n) for n in range(0x4E00, 0x9FFF)], k=length))
    Draft(QueryParams({"back": "/approvals/a_1", "answer": "reject", "reason": reason})).keep(sent := Response(), "/c")
    cookie = sent.headers["set-cookie"].partition(";")[0].encode()

    def kept_on(path):
        scope = {"type": "http", "method": "GET", "root_path": "/c", "path": path, "headers": [(b"cookie", cookie)]}
        return Draft.kept_for(Request(scope))

    draft = kept_on("/c/approvals/a_1")
    assert (draft.what, len(cookie) < 4_096, bool(kept_on("/c/approvals/a_2"))) == ("rejection", True, False)
    assert (draft.fields.get("reason") == reason, "too_long" not in draft.fields) == (is_kept, is_kept)


def shown(text):
    return render("problem", {"message": text, "visitor": None, "draft": None, "unsaved": None}).decode()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.characters(categories=["Cf", "Cc", "Co", "Zl", "Zp"], exclude_characters="\n\t")
    | st.sampled_from("\u3164\ufe01")
)
def test_no_page_hides_a_character(hidden):
    page = shown(f"Pay {hidden}001")
    assert (hidden in page, f"Pay {visible(hidden)}001" in page) == (False, True)


def test_prose_keeps_the_marks_that_belong_to_it():
    prose = "می\u200cخواهم\n12\xa0€ ❤\ufe0f 👩\u200d💻"
    assert prose in shown(prose)


@pytest.mark.parametrize(
    ("value", "said", "found"),
    [
        (1200, "Refund $1,200.00.", True),
        (12.5, "It was 12.50", True),
        (90, "Pay 900", False),
        (90, "Pay 90.5 or 1.90", False),
        ("A-1", "Order A-17", False),
        (["a-17", 3], "3 of A-17", True),
        (["A-17", 4], "3 of A-17", False),
    ],
)
def test_evidence_is_the_whole_value_and_no_part_of_another(value, said, found):
    assert bool(sources_of(value, [TimelineEntry(0, "said", Utterance("principal", said))])) == found
