from clock import length


def test_a_minute_and_a_quarter():
    assert length(75) == "1:15"


def test_seconds_have_two_digits():
    assert length(64) == "1:04"
