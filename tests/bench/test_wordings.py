import re
from dataclasses import replace
from pathlib import Path

import pytest
from bench_kit import DESK, EXAMPLE, ablate, episodes_in, invoke
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.core.errors import ConfigError
from rsta.taskcards.experiments.plan import find_world
from rsta.taskcards.simulation.mechanics import draw
from rsta.taskcards.simulation.planner import Tree
from rsta.taskcards.simulation.task_rewrites import TASK_REWRITES, rewritten_case
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.simulation.wordings import SHARES, share_of
from rsta.taskcards.worlds import WORLDS

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_has_three_types_of_task_whose_shares_have_no_wording_in_common(name):
    shares = [share_of(find_world(name), share) for share in SHARES]
    assert [[len(own) for own in share.values()] for share in shares] == [[12] * 3, [6] * 3, [6] * 3]
    assert len({wording for share in shares for own in share.values() for wording in own}) == 72


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(sorted(WORLDS)),
    st.integers(0, 10_000),
    st.sampled_from(SHARES),
    st.sampled_from([None, *TASK_REWRITES]),
)
def test_a_case_is_the_same_in_any_wording_which_gives_the_values_of_its_first_call(name, serial, share, rewrite):
    world = find_world(name)
    case = rewritten_case(lambda own: draw(world, "0", serial, own), share, rewrite)
    assert replace(case, task="") == replace(draw(world, "0", serial), task="")
    needed = re.findall(r"\w+", str([*Tree(world, case).options(Position())[1].arguments.values()]))
    assert set(needed) <= set(re.findall(r"\w+", case.task))


def test_a_sweep_plays_wordings_that_training_never_saw_unless_it_is_told_otherwise():
    Path("recall.py").write_text(
        "def wording(moment):\n"
        "    return ''.join(letter for letter in moment.transcript[0]['text'] if not letter.isdigit())\n"
        "class Arm:\n"
        "    def learn(self, lessons):\n"
        "        self.known = {wording(lesson.moments[0]) for lesson in lessons}\n"
        "    def rank(self, moment):\n"
        "        steps = [(step.mode, step.object) for step in moment.steps]\n"
        "        refunds = [at for at, step in enumerate(steps) if step == ('act', 'refund_order')]\n"
        "        return refunds if wording(moment) in self.known else []\n"
    )
    done, tasks = {}, {}
    for share in SHARES:
        chosen = () if share == "test" else ("--wordings", share)
        report = ablate("--ranker", "recall:Arm", "--out", share, *chosen, arms="oracle", episodes=4, train=8)
        done[report["wordings"]] = report["rows"][-1]["completion"] > 0
        tasks[share] = {one["task"] for one in episodes_in(share)}
    assert done == {"training": True, "development": False, "test": False}
    assert tasks["test"].isdisjoint(tasks["development"])
    with pytest.raises(ConfigError, match="whose share of wordings is test, not training"):
        ablate("--out", "test", "--wordings", "training", train=8)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('dice.task("refund"', 'dice.task("refunds"', "none for 'refunds'. Did you mean 'refund'"),
        ('"refund", order=order', '"refund", id=order', r"cannot be filled in. `case` gives it \{id\}"),
        ('"refund": [', '"swap": ["Swap {order}."] * 5, "refund": [', "have 1 for 'swap'. Give at least 4"),
    ],
)
def test_a_mistake_in_the_wordings_is_named(old, new, words):
    Path("mine.py").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(ConfigError, match=words):
        ablate(world="mine:Desk", episodes=2)


def test_a_world_of_the_last_release_still_plays_and_is_said_to_keep_no_wordings_back():
    Path("old.py").write_text((RELEASED / "world_1.py").read_text())
    report = ablate(world="old:Desk", arms="no-risks,oracle")
    assert (report["wordings"], report["rows"][-1]["completion"] > 0.5) == (None, True)
    options = ("--arms", "oracle", "--episodes", 2, "--workers", 1)
    assert "keeps no wordings from training" in invoke("ablate", "--world", "old:Desk", *options).stdout
    assert "which training never saw" in invoke("ablate", "--world", DESK, *options).stdout
