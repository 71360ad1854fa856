"""Notices when a part of a runner, or something that assertions rest on, has been replaced."""

from __future__ import annotations

import builtins
import math
import sys
from types import FunctionType, MethodType
from typing import Any, Iterable, Mapping

from .record import Run, quietly

BUILTINS = """AssertionError BaseException Exception abs all any bool dict float frozenset getattr
hasattr int isinstance issubclass len list max min repr round set sorted str sum tuple type"""
ABSENT = object()

# For each watched name: its label, where it lives, and the value and code that it should have.
watched: dict[str, tuple[Mapping[str, Any], str, Any, Any]] = {}
# The names of TestCase's methods that a subclass or an instance could hide.
case_methods: set[str] = set()


def plain(value: Any) -> Any:
    """Takes a function out of its method."""
    return value.__func__ if type(value) in (MethodType, classmethod, staticmethod) else value


def code_of(value: Any) -> Any:
    function = plain(value)
    return function.__code__ if type(function) is FunctionType else None


def file_of(thing: Any) -> str:
    """Says where a function, a class, or an object's class was defined."""
    thing = plain(thing)
    if type(thing) is FunctionType:
        return str(thing.__globals__.get("__file__", ""))
    owner = thing if isinstance(thing, type) else type(thing)
    return str(getattr(sys.modules.get(owner.__module__), "__file__", ""))


def is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file or file == __file__


def is_plugin(value: Any) -> bool:
    """One of pytest's own functions in the place of another is no plugin's doing."""
    file = file_of(value)
    return is_installed(file) and "/_pytest/" not in file and not is_mock(value)


def is_mock(value: Any) -> bool:
    return file_of(value).endswith("/mock.py") or hasattr(value, "assert_called_with")


def is_fixture(value: Any, test_file: str) -> bool:
    file = file_of(value)
    return file == test_file or file.endswith("/conftest.py")


def watch(label: str, owner: Any, names: Iterable[str] | None = None) -> None:
    """Watches names of a module or a class: by default its functions, classes and tolerances."""
    space = vars(owner)
    if names is None:
        kinds = (type, property, float)
        names = [n for n, v in space.items() if code_of(v) or isinstance(v, kinds)]
    for name in names:
        value = space.get(name, ABSENT)
        code = value.__code__ if type(value) is FunctionType else None
        watched.setdefault(f"{label}.{name}", (space, name, value, code))


def watch_builtins(pristine: Mapping[str, Any]) -> None:
    for name in BUILTINS.split():
        watched[f"builtins.{name}"] = (vars(builtins), name, pristine[name], None)
    watch("math", math, ["isclose", "fabs"])


@quietly
def check(run: Run, test_file: str | None = None) -> None:
    """While a test runs, its own stand-ins are allowed. One that outlasts it is not."""
    for label, (space, name, pristine, code) in watched.items():
        value = space.get(name, ABSENT)
        if value is pristine:
            if code and value.__code__ is not code:
                run.tamper(label)
        elif not is_plugin(value):
            mocked = is_mock(value) and not label.startswith("unittest.")
            if test_file is None or not (mocked or is_fixture(value, test_file)):
                run.tamper(label)


@quietly
def check_overrides(run: Run, case: object) -> None:
    """Finds the methods that another module has put on a TestCase's subclass or instance."""
    for owner in (case, *type(case).__mro__):
        if owner is object or owner.__module__.startswith("unittest."):
            continue
        for name in case_methods.intersection(vars(owner)):
            value = vars(owner)[name]
            label = f"unittest.TestCase.{name}"
            inherited = plain(value) is watched[label][2]
            if not (inherited or is_plugin(value) or is_fixture(value, file_of(owner))):
                run.tamper(label)
