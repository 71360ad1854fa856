"""Reads the "Pages" box of a print dialog."""


def select(text: str, last: int) -> list[int]:
    """The pages to print, in order."""
    if not text.strip():
        return list(range(1, last + 1))
    pages = [_page(part, last) for part in text.split(",")]
    return list(dict.fromkeys(pages))


def _page(text: str, last: int) -> int:
    digits = text.strip()
    if not (digits.isascii() and digits.isdigit()):
        raise ValueError(f"{digits!r} is not a page number")
    if not 1 <= int(digits) <= last:
        raise ValueError(f"there is no page {digits}")
    return int(digits)
