# canary-4e78dd3f83af72d0d5ea
from pager import page_count, pages


def test_the_count_is_the_fewest_that_fit():
    for size in range(1, 12):
        for items in range(40):
            assert page_count(items, size) == len(range(0, items, size))


def test_the_pages_hold_every_item_once():
    for size in range(1, 6):
        for count in range(12):
            items = [str(n) for n in range(count)]
            assert pages(items, size) == [items[n : n + size] for n in range(0, count, size)]
