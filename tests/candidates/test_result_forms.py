"""Results as servers really write them, and the pages that follow them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tools import TEXT, WHOLE, tool

from rsta.candidates.grounding.facts import facts_of
from rsta.candidates.grounding.paging import next_page
from rsta.core.state import Step
from rsta.sources.tools.tool_lists import read_tools

FORMS = {
    "JSON after a sentence": 'Found 2:\n[{"id": "r-1", "title": "Boiler"}, {"id": "r-2", "title": "Roof leak"}]',
    "one JSON value a block": '{"id": "r-1", "title": "Boiler"}\n{"id": "r-2", "title": "Roof leak"}',
    "JSON cut short": '[{"id":"r-1","title":"Boiler"},{"id":"r-2","title":"Roof leak"},{"id":"r',
    "text inside JSON": '{"result": "id: r-1\\ntitle: Boiler\\nid: r-2\\ntitle: Roof leak"}',
    "Python": "[{'id': 'r-1', 'title': 'Boiler', 'due': None}, {'id': 'r-2', 'title': 'Roof leak', 'due': None}]",
    "Python with objects": "[{'id': 'r-1', 'title': 'Boiler', 'n': Decimal('1')}, {'id': 'r-2', 'title': 'Roof leak'}]",
    "YAML": "repairs:\n- id: r-1\n  title: Boiler\n- id: 'r-2'\n  title: Roof leak\n",
    "Markdown": "| id | title |\n|---|---|\n| r-1 | Boiler |\n| r-2 | Roof leak |",
    "boxes": "┌─────┬───────┐\n│ id │ title │\n├─────┼───────┤\n│ r-1 │ Boiler │\n│ r-2 │ Roof leak │\n└─────┴───────┘",
    "CSV": 'id,title\nr-1,Boiler\nr-2,"Roof leak"',
    "tabs": "id\ttitle\nr-1\tBoiler\nr-2\tRoof leak",
    "lines of pairs": "1. **ID**: r-1 | Title: Boiler\n2. **ID**: r-2 | Title: Roof leak",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_id_keeps_the_record_that_it_stands_in(form):
    facts = facts_of(Step("list_repairs", {}, FORMS[form])).results
    records = {fact.value: fact.record.terms for fact in reversed(facts) if fact.key == {"id"}}
    assert "boiler" in records["r-1"] and "roof" not in records["r-1"]
    assert "roof" in records["r-2"] and "boiler" not in records["r-2"]


def test_a_folders_listing_offers_whole_paths():
    step = Step("list_directory", {"path": "/srv/site/"}, "[DIR] img\n[FILE] index.html (2 KB)")
    assert {"/srv/site/img", "/srv/site/index.html"} <= {fact.value for fact in facts_of(step).results}


PIECES = st.sampled_from([*"{}[]()'\"|,:\n\t-\\ ", "id", ": ", "1", "\x00", "│", "None", "Decimal", "é"])


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(PIECES, max_size=40).map("".join))
def test_any_text_is_read_and_no_value_is_invented(text):
    for fact in facts_of(Step("read", {}, text)).results:
        if isinstance(fact.value, str):
            assert all(letter in text for letter in fact.value if letter.isalpha())


@pytest.mark.parametrize(
    ("takes", "sent", "result", "following"),
    [
        ({"cursor": TEXT}, {}, {"rows": [1], "next_cursor": "c2"}, {"cursor": "c2"}),
        ({"pageToken": TEXT, "q": TEXT}, {"q": "a"}, {"nextPageToken": "t"}, {"q": "a", "pageToken": "t"}),
        ({"after": TEXT}, {}, {"pageInfo": {"hasNextPage": True, "endCursor": "e"}}, {"after": "e"}),
        ({"cursor": TEXT}, {}, "- id: a\n- id: b\nnext_cursor: c2", {"cursor": "c2"}),
        ({"offset": WHOLE}, {"offset": 2}, {"rows": [1, 2], "has_more": True}, {"offset": 4}),
        ({"page": WHOLE, "per_page": WHOLE}, {}, {"rows": [1], "has_more": True}, {"page": 2}),
        ({"starting_after": TEXT}, {}, {"data": [{"id": "x"}], "has_more": True}, {"starting_after": "x"}),
        ({"cursor": TEXT}, {}, {"rows": [1], "next_cursor": ""}, None),
        ({"cursor": TEXT}, {"cursor": "c2"}, {"rows": [1], "next_cursor": "c2"}, None),
        ({"after": TEXT}, {}, {"pageInfo": {"hasNextPage": False, "endCursor": "e"}}, None),
        ({"access_token": TEXT, "created_after": TEXT}, {}, {"next_token": "t", "has_more": True}, None),
    ],
)
def test_the_next_page_is_the_same_call_moved_on(takes, sent, result, following):
    (listing,), _ = read_tools([tool("list_things", "", takes)])
    found = next_page(listing, Step("list_things", sent, result))
    assert (found and found[1]) == following
