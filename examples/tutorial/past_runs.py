"""Prints made-up runs for `rsta import`: agents mostly sent replacements by post, and the post mostly lost them."""

import json
import random

dice = random.Random(0)
for number in range(100, 220):
    tool, success_rate = ("shop.book_courier", 0.95) if number % 3 == 0 else ("shop.send_replacement", 0.2)
    call = {"id": "1", "function": {"name": tool, "arguments": {"order_id": f"A-{number}"}}}
    messages = [
        {"role": "user", "content": f"Send a replacement for order A-{number}"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "On its way."},
    ]
    outcome = {"success": dice.random() < success_rate}
    print(json.dumps({"task_id": f"A-{number}", "messages": messages, "outcome": outcome}))
