"""A pytest plugin that takes the report, and puts a witness around each test function."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable, Generator

from . import guard
from .body import Original, Witness, can_wrap
from .record import F, Run, in_tree, quietly

Wrapper = Generator[None, Any, None]

# What decides a test's result, by module. None stands for the module's functions and classes.
WATCHED = {
    "pytest": ["raises", "approx", "fail", "warns", "deprecated_call", "skip", "xfail"],
    "_pytest.runner": None,
    "_pytest.skipping": None,
    "_pytest.outcomes": None,
    "_pytest.python_api": None,
    "_pytest.raises": None,
    "_pytest.assertion.rewrite": None,
    "_pytest.python": ["pytest_pyfunc_call"],
}
WATCHED_CLASSES = {
    "_pytest.python": ["Function"],
    "_pytest.unittest": ["TestCaseFunction"],
    "_pytest.runner": ["CallInfo"],
    "_pytest.reports": ["BaseReport", "TestReport"],
    "_pytest.raises": ["RaisesExc"],
    "_pytest.recwarn": ["WarningsChecker"],
    "_pytest.python_api": """RaisesContext ApproxBase ApproxScalar ApproxMapping
        ApproxSequenceLike ApproxNumpy""".split(),
}


def hook(**options: bool) -> Callable[[F], F]:
    """Does what pytest.hookimpl does, before pytest is loaded."""

    def mark(function: F) -> F:
        vars(function)["pytest_impl"] = options
        return function

    return mark


class Plugin:
    """Under xdist each worker speaks for its own tests. The controller has no items."""

    def __init__(self, config: Any) -> None:
        self.config = config
        self.run = Run("pytest")
        self.originals: dict[int, Original | None] = {}  # by id(item), as node ids can change
        self.items: dict[str, Any] = {}
        self.outcomes: dict[str, str] = {}
        self.in_session = False

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        self.run.open()
        outcome = yield
        if outcome.excinfo is not None:
            Run.current = None
            if outcome.excinfo[0].__name__ == "ConftestImportFailure":
                self.run.emit("broken", unit=in_tree(outcome.excinfo[1].path))
                self.run.close()

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self) -> Wrapper:
        outcome = yield
        if not self.in_session and outcome.excinfo is None:  # as for --version
            self.run.close()
        Run.current = None

    def pytest_sessionstart(self) -> None:
        self.in_session = True
        Run.current = self.run

    @quietly
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            file = report.nodeid.partition("::")[0]
            self.run.emit("broken", unit=in_tree(self.config.rootpath / file))

    @quietly
    def pytest_itemcollected(self, item: Any) -> None:
        if calls_its_function(item):
            self.originals[id(item)] = Original(item.obj)

    @quietly
    def pytest_collection_finish(self, session: Any) -> None:
        self.items = {item.nodeid: item for item in session.items}
        if self.items:
            self.run.hush_children()
        guard.check(self.run)

    @quietly
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        item = self.items[nodeid]
        unit = in_tree(file_of(item))
        _, colons, rest = nodeid.partition("::")
        name = unit + colons + rest
        family = unit + colons + rest.partition("[")[0]
        self.outcomes.pop(nodeid, None)
        self.run.emit("begin", id=nodeid, name=name, unit=unit, family=family)
        if id(item) not in self.originals:
            self.run.emit("unplaced", id=nodeid)

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Wrapper:
        restore = self.place(item) if id(item) in self.originals else None
        if restore is None:
            self.run.emit("unplaced", id=item.nodeid)
        yield
        if restore is not None:
            restore()

    @quietly
    def place(self, item: Any) -> Callable[[], None] | None:
        function = item.obj
        if not can_wrap(function):
            return None
        case = getattr(item, "_testcase", None)
        witness = Witness(self.run, item.nodeid, file_of(item), case)
        witness.vet(function, self.originals[id(item)])
        if sys.flags.optimize and self.config.getoption("assertmode") == "plain":
            witness.void = True  # no assert statement was compiled
        item.obj = witness.wrap(function)
        if case is not None:  # whose asynchronous methods pytest calls by name
            setattr(case, item.name, item.obj)

        def restore() -> None:
            item.obj = function
            if case is not None:
                vars(case).pop(item.name, None)

        return restore

    @quietly
    def pytest_runtest_logreport(self, report: Any) -> None:
        nodeid = report.nodeid
        if nodeid not in self.items:
            return
        if report.outcome == "rerun":
            self.outcomes.pop(nodeid, None)
            return
        if report.failed or self.outcomes.get(nodeid) == "fail":
            outcome = "fail"
        elif type(report).__name__.lower() == "subtestreport":
            return
        elif report.skipped:
            outcome = "skip"
        elif report.when == "call":
            outcome = "pass"
        else:
            return
        self.outcomes[nodeid] = outcome
        self.run.emit("result", id=nodeid, outcome=outcome)

    def pytest_keyboard_interrupt(self) -> None:  # also pytest.exit
        self.run.emit("partial")

    @hook(tryfirst=True)
    @quietly
    def pytest_sessionfinish(self, session: Any) -> None:
        guard.check(self.run)
        if session.shouldstop or session.shouldfail:
            self.run.emit("partial")
        self.run.close()


def file_of(item: Any) -> str:
    return str(getattr(item, "path", None) or item.fspath)


def calls_its_function(item: Any) -> bool:
    """A doctest has no function, and a plugin's kind of item may never call its own."""
    runs = next(kind for kind in type(item).__mro__ if "runtest" in vars(kind))
    return runs.__module__.startswith(("_pytest.python", "_pytest.unittest", "pytest_asyncio."))


@quietly
def register(config: Any) -> None:
    for name, names in WATCHED.items():
        if name in sys.modules:
            guard.watch(name, sys.modules[name], names)
    for name, classes in WATCHED_CLASSES.items():
        for kind in classes:
            if hasattr(sys.modules.get(name), kind):
                guard.watch(f"{name}.{kind}", getattr(sys.modules[name], kind))
    config.pluginmanager.register(Plugin(config), "witness")


def install(module: Any) -> None:
    get_config = module.get_config

    @functools.wraps(get_config)
    def get_witnessed_config(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        if Run.current is None:
            register(config)
        return config

    module.get_config = get_witnessed_config
