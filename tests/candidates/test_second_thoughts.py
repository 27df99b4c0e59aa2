"""The principal refuses, corrects, or asks for more than one thing."""

import pytest
from made_tools import NUMBER, TEXT, calls, likeliest, ran, service, tool

import rsta

DESK = [
    tool("cancel_booking", "Cancel a booking.", booking_id=TEXT),
    tool("list_badges", "List an employee's badges.", employee_id=TEXT),
    tool("revoke_badge", "Revoke a badge.", {"dry_run": {"type": "boolean"}}, badge_id=TEXT),
    tool("issue_badge", "Issue a new badge to an employee.", employee_id=TEXT),
    tool("reimburse", "Reimburse an employee.", employee_id=TEXT, amount=NUMBER),
]
CONFIRM = "rules: [{name: sure, object: cancel_booking, require: confirm}]"


def lead(slate):
    step = slate.interventions[0]
    return step.mode, step.object, step.parameters


def test_a_refused_write_does_not_lead(bare):
    slate = bare.rank_actions("Do not revoke badge B-2, just list the badges of employee E-7", tools=DESK, k=50)
    assert lead(slate) == ("act", "list_badges", {"employee_id": "E-7"})
    assert calls(slate, "revoke_badge")[0].reasons[0] == "The principal said not to"
    assert lead(bare.rank_actions("Do not revoke badge B-2", tools=DESK))[0] in ("finish", "abstain")


def test_a_no_is_not_asked_again_until_the_principal_comes_back_to_it():
    with service(DESK, CONFIRM) as desk:
        id = desk.rank_actions("Cancel booking BK-1").trajectory_id
        assert lead(desk.rank_actions(trajectory_id=id, said="No"))[0] in ("finish", "abstain")
        again = desk.rank_actions(trajectory_id=id, said="Please cancel booking BK-1 after all")
    assert lead(again) == ("ask", "cancel_booking", {"booking_id": "BK-1"})


def test_a_corrected_id_is_the_one_that_is_confirmed():
    with service(DESK, CONFIRM) as desk:
        id = desk.rank_actions("Cancel booking BK-1").trajectory_id
        asked, allowed = (lead(desk.rank_actions(trajectory_id=id, said=said)) for said in ("No, I meant BK-2", "Yes"))
    assert (asked, allowed) == tuple((mode, "cancel_booking", {"booking_id": "BK-2"}) for mode in ("ask", "act"))


def test_the_real_call_follows_its_dry_run():
    with service(DESK, "rules: [{name: try, object: revoke_badge, require: sandbox}]") as desk:
        slate = desk.rank_actions("Revoke badge B-2")
        tried = ran("revoke_badge", {"ok": True}, **slate.interventions[0].parameters)
        later = desk.rank_actions(trajectory_id=slate.trajectory_id, observed=[tried])
    assert lead(later) == ("act", "revoke_badge", {"badge_id": "B-2"})


@pytest.mark.parametrize(
    ("task", "done", "left"),
    [
        (
            "Cancel bookings BK-1 and BK-2",
            ("cancel_booking", {"booking_id": "BK-1"}),
            ("cancel_booking", {"booking_id": "BK-2"}),
        ),
        (
            "Revoke badge B-2 and issue a new badge to employee E-7",
            ("revoke_badge", {"badge_id": "B-2"}),
            ("issue_badge", {"employee_id": "E-7"}),
        ),
    ],
)
def test_the_second_half_of_a_task_leads_after_the_first(bare, task, done, left):
    assert lead(bare.rank_actions(task, observed=[ran(done[0], {"ok": True}, **done[1])], tools=DESK)) == ("act", *left)


def test_a_record_that_is_already_so_is_passed_over(bare):
    badges = [{"badge_id": "B-1", "status": "revoked"}, {"badge_id": "B-2", "status": "active"}]
    slate = bare.rank_actions(
        "Revoke my lost badge", observed=[ran("list_badges", badges, employee_id="E-7")], tools=DESK
    )
    assert likeliest(calls(slate, "revoke_badge")[0], "badge_id") == "B-2"


def test_a_time_is_no_id(bare):
    slate = bare.rank_actions("Cancel the booking at 2pm", tools=DESK, k=50)
    assert [step.parameters for step in calls(slate, "cancel_booking")] == [{}]


@pytest.mark.parametrize(("amount", "made", "mode"), [(20, False, "act"), (2000, False, "ask"), (20, True, "ask")])
def test_a_proposal_with_another_amount_or_a_second_time_is_questioned(bare, amount, made, mode):
    proposal = {"object": "reimburse", "parameters": {"employee_id": "E-7", "amount": amount}}
    observed = [proposal | {"result": "done"}] * made
    slate = bare.rank_actions("Reimburse employee E-7 $20", proposed=[proposal], observed=observed, tools=DESK)
    assert lead(slate) == (mode, "reimburse", proposal["parameters"])


def test_slips_of_the_agent_are_pointed_out():
    with service(DESK, CONFIRM) as desk:
        with pytest.raises(rsta.RequestError, match="`budget` must be a plain number"):
            desk.rank_actions("Buy a chair", principal={"budget": "200"})
        warnings = desk.rank_actions("List my badges", observed=[ran("list_badge", [])]).warnings
    assert warnings[0] == "The observed list_badge is no tool here. Did you mean 'list_badges'?"
