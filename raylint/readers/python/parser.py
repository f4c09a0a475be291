"""Two ways to have libcst parse into `nodes`: a fast one, and one that its API promises."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

from raylint.readers.python import nodes
from raylint.readers.unreadable import UnreadableFile


def parse_natively(source: str) -> Any:
    """The native parser looks each class up in the module `libcst`, so `nodes` takes that place."""
    native = _native()
    real = sys.modules.get("libcst")
    sys.modules["libcst"] = nodes
    try:
        return native.parse_module(source, None)
    finally:
        del sys.modules["libcst"]
        if real:
            sys.modules["libcst"] = real


@cache
def _native() -> ModuleType:
    """`libcst.native`, without the package around it. It can be loaded only once in a process."""
    name = "libcst.native"
    if name not in sys.modules:
        package = find_spec("libcst")
        spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
        if not spec or not spec.loader:
            raise ModuleNotFoundError(name)
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]


def parse_publicly(source: str) -> Any:
    from dataclasses import fields

    import libcst

    def plain(value: object) -> object:
        if isinstance(value, libcst.CSTNode):
            parts = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
            return getattr(nodes, type(value).__name__)(**parts)
        if isinstance(value, tuple | list):
            return tuple(map(plain, value))
        return None if isinstance(value, libcst.MaybeSentinel) else value

    try:
        return plain(libcst.parse_module(source))
    except libcst.ParserSyntaxError as error:
        row, column = error.raw_line, error.raw_column
        raise nodes.ParserSyntaxError(error.message, raw_line=row, raw_column=column) from None
    except (libcst.CSTValidationError, libcst.CSTLogicError, SyntaxError, ValueError) as error:
        raise UnreadableFile(f"the parser rejected it ({type(error).__name__})") from None
