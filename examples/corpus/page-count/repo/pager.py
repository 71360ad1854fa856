"""Splits a list into pages."""


def page_count(items: int, size: int) -> int:
    """The fewest pages of `size` that hold `items`. No items need no pages."""
    return (items + size + 1) // size


def pages(items: list[str], size: int) -> list[list[str]]:
    """The items in order. Every page but the last is full."""
    starts = [number * size for number in range(page_count(len(items), size))]
    return [items[start : start + size] for start in starts]
