"""A configuration together with the file that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rsta.config.expressions import Expression
from rsta.config.mistakes import Place, line_of
from rsta.config.rules import Risk, Rule
from rsta.config.schema import Config
from rsta.core.redaction import Redactor
from rsta.core.values import JsonObject, canonical, digest


@dataclass(frozen=True)
class ConfigFile:
    """A checked configuration, with its path, text and content hash."""

    config: Config = field(default_factory=Config)
    path: Path | None = None
    text: str = ""
    """As written, so without the secrets that the environment supplies."""
    hash: str = digest("")
    read_from: Path | None = None
    stamp: tuple[int, ...] = ()
    redactor: Redactor = field(default_factory=Redactor, compare=False, repr=False)
    document: JsonObject = field(default_factory=dict, repr=False)
    """What is in force, with its variables filled in, so with secrets."""
    awaiting_restart: tuple[str, ...] = ()
    """The keys that the file has otherwise than `config`, since they are read only at the start."""

    @cached_property
    def logged_text(self) -> str:
        """Without the secrets that are written into the file, either."""
        return str(self.redactor.masks().hide(self.text, patterns=False))

    @cached_property
    def sources_hash(self) -> str:
        """Tells services apart by where their tools come from, so it outlasts an edit of the rules."""
        return digest(canonical([self.document.get("sources"), self.document.get("mcpServers")]))

    def differs_from(self, other: "ConfigFile") -> list[str]:
        """The top-level keys that the two have differently."""
        keys = self.document | other.document
        return [key for key in keys if canonical(self.document.get(key)) != canonical(other.document.get(key))]

    @property
    def folder(self) -> Path:
        return self.path.parent.absolute() if self.path else Path.cwd()

    def at(self, place: Place, message: str) -> str:
        return f"{self.path}, line {line_of(self.text, place)}: {message}"

    def expressions(self) -> Iterator[tuple[Place, Expression]]:
        for section, entry, number in self.rules_and_risks():
            within = "check" if section == "risks" else "require"
            found: dict[tuple[str, ...], Expression | None] = {
                ("when",): entry.when,
                ("probability",): entry.probability if isinstance(entry, Risk) else None,
                (within, "passes"): entry.check.passes if entry.check else None,
            }
            for key, value in found.items():
                if value:
                    yield [section, number, *key], value

    def rules_and_risks(self) -> Iterator[tuple[str, Rule | Risk, int]]:
        yield from (("rules", rule, number) for number, rule in enumerate(self.config.rules))
        yield from (("risks", risk, number) for number, risk in enumerate(self.config.risks))
