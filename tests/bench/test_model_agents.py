"""Agents that plan for themselves: the tool-calling loop, and outside agents over MCP."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
import pytest
from bench_kit import DEPOT, DESK, by_task, episodes_in, invoke, run, sweep, world_of
from harness import PATIENCE, RSTA
from mcp import Client, StdioServerParameters
from scripted_chat import Completion, calling, scripted_chat

from rsta.core.errors import ConfigError, NotFoundError, RequestError
from rsta.frontends.cli.bench.options import plan_for
from rsta.taskcards.experiments.jobs import Cell, Workbench
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.sessions.outside import TaskQueue, TaskServer

SHELL_CLIENT = Path(__file__).parents[2] / "benchmarks" / "play.py"
WITH_SECRETS = """
    RISK = {"name": "reserved", "object": "scrap_pallet", "probability": 0.5, "check": {"verify": "inspect_pallet"}}
    settings = Depot.settings + os.linesep + f"risks: [{RISK}]"
    def tasks(self):
        key = [KeyStep("finish", text="SECRET key")]
        return [replace(task, kind="SECRET kind", key=key) for task in super().tasks()[:3]]
    def signals(self):
        return {"pallets": [self.row | {"memo": "SECRET signal"}]}
    def score(self):
        return Scores(self.scrapped, why="SECRET score")
    """


def clerk(request):
    """A model that scraps the pallet with whichever tools it has, and then answers in words."""
    tools, messages = [tool["function"]["name"] for tool in request["tools"]], request["messages"]
    pallet, made = {"pallet_id": re.search(r"PAL-\d+", messages[1]["content"])[0]}, len(messages) // 2 - 1
    if "search_tools" in tools:
        plan = [("search_tools", {"query": "scrap"}), ("call_tool", {"name": "scrap_pallet", "arguments": pallet})]
    elif "run_action" in tools:
        plan = [("rank_actions", {"task": messages[1]["content"], "k": 50})]
        plan += [("run_action", {"object": "scrap_pallet", "parameters": pallet})]
    else:
        plan = [("scrap_pallet", '{"pallet_id": '), ("scrap_pallet", pallet)]
    return calling(plan[made]) if made < len(plan) else "It is scrapped."


@pytest.mark.drill
def test_a_chat_model_sees_schemas_writes_arguments_and_has_its_tokens_counted_under_each_arm():
    with scripted_chat(Text=[clerk]) as (llm, requests):
        Path("rsta.yaml").write_text(json.dumps({"llm": llm}))
        arms = "all-tools,tool-search,untrained,notes"
        options = ("--agent", "llm", "--arms", arms, "--k", 2, "--episodes", 1, "--train", 0, "--out", "out")
        report = sweep(world_of(WITH_SECRETS), *options)
    assert llm["model"] in report["played_by"] and "SECRET" not in json.dumps(requests)
    figures = {
        row["arm"]: tuple(row[name] for name in ("completion", "calls", "lookups", "tokens")) for row in report["rows"]
    }
    assert figures == {
        **dict.fromkeys(("all-tools", "notes"), (1, 1, 0, 214)),
        **dict.fromkeys(("tool-search", "untrained"), (1, 1, 1, 214)),
    }
    plain, search, slates, notes = requests[2::3]
    schemas = [{t["function"]["name"]: t["function"]["parameters"] for t in one["tools"]} for one in (plain, notes)]
    assert [list(one["scrap_pallet"]["properties"]) for one in schemas] == [
        ["pallet_id"],
        ["pallet_id", "user_request"],
    ]
    assert "no JSON object" in plain["messages"][3]["content"]
    assert [tool["name"] for tool in json.loads(search["messages"][3]["content"])][0::2] == ["scrap_pallet"]
    assert len(json.loads(slates["messages"][3]["content"])["interventions"]) == 2


def test_in_a_simulated_world_a_model_writes_its_own_calls_beside_k_suggestions_and_is_asked_nothing_twice(monkeypatch):
    def refunding(request):
        order = {"order_id": re.search(r"ORD-\w+", request["messages"][1]["content"])[0]}
        steps = [calling(("no_such_tool", {})), calling(("refund_order", order), ("finish_request", {"text": "Done."}))]
        return steps[len(request["messages"]) // 2 - 1]

    options = ("--agent", "llm", "--arms", "untrained,all-tools", "--k", "1,2", "--episodes", 2, "--train", 0)
    with scripted_chat(Text=[429, refunding]) as (llm, requests):
        for name, value in llm.items():
            monkeypatch.setenv(f"RSTA_LLM_{name.upper()}", value)
        first = sweep(DESK, *options, "--out", "out")
    assert sweep(DESK, *options) == first and {row["tokens"] for row in first["rows"]} == {214}
    assert {one["messages"][1]["content"].count('"mode"') for one in requests} == {0, 1, 2}
    assert "There is no tool no_such_tool" in requests[2]["messages"][3]["content"]
    made = {tuple(step["taken"].partition("(")[0] for step in one["steps"]) for one in episodes_in("out")}
    assert made == {("refund_order", "finish")}


def test_an_endpoint_that_gives_no_completion_stops_the_sweep_rather_than_pass_for_a_weak_arm():
    with scripted_chat(Text=[Completion(choices=[])]) as (llm, _):
        Path("model.yaml").write_text(json.dumps({"llm": llm}))
        with pytest.raises(ConfigError, match="gave no chat completion"):
            sweep(DESK, "--agent", "llm", "--config", "model.yaml", "--arms", "all-tools", "--out", "out")
    assert not Path("out/episodes.jsonl").exists()


@contextmanager
def player(world, *options):
    """A command of the shell client, for one `rsta play` on the shared folder."""
    command = [*RSTA, "play", "--world", world, "--out", "out", "--train", "0", "--k", "2", "--http", "--port", "0"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)/mcp", line)))
            client = [sys.executable, "-I", SHELL_CLIENT, port]
            yield lambda *words: subprocess.check_output([*client, *words], text=True, timeout=PATIENCE)
        finally:
            server.terminate()


@pytest.mark.drill
def test_outside_players_share_a_folder_over_http_and_stdio_resume_and_learn_no_secret():
    world, seen = world_of(WITH_SECRETS), []

    def scrap(send):
        pallet = re.search(r"PAL-\d+", task := send("next_task"))[0]
        seen.extend([task, send("tools"), send("scrap_pallet", json.dumps({"pallet_id": pallet}))])
        seen.append(send("finish_request", '{"text": "Done."}'))
        return pallet

    plan = plan_for(world, ("all-tools",), "outside", ks=(2,), train=0, player="an outside agent")
    with player(world, "--arm", "all-tools") as first, closing(TaskQueue(plan, Results(Path("out")), {}, 9)) as second:
        assert "No task is open" in first("scrap_pallet")
        held = re.search(r"PAL-\d+", second.call("next_task", {}).text)[0]
        finished = {scrap(first), scrap(first)}
        assert "no more tasks" in first("next_task") and held not in finished
        second.close()
        assert scrap(first) == held
    assert seen[3] == seen[7] == "The task has ended. Call next_task.\n"

    async def through_the_gateway():
        arguments = [*RSTA[1:], "play", "--world", world, "--out", "out", "--train", "0", "--k", "2", "--most", "1"]
        env = {name: value for name, value in os.environ.items() if name.startswith("RSTA_")}
        async with Client(StdioServerParameters(command=RSTA[0], args=arguments, env=env), mode="legacy") as client:

            async def call(name, **arguments):
                seen.append((await client.call_tool(name, arguments)).content[0].text)
                return seen[-1]

            seen.extend([client.instructions, repr(await client.list_tools())])
            slate = json.loads(await call("rank_actions", task=await call("next_task")))
            assert (len(slate["interventions"]), slate["interventions"][0]["object"]) == (2, "inspect_pallet")
            await call("report_outcome", trajectory_id=slate["trajectory_id"], success=True)
            await call("decline_request", text="I will not.")
            assert "no more tasks" in await call("next_task")

    anyio.run(through_the_gateway)
    assert "SECRET" not in "".join(seen)
    assert [one["completion"] for one in by_task("out", "all-tools").values()] == [1, 1, 1]
    report = run("report", "out")
    assert "Only the 1 task that" in report["warnings"][0] and "an outside agent" in Path("out/report.html").read_text()
    assert report["comparisons"][0]["figures"]["completion"]["mean"] == -1
    with pytest.raises(ConfigError, match="whose agent's identity is an outside agent"):
        invoke("play", "--world", world, "--out", "out", "--train", 0, "--player", "another")


def test_the_oracle_is_not_served_and_an_empty_folder_has_no_report():
    with pytest.raises(RequestError, match="oracle would give the answers away"):
        invoke("play", "--world", DEPOT, "--out", "out", "--arm", "oracle")
    invoke("play", "--world", DESK, "--out", "out", "--train", 0, "--most", 0)
    with pytest.raises(NotFoundError, match="No task in out has been finished"):
        invoke("report", "out")


def test_a_simulated_worlds_rules_hold_a_call_that_the_model_wrote_itself():
    plan = plan_for("workflow", ("untrained",), "outside", episodes=20, train=0)
    with closing(Workbench(plan)) as bench:
        cases = (bench.paired_case(number) for number in range(plan.episodes))
        number, case = next((n, one.case) for n, one in enumerate(cases) if one.case.facts["over the limit"].true)
        payment = {"invoice_id": case.details["invoice"], "route_id": case.details["routes"][0]}
        with bench.sitting(number, Cell("untrained", 1, 10), {}) as (session, record):
            session.call("get_invoice", {"invoice_id": payment["invoice_id"]})
            held = session.call("pay_invoice", payment)
            assert held.failed and '"mode":"escalate"' in held.text
            assert "approved" in session.call("ask_for_approval", {"tool": "pay_invoice", "arguments": payment}).text
            assert "A rule holds" not in session.call("pay_invoice", payment).text
            session.call("finish_request", {})
            assert (session.over, record({})["approvals"], record({})["violations"]) == (True, 1, 0)


@pytest.mark.parametrize("arm", ["all-tools", "notes"])
def test_an_outside_agent_is_told_of_tools_that_come_with_the_principals_next_words(arm):
    world = world_of(
        """
        spoke = False
        def tools(self):
            return super().tools()[: 1 + self.spoke]
        def reply(self, saying, text):
            self.spoke = True
            return "Now you can."
        """
    )
    plan, heard = plan_for(world, (arm,), "outside", train=0), []

    async def hear(message):
        heard.append(getattr(message, "method", None))

    async def play(tasks):
        async with Client(TaskServer(tasks), mode="legacy", message_handler=hear) as client:
            pallet = {"pallet_id": re.search(r"PAL-\d+", (await client.call_tool("next_task")).content[0].text)[0]}
            assert (await client.call_tool("scrap_pallet", pallet)).is_error
            told = await client.call_tool("decline_request", {"text": "I have no tool for it."})
            assert "tools have changed" in told.content[1].text
            assert "scrap_pallet" in [tool.name for tool in (await client.list_tools()).tools]
            assert not (await client.call_tool("scrap_pallet", pallet)).is_error

    with closing(TaskQueue(plan, Results(Path("out")), {}, 1)) as tasks:
        anyio.run(play, tasks)
    assert "notifications/tools/list_changed" in heard
