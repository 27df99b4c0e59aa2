"""JSON text as values, with errors that say what to change."""

import json
import re

from rsta.core.errors import ConfigError
from rsta.core.values import MAX_DEPTH, Json, JsonObject, shorten


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] is not value and found[key] != value:
                raise _RepeatedKeyError(f"the key {shorten(key, 60)!r} appears twice with different values. Keep one.")
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def parse_json(text: str, name: str) -> Json:
    """The value of a JSON text. Raises ConfigError, which calls the text `name`."""
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise json_error(error, name) from None


def json_error(error: ValueError | RecursionError, name: str) -> ConfigError:
    """The parser's error as one that names the file, the line and the remedy."""
    line, problem = explain(error)
    return ConfigError(f"{name}, line {line}: {problem}" if line else f"{name}: {problem}")


def explain(error: ValueError | RecursionError) -> tuple[int | None, str]:
    """The line, where it is known, and the cause with its remedy."""
    if isinstance(error, RecursionError):
        return None, f"nested more than {MAX_DEPTH} levels deep. Flatten it."
    if isinstance(error, _RepeatedKeyError):
        return None, str(error)
    if not isinstance(error, json.JSONDecodeError):
        return None, "a number has thousands of digits. Put it in quotes."
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 200]
    # Python 3.13 points at the comma; earlier versions at the bracket after it.
    if re.match(r",\s*[\]}]", after) and not before.endswith(","):
        before, after = error.doc[: error.pos + 1], after[1:].lstrip()
    if before.endswith(",") and after.startswith(("]", "}")):
        return before.count("\n") + 1, f"not valid JSON: a trailing comma before {after[0]}. Remove the comma."
    if not after.strip():
        problem = "it ends too early. Close the open brackets, or copy it again if it was cut off."
    elif after.startswith(("//", "/*", "#")):
        problem = "it has a comment. Remove the comment, or write the file as YAML."
    elif after.startswith(("'", "“", "”", "‘")):
        problem = f'{after[0]} is used as a quote. Use straight double quotes (").'
    elif after.startswith(("True", "False", "None")):
        problem = "it has Python's True, False or None. Write true, false or null."
    elif error.msg == "Extra data":
        problem = "more follows the end of the first value. Put the values in one [list], or remove the rest."
    elif "escape" in error.msg:
        problem = "a backslash starts no known escape. Double it, or use / in paths."
    elif "control character" in error.msg or "Unterminated" in error.msg:
        problem = "a string is not closed, or holds a raw tab or line break. Close it, or write \\t or \\n."
    else:
        problem = f"{error.msg.lower()} at {shorten(after, 30)!r}. Check the commas, quotes and brackets there."
    return error.lineno, f"not valid JSON: {problem}"
