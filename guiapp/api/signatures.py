"""Shows the typed keywords of a function to `help` and to IPython's completer, which ignore `Unpack`."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any, get_args


def expand_keywords[Function: Callable[..., Any]](keywords: type) -> Callable[[Function], Function]:
    """Return a decorator that adds the items of `keywords`, a class of `api/keywords.py`, to the signature."""

    def set_signature(function: Function) -> Function:
        signature = inspect.signature(function, annotation_format=Format.STRING)  # Resolves no lazy import.
        *declared, variadic = signature.parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=get_args(annotation)[1])
            for name, annotation in keywords.__annotations__.items()
            if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*declared, *added, variadic])
        return function

    return set_signature
