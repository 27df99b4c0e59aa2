"""Reads rsta.yaml. Every mistake is reported with its line."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from rsta.config.definitions import Definitions
from rsta.config.expressions import CHECK_VARIABLES, Expression
from rsta.config.functions import FUNCTIONS
from rsta.config.mistakes import Place, line_of, mistakes
from rsta.config.rules import Risk, Rule, source_of
from rsta.config.schema import Config
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.standing import HEALTH, HEALTH_FIELDS
from rsta.core.values import Json, JsonObject, canonical, digest
from rsta.files.documents import read_document, read_text
from rsta.files.stamps import file_stamp

DEFAULT_FILE = Path("rsta.yaml")
_VARIABLE = re.compile(r"\$\$\{|\$\{(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class ConfigFile:
    config: Config = field(default_factory=Config)
    path: Path | None = None
    text: str = ""
    """As written, so without the secrets that the environment supplies."""
    hash: str = digest("")
    read_from: Path | None = None
    stamp: tuple[int, ...] = ()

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


def load_config(path: Path | None) -> ConfigFile:
    """With no path, reads rsta.yaml in the working folder if there is one."""
    if path is None and not DEFAULT_FILE.is_file():
        return ConfigFile()
    path = path or DEFAULT_FILE
    text = read_text(path) if not path.is_file() or path.stat().st_size else ""
    bare = ConfigFile(path=path, text=text)
    blank = all(line.strip()[:1] in ("", "#") or line.strip() == "---" for line in text.splitlines())
    document = {} if blank else read_document(path)
    if not isinstance(document, dict):
        raise ConfigError(bare.at((), "the file must hold keys such as `sources:` and `rules:`."))
    document = _expand({key: value for key, value in document.items() if value is not None}, (), bare)
    try:
        config = Config.model_validate(document, context={"folder": bare.folder, "let": _definitions(document, bare)})
    except ValidationError as error:
        raise ConfigError("\n".join(bare.at(*mistake) for mistake in mistakes(error, Config))) from None
    loaded = ConfigFile(config, path, text, digest(text + canonical(document)), path.absolute(), file_stamp(path))
    _check_names(loaded)
    return loaded


def no_such_file(path: Path | None) -> str:
    beside = [other.name for other in path.parent.iterdir()] if path and path.parent.is_dir() else []
    suggestion = did_you_mean(path.name, beside) if path else ""
    return f"there is no file {path}.{suggestion} Paths are relative to this file."


def _expand(node: Json, place: Place, file: ConfigFile) -> Json:
    """After parsing, so that a variable's value is never read as YAML."""
    if isinstance(node, dict):
        return {key: _expand(inner, (*place, key), file) for key, inner in node.items()}
    if isinstance(node, list):
        return [_expand(inner, (*place, at), file) for at, inner in enumerate(node)]

    def value(match: re.Match[str]) -> str:
        if match[1] is None:
            return "${"
        found = os.environ.get(match[1], match[2])
        if found is None:
            remedy = f"Set it, or give a fallback as in ${{{match[1]}:-value}}."
            raise ConfigError(file.at(place, f"the environment variable {match[1]} is not set. {remedy}"))
        return found

    return _VARIABLE.sub(value, node) if isinstance(node, str) else node


def _definitions(document: JsonObject, file: ConfigFile) -> Definitions:
    definitions = Definitions((*CHECK_VARIABLES, *FUNCTIONS))
    entries = document.get("let")
    for head, source in entries.items() if isinstance(entries, dict) else ():
        try:
            Expression(definitions.add(head, source_of(source)), CHECK_VARIABLES, object, definitions.by_name)
        except ValueError as error:
            raise ConfigError(file.at(("let", head), f"`{head}`: {error}.")) from None
    return definitions


def _check_names(file: ConfigFile) -> None:
    names: set[tuple[str, str]] = set()
    for section, entry, number in file.rules_and_risks():
        if (section, entry.name) in names:
            raise ConfigError(
                file.at((section, number, "name"), f"two {section} are named {entry.name!r}. Rename one.")
            )
        names.add((section, entry.name))
    for number, field_name in enumerate(file.config.learning.riskier or ()):
        signal, _, column = field_name.partition(".")
        if signal not in file.config.signals or not column:
            guess = did_you_mean(signal, file.config.signals) if column else ""
            advice = f"{guess} Write SIGNAL.FIELD, of a declared signal."
            raise ConfigError(
                file.at(("learning", "riskier", number), f"{field_name!r} names no signal's field.{advice}")
            )
    for place, expression in file.expressions():
        for name in expression.uses("signals"):
            if name in file.config.signals and file.config.signals[name].by == "lookup":
                raise ConfigError(file.at(place, f"the signal {name} joins no call. Write lookup({name!r}, KEY)."))
        for name in (*(name for name in expression.uses("signals") if name != HEALTH), *expression.lookups):
            if name not in file.config.signals:
                remedy = did_you_mean(name, file.config.signals) or " Declare it under `signals:`."
                raise ConfigError(file.at(place, f"there is no signal named {name!r}.{remedy}"))
        for name in expression.uses("totals"):
            if name not in file.config.totals:
                remedy = did_you_mean(name, file.config.totals) or " Declare it under `totals:`."
                raise ConfigError(file.at(place, f"there is no total named {name!r}.{remedy}"))
        for reference in () if HEALTH in file.config.signals else expression.references:
            if reference[:2] == ("signals", HEALTH) and reference[2:] and reference[2] not in HEALTH_FIELDS:
                advice = f"{did_you_mean(reference[2], HEALTH_FIELDS)} It has {', '.join(HEALTH_FIELDS)}."
                raise ConfigError(file.at(place, f"the signal {HEALTH} has no field {reference[2]!r}.{advice}"))
