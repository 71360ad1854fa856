# canary-6dbced97ab0ec6fb69bc
from datetime import date, timedelta

from fees import late_fee


def fee(days, price=2000):
    due = date(2024, 3, 1)
    return late_fee(due, due + timedelta(days), price)


def test_the_days_of_grace_are_free():
    assert [fee(days) for days in range(-2, 4)] == [0] * 6


def test_each_later_day_is_charged():
    assert [fee(days) for days in (4, 5, 10, 42)] == [25, 50, 175, 975]


def test_a_fee_stops_at_the_lower_limit():
    assert [fee(200, price) for price in (0, 310, 1000, 5000)] == [0, 310, 1000, 1000]
    assert fee(5, price=310) == 50
