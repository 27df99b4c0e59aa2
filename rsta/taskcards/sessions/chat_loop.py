"""The agent `llm`: a chat model that sees the tools' schemas, and calls them until the episode ends."""

import json
from collections import Counter
from pathlib import Path

from rsta.config.loader import load_config
from rsta.core.values import Json, JsonObject, flaw
from rsta.sources.llm.chat import Chat
from rsta.taskcards.sessions.session import DECLINE, FINISH, ROLE, AgentSession, ToolAnswer

_MOST_GARBLED = 5
_GARBLED = ToolAnswer("The arguments are no JSON object, and nothing ran. Send the call again.", failed=True)


class ChatAgent:
    """Plays sessions with the model of the `llm:` section, or of the RSTA_LLM_* variables."""

    def __init__(self, config: Path | None = None) -> None:
        self._chat = Chat.for_an_agent(lambda: load_config(config).config.llm, named=config is not None)
        self.identity = self._chat.model

    def play(self, session: AgentSession) -> dict[str, float]:
        """Gives the tokens used, if the endpoint has counted them."""
        messages: list[JsonObject] = [
            {"role": "system", "content": f"{ROLE}\n\n{session.instructions}".strip()},
            {"role": "user", "content": session.request},
        ]
        tokens, garbled = Counter[str](), 0
        while not session.over:
            message, usage = self._chat.act(messages, list(map(_as_function, session.tools())))
            tokens.update(usage)
            messages.append(message)
            for call in message.get("tool_calls", ()):
                if session.over:
                    break
                if (arguments := _parsed(call["function"]["arguments"])) is None:
                    garbled, answer = garbled + 1, _GARBLED
                else:
                    answer = session.call(call["function"]["name"], arguments)
                text = f"Error: {answer.text}" if answer.failed else answer.text
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            if "tool_calls" not in message:  # as in any chat, words without a call end the turn
                messages.append({"role": "user", "content": session.call(FINISH, {"text": message["content"]}).text})
            elif garbled >= _MOST_GARBLED and not session.over:
                giving_up = session.call(DECLINE, {"text": "I could not write the call."})
                messages.append({"role": "user", "content": giving_up.text})
        return {"tokens": tokens.total(), "tokens_written": tokens["completion_tokens"]} if tokens else {}


def _as_function(tool: JsonObject) -> JsonObject:
    about = {"name": tool["name"], "description": tool.get("description") or "", "parameters": tool["inputSchema"]}
    return {"type": "function", "function": about}


def _parsed(text: str) -> JsonObject | None:
    try:
        arguments: Json = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) and not flaw(arguments) else None
