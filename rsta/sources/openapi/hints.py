"""An operation's effect, from its method and its wording together."""

import re
from collections.abc import Sequence

from rsta.core.values import JsonObject
from rsta.sources.tools.effects import infer_effect, plainly_writes
from rsta.sources.tools.irreversible import is_irreversible
from rsta.sources.tools.verbs import READS

_SAFE = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_POST_PREFIX = re.compile(r"^(?:[Pp]ost(?![a-z])|POST)")
_TEMPLATE = re.compile(r"\{[^{}]*\}")
_ASKS = re.compile(r"\b(?:search|query|lookup|find|get|describe|retrieve|calculate|count|validate)\b|^ ?list \w")
_OPENS_ASKING = re.compile(r"(?:search|quer(?:y|ie)|look|find|get|list|retrieve|fetch|calculate)(?:e?s)?\b", re.I)


def annotations(method: str, path: str, operation_id: str, description: str, arguments: Sequence[str]) -> JsonObject:
    """MCP's read-only and destructive hints for an operation, from its method and wording."""
    # The end of the path is often the verb: /orders/{id}/cancel, /documents:search.
    last = _TEMPLATE.sub("", path.rstrip("/").rpartition("/")[2])
    # Generated ids open with the method, which says nothing about posting to anyone.
    name = (operation_id if method != "POST" else _POST_PREFIX.sub("", operation_id)) or last
    if method in _SAFE:
        path_writes = plainly_writes(last, description) and READS.isdisjoint(_spaced(name).split())
        reads = not (path_writes or plainly_writes(name, description))
    else:
        reads = method == "POST" and _only_asks(name, last, description, arguments)
    destroys = not reads and (
        method == "DELETE"
        or is_irreversible(name, description)
        or is_irreversible(last, "")
        or (method == "POST" and is_irreversible(f"create {last}", ""))
    )
    return {"readOnlyHint": reads, "destructiveHint": destroys}


def _only_asks(name: str, last: str, description: str, arguments: Sequence[str]) -> bool:
    """A POST is presumed to write, so a name such as `status` or `list` is not enough: it needs a verb that asks."""
    if infer_effect(name, description, arguments) != "read" or plainly_writes(last, ""):
        return False
    return bool(_ASKS.search(f"{_spaced(name)} {_spaced(last)}") or _OPENS_ASKING.match(description))


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
