"""Follows `$ref` within a document and into the files of its folder, and nowhere else."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.core.values import Json, JsonObject, shorten

_MAX_HOPS = 32
_ABSOLUTE_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|\\\\")


class SpecError(ValueError):
    """A part of the document cannot be used. The message completes "set aside because"."""


class Node(NamedTuple):
    """A value, with the file that its references are relative to."""

    value: Json
    file: Path

    def get(self, key: str) -> "Node":
        return Node(self.value.get(key) if isinstance(self.value, dict) else None, self.file)

    def members(self) -> dict[str, "Node"]:
        """Empty unless this is an object. YAML reads a key such as 200 as a number."""
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return {str(key): Node(inner, self.file) for key, inner in pairs}

    def elements(self) -> list["Node"]:
        return [Node(inner, self.file) for inner in self.value] if isinstance(self.value, list) else []

    def text(self, key: str) -> str:
        found = self.value.get(key) if isinstance(self.value, dict) else None
        return found if isinstance(found, str) else ""


class References:
    """Resolves the `$ref`s of one document."""

    def __init__(self, document: JsonObject, path: Path) -> None:
        # The folder is the one that the operator named, even if the document itself is a link.
        self._folder = path.parent.resolve()
        self.root = Node(document, self._folder / path.name)
        self._documents: dict[Path, Json] = {self.root.file: document, path.resolve(): document}
        self._targets: dict[tuple[Path, str], Node] = {}

    def resolve(self, node: Node) -> Node:
        """The end of a chain of references. Keys beside a `$ref` override those of its target."""
        for _ in range(_MAX_HOPS):
            if not is_reference(node):
                return node
            beside = {key: value for key, value in node.value.items() if key != "$ref"}
            target = self.target(node)
            if beside and isinstance(target.value, dict):
                moved = beside if target.file == node.file else _plain_values(beside)
                target = Node(target.value | moved, target.file)
            node = target
        raise SpecError("its references lead in a circle")

    def target(self, node: Node) -> Node:
        """What the node's own `$ref` points at."""
        reference = node.value["$ref"]
        if not isinstance(reference, str):
            raise SpecError("one of its `$ref`s is not text")
        key = (node.file, reference)
        if key not in self._targets:
            address, _, pointer = reference.partition("#")
            file = self._file(address, node.file) if address else node.file
            self._targets[key] = Node(_pointed_at(self._documents[file], pointer, reference), file)
        return self._targets[key]

    def _file(self, address: str, base: Path) -> Path:
        shown = repr(shorten(address, 100))
        if _ABSOLUTE_ADDRESS.match(address):
            raise SpecError(f"it refers to {shown}, and addresses are never fetched; copy that file beside the spec")
        try:
            file = (base.parent / unquote(address)).resolve()
            if file not in self._documents:
                if not file.is_relative_to(self._folder):
                    raise SpecError(f"it refers to {shown}, outside the spec's folder; copy that file into the folder")
                if not file.is_file():
                    raise SpecError(f"it refers to {shown}, and there is no such file")
                self._documents[file] = read_document(file)
        except SpecError:
            raise
        except (ConfigError, OSError, RuntimeError, ValueError) as error:
            raise SpecError(f"it refers to {shown}, which cannot be read: {shorten(str(error), 200)}") from None
        return file


def is_reference(node: Node) -> bool:
    return isinstance(node.value, dict) and "$ref" in node.value


def component_name(node: Node) -> str:
    """The last part of the node's `$ref`: Pet for both `#/definitions/Pet` and `models/Pet.yaml`."""
    address, _, pointer = node.text("$ref").partition("#")
    last = pointer.rpartition("/")[2] or address.rpartition("/")[2].partition(".")[0]
    return _unescaped(unquote(last))


def _plain_values(keys: JsonObject) -> JsonObject:
    """Anything nested may hold references, which would change their meaning in another file."""
    return {key: value for key, value in keys.items() if not isinstance(value, dict | list)}


def _unescaped(part: str) -> str:
    return part.replace("~1", "/").replace("~0", "~")


def _pointed_at(value: Json, pointer: str, reference: str) -> Json:
    missing = SpecError(f"its reference {shorten(reference, 100)!r} points at nothing")
    first, *parts = unquote(pointer).split("/")
    if first:
        raise missing
    for key in map(_unescaped, parts):
        number = int(key) if key.isdecimal() and len(key) < 10 else None
        if isinstance(value, dict) and (key in value or number in value):
            value = value[key if key in value else number]
        elif isinstance(value, list) and number is not None and number < len(value):
            value = value[number]
        else:
            raise missing
    return value
