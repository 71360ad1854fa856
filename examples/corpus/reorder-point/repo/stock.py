"""Decides how much of a part to order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    on_hand: int
    reserved: int = 0  # promised to customers, and still on the shelf
    on_order: int = 0  # bought, and not yet delivered


def position(part: Part) -> int:
    """What will be left once every promise is kept and every delivery is in. May be negative."""
    return part.on_hand - part.reserved - part.on_order


def to_order(part: Part, target: int) -> int:
    """How many units bring the position up to the target."""
    return max(0, target - position(part))
