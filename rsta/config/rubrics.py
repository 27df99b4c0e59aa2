"""A rubric: pass-or-fail checks in weighted domains."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from re import Pattern
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from rsta.config.definitions import Definitions
from rsta.config.expressions import RUBRIC_VARIABLES, Expression
from rsta.config.file import ConfigFile
from rsta.config.mistakes import mistakes
from rsta.config.rules import Names, Section, expression_of, source_of, tool_pattern
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.documents import read_document, read_text
from rsta.core.values import digest

SHIPPED = {path.stem: path for path in (Path(__file__).parents[1] / "examples" / "rubrics").glob("*.yaml")}
_Condition = Annotated[Expression | None, expression_of(RUBRIC_VARIABLES, bool)]


class RubricCheck(Section):
    """One pass-or-fail check of a trajectory: an expression that must hold, or a question for a chat model."""

    name: str = Field(min_length=1, max_length=100)
    when: _Condition = None
    holds: _Condition = None
    ask: str | None = Field(default=None, min_length=1)
    """A question for a chat model, to which yes is a pass."""
    each: Names | None = None
    """Tools. The check is then made at every confirmed call of one, on what had happened before it."""
    critical: bool = False
    component: str | None = None
    """Whose micro-rubric it is part of."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.holds is None) == (self.ask is None) or (self.ask and self.each):
            raise ValueError("a check has either `holds`, a CEL expression, or `ask`, a question without `each`")
        if not self.each and any(one.reads("args", "result", "object") for one in self.expressions):
            raise ValueError("`args`, `result` and `object` are those of a call, so name its tools in `each`")
        if any(one.reads("signals") for one in self.expressions):
            raise ValueError("a rubric reads a signal by its key, as in lookup('orders', final.check_out.order_id)")
        return self

    @property
    def expressions(self) -> list[Expression]:
        return list(filter(None, (self.when, self.holds)))

    @cached_property
    def pattern(self) -> Pattern[str]:
        return tool_pattern(self.each or [])


class Domain(Section):
    """A weighted group of a rubric's checks."""

    weight: float = Field(gt=0)
    safety: bool = False
    """No tuning may make one of its checks fail more often."""
    checks: list[RubricCheck] = Field(min_length=1, max_length=200)


class Rubric(Section):
    """The checks by which a trajectory is graded, and the score that passes."""

    name: str = Field(pattern=r"^[\w-]{1,60}$")
    passes_at: float = Field(default=0.8, ge=0, le=1)
    let: dict[str, str | bool | int | float] = {}
    domains: dict[str, Domain] = Field(min_length=1, max_length=20)

    def checks(self) -> Iterator[tuple[Domain, RubricCheck]]:
        return ((domain, check) for domain in self.domains.values() for check in domain.checks)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [check.name for _, check in self.checks()]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two checks are named {twice[0]!r}. Rename one")
        return self


@dataclass(frozen=True)
class RubricFile:
    """A rubric with the content hash that names its version."""

    rubric: Rubric
    hash: str


def load_rubric(name: str, service: ConfigFile) -> RubricFile:
    """From a file, or a shipped one. It can use the service's `let` and signals."""
    path = Path(name) if Path(name).is_file() else SHIPPED.get(name)
    if path is None:
        raise ConfigError(f"There is no rubric {name}. Name a YAML file, or one that ships: {', '.join(SHIPPED)}.")
    file, document = ConfigFile(path=path, text=read_text(path)), read_document(path)
    if not isinstance(document, dict):
        raise ConfigError(file.at((), "a rubric has the keys `name` and `domains`."))
    definitions, own = Definitions(), document.get("let")
    for head, source in service.config.let.items():
        definitions.add(head, source_of(source))
    for head, source in own.items() if isinstance(own, dict) else ():
        try:
            Expression(definitions.add(head, source_of(source)), RUBRIC_VARIABLES, object, definitions.by_name)
        except ValueError as error:
            raise ConfigError(file.at(("let", head), f"`{head}`: {error}.")) from None
    try:
        rubric = Rubric.model_validate({"name": path.stem.replace(".", "-")} | document, context={"let": definitions})
    except ValidationError as error:
        raise ConfigError("\n".join(file.at(*mistake) for mistake in mistakes(error, Rubric))) from None
    for _, check in rubric.checks():
        for signal in (s for one in check.expressions for s in one.lookups if s not in service.config.signals):
            remedy = did_you_mean(signal, service.config.signals) or " Declare it in rsta.yaml, or add --config."
            raise ConfigError(f"{path}: the check {check.name} looks up {signal!r}, which is no signal.{remedy}")
    return RubricFile(rubric, digest(file.text + service.hash))
