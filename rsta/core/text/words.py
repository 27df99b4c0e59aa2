"""Turns text in any script into comparable terms: camelCase split, case folded, stemmed."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Scripts written without spaces: Thai, Lao, Khmer, kana, Han; and Hangul, whose particles attach to the word.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# \w leaves out combining marks, which would cut Indic, Hebrew and Arabic words at every vowel sign.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_CAMEL = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ALPHABETS = (("\u0370", "\u03ff", "greek"), ("\u0400", "\u04ff", "russian"), ("\u0600", "\u06ff", "arabic"))

_STOP = """
    a about also am an and any are as at be been being but by can could d did do does for from had has have he hello
    her here hers hey hi him his how i if in into is it its just kindly let like ll m may me might mine must my need
    of or our ours please re s shall she should so some such t than that the their theirs them then there these they
    this those to us ve very want was we were what when where which while who whom will with would you your yours
"""
STOP_WORDS = frozenset(_STOP.split())

RECENT_VALUES = 8_192
"""The size of a cache whose keys come from requests. It is full after minutes of use, and memory is flat from then."""

_stemmers: dict[str, Stemmer.Stemmer] = {}
_stemming = threading.Lock()  # a stemmer keeps state between calls


def _stem(word: str) -> str:
    if word == "ids":
        return "id"
    language = next((name for low, high, name in _ALPHABETS if low <= word[0] <= high), "english")
    if language == "english" and not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c <= "\u036f") or word
    with _stemming:
        if language not in _stemmers:
            _stemmers[language] = Stemmer.Stemmer(language)
        return str(_stemmers[language].stemWord(word))


def pieces(token: str) -> list[str]:
    """The lower-case words of one token: getUserID gives get, user, id."""
    return [piece.lower() for piece in _CAMEL.findall(token)] if token.isascii() else [token.casefold()]


@lru_cache(maxsize=30_000)
def _token_terms(token: str, keep_stop_words: bool) -> tuple[str, ...]:
    if _IS_UNSPACED.match(token):
        return (*token, *(token[at : at + 2] for at in range(len(token) - 1)))
    found = pieces(token)
    if len(found) > 1 and token.isalpha() and token[0].isupper():
        found.append(token.lower())  # GitHub is also typed github
    return tuple(_stem(word) for word in found if keep_stop_words or word not in STOP_WORDS)


def tokens(text: str) -> list[str]:
    """A text split into its words and codes."""
    return _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(unicodedata.normalize("NFKC", text))


def terms(text: str, *, keep_stop_words: bool = False) -> list[str]:
    """A text's words in the form in which they are compared."""
    found: list[str] = []
    for token in tokens(text):
        # Numbers never stop being new, so a cache of them would only grow.
        is_number = token.isdigit() and token.isascii()
        found += (token[:64],) if is_number else _token_terms(token[:64], keep_stop_words)
    return found


@lru_cache(maxsize=RECENT_VALUES)
def name_terms(name: str) -> tuple[str, ...]:
    """Terms of an identifier. Small words count here: `travel_from` is not `travel_to`."""
    return tuple(terms(name, keep_stop_words=True))


@lru_cache(maxsize=1_024)
def term_set(text: str) -> frozenset[str]:
    return frozenset(terms(text))


@lru_cache(maxsize=20_000)
def spoken(name: str) -> str:
    """An identifier as words: getUserProfile gives "get user profile"."""
    return " ".join(word for token in tokens(name) for word in pieces(token))


def folded(word: str) -> str:
    """In lower case, as a table has it. A pattern that ignores case also takes the two Turkish forms of "i"."""
    return word.replace("İ", "i").replace("ı", "i").casefold()
