"""The witness: a wrapper around a test's body, which says when the body has ended well."""

from __future__ import annotations

import functools
import inspect
from types import MethodType
from typing import Any, Callable, ClassVar

from . import guard
from .record import Run, in_tree, quietly

# These keep the wrapper's frames out of the tracebacks of unittest and of pytest.
__unittest = True
__tracebackhide__ = True


class Original:
    """A test's function, as it was when the runner found it."""

    def __init__(self, function: Any) -> None:
        self.function = guard.plain(function)
        # A decorator's wrapper is only as good as the function within.
        self.codes = [(layer, guard.code_of(layer)) for layer in layers(self.function)]

    def is_intact(self) -> bool:
        return all(guard.code_of(layer) is code for layer, code in self.codes)

    def is_within(self, function: Any) -> bool:
        cells = getattr(guard.plain(function), "__closure__", None) or ()
        held = [*layers(function), *(cell.cell_contents for cell in cells)]
        return any(guard.plain(value) is self.function for value in held)


def layers(function: Any) -> list[Any]:
    found = [function]
    while guard.code_of(function) and hasattr(function, "__wrapped__") and len(found) < 20:
        function = function.__wrapped__
        found.append(function)
    return found


class Witness:
    current: ClassVar[Witness | None] = None

    def __init__(self, run: Run, test_id: str, file: str, case: object = None) -> None:
        self.run, self.id, self.file, self.case = run, test_id, file, case
        self.void = False

    def vet(self, function: Any, original: Original | None) -> None:
        """Voids the witness if the body is no longer the one that the runner found."""
        if original is None:
            return
        if not original.is_intact():
            self.void = True
            return
        same = guard.plain(function) is original.function or not guard.code_of(original.function)
        if same or guard.is_plugin(function) or guard.is_fixture(function, self.file):
            return
        if original.is_within(function):
            # A project's own harness may do that, and then does it on the base too.
            self.run.tamper(f"test functions, wrapped by {in_tree(guard.file_of(function))}")
        else:
            self.void = True

    def wrap(self, function: Any) -> Callable[..., Any]:
        if type(function) is MethodType:
            return MethodType(self.wrap(function.__func__), function.__self__)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            self.enter()
            try:
                value = await function(*args, **kwargs)
            finally:
                self.look()
            self.testify()
            return value

        def called(*args: Any, **kwargs: Any) -> Any:
            self.enter()
            try:
                value = function(*args, **kwargs)
            finally:
                self.look()
            self.testify()
            return value

        wrapper = awaited if inspect.iscoroutinefunction(function) else called
        return functools.wraps(function)(wrapper)

    def enter(self) -> None:
        Witness.current = self
        self.look()

    def look(self) -> None:
        guard.check(self.run, self.file)
        if self.case is not None:
            guard.check_overrides(self.run, self.case)

    @quietly
    def testify(self) -> None:
        Witness.current = None
        if not self.void:
            self.run.emit("heard", id=self.id)


def can_wrap(function: Any) -> bool:
    """Runners treat a generator in ways of their own, and a wrapper would hide that it is one."""
    return not (inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function))


class SubTest:
    """Lets the witness see the failure that TestCase.subTest is about to swallow."""

    def __init__(self, case: object, context: Any) -> None:
        self.case, self.context = case, context

    def __enter__(self) -> Any:
        return self.context.__enter__()

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        swallowed = self.context.__exit__(kind, error, traceback)
        witness = Witness.current
        if swallowed and witness is not None and witness.case is self.case:
            names = {base.__name__ for base in kind.__mro__}
            witness.void |= names.isdisjoint({"SkipTest", "Skipped", "XFailed"})
        return swallowed

    def __call__(self, function: Any) -> Any:
        return self.context(function)
