"""Chat logs: conversations, fine-tuning examples, and requests with their responses."""

from itertools import accumulate

from rsta.candidates.message_forms import is_message
from rsta.candidates.transcript import read_messages
from rsta.core.errors import RequestError
from rsta.core.shapes import first, objects, parsed, under
from rsta.core.state import Step
from rsta.core.values import Json, JsonObject, canonical, digest
from rsta.learning.ingest.importing.runs import UncheckedRun

_OWN_KEYS = ("task_id", "outcome", "steps", "items", "principal")
_SESSION_KEYS = ("conversation_id", "session_id", "sessionId")


def conversation(record: JsonObject) -> JsonObject | None:
    """In the runs format, which is itself such a record. None if it holds no conversation."""
    if "preferred_output" in record and isinstance(record.get("input"), dict):
        asked = conversation(record["input"])
        return asked and asked | {"messages": [*objects(asked["messages"]), *objects(record["preferred_output"])]}
    messages = parsed(first(record, "messages", "conversation", "contents"))
    if messages is None:
        messages = [{"role": "user", "content": given}] if isinstance(given := record.get("input"), str) else given
        if not isinstance(messages, list) or (isinstance(given, str) and "model" not in record):
            return None
    if isinstance(messages, list):
        gemini_system = under(first(record, "systemInstruction", "system_instruction"), "parts")
        system = first(record, "system", "instructions") or gemini_system
        messages = [*([{"role": "system", "content": system}] if system else []), *messages]
    known = {"id": first(record, "id", *_SESSION_KEYS), "tools": _tools(record)}
    return _own(record) | known | {"started_at": _time(record), "messages": messages}


def _own(record: JsonObject) -> JsonObject:
    meant = {"outcome": {"success": record["success"]}} if isinstance(record.get("success"), bool) else {}
    meant |= {"outcome": record["outcomes"]} if isinstance(record.get("outcomes"), dict) else {}
    return meant | {key: record[key] for key in _OWN_KEYS if record.get(key) is not None}


def _time(record: Json) -> Json:
    return first(record, "started_at", "created_at", "created", "timestamp")


def _tools(record: JsonObject) -> Json:
    """Gemini groups its tools, and Bedrock wraps each."""
    if specs := objects(under(record, "toolConfig", "tools")):
        unwrapped = objects([entry.get("toolSpec") for entry in specs])
        return [spec | {"inputSchema": under(spec, "inputSchema", "json")} for spec in unwrapped]
    tools = parsed(first(record, "tools", "functions"))
    groups = [first(entry, "functionDeclarations", "function_declarations") for entry in objects(tools)]
    return [tool for group in groups for tool in objects(group)] or tools


def _body(part: Json) -> Json:
    part = parsed(part)
    return parsed(under(part, "body")) or part


class Pieces:
    """Joins what belongs to one conversation: requests that each repeat the last, or messages logged one by one."""

    def __init__(self) -> None:
        self._runs: list[UncheckedRun] = []
        self._ends: dict[str, list[int]] = {}
        self._by_response: dict[str, int] = {}
        self._sessions: dict[str, UncheckedRun] = {}

    def found(self) -> list[UncheckedRun]:
        return [*self._runs, *self._sessions.values()]

    def add_message(self, place: str, record: JsonObject) -> bool:
        """False if the record is not one message."""
        message = record if is_message(record) else record.get("message")
        if not is_message(message):
            return False
        id = first(record, *_SESSION_KEYS)
        begun = UncheckedRun(place, {"id": id, "started_at": _time(record), "messages": []})
        self._sessions.setdefault(str(id), begun).run["messages"].append(message)
        return True

    def add_pair(self, place: str, record: JsonObject) -> bool:
        """False if the record is not a request with its response."""
        request = _body(record.get("request", record))
        response = _body(record.get("response"))
        if not isinstance(request, dict) or not ("request" in record or isinstance(response, dict)):
            return False
        run = conversation(request)
        if run is None or not isinstance(run["messages"], list):
            return False
        earlier = self._by_response.pop(str(request.get("previous_response_id")), None)
        asked = [*([] if earlier is None else self._runs[earlier].run["messages"]), *run["messages"]]
        run |= _own(record) | {"messages": [*asked, *_answer(response)]}
        run["id"] = first(record, *_SESSION_KEYS, "id", "custom_id") or under(response, "id")
        run["started_at"] = _time(record) or _time(response)
        session = str(first(record, *_SESSION_KEYS))
        if earlier is None:
            beginnings = reversed(_beginnings(session, asked))
            earlier = next((self._ends[key].pop() for key in beginnings if self._ends.get(key)), None)
        if earlier is None:
            earlier = len(self._runs)
            self._runs.append(UncheckedRun(place, run))
        else:
            so_far = self._runs[earlier].run
            so_far |= {key: v for key, v in run.items() if v is not None and key not in ("id", "started_at")}
        # Without an answer it may be sent again, and then its repeat continues it.
        for key in _beginnings(session, run["messages"])[-1:]:
            self._ends.setdefault(key, []).append(earlier)
        if id := under(response, "id"):
            self._by_response[str(id)] = earlier
        return True


def _answer(response: Json) -> list[Json]:
    if choices := objects(under(response, "choices")):
        return objects([choices[0].get("message")])
    if under(response, "role") == "assistant":
        return [{key: response[key] for key in ("role", "content", "tool_calls") if key in response}]
    if candidates := objects(under(response, "candidates")):
        return objects([candidates[0].get("content")])
    return objects([under(response, "output", "message")]) or objects(under(response, "output"))


def _beginnings(session: str, messages: list[Json]) -> list[str]:
    """A hash of each beginning. Results and system prompts are left out: they come late, or change by the minute."""
    try:
        events, _ = read_messages(objects(messages))
    except RequestError:
        return []  # named when the run is read
    keys = [
        canonical([event.object, event.parameters] if isinstance(event, Step) else [event.speaker, event.text])
        for event in events
        if isinstance(event, Step) or event.speaker != "system"
    ]
    return list(accumulate(keys, lambda before, key: digest(before + key), initial=session))[1:]
