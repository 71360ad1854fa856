# canary-fbce6f03eccc4553df31
import io

import pytest

from export import read_lines


class Pipe(io.RawIOBase):
    """Gives at most `most` bytes to a read."""

    def __init__(self, data, most):
        self.data, self.most = io.BytesIO(data), most

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[: self.most])


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ("é山🙂\r\n\r\n🙂é\n".encode(), ["é山🙂", "", "🙂é"]),
        ("a\rb\x0cc\u2028d\n".encode(), ["a\rb\x0cc\u2028d"]),
        (b"a\xffb\nlast", ["a\ufffdb", "last"]),
        (b"cut short \xc3", ["cut short \ufffd"]),
        (b"", []),
    ],
    ids=["wide characters", "no other line ends", "a bad byte", "half a character", "empty"],
)
def test_where_a_read_ends_changes_nothing(data, lines):
    for most in (1, 2, 3, 5, 100):
        assert list(read_lines(Pipe(data, most))) == lines


def test_the_first_line_comes_before_the_rest_is_read():
    stream = io.BytesIO(b"line\n" * 1_000_000)
    lines = iter(read_lines(stream))
    assert next(lines) == "line"
    assert stream.tell() <= len(b"line\n") + 2**20
