"""The JSON values of a file, each with its place: one a line, or those of one document."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from rsta.core.errors import ConfigError
from rsta.core.files.decoding import MEGABYTE, open_text, read_bytes
from rsta.core.files.json_values import explain, json_error
from rsta.core.values import Json
from rsta.learning.ingest.importing.runs import ImportProblem

MAX_FILE_BYTES = 1024 * MEGABYTE
_LINES_TRIED = 5


def records(path: Path) -> Iterator[tuple[str, Json] | ImportProblem]:
    """Raises ConfigError if the file as a whole cannot be read."""
    with open_text(read_bytes(path, MAX_FILE_BYTES), str(path)) as stream:
        lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
        head = list(islice(lines, _LINES_TRIED))
        if not head:
            raise ConfigError(f"{path} is empty. Name a file of recorded runs.")
        if len(head) > 1 and _by_line([line for _, line in head]):
            for number, line in chain(head, lines):
                try:
                    yield f"{path}, line {number}", json.loads(line)
                except (ValueError, RecursionError) as error:
                    yield ImportProblem(f"{path}, line {number}", explain(error)[1])
        else:
            stream.seek(0)
            yield from _documents(stream.read().removeprefix("\ufeff"), path)


def _by_line(head: list[str]) -> bool:
    """The first line of JSON Lines may be the bad one, as when a log was cut from a longer one."""
    return head[0].strip() not in ("[", "{") and any(line[0] in "{[" and _is_json(line) for line in head)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _documents(text: str, path: Path) -> Iterator[tuple[str, Json]]:
    """One, or several in a row as `jq` prints them."""
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    while (at := _past_space(text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise json_error(error, str(path)) from None
        alone = counted == _past_space(text, 0) and _past_space(text, at) == len(text)
        yield str(path) if alone else f"{path}, line {line}", value


def _past_space(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at
