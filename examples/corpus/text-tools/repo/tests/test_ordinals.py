from ordinals import ordinal


def test_the_last_digit_sets_the_ending():
    assert [ordinal(n) for n in (1, 22, 43, 50)] == ["1st", "22nd", "43rd", "50th"]


def test_the_teens_end_in_th():
    assert ordinal(12) == "12th"
