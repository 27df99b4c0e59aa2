"""An agent that lets a chat model choose among the first K steps."""

import re

from rsta.core.errors import ConfigError
from rsta.core.values import compact, shorten
from rsta.sources.llm.chat import Chat
from rsta.taskcards.simulation.views import View

_ROLE = (
    "You act for a principal, and get their task done without needless cost, delay, risk or questions. "
    "You are shown what has happened, as JSON, and numbered steps that you can take next. "
    "End your reply with the number of one step, or with 0 to stop."
)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,3}(?![\w-]|\.\d)")
_SHOWN = {"mode", "object", "parameters", "missing", "question", "requires", "reasons"}


class LlmAgent:
    """Takes the step that a chat model chooses."""

    judges = False

    def __init__(self) -> None:
        self._chat = Chat.from_environment()
        self.identity = self._chat.model

    def choose(self, view: View) -> int | None:
        steps = view.slate[: view.k]
        lines = [*map(compact, view.transcript), "", "Steps:"]
        lines += [f"{n}. {compact(step.model_dump(mode='json', include=_SHOWN))}" for n, step in enumerate(steps, 1)]
        messages = [{"role": "system", "content": _ROLE}, {"role": "user", "content": "\n".join(lines)}]
        for _ in range(3):
            reply = self._chat.reply(messages)
            if (numbers := _NUMBER.findall(reply)) and (number := int(numbers[-1])) <= len(steps):
                return number - 1 if number else None
            again = f"Reply with one number from 0 to {len(steps)}, and nothing else."
            messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": again}]
        # Taking that for a stop would pass off a broken model as a weak arm.
        raise ConfigError(f"{self.identity} names no step in three tries; it said {shorten(reply, 80)!r}. Use another.")
