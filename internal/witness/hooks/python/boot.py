"""Runs as every Python starts, so it imports nothing, and only waits for a test runner's import."""

from __future__ import annotations

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

HOME: str = globals()["HOME"]  # the hooks' folder, from the .pth file
# Code from no file counts for nothing in a project's coverage.
FILE = "<witness>"
PACKAGE = "_witness"
HOOKS = {"unittest": "unittest_hook", "_pytest.config": "pytest_hook"}
# The hooks' own, so that they neither call a test's mocks nor obey a forger's.
BUILTINS = dict(vars(builtins))


def load(name: str) -> ModuleType:
    from importlib.machinery import SourceFileLoader

    full_name = f"{PACKAGE}.{name}"
    if full_name not in sys.modules:
        module = sys.modules[full_name] = type(sys)(full_name)
        setattr(sys.modules[PACKAGE], name, module)
        vars(module).update(__file__=FILE, __package__=PACKAGE, __builtins__=BUILTINS, HOME=HOME)
        path = f"{HOME}/python/{name}.py"
        source = SourceFileLoader(full_name, path).get_data(path)
        exec(compile(source, FILE, "exec"), vars(module))
    return sys.modules[full_name]


def install(runner: ModuleType) -> None:
    try:
        load("record")
        load("guard").watch_builtins(BUILTINS)
        load("body")
        load(HOOKS[runner.__name__]).install(runner)
    except Exception:
        pass  # an unknown version of the runner goes unread


class Finder:
    """Finds nothing itself, but has a runner's hook installed as soon as the runner is loaded."""

    def __init__(self) -> None:
        self.waiting = set(HOOKS)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ in self.waiting:
                self.waiting.remove(module.__name__)
                install(module)

        loader.exec_module = exec_module
        return spec

    def invalidate_caches(self) -> None:
        pass


# tox passes on no variable that it does not know.
wanted = os.environ.get("PROOFLOOP_WITNESS", "on" if "TOX_ENV_NAME" in os.environ else "off")
sys.modules[PACKAGE] = type(sys)(PACKAGE)
if wanted == "on":
    sys.meta_path.insert(0, Finder())
