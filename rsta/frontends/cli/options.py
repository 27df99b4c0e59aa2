"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from rsta.core.errors import RequestError

ConfigOption: TypeAlias = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The service's settings. Default: rsta.yaml, if present."),
]
ToolsOption: TypeAlias = Annotated[
    list[Path] | None,
    typer.Option(
        "--tools", metavar="FILE", help="An MCP, OpenAI or Anthropic tool list, or an OpenAPI document. Repeatable."
    ),
]
RubricOption: TypeAlias = Annotated[
    str | None, typer.Option("--rubric", metavar="FILE", help="A rubric's YAML file, or `shopping`.")
]
JsonOption: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def seconds_of(duration: str, flag: str) -> float:
    """A flag's duration, such as 30m, in seconds."""
    from pydantic import TypeAdapter, ValidationError

    from rsta.config.rules import Seconds

    try:
        seconds: float = TypeAdapter(Seconds).validate_python(duration)
    except ValidationError:
        raise RequestError(f"{flag} takes a duration such as 30m, 2h or 90d, not {duration!r}.") from None
    return seconds
