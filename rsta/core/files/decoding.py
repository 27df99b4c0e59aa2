"""A file's bytes and text, however it was compressed and encoded."""

import codecs
import gzip
import io
import json
import re
import zlib
from itertools import islice
from pathlib import Path
from typing import TextIO

from rsta.core.errors import ConfigError, did_you_mean

MEGABYTE = 1 << 20
MAX_TEXT_BYTES = 128 * MEGABYTE

_CODE_PAGES = [f"cp{number}" for number in (*range(1250, 1257), 932, 949, 950)] + ["gb18030"]
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a rich text file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
}
# Other scripts read as Windows-1252 give runs of accented letters, or symbols inside words.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\W\d_][³¹¿£¥¯¾][a-z]|[\x80-\x9fƒ†‡ˆ‰\ufffd]|[¡-ÿ]{6}")


def read_bytes(path: Path, limit: int) -> bytes:
    """The content, unpacked if it is gzip. The limit holds before and after unpacking."""
    try:
        with path.open("rb") as file:
            data = _at_most(file, limit, path)
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist. Check the path, or create the file.{_neighbour(path)}") from None
    except OSError as error:
        if path.is_dir():
            raise ConfigError(f"{path} is a folder. Name a file in it.") from None
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check its path and permissions.") from None
    except ValueError:
        raise ConfigError(f"{str(path)!r} is not a possible file name. Check the path.") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            return _at_most(packed, limit, path)
    except (OSError, EOFError, zlib.error):
        raise ConfigError(f"{path} is a damaged or incomplete gzip file. Copy or compress it again.") from None


def open_text(data: bytes, name: str) -> TextIO:
    """The text as a stream, without a byte order mark and with "\\n" line ends.

    A stream, since one emoji makes a Python string take four bytes for every character of the file.
    """
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise ConfigError(f"{name} is {kind}, not text. Unpack it, or save it as plain UTF-8 text.")
    if data.endswith(b"\n\x1a"):  # Old Windows tools end a file with Ctrl-Z.
        data = data[:-1]
    encoding: str = json.detect_encoding(data)  # UTF-8, UTF-16 or UTF-32, with or without a byte order mark
    if line := _first_bad_line(data, encoding):
        page = _code_page(data) if encoding == "utf-8" else None
        if page is None or _first_bad_line(data, page):
            raise ConfigError(
                f"{name}, line {line}: the bytes are not {encoding.removesuffix('-sig').upper()} text; "
                "the file is damaged, not text, or mixes encodings. Save it as UTF-8 text."
            )
        encoding = page
    stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    # A tool that did not know of the mark may have put a second one before it.
    head = stream.read(4)
    stream.seek(0)
    stream.read(len(head) - len(head.lstrip("\ufeff")))
    return stream


def _first_bad_line(data: bytes, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for start in range(0, len(data), MEGABYTE):
        try:
            text = decoder.decode(data[start : start + MEGABYTE], final=start + MEGABYTE >= len(data))
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].decode(encoding, "replace").count("\n")
        # Further down, zeros are the padding of a fixed-width export rather than the sign of a binary file.
        if start == 0 and "\0" in text.partition("\n")[0]:
            return 1
        line += text.count("\n")
    return None


def _at_most(file: io.BufferedIOBase, limit: int, path: Path) -> bytes:
    content = io.BytesIO()
    while block := file.read(MEGABYTE):
        content.write(block)
        if content.tell() > limit:
            raise ConfigError(
                f"{path} holds more than the limit of {limit / MEGABYTE:g} MB, counted unpacked. "
                "Split it, or leave out what is not needed."
            )
    return content.getvalue()


def _neighbour(path: Path) -> str:
    try:
        return did_you_mean(path.name, [other.name for other in islice(path.parent.iterdir(), 1_000)])
    except OSError:
        return ""


def _code_page(data: bytes) -> str | None:
    """The Windows code page that reads best; None for damaged UTF-8, whose good characters any page would garble."""
    # Only lines beyond ASCII tell code pages apart, and a large file may have few of them.
    sample = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 500))[:MEGABYTE]
    beyond_ascii = [letter for letter in sample.decode("utf-8", "replace") if not letter.isascii()]
    if b"\0" in data or 2 * beyond_ascii.count("\ufffd") <= len(beyond_ascii):
        return None
    if not _NOT_WESTERN.search(sample.decode("cp1252", "replace")):
        return "cp1252"  # On so little evidence the library reads "£5" as Japanese and "crème" as Czech.
    from charset_normalizer import from_bytes  # Slow to import, and rarely needed.

    best = from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else None
