from shorten import shorten


def test_text_that_fits_is_left():
    assert shorten("harbour", 7) == "harbour"


def test_the_dots_count_towards_the_width():
    assert shorten("lighthouse", 8) == "light..."
