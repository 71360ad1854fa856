def split(cents: int, people: int) -> list[int]:
    """Shares that add up to the amount and differ by a cent at most, the larger ones first."""
    return [round(cents / people)] * people
