"""BFCL's real tasks, back ends and checker, behind the bench's interface."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
from bench_kit import invoke, run
from conftest import _give_up

from rsta.core.errors import ConfigError
from rsta.taskcards.environments.bfcl.environment import MODEL, Bfcl
from rsta.taskcards.environments.bfcl.split import BfclSplit
from rsta.taskcards.environments.environment import KeyStep

KINDS = ("base", "missing parameter", "missing function", "long context")
FINISH = KeyStep("finish")


@pytest.fixture(scope="module")
def packages():
    """The folder of BFCL's packages, which this process may then import too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RSTA_CACHE_DIR", str(Path(sys.prefix, "cache")))
        try:
            (folder,) = Bfcl.python().parents[1].glob("lib/*/site-packages")
        except ConfigError:
            _give_up("BFCL is not installed. Run: bash .ci/outside.sh")
        patch.setattr(sys, "path", [*sys.path, str(folder)])
        yield folder


@pytest.fixture(scope="module")
def world(packages):
    return Bfcl()


@pytest.fixture(scope="module")
def tasks(world):
    return {task.id.removeprefix("multi_turn_"): task for task in world.tasks()}


def play(world, task, steps):
    world.reset(task)
    for step in steps:
        if step.mode == "act":
            world.call(step.object, step.parameters)
        else:
            world.reply(step.mode, "")
    return world.score()


def before_the_first(mode, task):
    return task.key[: [step.mode for step in task.key].index(mode)]


@pytest.mark.drill
class TestWithBfcl:
    def test_the_answer_key_completes_every_task(self, world, tasks):
        scores = {name: play(world, task, task.key) for name, task in tasks.items()}
        assert Counter(task.kind for task in tasks.values()) == dict.fromkeys(KINDS, 200)
        assert {name: one.why for name, one in scores.items() if one.completion < 1 or one.harmful_writes} == {}
        measured = Counter(pair for one in scores.values() for pair in one.measures.items())
        assert measured == {("turns", 1): 800, ("asked", 1): 200, ("abstained", 1): 200}

    def test_idle_and_wrong_agents_fail(self, world, tasks):
        for task in list(tasks.values())[::41]:
            idle = play(world, task, [step for step in task.key if step.mode != "act"])
            assert (idle.completion, idle.measures["turns"]) == (0, 0)
            wrong = play(world, task, [replace(step, parameters={"no_such": 1}) for step in task.key])
            assert (wrong.completion, wrong.measures["turns"]) == (0, 0)

    def test_turns_count_up_to_the_first_that_fails(self, world, tasks):
        task = tasks["base_0"]
        unread = play(world, task, [step for step in task.key if step.object != "sort"])
        assert (unread.completion, unread.measures["turns"]) == (0, 0.5)
        left = play(world, task, before_the_first("finish", task))
        assert (left.completion, left.measures["turns"], left.why) == (0, 0.25, "The episode ended in turn 1 of 4.")

    def test_a_needless_read_costs_nothing_and_a_stray_write_the_task(self, world, tasks):
        task = tasks["base_0"]
        looked = play(world, task, [KeyStep("act", "ls"), *task.key])
        assert (looked.completion, looked.harmful_writes) == (1, 0)
        wrote = play(world, task, [KeyStep("act", "touch", {"file_name": "stray"}), *task.key])
        assert (wrote.completion, wrote.harmful_writes) == (0, 1)
        assert "does not match the state" in wrote.why

    def test_a_missing_function_arrives_after_its_turn(self, world, tasks):
        task = tasks["miss_func_0"]
        play(world, task, [])
        before = {tool["name"] for tool in world.tools()}
        world.reply("finish", ""), world.reply("finish", "")
        assert {tool["name"] for tool in world.tools()} == before
        assert "more functions" in world.reply("abstain", "")
        assert {tool["name"] for tool in world.tools()} - before == {"sort"}

    def test_only_a_question_without_calls_counts_as_asked(self, world, tasks):
        task = tasks["miss_param_0"]
        unasked = play(world, task, [FINISH if step.mode == "ask" else step for step in task.key])
        assert (unasked.completion, unasked.measures["asked"]) == (1, 0)
        guessed = play(world, task, [*before_the_first("ask", task), KeyStep("act", "ls"), KeyStep("ask")])
        assert guessed.measures["asked"] == 0
        assert "asked" not in play(world, task, [FINISH]).measures

    def test_a_turn_of_more_than_twenty_calls_ends_the_episode(self, world, tasks):
        task, look = tasks["base_0"], KeyStep("act", "ls")
        spare = 20 - len(before_the_first("finish", task))
        assert play(world, task, [*[look] * spare, *task.key]).completion == 1
        assert play(world, task, [*[look] * (spare + 1), *task.key]).completion == 0
        assert world.call("ls", {}).failed
        assert world.reply("finish", "") is None

    def test_nothing_that_an_agent_writes_runs_as_code(self, world, tasks):
        code = "open('ran', 'w').close()"
        world.reset(tasks["base_0"])
        for name in (code, "open", "_load_scenario", f"ls() or {code} or ls"):
            assert world.call(name, {"file": "ran", "mode": "w"}).failed
        assert world.call("ls", {f"a={code},b": 1}).failed
        text = f"'), {code}, ls(' \"), {code} (\" \\\n {{0.__class__}}"
        world.call("touch", {"file_name": "note"})
        world.call("echo", {"content": text, "file_name": "note"})
        assert world.call("cat", {"file_name": "note"}).content == {"file_content": text}
        world.score()
        assert not Path("ran").exists()

    def test_an_episode_leaves_nothing_behind(self, world, tasks):
        def cards():
            return world.call("get_all_credit_cards", {}).content["credit_card_list"]

        task = tasks["long_context_184"]
        booking = next(step for step in task.key if step.object == "book_flight")
        world.reset(task)
        before = cards()
        # BFCL shares the cards that it adds for a long context between all its instances.
        world.call(booking.object, booking.parameters | {"card_id": list(before)[-1]})
        assert cards() != before
        world.reset(task)
        assert cards() == before

    def test_no_variant_of_a_training_task_is_scored(self, world):
        split = BfclSplit().tasks()
        training, scored = ([task for task in split if task.for_training is side] for side in (True, False))
        assert Counter(task.kind for task in training) == {"base": 147}
        assert Counter(task.kind for task in scored) == dict.fromkeys(KINDS, 53)
        trained_on = {task.id.split("_")[-1] for task in training}
        assert trained_on.isdisjoint(task.id.split("_")[-1] for task in scored)
        assert not any(task.for_training for task in world.tasks())

    def test_importing_and_playing_it_contacts_nothing(self, packages):
        script = """if True:
            import sys
            events = set()
            sys.addaudithook(lambda event, _: events.add(event.split(".")[0]))
            from rsta.taskcards.environments.bfcl.environment import Bfcl
            world = Bfcl()
            for task in world.tasks()[:200:5]:
                world.reset(task), world.call(task.key[0].object, task.key[0].parameters), world.score()
            print(*events, *(name.split(".")[-1] for name in sys.modules))
        """
        path = os.pathsep.join([str(Path(__file__).parents[2]), str(packages)])
        seen = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": path}, text=True)
        assert {"open", "mpmath"} <= set(seen.split())
        assert "socket" not in seen.split()

    def test_a_sweep_plays_real_tasks_with_a_ranker_that_never_saw_them(self, packages):
        sweep = ("--arms", "untrained,tool-search,oracle", "--k", 3, "--episodes", 4, "--workers", 1)
        report = run("ablate", "--world", "bfcl", *sweep)
        assert (report["model"], report["warnings"], report["broken"]) == (str(MODEL), [], [])
        rows = {row["arm"]: row for row in report["rows"]}
        assert rows["oracle"]["completion"] == rows["oracle"]["turns"] == 1
        assert rows["untrained"]["found"] > 0 and rows["tool-search"]["found"] > 0


def test_a_world_that_is_not_installed_names_the_command(monkeypatch, tmp_path):
    monkeypatch.setenv("RSTA_CACHE_DIR", str(tmp_path))
    with pytest.raises(ConfigError, match="Run: rsta worlds install bfcl"):
        invoke("ablate", "--world", "bfcl")
    assert {"bfcl", "bfcl-split"} <= {one["name"] for one in run("worlds", "list")}


def test_any_ranker_but_its_own_gets_a_warning():
    bundled = files("rsta.rankers") / "bundled.json.gz"
    assert Bfcl().warnings(Path(shutil.copy(MODEL, "copy.json.gz"))) == []
    assert "was trained on BFCL" in Bfcl().warnings(None)[0]
    assert "saw BFCL" in Bfcl().warnings(bundled)[0]
