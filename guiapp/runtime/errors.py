"""User-facing errors and their messages."""


class InputError(ValueError):
    """Invalid user input. The message names the cause, the location and the remedy."""


def describe_error(error: Exception) -> str:
    """Return the message to show the user for any exception."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try a smaller range, or close other programs."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}."
    return f"Something went wrong ({type(error).__name__}: {error}). Please report it."
