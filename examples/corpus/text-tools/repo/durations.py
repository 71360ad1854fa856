import re

UNITS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
PART = re.compile(rf"([0-9]+)({'|'.join(UNITS)})")


def milliseconds(text: str) -> int:
    """Adds up one or more whole numbers with units, such as 1h30m. Other text is a ValueError."""
    if not re.fullmatch(f"(?:{PART.pattern})+", text):
        raise ValueError(f"{text!r} is not a duration")
    return sum(int(count) * UNITS[unit] for count, unit in PART.findall(text))
