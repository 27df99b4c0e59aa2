"""A workflow with no model and only the standard library: it makes a refund, and waits if that needs approval.

rsta serve --http --config examples/gateway.yaml
python examples/http_workflow.py TICKET ORDER AMOUNT
"""

import json
import os
import sys
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("RSTA_URL", "http://127.0.0.1:8000")
TOKEN = os.environ.get("RSTA_TOKEN")
PATIENCE_SECONDS = 3600


def post(path: str, **body: Any) -> Any:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {TOKEN}"} if TOKEN else {})
    while True:
        try:
            with urlopen(Request(URL + path, json.dumps(body).encode(), headers), timeout=120) as response:
                return json.load(response)
        except HTTPError as error:
            if error.code not in (429, 503) or "Retry-After" not in error.headers:
                sys.exit(f"HTTP {error.code}: {error.read().decode()}")
            time.sleep(int(error.headers["Retry-After"]))  # nothing was done, so it is safe to send again


def wait_for_decision(trajectory_id: str, approval_id: str) -> None:
    """Slates show `defer` for as long as the request is pending."""
    pause, deadline = 0.5, time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(pause)
        steps = post("/v1/rank", trajectory_id=trajectory_id)["interventions"]
        if not any(step["mode"] == "defer" and step.get("approval_id") == approval_id for step in steps):
            return
        pause = min(pause * 1.5, 30)
    sys.exit("Nobody has decided yet. Run this again later, with the same ticket.")


def refund(ticket: str, order_id: str, amount: float) -> bool:
    call = {
        "object": "shop.refund",
        "parameters": {"order_id": order_id, "amount": amount},
        # The key comes from the ticket, so a workflow that crashes and starts again does not refund twice.
        "idempotency_key": f"refund-{ticket}",
        "k": 0,
    }
    run = post("/v1/run/action", **call, task=f"Refund {amount:g} on order {order_id}")
    trajectory_id = run["trajectory_id"]

    while run["status"] == "held" and "approval_id" in run:
        print(f"Waiting for: rsta approvals approve {run['approval_id']}", flush=True)
        wait_for_decision(trajectory_id, run["approval_id"])
        run = post("/v1/run/action", **call, trajectory_id=trajectory_id)

    done: bool = run["status"] == "ran"
    if not run.get("replayed"):  # a replay is no new attempt at the task
        post("/v1/outcomes", trajectory_id=trajectory_id, success=None if run["status"] == "unknown" else done)
    print(f"{run['status']}: {run.get('message') or run['result']}")
    return done


if __name__ == "__main__":
    ticket, order_id, amount = sys.argv[1:] or ("T-1", "A-17", "900")
    sys.exit(0 if refund(ticket, order_id, float(amount)) else 1)
