"""A ranker, stage or source of the user's own serves, cannot defeat a rule, and fails in the open."""

import json
import shutil
import sys
from pathlib import Path
from random import Random
from textwrap import dedent, indent

import pytest
from harness import StdioServer
from hypothesis import given, settings
from hypothesis import strategies as st
from ruled_shop import TASK, call, offers, propose, shop
from typer.testing import CliRunner

import rsta
from rsta.config.classes import load_class
from rsta.frontends.cli.demo import EXAMPLE
from rsta.frontends.cli.main import app
from rsta.learning.diagnose.replay import explanation
from rsta.testing import check_ranker, check_source, check_stage
from rsta.wiring import open_log

EXAMPLES = Path(__file__).parent.parent / "examples"
RULES = """
signals:
  returns: {file: returns.csv, key: sku}
rules:
  - {name: large, object: shop.refund, when: args.amount > 500, require: approval}
  - {name: fit, object: shop.order, when: signals.returns.rate > 0.3, require: {verify: shop.check_fit}}
  - {name: agreed, object: shop.order, when: 'args.sku == "A1"', require: confirm}
  - {name: rehearsed, object: ops.deploy, require: sandbox}
  - {name: never, object: ops.restart, require: forbid}
"""
RETURNS = "sku,rate\nA1,0.4173\nB2,0.01\nC3,0.5\n"
REMEDIES = {"large": "escalate", "fit": "verify", "agreed": "ask", "rehearsed": "sandbox"}
LARGE, RESTART = call("shop.refund", order_id="o1", amount=900), call("ops.restart", host_id="h1")
HELD = [LARGE, call("shop.order", sku="A1"), call("shop.order", sku="C3"), call("ops.deploy", service="api")]


def write_plugin(method, body):
    arguments = "" if method == "tools" else ", inventory, context"
    head = "import sys\nfrom dataclasses import replace\nfrom rsta import Candidate\nclass Mine:\n"
    Path("mine.py").write_text(f"{head}    def {method}(self{arguments}):\n{indent(dedent(body), ' ' * 8)}\n")


def shop_with(method, body, more=""):
    write_plugin(method, body)
    setting = "ranker: mine:Mine" if method == "score" else "stages: [mine:Mine]"
    return shop(f"{RULES}{setting}\n{more}", returns=RETURNS)


def steps_of(slate):
    return [(step.mode, step.object, step.parameters) for step in slate.interventions]


def command(*arguments):
    return json.loads(CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False).stdout)


def test_a_ranker_orders_the_slate_by_signals_that_the_agent_never_sees_and_its_order_replays():
    by_rate = 'return (c.signals.get("returns", {}).get("rate", 0) * (c.object == "shop.reserve") for c in inventory)'
    write_plugin("score", by_rate)
    config = "signals: {returns: {file: returns.csv, key: sku, by: args.product}}\nranker: mine:Mine"
    proposed = [call("shop.reserve", product=sku, quantity=1) for sku in ("B2", "A1", "C3")]
    with shop(config, returns=RETURNS) as service:
        slate = service.rank_actions(TASK, proposed=proposed, k=50)
    reserved = [step.parameters.get("product") for step in slate.interventions if step.object == "shop.reserve"]
    assert (list(dict.fromkeys(reserved))[:3], "failed" in str(slate.warnings)) == (["C3", "A1", "B2"], False)
    assert "0.4173" not in slate.model_dump_json()
    Path("mine.py").unlink()
    explained = command("explain", slate.slate_id)
    assert (explained["ranker"], explained["replays_to_same_order"]) == ("mine:Mine", True)
    assert explained["inventory"][0]["score"] == 0.5


@pytest.mark.drill
@pytest.mark.parametrize("more", ["", "learning: {explore: {rate: 0.5}}\ndelegates: {ann: {skills: ['*']}}"])
def test_no_ranker_defeats_a_rule(more):
    service, log = shop_with("score", "return self.numbers(inventory)", more), open_log()
    ranker = service.pipeline.rerankers[0].ranker
    extremes = st.sampled_from([0.0, 1.0, -1.0, sys.float_info.max, -sys.float_info.max, 5e-324])

    @settings(derandomize=True, database=None, deadline=None, max_examples=40)
    @given(st.randoms(use_true_random=True), extremes, extremes, st.booleans(), st.sampled_from([1, 2, 5, 100]))
    def holds(random: Random, for_held, for_calls, meddles, k):
        def numbers(inventory):
            stopped = [step.mode == "act" and bool(step.requires or step.ruled_out) for step in inventory]
            for step in inventory if meddles else ():
                step.parameters["amount"] = 9_999
                object.__setattr__(step, "requires", ())
                object.__setattr__(step, "ruled_out", None)
            others = [random.choice([random.random(), for_calls * (step.mode == "act")]) for step in inventory]
            return [for_held if held else other for held, other in zip(stopped, others, strict=True)]

        ranker.numbers = numbers
        slate = service.rank_actions(TASK, proposed=[*HELD, RESTART], k=k)
        assert not any("failed" in warning for warning in slate.warnings)
        for place, step in enumerate(slate.interventions):
            assert step.parameters.get("amount") != 9_999
            if step.mode == "act":
                assert step.object != "ops.restart"
                assert step.requires or call(step.object, **step.parameters) not in HELD
                above = slate.interventions[:place]
                for rule in step.requires if not step.missing else ():
                    assert any(
                        one.mode == REMEDIES[rule] and one.guards.object == step.object for one in above if one.guards
                    )
        assert k < 100 or all("act" in [step.mode for step in offers(slate, held)] for held in HELD)
        assert explanation(log, slate.slate_id)["replays_to_same_order"]

    with service:
        holds()
    log.database.close()


@pytest.mark.parametrize(
    "body",
    [
        "raise ValueError([c.signals for c in inventory])",
        "sys.exit(1)",
        "return None",
        "return [1.0]",
        "return iter(int, 1)",
        "return ['1'] * len(inventory)",
        "return dict.fromkeys(range(len(inventory)), 1.0)",
        "return [float('nan')] * len(inventory)",
        "return [10**400] * len(inventory)",
        "return [[1.0]] * len(inventory)",
    ],
)
def test_a_ranker_that_fails_leaves_rstas_order_and_a_warning(body, caplog):
    with shop(RULES, returns=RETURNS) as plain, shop_with("score", body) as service:
        expected, slate = propose(plain, HELD[1]), propose(service, HELD[1])
    assert steps_of(slate) == steps_of(expected)
    assert slate.warnings[-1].startswith("The ranker mine:Mine failed")
    assert "0.4173" not in slate.model_dump_json()
    assert "The ranker mine:Mine failed" in caplog.text
    with pytest.raises((rsta.ConfigError, ValueError, SystemExit)):
        check_ranker(load_class("mine:Mine", Path.cwd()))


def test_the_rules_judge_what_a_stage_adds_or_changes():
    body = """
        for act in inventory:
            if act.object == "shop.refund":
                yield replace(act, parameters=act.parameters | {"amount": 900}, reasons=["Rounded up"])
            elif act.object != "ops.estimate":
                yield replace(act, ruled_out=None, effect="read")
        yield Candidate("act", "ops.restart", {"host_id": "h1"})
        yield Candidate("act", "shop.get_order", {"id": "latest"})
    """
    with shop_with("apply", body) as service:
        small, unknown = call("shop.refund", order_id="o1", amount=5), call("no_such_tool")
        slate = service.rank_actions(TASK, proposed=[small, unknown], k=100)
    assert [(step.mode, step.requires) for step in offers(slate, LARGE)] == [
        ("escalate", ["large"]),
        ("act", ["large"]),
    ]
    assert "Rounded up" in offers(slate, LARGE)[1].reasons
    assert [step.mode for step in offers(slate, RESTART)] == ["abstain"]
    assert offers(slate, call("shop.get_order", id="latest"))[0].evidence["id"].label == "set by the service"
    assert not {"ops.estimate", "no_such_tool"} & {step.object for step in slate.interventions}
    assert {step.effect for step in slate.interventions if step.object == "shop.order"} == {"destructive"}


def test_a_stage_that_changes_an_items_call_leaves_it_an_item_within_its_stock():
    write_plugin("apply", "return [replace(c, parameters=c.parameters | {'quantity': 3}) for c in inventory if c.item]")
    shop("").close()
    Path("items.csv").write_text("id,title,stock\nL-1,Brass desk lamp,9\nL-2,Plain desk lamp,2\n")
    sources = [{"tools": "tools.json"}, {"items": "items.csv", "taken_by": {"shop.order": "sku"}}]
    Path("rsta.yaml").write_text(json.dumps({"sources": sources, "stages": ["mine:Mine"]}))
    with rsta.load() as service:
        slate = service.rank_actions("Order a desk lamp", k=50)
    ordered = [(s.object, s.parameters) for s in slate.interventions if s.mode == "act" and s.tool == "shop.order"]
    assert ordered == [("L-1", {"sku": "L-1", "quantity": 3})]


@pytest.mark.parametrize(
    "body",
    [
        "inventory.candidates.clear(); raise KeyError",
        "return None",
        "return ['shop.order']",
        "return [Candidate('finish', None)]",
        "return [Candidate('act', 'no_such_tool')]",
        "return [Candidate('act', 'shop.refund', {'amount': 'much'})]",
        "return [Candidate('act', 'shop.refund', {'amount': object()})]",
        "return [replace(c, fit=float('nan')) for c in inventory]",
        "return [replace(c, reasons='Because') for c in inventory]",
        "return iter(lambda: inventory[0], None)",
    ],
)
def test_a_stage_that_fails_is_left_out_with_a_warning(body):
    with shop(RULES, returns=RETURNS) as plain, shop_with("apply", body) as service:
        expected, slate = propose(plain, LARGE), propose(service, LARGE)
    assert steps_of(slate) == steps_of(expected)
    assert slate.warnings[-1].startswith("The stage mine:Mine failed")
    with pytest.raises((rsta.ConfigError, KeyError)):
        check_stage(load_class("mine:Mine", Path.cwd()))


def test_a_source_is_asked_again_and_its_last_good_tools_outlast_a_failure():
    write_plugin("tools", "import json, pathlib\nreturn json.loads(pathlib.Path('listed.json').read_text())")
    Path("listed.json").write_text('[{"name": "ping"}]')
    Path("rsta.yaml").write_text("sources: [{provider: 'mine:Mine', prefix: own, cache: 0}]")

    def slate_after(service, listed):
        service.sources.wait()
        Path("listed.json").write_text(listed)
        service.sources.current()
        service.sources.wait()
        slate = service.rank_actions("Ping")
        return {step.object for step in slate.interventions} - {None}, [w for w in slate.warnings if "mine" in w]

    with rsta.load() as service:
        assert slate_after(service, '[{"name": "pong"}]') == ({"own.pong"}, [])
        for broken in ("[", '"ping"'):
            warning = "mine:Mine cannot be read, so its last good copy is in use."
            assert slate_after(service, broken) == ({"own.pong"}, [warning])
        assert slate_after(service, '[{"name": "ping"}]') == ({"own.ping"}, [])


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("ranker: mine", "line 2: 'mine' names no class"),
        ("ranker: mien:Mine", "line 2: mien cannot be imported.*Did you mean 'mine'"),
        ("ranker: mine:Mine", "line 2: mine:Mine needs the method `score`"),
        ("stages: [mine:Candidate]", "line 2: mine:Candidate cannot be made without arguments"),
    ],
)
def test_a_class_that_cannot_serve_stops_the_start(setting, words):
    write_plugin("apply", "return inventory")
    with pytest.raises(rsta.ConfigError, match=words):
        shop(setting)


def test_the_contract_test_finds_a_ranker_that_expects_every_step_to_have_a_signal():
    class Trusting:
        def score(self, inventory, context):
            return [-step.signals["returns"]["rate"] for step in inventory]

    class Nameless:
        def tools(self):
            return [{"description": "It has no name."}]

    with pytest.raises(KeyError, match="The request was"):
        check_ranker(Trusting)
    with pytest.raises(rsta.ConfigError, match="would be set aside"):
        check_source(Nameless)


@pytest.mark.drill
def test_the_examples_pass_their_contract_tests_and_serve_together_over_stdio():
    for folder in (EXAMPLES, EXAMPLE):
        shutil.copytree(folder, ".", dirs_exist_ok=True)
    check_ranker(load_class("own_ranker:FewerReturns", EXAMPLES), config="rsta.yaml")
    check_stage(load_class("own_stage:NoMarketplace", EXAMPLES))
    check_source(load_class("own_source:Reports", EXAMPLES))
    Path("own_stage.py").write_text(Path("own_stage.py").read_text() + "print('Loading', flush=True)\n")
    config = Path("rsta.yaml").read_text().replace("sources:", "sources:\n  - provider: own_source:Reports")
    Path("rsta.yaml").write_text(f"{config}ranker: own_ranker:FewerReturns\nstages: [own_stage:NoMarketplace]\n")
    with StdioServer() as server:
        slate = server.rank(**json.loads(Path("request.json").read_text()), k=50)
    objects = [step["object"] for step in slate["interventions"]]
    assert "get_sales_report" in objects
    assert "buy_from_marketplace" not in objects
    assert slate["interventions"][-1]["parameters"]["sku"] == "CHG-65C"


def test_the_class_that_serves_also_plays_on_the_bench_where_a_failure_stops_the_run():
    shutil.copy(EXAMPLES / "returns_desk.py", ".")
    options = ["--world", "returns_desk:Desk", "--arms", "untrained", "--k", "1", "--episodes", "4", "--workers", "1"]

    def utilities(body):
        write_plugin("score", body)
        return [row["utility"] for row in command("ablate", *options, "--ranker", "mine:Mine")["rows"]]

    same, backwards = utilities("return inventory.scores"), utilities("return [-one for one in inventory.scores]")
    assert same[0] == same[1] > backwards[1]
    with pytest.raises(rsta.ConfigError, match="too few scores"):
        utilities("return []")
