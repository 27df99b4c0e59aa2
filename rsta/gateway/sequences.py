"""Runs a bundle or a fragment: its calls one by one, each under the rules, until one does not run."""

from collections.abc import Callable
from dataclasses import replace

from rsta.core.errors import RequestError
from rsta.core.inventory import Candidate
from rsta.core.requests import RunRequest
from rsta.core.values import digest
from rsta.gateway.executor import Executed

PREFIXES = ("bundle:", "fragment:")


def run_sequence(request: RunRequest, whole: Candidate, execute: Callable[[RunRequest], Executed]) -> Executed:
    """Each call has an idempotency key of its own, so the same request again goes on where it stopped."""
    if request.parameters:
        raise RequestError("A bundle or a fragment takes no `parameters`. To change a step, send it as its own call.")
    done: list[Executed] = []
    for number, part in enumerate(whole.steps):
        if part.missing:
            break
        key = digest(f"{request.idempotency_key or request.intervention_id} {number}")
        update = {"object": part.tool or part.object, "parameters": part.parameters, "idempotency_key": key}
        done.append(execute(request.model_copy(update=update | {"approval_id": None})))
        if done[-1].run.status != "ran":
            break
    if not done:
        raise RequestError(f"Its first step lacks {', '.join(whole.steps[0].missing)}. Send the steps one by one.")
    last, ran = done[-1].run, sum(one.run.status == "ran" for one in done)
    status, message = last.status, last.message
    if last.status == "ran" and ran < len(whole.steps):
        part = whole.steps[ran]
        status, message = "held", f"{part.object} lacks {', '.join(part.missing)}; go on from the next slate."
    results = [
        {"object": part.object, "status": one.run.status, "result": one.run.result}
        for part, one in zip(whole.steps, done, strict=False)
    ]
    summary = {
        "status": status,
        "result": results,
        "message": None
        if status == "ran"
        else f"{ran} of {len(whole.steps)} steps ran, and stay done. Of the next: {message}",
        "replayed": all(one.run.replayed for one in done),
        "content": [block for one in done for block in one.run.content],
    }
    return replace(done[-1], run=last.model_copy(update=summary), keys=[key for one in done for key in one.keys])
