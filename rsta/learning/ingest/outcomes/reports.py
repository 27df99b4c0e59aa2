"""One report of the operator's, checked once for REST and files alike."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from rsta.core.errors import RequestError
from rsta.core.requests import advice
from rsta.core.utility import TERMS, check_term
from rsta.core.values import JsonObject, canonical, digest, flaw
from rsta.learning.ingest.outcomes.fields import loosely, plain_name
from rsta.sources.tables.cells import column_name

_Name = Annotated[str, Field(min_length=1, max_length=200)]
_Term = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class OperatorReport(BaseModel):
    """The operator's word on how a trajectory ended, and how to find that trajectory."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )

    trajectory_id: _Name | None = None
    by: dict[_Name, _Name] | None = None
    """Instead of `trajectory_id`: one field of a call's arguments or result, and its value."""
    object: _Name | None = None
    """With `by`: only calls of this tool count. A name or a glob."""
    event: _Name | None = None
    """What happened, such as a return. Amounts of different events add up."""
    success: bool | None = None
    match: _Term | None = None
    governance: _Term | None = None
    service_gain: _Term | None = None
    cost: _Term | None = None
    delay: _Term | None = None
    risk: _Term | None = None
    violations: _Term | None = None
    wrong_step: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """The step that decided a failure, as `rsta why` numbers them."""
    better_step: _Name | None = None
    """What should have been done there: a mode, a tool, or both, as in `verify check_fit`."""
    outcome_id: _Name | None = None
    """Your own id. A report that equals an earlier one counts again only under a new id."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.trajectory_id is None) == (self.by is None):
            raise ValueError('give either `trajectory_id`, or `by` as in {"refund_id": "R-17"}')
        if self.by is not None and (len(self.by) != 1 or not all(map(plain_name, self.by))):
            raise ValueError('`by` takes one field and its value, as in {"refund_id": "R-17"}')
        if self.object and not self.by:
            raise ValueError("`object` only narrows `by`; leave it out")
        if self.better_step and not (self.wrong_step or self.by):
            raise ValueError("`better_step` needs `wrong_step`, or `by` to find the call")
        return self

    @property
    def terms(self) -> dict[str, float]:
        return {name: value for name in ("success", *TERMS) if (value := getattr(self, name)) is not None}

    @property
    def key(self) -> tuple[str, str] | None:
        """The field and value of `by`."""
        return next(iter(self.by.items())) if self.by else None

    def stored(self) -> JsonObject:
        """Reports are of one event if they name it alike and were joined by the same value: two refunds are two."""
        event_key = canonical([column_name(self.event or ""), loosely(self.key[1]) if self.key else None])
        return self.model_dump(exclude_none=True) | {"event_key": event_key}


def fingerprint(stored: JsonObject) -> str:
    """What a report says, apart from how its trajectory was sought."""
    said = {name: value for name, value in stored.items() if name not in ("trajectory_id", "by", "object", "event")}
    return digest(canonical(said))[:16]


def parse_report(given: Any) -> OperatorReport:
    """Raises RequestError with what to change."""
    if not isinstance(given, dict):
        raise RequestError("A report is a JSON object with `trajectory_id` or `by`, and its terms.")
    if problem := flaw(given):
        raise RequestError(f"Bad request: {problem}.")
    try:
        report = OperatorReport.model_validate(given)
    except ValidationError as error:
        raise RequestError(advice(OperatorReport, error.errors())) from None
    if not (terms := report.terms) and not (report.wrong_step or report.better_step):
        raise RequestError(f"It says nothing of the outcome. Give `success`, or any of {', '.join(TERMS)}.")
    for name in terms.keys() - {"success"}:
        check_term(name, terms[name])
    return report
