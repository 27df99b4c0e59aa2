"""On a large catalog, only the tools that can reach the slate are filled in and scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tools import SHOP, filler, objects, ran, service

from rsta.candidates.context import Context
from rsta.core.state import State, Utterance
from rsta.rankers.features.columns import best_in_group, overlap, rank
from rsta.store.log import Log

LARGE = [*filler(200), *SHOP]
TASK = "Refund 20 of order A-17"


@pytest.fixture
def large():
    with service(LARGE) as started:
        yield started


def weighed(service, slate):
    return set(Log(service.database).decision(slate.slate_id).ranking.features.objects)


def test_a_longer_slate_weighs_more_tools_and_is_full(large):
    short, long = (large.rank_actions(TASK, k=k) for k in (5, 50))
    assert len(weighed(large, short)) == 10
    assert weighed(large, short) < weighed(large, long)
    assert len(long.interventions) == 50
    assert objects(short)[0] == objects(long)[0]


def test_a_small_catalog_is_weighed_whole():
    with service([*filler(40), *SHOP]) as small:
        assert len(weighed(small, small.rank_actions(TASK, k=1))) == 47


def test_a_tool_that_was_named_called_or_intended_is_never_left_out(large):
    task, called = f"{TASK}, whatever polish_kiln_28 says", ran("oil_barge_52", "done")
    slate = large.rank_actions(task, observed=[called], intent="I will drain the silo.", k=1)
    assert {"polish_kiln_28", "oil_barge_52", "drain_silo_66"} <= weighed(large, slate)


def test_a_tool_that_served_an_earlier_task_is_never_left_out(large):
    found, shortlisted = (weighed(large, large.rank_actions(TASK, k=k)) for k in (24, 5))
    unlikely = min(found - shortlisted)
    earlier = large.rank_actions("Give the money back", observed=[ran(unlikely, "done")])
    large.report_outcome(earlier.trajectory_id, True)
    assert unlikely in weighed(large, large.rank_actions(TASK))


@pytest.mark.parametrize("task", [TASK, "Oil the pump", "book a flight to Oslo"])
def test_leaving_tools_out_makes_the_rest_no_surer(large, task):
    pipeline = large.pipeline
    context = Context(State((Utterance("principal", task),)), pipeline.sources.current())
    one_stage = replace(pipeline, proposer=replace(pipeline.calls, prerank=None))
    narrowed, whole = (one.rank(context).chances for one in (pipeline, one_stage))
    assert len(narrowed.right) < len(whole.right)
    assert max(narrowed.right) < max(whole.right) + 0.05


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 3), st.frozensets(st.sampled_from("abcde"))), min_size=1))
def test_the_arithmetic_on_columns_agrees_with_plain_loops(rows):
    values, groups, terms = zip(*rows, strict=True)
    column = np.array(values, dtype=np.float32)
    assert rank(column).tolist() == [min(sum(other > one for other in values), 10) for one in values]
    assert best_in_group(column, np.array(groups)).tolist() == [
        max(value for value, own, _ in rows if own == group) for group in groups
    ]
    assert overlap(terms[::2], terms).tolist() == [[bool(one & other) for other in terms] for one in terms[::2]]


def test_a_ranker_of_the_users_own_gets_all_that_the_search_found():
    Path("mine.py").write_text(
        "class Mine:\n    def score(self, inventory, context):\n        return inventory.scores\n"
    )
    with service(LARGE, "ranker: mine:Mine") as own:
        assert len(weighed(own, own.rank_actions(TASK))) == 24 + 28
