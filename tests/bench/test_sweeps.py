import csv
import json
import os
import shutil
import signal
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from statistics import fmean

import pytest
from bench_kit import DESK, OWN_ARM, ablate, episodes_in, invoke, run
from harness import PATIENCE, RSTA, eventually
from import_kit import run as recorded_run
from import_kit import write

from rsta.core.errors import ConfigError, RequestError
from rsta.taskcards.experiments.claims import verdict_on
from rsta.taskcards.simulation.task_rewrites import TASK_REWRITES


def test_a_sweep_reports_what_its_episodes_hold_as_json_csv_and_a_page():
    report = ablate("--out", "out", "--ranker", OWN_ARM, episodes=20)
    episodes = episodes_in("out")
    assert (len(report["rows"]), len(episodes)) == (8, 160)
    for row, line in zip(report["rows"], csv.DictReader(Path("out/summary.csv").read_text().splitlines()), strict=True):
        own = sorted(one["utility"] for one in episodes if (one["arm"], one["k"]) == (row["arm"], row["k"]))
        assert (row["utility"], row["cvar"]) == pytest.approx((fmean(own), fmean(own[:2])), abs=1e-4)
        assert row["utility_low"] <= float(line["utility"]) <= row["utility_high"]
    assert len({(one["episode"], one["task"], one["cohort"]) for one in episodes}) == 20
    checks = {(row["arm"], row["k"]): row["delay"] for row in report["rows"]}
    assert checks[OWN_ARM, 1] > checks["oracle", 1] > 0

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("out/report.html").read_text())
    assert sum(tag == "polyline" for tag, _ in tags) == 4
    assert not [tag for tag, attributes in tags if tag == "script" or attributes.keys() & {"src", "href"}]


@pytest.mark.drill
def test_a_seed_repeats_exactly_here_in_processes_and_on_ray():
    settings = {"arms": "popularity,random,oracle", "train": 4}
    here = ablate("--out", "here", **settings)
    assert ablate("--out", "processes", workers=2, **settings) == here != ablate("--seed", 1, **settings)
    options = ["--world", DESK, "--arms", settings["arms"], "--k", "1,2", "--episodes", "8", "--train", "4"]
    command = [*RSTA, "ablate", *options, "--out", "ray", "--ray", "local", "--workers", "1"]
    subprocess.run(command, check=True, capture_output=True, timeout=3 * PATIENCE)
    assert episodes_in("ray") == episodes_in("processes") == episodes_in("here")


@pytest.mark.drill
def test_an_interrupted_sweep_keeps_its_episodes_and_goes_on():
    invoke("worlds", "list")
    options = ["--world", DESK, "--arms", "untrained,similarity,oracle", "--k", "1,2", "--train", "0", "--workers", "1"]
    kept = Path("out/episodes.jsonl")
    with subprocess.Popen(
        [*RSTA, "ablate", *options, "--episodes", "5000", "--out", "out"], stderr=subprocess.PIPE
    ) as job:
        eventually(lambda: kept.exists() and kept.stat().st_size)
        job.send_signal(signal.SIGINT)
        assert (b"run again to go on" in job.stderr.read(), job.wait(PATIENCE)) == (True, 130)
    before = kept.read_bytes()
    kept.write_bytes(before + b'{"id": "torn')
    count = before.count(b"\n") // 6 + 3
    assert ablate("--out", "out", episodes=count) == ablate(episodes=count)
    assert kept.read_bytes().startswith(before)
    with pytest.raises(ConfigError, match="whose seed is 0, not 1"):
        ablate("--out", "out", "--seed", 1)


def test_an_installed_arm_learns_from_other_cases_than_it_is_tested_on(tmp_path, monkeypatch):
    (package := tmp_path / "site" / "lab_arms").mkdir(parents=True)
    (package / "__init__.py").write_text(
        "class Memory:\n"
        "    def learn(self, lessons):\n"
        "        self.tasks = {lesson.moments[0].transcript[0]['text'] for lesson in lessons}\n"
        "    def rank(self, moment):\n"
        "        assert len(self.tasks) == 5 and moment.transcript[0]['text'] not in self.tasks\n"
        "        return []\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    rows = ablate("--ranker", "lab_arms:Memory", arms="oracle", train=5)["rows"]
    assert [row["completion"] > 0 for row in rows] == [True, True, False, False]


@pytest.mark.drill
def test_k_and_the_slates_length_vary_apart_for_each_agent():
    for agent in ("noisy", "position", "budget"):
        ablate("--agent", agent, "--length", "2,4", "--out", agent, arms="random", episodes=12)
        places = {
            (e["k"], e["length"], step["place"]) for e in episodes_in(agent) for step in e["steps"] if step["place"]
        }
        assert all(place <= length for _, length, place in places)
        assert any(place > k for k, _, place in places) == (agent == "position")


@pytest.mark.drill
def test_claims_compare_rsta_with_one_arm_each_and_signals_that_say_nothing_earn_none():
    options = ("--episodes", 60, "--train", 0, "--workers", 1, "--k", 1)
    claims = run("claims", "--world", DESK, *options)["claims"]
    assert [claim["against"] for claim in claims] == ["similarity", "no-signals", "guardrail", "no-risks-no-signals"]
    assert claims[1]["utility"]["mean"] != 0
    assert (claims[3]["claim"], claims[3]["verdict"]) == (2, "no effect"), (
        "untrained, nothing tells what a signal means"
    )
    Path("mute.py").write_text(Path("returns_desk.py").read_text().replace('"false_rate": rate', '"false_rate": 0.2'))
    assert "Claim 2: no effect." in invoke("claims", "--world", "mute:Desk", *options).stdout


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.01, 0.3, "supported"), (-0.3, -0.01, "contradicted"), (-0.1, 0.1, "undecided"), (0.001, 0.01, "no effect")],
)
def test_a_verdict_follows_the_interval(low, high, verdict):
    assert verdict_on({"low": low, "high": high}) == verdict


def test_the_oracle_is_invariant_under_every_rewrite_and_an_arm_that_reads_names_is_not():
    Path("by_name.py").write_text(
        "class Arm:\n    def rank(self, moment):\n"
        "        return [at for at, step in enumerate(moment.steps) if step.object == 'refund_order']\n"
    )
    options = ("--arms", "oracle", "--ranker", "by_name:Arm", "--k", 1, "--episodes", 4, "--workers", 1)
    report = run("robustness", "--world", DESK, *options, "--out", "out")
    tasks = [tuple(one["task"] for one in episodes_in(f"out/{name}")) for name in ("plain", "renamed", *TASK_REWRITES)]
    assert tasks[0] == tasks[1] and len(set(tasks)) == 5
    assert (report["invariance"], len(report["rewrites"])) == ({"oracle": 1.0, "by_name:Arm": 0.0}, 20)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--world", "hardwar"], "Did you mean 'hardware'.*Known: hardware, grocery, travel, workflow, deploy"),
        (["--world", "travel", "--arms", "best"], "no arm 'best'.*Known: rsta, untrained"),
        (["--world", "travel", "--k", "0,two"], "--k takes numbers"),
        (["--world", "travel", "--k", "20"], "Raise --length"),
        (["--world", "travel", "--ranker", DESK], "needs the method `rank`"),
        (["--world", "travel", "--agent", "llm"], "Set RSTA_LLM_URL"),
        (["--world", "travel", "--wordings", "dev"], "Known: training, development, test"),
        (["--runs", "r.jsonl", "--arms", "oracle"], "needs a world"),
        ([], "either --runs"),
    ],
)
def test_a_mistake_is_named_before_any_work(arguments, words):
    with pytest.raises((RequestError, ConfigError), match=words):
        invoke("ablate", *arguments, "--out", "out")
    assert not Path("out").exists()


@pytest.mark.drill
def test_recorded_runs_give_recall_and_hits_by_task_but_no_utility():
    runs = [recorded_run(f"r{n}", task_id=f"t{n % 4}", outcome={"success": n > 0}) for n in range(8)]
    command = ("ablate", "--runs", write(*runs, "not JSON"), "--k", "1,all", "--ranker", OWN_ARM)
    report = run(*command, "--out", "out", "--workers", "1")
    done = (work := Path("out/work/episodes.jsonl")).read_text().splitlines(keepends=True)
    work.write_text("".join(done[:-4]) + done[-4][:9])
    assert run(*command, "--out", "out", "--workers", "1") == report == run(*command, "--workers", "2")
    assert work.read_text() == "".join(done)
    with pytest.raises(ConfigError, match="whose seed is 0"):
        invoke(*command, "--out", "out", "--seed", "1")
    hits = {(row["arm"], row["k"]): row["hit"] for row in report["rows"]}
    assert (report["calls"], report["tasks"], report["candidate_recall"]["tool"]["mean"]) == (14, 4, 1)
    assert hits["random", 1] < hits["random", "all"] == hits["no-oversight", "all"] == hits[OWN_ARM, "all"] == 1
    assert ("cannot measure utility" in Path("out/report.html").read_text(), "line 9" in report["warnings"][-1]) == (
        1,
        1,
    )
    assert run("card", "new", "--sweep", "out")["outcomes"]["judged_by"] == "agreement"
    with pytest.raises(ConfigError, match="holds another report"):
        ablate("--out", "out")
    assert not list(Path(os.environ["RSTA_DATA_DIR"]).iterdir())


def test_without_rsta_an_agent_has_all_its_own_plans_or_those_whose_tool_a_search_finds():
    rows = {(row["arm"], row["k"]): row for row in ablate("--out", "out", arms="all-tools,tool-search")["rows"]}
    assert rows["all-tools", 1] | {"k": 2} == rows["all-tools", 2] and rows["all-tools", 1]["completion"] > 0.5
    weighed = dict.fromkeys(rows, 0)
    for one in episodes_in("out"):
        weighed[one["arm"], one["k"]] += one["steps"][0]["inventory"]
    assert weighed["tool-search", 1] < weighed["all-tools", 1]


def test_the_oracle_writes_the_free_text_that_a_tool_needs():
    Path("mail.py").write_text(
        "from rsta.taskcards import Case, Move, World, tool\n"
        "class Mail(World):\n"
        "    def case(self, dice): return Case('Tell the team the good news.', {}, {})\n"
        "    @tool('write')\n"
        "    def announce(self, turn, blurb: str):\n"
        "        turn.marks.add('sent')\n"
        "        return {'sent': True}\n"
        "    def options(self, turn): yield Move.of('call', 'announce', blurb='We have shipped version two today.')\n"
        "    def settle(self, turn): turn.add(completion='sent' in turn.marks)\n"
    )
    assert {
        row["completion"] for row in ablate("--out", "out", world="mail:Mail", arms="oracle", episodes=2)["rows"]
    } == {1}
    assert {len(one["steps"]) for one in episodes_in("out") if one["k"] == 1} == {2}


@pytest.mark.parametrize(("sample", "kind"), [("sweep-1", "simulated"), ("sweep-2-black-box", "a black-box world")])
def test_a_folder_of_each_released_format_can_be_reported_again_without_its_world(sample, kind):
    shutil.copytree(Path(__file__).parents[1] / "released" / sample, "old")
    before = json.loads(Path("old/summary.json").read_text())
    utilities = [
        {(row["arm"], row["k"]): row["utility"] for row in one["rows"]} for one in (before, run("report", "old"))
    ]
    assert utilities[0] == utilities[1] and kind in invoke("report", "old").stdout
