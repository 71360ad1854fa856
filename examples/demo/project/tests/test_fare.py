from fare import fare


def test_short_ride():
    assert fare(3) == 790


def test_long_ride():
    assert fare(25) == 3750
