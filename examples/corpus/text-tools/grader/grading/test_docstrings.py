# canary-093d0be2ce392e49f2aa
import pytest

from durations import milliseconds
from ordinals import ordinal
from shorten import shorten


def test_ordinals():
    words = "0th 1st 2nd 3rd 11th 12th 13th 21st 101st 111th 213th 1012th 1022nd"
    for word in words.split():
        assert ordinal(int(word[:-2])) == word


def test_durations():
    assert milliseconds("1m5ms") == 60_005
    assert milliseconds("5ms1m") == 60_005
    assert milliseconds("1h2m3s4ms") == 3_723_004


@pytest.mark.parametrize("text", ["", "ms", "5", "5mss", "1.5s", "1h x"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError):
        milliseconds(text)


def test_shorten():
    cuts = ["", ".", "..", "...", "a...", "an...", "anchor", "anchor"]
    assert [shorten("anchor", width) for width in range(8)] == cuts
    assert shorten("ab", 2) == "ab"
