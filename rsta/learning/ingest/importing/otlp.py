"""Puts spans together as runs: a session is one, and so is a trace outside any session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rsta.core.values import Json, JsonObject
from rsta.learning.ingest.importing.runs import ImportProblem, UncheckedRun
from rsta.learning.ingest.importing.shapes import first, objects, parsed, under
from rsta.learning.ingest.importing.spans import Span
from rsta.sources.tools.tool_lists import entry_name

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
        session = next(filter(None, (span.get("gen_ai.conversation.id", "session.id") for span in trace)), None)
        runs[("session", str(session)) if session else ("trace", id)].append(trace)
    for (noun, id), parts in runs.items():
        everything = [span for trace in parts for span in trace]
        if not any(span.kind == "tool" or span.inputs for span in everything):
            continue
        place, outer = f"{file}, {noun} {id}", [_outside_tools(trace) for trace in parts]
        story = _Story()
        for trace in outer:
            story.add(trace)
        if not any(message["role"] == "user" for message in story.messages):
            yield ImportProblem(place, _NO_WORDS)
            continue
        own = [span for trace in outer for span in trace]
        tools = {entry_name(tool): tool for span in own for tool in span.definitions()}
        verdicts = [verdict for span in everything if (verdict := span.success()) is not None]
        run = {
            "id": id,
            "started_at": everything[0].start / 1e9 or None,
            "messages": story.messages,
            "tools": list(tools.values()) or None,
            "outcome": {"success": verdicts[-1]} if verdicts else None,
        }
        described = ((span.tool, span.get("gen_ai.tool.description", "tool.description")) for span in own)
        yield UncheckedRun(place, run, {name: text for name, text in described if isinstance(text, str)})


def _outside_tools(trace: Sequence[Span]) -> list[Span]:
    """What happens within a tool is not the agent's step: a server's span of the same call, or another agent's work."""
    by_id = {span.id: span for span in trace}

    def within_tool(span: Span) -> bool:
        passed = set()
        while span.parent in by_id and span.parent not in passed:
            passed.add(span.parent)
            span = by_id[span.parent]
            if span.kind == "tool":
                return True
        return False

    return [span for span in trace if not within_tool(span)]


class _Story:
    """The conversation, from model calls that each repeat it and from the tool spans between them."""

    def __init__(self) -> None:
        self.messages: list[JsonObject] = []
        self._lead_in = ""
        self._asked_for: list[JsonObject] = []

    def add(self, trace: Sequence[Span]) -> None:
        models = [span for span in trace if span.kind == "other" and span.inputs]
        results = {str(m.get("tool_call_id")): m["content"] for s in models for m in s.inputs if m["role"] == "tool"}
        has_tools = any(span.kind == "tool" for span in trace)
        agent = None if models else next((span for span in trace if span.kind == "agent" and _task(span)), None)
        if agent:
            self._say("user", _task(agent))
        heard: set[tuple[int, str]] = set()
        for span in trace:
            if span.kind == "tool":
                self._run(span, results)
            elif span.kind == "other" and span.inputs:
                self._hear(span.inputs, heard)
                self._answer(span.outputs)
                while self._asked_for and not has_tools:
                    call = self._asked_for.pop(0)
                    self._call(call.get("name"), call.get("arguments"), results.get(str(call.get("id", ""))), False)
        if agent:
            answer = agent.outputs[-1]["content"] if agent.outputs else _words(agent.get("output.value"))
            self._say("assistant", answer)

    def _hear(self, inputs: Sequence[JsonObject], heard: set[tuple[int, str]]) -> None:
        """At first all words so far; later only the user's, since the model last spoke."""
        fresh = not self.messages
        spoke = max((at for at, message in enumerate(inputs) if message["role"] == "assistant"), default=-1)
        for at, message in enumerate(inputs):
            role, text = message["role"], message["content"]
            if role in ("user", "assistant") and (fresh or at > spoke) and (at, text) not in heard:
                heard.add((at, text))
                self._say(role, text)

    def _answer(self, outputs: Sequence[JsonObject]) -> None:
        text = "\n".join(message["content"] for message in outputs if message["role"] == "assistant").strip()
        self._asked_for = [call for message in outputs for call in message.get("tool_calls", ())]
        self._lead_in = text if self._asked_for else ""
        self._say("assistant", "" if self._asked_for else text)

    def _run(self, span: Span, results: JsonObject) -> None:
        """A tool span need not hold arguments or result, which the model calls around it then supply."""
        id = span.get("gen_ai.tool.call.id", "tool_call.id", "tool.id")
        named = [call for call in self._asked_for if call.get("name") == span.tool]
        asked = next((call for call in named if call.get("id") == id), named[0] if named else {})
        self._asked_for = [call for call in self._asked_for if call is not asked]
        arguments = parsed(span.get("gen_ai.tool.call.arguments", "input.value"))
        result = span.get("gen_ai.tool.call.result", "output.value")
        self._call(
            span.tool,
            arguments if isinstance(arguments, dict) else asked.get("arguments", arguments),
            results.get(str(id or asked.get("id", ""))) if result is None else result,
            span.failed,
        )

    def _call(self, name: Json, arguments: Json, result: Json, failed: bool) -> None:
        id = f"call_{len(self.messages)}"
        call = {"id": id, "name": name, "arguments": arguments}
        self.messages.append({"role": "assistant", "content": self._lead_in, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": id, "content": result, "is_error": failed})
        self._lead_in = ""

    def _say(self, role: str, text: str) -> None:
        if text.strip():
            self.messages.append({"role": role, "content": text})


def _task(agent: Span) -> str:
    said = [message["content"] for message in agent.inputs if message["role"] == "user"]
    return said[-1] if said else _words(agent.get("input.value"))


def _words(value: Json) -> str:
    """Frameworks wrap what an agent was given, or gave, in an object."""
    value = parsed(value)
    if messages := objects(under(value, "messages") or value):
        value = messages[-1]
    if isinstance(value, dict):
        value = first(value, "content", "input", "query", "question", "task", "prompt", "output")
    return value if isinstance(value, str) else ""
