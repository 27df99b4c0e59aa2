"""The scorer's constants, as a log measures them."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest
from bank import PAY, command, open_bank
from mock_bank import TEXT, tool
from worlds import load, serve_model, write_service

from rsta.core.utility import Costs, Weights
from rsta.learning.train.episodes import read_episodes
from rsta.learning.train.holds import Hold
from rsta.learning.train.logged_tools import LoggedTools
from rsta.rankers.learned.constants import Constants
from rsta.rankers.learned.model import Learned
from rsta.rankers.model import Model
from rsta.wiring import open_log

TOOLS = [tool("close_account", "Close an account.", "write", account_id=TEXT)]
RULES = [{"name": "sure", "object": "close_account", "require": "confirm"}]


def asked(service, number):
    call = {"object": "close_account", "parameters": {"account_id": f"A-{number}"}}
    return call, service.rank_actions(f"Close account A-{number}", proposed=[call])


@pytest.mark.drill
def test_training_says_how_often_a_question_frees_a_call_and_what_it_costs(tmp_path):
    write_service(TOOLS, rules=RULES)
    with load(tmp_path) as service:
        for number in range(30):
            call, slate = asked(service, number)
            id, agrees, taken = slate.trajectory_id, number % 4 == 0, [slate.interventions[0].id]
            if number < 20:
                service.rank_actions(trajectory_id=id, said="Yes." if agrees else "No.", proposed=[call])
            if agrees or number >= 20:
                service.rank_actions(trajectory_id=id, observed=[call | {"result": "closed"}])
            service.report_outcome(id, True, cost=0.1 + 0.3 * (number < 20), taken=taken if number < 20 else [])
    report = command(tmp_path, "train")
    assert (report["costs"], report["unblocks"]) == ({"ask": 0.3}, {"close_account": {"confirm": 0.38}})
    assert report["measured"] == [
        "A question costs 0.3 of a completed task, in place of 0.08.",
        "`close_account` went ahead after 5 of 20 requests for confirmation, so that chance is 38%, in place of 90%.",
    ]


@pytest.mark.drill
@pytest.mark.parametrize("approved", [True, False])
def test_a_decision_at_the_gateway_counts_without_another_slate(tmp_path, approved):
    payment = {"payee": "bob", "amount": 20}
    with open_bank(tmp_path, {"name": "all", "object": PAY, "require": "approval"}) as bank:
        service = bank.service
        id = service.rank_actions("Pay bob 20", proposed=[{"object": PAY, "parameters": payment}]).trajectory_id
        bank.decide(service.run_action(PAY, payment, trajectory_id=id, k=0), approved)
        service.run_action(PAY, payment, trajectory_id=id, k=0)
        [episode] = read_episodes(bank.log, LoggedTools(bank.log), Weights(), {}, time.time(), lambda *_: None)
    assert episode.holds == [Hold(PAY, "approval", approved)]


@pytest.mark.drill
def test_a_measured_chance_scores_the_step_and_the_log_keeps_the_default(tmp_path):
    write_service(TOOLS, rules=RULES)
    base, utilities = Model.load(None), []
    for number, constants in enumerate([Constants(), Constants(unblocks={"close_account": {"confirm": 0.4}})]):
        serve_model(state := Path(tmp_path, str(number)), Learned(base, constants=constants).text, base)
        with load(state) as service, closing((log := open_log(state)).database):
            ranking = log.decision(asked(service, 1)[1].slate_id).ranking
        [(step, score)] = [one for one in zip(ranking.inventory, ranking.scores, strict=True) if one[0].unblocks]
        assert (step.unblocks, command(state, "explain")["replays_to_same_order"]) == (0.9, True)
        utilities.append(score.utility)
    assert utilities[1] / utilities[0] == pytest.approx((0.4 - 0.08) / (0.9 - 0.08))


def test_a_cost_that_the_operator_has_changed_holds():
    measured = Constants({"verify": 0.2, "ask": 0.3})
    assert measured.over(Costs(ask=0.5)) == Costs(verify=0.2, ask=0.5)


def test_a_model_of_format_2_keeps_its_cost_of_a_check():
    base = Model.load(None)
    stored = {"format": 2, "base": base.hash, "risk_signals": {}, "harm": {"risks": [], "check_cost": 0.2}}
    assert Learned.from_text(json.dumps(stored), lambda _: base).constants == Constants({"verify": 0.2})
