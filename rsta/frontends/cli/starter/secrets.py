"""Finds the parts of addresses and command lines that may be secret. In doubt, a part is.

The text comes with its `${...}` references blanked out by MASK, so that their names are not taken for values.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MASK = "\0"

_SECRET_NAME = re.compile(
    r"token|key|secret|pass|pwd|auth|cred|cookie|bearer|basic|session|signature|header|conn|dsn|jwt|licen[cs]e|private"
    r"|webhook|(?<![a-z])(?:pat|pw|pin|sig|sid|salt|otp|code|login|user)(?![a-z])|^-(?-i:[aHkpPstu])$",
    re.IGNORECASE,
)
_FLAG = re.compile(r"--[a-z][a-zA-Z_-]*(?:=.*)?|-[a-zA-Z]", re.DOTALL)
_ASSIGNMENT = re.compile(r"(-{0,2}[A-Za-z_][\w.-]*)(=(?!=*$)|:(?!//)\s*)(.+)", re.DOTALL | re.ASCII)
# A one-letter flag means many things: docker -p 80:80, python -u shop.py
_PLAIN_AFTER_A_LETTER = re.compile(r"[\d.]+(?::\d+)+|stdio|sse|http|[\w./\\:\0-]+\.(?:py|[cm]?js|ts|jar)")
# user:password@host and user/password@host, but not an image's digest or a package's version
_LOGIN = re.compile(r"^(?!npm:|jsr:)(?:[^\s:/@]*:|\w+/(?=[^/]*@)).+@(?!sha256:)", re.DOTALL)
_KNOWN_TOKEN = re.compile(r"(?<![\w-])(?:[sprx]k[-_]|gh[pousr]_|github_pat_|glpat-|xox|hf_|AKIA|AIza|eyJ)[\w-]{8}")
_HARMLESS = re.compile(r"@sha256:[0-9a-f]{64}$|modelcontextprotocol")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_PLAIN_SEGMENT = re.compile(r"@?[A-Za-z][a-z._-]{0,39}\d?")
_SCHEME = re.compile(r"(?:[A-Za-z][\w+:.-]*|\0+)://")
_URL_PARTS = re.compile(r"([^/?#;]*)([^?#;]*)(.*)", re.DOTALL)


class Secret(NamedTuple):
    start: int
    end: int
    hint: str
    """For the variable's name."""
    part: str = ""
    """Where it is, in words, if it is not the whole text."""


def looks_random(text: str) -> bool:
    text = _HARMLESS.sub("", text)
    for run in re.findall(r"[A-Za-z0-9_+=-]{10,}", text):
        words = _WORD.findall(run)
        changes = len(words) - len(re.findall(r"[A-Za-z0-9]+", run))
        if changes >= 4 or (changes >= 2 and sum(map(str.isdigit, words)) >= 2) or any(map(_no_word, words)):
            return True
    return bool(_KNOWN_TOKEN.search(text))


def _no_word(letters: str) -> bool:
    if letters.isdigit():
        return len(letters) >= 10
    return len(letters) >= 20 or (len(letters) >= 12 and bool(re.search("[^aeiouy]{5}", letters.lower())))


def in_url(url: str) -> Iterator[Secret]:
    at = scheme.end() if (scheme := _SCHEME.match(url)) else 0
    # A password may hold a raw /, ? or @. On the web, though, an @ after a plain host belongs to the path or query.
    login_end = url.rfind("@")
    plain_host = re.match(r"https?://(?:[^/?#]*@)?[\w.\0-]+(?::\d{1,5})?(?:\?|/(?:[^@]*/)?@|/[^@]*\?|/[^@]*$)", url)
    if plain_host:
        login_end = url.rfind("@", at, at + len(re.split("[/?#]", url[at:])[0]))
    if login_end >= at:
        yield Secret(at, login_end, "login", "the part before the @")
        at = login_end + 1
    parts = _URL_PARTS.match(url, at)
    assert parts is not None
    for label in re.compile(r"[^.:]+").finditer(url, *parts.span(1)):
        if looks_random(label[0]):
            yield Secret(*label.span(), "host", "the random part of the host")
    previous = ""
    for number, segment in enumerate(re.compile(r"[^/]+").finditer(url, *parts.span(2)), 1):
        text = segment[0]
        announced = _SECRET_NAME.search(previous) and text not in ("mcp", "sse")
        if announced or looks_random(text) or not _PLAIN_SEGMENT.fullmatch(text.replace(MASK, "") or "a"):
            yield Secret(*segment.span(), "path", f"path segment {number}")
        previous = text
    yield from _in_query(url, parts.start(3))


def _in_query(url: str, start: int) -> Iterator[Secret]:
    separator = ";" if url[start : start + 1] == ";" else "&"
    for number, pair in enumerate(re.compile(f"[^{separator}]+").finditer(url, start + 1), 1):
        name, _, value = pair[0].partition("=")
        if value.strip("=") and re.fullmatch(r"[A-Za-z_][\w.-]*", name) and not looks_random(name):
            yield Secret(pair.end() - len(value), pair.end(), name, f"the value of {name}")
        else:
            yield Secret(*pair.span(), "query", f"query part {number}")


def in_arguments(arguments: Sequence[str], command: str = "") -> Iterator[list[Secret]]:
    """The secrets of each argument in turn."""
    # A container's `-e NAME` takes no value after it, and its `-t` none at all.
    container = command in ("docker", "podman")
    for at, argument in enumerate(arguments):
        earlier, previous = ["", "", *arguments][at : at + 2]
        takes_pairs = ("--header", "--headers", "-H", *(() if container else ("-e", "--env")))
        if _FLAG.fullmatch(argument) and not looks_random(argument.partition("=")[0]):
            yield _in_argument(argument)
        elif earlier in takes_pairs and re.fullmatch(r"\w[\w-]*", previous) and not looks_random(previous):
            yield [Secret(0, len(argument), previous)]
        elif previous in ("-e", "--env", "--header", "--headers", "-H"):
            yield _in_setting(argument)
        elif _announces(previous) and not (container and previous == "-t"):
            harmless = len(previous) == 2 and _PLAIN_AFTER_A_LETTER.fullmatch(argument)
            yield [] if harmless else [Secret(0, len(argument), "value" if looks_random(previous) else previous)]
        else:
            yield _in_argument(argument)


def _announces(word: str) -> bool:
    named = re.fullmatch(r"-(?!-no-)[\w.-]+|[\w-]+[:=]|(?i:bearer|basic|token|password)", word)
    return bool(named and _SECRET_NAME.search(word))


def _in_setting(text: str) -> list[Secret]:
    """A variable or a header: `NAME=value`, `Name: value`, or a name alone."""
    if (named := _ASSIGNMENT.fullmatch(text)) and not looks_random(named[1]):
        return [Secret(*named.span(3), named[1], f"the value of {named[1]}")]
    bare_name = re.fullmatch(r"[A-Za-z_-]+|[A-Z\d_]+", text) and not looks_random(text)
    return [] if bare_name else [Secret(0, len(text), "value")]


def _in_argument(text: str) -> list[Secret]:
    whole = [Secret(0, len(text), "value")]
    if _SCHEME.match(text) and not re.search(r"\s", text):
        return list(in_url(text))
    if re.match(r"-[pk][^-=]", text):  # as in mysql -pPASSWORD
        return [Secret(2, len(text), "password", f"the part after {text[:2]}")]
    named = _ASSIGNMENT.fullmatch(text)
    if named and not looks_random(name := named[1]):
        if name in ("-e", "--env", "--header", "-H"):
            return _shifted(_in_setting(named[3]), named.start(3), name)
        if _SECRET_NAME.search(name) or (name.isupper() and named[2] == "="):
            return _in_setting(text) if name[0] == "-" or named[2] == "=" or not _LOGIN.match(text) else whole
        if named[2] == "=":
            return _shifted(_in_argument(named[3]), named.start(3), name)
    if ":" in text.partition("{")[2] or _LOGIN.match(text) or looks_random(text):
        return whole
    # A shell line or a connection string. Its quoting is not ours to undo, so it goes whole or not at all.
    words = [word for word in re.split(r"""[\s;&,?'"]+""", re.sub(r"(?<!\s)\s+=\s*", "=", text)) if word]
    if words and words != [text]:
        for word, found in zip(words, in_arguments(words), strict=True):
            if any(is_written_out(word[secret.start : secret.end]) for secret in found):
                return whole
    return []


def _shifted(found: list[Secret], by: int, name: str) -> list[Secret]:
    return [
        Secret(start + by, end + by, hint if part else name, part or f"the value of {name}")
        for start, end, hint, part in found
    ]


def is_written_out(text: str) -> bool:
    """False for what only frames a reference, as in `Bearer ${TOKEN}`."""
    return not re.fullmatch(r"(?i)(?:(?:bearer|basic|token|bot) )?[\0:/ ]*", text)
