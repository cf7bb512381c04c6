"""One number, as a locale or an accountant writes it."""

import re
import unicodedata
from typing import NamedTuple

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|MX|NT|RD|[ACRS])?\$|[£¥฿円元원\u20a0-\u20c0]|zł|Kč|[kK]r\.?|S?Fr\.|Rs\.?|Ft"
    r"|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|ARS|CLP|COP|IDR|VND|TRY|TL|RON|lei|Rp\.?|KRW|ISK|BRL|MXN|ZAR|SGD|HKD"
    r"|AED|SAR|QAR|EGP|ILS|MAD|NGN|KES|PEN|PYG|UYU|THB|MYR|PHP|TWD|PKR|RUB|UAH|BGN|RSD"
    r"|[Ee]uros?|[Dd]ollars?|pesos|руб\.?|грн\.?|лв\.?|Gs\.|Bs\.|S/\.?(?= )|RM(?=[\d ,]+\.\d\d)|đ"
)
_CURRENCY_WORD = re.compile(rf"(?<![^\W_])(?:{_CURRENCY})(?![^\W_])")
_MEASURE = r"%|[km]?g|lbs?|oz|[kcm]m|km/h|mph|ml|[kM]Wh?|°[CF]|m[23]|ms|min|hrs|pcs|(?<= )[mlLhst]"
_NUMERAL = re.compile(
    rf"""(?P<before>[-+(]?\ ?(?:(?P<currency>{_CURRENCY})\ ?)?[-+(]?\ ?)
    (?P<digits>[0-9](?:[0-9.,'\ ]*[0-9])?(?:\.(?!-))?|[.,][0-9]+)
    (?P<exponent>[eE][-+]?[0-9]{{1,3}})?(?:[.,:/]--?)?
    (?P<after>\ ?[-)]?\ ?(?P<unit>{_CURRENCY}|{_MEASURE})?\ ?[-)]?)
    \ ?(?P<side>(?i:[CD]R)\.?|(?<=,[0-9]{{2}}\ )[SH]|(?<=\.[0-9]{{2}}\ )(?:O?D|C))?""",
    re.VERBOSE,
)
_SIDE_ELSEWHERE = re.compile(r"(?i)([CD]R)\.? (.*[.,]\d\d)|(.*\d) ?\(([CD]R)\)")
# The commonest spelling. Three digits after the point could be thousands.
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
# The accounting format shows zero as a dash beside the currency's sign.
_ZERO = re.compile(rf"({_CURRENCY}) ?-|- ?({_CURRENCY})")
_LOOKALIKES = str.maketrans("−–—‒’ʼ▲△٫٬", "----''--.,", "\u200e\u200f\u200b")
_SAME_CURRENCY = {"EUR": "€", "GBP": "£", "USD": "$", "US$": "$", "円": "¥", "JPY": "¥"}
_SAME_CURRENCY |= dict.fromkeys(("Euro", "Euros", "euro", "euros"), "€")


def _grammar(point: str, grouping: str) -> re.Pattern[str]:
    # In threes, or in India's twos and a last three.
    grouped = rf"[1-9]\d{{0,2}}([{grouping}' ])(?:(?:\d{{3}}\1)*|(?:\d{{2}}\1)+)\d{{3}}"
    return re.compile(rf"(?:\d*|{grouped})(?:[{point}]\d*)?")


_WITH_POINT = _grammar(".", ",")
_WITH_COMMA = _grammar(",", ".")
_FROM_POINT = str.maketrans("", "", ",' ")
_FROM_COMMA = str.maketrans(",", ".", ".' ")


class Numeral(NamedTuple):
    """A number's value with a decimal point, and with a comma. None where it cannot be."""

    point: float | None
    comma: float | None
    unit: str = ""
    # CR or DR, or the German S or H.
    side: str = ""

    @property
    def mark(self) -> str | None:
        """The decimal mark that this spelling proves."""
        return "," if self.point is None else "." if self.comma is None else None

    @property
    def ambiguous(self) -> bool:
        return self.mark is None and self.point != self.comma

    @property
    def is_money(self) -> bool:
        return re.fullmatch(_CURRENCY, self.unit) is not None

    def value(self, decimal: str) -> float:
        value = self.comma if (self.mark or decimal) == "," else self.point
        assert value is not None
        return value


def parse_numeral(text: str) -> Numeral | None:
    if len(text) > 60:
        return None
    if _PLAIN_DECIMAL.fullmatch(text):
        return Numeral(float(text), None)
    if not text.isascii():
        if "No" in map(unicodedata.category, text) and not text.endswith(("m²", "m³")):
            return None  # A power or a footnote's mark, which would be flattened into a digit.
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if marked := _SIDE_ELSEWHERE.fullmatch(text):
        text = marked.expand(r"\2\3 \1\4")
    match = _NUMERAL.fullmatch(text)
    if match is None:
        zero = _ZERO.fullmatch(text)
        return Numeral(0.0, 0.0, _unit(zero[1] or zero[2])) if zero else None
    before, currency, digits, exponent, after, unit, side = match.groups("")
    signs = before + after
    if signs.count("(") != signs.count(")") or signs.count("-") > 1 or (currency and unit):
        return None
    sign = "-" if "-" in signs or "(" in signs else ""
    if unit == "%":
        # By the exponent, since dividing by 100 would add a rounding error.
        exponent = f"e{int(exponent[1:] or 0) - 2}"
    point = comma = None
    if _WITH_POINT.fullmatch(digits):
        point = float(sign + digits.translate(_FROM_POINT) + exponent)
    if _WITH_COMMA.fullmatch(digits):
        comma = float(sign + digits.translate(_FROM_COMMA) + exponent)
    if point is None and comma is None:
        return None
    # British statements mark an overdrawn balance with D or OD.
    side = {"C": "CR", "D": "DR", "OD": "DR"}.get(side) or side.upper().rstrip(".")
    return Numeral(point, comma, _unit(currency or unit), side)


def currency_named(name: str) -> str:
    """The currency in a column's name, such as "Betrag (€)", or nothing."""
    return _unit(match[0]) if (match := _CURRENCY_WORD.search(name)) else ""


def _unit(written: str) -> str:
    return _SAME_CURRENCY.get(written, written)
