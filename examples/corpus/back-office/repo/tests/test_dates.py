from datetime import date

from office.dates import add_months


def test_the_year_turns():
    assert add_months(date(2023, 11, 15), 2) == date(2024, 1, 15)


def test_a_short_month_gives_its_last_day():
    assert add_months(date(2023, 1, 31), 1) == date(2023, 2, 28)
