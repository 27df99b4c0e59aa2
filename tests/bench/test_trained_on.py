"""`rsta ablate --runs` says when a model has seen the runs that it is scored on."""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from bench_kit import invoke, run
from import_kit import write
from worlds import twin_runs

from rsta.core.errors import RequestError
from rsta.rankers.model import Model
from rsta.rankers.trained_on import read_openings, write_openings
from training.scripts import FOLDER, read_script


def scored(runs, arms="untrained"):
    report = run("ablate", "--runs", write(*runs), "--arms", arms, "--k", 1, "--workers", 1)
    return [row["hit"] for row in report["rows"]], [line for line in report["warnings"] if "trained on" in line]


def warnings(runs, arms="untrained"):
    return scored(runs, arms)[1]


@pytest.mark.drill
def test_runs_of_the_bundled_models_training_are_counted_in_the_output_and_others_are_not():
    written = read_script(sorted(FOLDER.glob("*.txt"))[0])
    trained = [one for one in written if any(message.get("tool_calls") for message in one["messages"])][:2]
    assert warnings(twin_runs(4, success={"send_parcel": 1, "book_courier": 1})) == []
    runs = write(*trained, *twin_runs(3, success={"send_parcel": 1, "book_courier": 1}))
    printed = invoke("ablate", "--runs", runs, "--arms", "untrained", "--workers", 1, "--out", "out").stdout
    for output in (printed, Path("out/report.html").read_text()):
        assert "2 of the 5 scored runs open as one that the bundled model was trained on" in " ".join(output.split())


@pytest.mark.parametrize("beside", [None, b"", b"not gzip", "another model's"])
def test_a_model_without_a_list_of_its_own_runs_is_not_taken_to_have_seen_none(beside):
    shutil.copy(str(files("rsta.rankers") / "bundled.json.gz"), path := Path("mine.json.gz"))
    if isinstance(beside, bytes):
        Path("mine.runs.gz").write_bytes(beside)
    elif beside:
        write_openings(path, Model.load(Path(__file__).parents[1] / "released" / "model-1.json.gz"), ["0123abcd"])
    assert read_openings(path, Model.load(path)) is None
    if beside is None:
        Path("rsta.yaml").write_text("model: mine.json.gz")
        assert "not known which runs the model mine.json.gz was" in warnings(twin_runs(4))[0]


@pytest.mark.drill
def test_the_services_own_model_is_an_arm_that_knows_its_runs_too():
    with pytest.raises(RequestError, match="needs a promoted model"):
        warnings(twin_runs(4), arms="serving")
    run("import", write(*twin_runs(150)))
    assert run("train")["promoted"]
    couriers = list(twin_runs(20, seed=1, success={"send_parcel": 0, "book_courier": 1}))
    assert "4 of the 4 scored runs open as one that the serving model 1" in warnings(couriers, arms="serving")[0]
    for one in couriers:
        one["messages"][0]["content"] += " Thanks."
    assert scored(couriers, "serving,untrained") == ([1, 0], [])
