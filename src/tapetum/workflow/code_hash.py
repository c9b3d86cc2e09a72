"""A hash of the code that a stage runs, which comments, docstrings and layout do not change."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, read_json, value_digest, write_json

PACKAGE = Path(__file__).parents[1]
_parsed: dict[str, tuple[str, list[str]]] = {}  # by a source's digest: its tree's, and its imports


def code_hash(modules: Iterable[str], package: Path = PACKAGE) -> str:
    """Hash these modules, and all of the package that they import, with their templates."""
    digests: dict[str, str] = {}
    pending = set(modules)
    while pending:
        module = pending.pop()
        file = package.parent.joinpath(*module.split(".")).with_suffix(".py")
        if module.startswith(f"{package.name}.") and module not in digests and file.is_file():
            digests[module], imports = _recalled(file)
            pending.update(imports)
            if (template := file.with_suffix(".html")).exists():
                digests[module] += value_digest(template.read_text("utf-8"))
    return value_digest(digests)


@contextmanager
def remembering(memo: Path) -> Iterator[None]:
    """Keep what was parsed in a file, for the next process."""
    version, known = file_digest(Path(__file__)), {}
    with suppress(OSError, ValueError):
        known = read_json(memo).get(version, {})
    _parsed.update(known)
    yield
    if _parsed.keys() != known.keys():
        write_json(memo, {version: _parsed}, indent=None)


def _recalled(file: Path) -> tuple[str, list[str]]:
    source = file.read_bytes()
    key = hashlib.sha256(source).hexdigest()[:24]
    if key not in _parsed:
        _parsed[key] = _parse(file, source)
    return _parsed[key]


def _parse(file: Path, source: bytes) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {error.msg}.") from error
    return value_digest(_canonical(tree)), [name for name in _imports(tree.body) if "." in name]


def _canonical(node: Any) -> Any:
    """Unlike `ast.dump`, this skips empty fields, which new versions of Python keep adding."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        return [type(node).__name__, {k: _canonical(v) for k, v in ast.iter_fields(node) if v}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                pass
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=str(module), names=names):
                yield from (module, *(f"{module}.{alias.name}" for alias in names))
            case ast.stmt() | ast.match_case() | ast.ExceptHandler():
                yield from _imports(ast.iter_child_nodes(node))
