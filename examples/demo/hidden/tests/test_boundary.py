from fare import fare


def test_nine_km_is_short():
    assert fare(9) == 1870


def test_ten_km_is_long():
    assert fare(10) == 1650
