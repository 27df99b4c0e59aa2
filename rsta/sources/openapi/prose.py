"""Descriptions as plain text."""

import html

from rsta.core.text.markup import without_tags


def plain(text: str, limit: int) -> str:
    """One line without HTML, of at most `limit` characters."""
    line = " ".join(html.unescape(without_tags(text, limit * 4)).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def describe(summary: str, description: str, limit: int) -> str:
    """The summary and the description as one text, without saying the same twice."""
    summary, description = plain(summary, limit), plain(description, limit)
    if description.lower().startswith(summary.lower().rstrip(".")):
        return description
    if not description:
        return summary
    joined = f"{summary}{'' if summary[-1] in '.!?。' else '.'} {description}"
    return joined if len(joined) <= limit else joined[: limit - 1] + "…"
