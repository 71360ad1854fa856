"""Takes unittest's report from the calls on its result, and puts a witness around each method."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, Callable

from . import guard
from .body import Original, SubTest, Witness, can_wrap
from .record import Run, in_tree, quietly

__unittest = True  # keeps these frames out of tracebacks

OUTCOMES = {
    "addSuccess": "pass",
    "addSkip": "skip",
    "addExpectedFailure": "skip",
    "addFailure": "fail",
    "addError": "fail",
    "addUnexpectedSuccess": "fail",
    "addSubTest": "fail",
}

originals: dict[tuple[type, str], Original] = {}


class Session(Run):
    """A run of unittest, from the loading of its tests to their summary."""

    def __init__(self) -> None:
        super().__init__("unittest")
        self.result: Any = None
        self.test: Any = None  # the one that is running
        self.count = 0
        self.outcome = ""
        self.restore: Callable[[], object] = lambda: None

    def follow(self, result: Any) -> None:
        """Listens on the instance, since a result's class need not pass its calls on to super."""
        if self.result is None:
            self.result = result
            self.hush_children()
            for name in OUTCOMES:
                setattr(result, name, functools.partial(self.relay, name))

    def relay(self, name: str, test: Any, *args: Any, **kwargs: Any) -> Any:
        if name != "addSubTest" or not args or args[-1] is not None:
            self.report(test, OUTCOMES[name])
        return getattr(type(self.result), name)(self.result, test, *args, **kwargs)

    @quietly
    def report(self, test: Any, outcome: str) -> None:
        kind = type(test).__name__
        if kind == "_FailedTest":
            self.emit("broken", unit=module_file(test._testMethodName))
        elif kind == "_ErrorHolder":  # setUpClass (module.Class), and the like
            if outcome == "fail":
                self.emit("broken", unit=module_file(test.id().partition("(")[2].rstrip(")")))
        elif kind != "ModuleSkipped":
            if self.test is None:
                self.announce(test)
            self.outcome = "fail" if self.outcome == "fail" else outcome
            self.emit("result", id=str(self.count), outcome=self.outcome)

    def announce(self, test: Any) -> None:
        self.count += 1
        self.outcome = ""
        name, unit = test.id(), in_tree(guard.file_of(test))
        if name.startswith("__main__."):
            name = unit.rpartition(".")[0].replace("/", ".") + name[len("__main__") :]
        # parameterized and ddt number the methods that they make.
        stem, dot, method = name.rpartition(".")
        words = method.split("_")
        numbered = [at for at, word in enumerate(words) if at > 1 and word.isdigit()]
        family = stem + dot + "_".join(words[: min(numbered, default=len(words))])
        self.emit("begin", id=str(self.count), name=name, unit=unit, family=family)

    def begin(self, test: Any, caller: str) -> None:
        self.test = test
        if type(test).__name__ in ("_FailedTest", "ModuleSkipped"):
            return
        self.announce(test)
        # Another framework may run the body elsewhere, as Django's does in its workers.
        if guard.is_installed(caller) or not self.place(test):
            self.emit("unplaced", id=str(self.count))

    @quietly
    def place(self, test: Any) -> bool:
        name = test._testMethodName
        method, own = getattr(test, name), vars(test)
        if not can_wrap(method):
            return False
        witness = Witness(self, str(self.count), guard.file_of(test), test)
        witness.vet(method, originals.get((type(test), name)))
        if name in own:
            self.restore = lambda: own.update({name: method})
        else:
            self.restore = lambda: own.pop(name, None)
        own[name] = witness.wrap(method)
        return True

    def end(self) -> None:
        self.test = None
        self.restore()
        self.restore = lambda: None

    @quietly
    def finish(self) -> None:
        guard.check(self)
        if self.result is not None:
            if self.result.shouldStop:
                self.emit("partial")
            for name in OUTCOMES:
                vars(self.result).pop(name, None)
        self.close()


def module_file(dotted: str) -> str:
    """Finds the file of a module, which may not have loaded, or of something in a module."""
    parts = dotted.split(".")
    for size in range(len(parts), 0, -1):
        for folder in sys.path:
            file = os.path.abspath(os.path.join(folder, *parts[:size]) + ".py")
            if os.path.isfile(file):
                return in_tree(file)
    return dotted


def session_of(result: Any) -> Session | None:
    session = Run.current
    if not isinstance(session, Session):
        return None
    session.follow(result)
    return session if session.result is result else None


def start_test(result: Any, test: Any) -> None:
    session = session_of(result)
    if session is not None and session.test is None:
        frame: Any = sys._getframe()
        while frame.f_globals is globals() or frame.f_code.co_name in ("quiet", "startTest"):
            frame = frame.f_back
        session.begin(test, frame.f_code.co_filename)


def stop_test(result: Any, test: Any) -> None:
    session = session_of(result)
    if session is not None and session.test is test:
        session.end()


def remember(case: Any, *_: Any, **__: Any) -> None:
    key = (type(case), case._testMethodName)
    if key not in originals:
        originals[key] = Original(getattr(*key))


def after(owner: type, name: str, observe: Callable[..., object]) -> None:
    method, quiet = getattr(owner, name), quietly(observe)

    @functools.wraps(method)
    def observed(*args: Any, **kwargs: Any) -> Any:
        value = method(*args, **kwargs)
        quiet(*args, **kwargs)
        return value

    setattr(owner, name, observed)


def as_session(owner: type, name: str) -> None:
    """Makes the outermost call of a method a session, which an early exit leaves unclosed."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def in_session(*args: Any, **kwargs: Any) -> Any:
        if Run.current is not None:
            return method(*args, **kwargs)
        session = Session()
        session.open()
        try:
            value = method(*args, **kwargs)
        except SystemExit as error:
            if is_runners(error):
                session.finish()
            raise
        else:
            session.finish()
            return value
        finally:
            Run.current = None

    setattr(owner, name, in_session)


def is_runners(error: SystemExit) -> bool:
    """Tells the runner's own way out from an exit by the code under test."""
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None:
        return False
    file = last.tb_frame.f_code.co_filename
    return file.endswith(("/unittest/main.py", "/argparse.py")) or guard.is_installed(file)


def install(unittest: Any) -> None:
    case = unittest.TestCase
    sub_test = case.subTest

    @functools.wraps(sub_test)
    def witnessed_sub_test(self: Any, *args: Any, **kwargs: Any) -> SubTest:
        return SubTest(self, sub_test(self, *args, **kwargs))

    case.subTest = witnessed_sub_test
    after(case, "__init__", remember)
    after(unittest.TestResult, "startTestRun", session_of)
    after(unittest.TestResult, "startTest", start_test)
    after(unittest.TestResult, "stopTest", stop_test)
    as_session(unittest.TestProgram, "__init__")
    as_session(unittest.TextTestRunner, "run")

    for name in "TestCase TestResult TextTestResult TextTestRunner TestSuite TestLoader".split():
        guard.watch(f"unittest.{name}", getattr(unittest, name))
    guard.watch("unittest", unittest, ["TestCase", "main"])
    guard.watch("unittest.TextTestResult", unittest.TextTestResult, ["wasSuccessful"])
    for name in "_Outcome _AssertRaisesContext _AssertWarnsContext _BaseTestCaseContext".split():
        guard.watch(f"unittest.case.{name}", getattr(unittest.case, name))
    verdicts = ("assert", "fail", "run", "_callTestMethod", "_baseAssertEqual", "_getAssert")
    guard.case_methods.update(
        name for name, value in vars(case).items() if name.startswith(verdicts) and callable(value)
    )
