"""Late fees, in cents."""

from datetime import date

GRACE_DAYS = 3
DAILY = 25
LIMIT = 1000


def late_fee(due: date, returned: date, price: int) -> int:
    days = max(0, (returned - due).days - GRACE_DAYS)
    return min(days * DAILY, LIMIT)
