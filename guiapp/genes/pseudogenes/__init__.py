"""Finds genes that a frameshift or an in-frame stop codon breaks, and programmed frameshifts."""
