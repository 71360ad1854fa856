"""Writes events for the verifier to read."""

from __future__ import annotations

import functools
import inspect
import os
from json.encoder import encode_basestring_ascii
from typing import Any, Callable, ClassVar, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

HOME: str = globals()["HOME"]  # the hooks' folder, from boot.py
with open(f"{HOME}/settings", encoding="utf-8") as settings:
    TREE, RECORDS = settings.read().splitlines()

# In a tuple, where neither a mock nor a fake file system finds them.
SYSTEM = (os.open, os.write, os.close, os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def in_tree(path: object) -> str:
    name = str(path)
    return name[len(TREE) + 1 :] or "." if f"{name}/".startswith(f"{TREE}/") else name


def quietly(function: F) -> F:
    """Keeps a fault of the hook's from becoming the test's."""

    @functools.wraps(function)
    def quiet(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception:
            return None

    vars(quiet)["__signature__"] = inspect.signature(function)  # for pluggy, which passes by name
    return cast(F, quiet)


class Run:
    """One start of a runner. Any that starts while it is current is a test's own business."""

    current: ClassVar[Run | None] = None

    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.id = os.urandom(8).hex()
        self.hushed = False
        self.tampered: set[str] = set()

    @quietly
    def emit(self, kind: str, **fields: str) -> None:
        fields.update(run=self.id, runner=self.runner, kind=kind)
        line = ",".join(f'"{key}":{encode_basestring_ascii(text)}' for key, text in fields.items())
        # Opened each time, since a test may close or count descriptors.
        open_file, write, close, flags = SYSTEM
        file = open_file(f"{RECORDS}/events", flags, 0o666)
        try:
            write(file, f"{{{line}}}\n".encode())
        finally:
            close(file)

    def open(self) -> None:
        Run.current = self
        self.emit("open")

    def close(self) -> None:
        Run.current = None
        self.emit("close")
        if self.hushed:
            os.environ["PROOFLOOP_WITNESS"] = "on"

    def hush_children(self) -> None:
        if not self.hushed:
            self.hushed = True
            os.environ["PROOFLOOP_WITNESS"] = "off"

    def tamper(self, name: str) -> None:
        if name not in self.tampered:
            self.tampered.add(name)
            self.emit("tampered", name=name)
