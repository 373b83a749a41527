"""Decides which finder and genetic code each sequence of a file gets."""
