# canary-382f343190dd2d0be334
import pytest

from selection import select


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("3-5", [3, 4, 5]),
        ("5-3", [5, 4, 3]),
        ("2-1", [2, 1]),
        ("4-4", [4]),
        ("9-11", [9, 10, 11]),
        ("10-", [10, 11, 12]),
        ("12-", [12]),
        ("-2", [1, 2]),
        (" 3 - 4 , 11 - , - 1 ", [3, 4, 11, 12, 1]),
        ("7, 2", [7, 2]),
        (" ", list(range(1, 13))),
    ],
)
def test_selects(text, pages):
    assert select(text, last=12) == pages


def test_a_page_is_printed_once_where_it_is_first_named():
    assert select("4,6-3,2-5", last=12) == [4, 6, 5, 3, 2]


@pytest.mark.parametrize(
    "text",
    ["-", " - ", "1-2-3", "1--3", "0-2", "2-0", "-0", "11-13", "13-", "13-11", "1-2,", "1-+3"]
    + ["1-1_0", "1 0-11", "a-c", "1-\N{ARABIC-INDIC DIGIT THREE}", "0", "13"],
)
def test_refuses(text):
    with pytest.raises(ValueError):
        select(text, last=12)
