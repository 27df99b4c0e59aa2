import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rsta
from rsta.frontends.cli.demo import EXAMPLE


@pytest.mark.parametrize(
    "encoder", [False, pytest.param(True, marks=pytest.mark.drill)], ids=["words alone", "with the encoder"]
)
def test_the_private_signal_moves_the_check_and_the_blind_submit(encoder, request):
    if encoder:
        request.getfixturevalue("with_encoder")
    shown = subprocess.run([sys.executable, "-m", "rsta", "demo", "--json"], capture_output=True, check=True).stdout
    scenes = json.loads(shown)
    unknown, low, high, checked = (scene["paper"] for scene in scenes)
    assert all(sorted(places) == [f"x{n}" for n in range(1, 8)] for places in (unknown, low, high, checked))
    assert high["x2"] == 1 and set(list(high)[-2:]) == {"x6", "x7"}
    assert all(places["x2"] > 1 and places["x6"] < high["x6"] for places in (unknown, low, checked))
    assert checked["x6"] < checked["x2"]
    assert all("0.4" not in json.dumps(scene["slate"]["interventions"][0] | {"id": ""}) for scene in scenes)


@pytest.mark.parametrize(
    "task", ["Order me a new USB-C laptop charger", "Buy a replacement USB-C charger from the catalog"]
)
def test_the_order_follows_from_the_rate_whatever_the_wording(task, with_encoder):
    shutil.copytree(EXAMPLE, "shop")
    request = json.loads(Path("shop/request.json").read_text()) | {"task": task}
    modes = []
    with rsta.load("shop/rsta.yaml") as service:
        for rate in ("0.4", "0.02"):
            Path("shop/returns.csv").write_text(f"sku,rate\nCHG-65C,{rate}\nCHG-65B,{rate}\n")
            modes.append(service.rank_actions(**request).interventions[0].mode)
    assert modes[0] == "verify" != modes[1]
