from pathlib import Path

import pytest
from bench_kit import DESK, ablate, invoke, run
from harness import write_shop

import rsta
from rsta.core.errors import ConfigError
from rsta.taskcards.worlds import WORLDS


@pytest.mark.parametrize("world", WORLDS)
def test_each_worlds_card_passes_and_describes_that_world(world):
    assert run("card", "check", world)["passed"]
    page, described = invoke("card", "render", world).stdout, run("card", "new", "--world", world)
    assert all(name in page for name in (*described["signals"], *described["recommendables"]["objects"]))


def test_a_card_of_a_sweep_has_its_figures_and_names_what_is_left():
    row = ablate("--out", "out", arms="rsta")["rows"][1]
    invoke("card", "new", "--sweep", "out", "--out", "card.yaml")
    checked = invoke("card", "check", "card.yaml")
    assert (checked.exit_code, run("card", "check", "card.yaml")["unfilled"]) == (
        1,
        ["ranking.changes_trajectory", "robustness"],
    )
    assert f"utility: {round(row['utility'], 2)}" in invoke("card", "render", "card.yaml").stdout
    with pytest.raises(ConfigError, match="was not written"):
        invoke("card", "new", "--world", DESK, "--out", "card.yaml")


def test_a_card_of_a_service_reads_its_settings_and_its_log(tmp_path):
    with rsta.load(write_shop(tmp_path)) as service:
        for success in (True, False):
            service.report_outcome(service.rank_actions("Buy BOOT-42", k=3).trajectory_id, success, cost=0.1)
    card = run("card", "new")
    assert (card["signals"], card["recommendables"]["verifiers"]) == (["returns"], ["check_fit"])
    assert (card["ranking"]["slate_length"], card["attribution"]) == (3, {"unknown": 1})
    assert card["outcomes"]["figures"] == {"utility": 0.4, "success": 0.5, "cost": 0.1}


@pytest.mark.parametrize(
    "field",
    [
        "recipient: person",
        "inventory: {reconstructable: false}",
        "ranking: {changes_trajectory: false}",
        "outcomes: {judged_by: clicks}",
    ],
)
def test_one_failed_condition_is_outside_the_boundary(field):
    Path("card.yaml").write_text(f"name: feed\n{field}\n")
    assert run("card", "check", "card.yaml")["is_rsta"] is False


def test_mistakes_and_contradictions_are_named_and_text_stays_text():
    Path("card.yaml").write_text("name: x\n\nrecipeint: agent\n")
    with pytest.raises(ConfigError, match=r"line 3: unknown key `recipeint`\. Did you mean 'recipient'"):
        invoke("card", "check", "card.yaml")
    text = "name: x\nstate: <b>a|b</b>\nrecommendables: {modes: act}\nchecklist: {oversight_offered: true}\n"
    Path("card.yaml").write_text(text, encoding="utf-8-sig")
    assert "oversight_offered is true" in run("card", "check", "card.yaml")["contradictions"][0]
    assert r"| State | \<b\>a\|b\</b\> |" in invoke("card", "render", "card.yaml").stdout
