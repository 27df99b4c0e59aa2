"""A service's own model learns where tasks end, but only from trajectories that show their end."""

import pytest
from bank import command
from mock_bank import TEXT, tool
from worlds import leader, load, write_service

TOOLS = [
    tool("open_ticket", "Open a ticket about a device.", "write", device_id=TEXT),
    tool("page_engineer", "Page the engineer on call.", "write", ticket_id=TEXT),
]
PAGED = {"object": "page_engineer", "parameters": {"ticket_id": "T-1"}, "result": "paged"}


def opened(service, number):
    call = {"object": "open_ticket", "parameters": {"device_id": f"D-{number}"}, "result": {"ticket_id": "T-1"}}
    slate = service.rank_actions(f"Open a ticket about device D-{number}")
    return service.rank_actions(trajectory_id=slate.trajectory_id, observed=[call])


@pytest.mark.drill
@pytest.mark.parametrize(("says_so", "then"), [(True, "act"), (False, "finish")])
def test_an_unwritten_second_step_passes_finish_if_agents_say_where_they_stopped(tmp_path, says_so, then):
    write_service(TOOLS, learning={"precedents": False})  # they would teach the second step either way
    with load(tmp_path) as service:
        assert opened(service, 0).interventions[0].mode == "finish"
        for number in range(1, 71):
            last = service.rank_actions(trajectory_id=opened(service, number).trajectory_id, observed=[PAGED])
            taken = [step.id for step in last.interventions if step.mode == "finish" and says_so]
            service.report_outcome(last.trajectory_id, True, taken=taken)
        command(tmp_path, "train")
        halfway = opened(service, 99)
        assert halfway.interventions[0].mode == then
        assert (
            service.rank_actions(trajectory_id=halfway.trajectory_id, observed=[PAGED]).interventions[0].mode
            == "finish"
        )
        assert leader(service, "Tell me a joke about cats.").mode == "abstain"
