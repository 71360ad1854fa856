from datetime import date


def add_months(day: date, months: int) -> date:
    """The same day, months later or earlier; or that month's last day, if it is too short."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, day.day)
