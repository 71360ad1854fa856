"""Amounts as the bank writes them."""

import re

AMOUNT = re.compile(r"(-?)([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)\.([0-9]{2})")


def cents(text: str) -> int:
    match = AMOUNT.fullmatch(text)
    if match is None:
        raise ValueError(f"cannot read {text!r}")
    sign, whole, fraction = match.groups()
    return int(sign + whole.replace(",", "") + fraction)
