"""Runs analyses on many genomes. The name `batch` belongs to the function `guiapp.batch`."""
