def ordinal(number: int) -> str:
    """A number that is not negative, with its English ending: 1st, 12th, 23rd."""
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
