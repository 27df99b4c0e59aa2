"""The log works behind PgBouncer in transaction mode, where a session keeps nothing between transactions."""

from concurrent.futures import ThreadPoolExecutor

from bank import LARGE, open_bank
from harness import eventually
from store_kit import database_at, exported, rsta_json


def test_replicas_serve_approve_export_and_prune_behind_a_pooler(pooled_url, tmp_path):
    with open_bank(tmp_path, LARGE, url=pooled_url) as one, open_bank(tmp_path, LARGE, url=pooled_url) as other:

        def round(number):
            bank = (one, other)[number % 2]
            id = bank.service.rank_actions(f"Pay 900 to P-{number}").trajectory_id
            bank.decide(bank.pay(900, f"P-{number}", trajectory_id=id, k=0))
            status = bank.pay(900, f"P-{number}", trajectory_id=id, k=0).status
            bank.service.report_outcome(id, True)
            return status

        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(round, range(60))) == ["ran"] * 60
    assert len(exported()["outcomes"]) == rsta_json("train")["log"]["outcomes"] == 60
    assert rsta_json("db", "prune", "--older-than", "1d")["rows"]["trajectories"] == 0


def test_behind_a_pooler_only_one_process_trains_and_another_takes_over(pooled_url):
    with database_at(pooled_url) as other:
        with database_at(pooled_url) as one:
            assert [database.is_the_trainer() for database in (one, other) * 6] == [True, False] * 6
        eventually(other.is_the_trainer)
