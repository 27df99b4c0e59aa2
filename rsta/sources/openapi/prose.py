"""Descriptions as plain text."""

import html
import re

# Known tags only: descriptions also hold placeholders such as <id> and types such as List<User>.
_BLOCK = re.compile(r"</?(?:p|br|div|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|pre|hr|blockquote)\b[^<>]*>", re.I)
_INLINE = re.compile(r"</?(?:a|b|i|u|em|strong|code|span|tt|sup|sub|small|img|font)(?:\s[^<>]*)?/?>", re.I)
_HIDDEN = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>", re.I | re.S)


def plain(text: str, limit: int) -> str:
    """One line without HTML, of at most `limit` characters."""
    text = text[: limit * 4]
    if "<" in text:
        text = _INLINE.sub("", _BLOCK.sub(" ", _HIDDEN.sub(" ", text)))
    line = " ".join(html.unescape(text).split())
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
