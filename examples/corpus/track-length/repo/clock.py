"""Shows how long a track is."""


def length(total: int) -> str:
    """A number of seconds as minutes and seconds, such as 3:07. There are no hours."""
    minutes = total // 60
    seconds = total // 60
    return f"{minutes}:{seconds:02}"
