"""A configuration together with the file that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rsta.config.expressions import Expression
from rsta.config.mistakes import Place, line_of
from rsta.config.rules import Risk, Rule
from rsta.config.schema import Config
from rsta.core.files.reloading import file_stamp
from rsta.core.redaction import Redactor
from rsta.core.values import digest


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

    @cached_property
    def logged_text(self) -> str:
        """Without the secrets that are written into the file, either."""
        return str(self.redactor.masks().hide(self.text, patterns=False))

    def staleness(self) -> list[str]:
        """A warning if the file has changed since it was read."""
        if self.read_from is None or file_stamp(self.read_from) == self.stamp:
            return []
        return [f"{self.read_from.name} has changed, which takes effect when rsta restarts."]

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
