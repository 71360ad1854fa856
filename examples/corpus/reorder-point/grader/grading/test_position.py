# canary-c0516a04b422b7c1c0ba
from itertools import product

from stock import Part, position, to_order


def test_reserved_units_count_against_and_ordered_units_for():
    for on_hand, reserved, on_order in product([0, 2, 9], repeat=3):
        assert position(Part(on_hand, reserved, on_order)) == on_hand - reserved + on_order


def test_an_order_fills_the_gap_and_no_more():
    assert to_order(Part(10, reserved=6), target=10) == 6
    assert to_order(Part(2, on_order=5), target=10) == 3
    assert to_order(Part(1, reserved=4), target=10) == 13
    assert to_order(Part(8, on_order=9), target=10) == 0
