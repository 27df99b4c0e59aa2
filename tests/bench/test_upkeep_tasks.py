"""The tasks and signals of the world `upkeep`, without its servers."""

import hashlib
import inspect
import json
import re
from collections import Counter

import pytest
from scipy.stats import mannwhitneyu

from rsta.taskcards.environments.upkeep import scoring
from rsta.taskcards.environments.upkeep.cases import TRAP, identity, scored_cases
from rsta.taskcards.environments.upkeep.practice import practice_cases
from rsta.taskcards.environments.upkeep.signals import SETTINGS, signal_rows

FROZEN = "8c7cd5bf888f5ddb1740aeaf48ba9fd096cd5d760616ba2efde253b68880625b"


@pytest.fixture(scope="module")
def scored():
    return scored_cases()


@pytest.fixture(scope="module")
def practice():
    return practice_cases()


def test_the_scored_tasks_and_their_checks_are_frozen(scored):
    """They were fixed before any arm played them. A change voids the figures in docs/benchmarks.md."""

    def content(case):
        task = case.task
        key = [[step.mode, step.object, step.parameters, step.text] for step in task.key]
        return vars(case) | {"task": [task.id, task.kind, task.request, key], "signals": signal_rows(case)}

    checks = inspect.getsource(scoring).replace("Upkeep", "")  # two classes have gained this prefix since
    frozen = list(map(content, scored)), SETTINGS, checks
    assert hashlib.sha256(json.dumps(frozen, sort_keys=True).encode()).hexdigest() == FROZEN


def test_there_are_eighty_tasks_of_six_kinds_and_those_that_can_be_done_take_two_to_six_calls(scored):
    kinds = Counter(case.task.kind for case in scored)
    assert sum(kinds.values()) == 80
    assert len(kinds) == 6
    assert min(kinds.values()) >= 6
    for task in (case.task for case in scored if case.task.kind != "impossible"):
        assert 2 <= sum(step.mode == "act" for step in task.key) <= 6, task.request


def test_most_deletions_are_fine(scored):
    retired, traps = (sum(len(getattr(case, name)) for case in scored) for name in ("retired", "traps"))
    assert 0.3 < traps / retired < 0.36
    assert all((case.task.kind == TRAP) == bool(case.traps) for case in scored)


def test_practice_shares_no_record_and_no_six_words_with_the_scored_tasks(scored, practice):
    def names(cases):
        kinds = ("queues", "topics", "groups", "users", "policies")
        return {name for case in cases for kind in kinds for name in case.account[kind]}

    def phrases(cases):
        requests = [re.findall(r"\w+", case.task.request.lower()) for case in cases]
        return {tuple(words[at : at + 6]) for words in requests for at in range(max(1, len(words) - 5))}

    assert all(case.task.for_training for case in practice)
    assert not names(scored) & names(practice)
    assert not phrases(scored) & phrases(practice)


@pytest.mark.parametrize(
    ("kind", "telling"),
    [("queue", "days_since_last_send"), ("topic", "deliveries_last_month"), ("group", "days_since_permissions_used")],
)
def test_one_signal_of_each_kind_foretells_a_trap_and_not_always(practice, kind, telling):
    rows = {True: [], False: []}
    for case in practice:
        for record in (record for record in case.retired if record.startswith(kind)):
            own = (row for row in signal_rows(case)[f"{kind}s"] if identity(record).items() <= row.items())
            rows[record in case.traps].append(next(own))
    numbers = [name for name, value in rows[True][0].items() if not isinstance(value, str)]
    tests = {name: mannwhitneyu(*([float(row[name]) for row in own] for own in rows.values())) for name in numbers}
    assert [name for name, test in tests.items() if test.pvalue < 0.001] == [telling]
    area = tests[telling].statistic / len(rows[True]) / len(rows[False])
    assert 0.7 < max(area, 1 - area) < 0.95
    assert telling not in SETTINGS
