from pager import page_count, pages


def test_a_full_last_page_is_the_last():
    assert page_count(20, 10) == 2


def test_one_more_item_needs_one_more_page():
    assert page_count(21, 10) == 3


def test_the_last_page_may_be_short():
    assert pages(list("abcd"), 3) == [["a", "b", "c"], ["d"]]
