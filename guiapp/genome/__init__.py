"""Sequences, features, loci and genetic codes. Coordinates are 0-based and half-open."""
