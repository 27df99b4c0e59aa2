import pytest
from bank import CHECK, CHECKED, LARGE, PAY, command, open_bank, write_config

DAILY = {"paid": {"object": PAY, "sum": "args.amount", "by": "args.payee", "within": "1d"}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with open_bank(folder := tmp_path_factory.mktemp("bank"), LARGE) as bank:
        bank.skipped = -7_200
        bank.pay(300)
        bank.skipped = 0
        checked = bank.service.run_read(CHECK, {"payee": "bob"})
        bank.pay(250, trajectory_id=checked.trajectory_id)
        bank.decide(bank.pay(600, "eve"))
        assert bank.pay(600, "eve").status == "ran"
        bank.decide(bank.pay(700, "mal"), yes=False)
        assert bank.pay(700, "mal").status == "refused"
    return folder


def changes(folder, *rules, since="7d", **settings):
    config = write_config(folder / "changed", *rules, **settings)
    log = command(folder / "state", "rules", "test", "--config", str(config), "--since", since)["log"]
    return [(change["parameters"]["amount"], change["was"], change["verdict"]) for change in log["changes"]]


def test_the_same_rules_change_nothing_whatever_their_names(folder):
    assert changes(folder, LARGE) == changes(folder, LARGE | {"name": "big"}) == []


def test_an_approval_does_not_stand_for_another_delegates(folder):
    assert (600, "clear", "held") in changes(folder, LARGE | {"delegate": "treasurer"})


def test_a_looser_rule_frees_calls(folder):
    assert changes(folder, LARGE | {"when": "args.amount > 650"}) == [(600, "held", "clear")]


def test_a_new_total_is_rebuilt_from_before_the_period(folder):
    assert changes(folder, LARGE | {"when": "totals.paid > 500"}, since="1h", totals=DAILY) == [(250, "clear", "held")]


@pytest.mark.parametrize("rule", [CHECKED, {"name": "n", "object": PAY, "when": f"latest('{CHECK}') == null"}])
def test_a_check_counts_in_its_own_trajectory(folder, rule):
    assert changes(folder, LARGE, {"require": "wait"} | rule) == [(300, "clear", "held"), (600, "clear", "held")]


def test_the_gateway_itself_sees_the_latest_result(serve):
    bank = serve({"name": "n", "object": PAY, "when": f"latest('{CHECK}') != null", "require": "forbid"})
    checked = bank.service.run_read(CHECK, {"payee": "bob"})
    assert [bank.pay(5).status, bank.pay(5, trajectory_id=checked.trajectory_id).status] == ["ran", "refused"]
