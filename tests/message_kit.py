"""Rewrites a conversation from OpenAI's chat form into the forms of other APIs and frameworks."""

import json


def _responses(role, text, call, result):
    if result:
        return [{"type": "function_call_output", "call_id": result["id"], "output": text}]
    words = [{"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]}] if text else []
    if not call:
        return words
    item = {"type": "function_call", "id": "fc_1", "call_id": call["id"], "name": call["name"]}
    return [*words, {"type": "reasoning", "summary": []}, item | {"arguments": json.dumps(call["args"])}]


def _responses_mcp(role, text, call, result):
    if result:
        item = {"type": "mcp_call", "id": result["id"], "name": result["name"], "server_label": "shop"}
        return [item | {"arguments": json.dumps(result["args"]), "output": text, "error": None}]
    return _responses(role, text, None, None)


def _custom(role, text, call, result):
    if result:
        return [{"role": "tool", "tool_call_id": result["id"], "content": text}]
    inner = call and {"name": call["name"], "input": json.dumps(call["args"])}
    return [{"role": role, "content": text, "tool_calls": call and [{"id": call["id"], "custom": inner}]}]


def _anthropic_mcp(role, text, call, result):
    blocks = [{"type": "text", "text": text}] if text else []
    if result:
        return [
            {
                "role": "assistant",
                "content": [{"type": "mcp_tool_result", "tool_use_id": result["id"], "content": blocks}],
            }
        ]
    if call:
        use = {"id": call["id"], "name": call["name"], "server_name": "shop", "input": call["args"]}
        blocks += [{"type": "thinking", "thinking": "Hmm."}, {"type": "mcp_tool_use"} | use]
    return [{"role": role, "content": blocks}]


def _gemini(role, text, call, result):
    if result:
        return [
            {"role": "user", "parts": [{"functionResponse": {"name": result["name"], "response": {"output": text}}}]}
        ]
    parts = [{"text": text, "functionCall": None}] if text else []
    if call:
        parts += [{"text": "Hmm.", "thought": True}, {"functionCall": {"name": call["name"], "args": call["args"]}}]
    return [{"role": role.replace("assistant", "model"), "parts": parts}]


def _bedrock(role, text, call, result):
    blocks = [{"text": text}] if text else []
    if result:
        return [{"role": "user", "content": [{"toolResult": {"toolUseId": result["id"], "content": blocks}}]}]
    if call:
        blocks.append({"toolUse": {"toolUseId": call["id"], "name": call["name"], "input": call["args"]}})
    return [{"role": role, "content": blocks}]


def _langchain(role, text, call, result):
    fields = {"type": {"user": "human", "assistant": "ai"}.get(role, role), "content": text or "", "id": "run-1"}
    if call:
        use = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
        fields |= {"content": [text or "", use], "tool_calls": [call | {"type": "tool_call"}]}
    return [fields | ({"tool_call_id": result["id"], "status": "success"} if result else {})]


def _langchain_dict(*message):
    return [{"type": fields["type"], "data": fields} for fields in _langchain(*message)]


def _langchain_dump(*message):
    [fields] = _langchain(*message)
    name = {"human": "Human", "ai": "AI", "tool": "Tool"}[fields["type"]]
    return [
        {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", f"{name}Message"], "kwargs": fields}
    ]


def _vercel(role, text, call, result):
    one = call or result
    named = one and {"toolCallId": one["id"], "toolName": one["name"]}
    if result:
        return [
            {"role": "tool", "content": [{"type": "tool-result", "output": {"type": "text", "value": text}} | named]}
        ]
    parts = [{"type": "text", "text": text}] if text else []
    if call:
        parts += [{"type": "reasoning", "text": "Hmm."}, {"type": "tool-call", "input": call["args"]} | named]
    return [{"role": role, "content": parts}]


def _vercel_ui(tool_part):
    def form(role, text, call, result):
        if result:
            return [{"role": "assistant", "parts": [{"type": "step-start"}, tool_part(result, text)]}]
        return [{"role": role, "content": text or "", "parts": [{"type": "text", "text": text}] if text else []}]

    return form


def _ui_part(call, result):
    done = {"toolCallId": call["id"], "state": "output-available", "input": call["args"], "output": result}
    return {"type": f"tool-{call['name']}"} | done


def _older_ui_part(call, result):
    done = {"toolCallId": call["id"], "toolName": call["name"], "state": "result", "args": call["args"]}
    return {"type": "tool-invocation", "toolInvocation": done | {"result": result}}


FORMS = {
    "Responses": _responses,
    "Responses with MCP": _responses_mcp,
    "custom tools": _custom,
    "Anthropic with MCP": _anthropic_mcp,
    "Gemini": _gemini,
    "Bedrock": _bedrock,
    "LangChain": _langchain,
    "LangChain's dictionaries": _langchain_dict,
    "LangChain's dumps": _langchain_dump,
    "Vercel": _vercel,
    "Vercel's UI": _vercel_ui(_ui_part),
    "Vercel's older UI": _vercel_ui(_older_ui_part),
}


def in_form(form, messages):
    """Each message has at most one call."""
    calls, rewritten = {}, []
    for message in messages:
        call = None
        for given in message.get("tool_calls", ()):
            arguments = json.loads(given["function"]["arguments"])
            call = calls[given["id"]] = {"id": given["id"], "name": given["function"]["name"], "args": arguments}
        rewritten += FORMS[form](message["role"], message["content"], call, calls.get(message.get("tool_call_id")))
    if "UI" in form:  # there, all that the agent does between two of the user's messages is one message
        for at in reversed(range(1, len(rewritten))):
            if rewritten[at - 1]["role"] == rewritten[at]["role"] == "assistant":
                rewritten[at - 1]["parts"] += rewritten.pop(at)["parts"]
    return rewritten
