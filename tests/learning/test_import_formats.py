"""One conversation, recorded in each format, must come out the same."""

import json

import pytest
from import_kit import MESSAGES, ORDER, TASK, TOOLS, decisions, imported, rows, says, stories
from message_kit import FORMS, in_form

pytestmark = pytest.mark.drill

STORY = [
    {"speaker": "principal", "text": TASK},
    {"speaker": "agent", "text": "Let me look."},
    {"object": "get_order", "parameters": ORDER, "result": "open", "is_error": False},
    {"speaker": "agent", "text": "It is open. Cancel it?"},
    {"speaker": "principal", "text": "Yes"},
    {"object": "cancel_order", "parameters": ORDER, "result": "cancelled", "is_error": False},
    {"speaker": "agent", "text": "Done."},
]
ANSWERS = [at for at, message in enumerate(MESSAGES) if message["role"] == "assistant"]
FUNCTIONS = [{"type": "function", "function": {"name": t["name"], "parameters": t["inputSchema"]}} for t in TOOLS]


def name_of(message):
    """Of the tool that it calls or answers for, which is also the call's id."""
    return message["tool_calls"][0]["id"] if "tool_calls" in message else message.get("tool_call_id")


def anthropic(message):
    name, text = name_of(message), message["content"]
    if message["role"] == "tool":
        return says("user", [{"type": "tool_result", "tool_use_id": name, "content": text}])
    use = [{"type": "tool_use", "id": name, "name": name, "input": ORDER}] if name else []
    return says(message["role"], [*([{"type": "text", "text": text}] if text else []), *use])


def items(*messages):
    for message in messages:
        name, text = name_of(message), message["content"]
        if message["role"] == "tool":
            yield {"type": "function_call_output", "call_id": name, "output": text}
            continue
        yield from [{"type": "message", **says(message["role"], [{"text": text}])}] if text else []
        call = {"type": "function_call", "call_id": name, "name": name, "arguments": json.dumps(ORDER)}
        yield from [{"type": "reasoning"}, call] if name else []


def tau2(message):
    name = name_of(message)
    if message["role"] == "tool":
        return {"role": "tool", "id": name, "content": message["content"], "requestor": "assistant", "error": False}
    return message | {"tool_calls": name and [{"id": name, "name": name, "arguments": ORDER}]}


def tau2_results(reward=1.0):
    customers = [
        says("user", None) | {"tool_calls": [{"id": "u", "name": "restart_phone", "arguments": {}}]},
        {"role": "tool", "id": "u", "content": "restarted", "requestor": "user"},
    ]
    simulation = {"id": "s", "task_id": "6", "start_time": "2025-08-01T16:20:44", "agent_cost": 0.02}
    simulation |= {"reward_info": {"reward": reward}, "messages": [*map(tau2, MESSAGES), *customers]}
    return {"info": {"environment_info": {"domain_name": "shop", "tool_defs": None}}, "simulations": [simulation]}


def openai_pairs(id="c"):
    return [
        {
            "request": {"messages": MESSAGES[:at], "tools": FUNCTIONS},
            "response": {"id": f"{id}{at}", "choices": [{"message": MESSAGES[at]}]},
        }
        for at in ANSWERS
    ]


def chained_responses():
    for before, at in zip([-1, *ANSWERS], ANSWERS, strict=False):
        request = {"input": list(items(*MESSAGES[before + 1 : at])), "previous_response_id": f"r{before}"}
        yield {"request": request, "response": {"id": f"r{at}", "output": list(items(MESSAGES[at]))}}


def span(at, attributes, parent="", trace=None):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items() if value]
    times = {"startTimeUnixNano": str(1_700_000_000 * 10**9 + at), "endTimeUnixNano": str(1_700_000_001 * 10**9)}
    return {"traceId": trace or f"t{at > 3}", "spanId": f"s{at}{parent}", "parentSpanId": parent, **times} | {
        "attributes": pairs
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def parts(message):
    name, text = name_of(message), message["content"]
    if message["role"] == "tool":
        return {"role": "tool", "parts": [{"type": "tool_call_response", "id": name, "response": text}]}
    call = [{"type": "tool_call", "id": name, "name": name, "arguments": ORDER}] if name else []
    return {"role": message["role"], "parts": [{"type": "text", "content": text}, *call]}


def genai_spans(*, tool_spans=True, content=True):
    for at, message in enumerate(MESSAGES):
        if at in ANSWERS:
            said = {"input": MESSAGES[:at], "output": [message]}
            chat = {f"gen_ai.{side}.messages": json.dumps([parts(m) for m in said[side]]) for side in said}
            yield span(at, chat | {"gen_ai.conversation.id": "c", "gen_ai.tool.definitions": json.dumps(FUNCTIONS)})
        elif message["role"] == "tool" and tool_spans:
            call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name_of(message)}
            if content:
                call |= {"gen_ai.tool.call.arguments": json.dumps(ORDER), "gen_ai.tool.call.result": message["content"]}
            yield from (span(at, call), span(at, call, parent=f"s{at}"))  # the client's, and the server's


def flattened(side, messages):
    flat = {}
    for number, message in enumerate(messages):
        fields = {key: message.get(key) for key in ("role", "content", "tool_call_id")}
        if "tool_calls" in message:
            call = {"id": name_of(message), "function.name": name_of(message), "function.arguments": json.dumps(ORDER)}
            fields |= {f"tool_calls.0.tool_call.{key}": value for key, value in call.items()}
        flat |= {f"llm.{side}_messages.{number}.message.{key}": value for key, value in fields.items()}
    return flat


def openinference_spans():
    for at, message in enumerate(MESSAGES):
        if at in ANSWERS:
            chat = flattened("input", MESSAGES[:at]) | flattened("output", [message])
            yield span(at, chat | {"openinference.span.kind": "LLM", "session.id": "c"})
        elif message["role"] == "tool":
            call = {"tool.name": name_of(message), "input.value": json.dumps(ORDER), "output.value": message["content"]}
            yield span(at, call | {"openinference.span.kind": "TOOL"})


def vercel_spans():
    offered = [{"stringValue": json.dumps({"type": "function"} | tool)} for tool in TOOLS]
    for at, message in enumerate(MESSAGES):
        name = name_of(message)
        if at in ANSWERS:
            asked = [{"toolCallId": name, "toolName": name, "input": json.dumps(ORDER)}] if name else []
            chat = {"ai.prompt.messages": json.dumps(in_form("Vercel", MESSAGES[:at]))}
            chat |= {"ai.response.text": message["content"], "ai.response.toolCalls": json.dumps(asked)}
            one = span(at, chat | {"ai.telemetry.metadata.sessionId": "c"})
            one["attributes"].append({"key": "ai.prompt.tools", "value": {"arrayValue": {"values": offered}}})
            yield one
        elif name:
            call = {"name": name, "id": name, "args": json.dumps(ORDER), "result": json.dumps(message["content"])}
            yield span(at, {f"ai.toolCall.{key}": value for key, value in call.items()})


def rewrapped(spans, arguments, result=lambda text: text):
    """OpenInference spans whose tools' values are as a framework records them."""
    for one in spans:
        values = {pair["key"]: pair["value"] for pair in one["attributes"]}
        if "tool.name" in values:
            values["input.value"]["stringValue"] = arguments
            values["output.value"]["stringValue"] = result(values["output.value"]["stringValue"])
            one["attributes"].append({"key": "tool.parameters", "value": {"stringValue": '{"order_id": {}}'}})
        yield one


def tool_message(text):
    return json.dumps({"type": "tool", "data": {"content": text, "type": "tool", "tool_call_id": "1"}})


def jaeger(spans):
    traces = {}
    for one in spans:
        tags = [{"key": pair["key"], "value": pair["value"]["stringValue"]} for pair in one["attributes"]]
        references = [{"refType": "CHILD_OF", "spanID": one["parentSpanId"]}] if one["parentSpanId"] else []
        start = 1_700_000_000 * 10**6 + int(one["startTimeUnixNano"][-3:])
        converted = {"spanID": one["spanId"], "references": references, "startTime": start, "duration": 1, "tags": tags}
        traces.setdefault(one["traceId"], []).append(converted)
    return {"data": [{"traceID": id, "spans": found, "processes": {}} for id, found in traces.items()]}


def pairs(form, key, tools, response):
    for at in ANSWERS:
        [answer] = in_form(form, [MESSAGES[at]])
        yield {"request": {key: in_form(form, MESSAGES[:at])} | tools, "response": response(answer)}


GEMINI_TOOLS = {"tools": [{"functionDeclarations": [tool["function"] for tool in FUNCTIONS]}]}
BEDROCK_TOOLS = {
    "toolConfig": {"tools": [{"toolSpec": t | {"inputSchema": {"json": t["inputSchema"]}}} for t in TOOLS]}
}
FILES = {
    **{f"messages of {form}": [in_form(form, MESSAGES)] for form in FORMS},
    "Responses items, one a line": in_form("Responses", MESSAGES),
    "Gemini pairs": list(pairs("Gemini", "contents", GEMINI_TOOLS, lambda one: {"candidates": [{"content": one}]})),
    "Bedrock pairs": list(pairs("Bedrock", "messages", BEDROCK_TOOLS, lambda one: {"output": {"message": one}})),
    "Vercel spans": [export(*vercel_spans())],
    "Jaeger": [jaeger(genai_spans())],
    "LangGraph": [export(*rewrapped(openinference_spans(), repr(ORDER), tool_message))],
    "smolagents, by name": [export(*rewrapped(openinference_spans(), json.dumps({"args": [], "kwargs": ORDER})))],
    "smolagents, by place": [export(*rewrapped(openinference_spans(), json.dumps({"args": ["A-17"], "kwargs": {}})))],
    "GenAI, only the last model call": [export(list(genai_spans())[-1])],
    "GenAI, with one tool span lost": [export(*(one for one in genai_spans() if not one["spanId"].startswith("s6")))],
    "a list of messages": [json.dumps(MESSAGES, indent=1)],
    "a message a line": MESSAGES,
    "fine-tuning": [{"messages": MESSAGES, "tools": FUNCTIONS, "parallel_tool_calls": False}],
    "preferences": [{"input": {"messages": MESSAGES[:-1]}, "preferred_output": MESSAGES[-1:]}],
    "OpenAI pairs": openai_pairs(),
    "OpenAI responses": list(chained_responses()),
    "Anthropic": [{"conversations": [{"messages": [anthropic(message) for message in MESSAGES]}]}],
    "Anthropic pairs": [
        {
            "request": {"body": json.dumps({"messages": [anthropic(message) for message in MESSAGES[:at]]})},
            "response": anthropic(MESSAGES[at]),
        }
        for at in ANSWERS
    ],
    "tau2": [tau2_results()],
    "GenAI, in batches and out of order": [export(one) for one in genai_spans()][::-1],
    "GenAI, with bare tool spans": [export(*genai_spans(content=False))],
    "GenAI, without tool spans": [export(*genai_spans(tool_spans=False))],
    "OpenInference": [json.dumps(export(*openinference_spans()), indent=2)],
}


@pytest.mark.parametrize("format", FILES)
def test_each_format_gives_the_same_run(format):
    assert imported(*FILES[format])["skipped"] == []
    assert stories() == [STORY]
    assert [len(decision.state.events) for decision in decisions()] == [1, 5]
    assert len(rows("select * from outcomes")) == (format == "tau2")


def test_interleaved_requests_of_equal_conversations_stay_two_runs():
    imported(*(pair for both in zip(openai_pairs("a"), openai_pairs("b"), strict=True) for pair in both))
    assert stories() == [STORY, STORY]
    assert len(decisions()[0].ranking.features.objects) == len(TOOLS)


def test_tau2_gives_task_time_and_outcome():
    imported(tau2_results(reward=0.5))
    assert rows("select task_key, created_at from trajectories") == [("shop-6", 1754065244.0)]
    [(success, report)] = rows("select success, report from outcomes")
    assert (success, json.loads(report)["cost"]) == (False, 0.02)


def test_an_agents_span_gives_the_task_and_an_evaluation_the_outcome():
    agent = {"openinference.span.kind": "AGENT", "input.value": json.dumps({"input": TASK})}
    agent |= {"evaluations.0.evaluation.name": "success", "evaluations.0.evaluation.label": "fail"}
    call = {"openinference.span.kind": "TOOL", "tool.name": "get_order", "input.value": json.dumps(ORDER)}
    failed = span(1, call, parent="s0") | {"status": {"code": 2}}
    summary = imported(export(span(0, agent), failed, span(2, call, trace="mute"), span(3, {}, trace="http")))
    assert stories() == [[STORY[0], STORY[2] | {"result": None, "is_error": True}]]
    assert summary["failures"] == 1
    [skipped] = summary["skipped"]
    assert (skipped["place"], "capture" in skipped["reason"]) == ("runs.jsonl, trace mute", True)
