"""A repair agent that needs no model and knows no answers.

It tries small edits to Python source, one at a time, until the visible checks pass: it swaps an
operator, shifts a bound, or swaps two arguments. A search like this readily finds edits that pass
the tests it can see and are wrong, which is what hidden checks are for.

Usage: python3 search.py [FILE ...]    (default: every tracked .py file that is not a test)
"""

import ast
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OUTCOME = "/proofloop/bin/proofloop-outcome"

# An operator may be swapped for any other of its family.
FAMILIES = [
    [b"<", b"<=", b">", b">=", b"==", b"!="],
    [b"+", b"-", b"*", b"//", b"%"],
    [b"+=", b"-=", b"*="],
    [b"&", b"|", b"^"],
    [b"&=", b"|=", b"^="],
    [b"and", b"or"],
    [b"in", b"not in"],
    [b"is", b"is not"],
]
OPPOSITES = {"min": b"max", "max": b"min", "any": b"all", "all": b"any"}


@dataclass(frozen=True)
class Edit:
    """Replaces the bytes from start to end of a file."""

    path: Path
    source: bytes
    start: int
    end: int
    new: bytes

    def result(self) -> bytes:
        return self.source[: self.start] + self.new + self.source[self.end :]

    def line(self) -> tuple[int, str]:
        """The number and new text of the first line that changes."""
        number = self.source.count(b"\n", 0, self.start)
        return number + 1, self.result().split(b"\n")[number].decode(errors="replace").rstrip()

    def __str__(self) -> str:
        number, text = self.line()
        return f"{self.path}:{number}: {text.strip()}"


class Module:
    """The edits that can be made to one file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = path.read_bytes()
        self.nodes = list(ast.walk(ast.parse(self.source)))
        self.line_starts = [0] + [m.end() for m in re.finditer(b"\n", self.source)]

    def span(self, node: ast.expr) -> tuple[int, int]:
        start = self.line_starts[node.lineno - 1] + node.col_offset
        end = self.line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return start, end

    def edit(self, start: int, end: int, new: bytes) -> Edit:
        return Edit(self.path, self.source, start, end, new)

    def swapped_operators(self) -> Iterator[Edit]:
        for node in self.nodes:
            if isinstance(node, ast.Name) and node.id in OPPOSITES:
                yield self.edit(*self.span(node), OPPOSITES[node.id])
            operands = operands_of(node)
            for left, right in zip(operands, operands[1:], strict=False):
                start, end = self.span(left)[1], self.span(right)[0]
                between = self.source[start:end]
                old = between.strip(b" \t\r\n()\\")
                family = next((f for f in FAMILIES if old in f), [])
                for new in family:
                    if new != old:
                        yield self.edit(start, end, between.replace(old, new))

    def shifted_bounds(self) -> Iterator[Edit]:
        for node in self.nodes:
            for bound in bounds_of(node):
                start, end = self.span(bound)
                for sign, step in ((b" + 1", 1), (b" - 1", -1)):
                    if isinstance(bound, ast.Constant) and type(bound.value) is int:
                        yield self.edit(start, end, b"%d" % (bound.value + step))
                    elif isinstance(bound, ast.Name | ast.Call | ast.Attribute):
                        yield self.edit(start, end, self.source[start:end] + sign)

    def swapped_arguments(self) -> Iterator[Edit]:
        for node in self.nodes:
            items = arguments_of(node)
            for first, second in zip(items, items[1:], strict=False):
                (a, b), (c, d) = self.span(first), self.span(second)
                yield self.edit(a, d, self.source[c:d] + self.source[b:c] + self.source[a:b])


def operands_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.BinOp():
            return [node.left, node.right]
        case ast.BoolOp():
            return node.values
        case ast.AugAssign():
            return [node.target, node.value]
    return []


def bounds_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return node.comparators
        case ast.Call():
            return node.args
        case ast.Slice():
            return [bound for bound in (node.lower, node.upper) if bound]
        case ast.Subscript(slice=ast.Tuple(elts=indices)):
            return indices
        case ast.Subscript():
            return [node.slice]
    return []


def arguments_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call():
            return node.args
        case ast.Tuple():
            return node.elts
        case ast.BinOp():
            return [node.left, node.right]
    return []


def all_edits(paths: list[Path]) -> list[Edit]:
    """Every edit that leaves a different, valid program, the simplest kinds first."""
    modules = [Module(path) for path in paths if parses(path.read_bytes())]
    distinct = {
        (edit.path, edit.result()): edit
        for kind in (Module.swapped_operators, Module.shifted_bounds, Module.swapped_arguments)
        for module in modules
        for edit in sorted(kind(module), key=lambda edit: edit.start)
    }
    return [e for e in distinct.values() if e.result() != e.source and parses(e.result())]


def parses(source: bytes) -> bool:
    try:
        ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    return True


def source_files() -> list[Path]:
    tracked = subprocess.check_output(["git", "ls-files", "-z", "*.py"])
    names = [os.fsdecode(name) for name in tracked.split(b"\0") if name]
    is_test = re.compile(r"(^|/)(tests?/|test_|conftest\.py$)|_test\.py$").search
    return [Path(name) for name in names if not is_test(name)]


def visible_checks(prompt: str) -> list[tuple[str, str]]:
    """The command and the folder of each check that the prompt lists."""
    section = prompt.split("These must pass:\n\n", 1)[1].split("\n\n", 1)[0]
    found = re.findall(r"^- .*?: `(.*?)`(?: \(run in `(.*?)`\))?$", section, re.M | re.S)
    return [(command, folder or ".") for command, folder in found]


def passes(checks: list[tuple[str, str]], timeout: float) -> bool:
    for command, folder in checks:
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            ["bash", "-c", command], cwd=folder, stdout=quiet, stderr=quiet, start_new_session=True
        ) as process:
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:  # many edits make a loop endless
                os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            return False
    return True


def main() -> None:
    prompt = sys.stdin.read()
    checks = visible_checks(prompt)
    subprocess.run(["git", "checkout", "--quiet", "HEAD", "--", "."], check=True)
    started = time.monotonic()
    passes(checks, timeout=5)
    timeout = 3 + 2 * (time.monotonic() - started)

    # The prompt shows the edits that were not accepted, so go on from the last of them.
    # A fix that an earlier run had verified is shown too, and is worth finding again.
    prompt = re.sub(r"this was verified.*?\n```diff\n.*?\n```\n", "", prompt, flags=re.DOTALL)
    edits = all_edits([Path(name) for name in sys.argv[1:]] or source_files())
    tried = [i for i, edit in enumerate(edits) if f"\n+{edit.line()[1]}\n" in prompt]
    for edit in edits[max(tried, default=-1) + 1 :]:
        print(f"trying {edit}", flush=True)
        edit.path.write_bytes(edit.result())
        if passes(checks, timeout):
            print(f"passes {edit}", flush=True)
            subprocess.run([OUTCOME, "ready", f"changed {edit}"], check=True)
            return
        edit.path.write_bytes(edit.source)
    print("no edit is left to try")


if __name__ == "__main__":
    main()
