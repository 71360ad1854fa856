from datetime import date

from fees import late_fee

DUE = date(2024, 3, 1)


def test_on_time():
    assert late_fee(DUE, DUE, price=2000) == 0


def test_three_days_late():
    assert late_fee(DUE, date(2024, 3, 4), price=2000) == 25


def test_half_a_year_late():
    assert late_fee(DUE, date(2024, 9, 1), price=2000) == 1000


def test_a_cheap_book():
    assert late_fee(DUE, date(2024, 9, 1), price=450) == 450
