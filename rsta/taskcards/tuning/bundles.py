"""The settings under `tune`: their values, a configuration with other values, and the diff between the two."""

import difflib
import json
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic import BaseModel
from ruamel.yaml import YAML

from rsta.config.delegates import Span
from rsta.config.file import ConfigFile
from rsta.core.errors import ConfigError
from rsta.core.requests import MAX_K
from rsta.core.values import canonical, digest

Bundle: TypeAlias = dict[str, Any]
"""By path, such as `costs.ask`."""


def _keys(path: str) -> list[str]:
    """A tool's name may hold dots."""
    return path.split(".", 1 if path.startswith(("descriptions.", "questions.")) else -1)


def _node(text: str, path: str) -> Any:
    node = YAML().compose(text)
    for key in _keys(path):
        pairs = node.value if node is not None and node.id == "mapping" else []
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def spans_of(file: ConfigFile) -> dict[str, Span]:
    """The range that each tunable setting may take, by its path."""
    return {path: span for spans in file.config.tune.values() for path, span in spans.items()}


def starting_bundle(file: ConfigFile) -> Bundle:
    """The tunable settings as rsta.yaml has them now."""
    if not file.config.tune:
        raise ConfigError("rsta.yaml names nothing to tune. Add `tune`, as in tune: {lead: {k: [3, 10]}}.")
    bundle = {}
    for component, spans in file.config.tune.items():
        for path, span in spans.items():
            if (node := _node(file.text, path)) is None or node.id != "scalar" or node.anchor:
                raise ConfigError(file.at(("tune", component, path), f"give {path} a plain value to start from."))
            if path == "k" and not all(type(end) is int and 1 <= end <= MAX_K for end in span):
                raise ConfigError(file.at(("tune", component, path), f"k takes whole numbers from 1 to {MAX_K}."))
            value: Any = file.config
            for key in _keys(path):
                value = value[key] if isinstance(value, dict) else getattr(value, key)
            bundle[path] = value
    return bundle


def configured(file: ConfigFile, bundle: Bundle) -> ConfigFile:
    """No simulated request for approval may reach a person, and no episode may depend on those before it."""
    config = _with(file.config, ["approvals", "webhook"], None)
    config = _with(config, ["learning", "precedents"], False)
    for path, value in bundle.items():
        config = _with(config, _keys(path), value)
    return replace(file, config=config, hash=digest(file.hash + canonical(bundle)))


def _with(holder: Any, keys: list[str], value: object) -> Any:
    if not keys:
        return value
    if isinstance(holder, BaseModel):
        return holder.model_copy(update={keys[0]: _with(getattr(holder, keys[0]), keys[1:], value)})
    return holder | {keys[0]: _with(holder[keys[0]], keys[1:], value)}


def diff_of(file: ConfigFile, changes: Bundle) -> str:
    """It replaces the values alone, so comments and layout stay."""
    text = file.text
    for path, value in changes.items():
        node = _node(text, path)
        start, end = node.start_mark.index, node.end_mark.index
        end = start + len(text[start:end].rstrip())
        text = text[:start] + json.dumps(value, ensure_ascii=False).replace("${", "$${") + text[end:]
    name = file.path.name if file.path else "rsta.yaml"
    lines = difflib.unified_diff(file.text.splitlines(True), text.splitlines(True), name, name)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
