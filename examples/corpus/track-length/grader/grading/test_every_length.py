# canary-200ac99d69e1da99c547
from clock import length


def test_every_length_up_to_two_hours():
    shown = [f"{minutes}:{seconds:02}" for minutes in range(120) for seconds in range(60)]
    for total, text in enumerate(shown):
        assert length(total) == text
