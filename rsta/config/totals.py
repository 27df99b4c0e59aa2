"""Running totals that rules can read."""

import re
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field

from rsta.config.expressions import Expression
from rsta.config.rules import Names, Seconds, Section, expression_of, one_or_more, tool_pattern
from rsta.core.values import canonical, digest

_VARIABLES = ("args", "object", "principal")


class Total(Section):
    """One entry under `totals:`: an amount summed over the matching calls within a window of time."""

    object: Names
    """The tools whose calls count."""
    when: Annotated[Expression | None, expression_of(_VARIABLES, bool)] = None
    """Which of their calls count. Default: all."""
    sum: Annotated[Expression | None, expression_of(_VARIABLES, float)] = None
    """What a call adds. A negative amount adds nothing. Default: 1."""
    by: Annotated[list[Annotated[Expression, expression_of(_VARIABLES, str)]], BeforeValidator(one_or_more)] = []
    """Each value has its own total, whatever its spelling. Default: one total."""
    within: Seconds = Field(gt=0)
    """The window, which ends now."""

    @property
    def expressions(self) -> list[Expression]:
        return [*filter(None, (self.when, self.sum)), *self.by]

    @cached_property
    def definition(self) -> str:
        """Names what is counted, so a new name or window keeps the count and any other change starts one."""
        sources = [expression and expression.source for expression in (self.when, self.sum, *self.by)]
        return digest(canonical([self.object, sources]))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return tool_pattern(self.object)

    def covers(self, tool: str) -> bool:
        return bool(self.pattern.match(tool))
