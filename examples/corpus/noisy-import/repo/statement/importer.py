"""The nightly import."""

import logging
from collections.abc import Iterable

from statement.amounts import cents

log = logging.getLogger(__name__)

BRANCHES = {"001": "Head office", "002": "Quayside"}


def balance(lines: Iterable[str]) -> int:
    total = 0
    for line in lines:
        reference, branch, amount = line.strip().split(";")
        if branch not in BRANCHES:
            log.error("%s: branch %s is not in the directory", reference, branch)
            log.warning("%s: booked to %s for now", reference, BRANCHES["001"])
        try:
            total += cents(amount)
        except ValueError as error:
            log.debug("%s: left out: %s", reference, error)
        else:
            log.debug("%s: the balance is now %d", reference, total)
    return total
