import os
import subprocess
import sys
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest
from numba.extending import intrinsic

from guiapp.runtime.files import PACKAGE_DIRECTORY
from guiapp.runtime.kernel import inline, kernel
from guiapp.runtime.machine_code import MachineCode, can_link, link_function

needs_linker = pytest.mark.skipif(not can_link(), reason="numba loads the kernels on this platform")


class Scaling(NamedTuple):
    factor: float
    offsets: np.ndarray


@intrinsic
def count_set_bits(typing_context, value):
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inline
def count_clear_bits(value):
    return 64 - count_set_bits(value)


@kernel
def sum_items(values, initial=0):
    for value in values:
        initial += value
    return initial


@kernel
def is_two(value):
    return value == 2


@kernel
def scale_bit_count(value, scaling):
    if value < 0:
        raise ValueError("value must not be negative")
    result = np.empty(len(scaling.offsets))
    for index in range(len(result)):
        result[index] = scaling.factor * count_clear_bits(value) + scaling.offsets[index]
    return result


@pytest.mark.filterwarnings("ignore::numba.core.errors.NumbaPendingDeprecationWarning")  # For the list.
def test_kernel_dispatches_on_dtype_layout_and_defaults():
    values = np.arange(6)
    read_only = np.frombuffer(bytes([1, 2]), np.uint8)
    assert [sum_items(array) for array in (values, values[::2], values / 2, read_only, [4, 5])] == [15, 6, 7.5, 3, 9]
    assert sum_items(values, initial=1) == 16


def test_kernel_takes_named_tuple_calls_intrinsic_returns_array_and_raises():
    scaling = Scaling(0.5, np.arange(2))
    assert scale_bit_count(3, scaling).tolist() == [31, 32]
    with pytest.raises(ValueError, match="must not be negative"):
        scale_bit_count(-1, scaling)


def test_kernel_accepts_subclass_of_scalar():
    assert is_two(IntEnum("Level", "LOW HIGH").HIGH)


def test_nested_and_interactive_kernels_do_not_share_cached_code():
    def create_nested(value):
        return kernel(lambda: value)

    def create_interactive(value):
        exec(f"def get_value(): return {value}", namespace := {"__name__": __name__})
        return kernel(namespace["get_value"])

    assert [create(value)() for create in (create_nested, create_interactive) for value in (1, 2)] == [1, 2, 1, 2]


@needs_linker
def test_code_with_unknown_symbol_is_not_linked():
    assert link_function(MachineCode(b"", "wrapper", "environment", b"", ["unknown_helper"]), sum_items) is None


@pytest.fixture
def run_kernel(tmp_path):
    """Run a kernel whose callee, in another file, returns `value`. Returns its result and whether it was cached."""
    if not can_link():
        pytest.skip("only the linker shows a cache hit by not importing numba")
    package = tmp_path / "guiapp"
    (package / "runtime").mkdir(parents=True)
    for source in (PACKAGE_DIRECTORY / "runtime").glob("*.py"):
        (package / "runtime" / source.name).write_bytes(source.read_bytes())
    (package / "__init__.py").touch()
    header = "from guiapp.runtime.kernel import kernel\n"
    (package / "caller.py").write_text(
        f"{header}from guiapp.callee import inner\n@kernel\ndef outer():\n return inner()"
    )
    script = "import sys; from guiapp.caller import outer; print(outer(), int('numba' not in sys.modules))"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}

    def run_kernel(value, setup=""):
        (package / "callee.py").write_text(f"{header}@kernel\ndef inner():\n return {value}")
        command = [sys.executable, "-B", "-c", f"{setup}\n{script}"]
        return tuple(map(int, subprocess.check_output(command, cwd=tmp_path, env=environment).split()))

    return run_kernel


def test_kernel_is_recompiled_after_callee_edit_or_cache_corruption(run_kernel, tmp_path):
    assert [run_kernel(1), run_kernel(1), run_kernel(2)] == [(1, 0), (1, 1), (2, 0)]
    for file in (tmp_path / "cache").rglob("*.bin"):
        file.write_bytes(file.read_bytes()[:1000])
    assert [run_kernel(2), run_kernel(2)] == [(2, 0), (2, 1)]


def test_kernel_cache_is_invalidated_by_lazily_imported_callee(run_kernel, tmp_path):
    caller = tmp_path / "guiapp" / "caller.py"
    source = caller.read_text().replace("from guiapp.callee", "lazy from guiapp.callee")
    caller.write_text(f"{source}\ninner = inner")  # Resolves the lazy global, which numba cannot do.
    assert [run_kernel(1), run_kernel(1), run_kernel(2)] == [(1, 0), (1, 1), (2, 0)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_FSIZE")
def test_failed_cache_write_does_not_load_stale_kernel(run_kernel):
    limit_file_size = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert [run_kernel(1), run_kernel(2, limit_file_size)] == [(1, 0), (2, 0)]
    assert [run_kernel(2), run_kernel(2)] == [(2, 0), (2, 1)]


def test_numba_still_compiles_after_a_cached_kernel_ran(run_kernel):
    assert run_kernel(1) == (1, 0)
    setup = "from guiapp.caller import outer; outer(); import numba, numpy; numba.njit(lambda: numpy.empty(2))()"
    assert run_kernel(1, setup) == (1, 0)


def test_kernel_is_recompiled_if_its_file_has_a_changed_byte_or_is_for_another_platform(run_kernel, tmp_path):
    assert run_kernel(1) == (1, 0)
    (file,) = (tmp_path / "cache").rglob("*.bin")
    content = file.read_bytes()
    assert run_kernel(1, "import llvmlite; llvmlite.__version__ += '.1'") == (1, 0)
    (foreign_file,) = set(file.parent.iterdir()) - {file}
    foreign_file.replace(file)
    assert run_kernel(1) == (1, 0)
    file.write_bytes(content.replace(b"\x7fELF", b"\x7fELG"))
    assert run_kernel(1) == (1, 0)


RAISING_KERNEL = """
import numpy as np
from guiapp.runtime.kernel import kernel

@kernel
def create_zeros(count):
    if count < 0:
        raise ValueError("negative count", count)
    return np.zeros(count)

def call_kernel(count):
    try:
        return create_zeros(count).tolist()
    except ValueError as error:
        return error.args
"""
USE_RAISING_KERNEL = """
import multiprocessing
from guiapp.raising import call_kernel, create_zeros

assert call_kernel(-1) == ("negative count", -1) and call_kernel(2) == [0, 0]
assert len(create_zeros._dispatcher.overloads) == compiled_count
for method in set(multiprocessing.get_all_start_methods()) & start_methods:
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(call_kernel, [1, -2]).get(120) == [[0], ("negative count", -2)]
"""


@pytest.mark.parametrize("uses_linker", [True, False])
def test_cached_kernel_raises_and_returns_arrays_with_either_loader_and_in_workers(run_kernel, tmp_path, uses_linker):
    (tmp_path / "guiapp" / "raising.py").write_text(RAISING_KERNEL)
    setup = f"from guiapp.runtime import machine_code; machine_code.can_link = lambda: {uses_linker}\n"
    for variables in ("1, set()", "0, {'fork', 'spawn'}"):
        assert run_kernel(1, f"{setup}compiled_count, start_methods = {variables}{USE_RAISING_KERNEL}")[0] == 1
