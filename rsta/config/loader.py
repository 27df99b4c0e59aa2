"""Reads rsta.yaml. Every mistake is reported with its line."""

import os
import re
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from rsta.config.definitions import Definitions
from rsta.config.expressions import CHECK_VARIABLES, Expression
from rsta.config.file import ConfigFile
from rsta.config.functions import FUNCTIONS
from rsta.config.mistakes import Place, mistakes
from rsta.config.redaction import secrets_in
from rsta.config.references import check_names, check_redacted, principal_fields_read
from rsta.config.rules import source_of
from rsta.config.schema import READ_AT_START, Config
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.documents import read_document, read_text
from rsta.core.files.reloading import file_stamp
from rsta.core.redaction import Redactor
from rsta.core.values import Json, JsonObject, canonical, digest

DEFAULT_FILE = Path("rsta.yaml")
_VARIABLE = re.compile(r"\$\$\{|\$\{(\w+)(?::-([^}]*))?\}")


def load_config(path: Path | None, *, running: ConfigFile | None = None) -> ConfigFile:
    """With no path, reads rsta.yaml in the working folder if there is one.

    The keys that take a restart are checked, but keep the values that they have in `running`.
    """
    if path is None and not DEFAULT_FILE.is_file():
        return ConfigFile()
    path = path or DEFAULT_FILE
    stamp = file_stamp(path)  # first, so that an edit during the reading is seen as one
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
    loaded = ConfigFile(config, path, text, read_from=path.absolute(), stamp=stamp, document=document)
    if running:
        loaded = _as_started(loaded, running)
    redact, read = config.redact, principal_fields_read(loaded)
    secrets = secrets_in(document) | secrets_in(loaded.document)
    loaded = replace(
        loaded,
        hash=digest(text + canonical(loaded.document)),
        redactor=Redactor(redact.fields or (), redact.patterns, secrets, redact.key, read),
    )
    check_names(loaded)
    check_redacted(loaded)
    return loaded


def _as_started(edited: ConfigFile, running: ConfigFile) -> ConfigFile:
    """The edited configuration, but with the running one's values for the keys that are read only at the start."""
    fields = (name for name, field in Config.model_fields.items() if (field.alias or name) in READ_AT_START)
    document = {key: value for key, value in edited.document.items() if key not in READ_AT_START}
    return replace(
        edited,
        config=edited.config.model_copy(update={name: getattr(running.config, name) for name in fields}),
        document=document | {key: value for key, value in running.document.items() if key in READ_AT_START},
        awaiting_restart=tuple(key for key in edited.differs_from(running) if key in READ_AT_START),
    )


def no_such_file(path: Path | None) -> str:
    """The message for a configured path that does not exist, with any similar name."""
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
    # These two came after `let`, so a configuration may already define them, and its own meaning holds.
    definitions = Definitions(tuple({*CHECK_VARIABLES, *FUNCTIONS} - {"doubt", "changes"}))
    entries = document.get("let")
    for head, source in entries.items() if isinstance(entries, dict) else ():
        try:
            Expression(definitions.add(head, source_of(source)), CHECK_VARIABLES, object, definitions.by_name)
        except ValueError as error:
            raise ConfigError(file.at(("let", head), f"`{head}`: {error}.")) from None
    return definitions
