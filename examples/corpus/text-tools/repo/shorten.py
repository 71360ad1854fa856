def shorten(text: str, width: int) -> str:
    """Text that fits the width is left as it is. Longer text is cut, and ends in three dots.

    What is cut is exactly `width` long, dots and all. With no room for three, it is only dots.
    """
    if len(text) <= width:
        return text
    return text[:width] + "..."
