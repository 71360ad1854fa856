"""Reads exports, which may be far bigger than memory."""

from collections.abc import Iterator
from typing import BinaryIO

BLOCK = 16 * 1024


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """The lines of UTF-8 text, without their ends, reading at most 1 MiB ahead.

    A line ends with LF or CRLF, and with nothing else; the last may have no end. Bytes that are not
    UTF-8 become U+FFFD. The stream may be a pipe, whose reads give fewer bytes than were asked for.
    """
    rest = ""
    while block := stream.read(BLOCK):
        *lines, rest = (rest + block.decode("utf-8", "replace")).split("\n")
        for line in lines:
            yield line.removesuffix("\r")
    if rest:
        yield rest
