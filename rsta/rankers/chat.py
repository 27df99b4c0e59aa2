"""Lets a chat model reorder the head of a slate and fill missing values. It sees only what an agent would."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from rsta.candidates.context import Context
from rsta.candidates.filled import FillStage, call_of, filled
from rsta.config.principal import Llm, Rerank
from rsta.core.inventory import Candidate, Ranking
from rsta.core.state import Event, Step
from rsta.core.values import JsonObject, compact, shorten
from rsta.sources.llm.structured import Structured, StructuredReply, UnavailableError
from rsta.store.memories import owner_of

_TASK = (
    "An agent works on a user's request. `history` is what has happened, and `steps` are its possible next steps. "
    "In `order`, list the numbers of the steps that are right to take now, best first. "
    "In `values`, fill the `missing` parameters of such steps where the history settles them: "
    "plain text for a string, JSON for anything else. Never make up an id, and leave out what you are unsure of."
)
_SHOWN = {"mode", "object", "tool", "parameters", "missing", "requires", "guards", "question", "steps"}
_EVENTS, _LONGEST_EVENT, _LONGEST_DESCRIPTION, _LONGEST_SCHEMA = 12, 2_000, 400, 2_000


class _Value(StructuredReply):
    step: int
    parameter: str
    value: str


class _NextSteps(StructuredReply):
    order: list[int]
    values: list[_Value]


class ChatReranker:
    """On any failure the ranking stays as it was, with a warning."""

    def __init__(self, llm: Llm, settings: Rerank, rank_after: Callable[[FillStage, Context], Ranking]) -> None:
        """`rank_after` runs the pipeline up to this reranker again, with that stage first."""
        # A retry would miss the deadline, and a request that outlives it only holds a thread.
        self._model = Structured(llm.model_copy(update={"timeout": settings.deadline, "retries": 0}))
        self._settings, self._rank_after = settings, rank_after

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        head = ranking.order[: self._settings.first]
        # The agent's own call is not second-guessed, and without a task the model has nothing to go by.
        if not head or context.proposed or not context.state.latest_words:
            return ranking
        try:
            reply = self._ask([ranking.inventory[at] for at in head], context)
        except UnavailableError as error:
            return _warned(ranking, f"The chat model {error}, so this order is rsta's own.")
        except TimeoutError:
            return _warned(ranking, "The chat model missed its deadline, so this order is rsta's own.")
        wished = [head[number] for number in dict.fromkeys(reply.order) if 0 <= number < len(head)]
        calls, taken = _filled_calls(ranking, head, reply.values, context)
        if calls:
            again = self._rank_after(FillStage(calls), context)
            ranking, wished = again, [new for at in wished for new in _counterpart(ranking, at, again, calls)]
        if taken < len(reply.values):
            ranking = _warned(
                ranking, "Some of the chat model's values did not fit or had no source, and are left out."
            )
        if any(not 0 <= number < len(head) for number in reply.order):
            ranking = _warned(ranking, "The chat model's order named steps that do not exist, and was repaired.")
        return headed_by(ranking, _with_risks_kept(ranking, wished))

    def _ask(self, steps: Sequence[Candidate], context: Context) -> _NextSteps:
        """Raises UnavailableError, or TimeoutError at the deadline."""
        state = context.state
        events = state.events if len(state.events) <= _EVENTS else (state.events[0], *state.events[1 - _EVENTS :])
        data = {
            "request": state.latest_words[-_LONGEST_EVENT:],
            "history": list(map(_event, events)),
            "steps": [{"number": number} | _step(step, context) for number, step in enumerate(steps)],
        } | ({"agent_intends": context.intent} if context.intent else {})
        owner = "" if state.principal.get("id") is None else owner_of(str(state.principal["id"]))
        thread = ThreadPoolExecutor(1, "rsta-chat")
        try:
            return thread.submit(self._model.ask, _TASK, data, _NextSteps, owner=owner).result(self._settings.deadline)
        finally:
            thread.shutdown(wait=False)


def headed_by(ranking: Ranking, head: Sequence[int]) -> Ranking:
    """With these steps first, and a record of that by which the decision replays."""
    order = list(dict.fromkeys([*head, *ranking.order]))
    return replace(ranking, order=order, policy=replace(ranking.policy, chat_head=list(head)))


def _warned(ranking: Ranking, warning: str) -> Ranking:
    return replace(ranking, warnings=[*ranking.warnings, warning])


def _event(event: Event) -> JsonObject:
    if not isinstance(event, Step):
        return {event.speaker: event.text[:_LONGEST_EVENT]}
    result = event.result if isinstance(event.result, str) else compact(event.result)
    call = f"{event.object} {compact(event.parameters)}"
    return {"call": call[:_LONGEST_EVENT], "error" if event.failed else "result": result[:_LONGEST_EVENT]}


def _step(step: Candidate, context: Context) -> JsonObject:
    public = step.public("")
    shown = public.model_dump(mode="json", include=_SHOWN)
    if tool := context.tools.tool(step.tool or step.object or ""):
        shown["description"] = shorten(tool.description, _LONGEST_DESCRIPTION)
        if step.mode == "act" and public.missing:
            shown["schema"] = shorten(compact(tool.definition.get("inputSchema")), _LONGEST_SCHEMA)
    return shown


def _filled_calls(
    ranking: Ranking, head: Sequence[int], values: Sequence[_Value], context: Context
) -> tuple[dict[str, Candidate], int]:
    """The calls for a `FillStage`, and how many of the values they took."""
    texts: dict[int, dict[str, str]] = defaultdict(dict)
    for one in (one for one in values if 0 <= one.step < len(head)):
        step = ranking.inventory[head[one.step]]
        # A value for a question is meant for the call that waits for the answer.
        at = step.serves if step.mode == "ask" and step.serves is not None else head[one.step]
        texts[at][one.parameter] = one.value
    calls, taken = {}, 0
    for at, given in texts.items():
        act = ranking.inventory[at]
        tool = context.tools.tool(act.object or "") if (act.mode, act.kind) == ("act", "tool") else None
        if tool and (new := filled(act, given, tool, context)):
            calls[call_of(act)] = new
            taken += len(new.parameters) - len(act.public("").parameters)
    return calls, taken


def _counterpart(before: Ranking, at: int, after: Ranking, calls: Mapping[str, Candidate]) -> list[int]:
    """Where a step stands in the second ranking, if anywhere. For a filled call, the best step that is about it."""

    def subject(ranking: Ranking, at: int) -> str:
        step = ranking.inventory[at]
        return call_of(step if step.serves is None else ranking.inventory[step.serves])

    step = before.inventory[at]
    if step.mode != "verify" and (new := calls.get(subject(before, at))):
        return [other for other in after.order if subject(after, other) == call_of(new)][:1]
    return [other for other in after.order if after.inventory[other].identity == step.identity][:1]


def _with_risks_kept(ranking: Ranking, wished: Sequence[int]) -> list[int]:
    """The model knows no signal, so a risky call takes along the steps that only its risk had put above it."""
    head: dict[int, None] = {}
    for at in wished:
        score = ranking.scores[at]
        if ranking.inventory[at].mode == "act" and score.q > 0:
            above = ranking.order[: ranking.order.index(at)]
            head |= dict.fromkeys(one for one in above if score.utility <= 0 or ranking.scores[one].p <= score.p)
        head[at] = None
    return list(head)
