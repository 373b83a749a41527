"""Describes the types of a kernel's arguments without numba. Descriptions can be hashed and pickled."""

from types import NoneType
from typing import Any

import numpy as np

# A scalar's class, `(tuple class, signature of its items)`, or `(dtype, ndim, layout, is_writeable)` for an array.
type TypeDescription = type | tuple[type, Signature] | tuple[np.dtype[Any], int, str, bool]
type Signature = tuple[TypeDescription, ...]
_PYTHON_SCALAR_CLASSES = bool, int, float, complex, str, NoneType  # Without subclasses, such as an IntEnum.
_EQUIVALENT_CLASSES: dict[type, type] = {np.int64: int, np.float64: float, np.bool: bool}  # They share machine code.


def describe_type(value: object) -> TypeDescription:
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return value.dtype, value.ndim, layout, flags.writeable
    if isinstance(value, tuple):
        return type(value), tuple(map(describe_type, value))
    return _EQUIVALENT_CLASSES.get(type(value), type(value))


def is_supported(signature: Signature) -> bool:
    """Whether `signature` determines the numba types. For a list, it lacks the type of the items."""
    for description in signature:
        match description:
            case type() if not (description in _PYTHON_SCALAR_CLASSES or issubclass(description, np.number)):
                return False
            case (_, item_signature) if not is_supported(item_signature):
                return False
    return True
