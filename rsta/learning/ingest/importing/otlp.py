"""Puts spans together as runs: a session is one, and so is a trace outside any session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rsta.core.errors import RequestError
from rsta.core.shapes import first, objects, parsed, under
from rsta.core.values import Json, JsonObject
from rsta.learning.ingest.importing.runs import ImportProblem, UncheckedRun
from rsta.learning.ingest.importing.spans import Span
from rsta.sources.tools.tool_lists import entry_name

_SESSION = ("gen_ai.conversation.id", "session.id", "ai.telemetry.metadata.sessionId")
_NO_WORDS = (
    "No span holds the user's words. Turn on the capture of message content in the instrumentation, and export again."
)


def runs_of(file: str, spans: Iterable[Span]) -> Iterator[UncheckedRun | ImportProblem]:
    """Traces in which no model or tool was called are passed over."""
    traces: dict[str, list[Span]] = defaultdict(list)
    # An exporter that retries sends a span twice.
    for span in sorted({(span.trace, span.id): span for span in spans}.values(), key=lambda s: (s.start, -s.end)):
        traces[span.trace].append(span)
    runs: dict[tuple[str, str], list[list[Span]]] = defaultdict(list)
    for id, trace in traces.items():
        session = next(filter(None, (span.get(*_SESSION) for span in trace)), None)
        runs[("session", str(session)) if session else ("trace", id)].append(trace)
    for (noun, id), parts in runs.items():
        place = f"{file}, {noun} {id}"
        try:
            found = _run_of(place, id, parts)
        except RequestError as error:
            found = ImportProblem(place, str(error))
        if found:
            yield found


def _run_of(place: str, id: str, traces: Sequence[Sequence[Span]]) -> UncheckedRun | ImportProblem | None:
    everything = [span for trace in traces for span in trace]
    if not any(span.kind == "tool" or span.inputs for span in everything):
        return None
    outer, story = [_outside_tools(trace) for trace in traces], _Story()
    for trace in outer:
        story.add(trace)
    story.end()
    if not any(message["role"] == "user" for message in story.messages):
        return ImportProblem(place, _NO_WORDS)
    own = [span for trace in outer for span in trace]
    tools = {entry_name(tool): tool for span in own for tool in span.definitions()}
    verdicts = [verdict for span in everything if (verdict := span.success()) is not None]
    run = {
        "id": id,
        "started_at": everything[0].start / 1e9 if 0 < everything[0].start < 2**64 else None,
        "messages": story.messages,
        "tools": list(tools.values()) or None,
        "outcome": {"success": verdicts[-1]} if verdicts else None,
    }
    described = ((span.tool, span.get("gen_ai.tool.description", "tool.description")) for span in own)
    return UncheckedRun(place, run, {name: text for name, text in described if isinstance(text, str)})


def _outside_tools(trace: Sequence[Span]) -> list[Span]:
    """What happens within a tool is not the agent's step: a server's span of the same call, or another agent's work."""
    children: dict[str, list[Span]] = defaultdict(list)
    for span in trace:
        children[span.parent].append(span)
    inside: set[str] = set()
    to_open = [span for span in trace if span.kind == "tool"]
    while to_open:
        found = children.pop(to_open.pop().id, [])
        inside.update(span.id for span in found)
        to_open += found
    return [span for span in trace if span.id not in inside]


class _Story:
    """The conversation, from model calls that each repeat it and from the tool spans between them."""

    def __init__(self) -> None:
        self.messages: list[JsonObject] = []
        self._lead_in = ""
        self._asked_for: list[JsonObject] = []

    def add(self, trace: Sequence[Span]) -> None:
        models = [span for span in trace if span.kind == "other" and span.inputs]
        results = _results(message for span in models for message in span.inputs)
        has_tools = any(span.kind == "tool" for span in trace)
        agent = None if models else next((span for span in trace if span.kind == "agent" and _task(span)), None)
        if agent:
            self._say("user", _task(agent))
        heard: set[tuple[int, str]] = set()
        for span in trace:
            if span.kind == "tool":
                self._run(span, results)
            elif span.kind == "other" and span.inputs:
                # A call with no span of its own ran somewhere else, if the model is now shown its result.
                shown = _results(span.inputs)
                self._without_spans([call for call in self._asked_for if str(call.get("id", "")) in shown], shown)
                self._hear(span.inputs, heard)
                self._answer(span.outputs)
                if not has_tools:
                    self._without_spans(self._asked_for, results)
                    self._asked_for = []
        if agent:
            answer = agent.outputs[-1]["content"] if agent.outputs else _words(agent.get("output.value"))
            self._say("assistant", answer)

    def end(self) -> None:
        """Adds the calls that the model asked for last, if no span followed."""
        self._without_spans(self._asked_for, {})

    def _hear(self, inputs: Sequence[JsonObject], heard: set[tuple[int, str]]) -> None:
        """At first all words and calls so far; later only the user's words, since the model last spoke."""
        fresh, results = not self.messages, _results(inputs)
        spoke = max((at for at, message in enumerate(inputs) if message["role"] == "assistant"), default=-1)
        for at, message in enumerate(inputs):
            role, text = message["role"], message["content"]
            if role in ("user", "assistant") and (fresh or at > spoke) and (at, text) not in heard:
                heard.add((at, text))
                calls = message.get("tool_calls")
                self._lead_in = text if calls else ""
                self._say(role, "" if calls else text)
                self._without_spans(calls or (), results)

    def _answer(self, outputs: Sequence[JsonObject]) -> None:
        text = "\n".join(message["content"] for message in outputs if message["role"] == "assistant").strip()
        self._asked_for = [call for message in outputs for call in message.get("tool_calls", ())]
        self._lead_in = text if self._asked_for else ""
        self._say("assistant", "" if self._asked_for else text)

    def _run(self, span: Span, results: Mapping[str, JsonObject]) -> None:
        """A tool span need not hold arguments or result, which the model calls around it then supply."""
        same_id = (call for call in self._asked_for if span.call_id and call.get("id") == span.call_id)
        # One of the two may have the server's name in front.
        named = [call for call in self._asked_for if call.get("name") == span.tool] or [
            call
            for call in self._asked_for
            if span.tool.endswith(str(call.get("name"))) or str(call.get("name")).endswith(span.tool)
        ]
        asked = next(same_id, named[0] if named else {})
        self._asked_for = [call for call in self._asked_for if call is not asked]
        arguments, (result, failed) = span.arguments(), span.result()
        if span.is_final_answer:
            self._say("assistant", str(result or under(arguments, "answer") or ""))
            return
        if result is None:
            result = under(results.get(str(span.call_id or asked.get("id", ""))), "content")
        arguments = arguments if isinstance(arguments, dict) else asked.get("arguments", arguments)
        self._call(span.tool, arguments, result, failed)

    def _without_spans(self, calls: Sequence[JsonObject], results: Mapping[str, JsonObject]) -> None:
        """Adds calls that are known only from the model's messages."""
        for call in calls:
            answer = results.get(str(call.get("id", "")), {})
            self._call(call.get("name"), call.get("arguments"), answer.get("content"), bool(answer.get("is_error")))

    def _call(self, name: Json, arguments: Json, result: Json, failed: bool) -> None:
        id = f"call_{len(self.messages)}"
        call = {"id": id, "name": name, "arguments": arguments}
        self.messages.append({"role": "assistant", "content": self._lead_in, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": id, "content": result, "is_error": failed})
        self._lead_in = ""

    def _say(self, role: str, text: str) -> None:
        if text.strip():
            self.messages.append({"role": role, "content": text})


def _results(messages: Iterable[JsonObject]) -> dict[str, JsonObject]:
    return {str(one["tool_call_id"]): one for one in messages if one["role"] == "tool" and one.get("tool_call_id")}


def _task(agent: Span) -> str:
    said = [message["content"] for message in agent.inputs if message["role"] == "user"]
    return said[-1] if said else _words(agent.get("input.value"))


def _words(value: Json) -> str:
    """Frameworks wrap what an agent was given, or gave, in an object."""
    value = parsed(value)
    if messages := objects(under(value, "messages") or value):
        value = messages[-1].get("data") or messages[-1].get("kwargs") or messages[-1]
    if isinstance(value, dict):
        value = first(value, "content", "input", "query", "question", "task", "prompt", "output")
    return value if isinstance(value, str) else ""
