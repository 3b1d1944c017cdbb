"""The floats of one table column with as many digits each, so that their sizes can be compared."""

import math
from decimal import Decimal

_ROUNDED_DIGITS = 5
# Beyond these, a column is written with exponents.
_MOST_WHOLE_DIGITS, _MOST_DECIMALS = 16, 22
_NOT_FINITE = "nan", "inf", "-inf"


def evened(texts: list[str]) -> list[str]:
    """Exact texts, with zeros added. Each still reads back as the same number."""
    numbers = {text: Decimal(text) for text in texts if text not in _NOT_FINITE}
    if not numbers:
        return texts
    forms = [number.as_tuple() for number in numbers.values()]
    decimals = max(0, *(-int(form.exponent) for form in forms))
    whole = max(number.adjusted() for number in numbers.values()) + 1
    if whole <= _MOST_WHOLE_DIGITS and decimals <= _MOST_DECIMALS:
        return [f"{numbers[text]:.{decimals}f}" if text in numbers else text for text in texts]
    digits = max(len(form.digits) for form in forms)
    return [_with_exponent(numbers[text], digits) if text in numbers else text for text in texts]


def _with_exponent(number: Decimal, digits: int) -> str:
    mantissa, _, exponent = f"{number:.{digits - 1}e}".partition("e")
    return f"{mantissa}e{int(exponent) if number else 0:+03}"


def rounded(values: list[float]) -> list[str]:
    """Five digits of the middle value. One that would read as zero gets an exponent instead."""
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value))
    middle = math.floor(math.log10(sizes[len(sizes) // 2])) if sizes else 0
    if middle < -4 or (sizes and sizes[-1] >= 1e12):
        return [f"{value:.{_ROUNDED_DIGITS - 1}e}" for value in values]
    decimals = max(0, _ROUNDED_DIGITS - 1 - middle)
    while decimals and all(f"{size:.{decimals}f}".endswith("0") for size in sizes):
        decimals -= 1
    smallest = 0.5 * 10.0**-decimals
    return [f"{v:.1e}" if 0 < abs(v) <= smallest else f"{v:.{decimals}f}" for v in values]
