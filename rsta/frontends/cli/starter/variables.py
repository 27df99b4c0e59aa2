"""Rewrites a client's strings for rsta.yaml, with a `${NAME}` reference in place of each secret."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rsta.frontends.cli.starter.secrets import MASK, Secret, is_written_out

_REFERENCE = re.compile(r"(?<!\$)\$\{(?:(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?|input:([\w.-]+))\}", re.ASCII)
# Every shell has these, or rsta itself would act on them, so a server's own value needs another name.
_TAKEN = re.compile(
    r"PATH|HOME|USER(NAME)?|LOGNAME|SHELL|TERM|LANG|PWD|TMPDIR|TZ|\w*_PROXY|(RSTA_|OTEL_|PYTHON|LD_)\w*"
)


@dataclass(frozen=True)
class Variable:
    name: str
    origin: str
    """Where its value is to be found."""


def escaped(text: str) -> str:
    return text.replace("${", "$${")


def masked(text: str) -> str:
    return _REFERENCE.sub(lambda reference: MASK * len(reference[0]), text)


class Variables:
    def __init__(self, inputs: str) -> None:
        """`inputs` is all the text to be rewritten: a name that it already refers to is not given out again."""
        self.needed: dict[str, Variable] = {}
        self._referred = {found[1] or _name(found[3]) for found in _REFERENCE.finditer(inputs)}
        self._values: dict[str, str] = {}

    def rewrite(self, text: str, secrets: Iterable[Secret], *, owner: str, place: str, workspace: Path) -> str:
        """New names start with `owner`, unless a hint is a variable's name already."""
        written, at = [], 0
        for secret in secrets:
            written.append(self._kept(text[at : secret.start], place, workspace))
            written.append(self._hidden(text[secret.start : secret.end], secret, owner, place, workspace))
            at = secret.end
        return "".join([*written, self._kept(text[at:], place, workspace)])

    def _kept(self, text: str, place: str, workspace: Path) -> str:
        pieces = _pieces(text)
        return "".join(escaped(p) if isinstance(p, str) else self._reference(p, place, workspace) for p in pieces)

    def _hidden(self, text: str, secret: Secret, owner: str, place: str, workspace: Path) -> str:
        origin = f"{place}, {secret.part}" if secret.part else place
        pieces, written = _pieces(text), []
        for at, piece in enumerate(pieces):
            if not isinstance(piece, str):
                written.append(self._reference(piece, place, workspace))
            elif len(pieces) == 1:
                written.append(self._new(piece, owner, secret.hint, origin))
            elif is_written_out(piece):
                side = f"before reference {at // 2 + 1}" if at + 1 < len(pieces) else "after the last reference"
                written.append(self._new(piece, owner, secret.hint, f"{origin}, the text {side}"))
            else:
                written.append(piece)
        return "".join(written)

    def _new(self, value: str, owner: str, hint: str, origin: str) -> str:
        if not value:
            return ""
        own_name = re.fullmatch(r"[A-Z][A-Z\d]*(_[A-Z\d]+)+", hint) and not _TAKEN.fullmatch(hint)
        longer = _name(f"{owner}_{hint}")
        longer = f"MCP_{longer}" if _TAKEN.fullmatch(longer) else longer
        name, number = hint if own_name else longer, 0
        while name in self._referred or self._values.setdefault(name, value) != value:
            number += 1
            name = longer if number == 1 else f"{longer}_{number}"
        return self._needing(name, origin)

    def _reference(self, found: re.Match[str], place: str, workspace: Path) -> str:
        # Editors fill in these themselves.
        built_in = {"workspaceFolder": str(workspace), "workspaceFolderBasename": workspace.name, "pathSeparator": "/"}
        if found[1] in built_in:
            return escaped(built_in[found[1]])
        if found[1] == "userHome":
            return "${HOME}"
        if found[3]:
            return self._needing(_name(found[3]), f"{place}, which the client asks you for")
        note = "whose fallback is not copied" if found[2] else "which already refers to it"
        return self._needing(found[1], f"{place}, {note}")

    def _needing(self, name: str, origin: str) -> str:
        self.needed.setdefault(name, Variable(name, origin))
        return f"${{{name}}}"


def _pieces(text: str) -> list[str | re.Match[str]]:
    """Text and references in turn, starting and ending with text."""
    pieces: list[str | re.Match[str]] = []
    at = 0
    for found in _REFERENCE.finditer(text):
        pieces += [text[at : found.start()], found]
        at = found.end()
    return [*pieces, text[at:]]


def _name(text: str) -> str:
    name = "_".join(re.findall(r"[A-Z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).upper()))
    return name if name[:1].isalpha() else f"MCP_{name}"
