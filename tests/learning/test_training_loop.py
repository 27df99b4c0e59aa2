"""Serve, report, train, promote: through the commands that an operator uses, beside a service that keeps running."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from bank import LARGE, PAY, command, open_bank
from harness import StdioServer, eventually
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner
from worlds import TWINS, import_runs, leader, load, play_shop, twin_runs, write_service, write_shop

from rsta.core.errors import ConfigError, ConflictError, NotFoundError
from rsta.frontends.cli.main import app
from rsta.learning.train import training

pytestmark = pytest.mark.drill

PARCEL = "Please send a parcel to Rome."


@pytest.fixture(scope="module")
def _imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_service(TWINS)
        import_runs(folder / "untrained", twin_runs(300))
        shutil.copytree(folder / "untrained", folder / "trained")
        assert command(folder / "trained", "train")["promoted"]
    return folder


def copy_of(folder, name):
    write_service(TWINS)
    return Path(shutil.copytree(folder / name, "state")).absolute()


@pytest.fixture
def untrained(_imported):
    return copy_of(_imported, "untrained")


@pytest.fixture
def trained(_imported):
    return copy_of(_imported, "trained")


def test_the_tool_that_ends_well_takes_the_lead_without_a_restart_and_only_where_it_fits(untrained):
    with load(untrained) as service:
        assert leader(service, PARCEL).object == "send_parcel"
        report = command(untrained, "train")
        assert (report["promoted"], report["basis"]) == (True, "observational")
        step = leader(service, PARCEL)
        assert (step.object, step.parameters) == ("book_courier", {"city": "Rome"})
        assert command(untrained, "explain")["replays_to_same_order"]
        others = [leader(service, task).object for task in ("What is the weather in Oslo?", "Where is shipment S-1?")]
    assert others == ["get_weather", "track_shipment"]


def test_models_roll_back_shadow_and_promote_under_a_running_service(trained):
    with load(trained) as service:
        assert command(trained, "models", "rollback")["serving"] == "bundled"
        with pytest.raises(ConflictError):
            command(trained, "models", "rollback")
        command(trained, "models", "shadow", "1")
        assert [leader(service, task).object for task in (PARCEL, "Weather in Oslo?")] == ["send_parcel", "get_weather"]
        model, bundled = command(trained, "models")
        assert (model["role"], model["shadowed"], model["agreed"], bundled["role"]) == ("shadow", 2, 1, "serving")
        assert command(trained, "models", "promote", "1") == {"serving": 1, "shadow": None}
        assert leader(service, PARCEL).object == "book_courier"
    with pytest.raises(NotFoundError, match="Known: bundled, 1"):
        command(trained, "models", "promote", "7")


def test_a_model_is_evaluated_only_on_what_it_has_not_seen(trained):
    forth, back = command(trained, "evaluate"), command(trained, "models", "compare", "1", "bundled")
    assert (forth["from_training"], back["from_training"], "worse" in back["reason"]) == (True, True, True)
    one, other = (report["held_out"]["measures"]["value"] for report in (forth, back))
    assert (other["before"], other["after"], other["low"]) == (one["after"], one["before"], -one["high"])
    assert "has not seen" in command(trained, "train")["reason"]
    import_runs(trained, twin_runs(40, seed=1))
    found = command(trained, "models", "compare", "bundled", "1")
    assert (found["from_training"], found["held_out"]["trajectories"]) == (False, 40)
    assert "propensities" in found["held_out"]["estimates"]["after"]["unsupported"]
    for arguments in (["evaluate"], ["models"]):
        assert "bundled" in CliRunner().invoke(app, arguments, env={"RSTA_DATA_DIR": str(trained)}).stdout


def test_a_failed_or_no_better_run_leaves_the_model_serving(trained, monkeypatch):
    import_runs(trained, twin_runs(30, seed=1))
    with monkeypatch.context() as patch:
        patch.setattr(training.Splits, "train", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            command(trained, "train")
    assert not command(trained, "train")["promoted"]
    with load(trained) as service:
        assert leader(service, PARCEL).object == "book_courier"


def test_a_model_that_cannot_be_read_gives_way_to_the_bundled_one_visibly(trained):
    with closing(sqlite3.connect(trained / "rsta.sqlite")) as log, log:
        log.execute("UPDATE contents SET body = x'00' WHERE kind = 'learned'")
    with load(trained) as service:
        slate = service.rank_actions(PARCEL)
    assert (slate.interventions[0].object, "own model cannot be used" in slate.warnings[-1]) == ("send_parcel", True)


def test_a_model_keeps_the_bundled_one_that_it_was_trained_on(trained):
    older = Path(__file__).parents[1] / "released" / "model-1.json.gz"
    write_service(TWINS, model=str(older))
    with load(trained) as service:
        assert leader(service, PARCEL).object == "book_courier"
    assert command(trained, "explain")["replays_to_same_order"]


def test_nothing_that_was_learned_outranks_a_rule(trained):
    rules = [{"name": "no", "object": "book_courier", "when": "args.city == 'Rome'", "require": "forbid"}]
    write_service(TWINS, rules=[*rules, {"name": "ask", "object": "book_courier", "require": "approval"}])
    with load(trained) as service:
        slates = (service.rank_actions(f"Please send a parcel to {city}.", k=50) for city in ("Rome", "Oslo"))
        modes = [[step.mode for step in slate.interventions if step.object == "book_courier"] for slate in slates]
    assert modes == [["abstain"], ["escalate", "act"]]


@pytest.mark.parametrize(
    ("count", "odds", "why"),
    [
        (0, 1, "no trajectory"),
        (1, 1, "a test needs 10"),
        (40, 1, "all 40 outcomes are successes"),
        (40, 0, "all 40 outcomes are failures"),
    ],
)
def test_training_declines_and_says_why(tmp_path, count, odds, why):
    write_service(TWINS)
    with load(tmp_path / "state") as service:
        for number in range(count):
            slate = service.rank_actions(f"What is the weather in Oslo, on day {number}?")
            service.report_outcome(slate.trajectory_id, bool(odds), taken=[slate.interventions[0].id])
    report = command(tmp_path / "state", "train")
    assert (report["promoted"], why in report["reason"]) == (False, True), report["reason"]
    assert report["reason"].startswith("Nothing learned, because ")


def test_an_undeclared_signal_brings_its_check_forward_and_exploration_proves_it(tmp_path):
    write_shop(learning={"explore": {"rate": 0.3}, "riskier": "returns.rate"})
    with load(tmp_path / "state") as service:
        play_shop(service, range(400), random.Random(0))
    report = command(tmp_path / "state", "train")
    before, after = (report["held_out"]["estimates"][side]["doubly_robust"] for side in ("before", "after"))
    assert (report["basis"], before["high"] < after["low"]) == ("off-policy", True)
    assert before["low"] < (0.3 + 0.98) / 2 < before["high"]

    write_shop()
    Path("returns.csv").write_text("sku,rate\nSKU-1,0\n")

    @settings(max_examples=8, deadline=None, derandomize=True, database=None)
    @given(rates=st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted))
    def more_risk_never_favours_the_order(rates):
        assert odds(rates[0]) >= odds(rates[1]) - 1e-6

    def odds(rate):
        Path("new.csv").write_text(f"sku,rate\nSKU-1,{rate:.6f}\n")
        Path("new.csv").replace("returns.csv")
        service.rank_actions("Order the product SKU-1")
        steps = command(tmp_path / "state", "explain")["inventory"]
        scores = {step["object"]: step["score"] for step in steps if step["mode"] in ("act", "verify")}
        return scores["place_order"] / scores["check_fit"]

    with load(tmp_path / "state") as service:
        assert odds(0.02) > 1 > odds(0.7)
        checked = [{"object": "check_fit", "parameters": {"sku": "SKU-1"}, "result": "ok"}]
        assert leader(service, "Order the product SKU-1", observed=checked).object == "place_order"
        more_risk_never_favours_the_order()


def test_rejections_teach_without_any_outcome(tmp_path):
    with open_bank(tmp_path, LARGE | {"when": "args.amount > 0"}) as bank:
        for number in range(60):
            amount = (9_000 if number % 2 else 10) + number
            bank.decide(bank.pay(amount, f"P{number}", task=f"Pay P{number} {amount}", k=0), yes=amount < 9_000)
            bank.pay(amount, f"P{number}", task=f"Pay P{number} {amount}", k=0)
        report = command(tmp_path / "state", "train")
        assert (report["promoted"], report["parts"], report["log"]["outcomes"]) == (True, ["mishap"], 0)

        def escalation(amount):
            bank.service.rank_actions(
                f"Pay bob {amount}", proposed=[{"object": PAY, "parameters": {"payee": "bob", "amount": amount}}]
            )
            return next(
                e["score"] for e in command(tmp_path / "state", "explain")["inventory"] if e["mode"] == "escalate"
            )

        assert escalation(9_030) < escalation(30) / 3


def test_a_server_retrains_by_itself_as_outcomes_arrive(untrained):
    write_service(TWINS, learning={"auto": True})
    with StdioServer(RSTA_DATA_DIR=untrained) as server:
        eventually(lambda: "Model 1 now serves" in server.stderr)
        assert server.rank(task=PARCEL)["interventions"][0]["object"] == "book_courier"


def test_runs_that_spell_a_tool_as_another_client_does_are_learned_from(tmp_path):
    write_service(TWINS, sources=[{"tools": "tools.json", "prefix": "post"}])
    text = json.dumps([{"id": run["id"], "messages": run["messages"]} | run["outcome"] for run in twin_runs(5)])
    report = import_runs(tmp_path / "state", json.loads(text.replace("book_courier", "mcp__post__book_courier")))
    assert ("warnings" in report, "not among their tools" in str(report)) == (True, False)
    assert command(tmp_path / "state", "train")["log"]["outcomes"] == 5


@pytest.mark.parametrize(
    ("field", "advice"), [("returns.rat", "Did you mean 'rate'"), ("return.rate", "Did you mean 'returns'")]
)
def test_a_mistyped_risk_field_stops_start_up(tmp_path, field, advice):
    write_shop(learning={"riskier": [field]})
    with pytest.raises(ConfigError, match=advice):
        load(tmp_path / "state")


@pytest.mark.parametrize("success", [0, 1])
def test_one_sided_outcomes_teach_nothing_and_the_model_stays(trained, success):
    import_runs(trained, twin_runs(300, success={"send_parcel": success, "book_courier": success}))
    printed = CliRunner().invoke(app, ["train"], env={"RSTA_DATA_DIR": str(trained)}).stdout
    assert f"Nothing learned, because all 300 outcomes are {'successes' if success else 'failures'}" in printed
    assert printed.endswith("Model 1 still serves.\n")
    with load(trained) as service:
        assert leader(service, PARCEL).object == "book_courier"


@pytest.mark.parametrize(("success", "successor"), [(0, "bundled"), (1, 3)])
def test_late_outcomes_that_refute_the_model_unseat_it(trained, success, successor):
    runs = list(twin_runs(300, success={"send_parcel": success, "book_courier": 0}))
    for run in runs[1::50]:  # enough that the outcomes are not one-sided
        run["outcome"] = {"success": True}
    import_runs(trained, runs)
    assert "clearly the worse" in command(trained, "evaluate")["reason"]
    assert not command(trained, "train", "--no-promote")["promoted"]
    report = command(trained, "train")
    assert (report["promoted"], report["model"]) == (True, successor)
    with load(trained) as service:
        assert leader(service, PARCEL).object == "send_parcel"
    assert command(trained, "models", "rollback")["serving"] == 1


def test_a_few_costs_in_money_are_named_and_do_not_drown_the_rest(untrained):
    _, *runs = twin_runs(4, seed=1)
    import_runs(untrained, [run | {"outcome": {"success": False, "cost": 4_800}} for run in runs])
    assert "3 trajectories differ" in command(untrained, "train")["warnings"][0]
    with load(untrained) as service:
        assert leader(service, PARCEL).object == "book_courier"


def test_explain_shows_what_learning_changed(trained):
    with load(trained) as service:
        leader(service, PARCEL)
    first = command(trained, "explain")["inventory"][0]
    assert first["before_learning"]["rank"] > 1
    assert first["before_learning"]["score"] < first["score"]
    assert "before learning" in CliRunner().invoke(app, ["explain"], env={"RSTA_DATA_DIR": str(trained)}).stdout


def test_a_comparison_without_new_trajectories_gives_the_figures_from_training(trained):
    assert command(trained, "models", "compare", "1", "bundled")["from_training"]
