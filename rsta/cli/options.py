"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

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
JsonOption: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]
