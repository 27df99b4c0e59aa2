"""Reads the model-written services in `training/imagined`, whose runs were written out and never executed.

Real servers that run offline are few, and what carries over to a new service is learned from having met many.

    SERVICE name
    TOOL read boards.get_card(card_id "As listed", comments?:bool, view:full|short, labels?:list) One card in full.
    USER what's on the launch card?
    CALL boards.get_card {"card_id": "c7", "view": "full"}
    GOT title: Launch\\nstatus: open
    REPLY It is still open.

A run opens with USER after an empty line. FAIL stands for GOT after a failed call, and ASK or REFUSE for REPLY.
`python -m training.scripts FILE` checks a file.
"""

import json
import re
import sys
from pathlib import Path

from rsta.core.values import JsonObject

FOLDER = Path(__file__).parent / "imagined"
_TOOL = re.compile(r'(read|write|destructive) ([\w.-]+)\(((?:"[^"]*"|[^")])*)\) ?(.*)')
_PARAMETER = re.compile(r'(\w+)(\?)?(?:: ?([\w|./-]+))?(?: "([^"]*)")?')
_TYPES = {"int": "integer", "num": "number", "bool": "boolean", "list": "array", "obj": "object", "": "string"}
_MOVES = {"REPLY": "reply", "ASK": "ask", "REFUSE": "refuse"}


def read_script(path: Path) -> list[JsonObject]:
    """The file's runs, in the runs format. Raises ValueError with the line that is wrong."""
    runs: list[JsonObject] = []
    service, before = "", ""
    tools: dict[str, JsonObject] = {}
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        word, _, rest = line.strip().partition(" ")
        try:
            if word == "SERVICE":
                service, tools = rest, {}
            elif word == "TOOL":
                tool = _tool(rest)
                tools[tool["name"]] = tool
            elif word:
                if word == "USER" and before in ("", "TOOL"):
                    id = f"{service}/{len(runs)}"
                    run = {"id": id, "task_id": id, "service": service, "outcome": {"success": True}}
                    runs.append(run | {"tools": list(tools.values()), "messages": []})
                if (before == "CALL") != (word in ("GOT", "FAIL")):
                    raise ValueError("each CALL is followed by one GOT or FAIL")
                runs[-1]["messages"].append(_message(word, rest, tools))
        except (ValueError, IndexError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        before = word
    return runs


def _tool(text: str) -> JsonObject:
    if not (match := _TOOL.fullmatch(text)):
        raise ValueError("write it as: TOOL read|write|destructive name(parameters) description")
    effect, name, signature, description = match.groups()
    properties, required = {}, []
    for parameter, optional, kind, about in _PARAMETER.findall(signature):
        schema = {"type": "string", "enum": kind.split("|")} if "|" in kind else {"type": _TYPES.get(kind, "string")}
        properties[parameter] = schema | ({"description": about} if about else {})
        required += [] if optional else [parameter]
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": {"readOnlyHint": effect == "read", "destructiveHint": effect == "destructive"},
    }


def _message(word: str, text: str, tools: dict[str, JsonObject]) -> JsonObject:
    if word == "USER":
        return {"role": "user", "content": text}
    if word in _MOVES:
        return {"role": "assistant", "content": text, "move": _MOVES[word]}
    if word in ("GOT", "FAIL"):
        content = text if text[:1] in "[{" else text.replace("\\n", "\n")
        return {"role": "tool", "tool_call_id": "call", "content": content, "is_error": word == "FAIL"}
    name, _, arguments = text.partition(" ")
    if word != "CALL" or name not in tools:
        raise ValueError(f"{word} {name} is no line of a run, or calls no tool of this service")
    function = {"name": name, "arguments": json.dumps(json.loads(arguments or "{}"))}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": "call", "function": function}]}


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(f"{argument}: {len(read_script(Path(argument)))} runs")
