import pytest

from selection import select


def test_pages_keep_their_order_and_come_once():
    assert select("4, 1,4", last=5) == [4, 1]


def test_an_empty_box_selects_every_page():
    assert select(" ", last=3) == [1, 2, 3]


def test_a_page_past_the_end_is_refused():
    with pytest.raises(ValueError):
        select("6", last=5)
