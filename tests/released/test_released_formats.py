"""What a released version stored must open for good. These files never change; a new format adds its own."""

import gzip
import json
from contextlib import closing
from pathlib import Path

import pytest

import rsta
from rsta.learning.replay import explanation
from rsta.traces.database import HEAD
from rsta.wiring import open_log

HERE = Path(__file__).parent
FORMATS = sorted(path.stem.removeprefix("log-") for path in HERE.glob("log-*.json"))


def test_the_current_format_has_a_sample():
    assert FORMATS[-1] == HEAD


@pytest.mark.parametrize("format", FORMATS)
def test_a_released_log_opens_replays_and_continues(format, tmp_path):
    (tmp_path / "rsta.sqlite").write_bytes(gzip.decompress((HERE / f"log-{format}.sqlite.gz").read_bytes()))
    slates = json.loads((HERE / f"log-{format}.json").read_text())
    log = open_log(tmp_path)
    with closing(log.database):
        assert [log.decision(slate["slate_id"]).slate().model_dump() for slate in slates] == slates
        explained = [explanation(log, slate["slate_id"]) for slate in slates]
    assert all(found["replays_to_same_order"] for found in explained)
    assert [(outcome["outcome_id"], outcome["utility"]) for outcome in explained[0]["outcomes"]] == [("first", 0.9)]
    with rsta.load(data_dir=tmp_path) as service:
        later = service.rank_actions(trajectory_id=slates[0]["trajectory_id"], said="Yes", k=50)
    assert ("submit_order", "TRAVEL-45") in [(step.object, step.parameters.get("sku")) for step in later.interventions]


@pytest.mark.parametrize("model", sorted(HERE.glob("model-*.json.gz")), ids=lambda path: path.name)
def test_a_released_model_still_serves(model):
    Path("rsta.yaml").write_text(json.dumps({"model": str(model)}))
    tool = {"name": "get_parcel", "inputSchema": {"properties": {"parcel_id": {}}, "required": ["parcel_id"]}}
    with rsta.load() as service:
        slate = service.rank_actions("Show parcel X-12", tools=[tool])
    assert {"parcel_id": "X-12"} in [step.parameters for step in slate.interventions]
