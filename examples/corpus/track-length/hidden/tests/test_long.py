from clock import length


def test_a_longer_track():
    assert length(200) == "3:20"
