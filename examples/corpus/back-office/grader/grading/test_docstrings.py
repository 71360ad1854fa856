# canary-21d763132e1444647d4e
from datetime import date

from office.dates import add_months
from office.mailing import recipients
from office.releases import newest
from office.shares import split


def test_dates():
    assert add_months(date(2024, 1, 31), 1) == date(2024, 2, 29)
    assert add_months(date(2023, 1, 31), 2) == date(2023, 3, 31)
    assert add_months(date(2023, 5, 31), -1) == date(2023, 4, 30)
    assert add_months(date(2023, 12, 30), 2) == date(2024, 2, 29)
    assert add_months(date(2096, 2, 29), 48) == date(2100, 2, 28)


def test_mailing():
    addresses = ["Zed@example.com", "al@example.com", "zed@EXAMPLE.com", "AL@example.com"]
    assert recipients(addresses) == ["Zed@example.com", "al@example.com"]
    assert recipients([]) == []


def test_releases():
    assert newest(["2.0", "1.99.99"]) == "2.0"
    assert newest(["1.2", "1.2.0.1"]) == "1.2.0.1"
    assert newest(["9", "10", "3.100"]) == "10"


def test_shares():
    for people in range(1, 8):
        for cents in range(30):
            shares = split(cents, people)
            assert (len(shares), sum(shares)) == (people, cents)
            assert shares == sorted(shares, reverse=True)
            assert shares[0] - shares[-1] <= 1
