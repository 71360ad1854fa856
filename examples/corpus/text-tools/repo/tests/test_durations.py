from durations import milliseconds


def test_parts_add_up():
    assert milliseconds("1h30m") == 5_400_000


def test_a_fraction_of_a_second():
    assert milliseconds("250ms") == 250
