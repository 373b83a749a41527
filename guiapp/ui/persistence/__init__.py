"""Saving, recovery and export in the window."""
