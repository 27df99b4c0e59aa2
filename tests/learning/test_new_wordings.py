"""What a service has learned holds for requests in words that its log never had, and only for its kinds of task."""

from pathlib import Path

import pytest
from bank import command
from mock_bank import TEXT, tool
from worlds import leader, load, write_service

from rsta.core.state import State, Step, Utterance
from rsta.core.utility import Weights
from rsta.learning.train.episodes import Episode, Sample
from rsta.learning.train.scale import Scale
from rsta.learning.train.value import credited
from rsta.learning.train.wordings import numbered
from rsta.learning.train.writes import Calls
from rsta.rankers.learned.outlook import is_first_request
from rsta.store.endings import Ending
from rsta.store.history import Heading

TOOLS = [
    tool("get_status", "Get the status of a device.", "read", device_id=TEXT),
    tool("open_ticket", "Open a ticket about a device.", "write", device_id=TEXT),
    tool("page_engineer", "Page the engineer on call.", "write"),
]
LOGGED = """
    Open a ticket about device {}
    {} is down again, please deal with it
    Something smells burnt near {}, raise the alarm
    Device {} has stopped answering
    Report a fault on {}
    We cannot print because {} died
    Log an incident for {} right away
    {} keeps rebooting and nobody can work
    Have somebody repair {}
    Urgent: {} shows a red light
    My colleague says that {} is broken
    Outage at the front desk, {} affected
    Kindly escalate the failure of {}
    Customers complain about {} being slow
"""


def calls(device):
    return [
        {"object": "get_status", "parameters": {"device_id": device}, "result": {"status": "down"}},
        {"object": "open_ticket", "parameters": {"device_id": device}, "result": {"ticket_id": "T-1"}},
        {"object": "page_engineer", "parameters": {}, "result": "paged"},
    ]


def leads(service, wording, steps):
    slates = (service.rank_actions(wording.format("D-900"), observed=calls("D-900")[:made]) for made in steps)
    return [slate.interventions[0].object or slate.interventions[0].mode for slate in slates]


@pytest.mark.drill
def test_an_unwritten_step_is_learned_for_a_new_wording_but_not_for_a_look_or_a_joke(tmp_path):
    write_service(TOOLS, learning={"precedents": False})
    new = "Would you file a ticket concerning the ailing gadget {}?"
    with load(tmp_path) as service:
        assert leads(service, new, [2]) == ["finish"]
        for number, wording in enumerate(LOGGED.strip().splitlines() * 2):
            slate = service.rank_actions(wording.strip().format(f"D-{number}"), k=9)
            for call in calls(f"D-{number}"):
                slate = service.rank_actions(trajectory_id=slate.trajectory_id, observed=[call], k=9)
            finish = [step.id for step in slate.interventions if step.mode == "finish"]
            service.report_outcome(slate.trajectory_id, True, taken=finish)
        assert command(Path(tmp_path), "train")["promoted"]
        assert leads(service, new, [1, 2, 3]) == ["open_ticket", "page_engineer", "finish"]
        assert leads(service, "What is the status of {}?", [0, 1]) == ["get_status", "finish"]
        assert leader(service, "Tell me a joke about cats.").mode == "abstain"
        slate = service.rank_actions(new.format("D-901"))
    assert command(tmp_path, "explain", slate.slate_id)["replays_to_same_order"]


@pytest.mark.parametrize(
    ("later", "is_first"),
    [("In the evening, please.", True), ("Now close last week's tickets and tell Finance", False)],
)
def test_an_answer_belongs_to_the_first_request_and_a_new_request_does_not(later, is_first):
    events = Utterance("principal", "Open a ticket"), Step("open_ticket", {}, "ok"), Utterance("principal", later)
    assert is_first_request(State(events)) == is_first


def test_requests_that_differ_in_a_word_are_one_wording():
    said = ["order a charger for my laptop", "is it in stock", "order a charger for my tablet", "is it in stock"]
    assert numbered([frozenset(text.split()) for text in said]) == [0, 1, 0, 1]


@pytest.mark.parametrize(("wording_of", "credit"), [(lambda n: n % 2, 0.0), (lambda n: n // 20, 1.0)])
def test_a_tool_gets_credit_only_over_others_that_were_used_for_the_same_request(wording_of, credit):
    def episode(n):
        sample = Sample({"steps": 0}, {"action=": f"call tool_{n % 2}"}, False, 1.0, True, False, 0)
        ending = Ending(True, float(n % 2), 0.0, frozenset())
        return Episode(Heading(str(n), n, None), str(n), ending, [sample], 1, False, Calls(), wording=wording_of(n))

    episodes = list(map(episode, range(60)))
    scale = Scale.of(episodes, Weights())
    target = credited(episodes, scale)[0].target * scale.spread
    assert target[1::2].mean() - target[::2].mean() == pytest.approx(credit, abs=0.15)
