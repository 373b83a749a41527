"""Builds the one-line `repr` of the objects that scripts see."""

from numbers import Integral, Real

_MAX_LABEL_LENGTH, _MAX_FIELD_LENGTH = 200, 70


def format_repr(instance: object, label: str = "", /, **fields: object) -> str:
    """Return "<Class 'label' name=value>". Fields that are None are omitted, and long text is truncated."""
    parts = [type(instance).__name__, *([_format_value(label, _MAX_LABEL_LENGTH)] if label else [])]
    parts += [
        f"{name}={_format_value(value, _MAX_FIELD_LENGTH)}" for name, value in fields.items() if value is not None
    ]
    return f"<{' '.join(parts)}>"


def _format_value(value: object, max_length: int) -> str:
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{value:,}" if isinstance(value, Integral) else f"{value:.4g}"
    text = " ".join(str(value).split())
    text = text if len(text) <= max_length else f"{text[: max_length - 3]}..."
    return repr(text) if isinstance(value, str) else text
