from pathlib import Path

from local_board.db import Board
from local_board.mcp import call_tool

ISSUES = [
    ("PAY", "Refund webhook fires twice", "bug", "urgent", "jonas", 2),
    ("PAY", "Timeout on card capture", "bug", "high", "priya", 1),
    ("PAY", "Timeout on payout export", "bug", "medium", None, 0),
    ("PAY", "Add SEPA direct debit", "feature", "high", "marta", 2),
    ("PAY", "Upgrade Postgres driver", "chore", "low", "kim", 3),
    ("PAY", "Idempotency keys for refunds", "feature", "high", "jonas", 1),
    ("PAY", "Remove the v1 invoice endpoint", "chore", "low", None, 0),
    ("PAY", "Rounding error in yen totals", "bug", "medium", "priya", 4),
    ("PAY", "Rate limit the public API", "feature", "medium", None, 1),
    ("PAY", "Fax receipts", "feature", "none", None, 0),
    ("OPS", "Renew the staging certificate", "task", "high", "kim", 1),
    ("OPS", "Disk alerts are too noisy", "bug", "medium", "martin", 2),
    ("OPS", "Write the restore runbook", "task", "medium", None, 0),
]

board = Board(Path("board.db"))
board.init()
actors = {name: board.create_actor(name, "human") for name in ("marta", "kim", "jonas", "priya", "martin")}
Path("token").write_text(actors["kim"]["token"])


def call(tool, by="marta", **arguments):
    return call_tool(board, actors[by]["id"], tool, arguments)


call("create_project", key="PAY", name="Payments API")
call("create_project", key="OPS", name="Operations")
for name in ("regression", "security", "needs-info", "customer"):
    call("create_label", project="PAY", key=name, name=name)
call("create_milestone", project="PAY", key="q1", name="Q1 hardening", due_at="2027-03-31")
call("create_milestone", project="PAY", key="q2", name="Q2 Europe", due_at="2027-06-30")
call("create_release", project="PAY", name="January", version="2.4.0", target_at="2027-01-20")
call("create_release", project="PAY", name="Old hotfix", version="2.3.1")
for project, title, kind, priority, assignee, steps in ISSUES:
    issue = call("create_issue", project=project, title=title, type=kind, priority=priority, assignee=assignee)
    for status in ["todo", "in_progress", "in_review", "done"][:steps]:
        issue = call("transition_issue", issue=issue["id"], status=status, expected_revision=issue["revision"])
call("add_comment", by="jonas", issue="PAY-1", body="The retry worker does not check the delivery id.")
call("add_comment", by="priya", issue="PAY-8", body="Removed the float cast. Yen has no minor unit.")
call("add_comment", by="kim", issue="PAY-5", body="Tested against Postgres 15.")
call("add_comment", by="kim", issue="PAY-9", body="lunch at 12?")
for text in ("Mandate form", "Bank sandbox test", "Update the docs"):
    call("add_checklist_item", issue="PAY-4", text=text, completed=text == "Mandate form")
call("add_dependency", issue="PAY-6", depends_on="PAY-1")
call("add_dependency", issue="PAY-7", depends_on="PAY-4")
call("add_label", issue="PAY-2", label="needs-info")
call("add_git_link", issue="PAY-8", link_kind="commit", ref="9f3c2ab")
