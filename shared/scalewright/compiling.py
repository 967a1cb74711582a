"""Compiles kernels with Numba, and caches their machine code between runs.

Numba's own cache notices a change to a kernel's file, but not to the kernels that it calls. Here
a cache folder is named after the text of the kernel's module and of all that this imports.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core import caching, codegen, compiler, registry, types

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. A kernel releases the GIL, so threads run kernels side by side."""
    return _compiled(function, _nrt=True)


def leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array and is returned none, and so need not count references."""
    return _compiled(function, _nrt=False)


def view[Function: Callable[..., Any]](function: Function) -> Function:
    """A slice of an array. It is written into its callers, so that a leaf may use it."""
    return _compiled(function, inline="always")


def is_cached(module: str) -> bool:
    """Whether a kernel of the module has been called from Python on this machine before."""
    return any(_folder(module).glob("*.nbi"))


def _compiled[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    return function if numba.config.DISABLE_JIT else cast(Function, _Kernel(function, options))


class _Kernel(registry.CPUDispatcher):
    """A function for other kernels to call. The costly glue to call it from Python is a twin's."""

    def __init__(self, function: Callable[..., Any], options: dict[str, object]) -> None:
        inner = _OPTIONS | options | {"no_cpython_wrapper": True}
        super().__init__(function, targetoptions=inner, pipeline_class=_ForLinking)
        self._twin = registry.CPUDispatcher(function, targetoptions=_OPTIONS | options)
        # With nowhere to write, as in a read-only container, each process compiles for itself.
        with suppress(RuntimeError):
            self._twin._cache = _Cache(function)

    def __call__(self, *arguments: Any) -> Any:
        return self._twin(*arguments)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise Numba compiles a kernel afresh for every constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _ForLinking(compiler.Compiler):
    """Leaves optimising and machine code to the outermost kernel, which links in all it calls.

    Numba would repeat both for the whole call tree at each level, which doubles the first run.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx
        self.state.library = _Unfinished(context.codegen(), "kernel")
        # Callers need an entry point only as a key by which to find the library.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: object())


class _Unfinished(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Locator(caching.UserWideCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._cache_path = str(_folder(function.__module__))

    def get_source_stamp(self) -> str:
        return Path(self._cache_path).name


class _CacheImplementation(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImplementation


def _folder(module: str) -> Path:
    root = os.environ.get("SCALEWRIGHT_CACHE") or platformdirs.user_cache_dir("scalewright")
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    return Path(root, f"numba-{numba.__version__}{checked}", source_digest(module))


@cache
def source_digest(module: str) -> str:
    """A hash of the text of one of the library's modules, and of all those that it imports."""
    text = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imported = re.findall(rb"^from (scalewright\.[\w.]+) import", text, re.MULTILINE)
    below = "".join(source_digest(name.decode()) for name in imported)
    return hashlib.sha256(text + below.encode()).hexdigest()[:16]
