"""The operator's rules and declared risks."""

import re
from fnmatch import translate
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from rsta.config.definitions import Definitions
from rsta.config.expressions import CALL_VARIABLES, CHECK_VARIABLES, Expression
from rsta.config.functions import read_time
from rsta.core.errors import did_you_mean
from rsta.core.state import only_means_dry_run
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, same_value

Requirement: TypeAlias = Literal["approval", "confirm", "sandbox", "wait", "forbid", "discourage"]
OnError: TypeAlias = Literal["retry", "fail", "pass"]
Answer: TypeAlias = Literal["elicitation", "link", "relay"]

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
_DURATION = re.compile(r"(?<!\d)(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)")


class Section(BaseModel):
    """Base of every part of a configuration file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)


def source_of(given: object) -> str:
    """A YAML value as the text of a CEL expression. Raises ValueError if it cannot be one."""
    if not isinstance(given, str | int | float):
        raise ValueError("write a CEL expression on one line; quote it if it starts with !, [ or {")
    return str(given).lower() if isinstance(given, bool) else str(given)


def expression_of(variables: tuple[str, ...], result: type[bool | float | str]) -> PlainValidator:
    """A validator that compiles a field as a CEL expression over these variables."""

    def compile_it(given: object, info: ValidationInfo) -> Expression:
        definitions = (info.context or {}).get("let") or Definitions()
        return Expression(definitions.expand(source_of(given)), variables, result, definitions.by_name)

    return PlainValidator(compile_it)


def _moment(given: object) -> float:
    try:
        return read_time(str(given)).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(f"{given!r} is not a time; write it like 2030-01-31T15:00:00+01:00") from None


def _probability(given: object) -> object:
    if isinstance(given, int | float) and not 0 <= given <= 1:
        raise ValueError(f"a probability runs from 0 to 1, so {given} is none; write 40% as 0.4")
    return given


def _seconds(given: object) -> object:
    if type(given) in (int, float):
        return given
    if not isinstance(given, str) or not given.strip() or _DURATION.sub("", given).strip():
        raise ValueError(f"{given!r} is not a duration; write it like 30s, 10m, 2h or 1d")
    return sum(float(amount) * _UNITS[unit] for amount, unit in _DURATION.findall(given))


def one_or_more(given: object) -> object:
    """Lets a single value stand for a list of one."""
    return [str(given)] if isinstance(given, str | int) else given


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."), path.expanduser())


File: TypeAlias = Annotated[Path, AfterValidator(_beside_the_file)]
Seconds: TypeAlias = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
Moment: TypeAlias = Annotated[float, BeforeValidator(_moment)]
Names: TypeAlias = Annotated[list[str], BeforeValidator(one_or_more), Field(min_length=1)]


def glob_pattern(globs: list[str]) -> re.Pattern[str]:
    """A name also matches as it stands, in case it holds brackets."""
    return re.compile("|".join(f"(?:{translate(glob)})|(?:{re.escape(glob)}\\Z)" for glob in globs))


def tool_pattern(globs: list[str]) -> re.Pattern[str]:
    """`refund` also matches `shop.refund`: the upstream calls it that, and a miss would open a rule."""
    return re.compile(rf"(?:[^.]+\.)?(?:{glob_pattern(globs).pattern})")


def _value_path(path: str) -> str:
    if not re.fullmatch(r"object|(args|item|principal)(\.[^.\s]+)+", path):
        raise ValueError(f"{path!r} names no value. Write args.NAME, item.NAME, principal.NAME or object")
    return path


class Check(Section):
    """The read that must come before a guarded call, and what its result must show."""

    verify: str
    """The checking tool. Its own rules apply: if they hold it, the guarded call is escalated."""
    arguments: dict[str, Annotated[str, AfterValidator(_value_path)]] | None = Field(default=None, alias="with")
    """Where each parameter of the check comes from, if the names do not tell: `args.NAME`, `item.NAME`,
    `principal.NAME` or `object`. `{}` lets any run count."""
    parameters: dict[str, Any] = {}
    """Fixed arguments that the check is offered with. A run without them counts too, if `passes` can judge it."""
    passes: Annotated[Expression | None, expression_of(CHECK_VARIABLES, bool)] = None
    """A condition that may also read `result`. If it is false, a rule rules the call out. Default: any result that is
    not an error passes."""
    within: Seconds | None = None
    """How long a result counts, from when rsta first heard of it."""


class DryRun(Section):
    """The harmless form of a call, where that is not a flag."""

    tool: str | None = None
    """Another tool that makes the dry run."""
    parameters: dict[str, Any] = {}
    """The arguments that make a call a dry run."""

    @model_validator(mode="after")
    def _differs(self) -> Self:
        if not (self.tool or self.parameters):
            raise ValueError("give the `tool` that makes the dry run, the `parameters` that make a call one, or both")
        return self


class Scoped(Section):
    """Base of rules and risks: a name, and the calls that it applies to."""

    name: str = Field(min_length=1)
    """Unique. Agents see a rule's name in `requires`."""
    object: Names = ["*"]
    """The tools that it covers. `refund` also matches `shop.refund`, and an item matches by the tool that takes it."""
    when: Annotated[Expression | None, expression_of(CALL_VARIABLES, bool)] = None
    """The condition under which it applies. Default: always."""
    say: str | None = None
    """The reason that agents see, as written. Default: a general one."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return tool_pattern(self.object)

    def covers(self, *names: str | None) -> bool:
        return any(name is not None and self.pattern.match(name) for name in names)


def _requirement(given: Any, info: ValidationInfo) -> Any:
    if isinstance(given, dict):
        return Check.model_validate(given, context=info.context)
    if isinstance(given, list):
        raise ValueError("a rule has one requirement; write one rule for each")
    known = get_args(Requirement)
    if given not in known:
        suggestion = "" if given == "verify" else did_you_mean(str(given), known)
        raise ValueError(f"{given!r} is no requirement.{suggestion} Use {', '.join(known)}, or {{verify: TOOL}}")
    return given


class Rule(Scoped):
    """What the operator requires of the calls that match."""

    require: Annotated[Requirement | Check, PlainValidator(_requirement)]
    """What must happen first."""
    delegate: str = "approver"
    """Who decides when the call is escalated."""
    accept: Annotated[list[Answer], BeforeValidator(one_or_more), Field(min_length=1)] = ["elicitation", "link"]
    """The ways in which the gateway takes a confirmation."""
    retry_after: Seconds = Field(default=300, ge=1)
    """For `wait`: when to look again, if that cannot be worked out."""
    dry_run: DryRun | None = None
    """For `sandbox`: the call's harmless form. Default: its dry-run flag."""

    @model_validator(mode="after")
    def _keys_suit_the_requirement(self) -> Self:
        for key, requirement in (("retry_after", "wait"), ("dry_run", "sandbox")):
            if key in self.model_fields_set and self.require != requirement:
                raise ValueError(f"`{key}` goes only with `require: {requirement}`. Remove it")
        return self

    def dry_run_parameters(self, tool: Tool) -> JsonObject | None:
        """What makes a call of this tool its own dry run under this rule. None if nothing does."""
        if self.require != "sandbox" or (self.dry_run and self.dry_run.tool not in (None, tool.name)):
            return None
        if self.dry_run is None:
            flags = (p.name for p in tool.parameters if p.type == "boolean" and only_means_dry_run(p.name))
            return next(({flag: True} for flag in flags), None)
        # A tool that ignores the parameter would run for real.
        declared = self.dry_run.parameters.keys() <= {p.name for p in tool.parameters}
        return self.dry_run.parameters if declared and self.dry_run.parameters else None

    def takes_for_dry_run(self, tool: Tool, arguments: JsonObject) -> bool:
        form = self.covers(tool.name) and self.dry_run_parameters(tool)
        if not form:
            return False
        return same_value(tool.with_defaults(arguments), tool.with_defaults(arguments | form))

    @property
    def reads_doubt(self) -> bool:
        return bool(self.when and self.when.reads("doubt"))

    @property
    def check(self) -> Check | None:
        return self.require if isinstance(self.require, Check) else None

    @property
    def expressions(self) -> list[Expression]:
        return list(filter(None, (self.when, self.check.passes if self.check else None)))


class Risk(Scoped):
    """A harm that the matching calls may do: its chance, its loss, and any check that detects it."""

    probability: Annotated[Expression, expression_of(CALL_VARIABLES, float), BeforeValidator(_probability)]
    """The chance of the harm, cut to 0 to 1. Over a list of keys, the highest."""
    loss: float | None = Field(default=None, ge=0)
    """What the harm costs, in completed tasks. Default: 0 for a read, 0.5 for a write, 2 if it is destructive."""
    check: Check | None = None
    """A check that can reveal the harm. It is offered only if the loss is above 0."""
    detects: float = Field(default=0.9, ge=0, le=1)
    """The share of the harm that the check reveals."""
    on_error: OnError = "retry"
    """What an error of the check means: that it is still due, that it has failed, or that it has passed."""
    substitute: bool = True
    """Whether the tool's next likeliest call moves up when the check fails. Right for an order, wrong for a payment."""

    @property
    def expressions(self) -> list[Expression]:
        return list(filter(None, (self.when, self.probability, self.check.passes if self.check else None)))
