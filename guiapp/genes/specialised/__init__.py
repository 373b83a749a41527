"""Wrappers of the prokaryote finder for sequences with two genetic codes, repeated ends or mitochondrial genes."""
