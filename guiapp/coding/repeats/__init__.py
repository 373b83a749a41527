"""Finds the repeats of a genome from its own k-mers. `finder.get_repeats` is the entry point."""
