"""rsta init"""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject, compact
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import print_json, print_table, say

_DEFAULT_OUTPUT = Path("rsta.yaml")


def init(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A tool list, an OpenAPI document or its URL, a table of items, or an MCP client's configuration.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")] = _DEFAULT_OUTPUT,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
    expose: Annotated[
        Literal["notes", "slate", "passthrough"] | None,
        typer.Option(help="What an MCP client sees. Default: notes if all sources are clients' files, else slate."),
    ] = None,
    protect: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A file, folder, table or record that no tool may change without approval."),
    ] = None,
) -> None:
    """Write a first rsta.yaml from what you have. No secret is copied, and no server is started."""
    from rsta.frontends.cli.starter.clients import convert
    from rsta.frontends.cli.starter.download import download, is_address
    from rsta.frontends.cli.starter.inputs import StarterInput, read_input
    from rsta.frontends.cli.starter.text import starter_text

    if not all(name.strip() for name in protect or ()):
        raise ConfigError("--protect needs the name of a file, folder, table or record.")
    paths = {Path(source).resolve(): Path(source) for source in sources if not is_address(source)}
    if output.resolve() in paths:
        raise ConfigError(f"{output} is one of the sources. Name another file with --output.")
    inputs = {path: read_input(path) for path in paths.values()}
    files = [found for found in inputs.values() if isinstance(found, StarterInput)]
    downloads: dict[Path, bytes] = {}
    for address in dict.fromkeys(filter(is_address, sources)):
        source, body = download(address, output.parent, {output.resolve(), *paths, *map(Path.resolve, downloads)})
        files.append(source)
        downloads[source.path] = body
    servers = convert({path: found for path, found in inputs.items() if isinstance(found, list)}, output.parent)
    if not files and not servers.entries:
        raise ConfigError(" ".join(["The sources hold no server that rsta can use.", *servers.notes, "Name another."]))
    is_for_a_client = not files and not any("expose" in entry for entry in servers.entries.values())
    expose = expose or ("notes" if is_for_a_client else "slate")
    _write({output: starter_text(files, servers, output.parent, expose, protect or []).encode(), **downloads}, force)
    report = {
        "output": str(output),
        "sources": [
            {"file": str(file.path), "kind": file.kind, "count": file.count, "set_aside": len(file.set_aside)}
            for file in files
        ],
        "servers": list(servers.entries),
        "variables": [asdict(variable) for variable in servers.variables],
        "notes": servers.notes,
        "expose": expose,
        "client_entry": {"command": "rsta", "args": ["serve", "--config", str(output.resolve())]},
    }
    if as_json:
        print_json(report)
    else:
        _print(report)


def _write(contents: dict[Path, bytes], force: bool) -> None:
    """Writes none of the files if one of them exists."""
    if not force and (there := next((path for path in contents if path.is_file()), None)):
        raise ConfigError(f"{there} exists. Add --force to replace it, or name another with --output.")
    for path, content in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb" if force else "xb") as file:
                file.write(content)
        except OSError as error:
            raise ConfigError(f"Cannot write {path} ({error.strerror}). Name another file with --output.") from None


def _print(report: JsonObject) -> None:
    say(f"Wrote {report['output']}.")
    for source in report["sources"]:
        noun = {"tools": "tool", "openapi": "operation", "items": "item"}[source["kind"]]
        aside = f", and {source['set_aside']:,} set aside" if source["set_aside"] else ""
        say(f"  {source['file']}: {source['count']:,} {noun}{'' if source['count'] == 1 else 's'}{aside}")
    if report["servers"]:
        say(f"  MCP servers: {', '.join(report['servers'])}")
    for note in report["notes"]:
        say(note, "yellow")
    if report["variables"]:
        say("\nSet these environment variables wherever rsta runs:")
        print_table(("variable", "where its value is"), (entry.values() for entry in report["variables"]))
    if report["servers"]:
        say("\nIn your MCP client, put this in place of those servers:")
        say(compact({"mcpServers": {"rsta": report["client_entry"]}}))
    config = "" if report["output"] == str(_DEFAULT_OUTPUT) else f" --config {shlex.quote(report['output'])}"
    say(f'\nTry it: rsta rank{config} "a task in your own words"', "dim")
