"""What rsta needs of the machine and of the model hub."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from rsta.core.text.encoder import DEFAULT_ENCODER, DEFAULT_REVISION, find_encoder


@pytest.mark.drill
@pytest.mark.parametrize("entry", [["-m", "rsta", "rank", "Pay"], ["-c", "import rsta; rsta.load()"]])
def test_a_mac_without_libomp_is_told_the_remedy(tmp_path, entry):
    loader_says = "dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib"
    Path("lightgbm.py").write_text(f"raise OSError({loader_says!r})")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([sys.executable, *entry], env=environment, capture_output=True, text=True)
    assert done.returncode
    assert "brew install libomp" in done.stderr.splitlines()[-1]
    assert "dlopen" not in done.stderr


def test_windows_gets_the_time_zones_that_it_lacks():
    project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text())["project"]
    (zones,) = [one for one in map(Requirement, project["dependencies"]) if one.name == "tzdata"]
    assert zones.marker.evaluate({"sys_platform": "win32"})


def test_the_default_encoder_stays_at_its_revision_when_the_branch_moves(monkeypatch, tmp_path):
    cached = tmp_path / f"models--{DEFAULT_ENCODER.replace('/', '--')}"
    newer = "f" * 40
    for revision in (DEFAULT_REVISION, newer):
        (cached / "snapshots" / revision / "onnx").mkdir(parents=True)
        for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
            (cached / "snapshots" / revision / file).touch()
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(newer)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert all(DEFAULT_REVISION in file.parts for file in find_encoder(DEFAULT_ENCODER))
    assert all(newer in file.parts for file in find_encoder(f"{DEFAULT_ENCODER}@main"))
