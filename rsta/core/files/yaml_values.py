"""Reads YAML as JSON values: only JSON's types come out, and depth and the growth from aliases are bounded."""

import math
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.resolver import VersionedResolver

from rsta.core.errors import ConfigError
from rsta.core.values import MAX_DEPTH, Json, shorten

MAX_ALIAS_GROWTH = 2_000_000
"""Values and characters that aliases may add, beyond ten times the length of the text."""

_TAG = "tag:yaml.org,2002:"
# YAML 1.2's core types, except that a leading zero marks a code, such as 007, which stays text.
_PLAIN_TYPES = {
    "null": r"|~|null|Null|NULL",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,99})|0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}",
    "float": r"[-+]?(?:(?:(?:0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)",
    "merge": r"<<",
}
_TEXT_TYPES = {"timestamp", "binary", "merge"}
_JSON_TYPES = {"null", "bool", "int", "float", "str", "map", "seq"}
# Text copied from a web page has no-break spaces, which YAML would take as part of a key or value.
_LAYOUT = re.compile(r"""^[- \u00a0]*+(?:["']?[\w$./-]++["']?:[ \u00a0]+)?""", re.MULTILINE)
_REMEDIES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values are not allowed": "Check the indentation, and put quotes around a value that holds ': '.",
    "escape": "Use single quotes around text with backslashes, such as a Windows path.",
    "quoted scalar": "Close the quotes.",
    "undefined alias": "Define its anchor earlier, or put quotes around text that starts with *.",
    "for merging": "Give `<<` an alias of a mapping.",
    "flow": "Close the bracket, and put commas between its entries.",
}


def parse_yaml(text: str, name: str) -> Json:
    """The one document in the text, by the rules of YAML 1.2; None if it has only comments."""
    if "\u00a0" in text:
        text = _LAYOUT.sub(lambda found: found[0].replace("\u00a0", " "), text)
    try:
        return _load(text)
    except _RefusedError as error:
        raise ConfigError(f"{name}, line {error.line}: {error}") from None
    except MaxDepthExceededError as error:
        line = error.problem_mark.line + 1
        raise ConfigError(f"{name}, line {line}: nested more than {MAX_DEPTH} levels deep. Flatten it.") from None
    except MarkedYAMLError as error:
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        # An open quote is noticed only at the end of the file, far from where it can be mended.
        mark = error.context_mark if "quoted scalar" in cause else error.problem_mark or error.context_mark
        place = f"{name}, line {mark.line + 1}" if mark else name
        remedy = next((fix for sign, fix in _REMEDIES.items() if sign in cause), "Check the indentation and quotes.")
        raise ConfigError(f"{place}: not valid YAML ({shorten(cause, 200)}). {remedy}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(
            f"{name}, line {line}: holds the control character {error.character:#x}. Remove it."
        ) from None
    except (YAMLError, ValueError, LookupError, OverflowError, AssertionError) as error:
        raise ConfigError(f"{name}: not valid YAML ({shorten(str(error), 200)}). Write plain YAML 1.2.") from None


class _RefusedError(Exception):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(problem)
        self.line = node.start_mark.line + 1


class _Resolver(VersionedResolver):
    """Types a plain value by `_PLAIN_TYPES`, whatever version the file declares."""

    processing_version = (1, 2)
    versioned_resolver = {None: [(_TAG + kind, re.compile(rf"(?:{form})\Z")) for kind, form in _PLAIN_TYPES.items()]}


def _load(text: str) -> Json:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver, yaml.max_depth = _Resolver, MAX_DEPTH + 1  # The library counts the innermost value as a level.
    yaml.composer.warn_double_anchors = False
    documents = [node for node in yaml.compose_all(text) if node.tag != _TAG + "null"]
    if not documents:
        return None
    if len(documents) > 1:
        raise _RefusedError(documents[1], "a second YAML document starts here. Remove the `---`, or split the file.")
    _checked_size(documents[0], yaml, {}, MAX_ALIAS_GROWTH + 10 * len(text))
    return yaml.constructor.construct_document(documents[0])


def _checked_size(node: Any, yaml: YAML, sizes: dict[int, int], limit: int) -> int:
    """The node's size with its aliases written out. On the way, what JSON cannot hold is made text or refused."""
    if id(node) in sizes:
        if not sizes[id(node)]:
            raise _RefusedError(node, f"*{node.anchor} stands inside its own anchor. Write the value out.")
        return sizes[id(node)]
    sizes[id(node)] = 0
    kind = node.tag.removeprefix(_TAG)
    if kind in _TEXT_TYPES:
        node.tag = _TAG + "str"
    elif kind not in _JSON_TYPES:
        raise _RefusedError(node, f"the tag {node.tag} is not supported. Remove it, or put the value in quotes.")
    elif kind == "float" and not math.isfinite(yaml.constructor.construct_yaml_float(node)):
        raise _RefusedError(node, f"{shorten(node.value, 40)} is not a finite number. Give a finite one, or quote it.")
    if isinstance(node, ScalarNode):
        size = 1 + len(node.value)
    elif isinstance(node, MappingNode):
        _make_keys_text(node)
        size = 1 + sum(1 + len(key.value) + _checked_size(value, yaml, sizes, limit) for key, value in node.value)
    else:
        size = 1 + sum(_checked_size(inner, yaml, sizes, limit) for inner in node.value)
    if size > limit:
        raise _RefusedError(node, "aliases expand to far more than the file holds. Use fewer nested aliases.")
    sizes[id(node)] = size
    return size


def _make_keys_text(node: MappingNode) -> None:
    """A key stays as written, so that `1.10` is not `1.1`. The library lets a repeated one pass beside a merge."""
    own: dict[str, tuple[Node, Node]] = {}
    merges: list[Node] = []
    for key, value in node.value:
        if not isinstance(key, ScalarNode) or not str(key.tag).startswith(_TAG):
            raise _RefusedError(key, "a key must be plain text. Put quotes around it, or around a {{template}}.")
        if key.tag == _TAG + "merge":
            merges += value.value if isinstance(value, SequenceNode) else [value]
        elif key.value in own:
            raise _RefusedError(key, f"the key {shorten(key.value, 60)!r} appears twice. Keep one, or join them.")
        else:
            own[key.value] = ScalarNode(_TAG + "str", key.value), value
    node.value = list(own.values())
    if merges:  # as one list, since the library takes only one `<<`
        node.value.append((ScalarNode(_TAG + "merge", "<<"), SequenceNode(_TAG + "seq", merges, node.start_mark)))
