"""The decorators for compiled functions. Where `can_link`, numba is imported only after a cache miss."""

import inspect
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, cast

from guiapp.runtime.compiler import compiler
from guiapp.runtime.heap import reserve_heap
from guiapp.runtime.jobs import report_progress
from guiapp.runtime.kernel_cache import CompiledCode, KernelCache
from guiapp.runtime.kernel_signatures import Signature, describe_type, is_supported
from guiapp.runtime.machine_code import can_link, link_function, register_symbols
lazy from guiapp.runtime import numba_backend

reserve_heap()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a module-level function on first use, in nogil mode, and cache it on disk."""
    return cast(Function, Kernel(function, is_inline=False))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    return cast(Function, Kernel(function, is_inline=True))


def start_runtime() -> None:
    """Initialise the linker now instead of when the first kernel loads."""
    if can_link():
        register_symbols()


class Kernel:
    """Calls the machine code for its arguments' types. In another kernel, it stands for its numba dispatcher."""

    def __init__(self, function: Callable[..., Any], is_inline: bool) -> None:
        update_wrapper(self, function)
        self._function, self._is_inline, self._cache = function, is_inline, KernelCache(function)
        self._overloads: dict[Signature, Callable[..., Any]] = {}
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != self._function.__code__.co_argcount:
            bound = inspect.signature(self._function).bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = bound.args
        signature = tuple(map(describe_type, arguments))
        return (self._overloads.get(signature) or self._load_overload(signature))(*arguments)

    def __reduce__(self) -> str:
        """Pickle by name, as a function does."""
        return self._function.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """The attribute from which numba infers the type of a global."""
        return self._dispatcher._numba_type_

    @cached_property
    def _dispatcher(self) -> Any:
        return numba_backend.create_dispatcher(self._function, self._is_inline)

    def compile(self, signature: Signature) -> CompiledCode:
        """Compile the kernel for `signature` in this process, and cache the result."""
        compile_code = numba_backend.compile_machine_code if can_link() else numba_backend.compile_serialized
        code = compile_code(self._dispatcher, signature)
        self._cache.save(signature, code)
        return code

    def _load_overload(self, signature: Signature) -> Callable[..., Any]:
        with self._lock:
            if signature not in self._overloads:
                self._overloads[signature] = self._create_overload(signature) or self._dispatcher
            return self._overloads[signature]

    def _create_overload(self, signature: Signature) -> Callable[..., Any] | None:
        """Return None if only numba's dispatcher can run the kernel. That compiles it in every process."""
        if not (self._cache.is_usable and is_supported(signature)):
            return None
        if isinstance(code := self._get_compiled_code(signature), bytes):
            return numba_backend.load_serialized(self._dispatcher, signature, code)
        return link_function(code, self._function)

    def _get_compiled_code(self, signature: Signature) -> CompiledCode:
        if code := self._cache.load(signature):
            return code
        report_progress("Compiling for this computer (first run only)")
        if compiler.enabled:
            compiler.compile(self._function.__module__, self._function.__name__, signature)
        return self._cache.load(signature) or self.compile(signature)
