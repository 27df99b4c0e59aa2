import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from declared_signal import DOWN, TOOL, Stock, beside_config

from rsta.core.errors import ConfigError
from rsta.core.inventory import Candidate

SOURCE = """
import threading
from datetime import date
from decimal import Decimal
from pathlib import Path

ROWS = {"A1": {"left": Decimal("1.5"), "on": date(2030, 1, 2)}, "nan": {"left": float("nan")}, "list": [1]}

class Levels:
    def __init__(self, extra=0):
        self.extra, self.closed = extra, threading.Event()

    def lookup(self, key):
        if key.startswith("slow"):
            self.closed.wait()
        if key == "exit":
            raise SystemExit
        return {"left": self.extra} if key == "extra" else ROWS.get(key)

    def close(self):
        self.closed.set()
        Path("closed").touch()

class Later:
    async def lookup(self, key): ...
"""


@pytest.fixture(autouse=True)
def _module(_isolated_test, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    beside_config("levels.py", SOURCE)


def stock(provider="levels:Levels", **settings):
    return Stock(provider=provider, default={"left": 99}, **settings)


def test_a_class_beside_the_configuration_is_built_with_its_options_and_closed():
    with stock(options={"extra": 4}) as found:
        assert found.slate("A1", "extra", "Z9") == [{"left": 1.5, "on": "2030-01-02"}, {"left": 4}, {"left": 99}]
    assert Path("closed").exists()


def test_a_file_beside_the_configuration_wins_over_an_installed_module_and_does_not_replace_it():
    beside_config("json.py", SOURCE)
    with stock("json:Levels") as found:
        assert found.left("A1") == [1.5]
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.parametrize("key", ["nan", "list", "exit"])
def test_a_bad_row_makes_only_its_key_unknown(key):
    with stock() as found:
        assert (found.left(key, "A1"), found.warnings) == (["unavailable", 1.5], DOWN)
        assert (found.left("A1", "extra"), found.warnings) == ([1.5, 0], [])


def test_a_provider_that_hangs_is_waited_for_once_even_without_prefetch():
    with stock(timeout="50ms") as found:
        found.signals.refresh()
        for number in range(2_000):  # a wait for each would take minutes
            act = Candidate("act", "order", {"sku": f"slow{number}"})
            assert found.signals.for_call(act, TOOL, {}) == {"stock": "unavailable"}
        assert found.report["trouble"] == "no answer within 0.05 s."


def test_each_thread_gets_the_warnings_of_its_own_decision():
    with stock() as found, ThreadPoolExecutor(1) as other:
        found.slate("nan")
        assert other.submit(lambda: (found.left("A1"), found.warnings)).result() == ([1.5], [])
        assert found.warnings == DOWN


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"provider": "level:Levels"}, "Did you mean 'levels'"),
        ({"provider": "levels:Level"}, "Did you mean 'Levels'"),
        ({"provider": "levels:Later"}, "not async"),
        ({"options": {"extras": 1}}, "unexpected keyword argument 'extras'"),
    ],
)
def test_a_mistake_stops_start_up(settings, advice):
    with pytest.raises(ConfigError, match=f"line 1: .*{advice}"):
        stock(**settings)
