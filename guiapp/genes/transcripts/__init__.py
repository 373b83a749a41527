"""Finds the single coding ORF of each spliced transcript or CDS."""
