"""Which of the package's code some code can reach, and a digest of just that.

The unit is a top-level definition: a function, a class or a constant. One reaches another by
naming it. This is read from the source and not from a run, so threads, compiled code and caches
in memory cannot hide anything. Comments, docstrings and layout do not count.
"""

import ast
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from displacement._locations import PACKAGE

Name = tuple[str, ...]  # a dotted name, split
Definition = tuple[Name, str]  # a module, and a name in it
ON_IMPORT = "<module>"  # what a module does besides defining things

# Any other decorator might register its function somewhere, so it counts as run on import.
INERT = {"cache", "cached", "compiled", "contextmanager", "dataclass", "lru_cache", "njit"}
# Code that uses one of these can reach what it does not name.
REFLECTIVE = {"__doc__", "__import__", "eval", "exec", "help", "import_module", "inspect"}

_latest: list["Sources"] = []


@dataclass
class Module:
    """For each top-level name: the code that sets it, the names in that code, and its imports."""

    code: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    mentions: dict[str, set[Name]] = field(default_factory=lambda: defaultdict(set))
    aliases: dict[str, set[Name]] = field(default_factory=lambda: defaultdict(set))
    starred: set[Name] = field(default_factory=set)
    imports: dict[str, set[Name]] = field(default_factory=lambda: defaultdict(set))


class Sources:
    """The package's code as it is on disk when this is made."""

    def __init__(self) -> None:
        self.files: dict[Name, tuple[bytes, Name]] = {}  # a module's source, and its package
        # The stub comes last, as it says where the lazily loaded public names are.
        for path in [*_python_files(), str(PACKAGE / "__init__.pyi")]:
            # An editor's lock file is a link to nowhere.
            with suppress(FileNotFoundError), open(path, "rb", 0) as file:  # noqa: PTH123
                name = module_name(path)
                package = name if path.endswith(("__init__.py", ".pyi")) else name[:-1]
                self.files[name] = self.files.get(name, (b"",))[0] + file.read(), package
        self._leads_to = cache(lambda name: set(self._follow(name)))
        self.script_digest = cache(self._script_digest)
        self.compiled_digest = cache(self._compiled_digest)

    def module(self, name: Name) -> Module:
        return _parse(*self.files[name])

    def digest(self, definitions: Iterable[Definition]) -> str:
        code = [(*at, self.module(at[0]).code.get(at[1])) for at in sorted(definitions)]
        return hashlib.sha256(repr([each for each in code if each[2]]).encode()).hexdigest()

    def _script_digest(self, source: str, *also: Name) -> str:
        """A digest of what code outside the package reaches in it."""
        script = _parse(source.encode(), ())
        mentions = set().union(*script.mentions.values())
        imported = set().union(*script.imports.values())
        if REFLECTIVE & {part for name in mentions | imported for part in name}:
            return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()
        named = {full for name in mentions for full in _imported_as(script, name)}
        return self.digest(self.reached([*named, *also], imported))

    def _compiled_digest(self) -> str:
        """A digest of the modules that compile anything, and of all that they reach."""
        compiling = re.compile(rb"^ *(from|import) .*\b(numba|compiled)\b", re.M)
        names = [name for name, (source, _) in self.files.items() if compiling.search(source)]
        return self.digest(self.reached(names))

    def reached(self, names: Iterable[Name], imported: Iterable[Name] = ()) -> set[Definition]:
        """The definitions that these full names stand for, and all that those reach in turn."""
        seen: set[Name] = set()
        waiting = {*names, *((*name, ON_IMPORT) for name in imported)}
        while waiting:
            seen |= waiting
            waiting = set().union(*map(self._leads_to, waiting)) - seen
        return {(name[:-1], name[-1]) for name in seen if name[:-1] in self.files}

    def _follow(self, name: Name) -> Iterator[Name]:
        """The full names that one leads to directly."""
        if name in self.files:  # the module itself is passed around, so any of it may be used
            module = self.module(name)
            yield from ((*name, each) for each in [*module.code, *module.aliases])
            yield from (each for each in self.files if each[:-1] == name)
        homes = [name[:length] for length in range(1, len(name)) if name[:length] in self.files]
        if not homes or (name[-1] == ON_IMPORT and name[:-1] != homes[-1]):
            return  # it is not ours, or it is a function that is imported and not yet used
        module, rest = self.module(home := homes[-1]), name[len(homes[-1]) :]
        imports = module.imports.get(rest[0], ()) if len(home) > 1 else ()  # the stub's are lazy
        yield from ((*each, ON_IMPORT) for each in [*homes, *imports])
        yield from [(*home, rest[0]), *_imported_as(module, rest)]
        for mention in module.mentions.get(rest[0], ()):
            yield from _imported_as(module, mention)
            if mention[0] in module.code:
                yield (*home, mention[0])
            elif mention == ("globals",):
                yield home


def current_sources() -> Sources:
    """The code as it is now. While that stays the same, so does the object, with what it knows."""
    if not _latest or _latest[0].files != Sources().files:
        _latest[:] = [Sources()]
    return _latest[0]


def _python_files() -> Iterator[str]:
    """As text, since `Path.rglob` would take longer than reading them."""
    for folder, inner, names in os.walk(PACKAGE):
        inner[:] = [name for name in inner if name != "__pycache__"]
        yield from (folder + os.sep + name for name in names if name.endswith(".py"))


@cache
def module_name(path: str | Path) -> Name:
    parts = Path(path).relative_to(PACKAGE.parent).with_suffix("").parts
    return parts[:-1] if parts[-1] == "__init__" else parts


def _imported_as(module: Module, name: Name) -> list[Name]:
    if name[0] == ON_IMPORT:
        return []
    aliased = [(*target, *name[1:]) for target in module.aliases.get(name[0], ())]
    return aliased + [(*source, *name) for source in module.starred]


@cache
def _parse(source: bytes, package: Name) -> Module:
    module = Module()
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # whatever imports it must run, to show the error
        module.code[ON_IMPORT] = repr(source)
        return module
    for statement in statements:
        reader = _Reader(module, package)
        reader.read(statement)
        for name in _defined(statement):
            module.code[name] += hashlib.sha256(repr(reader.code).encode()).hexdigest()
            module.mentions[name] |= reader.mentions
            module.imports[name] |= reader.imports
        if isinstance(statement, ast.Import | ast.ImportFrom):
            module.imports[ON_IMPORT] |= reader.imports
    # What a name was imported from is part of the code that uses it.
    for name, mentions in module.mentions.items():
        origins = sorted(full for each in mentions for full in _imported_as(module, each))
        module.code[name] += repr(origins) if origins else ""
    return module


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            return []
        case ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return []
        case ast.FunctionDef(decorator_list=[ast.Name("overload")]):  # only a signature
            return []
        case ast.FunctionDef() | ast.ClassDef():
            called = (getattr(each, "func", each) for each in statement.decorator_list)
            inert = {ast.unparse(each).rpartition(".")[2] for each in called} <= INERT
            return [statement.name] if inert else [statement.name, ON_IMPORT]
        case ast.Assign() | ast.AnnAssign():
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            parts = [part for target in targets for part in getattr(target, "elts", [target])]
            return [part.id if isinstance(part, ast.Name) else ON_IMPORT for part in parts]
    return [ON_IMPORT]


class _Reader:
    """One pass over a statement, for its code, the dotted names in it, and its imports."""

    def __init__(self, module: Module, package: Name) -> None:
        self.module, self.package = module, package
        self.code: list[object] = []
        self.mentions: set[Name] = set()
        self.imports: set[Name] = set()

    def read(self, node: object) -> None:
        if isinstance(node, list):
            for each in node:
                self.read(each)
            self.code.append(";")
        elif not isinstance(node, ast.AST):
            self.code.append(node)
        elif name := _dotted(node):
            self.code.append(name)
            self.mentions.add(name)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._bind(node)
            self.code.append(type(node).__name__)
            for _, value in ast.iter_fields(node):
                self.read(value)

    def _bind(self, node: ast.Import | ast.ImportFrom) -> None:
        base: Name = ()
        if isinstance(node, ast.ImportFrom):
            base = self.package[: len(self.package) + 1 - node.level] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
        for alias in node.names:
            target = (*base, *alias.name.split("."))
            self.imports |= {target[:length] for length in range(1, len(target) + 1)}
            if alias.name == "*":
                self.module.starred.add(base)
            elif alias.asname or base:
                self.module.aliases[alias.asname or alias.name].add(target)
            else:
                self.module.aliases[target[0]].add(target[:1])


def _dotted(node: ast.AST) -> Name:
    if isinstance(node, ast.Attribute) and (start := _dotted(node.value)):
        return (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()
