"""Shows a script the warnings about its input, which the commands print and the window lists in its Load report."""

from collections.abc import Iterable
lazy import logging

from guiapp.genome.genome import Genome


def log_warnings(messages: Iterable[str]) -> None:
    """Unless the script configures logging, they go to standard error, which a notebook shows below the cell."""
    for message in messages:
        logging.getLogger("guiapp").warning(message)


def log_load_warnings(messages: Iterable[str], sources: Iterable[object]) -> None:
    """Log `messages`, except those that a genome among `sources` already had."""
    earlier = {message for source in sources if isinstance(source, Genome) for message in source.report.warnings}
    log_warnings(message for message in messages if message not in earlier)
