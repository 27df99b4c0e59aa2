"""Takes the HTML out of descriptions."""

import re

_HIDDEN = re.compile(r"<!--.*?(-->|\Z)|<(script|style)\b.*?(</\2>|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9:]*)((?:\s[^<>]*)?/?)>")
_INLINE = {"a", "b", "i", "u", "em", "strong", "code", "span", "tt", "sup", "sub", "small", "font"}
_BLOCK = re.compile(r"p|br|div|[uo]l|li|h[1-6r]|t(?:able|head|body|[rdh])|pre|blockquote|img")


def without_tags(text: str, limit: int) -> str:
    """The first `limit` characters without tags, comments, scripts and styles. Entities are left as they are.

    A placeholder such as <id> and a type such as List<User> stay: they have no closing tag and no attributes.
    """
    is_cut, text = len(text) > limit, text[:limit]
    if "<" not in text:
        return text
    text = _HIDDEN.sub(lambda found: " " if found[1] or found[3] or is_cut else found[0], text)
    closed = {tag[1].lower() for tag in _TAG.finditer(text) if tag[0].startswith("</")}

    def replacement(tag: re.Match[str]) -> str:
        name, rest = tag[1].lower(), tag[2]
        if name in _INLINE:
            ends_a_run = tag[0].startswith("</") and text.startswith("<", tag.end())
            return " " if ends_a_run and not text.startswith("</", tag.end()) else ""
        return " " if name in closed or _BLOCK.fullmatch(name) or "=" in rest or rest.endswith("/") else tag[0]

    return _TAG.sub(replacement, text)
