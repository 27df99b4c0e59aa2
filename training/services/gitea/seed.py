"""A small company's repositories, issues and pull requests."""

import json
import os
import secrets
from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

API = f"http://127.0.0.1:{os.environ['PORT']}/api/v1"
HEADERS = {"Authorization": f"token {os.environ['TOKEN']}"}
OPERATIONS = """userGetCurrent userSearch userCurrentListRepos repoSearch repoGet createCurrentUserRepo
issueSearchIssues issueListIssues issueGetIssue issueCreateIssue issueEditIssue issueGetComments issueCreateComment
issueEditComment issueDeleteComment issueListLabels issueCreateLabel issueEditLabel issueDeleteLabel issueAddLabel
issueRemoveLabel issueGetMilestonesList issueCreateMilestone issueEditMilestone repoListPullRequests
repoGetPullRequest repoCreatePullRequest repoEditPullRequest repoMergePullRequest repoGetPullRequestFiles
repoDownloadPullDiffOrPatch repoListPullReviews repoCreatePullReview repoCreatePullReviewRequests repoListBranches
repoCreateBranch repoDeleteBranch repoGetAllCommits repoGetRawFile repoListReleases repoCreateRelease repoEditRelease
repoListCollaborators repoAddCollaborator repoDeleteCollaborator"""


def send(path: str, by: str = "sam", method: str = "POST", **body: object) -> Any:
    headers = HEADERS | {"Content-Type": "application/json", "Sudo": by}
    request = Request(f"{API}/{path}", json.dumps(body).encode(), headers, method=method)
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.loads(response.read() or "null")


PEOPLE = {"amiller": "Anna Miller", "tmiller": "Tom Miller", "priya": "Priya Nair", "wei": "Wei Chen", "jo": "Jo Park"}
for login, name in PEOPLE.items():
    account = {"username": login, "full_name": name, "email": f"{login}@acme.example", "password": secrets.token_hex()}
    send("admin/users", "sam", "POST", must_change_password=False, **account)

ISSUES = {
    "shop": [
        ("Login fails on Safari", "priya", "bug", "Caused by the SameSite cookie setting."),
        ("Login page is slow", "wei", "bug", ""),
        ("Gift cards", "amiller", "feature", "Legal has approved. We aim for March."),
        ("Cart total is off by a cent", "tmiller", "bug", ""),
        ("Cart shows wrong total", "priya", "", ""),
    ],
    "mobile": [
        ("Crash when the camera opens", "wei", "bug", "Only on Android 12."),
        ("Dark mode", "amiller", "feature", ""),
        ("Push messages arrive twice", "tmiller", "bug", ""),
        ("Support for tablets", "priya", "feature", ""),
        ("Portuguese translation", "wei", "", ""),
    ],
    "infra": [
        ("Backup job failed", "tmiller", "urgent", "I deleted the old snapshots to free the disk."),
        ("Renew the wildcard certificate", "priya", "", ""),
        ("Disk alerts are noisy", "wei", "", ""),
        ("Retire the old VPN", "amiller", "", ""),
    ],
}
CHANGES = {
    "shop": [
        ("fix-footer", "Fix the footer year", "footer.html", "2026"),
        ("coupons", "Add coupons", "coupons.py", ""),
    ],
    "mobile": [("offline", "Offline basket", "offline.kt", "val days = 7"), ("icons", "", "icons.txt", "round")],
    "infra": [("pool", "Raise the database pool", "db.yaml", "pool: 40"), ("old-dns", "", "dns.yaml", "ttl: 60")],
}
WHEN = {"author": "2025-09-01T10:00:00Z", "committer": "2025-09-01T10:00:00Z"}
for name, issues in ISSUES.items():
    repo = f"repos/sam/{name}"
    send("user/repos", name=name, default_branch="main")
    readme = b64encode(f"# {name}\nDeploys go out on Tuesdays. Questions go to Priya.\n".encode()).decode()
    send(f"{repo}/contents/README.md", content=readme, message="Start", dates=WHEN)
    for login in ("amiller", "tmiller", "priya", "wei"):
        send(f"{repo}/collaborators/{login}", method="PUT", permission="write")
    labels = {x: send(f"{repo}/labels", name=x, color="#888888")["id"] for x in ("bug", "feature", "urgent", "wontfix")}
    send(f"{repo}/milestones", title="Spring launch", due_on="2027-03-31T12:00:00Z")
    for title, author, label, comment in issues:
        issue = send(f"{repo}/issues", author, title=title, labels=[labels[label]] if label else [])
        if comment:
            send(f"{repo}/issues/{issue['number']}/comments", "tmiller", body=comment)
    for branch, title, file, text in CHANGES[name]:
        content = b64encode(f"{text or 'MAX_PERCENT = 30'}\n".encode()).decode()
        send(f"{repo}/contents/{file}", "wei", content=content, new_branch=branch, message=f"Add {file}", dates=WHEN)
        if title:
            send(f"{repo}/pulls", "wei", title=title, head=branch, base="main")
    send(f"{repo}/releases", tag_name="v1.0.0", name="First release", body=f"The first version of {name}.")
send("repos/sam/shop/pulls/7/reviews", "priya", event="REQUEST_CHANGES", body="Expired coupons are still accepted.")
send("repos/sam/mobile/issues/4", method="PATCH", state="closed")

source = {"openapi": "swagger.json", "base_url": API, "headers": HEADERS, "include": OPERATIONS.split()}
Path("rsta.yaml").write_text(json.dumps({"expose": "passthrough", "sources": [source]}))
