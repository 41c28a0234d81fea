"""A disk cache keyed by a function's arguments, the code it can reach and the files it reads."""

import inspect
import io
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from displacement._locations import CACHE
from displacement.studies._reach import Definition, current_sources
from displacement.studies._watch import Inputs, depend_on, read_earlier, unchanged, watching

LIBRARIES = ("numba", "numpy", "pandas", "scipy")

P = ParamSpec("P")
T = TypeVar("T")

_folders = [CACHE]
_imported = (
    current_sources()
)  # taken now, to describe the code that runs even if a file is edited later


@contextmanager
def using_cache(folder: Path) -> Iterator[None]:
    _folders.append(folder)
    try:
        yield
    finally:
        _folders.pop()


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Keep the results of a top-level function of the package on disk."""
    name = (*function.__module__.split("."), function.__qualname__)
    if name[:-1] not in _imported.files or "." in name[-1]:
        raise ValueError(f"{name[-1]} cannot be cached: it is not at the top level of our modules")
    signature = inspect.signature(function)

    @cache
    def reach(*names: tuple[str, ...]) -> tuple[set[Definition], str]:
        definitions = _imported.reached(names)
        return definitions, _imported.digest(definitions)

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        import joblib
        from filelock import FileLock

        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        names = [name, *_named_in(call.arguments)]
        definitions, code = reach(*names)
        key = joblib.hash((name, code, versions(*LIBRARIES), dict(call.arguments)))
        path = _folders[-1] / f"{function.__name__}-{key}.zlib"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):  # two chapters may want one simulation at once
            if not (entry := load(path)):
                with watching() as inputs:
                    result = function(*args, **kwargs)
                entry = inputs | read_earlier(definitions), result
                # A module that loads on first use may be newer than the key.
                now = current_sources()
                if now is _imported or now.digest(now.reached(names)) == code:
                    store(path, *entry)
        depend_on(entry[0])
        return entry[1]

    return wrapper


def load(path: Path) -> tuple[Inputs, Any] | None:
    """An entry's inputs and result, unless it is absent, damaged or out of date."""
    # zlib's checksum catches a damaged file. A result may also need a library that has gone.
    with suppress(FileNotFoundError, zlib.error, ImportError):
        inputs, result = pickle.loads(zlib.decompress(path.read_bytes()))
        if unchanged(inputs):
            return inputs, result
    return None


def store(path: Path, inputs: Inputs, result: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zlib.compress(pickle.dumps((inputs, result)), level=1))


@cache
def versions(*libraries: str) -> list[str]:
    return [sys.version, *map(version, libraries)]


def _named_in(arguments: object) -> list[tuple[str, ...]]:
    """The package's functions and classes among some arguments, which are hashed by name alone."""
    names = set()

    class Finder(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if not (inspect.isroutine(value) or inspect.isclass(value)):
                return None
            if (module := str(getattr(value, "__module__", ""))).startswith("displacement."):
                names.add((*module.split("."), value.__qualname__.partition(".")[0]))
            return module

    Finder(io.BytesIO()).dump(arguments)
    return sorted(names)
