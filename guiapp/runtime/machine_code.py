"""Links the object code that numba compiled into this process, without importing numba's Python modules.

The code includes numba's wrapper, which unpacks the Python arguments and releases the GIL. It needs only LLVM's linker
and three of numba's C extensions, which load in a tenth of the time of the whole package.
"""

import builtins
import ctypes
import hashlib
import importlib.util
import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm
import numpy as np

_CODE_GENERATION_VARIABLES = "NUMBA_BOUNDSCHECK", "NUMBA_CPU_FEATURES", "NUMBA_CPU_NAME", "NUMBA_OPT"
_extension_lock = threading.Lock()  # Initialising an extension twice would reset numba's allocator.


class MachineCode(NamedTuple):
    object_file: bytes
    wrapper_symbol: str
    environment_symbol: str  # A global that must point to the object that holds the constants.
    pickled_constants: bytes  # Python objects, such as the dtype of a returned array.
    external_symbols: list[str]


@cache
def can_link() -> bool:
    """Whether `link_function` is tested on this platform. On others, numba's loader supplies further symbols."""
    return sys.platform == "linux" and llvm.get_process_triple().startswith("x86_64-")


def link_function(code: MachineCode, original: Callable[..., Any]) -> Callable[..., Any] | None:
    """Return `code` as a Python function, or None if it needs a symbol that only the whole of numba provides."""
    register_symbols()
    # Each kernel has its own engine, because symbol names are unique only within the process that compiled them.
    target_machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(empty_module := llvm.parse_assembly(""), target_machine)
    engine.remove_module(empty_module)  # Generating code for it would take longer than linking.
    if not all(map(_is_resolvable, code.external_symbols)):  # LLVM would abort the process.
        return None
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    dynfunc, module = _load_extension("_dynfunc"), sys.modules[original.__module__]
    environment = dynfunc.Environment(vars(module))
    environment.consts.extend(pickle.loads(code.pickled_constants))
    ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment_symbol)).value = id(environment)
    address = engine.get_function_address(code.wrapper_symbol)
    function: Callable[..., Any] = dynfunc.make_function(module, original.__name__, "", address, environment, engine)
    return function


@cache
def register_symbols() -> None:
    """Give LLVM the addresses that compiled code refers to, under the names that numba uses."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    memory_runtime = _load_extension("core.runtime._nrt_python")
    memory_runtime.memsys_use_cpython_allocator()
    helpers = _load_extension("_helperlib").c_helpers | _load_extension("_dynfunc").c_helpers
    symbols = {f"numba_{name}": address for name, address in helpers.items()}
    for name, address in memory_runtime.c_helpers.items():
        symbols[name if name.startswith("_") else f"NRT_{name}"] = address
    for value in vars(builtins).values():
        if isinstance(value, type) and issubclass(value, BaseException):
            symbols[f"PyExc_{value.__name__}"] = id(value)
    for name, address in (symbols | {"_Py_NoneStruct": id(None)}).items():
        llvm.add_symbol(name, address)


@cache
def _is_resolvable(symbol: str) -> bool:
    return bool(llvm.address_of_symbol(symbol))


@cache
def describe_platform() -> str:
    """Return a text that changes with anything but the source that machine code depends on."""
    numba_digest = hashlib.sha256((_find_numba_directory() / "_version.py").read_bytes()).hexdigest()
    try:
        cpu_features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system.
        cpu_features = ""
    versions = sys.version, numba_digest, llvmlite.__version__, np.__version__
    options = [os.environ.get(name) for name in _CODE_GENERATION_VARIABLES]
    return ascii((versions, options, llvm.get_process_triple(), llvm.get_host_cpu_name(), cpu_features))


@cache
def _find_numba_directory() -> Path:
    specification = importlib.util.find_spec("numba")
    assert specification and specification.origin
    return Path(specification.origin).parent


def _load_extension(relative_name: str) -> ModuleType:
    """Load a C extension of numba without running the `__init__` modules above it."""
    name, directory = f"numba.{relative_name}", _find_numba_directory().joinpath(*relative_name.split(".")[:-1])
    with _extension_lock:
        if name not in sys.modules:
            specification = PathFinder.find_spec(name, [str(directory)])
            assert specification and specification.loader
            module = sys.modules[name] = importlib.util.module_from_spec(specification)
            specification.loader.exec_module(module)
        return sys.modules[name]
