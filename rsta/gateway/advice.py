"""Tells an agent why its call did not simply run, and what would change that."""

from collections.abc import Callable, Sequence

from rsta.core.approvals import Approval
from rsta.core.replies import Reply
from rsta.core.values import compact, shorten
from rsta.gateway.requests import MAX_PENDING, needs_a_person
from rsta.gateway.rulings import Ruling
from rsta.oversight.findings import Unmet

CONFIRMED = "user_confirmed"
"""With `expose: notes`, the argument of an upstream's tool that relays the principal's yes."""


def _sentence(text: str) -> str:
    return text if not text or text.rstrip()[-1:] in ".!?" else f"{text}."


def why_stopped(
    ruling: Ruling, requests: Sequence[Approval], shown: Callable[[str], str], *, links: bool, noted: bool = False
) -> str:
    """`shown` gives a tool's name as this agent knows it; `links` says whether one can reach the principal.

    `noted` is for an agent that has the upstream's tools in place of rsta's.
    """
    if ruling.refusal:
        return (
            f"Refused, and nothing ran. {_sentence(ruling.refusal)} Do not retry; tell the user, or find another way."
        )
    parts = [f"{_sentence(one.reason)} {_remedy(one, requests, shown, links, noted)}" for one in ruling.unmet]
    return " ".join(["Held, and nothing ran.", *dict.fromkeys(parts)])


def _remedy(unmet: Unmet, requests: Sequence[Approval], shown: Callable[[str], str], links: bool, noted: bool) -> str:
    request = next((one for one in requests if one.kind == unmet.need and unmet.rule.name in one.rules), None)
    if request and request.kind == "approval":
        return f"The {request.delegate} has the request {request.id}. Send the same call again once it is approved."
    if request and "relay" in request.accept:
        relay = f"`{CONFIRMED}: true`" if noted else "`confirmed: true` and their words in `said`"
        return f"Ask the user. If they agree, send the same call again with {relay}."
    if request and links and "link" in request.accept:
        return f"A yes that you relay does not count: the user is sent a link ({request.id}). Then send the call again."
    if request:
        return (
            "A yes that you relay does not count, and no link can be sent; an operator can record the user's answer "
            f"to {request.id}. Send the same call again after that."
        )
    if needs_a_person(unmet):
        return f"{MAX_PENDING} of your requests are pending, so no more are opened until some are decided."
    if unmet.due and unmet.due.erred:
        return "Correct the values, or tell the user; check again only if the error was a passing one."
    if unmet.need == "verify" and unmet.rule.check and unmet.due:
        arguments = f" with {shorten(compact(unmet.due.arguments), 200)}" if unmet.due.arguments else ""
        return f"Run {shown(unmet.rule.check.verify)}{arguments} here, in this trajectory, then send the call again."
    if unmet.dry_run:
        call = f"{shown(unmet.dry_run.object)} with {shorten(compact(unmet.dry_run.parameters), 400)}"
        return f"Run {call} here, in this trajectory, then send the call again."
    if unmet.need == "wait":
        return f"Send it again in {unmet.wait_seconds:,} seconds." if unmet.wait_seconds else "Send it again later."
    return "Correct the call if a value is absent or wrong; otherwise only the operator can mend this."


def why_not_done(reply: Reply, *, replayed: bool) -> str | None:
    """Tells the agent what became of a call that did not simply run, and what to do; else None."""
    problem = _sentence(reply.problem)
    if reply.status == "unknown":
        return f"{problem} It may or may not have taken effect: look before you try again.".strip()
    if reply.status == "unsent":
        return f"{problem} Nothing ran, so it is safe to try again.".strip()
    if replayed and reply.status == "failed":
        return (
            f"{problem} This is the stored result. To retry, drop `approval_id` and change `idempotency_key`.".strip()
        )
    return problem or None
