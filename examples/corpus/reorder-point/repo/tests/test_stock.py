from stock import Part, to_order


def test_a_low_shelf_is_topped_up():
    assert to_order(Part(on_hand=3), target=10) == 7


def test_a_full_shelf_needs_nothing():
    assert to_order(Part(on_hand=12), target=10) == 0


def test_a_delivery_covers_what_is_reserved():
    assert to_order(Part(on_hand=10, reserved=4, on_order=4), target=10) == 0
