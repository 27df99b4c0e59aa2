"""Numbers as people and spreadsheets write them."""

import math
import re
from typing import Literal, NamedTuple, TypeAlias

Mark: TypeAlias = Literal[".", ","]

_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₱฿円元]|zł|Kč|kr\.?|Fr\.|Rs\.?"
    r"|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|KRW|SGD|HKD|AED|RUB"
)
_SAME_CURRENCY = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "PLN": "zł"}
_LOOK_ALIKES = str.maketrans("−–\u00a0\u202f\u2009’％￥０１２３４５６７８９．，", "--   '%¥0123456789.,")
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?:[.,]-|\.)?(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    rf" ?(?P<after>%|{_CURRENCY})?(?P<last_sign>-?)"
)
# Groups of three; or of two before the last, as in India.
_WHOLE = r"[0-9]*|[1-9][0-9]{0,2}(?P<group>[%s' ])[0-9]{3}(?:(?P=group)[0-9]{3})*|[1-9][0-9]?(?:%s[0-9]{2})+%s[0-9]{3}"
_DIGITS = {
    ".": re.compile(rf"(?P<whole>{_WHOLE % (',', ',', ',')})(?:\.(?P<fraction>[0-9]+))?"),
    ",": re.compile(rf"(?P<whole>{_WHOLE % ('.', '(?!)', '')})(?:,(?P<fraction>[0-9]+))?"),
}
_NO_GROUPS = str.maketrans("", "", ".,' ")
_LONGEST = 60
_LONGEST_INTEGER = 18


class NumeralReading(NamedTuple):
    """What a text means under each decimal mark; None where it cannot be read that way."""

    point: int | float | None
    comma: int | float | None
    unit: str = ""
    """A currency or "%"."""
    code: bool = False
    """A number would lose something: leading zeros, a telephone number's plus, or digits beyond 64 bits."""


def read_number(text: str) -> NumeralReading | None:
    """None unless the text is a finite number."""
    if len(text) > _LONGEST:
        return None
    if text.isascii():
        if text.isdigit():
            number = int(text)
            return NumeralReading(
                number, number, "", (text[0] == "0" and len(text) > 1) or len(text) > _LONGEST_INTEGER
            )
    else:
        text = text.translate(_LOOK_ALIKES)
    if text[0] == "(" and text[-1] == ")":  # An accountant's minus.
        text = "-" + text[1:-1]
    found = _NUMBER.fullmatch(text)
    if found is None:
        return None
    sign, before, inner_sign, digits, exponent, after, last_sign = found.groups("")
    sign += inner_sign + last_sign
    if len(sign) > 1 or (before and after):
        return None
    unit = before or after
    # Shifting the exponent keeps 7% exactly 0.07, which division would not.
    shift = int(exponent or 0) - 2 * (unit == "%") if exponent or unit == "%" else None
    point, comma = _value(sign, digits, ".", shift), _value(sign, digits, ",", shift)
    if point is None and comma is None:
        return None
    if exponent and point is not None:
        comma = comma if comma == point else None  # Nobody groups thousands before an exponent.
    telephone = sign == "+" and not unit and len(digits) > 8 and isinstance(point, int)
    # 12E345 is far likelier an article number than a quantity.
    article = exponent.isdigit() and digits.isdigit() and (len(exponent) > 1 or len(digits) > 1)
    return NumeralReading(point, comma, _SAME_CURRENCY.get(unit, unit), telephone or article)


def typed_numbers(text: str) -> list[float]:
    """What someone may mean who types this beside numbers shown with a decimal point. Only a comma leaves doubt."""
    if not (reading := read_number(text)):
        return []
    readings = [reading.point] if reading.point is not None and "," not in text else [reading.point, reading.comma]
    return list(dict.fromkeys(float(number) for number in readings if number is not None))


def _value(sign: str, digits: str, mark: Mark, shift: int | None) -> int | float | None:
    found = _DIGITS[mark].fullmatch(digits)
    if found is None:
        return None
    whole, fraction = found["whole"].translate(_NO_GROUPS), found["fraction"]
    if fraction is None and shift is None:
        return int(sign + whole)
    number = float(f"{sign}{whole}.{fraction or 0}e{shift or 0}")
    return number if math.isfinite(number) else None
