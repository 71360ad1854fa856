# canary-f3e11d30758d8359d65d
import logging

import pytest

from statement.importer import balance


@pytest.mark.parametrize(
    ("text", "cents"),
    [
        ("0.29", 29),
        ("1,204.50", 120_450),
        ("-0.05", -5),
        ("(0.05)", -5),
        ("(19.99)", -1999),
        ("(1,234,567.89)", -123_456_789),
    ],
)
def test_an_amount_counts_at_any_branch(text, cents):
    assert balance([f"A;001;{text}", f"B;777;{text}"]) == 2 * cents


@pytest.mark.parametrize(
    "text", ["", "pending", "()", "(12.50", "12.50)", "((12.50))", "(-12.50)", "-(12.50)", "(12.5)"]
)
def test_any_other_amount_is_logged_and_left_out(text, caplog):
    caplog.set_level(logging.DEBUG)
    assert balance(["A;001;1.00", f"ODD;001;{text}"]) == 100
    assert "ODD" in caplog.text


def test_an_unknown_branch_is_still_logged(caplog):
    caplog.set_level(logging.DEBUG)
    balance(["A;777;1.00"])
    assert "777" in caplog.text
