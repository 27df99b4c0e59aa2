"""After `rsta train`, who gets a call depends on its arguments and signals."""

import json
import os
from pathlib import Path
from random import Random

import pytest
from bank import command

import rsta

SCHEMA = {"properties": {"page_id": {"type": "string"}, "language": {"enum": ["French", "Polish"]}}}
TOOL = {"name": "translate", "description": "Translate a page.", "inputSchema": SCHEMA}
PAGES = 170


def open_bureau():
    Path("tools.json").write_text(json.dumps([TOOL | {"annotations": {"readOnlyHint": True}}]))
    Path("scans.csv").write_text("page_id,blur\n" + "".join(f"P-{n},{n % 5 / 5}\n" for n in range(PAGES)))
    settings = {
        "sources": [{"tools": "tools.json"}],
        "signals": {"scans": {"file": "scans.csv", "key": "page_id"}},
        "delegates": {
            "paris": {"skills": "*"},
            "warsaw": {"skills": "*"},
            "editor": {"kind": "verifier", "skills": "*"},
        },
        "learning": {"precedents": False},
    }
    settings["delegates"]["editor"]["cost"] = 0.15
    Path("rsta.yaml").write_text(json.dumps(settings))
    return rsta.load()


def slate_for(service, page, language):
    proposed = [{"object": "translate", "parameters": {"page_id": f"P-{page}", "language": language}}]
    return service.rank_actions(f"Translate page P-{page} into {language}", proposed=proposed)


def practise(service, succeeds):
    """The lead takes any way that is offered, and now and then insists on a critic."""
    dice = Random(0)
    for page in range(PAGES - 10):
        language = dice.choice(["French", "Polish"])
        step = dice.choice([step for step in slate_for(service, page, language).interventions if step.delegate][:3])
        handed = service.hand_off(step.id, protocol="critic" if dice.random() < 0.3 else None)
        service.hand_off(hand_off_id=handed.hand_off_id, answer="done")
        if handed.delegate.partners:
            service.hand_off(hand_off_id=handed.hand_off_id, accepts=True)
        service.report_outcome(handed.trajectory_id, success=succeeds(page, language, handed.delegate, dice))


def named(service):
    """For a sharp page and a blurred one, in each language."""
    slates = [slate_for(service, page, language) for page in (160, 164) for language in ("French", "Polish")]
    assert command(os.environ["RSTA_DATA_DIR"], "explain", slates[-1].slate_id)["replays_to_same_order"]
    return [slate.interventions[0].delegate.key for slate in slates]


@pytest.mark.drill
def test_the_language_comes_to_pick_the_delegate_and_a_private_signal_the_protocol():
    def succeeds(page, language, way, dice):
        is_native, is_legible = way.id == {"French": "paris", "Polish": "warsaw"}[language], page % 5 < 3
        return dice.random() < (0.95 if is_native else 0.3) * (1 if is_legible or way.partners else 0.2)

    with open_bureau() as service:
        practise(service, succeeds)
        assert len(set(named(service))) == 1
    report = command(os.environ["RSTA_DATA_DIR"], "train")
    assert (report["promoted"], report["parts"]) == (True, ["delegation"])
    with open_bureau() as service:
        assert named(service) == ["alone paris", "alone warsaw", "critic paris editor", "critic warsaw editor"]


@pytest.mark.drill
def test_a_signal_that_bears_on_all_delegates_alike_teaches_nothing_about_them():
    with open_bureau() as service:
        practise(service, lambda page, language, way, dice: dice.random() < (0.9 if page % 5 < 3 else 0.2))
    assert command(os.environ["RSTA_DATA_DIR"], "train")["parts"] == []
