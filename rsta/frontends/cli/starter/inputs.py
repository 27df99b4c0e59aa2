"""Tells tool lists, OpenAPI documents, item tables and clients' configurations apart by content."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document, read_text
from rsta.core.files.json_values import parse_json
from rsta.core.tools import SetAside, Tool
from rsta.core.values import Json, flaw
from rsta.frontends.cli.starter.dialects import ClientEntry, servers_in
from rsta.sources.tables.tables import read_table
from rsta.sources.tools.tool_lists import entry_name, read_tool_file, read_tools

_IDS = ("id", "sku", "variant_sku", "product_id", "item_id", "asin", "article_number", "item_number", "part_number")
_LESSER_IDS = ("product_code", "item_code", "ean", "gtin", "upc", "isbn", "handle", "code")
_TITLES = ("title", "name", "product_name", "product_title", "item_name", "item_title", "product", "item", "label")
_SCHEMA_KEYS = {"inputSchema", "input_schema", "parameters", "function"}
_TOOL_KEYS = {"name", "title", "description", "type", "annotations"}

# A large table would take long to fail as YAML.
_DOCUMENT = re.compile(r"\A\s*[\[{/`]|^(?:- +[\w\"'{]|[\"']?\w+[\"']?:(?:\s|$))", re.MULTILINE)
_CLIENT = re.compile(r"(?:mcp_?servers|\b(?:servers|command|args|env|headers))[\"'”]?\s*[:=.{]", re.IGNORECASE)
_TOML_SERVERS = re.compile(
    r"""^[ \t]*(?:\[\[?[ \t]*["']?mcp_servers["']?[ \t]*[.\]]|mcp_servers[ \t]*[.=])""", re.MULTILINE
)
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_KINDS = "a tool list, an OpenAPI document, an MCP client's configuration, or a table of items"


@dataclass(frozen=True)
class StarterInput:
    kind: Literal["tools", "openapi", "items"]
    path: Path
    count: int
    set_aside: list[SetAside]
    tools: list[Tool] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The columns that stand in for `id` and `title`."""
    base_url: str | None = None
    """Where a downloaded OpenAPI document says that its operations run."""


def read_input(path: Path) -> StarterInput | list[ClientEntry]:
    """A source, or a client's servers."""
    try:
        text = read_text(path)
    except ConfigError:
        if not path.is_file():
            raise
        return _table(path)  # Workbooks and Parquet are not text.
    if _TOML_SERVERS.search(text):
        return _from_toml(path, text)
    if not _DOCUMENT.search(text[:10_000]):
        return _table(path, _CLIENT.search(text[:10_000]) is not None)
    try:
        document = read_document(path)
    except ConfigError as error:
        return _unparsed(path, text, error)
    if isinstance(document, dict) and document.keys() & {"openapi", "swagger"}:
        return _tools("openapi", path)
    if (servers := servers_in(document)) is not None:
        return servers
    return _tools("tools", path) if _lists_tools(document) else _table(path, _CLIENT.search(text) is not None)


def _from_toml(path: Path, text: str) -> list[ClientEntry]:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # A parser quotes the text at the fault, which here may be a secret.
        line = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        raise ConfigError(f"{path}{f', line {line[1]}' if line else ''}: not valid TOML. Check its quotes.") from None
    if problem := flaw(held := {"mcp_servers": document.get("mcp_servers")}):
        raise ConfigError(f"{path}: {problem}.")
    return servers_in(held) or []


def _unparsed(path: Path, text: str, error: ConfigError) -> StarterInput | list[ClientEntry]:
    """JSON with comments, a table such as JSON Lines, or a broken document."""
    if _CLIENT.search(text):
        bare = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        try:
            servers = servers_in(parse_json(_TRAILING_COMMA.sub(r"\1", bare), str(path)))
            if servers is not None and not flaw(servers):
                return servers
        except ConfigError as lenient:
            error = lenient if bare.lstrip().startswith("{") else error
        # A parser quotes the text at the fault, which here may be a secret.
        line = re.match(r", line \d+", str(error).removeprefix(str(path)))
        error = ConfigError(f"{path}{line[0] if line else ''}: not valid JSON or YAML. Check its commas and quotes.")
    # Read line by line, a broken list of tools or servers would pass for a table.
    if not re.search(r"inputSchema|input_schema|mcpServers|[\"']servers[\"']", text):
        try:
            return _table(path)
        except ConfigError:
            pass
    raise error from None


def _lists_tools(document: Json) -> bool:
    if isinstance(document, dict):
        inner = document.get("result", document)
        return isinstance(inner, dict) and isinstance(inner.get("tools", inner.get("functions")), list)
    named = [entry for entry in document if entry_name(entry)] if isinstance(document, list) else []
    with_schema = any(entry.keys() & _SCHEMA_KEYS and not entry.keys() & {*_IDS} for entry in named)
    return with_schema or (bool(named) and all(entry.keys() <= _TOOL_KEYS for entry in named))


def _tools(kind: Literal["tools", "openapi"], path: Path) -> StarterInput:
    entries, skipped = read_tool_file(path)
    tools, malformed = read_tools(entries)
    return StarterInput(kind, path, len(tools), [*skipped, *malformed], tools)


def _table(path: Path, may_hold_secrets: bool = False) -> StarterInput:
    unknown = ConfigError(
        f"{path} is not {_KINDS} with a column such as id or sku. "
        "Name another file, or if it is a table, call its key column `id`."
    )
    try:
        # Only names and counts are needed, so how a number is read does not matter.
        table = read_table(path, keys=[], decimal=".")
    except ConfigError as error:
        raise (unknown if may_hold_secrets else error) from None
    key = next((name for name in (*_IDS, *_LESSER_IDS) if name in table.columns), None)
    if key is None:
        raise unknown
    title = next((name for name in _TITLES if name in table.columns), "title")
    columns = {role: name for role, name in (("id", key), ("title", title)) if name != role}
    return StarterInput(
        "items", path, sum(row[key] is not None for row in table.rows), list(table.skipped), columns=columns
    )
