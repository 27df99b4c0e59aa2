"""TRL's own data utilities on what `rsta pairs` writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from bank import command
from logged_pairs import write_log

from tests.conftest import _give_up

pytestmark = pytest.mark.drill


def test_trl_reads_the_pairs_unchanged_and_renders_them_for_two_model_families(tmp_path):
    if not (python := Path(sys.prefix, "trl/bin/python")).is_file():
        _give_up("TRL is not installed. Run: bash .ci/outside.sh")
    write_log(tmp_path / "state")
    command(tmp_path / "state", "pairs", "pairs.jsonl")
    rows = list(map(json.loads, Path("pairs.jsonl").read_text().splitlines()))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path / "hub")}
    reading = [python, Path(__file__).with_name("read_with_trl.py"), "pairs.jsonl", "qwen3", "llama3_1"]
    found = json.loads(subprocess.run(reading, env=os.environ | offline, stdout=subprocess.PIPE, check=True).stdout)
    assert (found["rows"], found["conversational"], found["unpaired"]) == (rows, True, 2 * len(rows))
    for rendered in found["rendered"].values():
        for row, texts in zip(rows, rendered, strict=True):
            assert row["prompt"][0]["content"] in texts["prompt"]
            assert "Order a product." in texts["prompt"]
            assert "" != texts["chosen"] != texts["rejected"] != ""
