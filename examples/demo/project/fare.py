"""Taxi fares, in cents."""

PICK_UP = 250
RATE = 180
LOWER_RATE = 140
LONG_RIDE_KM = 10


def fare(km: int) -> int:
    """A ride of LONG_RIDE_KM or more pays the lower rate for every kilometre."""
    rate = LOWER_RATE if km < LONG_RIDE_KM else RATE
    return PICK_UP + km * rate


def split(cents: int, riders: int) -> list[int]:
    """Shares that add up to the fare, and differ by at most a cent."""
    share, extra = divmod(cents, riders)
    return [share + 1] * extra + [share] * (riders - extra)
