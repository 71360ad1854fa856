from fare import split


def test_shares_add_up():
    assert split(1000, 3) == [334, 333, 333]
