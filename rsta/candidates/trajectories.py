"""Adds what a request brings to what the service remembers."""

from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.transcript import read_messages, read_observed
from rsta.candidates.witnessed import was_witnessed
from rsta.core.calls import LoggedCall
from rsta.core.errors import RequestError
from rsta.core.requests import MAX_MESSAGES, RankRequest
from rsta.core.slates import Slate
from rsta.core.state import Event, Question, State, Step, Trajectory, Utterance

_QUESTIONS_KEPT = 20


def advance(
    trajectory: Trajectory, request: RankRequest, now: float, calls: Sequence[LoggedCall] = ()
) -> tuple[Trajectory, list[str]]:
    """The trajectory after this request, and warnings about its messages."""
    before = trajectory.state
    given_task = (request.task or "").strip()
    task = trajectory.task or given_task
    events: list[Event] = list(before.events)
    warnings: list[str] = []
    if request.messages:
        events, warnings = read_messages(request.messages)
    if task and not _was_said(task, events) and (request.messages or not before.events):
        events.insert(0, Utterance("principal", task))
    # An agent may also report a call that it made through the gateway.
    observed = map(read_observed, request.observed)
    events += (step for step in observed if not was_witnessed(step.object, step.parameters, calls))
    if given_task and not _was_said(given_task, events):
        events.append(Utterance("principal", given_task))
    if request.said and request.said.strip():
        events.append(Utterance("principal", request.said.strip()))
    if not any(isinstance(event, Utterance) and event.speaker == "principal" for event in events):
        if request.messages:
            raise RequestError(
                "There is no task: `messages` holds no words of the user. Add a user message, or `task`."
            )
        events.insert(0, Utterance("principal", ""))  # a call may come to the gateway with no task
    if len(events) > MAX_MESSAGES:
        raise RequestError(
            f"A trajectory holds at most {MAX_MESSAGES} messages and calls. Start a new one with `task`."
        )
    kept = next((at for at, (old, new) in enumerate(zip(before.events, events, strict=False)) if old != new), None)
    kept = min(len(before.events), len(events)) if kept is None else kept
    # An event keeps the time at which it was first heard of, so that resending a check does not renew it.
    heard = dict(zip(before.events[kept:], before.times[kept:], strict=True))
    times = (*before.times[:kept], *(heard.get(event, now) for event in events[kept:]))
    questions = tuple(question for question in before.questions if question.position <= kept)
    state = State(tuple(events), times, _principal(before, request), questions, now)
    return replace(trajectory, task=task, state=state), warnings


def with_relayed_yeses(state: State, request: RankRequest) -> State:
    """For ranking alone. The gateway judges a call by its own records."""
    agreed = tuple(Step(call.object, call.parameters) for call in request.proposed if call.confirmed)
    return replace(state, agreed=agreed) if agreed else state


def remember_questions(trajectory: Trajectory, slate: Slate) -> Trajectory:
    """Only a question that led the slate is kept: the service cannot see which one a later yes answers."""
    state = trajectory.state
    ask = next((step for step in slate.interventions[:1] if step.mode == "ask"), None)
    kept = [question for question in state.questions if question.position < len(state.events)]
    if ask and ask.missing:
        kept.append(Question(ask.object or "", ask.parameters, len(state.events), list(ask.missing)))
    elif ask and ask.guards:
        kept.append(Question(ask.guards.object, ask.guards.parameters, len(state.events)))
    return replace(trajectory, state=replace(state, questions=tuple(kept[-_QUESTIONS_KEPT:])))


def _was_said(text: str, events: list[Event]) -> bool:
    return any(isinstance(e, Utterance) and e.speaker == "principal" and text in e.text for e in events)


def _principal(before: State, request: RankRequest) -> dict[str, object]:
    principal = before.principal | (request.principal or {})
    if before.principal.get("id") not in (None, principal.get("id")):
        raise RequestError(
            "This trajectory belongs to another principal. Leave out `trajectory_id` to start a new one."
        )
    return principal
