"""Compiles kernels with numba. Importing numba is slow, so this module is imported only when it is needed."""

import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core import serialize, types
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

from guiapp.runtime.kernel_signatures import Signature, TypeDescription
from guiapp.runtime.machine_code import MachineCode

# NaN and infinity stay intact and sums keep their order, so results do not depend on how work is split.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}


def create_dispatcher(function: Callable[..., Any], is_inline: bool) -> Any:
    return numba.njit(**_OPTIONS, forceinline=is_inline)(function)


def compile_machine_code(dispatcher: Any, signature: Signature) -> MachineCode:
    result = _compile_overload(dispatcher, signature)
    library, module = result.library, result.library._final_module
    declared_names = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
    return MachineCode(
        object_file=library._get_compiled_object(),
        wrapper_symbol=result.fndesc.llvm_cpython_wrapper_name,
        environment_symbol=result.fndesc.env_name,
        pickled_constants=serialize.dumps(list(result.environment.consts)),
        external_symbols=[name for name in declared_names if not name.startswith("llvm.")],
    )


def compile_serialized(dispatcher: Any, signature: Signature) -> bytes:
    """Return the compiled function as numba's own cache stores it."""
    with global_compiler_lock:
        return serialize.dumps(_compile_overload(dispatcher, signature)._reduce())


def load_serialized(dispatcher: Any, signature: Signature, data: bytes) -> Callable[..., Any]:
    """Load the result of `compile_serialized` as numba's own cache does, unless this process compiled it."""
    with global_compiler_lock:
        if not (result := dispatcher.overloads.get(tuple(map(_to_numba_type, signature)))):
            dispatcher.targetctx.refresh()
            result = CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(data))
        return result.entry_point


def _compile_overload(dispatcher: Any, signature: Signature) -> Any:
    argument_types = tuple(map(_to_numba_type, signature))
    dispatcher.compile(argument_types)
    if (result := dispatcher.overloads[argument_types]).library.has_dynamic_globals:
        raise TypeError(
            f"{dispatcher.__name__} reads a pointer or a large array from a global. Pass it as an argument."
        )
    return result


def _to_numba_type(description: TypeDescription) -> Any:
    if isinstance(description, type):
        return numba.typeof(description())
    if len(description) == 2:
        tuple_class, item_signature = description
        return types.BaseTuple.from_types(list(map(_to_numba_type, item_signature)), tuple_class)
    dtype, dimension_count, layout, is_writeable = description
    return types.Array(numba.from_dtype(dtype), dimension_count, layout, readonly=not is_writeable)
