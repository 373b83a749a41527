"""Converts models to and from the named arrays of model files and `resources/*.npz`.

Each dataclass field declares its stored key with `Annotated[..., Stored(...)]`, so renaming a field changes no file.
Kernels do not check their indices, so reading validates the shape, dtype and values of every array.
"""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_args, get_origin

import numpy as np

from guiapp.runtime.arrays import Array
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_resource_path


class Dimension(NamedTuple):
    """A variable axis length, `size + offset`. The first array of a record that uses `name` sets `size`."""

    name: str
    offset: int = 0
    allowed: range = range(1, 1 << 31)  # Values of `size`.


@dataclass(frozen=True)
class Stored:
    """The key of an array or scalar, or the key prefix of a nested record.

    A tuple of records has one `Stored` per item. A scalar's dtype follows from its Python type.
    """

    key: str
    shape: tuple[int | Dimension, ...] = ()
    dtype: type = np.float64
    sizes: Mapping[str, int] = field(default_factory=dict)  # Fixes named dimensions of a nested record.
    is_optional: bool = False  # Files of earlier versions lack the key, and get the field's default.


class DamagedModelError(InputError):
    """A stored array is missing or invalid."""

    @classmethod
    def from_problem(cls, key: str, problem: str) -> Self:
        return cls(f"The model is damaged: array {key!r} {problem}. Run 'framescope train' to create a new model file.")


class ArrayRecord:
    """Base class of dataclasses whose stored fields are annotated with `Stored`. Any other field needs a default."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_arrays(self, prefix: str = "") -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for member in self._list_stored_fields():
            value_type, *declarations = get_args(member.type)
            value = getattr(self, member.name)
            items = value if get_origin(value_type) is tuple else (value,)
            for stored, item in zip(declarations, items, strict=True):
                key = prefix + stored.key
                arrays |= item.to_arrays(key) if isinstance(item, ArrayRecord) else {key: np.asarray(item)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str = "", sizes: Mapping[str, int] | None = None) -> Self:
        """Read the keys that start with `prefix`. `sizes` fixes named dimensions. Raises DamagedModelError."""
        sizes, values = dict(sizes or {}), {}
        for member in cls._list_stored_fields():
            value_type, *declarations = get_args(member.type)
            if declarations[0].is_optional and not any(key.startswith(prefix + declarations[0].key) for key in arrays):
                continue
            is_tuple = get_origin(value_type) is tuple
            item_type = get_args(value_type)[0] if is_tuple else value_type
            items = [_read_value(arrays, prefix, item_type, stored, sizes) for stored in declarations]
            values[member.name] = tuple(items) if is_tuple else items[0]
        record = cls(**values)
        record.validate()
        return record

    @classmethod
    def from_resource(cls, file_name: str) -> Self:
        with np.load(get_resource_path(file_name)) as arrays:
            return cls.from_arrays(arrays)

    def validate(self) -> None:
        """Raise InputError for invalid values that shapes and dtypes do not rule out."""

    @classmethod
    def _list_stored_fields(cls) -> list[Field[Any]]:
        return [member for member in fields(cls) if get_origin(member.type) is Annotated]


def _read_value(
    arrays: Mapping[str, Array], prefix: str, value_type: Any, stored: Stored, sizes: dict[str, int]
) -> Any:
    key = prefix + stored.key
    if isinstance(value_type, type) and issubclass(value_type, ArrayRecord):
        return value_type.from_arrays(arrays, key, {**sizes, **stored.sizes})
    if (array := arrays.get(key)) is None:
        raise DamagedModelError.from_problem(key, "is missing")
    if array.shape != (shape := _resolve_shape(stored.shape, array.shape, sizes)):
        raise DamagedModelError.from_problem(key, f"has shape {array.shape}, expected {shape}")
    is_scalar = value_type in (bool, int, float, str)
    dtype = np.dtype(value_type if is_scalar else stored.dtype)
    if not np.can_cast(array.dtype, dtype):
        raise DamagedModelError.from_problem(key, f"has dtype {array.dtype}, expected {dtype.name}")
    array = np.array(array, dtype, order="C")
    if dtype.kind == "f" and not np.isfinite(array).all():
        raise DamagedModelError.from_problem(key, "contains NaN or infinity")
    return array.item() if is_scalar else array


def _resolve_shape(
    declared: tuple[int | Dimension, ...], actual: tuple[int, ...], sizes: dict[str, int]
) -> tuple[int, ...]:
    """Return the expected shape. A new dimension is added to `sizes` with the allowed size nearest to `actual`."""
    shape = []
    for axis, length in enumerate(declared):
        if isinstance(length, Dimension):
            size = actual[axis] - length.offset if axis < len(actual) else 0
            size = min(max(size, length.allowed[0]), length.allowed[-1])
            length = sizes.setdefault(length.name, size) + length.offset
        shape.append(length)
    return tuple(shape)
