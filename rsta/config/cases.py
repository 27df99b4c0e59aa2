"""An operator's example calls, each with what the rules should say of it. Every mistake is reported with its line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field, PlainValidator, ValidationError

from rsta.config.mistakes import Place, line_of, mistakes
from rsta.config.rules import Moment, Seconds, Section, one_or_more
from rsta.config.schema import Config
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.documents import read_document, read_text
from rsta.core.ledger import HEALTH
from rsta.core.values import Json, JsonObject


def _row(given: Json) -> Json:
    rows = given if isinstance(given, list) else [given]
    if given not in (None, "unavailable") and not (rows and all(isinstance(row, dict) for row in rows)):
        raise ValueError("write a row such as {rate: 0.4}, null for no row, or `unavailable`")
    return given


Row: TypeAlias = Annotated[Json, PlainValidator(_row)]
Texts: TypeAlias = Annotated[list[str], BeforeValidator(one_or_more)]


class GivenCall(Section):
    """A call, as a rule case writes it."""

    object: str = Field(min_length=1, coerce_numbers_to_str=True)
    parameters: JsonObject = {}


class PastCall(GivenCall):
    """A call that was made `age` before the one under test."""

    age: Seconds = 0


class GivenStep(PastCall):
    """An earlier call of the same trajectory, with its result."""

    result: Any = "ok"
    failed: bool = False


class EarlierCall(PastCall):
    """An earlier call of another trajectory."""

    principal: JsonObject | None = None


class Setting(Section):
    """The circumstances in which a case's call is made."""

    principal: JsonObject = {}
    said: Texts = []
    steps: list[GivenStep] = []
    earlier: list[EarlierCall] = []
    """Of other trajectories, so they count only towards totals."""
    signals: dict[str, Row] = {}
    lookups: dict[str, dict[str, Row]] = {}
    time: Moment | None = None


class RuleCase(Setting):
    """One example call, with what the rules should say of it."""

    name: str = Field(min_length=1, coerce_numbers_to_str=True)
    call: GivenCall
    expect: Literal["clear", "held", "refused"]
    rules: Texts | None = None
    wait: Seconds | None = None


class _Cases(Section):
    defaults: Setting = Setting()
    cases: list[RuleCase] = Field(min_length=1)


def load_cases(path: Path, config: Config) -> list[tuple[int, RuleCase]]:
    """Each with its line, and with the defaults in it."""
    document, text = read_document(path), read_text(path)
    if not isinstance(document, dict):
        raise ConfigError(f"{path}, line 1: the file must start with `cases:`, followed by the list of cases.")
    try:
        file = _Cases.model_validate(document)
        problems = list(_unknown_names(file, config))
    except ValidationError as error:
        problems = mistakes(error, _Cases)
    if problems:
        raise ConfigError("\n".join(f"{path}, line {line_of(text, place)}: {what}" for place, what in problems[:5]))
    return [(line_of(text, ("cases", at)), _with(file.defaults, case)) for at, case in enumerate(file.cases)]


def _unknown_names(file: _Cases, config: Config) -> Iterator[tuple[Place, str]]:
    """A misspelt signal would leave the real one in use, and the case would test something else."""
    settings: list[tuple[Place, Setting]] = [(("cases", at), case) for at, case in enumerate(file.cases)]
    for place, setting in [(("defaults",), file.defaults), *settings]:
        named = {
            "signals": ("signal", list(setting.signals), [*config.signals, HEALTH]),
            "lookups": ("signal", list(setting.lookups), list(config.signals)),
            "rules": ("rule", getattr(setting, "rules", None) or [], [rule.name for rule in config.rules]),
        }
        for key, (kind, names, known) in named.items():
            for name in (name for name in names if name not in known):
                remedy = did_you_mean(name, known) or " Use a name from the configuration."
                yield (*place, key, name), f"there is no {kind} named {name!r}.{remedy}"


def _with(defaults: Setting, case: RuleCase) -> RuleCase:
    taken = {name: getattr(defaults, name) for name in defaults.model_fields_set - case.model_fields_set}
    lookups = {name: defaults.lookups.get(name, {}) | rows for name, rows in case.lookups.items()}
    joined = {
        "principal": defaults.principal | case.principal,
        "signals": defaults.signals | case.signals,
        "lookups": defaults.lookups | lookups,
    }
    return case.model_copy(update=taken | joined)
